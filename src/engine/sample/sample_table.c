#include "engine/sample/sample_table.h"

#include <stdio.h>
#include <sys/param.h>
#include <sys/stat.h>

#include "base/clock.h"
#include "event/modifiers.h"
#include "machine/process.h"

struct sample_table *sample_table_new(struct arena *arena)
{
    struct sample_table *table = arena_new(arena, struct sample_table);
    *table = (struct sample_table){
        .arena = arena, .precision = PRECISE_MAX, .roots = {.arena = arena}, .jits = {.arena = arena}};
    return table;
}

static size_t intern_file(struct sample_table *table, const char *path, dev_t device, uint64_t inode)
{
    char key[4200];
    snprintf(key, sizeof key, "%jx %jx %s", (uintmax_t)device, (uintmax_t)inode, path);
    const size_t index = map_intern_string(table->arena, &table->file_index, key, table->files.count);
    if (index < table->files.count)
        return index;
    const bool is_generated = jits_own_mapping(path);
    vec_push(table->arena, &table->files,
             {.path = arena_strdup(table->arena, path),
              .inode = inode,
              .has_no_names = is_generated || path[0] != '/'});
    vec_push(table->arena, &table->histories, {.first_mapped_ns = INT64_MAX, .is_generated = is_generated});
    return index;
}

static size_t file_index_of(struct sample_table *table, const struct record *mapping)
{
    const size_t index = jits_own_mapping(mapping->path)
                             ? intern_file(table, "//anon", 0, 0)
                             : intern_file(table, mapping->path, mapping->device, mapping->inode);
    struct mapped_file *file = &table->files.items[index];
    struct file_history *history = &table->histories.items[index];
    if (!file->has_no_names && !history->is_located)
        history->is_located = roots_locate(&table->roots, mapping->pid, mapping->device, file);
    return index;
}

const char *sample_table_keep_path(struct sample_table *table, const struct record *mapping)
{
    const size_t index = file_index_of(table, mapping);
    return table->files.items[index].path;
}

static void add_live_regions(struct sample_table *table, struct address_space *space)
{
    struct arena scratch = {0};
    const mapping_vec mappings = process_all_mappings(&scratch, space->pid);
    vec_each (mapping, &mappings) {
        if (!mapping->executable)
            continue;
        const struct record record = {.pid = space->pid,
                                      .path = *mapping->path ? mapping->path : "//anon",
                                      .device = mapping->device,
                                      .inode = mapping->inode};
        address_spaces_map(&table->spaces, space,
                           (struct region){NULL, mapping->start, mapping->end, mapping->offset,
                                           file_index_of(table, &record)});
    }
    arena_free(&scratch);
}

static struct address_space *space_of(struct sample_table *table, pid_t pid)
{
    bool is_new = false;
    struct address_space *space = address_spaces_get(&table->spaces, pid, &is_new);
    if (is_new && table->knows_live_processes)
        add_live_regions(table, space);
    return space;
}

static uint64_t place_of(const struct region *region, const struct record *sample)
{
    if (!region)
        return sample->context == CONTEXT_KERNEL ? sample->address : 0;
    return sample->address - region->start + region->offset;
}

static enum jit_runtime runtime_of(const struct sample_table *table, const struct address_space *space)
{
    enum jit_runtime runtime = RUNTIME_OTHER;
    for (const struct region *region = space->newest; region && !runtime; region = region->older)
        runtime = jits_runtime_of(table->files.items[region->file].path);
    return runtime;
}

static void meet_jit(struct sample_table *table, pid_t pid, int64_t time_ns)
{
    if (jits_has(&table->jits, pid))
        return;
    const struct address_space *space = space_of(table, pid);
    jits_begin(&table->jits, pid, time_ns, jit_map_of(&table->roots, pid, space->started_ns),
               runtime_of(table, space));
}

void sample_table_meet(struct sample_table *table, pid_t pid)
{
    for (const struct region *region = space_of(table, pid)->newest; region; region = region->older)
        if (table->histories.items[region->file].is_generated)
            meet_jit(table, pid, clock_now_ns());
}

