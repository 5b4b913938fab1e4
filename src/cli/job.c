#include "cli/job.h"

#include <limits.h>
#include <math.h>
#include <string.h>
#include <unistd.h>

#include "base/text.h"
#include "cli/option_table.h"
#include "machine/topology.h"

static struct pmu *find_core_type(struct machine *machine, const char *name, struct error *error)
{
    string_vec known = {0};
    vec_each (pmu, pmu_cores(machine)) {
        if (strcasecmp((*pmu)->name, name) == 0 ||
            text_ends_with((*pmu)->name,
                           arena_printf(machine->arena, "_%s", text_lower(machine->arena, name))))
            return *pmu;
        vec_push(machine->arena, &known, (*pmu)->name);
    }
    error_set(error, "this machine has no core type '%.100s'", name);
    error_set_remedy(error, "it has %s",
                     known.count ? text_join(machine->arena, &known, ", ", SIZE_MAX) : "no core PMU");
    return NULL;
}

bool job_resolver(const struct options *options, struct machine *machine, struct notes *notes,
                  struct resolver *resolver, struct error *error)
{
    *resolver = (struct resolver){
        .arena = options->arena,
        .machine = machine,
        .tables = tables_new(machine, &options->tables),
        .notes = notes,
        .privilege = options->all_user     ? CONTEXT_USER
                     : options->all_kernel ? CONTEXT_KERNEL
                                           : CONTEXT_ALL,
    };
    vec_each (path, &options->tables)
        if (access(*path, R_OK) < 0)
            return fail(error, "cannot read the tables in %s: %m", *path);
    return !options->core_type || (resolver->core_type = find_core_type(machine, options->core_type, error));
}

static bool parse_ids(struct job *job, const char *option, const char *list, struct error *error)
{
    // Newlines and spaces too, as pgrep and pidof print them.
    const string_vec words = text_split(job->options->arena, list, "," WHITESPACE);
    int64_t id = 0;
    vec_each (word, &words) {
        if (**word && !option_parse_number(option, *word, 1, INT_MAX, &id, error))
            return false;
        if (**word)
            vec_push(job->options->arena, &job->target.ids, (int)id);
    }
    return job->target.ids.count || fail(error, "--%s needs at least one id", option);
}

static bool parse_cpus(struct job *job, struct error *error)
{
    const cpuset *online = topology_online(job->machine);
    if (!online->count)
        return fail(error,
                    "cannot tell which CPUs are online: /sys/devices/system/cpu/online is not readable");
    job->target.cpus = *online;
    if (job->options->cpus &&
        !cpuset_parse(job->options->arena, job->options->cpus, &job->target.cpus, error))
        return false;
    vec_each (cpu, &job->target.cpus)
        if (!cpuset_has(online, *cpu))
            return fail(error, "CPU %d is not online", *cpu) ||
                   remedy(error, "the online CPUs are %s", cpuset_format(job->options->arena, online));
    return job->target.cpus.count || fail(error, "-C needs at least one CPU");
}

static bool choose_target(struct job *job, bool has_command, struct error *error)
{
    const struct options *options = job->options;
    job->target.no_inherit = options->no_inherit;
    if (options->pids || options->tids) {
        if (options->all_cpus || options->cpus)
            notes_add(&job->notes, "-p and -t choose the tasks, so -a and -C were ignored.");
        job->target.kind = options->pids ? TARGET_PROCESSES : TARGET_THREADS;
        return parse_ids(job, options->pids ? "pid" : "tid", options->pids ? options->pids : options->tids,
                         error);
    }
    if (has_command && !options->all_cpus && !options->cpus && !options->cgroups.count &&
        !options->each_cgroup)
        return true;
    job->target.kind = options->per_thread ? TARGET_EVERY_THREAD : TARGET_CPUS;
    return parse_cpus(job, error);
}

