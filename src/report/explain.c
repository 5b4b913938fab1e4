#include "report/explain.h"

#include <linux/hw_breakpoint.h>
#include <linux/perf_event.h>

#include "base/text.h"
#include "event/probe.h"
#include "report/escape.h"
#include "sched/ladder.h"
#include "symbols/symbol.h"

struct writer {
    FILE *out;
    const struct report *report;
    const struct plan *plan;
    struct arena arena;
};

// With the kernel's names for the fields; those that are zero are left out, as perf does.
static void write_attr(FILE *out, const struct attr *attr)
{
    static const char *const excludes[] = {"user", "kernel", "hv", "guest", "host", "idle"};
    fprintf(out, "type=%u config=0x%jx", attr->type, (uintmax_t)attr->config[0]);
    if (attr->type == PERF_TYPE_BREAKPOINT)
        fprintf(out, " bp_type=%u bp_addr=0x%jx bp_len=%ju", attr->breakpoint_access,
                (uintmax_t)attr->config[BREAKPOINT_ADDRESS], (uintmax_t)attr->config[BREAKPOINT_LENGTH]);
    for (size_t word = 1; attr->type != PERF_TYPE_BREAKPOINT && word < CONFIG_WORDS; word++)
        if (attr->config[word])
            fprintf(out, " config%zu=0x%jx", word, (uintmax_t)attr->config[word]);
    for (size_t bit = 0; bit < LENGTH(excludes); bit++)
        if (attr->exclude & 1U << bit)
            fprintf(out, " exclude_%s=1", excludes[bit]);
    if (attr->precise)
        fprintf(out, " precise_ip=%u", attr->precise);
    fprintf(out, "%s%s\n", attr->pinned ? " pinned=1" : "", attr->exclusive ? " exclusive=1" : "");
}

static void write_probe(struct writer *writer, const struct probe_site *site)
{
    if (!site->file) {
        fprintf(writer->out, "      a kprobe at %s\n", escape_terminal(&writer->arena, site->kernel_place));
        return;
    }
    fprintf(writer->out, "      a uprobe at byte 0x%jx of %s", (uintmax_t)site->position,
            escape_terminal(&writer->arena, site->file->path));
    if (site->semaphore)
        fprintf(writer->out, ", with a semaphore at 0x%jx", (uintmax_t)site->semaphore);
    fputs(site->subtracts ? "; subtracted, since it leads to an entry and is no call\n" : "\n", writer->out);
}

static void write_details(struct writer *writer, const struct counter *counter, const struct event *event)
{
    FILE *out = writer->out;
    const struct encoding *encoding = &counter->encoding;
    if (encoding->has_native) {
        const struct attr native = encoding_native_attr(encoding);
        fprintf(out, "      on a kernel that refuses that: type=%u config=0x%jx\n", native.type,
                (uintmax_t)native.config[0]);
    }
    if (encoding->kind == PMU_CORE && !encoding->pmu)
        fputs("      this machine has no PMU for it\n", out);
    if (!event)
        return;
    if (encoding->probe)
        write_probe(writer, encoding->probe);
    if (event->symbol)
        fprintf(out, "      at 0x%jx in %s, moved to where that is loaded\n",
                (uintmax_t)event->symbol->address, escape_terminal(&writer->arena, event->symbol->path));
    if (event->scale != 1 || *event->unit)
        fprintf(out, "      scale=%g unit=%s%s%s\n", event->scale,
                escape_terminal(&writer->arena, event->unit), event->per_package ? " per-pkg" : "",
                event->snapshot ? " snapshot" : "");
    if (event->filter)
        fprintf(out, "      filter: %s\n", escape_terminal(&writer->arena, event->filter));
}

static void write_name(struct writer *writer, const struct counter *counter)
{
    fprintf(writer->out, "  %s%-30s%s ", report_colour(writer->report, COLOUR_BOLD),
            escape_terminal(&writer->arena, plan_counter_name(writer->plan, counter)),
            report_colour(writer->report, COLOUR_OFF));
}

static void write_counter(struct writer *writer, const struct counter *counter)
{
    write_name(writer, counter);
    if (source_needs_simulator(counter->source)) {
        fputs("not supported without --simulate\n", writer->out);
        return;
    }
    if (source_is_readout(counter->source)) {
        fputs("from the machine's files in /sys; no counter\n", writer->out);
        return;
    }
    if (!source_is_perf_event(counter->source)) {
        fputs("from the kernel's accounting or clock; no counter\n", writer->out);
        return;
    }
    write_attr(writer->out, &counter->encoding.attr);
    write_details(writer, counter, plan_event_of(writer->plan, counter));
}

