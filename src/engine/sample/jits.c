#include "engine/sample/jits.h"

#include <sys/param.h>

#include "base/clock.h"
#include "base/text.h"
#include "engine/missing_names.h"
#include "engine/sample/address_spaces.h"
#include "event/modifiers.h"
#include "symbols/perf_map.h"

#define REUSED_NAME "[reused address]"

struct jit {
    pid_t pid;
    enum jit_runtime runtime;
    struct jit_map map;
    int64_t met_ns;
    unsigned drains_left; // until its last samples are in; 0 while it runs

    uint64_t settled_bytes; // the map's size before the latest sample
    uint64_t seen_bytes;    // its size when last looked at
    int64_t seen_ns;

    struct arena arena;
    struct map index;
    perf_map_query_vec places;
    hit_vec hits; // by a place's tag
};

bool jits_own_mapping(const char *path)
{
    static const char starts[][16] = {
        "//anon", "/anon_hugepage", "/dev/zero", "/memfd:", "/SYSV", "[anon", "[heap]", "[stack"};
    for (size_t i = 0; i < LENGTH(starts); i++)
        if (text_starts_with(path, starts[i]))
            return true;
    return false;
}

enum jit_runtime jits_runtime_of(const char *path)
{
    const char *name = text_basename(path);
    if (text_equal(name, "libjvm.so"))
        return RUNTIME_JAVA;
    return text_equal(name, "node") || text_starts_with(name, "libnode.so") ? RUNTIME_NODE : RUNTIME_OTHER;
}

static struct jit *find(const struct jits *jits, pid_t pid)
{
    vec_each (jit, &jits->running)
        if (jit->pid == pid)
            return jit;
    return NULL;
}

bool jits_has(const struct jits *jits, pid_t pid)
{
    return find(jits, pid) != NULL;
}

static void look_at_map(struct jit *jit)
{
    jit->seen_bytes = jit_map_size(&jit->map);
    jit->seen_ns = clock_now_ns();
}

void jits_begin(struct jits *jits, pid_t pid, int64_t time_ns, struct jit_map map, enum jit_runtime runtime)
{
    vec_push(jits->arena, &jits->running, {.pid = pid, .runtime = runtime, .map = map, .met_ns = time_ns});
    look_at_map(vec_last(&jits->running));
}

// Each new size makes every address a new place, so the looks get rarer as the profile gets longer.
static void settle(struct jit *jit, int64_t sample_ns)
{
    if (sample_ns < jit->seen_ns)
        return;
    jit->settled_bytes = jit->seen_bytes;
    if ((uint64_t)(sample_ns - jit->seen_ns) > ((uint64_t)jit->seen_ns - (uint64_t)jit->met_ns) / 4)
        look_at_map(jit);
}

static void add_to(struct hit *sum, const struct hit *part)
{
    sum->samples += part->samples;
    sum->period += part->period;
    sum->latency += part->latency;
}

void jits_add(struct jits *jits, const struct record *sample)
{
    struct jit *jit = find(jits, sample->pid);
    settle(jit, (int64_t)sample->time);
    const uint64_t key[] = {sample->address, jit->settled_bytes};
    const size_t place = map_intern(&jit->arena, &jit->index, key, sizeof key, jit->hits.count);
    if (place == jit->hits.count) {
        vec_push(&jit->arena, &jit->places, {.address = key[0], .settled_bytes = key[1], .tag = place});
        vec_push(&jit->arena, &jit->hits, {0});
    }
    add_to(&jit->hits.items[place],
           &(struct hit){.samples = 1, .period = sample->period, .latency = sample->latency});
}

static const char *way_to_a_map(enum jit_runtime runtime)
{
    if (runtime == RUNTIME_NODE)
        return "run node with --perf-basic-prof";
    if (runtime == RUNTIME_JAVA)
        return "run java with -XX:+UnlockDiagnosticVMOptions -XX:+DumpPerfMapAtExit, or run jcmd PID "
               "Compiler.perfmap before the profile ends";
    return "have the JIT write /tmp/perf-PID.map, as with DOTNET_PerfMapEnabled=1, python -X perf or erl "
           "+JPperf "
           "true";
}