// Where several are given, perf's order of priority decides.
static bool choose_aggregation(struct job *job, struct error *error)
{
    const struct options *o = job->options;
    const bool on_cpus = job->target.kind == TARGET_CPUS;
    const struct {
        bool is_given;
        enum aggregation_mode mode;
        enum topology_level level;
    } choices[] = {
        {o->no_aggregation || (o->no_merge && on_cpus), AGGREGATE_CPU, 0},
        {o->per_thread, AGGREGATE_THREAD, 0},
        {o->per_core, AGGREGATE_TOPOLOGY, TOPOLOGY_CORE},
        {o->cache_level != UNSET, AGGREGATE_TOPOLOGY, TOPOLOGY_CACHE},
        {o->per_cluster, AGGREGATE_TOPOLOGY, TOPOLOGY_CLUSTER},
        {o->per_die, AGGREGATE_TOPOLOGY, TOPOLOGY_DIE},
        {o->per_socket, AGGREGATE_TOPOLOGY, TOPOLOGY_SOCKET},
        {o->per_node, AGGREGATE_TOPOLOGY, TOPOLOGY_NODE},
        {true, AGGREGATE_ALL, 0},
    };
    size_t chosen = 0;
    while (!choices[chosen].is_given)
        chosen++;
    const enum aggregation_mode mode = choices[chosen].mode;
    job->blank.aggregation = (struct aggregation){
        .mode = mode,
        .level = choices[chosen].level,
        .cache_level = o->cache_level == UNSET ? CACHE_LAST_LEVEL : (unsigned)o->cache_level,
        .split_devices = o->no_merge || o->no_aggregation,
        .merge_core_types = o->hybrid_merge,
        .no_scale = o->no_scale,
        .show_each_thread = o->show_each_thread,
        .hide_zeros = o->hide_zeros || job->target.kind == TARGET_EVERY_THREAD,
    };
    return on_cpus || mode == AGGREGATE_ALL || mode == AGGREGATE_THREAD ||
           fail(error, "-A and the --per- options of the topology divide up CPUs, so they need -a or -C");
}

static bool choose_sampling(struct job *job, struct error *error)
{
    const struct options *options = job->options;
    event_vec defaults = {0};
    if (!options->events.count &&
        !resolve_list(&job->resolver, "cycles:P,cpu-clock", ORIGIN_DEFAULT, &defaults, error))
        return false;
    if (defaults.count)
        defaults.items[0].name = defaults.items[0].stem;
    job->sampling = (struct sampling){
        .machine = job->machine,
        .event = defaults.count ? &defaults.items[0] : &job->selection.events.items[0],
        .substitute = defaults.count ? &defaults.items[1] : NULL,
        .frequency = (uint64_t)options->frequency,
        .period = (uint64_t)options->period,
        .notes = &job->notes,
        .log = options->verbose ? stderr : NULL,
    };
    return true;
}

static const char *title_of(const struct job *job)
{
    const struct options *options = job->options;
    if (target_is_attached(&job->target) && job->target.kind != TARGET_EVERY_THREAD)
        return arena_printf(options->arena, "%s id '%s'", options->pids ? "process" : "thread",
                            options->pids ? options->pids : options->tids);
    if (job->target.kind != TARGET_COMMAND)
        return options->cpus ? arena_printf(options->arena, "'CPU(s) %s'", options->cpus) : "'system wide'";
    return arena_printf(options->arena, "'%s'",
                        text_join(options->arena, &job->blank.command, " ", SIZE_MAX));
}

// Results that differ in this measure different things.
static const char *coverage_of(const struct job *job)
{
    const struct options *options = job->options;
    struct arena *arena = options->arena;
    const char *coverage = job->target.kind == TARGET_COMMAND ? "the command"
                           : job->target.kind == TARGET_CPUS
                               ? arena_printf(arena, "CPUs %s", cpuset_format(arena, &job->target.cpus))
                               : "running tasks";
    if (options->no_inherit)
        coverage = arena_printf(arena, "%s, without children", coverage);
    if (options->delay_ms || options->control)
        coverage = arena_printf(arena, "%s, with a delay of %jd ms%s", coverage, (intmax_t)options->delay_ms,
                                options->control ? " and --control" : "");
    vec_each (option, &options->events)
        if (option->filter)
            coverage = arena_printf(arena, "%s, %s where %s", coverage, option->list, option->filter);
    return coverage;
}

