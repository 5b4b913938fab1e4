// Gets a trial ready: its options, its jobs' set-up, their streams, and a benchmark for each.
#include "cli/trial.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

#include "cli/jobs.h"
#include "cli/limit_names.h"
#include "engine/table.h"

bool trial_adopt_baseline(const struct side *baseline, struct options *options, struct error *error)
{
    const struct options typed = *options;
    if (!typed.events.count && !(options_with_stored(&typed, &baseline->result->options, options, error) &&
                                 options_check(options, error)))
        return within_context(error, "%s", baseline->name);
    // Sampling slows the command a little, so it is on both sides or on neither.
    const struct function_table *functions = baseline->result->functions;
    if (!typed.events.count && functions && !functions->is_exact && !options->profile && !options->simulate)
        options->profile = 1;
    if (options->simulate && !options->simulator)
        options->simulator = engine_that_gave(baseline->result->machine.simulator);
    return true;
}

bool trial_hides_output(const struct options *options)
{
    return (options->compare || options->suite) && !options->show_output;
}

// stderr is kept to show the last words of a command that fails, and because only it tells that a shell could
// not run a stage of a pipeline.
static bool keep_stderr(struct command *command, struct error *error)
{
    command->stderr_fd = memfd_create("stderr", MFD_CLOEXEC);
    if (command->stderr_fd < 0)
        return fail(error, "cannot set the command's output aside: %m");
    return true;
}

static bool set_up(const struct trial *trial, const struct job *job, struct command command,
                   int *interrupted_by, struct error *error)
{
    const bool hides = job->setup && trial_hides_output(trial->options);
    if (hides)
        command.stdout_fd = command.stderr_fd = memfd_create("set-up", MFD_CLOEXEC);
    const bool has_run = jobs_set_up(job, command, interrupted_by, error);
    if (hides)
        close(command.stdout_fd);
    return has_run;
}

static bool open_benchmark(struct trial *trial, const job_vec *jobs, struct subject subject,
                           struct error *error)
{
    const struct options *options = trial->options;
    if (!jobs_split(options, jobs, &subject.job, error))
        return false;
    if (trial_hides_output(options) && !keep_stderr(&subject.command, error))
        return false;
    const struct request *request = request_make(options, &subject, error);
    if (!request || !benchmark_open(&trial->benchmarks[trial->count++], request, error))
        return false;
    return limit_names_check_plan(options->arena, &options->limits, request->setup.plan, error);
}

bool trial_open(struct trial *trial, const job_vec *jobs, struct command streams, struct trial_result *result,
                struct error *error)
{
    *result = (struct trial_result){0};
    trial->benchmarks = arena_array(trial->options->arena, struct benchmark, jobs->count);
    if (trial_hides_output(trial->options) &&
        (streams.stdout_fd = open("/dev/null", O_WRONLY | O_CLOEXEC)) < 0)
        return fail(error, "cannot set the commands' output aside: %m");
    for (result->failed_job = 0; result->failed_job < jobs->count; result->failed_job++) {
        if (!set_up(trial, &jobs->items[result->failed_job], streams, &result->interrupted_by, error) ||
            result->interrupted_by)
            return false;
        const struct subject subject = {jobs->items[result->failed_job], streams, .repeats = true,
                                        .describes_machine = true};
        if (!open_benchmark(trial, jobs, subject, error))
            return false;
    }
    return true;
}

void trial_close(const struct trial *trial)
{
    for (size_t i = 0; i < trial->count; i++) {
        benchmark_close(&trial->benchmarks[i]);
        request_free(trial->benchmarks[i].request);
    }
}
