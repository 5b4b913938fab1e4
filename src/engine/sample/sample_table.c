#include "engine/sample/sample_table.h"

#include <stdio.h>

#include "event/modifiers.h"
#include "machine/process.h"

// A process's mappings are a list with the newest first, so a fork shares its parent's and a newer one hides
// an older.
struct region {
    const struct region *older;
    uint64_t start, end, offset;
    size_t file;
};

static const struct region *add_region(struct sample_table *table, struct region region, const char *path,
                                       uint64_t inode)
{
    char key[4200];
    snprintf(key, sizeof key, "%ju %s", (uintmax_t)inode, path);
    region.file = map_intern_string(table->arena, &table->file_index, key, table->files.count);
    if (region.file == table->files.count)
        vec_push(table->arena, &table->files, {.path = arena_strdup(table->arena, path), .inode = inode});
    return arena_copy(table->arena, &region, 1, sizeof region);
}

static const struct region *live_regions(struct sample_table *table, pid_t pid)
{
    struct arena scratch = {0};
    const struct region *newest = NULL;
    const mapping_vec mappings = process_mappings(&scratch, pid);
    vec_each (mapping, &mappings)
        if (mapping->executable)
            newest =
                add_region(table, (struct region){newest, mapping->start, mapping->end, mapping->offset, 0},
                           mapping->path, 0);
    arena_free(&scratch);
    return newest;
}

static const struct region **regions_of(struct sample_table *table, pid_t pid)
{
    const size_t index =
        map_intern(table->arena, &table->process_index, &pid, sizeof pid, table->processes.count);
    if (index == table->processes.count)
        vec_push(table->arena, &table->processes,
                 table->knows_live_processes ? live_regions(table, pid) : NULL);
    return &table->processes.items[index];
}

void sample_table_meet(struct sample_table *table, pid_t pid)
{
    regions_of(table, pid);
}

static void add_sample(struct sample_table *table, const struct record *sample)
{
    const struct region *region = sample->context == CONTEXT_USER ? *regions_of(table, sample->pid) : NULL;
    while (region && (sample->address < region->start || sample->address >= region->end))
        region = region->older;
    const uint64_t key[] = {region ? region->file : NO_INDEX,
                            region ? sample->address - region->start + region->offset : sample->address,
                            sample->context};
    const size_t index = map_intern(table->arena, &table->hit_index, key, sizeof key, table->hits.count);
    if (index == table->hits.count)
        vec_push(table->arena, &table->hits, {.file = key[0], .offset = key[1], .context = sample->context});
    struct hit *hit = &table->hits.items[index];
    hit->samples++;
    hit->period += sample->period;
    hit->latency += sample->latency;
}

void sample_table_add(struct sample_table *table, const struct record *record)
{
    const struct region *regions = NULL;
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
        regions = add_region(table,
                             (struct region){*regions_of(table, record->pid), record->address,
                                             record->address + record->length, record->offset, 0},
                             record->path, record->inode);
        break;
    case RECORD_FORK:
        regions = *regions_of(table, record->parent);
        break;
    case RECORD_EXEC:
        break;
    }
    *regions_of(table, record->pid) = regions;
}
