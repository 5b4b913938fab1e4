#include "suite/git.h"

#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "base/file.h"
#include "base/text.h"
#include "process/fds.h"
#include "process/surroundings.h"
#include "run/hook.h"

static char *const *command_line(struct arena *arena, const char *folder, const char *const *words)
{
    // A split index and a file monitor would leave files in the repository, and hooks may do anything.
    static const char *const settings[] = {"core.splitIndex=false", "core.fsmonitor=false",
                                           "core.hooksPath=/dev/null"};
    string_vec argv = {0};
    vec_push(arena, &argv, "git");
    vec_push(arena, &argv, "-C");
    vec_push(arena, &argv, folder);
    for (size_t i = 0; i < LENGTH(settings); i++) {
        vec_push(arena, &argv, "-c");
        vec_push(arena, &argv, settings[i]);
    }
    for (; *words; words++)
        vec_push(arena, &argv, *words);
    vec_push(arena, &argv, NULL);
    return (char *const *)argv.items;
}

static bool run(struct git *git, const char *verb, const struct command *command)
{
    struct outcome outcome;
    if (command->stdout_fd < 0 || command->stderr_fd < 0)
        return fail(git->error, "cannot keep git's output: %m");
    if (!hook_run(command, &outcome, git->error)) {
        git->error->status = EXIT_XSTAT_FAILED;
        return false;
    }
    git->interrupted_by = outcome.interrupted_by;
    if (outcome.interrupted_by || !outcome.exit_status)
        return !outcome.interrupted_by;
    error_set(git->error, "git %s failed with status %d", verb, outcome.exit_status);
    hook_quote_output(command->stderr_fd, "git says", git->error);
    return false;
}

const char *git_run(struct git *git, const char *folder, const char *const *words, size_t *size)
{
    string_vec variables = {0};
    if (git->index)
        vec_push(git->arena, &variables, arena_printf(git->arena, "GIT_INDEX_FILE=%s", git->index));
    struct command command = {.argv = command_line(git->arena, folder, words),
                              .stdout_fd = memfd_create("git", MFD_CLOEXEC),
                              .stderr_fd = memfd_create("git", MFD_CLOEXEC),
                              .program_fd = -1,
                              .environment = surroundings_apply(git->arena, environ, &variables)};
    size_t length = 0;
    char *output = NULL;
    if (run(git, words[0], &command)) {
        output = file_read_fd(git->arena, command.stdout_fd, &length);
        if (!output)
            error_set(git->error, "cannot read git's output: %m");
    }
    fds_close(&command.stdout_fd);
    fds_close(&command.stderr_fd);
    if (output && length && output[length - 1] == '\n')
        output[--length] = '\0';
    if (size)
        *size = length;
    return output;
}

bool git_run_for_list(struct git *git, const char *folder, const char *const *words, string_vec *items)
{
    size_t size = 0;
    const char *output = git_run(git, folder, words, &size);
    *items = (string_vec){0};
    for (const char *item = output; output && item < output + size; item += strlen(item) + 1)
        vec_push(git->arena, items, item);
    return output != NULL;
}

void git_forget_repository(void)
{
    static const char *const variables[] = {"GIT_DIR",    "GIT_WORK_TREE",  "GIT_INDEX_FILE",
                                            "GIT_PREFIX", "GIT_COMMON_DIR", "GIT_OBJECT_DIRECTORY"};
    for (size_t i = 0; i < LENGTH(variables); i++)
        unsetenv(variables[i]);
}
