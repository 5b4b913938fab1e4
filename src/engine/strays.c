#include "engine/strays.h"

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

static void hear(void *context, const struct census_record *record)
{
    const struct plan *plan = context;
    const struct stray_watch *last = NULL; // the sites of an event share one
    vec_each (counter, &plan->counters) {
        struct stray_watch *watch = watch_of(counter);
        if (!watch || watch == last)
            continue;
        last = watch;
        if (record->path)
            stray_watch_mapped(watch, record->image.pid, record->path, record->is_program);
        else if (record->header.type == PERF_RECORD_EXIT && record->task.pid == record->task.tid)
            stray_watch_exited(watch, record->task.pid);
    }
}

void strays_listen(struct census *census, const struct plan *plan)
{
    census_keep_paths(census);
    census_listen(census, hear, (void *)plan);
}
