#include "cli/worker.h"

#include <fcntl.h>
#include <malloc.h>
#include <signal.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/json_file.h"
#include "cli/describe.h"
#include "cli/fence_run.h"
#include "process/fds.h"

static bool write_answer(int fd, const struct answer *answer)
{
    FILE *out = fdopen(fcntl(fd, F_DUPFD_CLOEXEC, 0), "w");
    if (!out)
        return false;
    struct json_writer json = {.out = out};
    stored_suite_begin(&json, "");
    json_put_lossless(&json, "alpha", answer->alpha);
    json_put_string(&json, "failure", answer->failure);
    json_put_number(&json, "failed_job", answer->failed_job == NO_INDEX ? -1 : (double)answer->failed_job);
    stored_suite_end(&json, &answer->sides);
    const bool is_written = fflush(out) == 0 && !ferror(out);
    return fclose(out) == 0 && is_written;
}

static bool read_answer(struct arena *arena, int fd, struct answer *answer, struct error *error)
{
    json_t *document = json_fd_load(fd, "a benchmark's results", error);
    if (!document)
        return false;
    const char *failure = json_member_string(document, "failure");
    const double failed_job = json_number_value(json_object_get(document, "failed_job"));
    *answer = (struct answer){.alpha = json_number_value(json_object_get(document, "alpha")),
                              .failure = failure ? arena_strdup(arena, failure) : NULL,
                              .failed_job = failed_job < 0 ? NO_INDEX : (size_t)failed_job};
    const bool is_valid = stored_suite_from_json(arena, document, &answer->sides, error);
    json_decref(document);
    malloc_trim(0); // or later commands would inherit the parser's memory, as part of their peak
    return is_valid;
}

static void add_side(struct arena *arena, struct answer *answer, const struct side *side)
{
    vec_push(arena, &answer->sides.results, *side->result);
    vec_last(&answer->sides.results)->name = arena_printf(arena, "%zu", answer->sides.results.count);
}

static bool measure(struct trial *trial, const job_vec *jobs, struct trial_result *result,
                    struct error *error)
{
    const struct command streams = {.stdout_fd = STDERR_FILENO, .stderr_fd = -1, .program_fd = -1};
    bool has_run = trial_open(trial, jobs, streams, result, error) &&
                   trial_run(trial, trial->options->arena, result, error);
    if (has_run && !result->interrupted_by)
        has_run = fence_run(trial, jobs, streams, result, error);
    if (result->interrupted_by)
        return fail(error, "interrupted");
    if (!has_run)
        return false;
    const struct result *measured = vec_last(&result->comparison.sides)->result;
    if (result_counted_anything(measured))
        return true;
    error_set(error, "%s", describe_nothing_counted(trial->options->arena, measured));
    return remedy(error, "%s", measured->notes->count ? measured->notes->items[0] : "");
}

// The process ends with it, so nothing is closed.
static struct answer work(struct options options, const job_vec *jobs, int baseline_fd)
{
    struct arena *arena = options.arena;
    struct trial trial = {.options = &options};
    struct trial_result result = {.failed_job = NO_INDEX};
    struct answer given, answer = {0};
    struct side baseline = {.name = options.baseline};
    struct error error = {0};
    bool is_ready = baseline_fd < 0;
    if (!is_ready && read_answer(arena, baseline_fd, &given, &error)) {
        given.sides.results.items->name = jobs->items->name;
        baseline.result = given.sides.results.items;
        trial.baseline = &baseline;
        is_ready = trial_adopt_baseline(&baseline, &options, &error);
    }
    if (!is_ready || !measure(&trial, jobs, &result, &error))
        return (struct answer){.failure = error_text(arena, &error), .failed_job = result.failed_job};
    answer.alpha = result.comparison.alpha;
    for (size_t i = trial.baseline != NULL; i < result.comparison.sides.count; i++)
        add_side(arena, &answer, &result.comparison.sides.items[i]);
    return answer;
}

static _Noreturn void become_worker(const struct options *options, const job_vec *jobs, int baseline_fd,
                                    int answer_fd)
{
    prctl(PR_SET_PDEATHSIG, SIGTERM);
    // No benchmark may take bytes that another would get.
    const int nothing = open("/dev/null", O_RDONLY | O_CLOEXEC);
    if (nothing < 0 || dup2(nothing, STDIN_FILENO) < 0)
        _exit(EXIT_XSTAT_FAILED);
    const struct answer answer = work(*options, jobs, baseline_fd);
    _exit(write_answer(answer_fd, &answer) ? 0 : EXIT_XSTAT_FAILED);
}

// A baseline may be large, and so in memory that no child inherits. -1 on failure.
static int hand_over(const struct side *baseline)
{
    struct arena scratch = {0};
    struct answer given = {0};
    int fd = memfd_create("baseline", MFD_CLOEXEC);
    add_side(&scratch, &given, baseline);
    if (fd >= 0 && !write_answer(fd, &given))
        fds_close(&fd);
    arena_free(&scratch);
    return fd;
}

bool worker_start(const struct options *options, const struct arena *other, const job_vec *jobs,
                  const struct side *baseline, struct worker *worker, struct error *error)
{
    int baseline_fd = baseline ? hand_over(baseline) : -1;
    *worker = (struct worker){.pid = -1, .answer_fd = memfd_create("answer", MFD_CLOEXEC)};
    arena_let_inherit(options->arena);
    arena_let_inherit(other);
    if (worker->answer_fd >= 0 && (!baseline || baseline_fd >= 0))
        worker->pid = fork();
    if (worker->pid == 0)
        become_worker(options, jobs, baseline_fd, worker->answer_fd);
    if (worker->pid < 0) {
        error_set(error, "cannot start a process for it: %m");
        fds_close(&worker->answer_fd);
    }
    fds_close(&baseline_fd);
    return worker->pid > 0;
}

struct answer worker_finish(struct worker *worker, int wait_status, struct arena *arena)
{
    struct answer answer;
    struct error error;
    if (WIFSIGNALED(wait_status))
        error_set(&error, "xstat's process for it was killed: %s", strsignal(WTERMSIG(wait_status)));
    else if (wait_status)
        error_set(&error, "xstat's process for it failed with status %d", WEXITSTATUS(wait_status));
    if (wait_status || !read_answer(arena, worker->answer_fd, &answer, &error))
        answer = (struct answer){.failure = arena_strdup(arena, error.cause), .failed_job = NO_INDEX};
    fds_close(&worker->answer_fd);
    return answer;
}
