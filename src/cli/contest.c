#include "cli/contest.h"

#include <math.h>
#include <string.h>
#include <sys/param.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/text.h"
#include "cli/describe.h"
#include "report/progress.h"

enum { FIRST_LOOK = 10, FIRST_LOOK_SIMULATED = 3, FEWEST_ROUNDS = 2, ROUNDS_MAX = 100000, STDERR_TAIL = 800 };

static const double usual_budget_seconds = 10;

struct progress {
    int64_t start_ns, drawn_ns;
    size_t rounds;
    double slowest_round; // in seconds
};

static double seconds_since(int64_t start_ns)
{
    return (double)(clock_now_ns() - start_ns) / NS_PER_SECOND;
}

static const char *name_of(const struct contest *contest, size_t job)
{
    const struct options *options = contest->options;
    if (!options->compare)
        return text_join(options->arena, &contest->jobs.items[job]->blank.command, " ", SIZE_MAX);
    for (size_t i = 0; i < job; i++)
        if (text_equal(options->words[i], options->words[job]))
            return arena_printf(options->arena, "%s #%zu", options->words[job], job + 1);
    return options->words[job];
}

static void add_stderr_tail(const struct contest *contest, struct error *error)
{
    char tail[STDERR_TAIL + 1] = "";
    const off_t size = contest->captured_stderr == NO_FD ? 0 : lseek(contest->captured_stderr, 0, SEEK_END);
    if (size <= 0 || pread(contest->captured_stderr, tail, STDERR_TAIL, MAX(size - STDERR_TAIL, 0)) <= 0)
        return;
    const char *start = size > STDERR_TAIL && strchr(tail, '\n') ? strchr(tail, '\n') + 1 : tail;
    error_set_remedy(error, "the end of its stderr:\n%s",
                     text_trim(contest->options->arena, start, strlen(start)));
}

static void blame_command(const struct contest *contest, size_t job, const struct outcome *outcome,
                          struct error *error)
{
    const struct options *options = contest->options;
    error_set(error, "run %zu of '%.200s' %s, so %s", contest->jobs.items[job]->series.runs + 1,
              name_of(contest, job), describe_failure(options->arena, outcome),
              options_want_verdict(options) ? "nothing can be judged" : "nothing was saved");
    error->status = outcome->timed_out ? EXIT_TIMED_OUT : outcome->exit_status;
    add_stderr_tail(contest, error);
}

static bool run_job(struct contest *contest, size_t index, bool is_kept, struct arena *arena,
                    struct tally *tally, struct error *error)
{
    struct job *job = contest->jobs.items[index];
    struct outcome outcome;
    if (contest->captured_stderr != NO_FD &&
        (ftruncate(contest->captured_stderr, 0) < 0 || lseek(contest->captured_stderr, 0, SEEK_SET) < 0))
        return fail(error, "cannot capture a command's stderr: %m");
    const bool ran = job_run(job, arena, &outcome, tally, error);
    // Counters left open would pass to the other commands too.
    if (contest->jobs.count > 1 && job->target.kind == TARGET_COMMAND)
        session_close(&job->session);
    contest->interrupted_by = outcome.interrupted_by;
    if (ran && is_kept && outcome.left_survivors && contest->question.limits.count) {
        error_set(error,
                  "descendants of '%.200s' outlived it, so its counts are not whole and cannot be judged",
                  name_of(contest, index));
        error_set_remedy(error, "make it wait for them, or start what must stay running in --pre");
        error->status = EXIT_CANNOT_JUDGE;
        return false;
    }
    if (ran && (outcome.interrupted_by || !(outcome.exit_status || outcome.timed_out)))
        return true;
    if (ran)
        blame_command(contest, index, &outcome, error);
    const bool is_commands_fault = ran || error->status != EXIT_XSTAT_FAILED;
    if (is_commands_fault && options_want_verdict(contest->options))
        error->status = EXIT_CANNOT_JUDGE;
    return false;
}

// A round counts only whole, so that every command has the same runs.
static bool run_round(struct contest *contest, bool keep, struct error *error)
{
    struct arena scratch = {0};
    const size_t count = contest->jobs.count;
    struct tally *tallies = arena_array(&scratch, struct tally, count);
    size_t *order = arena_array(&scratch, size_t, count);
    for (size_t i = 0; i < count; i++) {
        const size_t other = (size_t)random() % (i + 1);
        order[i] = order[other];
        order[other] = i;
    }
    bool valid = true;
    for (size_t i = 0; i < count && valid && !contest->interrupted_by; i++)
        valid = run_job(contest, order[i], keep, &scratch, &tallies[order[i]], error);
    for (size_t i = 0; i < count && valid && keep && !contest->interrupted_by; i++)
        series_add(&contest->jobs.items[i]->series, &tallies[i], NULL);
    arena_free(&scratch);
    return valid;
}

