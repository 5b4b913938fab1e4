#include "cli/suite_run.h"

#include <errno.h>
#include <sched.h>
#include <signal.h>
#include <string.h>
#include <sys/param.h>
#include <sys/prctl.h>
#include <sys/signalfd.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/file.h"
#include "base/text.h"
#include "cli/output.h"
#include "cli/worker.h"
#include "process/signals.h"
#include "report/progress.h"

struct running {
    struct worker worker;
    size_t index; // of the benchmark
    const struct task *task;
};

struct pool {
    struct suite_run *run;
    VEC(struct running) running;
    size_t size, done;
    int signal_fd;
};

void suite_run_show(const struct suite_run *run, double share, const char *activity)
{
    if (!run->shows_progress)
        return;
    const struct report terminal = output_stderr();
    if (activity)
        progress_draw(&terminal, share, activity);
    else
        progress_erase(&terminal);
}

void suite_run_end_leftovers(const struct suite_run *run, int signal_number)
{
    workload_signal_all(&(struct workload){.exited = true, .earlier_children = run->strangers},
                        signal_number);
}

static size_t pool_size(const struct options *typed)
{
    cpu_set_t cpus;
    if (typed->jobs)
        return (size_t)typed->jobs;
    // Output that is shown should not be mixed.
    if (typed->show_output)
        return 1;
    return (size_t)(sched_getaffinity(0, sizeof cpus, &cpus) == 0 ? CPU_COUNT(&cpus)
                                                                  : sysconf(_SC_NPROCESSORS_ONLN));
}

static bool has_hooks(const struct job *job)
{
    return job->setup || job->pre || job->post;
}

static bool share_folder(const struct site *site, const struct job *a, const struct job *b)
{
    struct arena scratch = {0};
    const char *top = site->folder ? site->folder : ".";
    const char *first = file_join(&scratch, top, a->surroundings.folder),
               *second = file_join(&scratch, top, b->surroundings.folder);
    const bool is_same = text_equal(first, second) || file_is_same(first, second);
    arena_free(&scratch);
    return is_same;
}

static bool may_join(const struct pool *pool, const struct task *task)
{
    vec_each (running, &pool->running) {
        const struct task *other = running->task;
        if (!task->options.simulate || !other->options.simulate)
            return false;
        if (has_hooks(&task->job) && has_hooks(&other->job) &&
            share_folder(&pool->run->new_site, &task->job, &other->job))
            return false;
    }
    return pool->running.count < pool->size;
}

static bool runs_old_side(const struct suite_run *run, const struct suite_entry *entry)
{
    return run->old_site && entry->standing == STANDING_COMPARED;
}

static struct side baseline_of(const struct suite_run *run, const struct suite_entry *entry)
{
    return (struct side){run->baseline ? stored_suite_find(run->baseline, entry->name) : NULL,
                         run->typed->baseline};
}

static job_vec jobs_for(struct arena *arena, const struct suite_run *run, const struct suite_entry *entry,
                        const struct job *job)
{
    job_vec jobs = {0};
    const struct job new_job = site_place(arena, &run->new_site, job);
    if (runs_old_side(run, entry)) {
        vec_push(arena, &jobs, site_place(arena, run->old_site, job));
        // Both sides must do the same job, even if the change has touched its input. A hook may make it for
        // each.
        if (job->input && !job->pre)
            jobs.items->input = file_join(arena, new_job.surroundings.folder, new_job.input);
    }
    vec_push(arena, &jobs, new_job);
    return jobs;
}

static void fail_entry(struct suite_entry *entry, const char *reason)
{
    entry->standing = STANDING_FAILED;
    entry->reason = reason;
}

// The task is made once more, in memory of its own that the worker can inherit.
static void start(struct pool *pool, size_t index, const struct task *kept)
{
    struct suite_run *run = pool->run;
    struct suite_entry *entry = &run->verdict.entries.items[index];
    const struct side baseline = baseline_of(run, entry);
    struct running running = {.index = index, .task = kept};
    struct arena scratch = {0};
    struct task task;
    struct error error;
    bool is_started = task_make(&scratch, run->typed, run->file, run->benchmarks.items[index], &task, &error);
    if (is_started) {
        const job_vec jobs = jobs_for(&scratch, run, entry, &task.job);
        is_started = worker_start(&task.options, run->typed->arena, &jobs, baseline.result ? &baseline : NULL,
                                  &running.worker, &error);
    }
    if (is_started)
        vec_push(run->arena, &pool->running, running);
    else
        fail_entry(entry, arena_strdup(run->arena, error.cause));
    arena_free(&scratch);
}

static const char *blame(const struct suite_run *run, const struct suite_entry *entry,
                         const struct answer *answer)
{
    if (!runs_old_side(run, entry) || answer->failed_job > 1 || run->interrupted_by)
        return answer->failure;
    const char *side = answer->failed_job ? run->new_site.name : run->typed->against;
    return arena_printf(run->arena, "in %s, %s", side, answer->failure);
}