static void describe(struct job *job, char *const *argv)
{
    const struct options *options = job->options;
    struct result *blank = &job->blank;
    for (; argv && *argv; argv++)
        vec_push(options->arena, &blank->command, *argv);
    vec_each (event, &job->selection.events) {
        if (event->origin == ORIGIN_TYPED)
            vec_push(options->arena, &blank->named, event->name);
        if (event->modifiers.precise && event != job->sampling.event)
            notes_add(
                &job->notes,
                "%s was counted without its precision, which changes no count; it matters to --profile.",
                event->name);
    }
    blank->title = title_of(job);
    blank->coverage = coverage_of(job);
    blank->within = options->within;
    blank->options = options->measuring;
    blank->notes = &job->notes.lines;
    blank->time = NAN;
    blank->runs = 1;
}

static const char *shell_word(struct arena *arena, const char *word)
{
    const char *plain = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-+=.,:/@%";
    if (*word && !word[strspn(word, plain)])
        return word;
    char *quoted = arena_alloc(arena, strlen(word) + 1, sizeof "'\\''"), *end = stpcpy(quoted, "'");
    for (; *word; word++)
        end = stpcpy(end, *word == '\'' ? "'\\''" : (char[]){*word, '\0'});
    stpcpy(end, "'");
    return quoted;
}

static bool lacks_pmu(const struct job *job)
{
    vec_each (event, &job->selection.events)
        if (event->encodings.items[0].kind == PMU_CORE && !event->encodings.items[0].pmu)
            return true;
    return false;
}

// The same command line where that would work; else the plainest that does.
static const char *simulate_hint(const struct job *job)
{
    enum { LONGEST = 400 };
    const struct options *options = job->options;
    bool is_covered = !options->events.count;
    vec_each (event, &job->selection.events)
        is_covered |= simulation_covers(event->id) && !(event->modifiers.context & ~(unsigned)CONTEXT_USER);
    const bool is_same = is_covered && !options->interval_ms && !options->delay_ms && !options->control &&
                         !options->profile && !options->no_inherit;
    string_vec words = {0};
    vec_push(options->arena, &words,
             is_same || options->compare ? "xstat --simulate" : "xstat --simulate --");
    for (char *const *word = is_same || options->compare ? options->argv + 1 : options->words;
         *word && words.count < LONGEST; word++)
        vec_push(options->arena, &words, shell_word(options->arena, *word));
    const char *hint = text_join(options->arena, &words, " ", SIZE_MAX);
    return job->target.kind != TARGET_COMMAND ? NULL : strlen(hint) < LONGEST ? hint : "add --simulate";
}

struct job *job_plan(const struct options *options, struct machine *machine, char *const *argv,
                     struct error *error)
{
    struct job *job = arena_new(options->arena, struct job);
    *job = (struct job){.options = options,
                        .machine = machine,
                        .notes.arena = options->arena,
                        .series.arena = options->arena};
    if (!job_resolver(options, machine, &job->notes, &job->resolver, error))
        return NULL;
    job->resolver.command = argv ? argv[0] : NULL;
    if (!choose_target(job, argv || options->explain, error) ||
        !selection_make(options, &job->resolver, &job->target, &job->selection, error) ||
        !choose_aggregation(job, error) || (options->profile && !choose_sampling(job, error)))
        return NULL;
    const bool can_ask_kernel = machine_is_host(machine) || !options->explain;
    const struct plan_request request = {machine,
                                         &job->selection.events,
                                         &job->selection.metrics,
                                         &job->target,
                                         can_ask_kernel ? kernel_fits : NULL,
                                         options->no_multiplex && !options->simulate,
                                         &job->notes};
    describe(job, argv);
    job->session = (struct session){
        .machine = machine,
        .plan = plan_make(&request),
        .notes = &job->notes,
        .log = options->verbose ? stderr : NULL,
        .command = {argv, NO_FD, NO_FD, false},
        .timing = {options->delay_ms, options->interval_ms, options->timeout_ms,
                   (uint64_t)options->interval_count},
        .pre = options->pre,
        .post = options->post,
        .sync = options->sync,
        .simulate = options->simulate,
        .stays_put = options->no_affinity,
        .within = job->selection.within,
        .sampling = options->profile ? &job->sampling : NULL,
        .simulate_hint = argv && lacks_pmu(job) ? simulate_hint(job) : NULL,
    };
    if (job->session.plan->pass_count > 1)
        notes_add(&job->notes,
                  "Each run takes %zu passes of the command, so that no event is multiplexed; the times are "
                  "the first pass's.",
                  job->session.plan->pass_count);
    return job;
}

