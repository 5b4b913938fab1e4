#include "run/benchmark.h"

#include <string.h>
#include <sys/param.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/clock.h"
#include "perf/attach.h"
#include "process/self.h"
#include "run/wait.h"

static bool is_windowed(const struct session *session)
{
    return session->timing.delay_ms || session->timing.interval_ms || session->control.fd >= 0;
}

static bool covers_whole_command(const struct session *session)
{
    const struct target *target = session->plan->target;
    return target->kind == TARGET_COMMAND && !target->no_inherit && !is_windowed(session);
}

static bool needs_tracer(const struct session *session, size_t pass)
{
    vec_each (counter, &session->plan->counters)
        if (counter->source == SOURCE_SYMBOL && session->plan->groups.items[counter->group].pass == pass)
            return true;
    return session->within != NO_INDEX;
}

// Counters opened on xstat itself pass to the command, with no handshake. Those that must not pass on have to
// be opened on the command, while it is held.
static bool opens_on_held_command(const struct session *session)
{
    return session->plan->target->kind == TARGET_COMMAND && session->plan->target->no_inherit;
}

static struct counters_request request_for(const struct session *session, size_t pass)
{
    const struct target *target = session->plan->target;
    return (struct counters_request){
        .machine = session->machine,
        .plan = session->plan,
        .pass = pass,
        .inherit = !target->no_inherit,
        .attached = target_is_attached(target),
        .already_running = target_is_attached(target),
        .spans_runs = session->repeats,
        .stays_put = session->stays_put,
        .has_rusage = covers_whole_command(session),
        .simulate_hint = session->simulate_hint,
        .notes = session->notes,
        .log = session->log,
    };
}

// With --within the tracer opens counters on each thread; the set opened here only gives their verdicts.
static bool open_counters(struct session *session, size_t pass, pid_t task, struct error *error)
{
    struct counters_request request = request_for(session, pass);
    if (session->counters)
        return true;
    request.tasks = (int_vec){.items = &task, .count = session->within == NO_INDEX};
    session->counters = request.attached ? attach_open(session->machine->arena, &request, error)
                                         : counters_open(&request, error);
    if (request.attached)
        session->threads = request.tasks;
    return session->counters != NULL;
}

void session_close(struct session *session)
{
    counters_close(session->counters);
    session->counters = NULL;
}

bool session_prepare(struct session *session, struct error *error)
{
    const enum target_kind target = session->plan->target->kind;
    struct stat input;
    if (!self_catch_signals(&session->signal_fd, error))
        return false;
    session->stdin_offset = session->repeats && session->command.argv ? lseek(STDIN_FILENO, 0, SEEK_CUR) : -1;
    if (session->repeats && session->command.argv && session->stdin_offset < 0 &&
        fstat(STDIN_FILENO, &input) == 0 && S_ISFIFO(input.st_mode))
        notes_add(session->notes,
                  "Standard input is a pipe, which only the first run can read; a file is rewound for each.");
    if (target == TARGET_COMMAND && session->command.argv && !session->simulate)
        session->escapes = workload_escapes_counting(
            process_find_program(session->machine->arena, session->command.argv[0]));
    return !target_is_attached(session->plan->target) || open_counters(session, 0, OWN_TASK, error);
}

// A hook and whatever it leaves running must inherit no counters.
static bool run_hook(struct session *session, struct arena *arena, const char *option, const char *script,
                     struct outcome *outcome, struct error *error)
{
    if (!script)
        return true;
    if (session->plan->target->kind == TARGET_COMMAND)
        session_close(session);
    char *const argv[] = {arena_strdup(arena, "/bin/sh"), arena_strdup(arena, "-c"),
                          arena_strdup(arena, script), NULL};
    const struct command command = {argv, session->command.stdout_fd, NO_FD, true};
    struct workload hook;
    struct run run = {.session = session, .arena = arena, .workload = &hook, .outcome = outcome};
    const bool waited =
        workload_start(arena, &command, false, &hook, error) && run_wait_uncounted(&run, error);
    if (!workload_finish(&hook, error) || !waited)
        return false;
    if (workload_exit_status(&hook) == 0 || outcome->interrupted_by)
        return true;
    error_set(error, "the %s hook failed with status %d: %.200s", option, workload_exit_status(&hook),
              script);
    return false;
}

static void spoil_kernel_counts(const struct run *run)
{
    const struct plan *plan = run->session->plan;
    for (size_t i = 0; i < plan->counters.count; i++) {
        struct counter_readings *readings = &run->outcome->readings[i];
        if (plan->counters.items[i].source <= SOURCE_SYMBOL && status_has_value(readings->status) &&
            plan->groups.items[plan->counters.items[i].group].follows_task)
            readings->status = STATUS_NOT_COUNTED;
    }
}

// Counters are enabled whenever the command is on a CPU, so they cannot all have had less time than its user
// share.
static bool stopped_midway(const struct run *run)
{
    const struct plan *plan = run->session->plan;
    int64_t longest = -1;
    for (size_t i = 0; i < plan->counters.count && run->accounting.is_whole && !run->tracer; i++) {
        const struct counter_readings *readings = &run->outcome->readings[i];
        const struct group *group = &plan->groups.items[plan->counters.items[i].group];
        if (plan->counters.items[i].source == SOURCE_KERNEL && readings->count && group->follows_task &&
            readings->places->task == OWN_TASK && group->pass == run->accounting.pass)
            longest = MAX(longest, (int64_t)readings->values[0].enabled);
    }
    return longest >= 0 && run->workload->usage.times.user_ns > longest * 11 / 10 + 20 * NS_PER_MS;
}

