#include "run/hook.h"

#include <string.h>
#include <sys/param.h>
#include <unistd.h>

#include "base/text.h"
#include "process/signals.h"
#include "run/wait.h"

bool hook_run(const struct command *command, struct outcome *outcome, struct error *error)
{
    struct workload workload;
    struct waiter waiter = {.request = &(struct request){0},
                            .engines = &(struct engine_set){.count = 0},
                            .workload = &workload,
                            .outcome = outcome};
    *outcome = (struct outcome){.has_run = true};
    if (!signals_catch(&waiter.signal_fd, error))
        return false;
    struct arena scratch = {0};
    const bool waited =
        workload_start(&scratch, command, false, &workload, error) && wait_for_hook(&waiter, error);
    if (waited && outcome->interrupted_by && !command->is_hook)
        wait_abort(&waiter);
    const bool finished = workload_finish(&workload, error);
    outcome->exit_status = workload_exit_status(&workload);
    arena_free(&scratch);
    return waited && finished;
}

bool hook_run_script(struct command command, const char *what, const char *script, struct outcome *outcome,
                     struct error *error)
{
    const char *const argv[] = {"/bin/sh", "-c", script, NULL};
    struct outcome own;
    command.argv = (char *const *)argv;
    command.program_fd = -1;
    if (!hook_run(&command, &own, error))
        return false;
    if (own.interrupted_by) {
        outcome->interrupted_by = own.interrupted_by;
        outcome->interrupted_from_terminal = own.interrupted_from_terminal;
    } else if (own.exit_status) {
        const bool is_line = !strchr(script, '\n');
        error_set(error, "%s failed with status %d%s%.200s", what, own.exit_status, is_line ? ": " : "",
                  is_line ? script : "");
        hook_quote_output(command.stderr_fd, "the end of its output", error);
        return false;
    }
    return true;
}

void hook_quote_output(int fd, const char *heading, struct error *error)
{
    enum { TAIL_BYTES = 800 };
    char tail[TAIL_BYTES + 1] = "";
    const off_t size = fd < 0 ? 0 : lseek(fd, 0, SEEK_END);
    if (size <= 0 || pread(fd, tail, TAIL_BYTES, MAX(size - TAIL_BYTES, 0)) <= 0)
        return;
    struct arena scratch = {0};
    const char *start = size > TAIL_BYTES && strchr(tail, '\n') ? strchr(tail, '\n') + 1 : tail;
    error_set_remedy(error, "%s:\n%s", heading, text_trim(&scratch, start, strlen(start)));
    arena_free(&scratch);
}