static struct comparison judge(const struct contest *contest, struct arena *arena, double alpha)
{
    struct comparison comparison = {
        .limits = contest->question.limits, .paired = contest->options->compare, .alpha = alpha};
    vec_each (side, &contest->question.sides)
        vec_push(arena, &comparison.sides, *side);
    for (size_t i = 0; i < contest->jobs.count; i++) {
        const struct result result = job_result(contest->jobs.items[i], arena);
        vec_push(arena, &comparison.sides,
                 {arena_copy(arena, &result, 1, sizeof result), name_of(contest, i)});
    }
    comparison_judge(arena, &comparison);
    return comparison;
}

static bool is_settled(const struct contest *contest, double alpha, bool by_obstacles_only)
{
    struct arena scratch = {0};
    const struct comparison comparison = judge(contest, &scratch, alpha);
    const bool settled = by_obstacles_only ? comparison_is_hopeless(&comparison) ||
                                                 !result_counted_anything(vec_last(&comparison.sides)->result)
                                           : comparison_is_settled(&comparison);
    arena_free(&scratch);
    return settled;
}

static void show_progress(const struct contest *contest, struct progress *progress, double budget,
                          size_t fewest)
{
    const struct options *options = contest->options;
    const int64_t now = clock_now_ns();
    if (!contest->shows_progress || now - progress->drawn_ns < 100 * NS_PER_MS)
        return;
    const struct report terminal = output_stderr();
    const double spent = seconds_since(progress->start_ns), pace = spent / (double)MAX(progress->rounds, 1);
    const double total =
        options->repeat == UNSET ? MAX(budget, pace * (double)fewest) : pace * (double)options->repeat;
    progress_draw(&terminal, progress->rounds, spent / total, total - spent);
    progress->drawn_ns = now;
}

// Returns the alpha that the final intervals must use, or NAN on failure.
static double run_rounds(struct contest *contest, struct progress *progress, struct error *error)
{
    const struct options *options = contest->options;
    const bool is_fixed = options->repeat != UNSET;
    const double budget = options->budget_seconds > 0 ? options->budget_seconds : usual_budget_seconds;
    size_t look = 1, look_at = options->simulate ? FIRST_LOOK_SIMULATED : FIRST_LOOK;
    // A slow command still gets enough runs for a verdict, unless the budget was given.
    const size_t fewest = options->budget_seconds > 0 ? FEWEST_ROUNDS : look_at;
    const double last_alpha = is_fixed ? STATISTICS_ALPHA : statistics_look_alpha(STATISTICS_ALPHA, 0, true);
    for (;;) {
        const int64_t round_start = clock_now_ns();
        if (!run_round(contest, true, error))
            return NAN;
        progress->slowest_round = MAX(progress->slowest_round, seconds_since(round_start));
        const size_t rounds = ++progress->rounds;
        const bool is_out_of_time =
            rounds >= fewest && seconds_since(progress->start_ns) + progress->slowest_round > budget;
        if (contest->interrupted_by ||
            (is_fixed ? rounds == (size_t)options->repeat : is_out_of_time || rounds == ROUNDS_MAX) ||
            (rounds == 1 && is_settled(contest, last_alpha, true)))
            return last_alpha;
        if (!is_fixed && rounds == look_at) {
            const double alpha = statistics_look_alpha(STATISTICS_ALPHA, look++, false);
            if (is_settled(contest, alpha, false))
                return alpha;
            look_at = statistics_next_look(look_at);
        }
        show_progress(contest, progress, budget, fewest);
    }
}

bool contest_run(struct contest *contest, struct error *error)
{
    const struct options *options = contest->options;
    const bool warms_up = !options->simulate && (options->compare || options->repeat == UNSET);
    struct progress progress = {.start_ns = clock_now_ns()};
    srandom((unsigned)progress.start_ns);
    for (int64_t i = 0;
         i < (options->warmup == UNSET ? warms_up : options->warmup) && !contest->interrupted_by; i++)
        if (!run_round(contest, false, error))
            return false;
    const double alpha = contest->interrupted_by ? STATISTICS_ALPHA : run_rounds(contest, &progress, error);
    if (progress.drawn_ns) {
        const struct report terminal = output_stderr();
        progress_erase(&terminal);
    }
    if (!isnan(alpha) && contest->jobs.items[0]->series.runs)
        contest->answer = judge(contest, options->arena, alpha);
    return !isnan(alpha);
}