static void add_sample(struct sample_table *table, const struct record *sample)
{
    const struct region *region =
        sample->context == CONTEXT_USER ? space_of(table, sample->pid)->newest : NULL;
    while (region && (sample->address < region->start || sample->address >= region->end))
        region = region->older;
    table->samples++;
    table->exact_samples += sample->is_exact;
    if (region && table->histories.items[region->file].is_generated) {
        meet_jit(table, sample->pid, (int64_t)sample->time);
        jits_add(&table->jits, sample);
        return;
    }
    const uint64_t key[] = {region ? region->file : NO_INDEX, place_of(region, sample), sample->context};
    const size_t index = map_intern(table->arena, &table->hit_index, key, sizeof key, table->hits.count);
    if (index == table->hits.count)
        vec_push(table->arena, &table->hits, {.file = key[0], .offset = key[1], .context = sample->context});
    struct hit *hit = &table->hits.items[index];
    hit->samples++;
    hit->period += sample->period;
    hit->latency += sample->latency;
}

static void add_mapping(struct sample_table *table, const struct record *mapping)
{
    const struct region region = {NULL, mapping->address, mapping->address + mapping->length, mapping->offset,
                                  file_index_of(table, mapping)};
    address_spaces_map(&table->spaces, space_of(table, mapping->pid), region);
    int64_t *first = &table->histories.items[region.file].first_mapped_ns;
    *first = MIN(*first, (int64_t)mapping->time);
}

// The id may be that of a process which has ended.
static void start_space(struct sample_table *table, const struct record *start, const struct region *regions)
{
    bool is_new = false;
    jits_replace(&table->jits, start->pid, (int64_t)start->time);
    *address_spaces_get(&table->spaces, start->pid, &is_new) =
        (struct address_space){.pid = start->pid, .started_ns = (int64_t)start->time, .newest = regions};
}

void sample_table_add(struct sample_table *table, const struct record *record)
{
    switch (record->kind) {
    case RECORD_SAMPLE:
        add_sample(table, record);
        return;
    case RECORD_LOST:
        table->lost += record->lost;
        return;
    case RECORD_THROTTLE:
        table->throttles++;
        return;
    case RECORD_MAPPING:
        add_mapping(table, record);
        return;
    case RECORD_FORK:
        start_space(table, record, space_of(table, record->parent)->newest);
        return;
    case RECORD_EXEC:
        start_space(table, record, NULL);
        return;
    }
}

void sample_table_tidy(struct sample_table *table)
{
    address_spaces_tidy(&table->spaces);
    jits_tidy(&table->jits);
}

void sample_table_add_jits(struct sample_table *table)
{
    jits_end_all(&table->jits);
    vec_each (hit, &table->jits.hits) {
        vec_push(table->arena, &table->hits, *hit);
        vec_last(&table->hits)->file = intern_file(table, hit->file ? JIT_SNAPSHOT_FILE : JIT_FILE, 0, 0);
    }
}

void sample_table_add_lost(struct sample_table *table)
{
    uint64_t samples = 0, period = 0;
    vec_each (hit, &table->hits) {
        samples += hit->samples;
        period += hit->period;
    }
    if (!table->lost || !samples)
        return;
    const size_t file = intern_file(table, "[lost]", 0, 0);
    vec_push(table->arena, &table->hits,
             {.file = file,
              .context = CONTEXT_ALL,
              .samples = table->lost,
              .period = table->lost * (period / samples)});
}

static int64_t nanoseconds(struct timespec time)
{
    return time.tv_sec * NS_PER_SECOND + time.tv_nsec;
}

void sample_table_distrust_rewritten(struct sample_table *table)
{
    // In this order, a delay between the two makes files seem older, not newer.
    const int64_t now_ns = clock_now_ns();
    struct timespec wall;
    clock_gettime(CLOCK_REALTIME, &wall);
    const int64_t clock_offset = nanoseconds(wall) - now_ns;
    for (size_t i = 0; i < table->files.count; i++) {
        struct mapped_file *file = &table->files.items[i];
        struct stat status;
        // The change time, because cp -p and tar set the other. One in the future is another clock's.
        if (stat(mapped_file_location(table->arena, file), &status) == 0)
            file->has_no_names |=
                nanoseconds(status.st_ctim) - clock_offset > table->histories.items[i].first_mapped_ns &&
                status.st_ctim.tv_sec <= wall.tv_sec;
    }
}

void sample_table_close(struct sample_table *table)
{
    jits_end_all(&table->jits);
    roots_close(&table->roots);
    address_spaces_free(&table->spaces);
}