static void advise(struct jits *jits, const struct jit *jit, bool has_map, const char *refusal)
{
    char *advice = jits->advice;
    const size_t size = sizeof jits->advice;
    if (refusal)
        snprintf(advice, size, "/tmp/perf-%d.map was not read: %s.", jit->map.inner_pid, refusal);
    else if (has_map)
        snprintf(advice, size, "Some generated code is not in /tmp/perf-%d.map.", jit->map.inner_pid);
    else
        snprintf(advice, size, "Generated code has no names; to get them, %s.", way_to_a_map(jit->runtime));
}

static struct hit *sum_named(struct jits *jits, const char *name, bool is_snapshot)
{
    const size_t slot =
        map_intern_string(jits->arena, &jits->by_name[is_snapshot], name ? name : "", jits->hits.count);
    if (slot == jits->hits.count)
        vec_push(jits->arena, &jits->hits,
                 {.file = is_snapshot,
                  .name = name ? arena_strdup(jits->arena, name) : NULL,
                  .context = CONTEXT_USER});
    return &jits->hits.items[slot];
}

// Gives the number of samples that have no name.
static uint64_t sum_by_name(struct jits *jits, const struct jit *jit, bool is_snapshot)
{
    uint64_t unnamed = 0;
    vec_each (place, &jit->places) {
        const struct hit *hit = &jit->hits.items[place->tag];
        add_to(sum_named(jits, place->is_reused ? REUSED_NAME : place->name, place->name && is_snapshot),
               hit);
        unnamed += place->name ? 0 : hit->samples;
    }
    return unnamed;
}

// A log of all the code is begun before any has run. The JVM never writes one.
static void end(struct jits *jits, struct jit *jit)
{
    const char *refusal = NULL;
    FILE *map = jit_map_open(&jit->map, &refusal);
    const bool has_map = map != NULL;
    bool is_snapshot = jit->runtime == RUNTIME_JAVA;
    if (has_map) {
        is_snapshot |= jit_map_born_ns(map) > jit->met_ns;
        perf_map_answer(&jit->arena, map, &jit->places);
        fclose(map);
    }
    const uint64_t unnamed = sum_by_name(jits, jit, is_snapshot);
    if (unnamed > jits->most_unnamed) {
        jits->most_unnamed = unnamed;
        advise(jits, jit, has_map, refusal);
    }
    arena_free(&jit->arena);
    *jit = jits->running.items[--jits->running.count];
}

void jits_replace(struct jits *jits, pid_t pid, int64_t time_ns)
{
    struct jit *jit = find(jits, pid);
    if (!jit)
        return;
    jit->map.replaced_ns = time_ns;
    end(jits, jit);
}

void jits_tidy(struct jits *jits)
{
    for (size_t i = jits->running.count; i-- > 0;) {
        struct jit *jit = &jits->running.items[i];
        if (!jit->drains_left)
            jit->drains_left = address_spaces_has_ended(jit->pid) ? DRAINS_TO_FLUSH : 0;
        else if (--jit->drains_left == 0)
            end(jits, jit);
    }
}

void jits_end_all(struct jits *jits)
{
    while (jits->running.count)
        end(jits, vec_last(&jits->running));
}

void jits_note(const struct jits *jits, const struct profile *profile, struct notes *notes)
{
    if (jits->most_unnamed && missing_names_matter(profile, JIT_FILE))
        notes_add(notes, "%s", jits->advice);
    for (size_t i = 0; i < MIN(profile->top, profile->functions.count); i++) {
        const struct function_cost *function = &profile->functions.items[i];
        if (text_equal(function->name, REUSED_NAME))
            notes_add(notes,
                      REUSED_NAME " is code at addresses that the JIT gave to several functions, and its "
                                  "map does not say when.");
        if (text_equal(function->file, JIT_SNAPSHOT_FILE))
            notes_add(notes,
                      "A " JIT_SNAPSHOT_FILE " names what was at each address when the map was written, "
                      "even if other code ran there; java -XX:-MethodFlushing reuses none.");
    }
}
