#include "cli/trial.h"

#include <math.h>
#include <time.h>

#include "base/clock.h"
#include "cli/describe.h"
#include "cli/output.h"
#include "cli/shell.h"
#include "report/progress.h"
#include "run/hook.h"
#include "run/loop.h"

// Cold caches do not make a short command both so many times slower and so slow.
static const double cold_factor_max = 20, cold_seconds_max = 0.5;

struct state {
    const struct trial *trial;
    struct stopping stopping;
    int64_t start_ns;
    int64_t drawn_ns;    // when the progress bar was, or 0
    bool has_runs;       // that are worth showing
    size_t complainer;   // the benchmark whose shell has complained, or NO_INDEX
    const char *failure; // why the runs so far are not all that was asked for; or NULL
};

limit_vec trial_limits(struct arena *arena, const struct options *options, const struct result *base,
                       const struct result *measured)
{
    // Without limits, a baseline holds the events that were named: now, or else when it was saved.
    if (base && !options->limits.count && !options->compare)
        return limit_defaults(arena, options->events.count ? measured : base);
    return base ? options->limits : limit_levels(arena, &options->limits);
}

static struct comparison judge(void *context, struct arena *arena, double alpha)
{
    const struct state *state = context;
    const struct trial *trial = state->trial;
    struct comparison comparison = {.paired = trial->count > 1, .alpha = alpha};
    if (trial->baseline)
        vec_push(arena, &comparison.sides, *trial->baseline);
    for (size_t i = 0; i < trial->count; i++) {
        const struct benchmark *benchmark = &trial->benchmarks[i];
        struct result result = benchmark->request->header;
        result.runs = 0;
        if (state->has_runs)
            result = benchmark_result(benchmark, arena);
        result.failure = state->failure;
        vec_push(arena, &comparison.sides,
                 {arena_copy(arena, &result, 1, sizeof result), benchmark->request->name});
    }
    assert(comparison.sides.count);
    const struct result *base = comparison.sides.count > 1 ? comparison.sides.items[0].result : NULL;
    comparison.limits = trial_limits(arena, trial->options, base, vec_last(&comparison.sides)->result);
    comparison_judge(arena, &comparison);
    return comparison;
}

static void show_progress(struct state *state, struct progress progress)
{
    const int64_t now = clock_now_ns();
    if (!state->trial->shows_progress || now - state->drawn_ns < PROGRESS_REDRAW_NS)
        return;
    const struct report terminal = output_stderr();
    const double total = stopping_expected_seconds(&state->stopping, progress);
    char activity[96];
    snprintf(activity, sizeof activity, "%zu runs each, at most %.0f s left", progress.rounds,
             total > progress.seconds ? total - progress.seconds + 0.5 : 0);
    progress_draw(&terminal, progress.seconds / total, activity);
    state->drawn_ns = now;
}

static const char *what_is_lost(const struct options *options)
{
    if (options_want_verdict(options))
        return "nothing can be judged";
    return options->save ? "nothing was saved" : "it has no result";
}

static void add_stderr_tail(const struct request *request, struct error *error)
{
    hook_quote_output(request->setup.command.stderr_fd, "the end of its stderr", error);
}

static bool check_shells(struct state *state, size_t rounds, struct error *error)
{
    const struct trial *trial = state->trial;
    for (size_t i = 0; i < trial->count; i++) {
        const struct request *request = trial->benchmarks[i].request;
        if (!shell_has_complained(request->setup.command.stderr_fd))
            continue;
        state->complainer = i;
        error_set(error, "in run %zu of '%.200s' a shell could not run a command, so %s", rounds,
                  request->name, what_is_lost(trial->options));
        add_stderr_tail(request, error);
        error->status = EXIT_CANNOT_JUDGE;
        return false;
    }
    return true;
}

static bool may_follow_clock(const struct trial *trial)
{
    for (size_t i = 0; i < trial->count; i++)
        if (trial->benchmarks[i].may_follow_clock)
            return true;
    return false;
}