static void write_group(struct writer *writer, const struct group *group, size_t number)
{
    const char *cpus = cpuset_format(&writer->arena, &group->cpus);
    fprintf(writer->out, "group %zu", number);
    if (group->name)
        fprintf(writer->out, " (%s)", group->name);
    fprintf(writer->out, ": pass %zu, PMU %s, ", group->pass + 1, group->pmu ? group->pmu->name : "none");
    if (!group->follows_task)
        fprintf(writer->out, "every task on CPUs %s", *cpus ? cpus : "none");
    else if (*cpus || (group->pmu && group->pmu->cpus.count))
        fprintf(writer->out, "the task while on CPUs %s",
                *cpus ? cpus : cpuset_format(&writer->arena, &group->pmu->cpus));
    else
        fputs("the task on any CPU", writer->out);
    if (group->cgroup)
        fprintf(writer->out, ", cgroup %s", escape_terminal(&writer->arena, group->cgroup));
    fprintf(writer->out, "\n  why: %s\n", escape_terminal(&writer->arena, group->reason));
    if (group->kind == PMU_UNCORE)
        fputs("  why these CPUs: the PMU's cpumask; it counts for the whole device, so it takes no exclude "
              "bits\n",
              writer->out);
    vec_each (counter, &group->counters)
        write_counter(writer, &writer->plan->counters.items[*counter]);
    fputc('\n', writer->out);
}

static void write_metric(struct writer *writer, const struct metric *metric)
{
    string_vec events = {0};
    for (size_t i = 0; i < metric->program->operands.count; i++) {
        const size_t event = metric->operands[i].event;
        vec_push(&writer->arena, &events,
                 event == NO_INDEX
                     ? arena_printf(&writer->arena, "%s (absent)", metric->program->operands.items[i])
                     : writer->plan->events->items[event].name);
    }
    fprintf(writer->out, "metric %s (%s) = %s\n  from: %s\n", escape_terminal(&writer->arena, metric->name),
            context_name(&writer->arena, metric->context),
            escape_terminal(&writer->arena, metric->definition->formula),
            escape_terminal(&writer->arena, text_join(&writer->arena, &events, ", ", SIZE_MAX)));
}

static void write_metrics(struct writer *writer)
{
    vec_each (metric, writer->plan->metrics)
        write_metric(writer, metric);
    if (writer->plan->metrics->count)
        fputc('\n', writer->out);
}

static void write_plan(struct writer *writer)
{
    const struct plan *plan = writer->plan;
    size_t shown = 0;
    bool excludes_guests = false;
    vec_each (group, &plan->groups) {
        const struct counter *leader = &plan->counters.items[group->counters.items[0]];
        const struct event *event = plan_event_of(plan, leader);
        excludes_guests |= leader->encoding.attr.exclude & EXCLUDE_GUEST && event &&
                           !(event->modifiers.context & CONTEXT_HOST);
        if (!event || event->origin != ORIGIN_FOOTER)
            write_group(writer, group, ++shown);
    }
    write_metrics(writer);
    fprintf(writer->out, "%zu group%s in %zu pass%s; the first event of a group leads it.\n", shown,
            shown == 1 ? "" : "s", plan->pass_count, plan->pass_count == 1 ? "" : "es");
    if (excludes_guests)
        fputs("Core events leave out guests in every context, so that user and kernel add up to all.\n",
              writer->out);
}

static void write_sampling(struct writer *writer, struct machine *machine, const struct event *event)
{
    vec_each (encoding, &event->encodings) {
        const struct ladder ladder = ladder_make(machine, &event->modifiers, encoding);
        fprintf(writer->out, "\nsampling %s: the first of these that the kernel accepts\n",
                escape_terminal(&writer->arena, event->encodings.count > 1 ? encoding->label : event->name));
        if (ladder.obstacle)
            fprintf(writer->out, "  why %s: %s\n", ladder.count ? "not precise" : "refused", ladder.obstacle);
        for (size_t i = 0; i < ladder.count; i++) {
            fputs("  ", writer->out);
            write_attr(writer->out, &ladder.rungs[i]);
        }
    }
}

static void write_simulation(struct writer *writer, const struct engine *engine, const struct setup *setup)
{
    const struct plan *plan = writer->plan;
    fprintf(writer->out, "engine %s: simulates the command's user space\n", engine->name);
    vec_each (counter, &plan->counters) {
        if (counter->event == NO_INDEX)
            continue;
        write_name(writer, counter);
        fprintf(writer->out, "%s\n",
                engine->covers(plan, counter) ? engine->explain(plan, counter) : "not supported");
    }
    fputc('\n', writer->out);
    write_metrics(writer);
    if (setup->profiling.top)
        fputs("The profile has each function's exact count.\n", writer->out);
    if (setup->is_deterministic)
        fputs("The environment, the starting time and the kernel's randomness are fixed.\n", writer->out);
    fputs("No perf event is opened.\n", writer->out);
}

void explain_write(const struct report *report, const struct request *request)
{
    const struct setup *setup = &request->setup;
    struct writer writer = {.out = report->out, .report = report, .plan = setup->plan};
    if (engine_has(request_lead(request), ENGINE_SIMULATES)) {
        write_simulation(&writer, request_lead(request), setup);
    } else {
        write_plan(&writer);
        if (setup->profiling.top)
            write_sampling(&writer, setup->machine, setup->profiling.event);
    }
    arena_free(&writer.arena);
}
