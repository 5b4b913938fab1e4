#include "event/tool.h"

#include <linux/perf_event.h>
#include <string.h>

#include "event/builtin.h"
#include "event/encode.h"

static const struct fact {
    char name[16], description[64];
    bool needs_prefix; // the bare name is a CPU's event
} facts[] = {
    {"num_cpus", "CPUs present", false},
    {"num_cpus_online", "CPUs online", false},
    {"num_cores", "Cores, each of one CPU or more", false},
    {"num_dies", "Dies", false},
    {"num_packages", "Sockets", false},
    {"smt_on", "1 if a core runs several CPUs, else 0", false},
    {"core_wide", "1 if every CPU of each core is counted, else 0", false},
    {"target_cpu", "1 if CPUs are counted, 0 if tasks are", false},
    {"has_pmem", "1 if the firmware describes persistent memory, else 0", false},
    {"system_tsc_freq", "Ticks of the time-stamp counter in a second", false},
    {"slots", "Operations that an Arm core can issue in a cycle", true},
};

static bool find_fact(const char *name, bool has_prefix, struct event *event)
{
    for (size_t i = 0; i < LENGTH(facts); i++) {
        if (strcasecmp(name, facts[i].name) == 0 && (has_prefix || !facts[i].needs_prefix)) {
            event->source = SOURCE_CONSTANT;
            event->id = facts[i].name;
            return true;
        }
    }
    return false;
}

static bool find_measurement(struct arena *arena, const char *name, struct event *event)
{
    struct builtin_event builtin;
    if (!builtin_find(arena, name, &builtin) || builtin.source == SOURCE_KERNEL)
        return false;
    event->source = builtin.source;
    event->id = builtin.name;
    return true;
}

static bool encode(const struct lookup *lookup, struct event *event)
{
    return encode_fixed(lookup, event, PMU_SOFTWARE, (struct attr){.type = PERF_TYPE_MAX});
}

bool tool_resolve(const struct lookup *lookup, struct event *event)
{
    struct arena *arena = lookup->resolver->arena;
    if (find_fact(lookup->syntax->name, false, event))
        return encode(lookup, event);
    if (!lookup->syntax->has_terms || strcasecmp(lookup->syntax->name, "tool") != 0)
        return true;
    struct event_syntax rest;
    struct lookup on_tool = *lookup;
    on_tool.syntax = &rest;
    const char *name = syntax_take_bare_term(arena, lookup->syntax, &rest);
    if (find_fact(name, true, event) || find_measurement(arena, name, event))
        return encode(&on_tool, event);
    error_set(lookup->error, "there is no tool event '%.100s'", name);
    return remedy(lookup->error, "xstat --list tool shows them");
}

void tool_add_to_catalog(struct arena *arena, catalog *entries)
{
    for (const struct fact *fact = facts; fact < facts + LENGTH(facts); fact++)
        vec_push(arena, entries,
                 {.name = fact->needs_prefix ? arena_printf(arena, "tool/%s/", fact->name) : fact->name,
                  .kind = "tool",
                  .description = fact->description});
}