bool job_prepare(struct job *job, const struct output *output, bool repeats, struct error *error)
{
    struct session *session = &job->session;
    session->repeats = repeats || session->plan->pass_count > 1;
    // So that the rows alone are on stdout.
    if (output->is_stdout && session->command.stdout_fd == NO_FD)
        session->command.stdout_fd = STDERR_FILENO;
    if (!control_open(job->options->arena, job->options->control, &session->control, error) ||
        !session_prepare(session, error))
        return false;
    job->units = units_make(job->machine, session->plan, &session->threads, job->blank.aggregation);
    if (output->report.layout->needs_machine || job->options->save || options_want_verdict(job->options))
        job->blank.machine = result_describe_machine(job->machine);
    return true;
}

static void log_readings(const struct job *job, const struct counter_readings *readings)
{
    const struct plan *plan = job->session.plan;
    for (size_t i = 0; i < plan->counters.count; i++) {
        struct reading sum = {0};
        readings_add_up(&readings[i], &sum);
        if (sum.enabled && plan->counters.items[i].source == SOURCE_KERNEL)
            fprintf(job->session.log, "%s: %ju %ju %ju\n", plan_counter_name(plan, &plan->counters.items[i]),
                    (uintmax_t)sum.value, (uintmax_t)sum.enabled, (uintmax_t)sum.running);
    }
}

bool job_run(struct job *job, struct arena *arena, struct outcome *outcome, struct tally *tally,
             struct error *error)
{
    if (!session_run(&job->session, arena, outcome, error))
        return false;
    if (job->session.log)
        log_readings(job, outcome->readings);
    *tally = tally_make(arena, job->session.plan, &job->units, outcome->readings);
    tally_explain(tally, job->machine, &job->notes);
    return true;
}

struct result job_result(const struct job *job, struct arena *arena)
{
    struct result result = job->blank;
    result.rows = series_rows(arena, &job->series);
    result.runs = job->series.runs;
    result.machine.simulator = job->session.simulator;
    return result;
}

bool job_counted_anything(const struct result *result)
{
    // Counting that was never switched on is no failure of xstat's, and neither are zeros that were left out.
    const struct row *elapsed = result_find_event(result, "duration_time");
    size_t typed = 0;
    vec_each (row, &result->rows) {
        if (row->kind != ROW_EVENT || row->origin != ORIGIN_TYPED)
            continue;
        if (status_has_value(row->status) ||
            (row->status == STATUS_NOT_COUNTED && elapsed && elapsed->value == 0))
            return true;
        typed++;
    }
    return typed < result->named.count || !typed;
}

const char *job_describe_failure(struct arena *arena, const struct outcome *outcome)
{
    if (outcome->timed_out)
        return "was ended by --timeout";
    if (!outcome->killed_by)
        return arena_printf(arena, "exited with status %d", outcome->exit_status);
    const char *abbreviation = sigabbrev_np(outcome->killed_by);
    return arena_printf(arena, "was killed by %s%s (%s)", abbreviation ? "SIG" : "a signal",
                        abbreviation ? abbreviation : "", strsignal(outcome->killed_by));
}
