#include "engine/divide/method.h"

#include "engine/divide/lineage.h"
#include "engine/divide/newborns.h"
#include "engine/divide/switches.h"
#include "engine/trace/tracer.h"
#include "perf/exits.h"

// Tracing adds to a command's counts, and breaks debuggers in it. So it is only for a kernel without reports.
struct divide_method divide_method_for(const struct setup *setup)
{
    const struct target *target = setup->plan->target;
    if (target->kind == TARGET_CPUS)
        return (struct divide_method){.divider = &divider_switches, .census = CENSUS_LARGE};
    if (target->no_inherit || target->kind == TARGET_EVERY_THREAD || !machine_is_host(setup->machine))
        return (struct divide_method){.divider = &divider_lineage, .census = CENSUS_LARGE};
    const bool has_reports = exits_are_reported();
    if (target->kind == TARGET_COMMAND && !has_reports && tracer_is_allowed())
        return (struct divide_method){.divider = &divider_newborns, .census = CENSUS_LARGE};
    return (struct divide_method){.divider = &divider_lineage,
                                  .census = lineage_watches_births(setup) ? CENSUS_PROMPT : CENSUS_LARGE,
                                  .reports_exits = has_reports};
}

void divide_method_adjust(struct divide_method method, struct counters_request *request)
{
    request->reports_exits = method.reports_exits;
    // Resource usage would count a tracer's stops among the context switches.
    if (divider_traces(method.divider))
        request->inherit = request->has_rusage = false;
}