static void wait_for_new_second(void)
{
    // time() reads a clock that is up to a tick behind.
    const int64_t longest_tick_ns = 10 * NS_PER_MS;
    struct timespec now;
    clock_gettime(CLOCK_REALTIME, &now);
    const int64_t wait_ns = NS_PER_SECOND - now.tv_nsec + 2 * longest_tick_ns;
    nanosleep(&(struct timespec){wait_ns / NS_PER_SECOND, wait_ns % NS_PER_SECOND}, NULL);
}

static enum loop_step after_round(void *context, size_t rounds, int64_t round_ns, struct error *error)
{
    struct state *state = context;
    state->has_runs = true;
    if (!check_shells(state, rounds, error))
        return LOOP_FAILED;
    const struct progress progress = {.rounds = rounds,
                                      .seconds = (double)(clock_now_ns() - state->start_ns) / NS_PER_SECOND,
                                      .last_round_seconds = (double)round_ns / NS_PER_SECOND};
    if (stopping_is_due(&state->stopping, progress, judge, state))
        return LOOP_ENOUGH;
    show_progress(state, progress);
    if (stopping_needs_new_second(&state->stopping) && may_follow_clock(state->trial) &&
        round_ns < NS_PER_SECOND)
        wait_for_new_second();
    return LOOP_GO_ON;
}

static bool blame_survivors(const struct request *request, bool wants_verdict, struct error *error)
{
    error_set(error, "descendants of '%.200s' outlived it, so its counts are not whole and cannot be %s",
              request->name, wants_verdict ? "judged" : "saved");
    if (wants_verdict)
        error->status = EXIT_CANNOT_JUDGE;
    return remedy(error, "make it wait for them, or start what must stay running in --pre");
}

static bool blame_command(const struct trial *trial, const struct loop_end *end, struct error *error)
{
    const struct benchmark *benchmark = &trial->benchmarks[end->benchmark];
    const struct request *request = benchmark->request;
    const bool wants_verdict = options_want_verdict(trial->options);
    if (outcome_is_clean(&end->outcome))
        return blame_survivors(request, wants_verdict, error);
    error_set(error, "run %zu of '%.200s' %s, so %s", benchmark->series.runs + 1, request->name,
              describe_failure(request->arena, &end->outcome), what_is_lost(trial->options));
    add_stderr_tail(request, error);
    if (wants_verdict)
        error->status = EXIT_CANNOT_JUDGE;
    else
        error->status = outcome_status(&end->outcome);
    return false;
}

// 0 to run until the figures are steady. Only a single run has a row for each task.
static size_t fixed_rounds_of(const struct options *options)
{
    if (options->repeat != UNSET)
        return (size_t)options->repeat;
    return options_total_tasks(options) ? 1 : 0;
}

static size_t warmups_of(const struct options *options, bool is_exact)
{
    if (options->warmup != UNSET)
        return (size_t)options->warmup;
    return !is_exact && !options_total_tasks(options) &&
           (options->compare || options->against || options->repeat == UNSET);
}

// NAN if it was not measured.
static double seconds_of(const struct result *result, enum identity identity)
{
    const struct row *row = result_find(result, identity);
    return row && status_has_value(row->status) ? row->value / NS_PER_SECOND : NAN;
}

static double cpu_seconds_of(const struct result *result)
{
    return seconds_of(result, IDENTITY_USER_TIME) + seconds_of(result, IDENTITY_SYSTEM_TIME);
}

static bool check_same_job(const struct request *request, const char *kind, double first, double later,
                           struct error *error)
{
    const bool did_more = first > cold_seconds_max && first > cold_factor_max * later;
    if (!did_more)
        return true;
    error_set(
        error,
        "the warm-up run of '%.200s' took %.2f s of %s time and the later runs %.4f s each, so they did "
        "not do the same job, and nothing was judged or saved",
        request->name, first, kind, later);
    error->status = EXIT_CANNOT_JUDGE;
    return remedy(error, "undo each run's work with --pre, or add --warmup 1 to measure only the later runs");
}

