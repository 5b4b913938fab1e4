#include "symbols/libraries.h"

#include <dlfcn.h>
#include <fcntl.h>
#include <limits.h>
#include <spawn.h>
#include <stdlib.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/file.h"
#include "base/text.h"
#include "machine/process.h"
#include "symbols/elf_file.h"

static void add_real_path(struct arena *arena, const char *path, string_vec *paths)
{
    char real[PATH_MAX];
    if (realpath(path, real))
        vec_push(arena, paths, arena_strdup(arena, real));
}

// Only the program's own loader knows its search rules. With --list it maps the libraries and runs nothing.
static const char *ask_loader(struct arena *arena, const char *loader, const char *program)
{
    const int answer = memfd_create("libraries", MFD_CLOEXEC);
    if (answer < 0)
        return NULL;
    char *const arguments[] = {arena_strdup(arena, loader), arena_strdup(arena, "--list"),
                               arena_strdup(arena, program), NULL};
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_adddup2(&actions, answer, STDOUT_FILENO);
    posix_spawn_file_actions_addopen(&actions, STDERR_FILENO, "/dev/null", O_WRONLY, 0);
    pid_t pid = 0;
    if (posix_spawn(&pid, loader, &actions, NULL, arguments, environ) == 0)
        waitpid(pid, NULL, 0);
    posix_spawn_file_actions_destroy(&actions);
    const char *text = file_read(arena, arena_printf(arena, "/proc/self/fd/%d", answer), SIZE_MAX, NULL);
    close(answer);
    return text;
}

// A line is "NAME => PATH (ADDRESS)" or "PATH (ADDRESS)".
static void add_libraries(struct arena *arena, const char *listing, string_vec *paths)
{
    const string_vec lines = text_split(arena, listing ? listing : "", "\n");
    vec_each (line, &lines) {
        const char *arrow = strstr(*line, "=> "), *path = arrow ? arrow + strlen("=> ") : *line;
        const char *address = strrchr(path, '(');
        if (address)
            add_real_path(arena, text_trim(arena, path, (size_t)(address - path)), paths);
    }
}

static const char *script_interpreter(struct arena *arena, const char *path)
{
    const char *head = file_read(arena, path, PATH_MAX, NULL);
    if (!head || !text_starts_with(head, "#!"))
        return path;
    const char *name = head + 2 + strspn(head + 2, " \t");
    return arena_strndup(arena, name, strcspn(name, WHITESPACE));
}

static bool is_own_loader(const char *path)
{
    Dl_info own;
    return dladdr((const void *)getauxval(AT_BASE), &own) && // NOLINT(performance-no-int-to-ptr)
           file_is_same(own.dli_fname, path);
}

bool libraries_of_command(struct machine *machine, const char *command, bool will_run, string_vec *paths,
                          struct error *error)
{
    struct arena *arena = machine->arena;
    const char *path = process_find_program(arena, command);
    *paths = (string_vec){0};
    if (path)
        add_real_path(arena, script_interpreter(arena, path), paths);
    if (!paths->count) {
        error_set(error, "cannot run '%.200s': command not found", command);
        error->status = EXIT_NOT_FOUND;
        return false;
    }
    struct elf_file *file = elf_file_open(machine, paths->items[0]);
    if (!file) {
        error_set(error, "%s is not an ELF file that can be read", paths->items[0]);
        return remedy(error, "name the program that has the symbol: NAME@FILE");
    }
    const char *loader = elf_file_interpreter(file);
    const bool may_ask = loader && (will_run || (is_own_loader(loader) && !elf_file_names_auditor(file)));
    elf_file_close(file);
    if (may_ask)
        add_libraries(arena, ask_loader(arena, loader, paths->items[0]), paths);
    return true;
}