static void review_command(struct run *run)
{
    struct session *session = run->session;
    if (session->plan->target->kind != TARGET_COMMAND)
        return;
    if (session->escapes) {
        spoil_kernel_counts(run);
        notes_add(session->notes,
                  "Counting stopped at the exec of %s, which is set-uid or otherwise gains privilege. "
                  "Run xstat with that privilege, or count system-wide with -a.",
                  run->workload->name);
    } else if (!session->simulate && stopped_midway(run)) {
        spoil_kernel_counts(run);
        notes_add(session->notes,
                  "Counting stopped in part of the command, as it does at a set-uid exec, so the counts "
                  "would be too low. Run xstat with that privilege, or count system-wide with -a.");
    }
    if (run->tracer && workload_exit_status(run->workload))
        notes_add(session->notes,
                  "The command failed while traced for calls:, mem: or --within. Debuggers, strace and "
                  "LeakSanitizer cannot work then; for the last, set ASAN_OPTIONS=detect_leaks=0.");
    if (workload_signal_all(run->workload, 0)) {
        run->outcome->left_survivors = true;
        notes_add(session->notes,
                  "Some of the command's descendants outlived it; what they did afterwards is not counted.");
        session_close(session);
    }
}

static bool start_observers(struct run *run, size_t pass, struct error *error)
{
    struct session *session = run->session;
    pid_t task = run->workload && opens_on_held_command(session) ? run->workload->pid : OWN_TASK;
    if (!session->simulate && !open_counters(session, pass, task, error))
        return false;
    if (!session->sampling)
        return true;
    const int_vec tasks =
        target_is_attached(session->plan->target) ? session->threads : (int_vec){.items = &task, .count = 1};
    run->sampler = sampler_open(session->sampling, session->plan->target, &tasks, error);
    return run->sampler != NULL;
}

static bool start(struct run *run, size_t pass, struct error *error)
{
    struct session *session = run->session;
    struct command command = session->command;
    const bool is_traced = !session->simulate && needs_tracer(session, pass),
               opens_late = opens_on_held_command(session);
    if (session->simulate && !(run->simulation = simulation_start(run->arena, session->plan, session->within,
                                                                  &command.argv, error)))
        return false;
    if (!opens_late && !start_observers(run, pass, error))
        return false;
    if (!command.argv)
        return run_begin(run, error);
    if (session->stdin_offset >= 0)
        lseek(STDIN_FILENO, session->stdin_offset, SEEK_SET);
    if (!is_traced && !opens_late)
        return run_begin(run, error) && workload_start(run->arena, &command, false, run->workload, error);
    if (!workload_start(run->arena, &command, true, run->workload, error) ||
        (opens_late && !start_observers(run, pass, error)))
        return false;
    const struct counters_request request = request_for(session, pass);
    if (is_traced &&
        !(run->tracer = tracer_start(run->arena, &request, session->within, run->workload->pid, error)))
        return false;
    return run_begin(run, error) && workload_release(run->workload, error);
}

static bool gather(struct run *run, struct error *error)
{
    struct session *session = run->session;
    run_take(run, run->arena, true, run->outcome->readings);
    if (run->tracer && !tracer_take(run->tracer, run->outcome->readings, error))
        return false;
    if (run->sampler)
        run->outcome->samples = sampler_finish(run->sampler);
    if (run->simulation)
        session->simulator =
            simulation_take(run->simulation, session->machine, session->notes, run->outcome->readings);
    if (session->command.argv)
        review_command(run);
    return true;
}

static bool run_pass(struct session *session, struct arena *arena, size_t pass, struct outcome *outcome,
                     struct error *error)
{
    struct workload workload = {.gate = -1, .news = -1};
    struct run run = {.session = session,
                      .arena = arena,
                      .workload = session->command.argv ? &workload : NULL,
                      .outcome = outcome};
    run.accounting = (struct accounting){.plan = session->plan,
                                         .pass = pass,
                                         .workload = run.workload,
                                         .is_whole = covers_whole_command(session),
                                         .notes = session->notes};
    bool valid = start(&run, pass, error) && run_wait(&run, error);
    if (!valid && workload.pid > 0)
        run_abort(&run);
    valid = workload_finish(&workload, error) && valid && gather(&run, error);
    outcome->has_run = true;
    outcome->exit_status = workload_exit_status(&workload);
    outcome->killed_by = WIFSIGNALED(workload.wait_status) ? WTERMSIG(workload.wait_status) : 0;
    tracer_stop(run.tracer);
    sampler_close(run.sampler);
    simulation_close(run.simulation);
    if (session->plan->pass_count > 1 || opens_on_held_command(session))
        session_close(session);
    return valid;
}

bool session_run(struct session *session, struct arena *arena, struct outcome *outcome, struct error *error)
{
    const struct plan *plan = session->plan;
    *outcome =
        (struct outcome){.readings = arena_array(arena, struct counter_readings, plan->counters.count)};
    for (size_t i = 0; i < plan->counters.count; i++)
        outcome->readings[i].status = STATUS_NOT_COUNTED;
    for (size_t pass = 0; pass < plan->pass_count && !outcome->exit_status && !outcome->interrupted_by;
         pass++) {
        if (!run_hook(session, arena, "--pre", session->pre, outcome, error))
            return false;
        if (session->sync)
            sync();
        if (!outcome->interrupted_by && !run_pass(session, arena, pass, outcome, error))
            return false;
        if (!outcome->exit_status && !outcome->interrupted_by &&
            !run_hook(session, arena, "--post", session->post, outcome, error))
            return false;
    }
    return true;
}