// A warm-up that nobody asked for must not hide the only run that did the work, as of a build.
static bool check_warmups(const struct trial *trial, struct arena *arena, struct error *error)
{
    if (trial->options->warmup != UNSET)
        return true;
    for (size_t i = 0; i < trial->count; i++) {
        const struct benchmark *benchmark = &trial->benchmarks[i];
        const struct request *request = benchmark->request;
        if (!benchmark->warmup.runs)
            continue;
        const struct result first = series_result(arena, &benchmark->warmup, &request->header);
        const struct result later = benchmark_result(benchmark, arena);
        if (!benchmark->warmup_read_stream &&
            !check_same_job(request, "wall", seconds_of(&first, IDENTITY_WALL_TIME),
                            seconds_of(&later, IDENTITY_WALL_TIME), error))
            return false;
        if (!check_same_job(request, "CPU", cpu_seconds_of(&first), cpu_seconds_of(&later), error))
            return false;
    }
    return true;
}

static enum scatter scatter_of(const struct options *options, bool is_exact)
{
    if (!is_exact)
        return SCATTER_OF_MACHINE;
    return options->deterministic ? SCATTER_NONE : SCATTER_OF_PROGRAM;
}

// Always false. If it is the verdict that the error gives, a document can say so.
static bool give_up(struct state *state, struct arena *arena, struct trial_result *result,
                    const struct error *error)
{
    if (error->status != EXIT_CANNOT_JUDGE || !options_want_verdict(state->trial->options))
        return false;
    state->has_runs = false;
    state->failure = arena_strdup(arena, error->cause);
    if (error->remedy[0])
        notes_add(state->trial->benchmarks->request->setup.notes, "%s", error->remedy);
    result->comparison = judge(state, arena, STATISTICS_ALPHA);
    return false;
}

bool trial_run(const struct trial *trial, struct arena *arena, struct trial_result *result,
               struct error *error)
{
    const struct options *options = trial->options;
    const bool is_exact = engine_has(request_lead(trial->benchmarks->request), ENGINE_SIMULATES);
    const bool has_limits = options->limits.count || trial->baseline || options->against;
    const size_t fixed_rounds = fixed_rounds_of(options);
    struct state state = {
        .trial = trial,
        .complainer = NO_INDEX,
        .stopping = stopping_new(fixed_rounds, options->budget_seconds, scatter_of(options, is_exact)),
        .start_ns = clock_now_ns()};
    state.stopping.is_paired = trial->count > 1;
    const struct loop loop = {.benchmarks = trial->benchmarks,
                              .count = trial->count,
                              .warmups = warmups_of(options, is_exact),
                              .needs_whole_command = has_limits || options->save || options->suite,
                              .listener.context = &state,
                              .after_round = after_round};
    struct loop_end end;
    const bool ran = loop_run(&loop, &end, error);
    if (state.drawn_ns) {
        const struct report terminal = output_stderr();
        progress_erase(&terminal);
    }
    *result = (struct trial_result){.interrupted_by = end.outcome.interrupted_by,
                                    .failed_job = end.is_clean ? state.complainer : end.benchmark};
    if (!ran) {
        // A command that cannot be started is the command's fault, not xstat's.
        if (error->status != EXIT_XSTAT_FAILED && options_want_verdict(options))
            error->status = EXIT_CANNOT_JUDGE;
        return give_up(&state, arena, result, error);
    }
    if (!end.is_clean && !result->interrupted_by) {
        blame_command(trial, &end, error);
        return give_up(&state, arena, result, error);
    }
    if (!result->interrupted_by && !check_warmups(trial, arena, error))
        return give_up(&state, arena, result, error);
    if (result->interrupted_by && has_limits)
        state.failure = describe_unfinished_job(arena, &end.outcome);
    if (state.has_runs)
        result->comparison = judge(&state, arena, state.stopping.alpha);
    comparison_find_functions(arena, &result->comparison);
    return true;
}
