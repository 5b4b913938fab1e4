#include "cli/job.h"

#include <string.h>
#include <sys/utsname.h>
#include <time.h>
#include <unistd.h>

#include "base/text.h"
#include "cli/describe.h"
#include "cli/scope.h"
#include "machine/identity.h"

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
    if (!scope_choose_target(options, machine, &job->target, &job->notes, error) ||
        !selection_make(options, &job->resolver, &job->target, &job->selection, error) ||
        !scope_choose_aggregation(options, &job->target, &job->aggregation, error) ||
        (options->profile && !choose_sampling(job, error)))
        return NULL;
    const bool can_ask_kernel = machine_is_host(machine) || !options->explain;
    const struct plan_request request = {machine,
                                         &job->selection.events,
                                         &job->selection.metrics,
                                         &job->target,
                                         can_ask_kernel ? kernel_fits : NULL,
                                         options->no_multiplex && !options->simulate,
                                         &job->notes};
    describe_job(job, argv);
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
        .simulate_hint = describe_simulation(job),
    };
    if (job->session.plan->pass_count > 1)
        notes_add(&job->notes,
                  "Each run takes %zu passes of the command, so that no event is multiplexed; the times are "
                  "the first pass's.",
                  job->session.plan->pass_count);
    return job;
}

static struct machine_facts result_describe_machine(struct machine *machine)
{
    struct utsname system = {0};
    uname(&system);
    return (struct machine_facts){
        .architecture = arena_strdup(machine->arena, system.machine),
        .kernel = arena_strdup(machine->arena, system.release),
        .cpu_model = identity_of(machine)->name,
        .cpu_id = identity_of(machine)->id,
        .cpus = topology_online(machine)->count,
    };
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
    job->units = units_make(job->machine, session->plan, &session->threads, job->aggregation);
    if (output->report.layout->needs_machine || job->options->save || options_want_verdict(job->options))
        job->blank.machine = result_describe_machine(job->machine);
    struct utsname system = {0};
    uname(&system);
    job->blank.host = arena_strdup(job->machine->arena, system.nodename);
    job->blank.started = time(NULL);
    job->blank.labels = job->options->labels;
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
    *tally = tally_make(arena, job->session.plan, &job->units, outcome->readings, true);
    tally_explain(tally, job->machine, &job->notes);
    return true;
}

struct result job_result(const struct job *job, struct arena *arena)
{
    struct result result = series_result(arena, &job->series, &job->blank);
    result.machine.simulator = job->session.simulator;
    return result;
}
