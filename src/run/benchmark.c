#include "run/benchmark.h"

#include <fcntl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/text.h"
#include "process/signals.h"
#include "run/hook.h"
#include "run/probed_files.h"
#include "run/wait.h"

bool benchmark_open(struct benchmark *benchmark, const struct request *request, struct error *error)
{
    const struct setup *setup = &request->setup;
    *benchmark =
        (struct benchmark){.request = request, .engines = engines_new(request->arena, &request->engines)};
    benchmark->series.arena = &benchmark->series_arena;
    benchmark->warmup.arena = request->arena;
    if (!control_open(request->arena, request->timing.control, &benchmark->control, error))
        return false;
    if (!signals_catch(&benchmark->signal_fd, error))
        return false;
    if (!cgroup_watch_open(request, &benchmark->engines, &benchmark->units, &benchmark->cgroups, error))
        return false;
    if (target_is_attached(setup->plan->target) &&
        !engines_attach(&benchmark->engines, setup, &benchmark->threads, error))
        return false;
    benchmark->units = units_make(setup->machine, setup->plan, request->aggregation);
    return true;
}

void benchmark_close(struct benchmark *benchmark)
{
    cgroup_watch_close(benchmark->cgroups);
    benchmark->cgroups = NULL;
    engines_release(&benchmark->engines);
    arena_free(&benchmark->series_arena);
}

void benchmark_make_way(struct benchmark *benchmark)
{
    if (benchmark->request->setup.plan->target->kind == TARGET_COMMAND)
        engines_release(&benchmark->engines);
}

static bool run_hook(struct benchmark *benchmark, const char *what, const char *script,
                     struct outcome *outcome, struct error *error)
{
    if (!script)
        return true;
    benchmark_make_way(benchmark);
    // What a hook took out of a stream would be missing in the runs.
    const int stdin_fd =
        input_is_stream(benchmark->input) ? open("/dev/null", O_RDONLY | O_CLOEXEC) : STDIN_FILENO;
    if (stdin_fd < 0)
        return fail(error, "cannot open /dev/null for %s: %m", what);
    const struct command streams = {.stdin_fd = stdin_fd,
                                    .stdout_fd = benchmark->request->setup.command.stdout_fd,
                                    .stderr_fd = -1,
                                    .is_hook = true};
    const bool has_run = hook_run_script(streams, what, script, outcome, error);
    if (stdin_fd != STDIN_FILENO)
        close(stdin_fd);
    return has_run;
}

static bool start_pass(struct benchmark *benchmark, struct launch *launch, struct waiter *waiter,
                       struct error *error)
{
    if (!probed_files_check(launch->setup->plan, error))
        return false;
    cgroup_watch_prepare(benchmark->cgroups, launch->pass);
    if (!engines_prepare(&benchmark->engines, launch, error))
        return false;
    if (!waiter->workload)
        return wait_begin(waiter, error);
    struct command command = launch->setup->command;
    if (!input_begin(benchmark->input, launch->setup->command.argv, &command.stdin_fd, error))
        return false;
    command.argv = launch->argv;
    command.program_fd = launch->program_fd;
    command.kept_fd = launch->kept_fd;
    command.environment = launch->environment;
    command.checks_sigchld = launch->checks_sigchld;
    if (!launch->is_held)
        return wait_begin(waiter, error) &&
               workload_start(launch->arena, &command, false, waiter->workload, error);
    if (!workload_start(launch->arena, &command, true, waiter->workload, error))
        return false;
    if (!engines_spawned(&benchmark->engines, waiter->workload->pid, error))
        return false;
    return wait_begin(waiter, error) && workload_release(waiter->workload, error);
}

static void review_command(struct benchmark *benchmark, const struct launch *launch, struct run *run)
{
    const struct request *request = benchmark->request;
    if (request->setup.plan->target->kind != TARGET_COMMAND || !launch->workload->has_survivors ||
        !workload_signal_all(launch->workload, 0))
        return;
    run->outcome.left_survivors = true;
    notes_add(request->setup.notes,
              "Some of the command's descendants outlived it; what they did afterwards is not counted.");
    // The survivors still hold the counters, and would add to the next run.
    engines_release(&benchmark->engines);
}

static bool measure_pass(struct benchmark *benchmark, struct launch *launch, struct waiter *waiter,
                         struct run *run, struct error *error)
{
    const bool started = start_pass(benchmark, launch, waiter, error);
    if (!started && waiter->workload && waiter->workload->pid > 0)
        wait_abort(waiter);
    const bool waited = started && wait_for_pass(waiter, error);
    if (waiter->workload && !workload_finish(waiter->workload, error))
        return false;
    if (!waited || !wait_take(waiter, launch->arena, true, &run->measurement, error))
        return false;
    review_command(benchmark, launch, run);
    return true;
}

