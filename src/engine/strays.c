#include "engine/strays.h"

#include <unistd.h>

#include "engine/sample/records.h"
#include "event/probe.h"
#include "symbols/stray_watch.h"

static struct stray_watch *watch_of(const struct counter *counter)
{
    return counter->encoding.probe ? counter->encoding.probe->strays : NULL;
}

bool strays_are_watched(const struct plan *plan)
{
    vec_each (counter, &plan->counters)
        if (watch_of(counter))
            return true;
    return false;
}

// The kernel's names for memory without a file are as "[vdso]" and "//anon". A command's census has xstat
// too.
static bool load_of(const struct census_record *record, struct load *load)
{
    struct record mapping;
    if (!record->whole || !record_parse(record->whole, record->header.size, 0, &mapping) ||
        mapping.path[0] != '/' || mapping.path[1] == '/' || mapping.pid == getpid())
        return false;
    *load =
        (struct load){.pid = mapping.pid,
                      .time_ns = (int64_t)record->time,
                      .is_program = record->is_program,
                      .mapping = {.device = mapping.device, .inode = mapping.inode, .path = mapping.path}};
    return true;
}

static void hear(void *context, const struct census_record *record)
{
    const struct plan *plan = context;
    struct load load;
    const bool is_load = load_of(record, &load);
    const struct stray_watch *last = NULL; // the sites of an event share one
    vec_each (counter, &plan->counters) {
        struct stray_watch *watch = watch_of(counter);
        if (!watch || watch == last)
            continue;
        last = watch;
        if (is_load)
            stray_watch_loaded(watch, &load);
        else if (record->header.type == PERF_RECORD_LOST)
            stray_watch_lost_track(watch);
        else if (record->header.type == PERF_RECORD_EXIT && record->task.pid == record->task.tid)
            stray_watch_exited(watch, record->task.pid);
    }
}

void strays_listen(struct census *census, const struct plan *plan)
{
    census_listen(census, hear, (void *)plan);
}
