#include "run/probed_files.h"

#include "event/probe.h"
#include "symbols/site_watch.h"
#include "symbols/stray_watch.h"

static enum site_change change_of(const struct counter *counter)
{
    const struct probe_site *site = counter->encoding.probe;
    return site && site->watch ? site_watch_look(site->watch) : SITE_UNCHANGED;
}

bool probed_files_check(const struct plan *plan, struct error *error)
{
    vec_each (counter, &plan->counters) {
        if (change_of(counter) != SITE_REWRITTEN)
            continue;
        error_set(error, "%.300s was rewritten in place, so the probe for %.200s could break it",
                  counter->encoding.probe->file->name, plan_counter_name(plan, counter));
        return remedy(error, "build or copy it before xstat starts");
    }
    return true;
}

// False if the count is whole.
static bool note_gap(const struct plan *plan, const struct counter *counter, struct notes *notes)
{
    const struct probe_site *site = counter->encoding.probe;
    if (change_of(counter) != SITE_UNCHANGED) {
        notes_add(notes,
                  "Not counted: %s, once %s had changed. A probe stays with the file that was there when "
                  "xstat started, so start it again.",
                  plan_counter_name(plan, counter), site->file->name);
        return true;
    }
    const char *gap = site && site->strays ? stray_watch_gap(site->strays) : NULL;
    if (gap)
        notes_add(notes,
                  "Not counted: %s, once %s. Probes are set as xstat starts, so give an event for each file "
                  "that matters, with @FILE after its name.",
                  plan_counter_name(plan, counter), gap);
    return gap != NULL;
}

void probed_files_withdraw(const struct plan *plan, size_t pass, struct counter_readings *readings,
                           struct notes *notes)
{
    for (size_t i = 0; i < plan->counters.count; i++) {
        const struct counter *counter = &plan->counters.items[i];
        if (plan->groups.items[counter->group].pass == pass && status_has_value(readings[i].status) &&
            note_gap(plan, counter, notes))
            readings[i].status = STATUS_NOT_COUNTED;
    }
}