static bool run_pass(struct benchmark *benchmark, const struct listener *listener, struct arena *arena,
                     size_t pass, struct run *run, struct error *error)
{
    const struct setup *setup = &benchmark->request->setup;
    struct workload started = {.gate = -1, .exec_report = -1};
    struct workload *workload = setup->command.argv ? &started : NULL;
    struct launch launch = {.setup = setup,
                            .arena = arena,
                            .pass = pass,
                            .threads = &benchmark->threads,
                            .workload = workload,
                            .argv = setup->command.argv,
                            .program_fd = -1};
    struct waiter waiter = {.request = benchmark->request,
                            .units = &benchmark->units,
                            .listener = listener,
                            .engines = &benchmark->engines,
                            .control = &benchmark->control,
                            .input = benchmark->input,
                            .cgroups = benchmark->cgroups,
                            .workload = workload,
                            .launch = &launch,
                            .outcome = &run->outcome,
                            .signal_fd = benchmark->signal_fd};
    const bool measured = measure_pass(benchmark, &launch, &waiter, run, error);
    engines_finish(&benchmark->engines);
    input_end(benchmark->input);
    run->outcome.has_run = true;
    run->outcome.exit_status = workload_exit_status(&started);
    run->outcome.killed_by = WIFSIGNALED(started.wait_status) ? WTERMSIG(started.wait_status) : 0;
    return measured;
}

static void log_readings(const struct setup *setup, const struct counter_readings *readings)
{
    const struct plan *plan = setup->plan;
    for (size_t i = 0; i < plan->counters.count; i++) {
        struct reading sum = {0};
        readings_add_up(&readings[i], &sum);
        if (sum.enabled && plan->counters.items[i].source == SOURCE_KERNEL)
            fprintf(setup->log, "%s: %ju %ju %ju\n", plan_counter_name(plan, &plan->counters.items[i]),
                    (uintmax_t)sum.value, (uintmax_t)sum.enabled, (uintmax_t)sum.running);
    }
}

static bool run_passes(struct benchmark *benchmark, const struct listener *listener, struct arena *arena,
                       struct run *run, struct error *error)
{
    const struct request *request = benchmark->request;
    struct outcome *outcome = &run->outcome;
    for (size_t pass = 0; pass < request->setup.plan->pass_count && outcome_is_clean(outcome); pass++) {
        if (!run_hook(benchmark, "the --pre hook", request->pre, outcome, error))
            return false;
        if (request->sync)
            sync();
        if (outcome_is_clean(outcome) && !run_pass(benchmark, listener, arena, pass, run, error))
            return false;
        if (outcome_is_clean(outcome) &&
            !run_hook(benchmark, "the --post hook", request->post, outcome, error))
            return false;
    }
    return true;
}

bool benchmark_run(struct benchmark *benchmark, const struct listener *listener, struct arena *arena,
                   struct run *run, struct error *error)
{
    const struct request *request = benchmark->request;
    const struct setup *setup = &request->setup;
    struct visit visit;
    *run = (struct run){.outcome.expected_status = (int)request->header.status,
                        .measurement = measurement_new(arena, setup->plan)};
    if (!surroundings_enter(&setup->surroundings, &visit, error))
        return false;
    const bool has_run = run_passes(benchmark, listener, arena, run, error);
    surroundings_leave(&visit);
    if (!has_run)
        return false;
    if (setup->log)
        log_readings(setup, run->measurement.readings);
    run->tally = wait_tally(arena, setup->plan, &benchmark->units, &run->measurement, true);
    tally_explain(&run->tally, setup->machine, setup->notes);
    return true;
}

void benchmark_note_warmup(struct benchmark *benchmark, const struct run *run)
{
    if (benchmark->warmup.runs)
        return;
    series_add(&benchmark->warmup, &run->tally, NULL);
    benchmark->warmup_read_stream = input_is_stream(benchmark->input) && benchmark->input->was_read;
}

void benchmark_keep(struct benchmark *benchmark, const struct run *run)
{
    const char *simulator = run->measurement.simulator;
    benchmark->may_follow_clock |= !run->measurement.ignored_clock;
    series_add(&benchmark->series, &run->tally, run->measurement.profile);
    // Only a result that describes its machine can be stored.
    if (!benchmark->input_text && benchmark->request->header.machine.architecture)
        benchmark->input_text = input_describe(benchmark->input, benchmark->request->arena);
    if (simulator && !text_equal(simulator, benchmark->simulator))
        benchmark->simulator = arena_strdup(benchmark->request->arena, simulator);
}

void benchmark_forget_runs(struct benchmark *benchmark)
{
    arena_free(&benchmark->series_arena);
    benchmark->series = (struct series){.arena = &benchmark->series_arena};
}

struct result benchmark_result(const struct benchmark *benchmark, struct arena *arena)
{
    struct result result = series_result(arena, &benchmark->series, &benchmark->request->header);
    cgroup_watch_add_rows(benchmark->cgroups, arena, &result);
    result.machine.simulator = benchmark->simulator;
    result.input = benchmark->input_text;
    result.period.to = period_now();
    return result;
}