static void judge(struct suite_run *run, const struct task *task, const struct answer *answer,
                  struct suite_entry *entry)
{
    struct comparison *comparison = &entry->comparison;
    const struct side baseline = baseline_of(run, entry);
    if (baseline.result)
        vec_push(run->arena, &comparison->sides, baseline);
    vec_each (result, &answer->sides.results) {
        const bool is_new = result == vec_last(&answer->sides.results);
        result->name = entry->name;
        result->is_stored = false;
        result->command = vec_last(&answer->sides.results)->command; // only the trees in their paths differ
        vec_push(run->arena, &comparison->sides, {result, is_new ? run->new_site.name : run->old_site->name});
    }
    const struct result *base = comparison->sides.count > 1 ? comparison->sides.items->result : NULL;
    comparison->limits = trial_limits(run->arena, &task->options, base, vec_last(&comparison->sides)->result);
    comparison->paired = answer->sides.results.count > 1;
    comparison->alpha = answer->alpha;
    comparison_judge(run->arena, comparison);
    comparison_find_functions(run->arena, comparison);
    // From here on the sides are an old and a new one, not commands of --compare.
    comparison->paired = false;
    if (!run->verdict.baseline && !run->verdict.notes.count &&
        comparison->limits.count < task->options.limits.count)
        vec_push(run->arena, &run->verdict.notes,
                 "Limits in percent were not judged; that takes --against or --baseline.");
}

static void finish(struct pool *pool, struct running *running, int wait_status)
{
    struct suite_run *run = pool->run;
    struct suite_entry *entry = &run->verdict.entries.items[running->index];
    const struct answer answer = worker_finish(&running->worker, wait_status, run->arena);
    if (answer.failure && run->old_site && strstr(answer.failure, strerror(ENOENT)) &&
        !run->verdict.notes.count)
        vec_push(run->arena, &run->verdict.notes,
                 "Neither side has the files that git ignores, or any beside the repository. Have the build "
                 "make them, or link to them in $XSTAT_ORIGIN.");
    if (answer.failure)
        fail_entry(entry, blame(run, entry, &answer));
    else
        judge(run, running->task, &answer, entry);
    *running = pool->running.items[--pool->running.count];
    pool->done++;
}

// Other children are what a build or a benchmark has left behind.
static void reap(struct pool *pool)
{
    int status = 0;
    for (pid_t pid; (pid = waitpid(-1, &status, WNOHANG)) > 0;)
        for (size_t i = 0; i < pool->running.count; i++)
            if (pool->running.items[i].worker.pid == pid)
                finish(pool, &pool->running.items[i], status);
}

static void show_progress(const struct pool *pool)
{
    char activity[128];
    const size_t count = pool->run->benchmarks.count;
    snprintf(activity, sizeof activity, "%zu of %zu benchmarks", pool->done, count);
    suite_run_show(pool->run, (double)pool->done / (double)count,
                   pool->run->interrupted_by ? "stopping; interrupt again to kill" : activity);
}

// Each death hands xstat that process's children.
static void kill_all(struct pool *pool)
{
    enum { GENERATIONS = 20, PAUSE_US = 5000 };
    for (size_t i = 0; i < GENERATIONS; i++) {
        suite_run_end_leftovers(pool->run, SIGKILL);
        usleep(PAUSE_US);
        reap(pool);
    }
}

static bool await_signal(struct pool *pool, struct error *error)
{
    struct signalfd_siginfo info;
    show_progress(pool);
    if (read(pool->signal_fd, &info, sizeof info) != sizeof info)
        return errno == EINTR ? true : fail(error, "cannot read a signal: %m");
    if (info.ssi_signo == SIGCHLD) {
        reap(pool);
        return true;
    }
    if (pool->run->interrupted_by)
        kill_all(pool);
    pool->run->interrupted_by = (int)info.ssi_signo;
    // A worker that was just started may have missed the terminal's signal.
    vec_each (running, &pool->running)
        kill(running->worker.pid, (int)info.ssi_signo);
    return true;
}

static bool run_one(struct pool *pool, size_t index, struct error *error)
{
    struct suite_run *run = pool->run;
    struct task *task = arena_new(run->arena, struct task);
    if (!task_make(run->arena, run->typed, run->file, run->benchmarks.items[index], task, error))
        return false;
    while (!run->interrupted_by && (!may_join(pool, task) || signals_pending_stop()))
        if (!await_signal(pool, error))
            return false;
    struct suite_entry *entry = &run->verdict.entries.items[index];
    if (run->interrupted_by)
        fail_entry(entry, "interrupted");
    else if (run->baseline && stored_suite_has_failed(run->baseline, entry->name))
        fail_entry(entry, "it had failed in the baseline; save that again");
    else
        start(pool, index, task);
    return true;
}

bool suite_run_all(struct suite_run *run, struct error *error)
{
    struct pool pool = {.run = run, .size = pool_size(run->typed)};
    if (!signals_catch(&pool.signal_fd, error))
        return false;
    prctl(PR_SET_CHILD_SUBREAPER, 1);
    for (size_t i = 0; i < run->benchmarks.count; i++)
        if (!run_one(&pool, i, error))
            return false;
    while (pool.running.count)
        if (!await_signal(&pool, error))
            return false;
    return true;
}
