// Where the runner starts. xstat executes it once with the command, and it then executes itself for that and
// for every later exec, as exec.h describes.
#include <asm/hwcap2.h>
#include <fcntl.h>
#include <sys/prctl.h>

#include "engine/translate/runner/allocators.h"
#include "engine/translate/runner/bindings.h"
#include "engine/translate/runner/cache.h"
#include "engine/translate/runner/decode.h"
#include "engine/translate/runner/descriptors.h"
#include "engine/translate/runner/exec.h"
#include "engine/translate/runner/repeatable.h"
#include "engine/translate/runner/shared.h"
#include "engine/translate/runner/stack.h"
#include "engine/translate/runner/threads.h"

#define BY_FD "/dev/fd/"

enum { EXIT_NOT_EXECUTABLE = 126, FIRST_FLAGS = 0x202 };

static struct arguments read_arguments(char **stack)
{
    struct arguments it = {.argument_count = (size_t)*stack, .argv = stack + 1};
    it.environment = it.argv + it.argument_count + 1;
    while (it.environment[it.variable_count])
        it.variable_count++;
    it.auxiliary = (const Elf64_auxv_t *)(it.environment + it.variable_count + 1);
    return it;
}

// Where the kernel randomises much, its vDSO may now and then lie where the runner puts things.
static void avoid_the_vdso(const struct arguments *arguments, int image_fd)
{
    const uint64_t vdso = stack_auxiliary(arguments, AT_SYSINFO_EHDR);
    if (vdso > MAPS_END - 256 * GIB && vdso < DATA_END)
        SYSTEM(execveat, image_fd, "", arguments->argv, arguments->environment, AT_EMPTY_PATH);
}

static int64_t execute(struct thread *thread, const char *path, char **argv, char **environment)
{
    return exec_execve(thread,
                       &(struct call){SYS_execve, {(uint64_t)path, (uint64_t)argv, (uint64_t)environment}});
}

// As execvp does, it gives a file that the kernel does not know to the shell.
static _Noreturn void start_command(const struct arguments *arguments, int image_fd)
{
    static char shell[] = "/bin/sh";
    int ledger_fd = -1;
    SYSTEM(pread64, image_fd, &ledger_fd, sizeof ledger_fd,
           IMAGE_ORDERS_AT + offsetof(struct orders, layout.fd));
    shared_open(image_fd, ledger_fd);
    const int fds[OWN_COUNT] = {descriptors_hide(image_fd), descriptors_hide(ledger_fd), -1};
    struct thread *thread = threads_start(fds, NEW_RECORD);
    char **argv = arguments->argv;
    int64_t result = execute(thread, argv[0], argv + 1, arguments->environment);
    if (result == -ENOEXEC) {
        argv[1] = argv[0];
        argv[0] = shell;
        result = execute(thread, shell, argv, arguments->environment);
    }
    if (thread->pending_count) // only a signal that would have killed it is caught this early
        entry_resume();
    ledger->start_error = (int32_t)-result;
    for (;;)
        SYSTEM(exit_group, EXIT_NOT_EXECUTABLE);
}

// A process is named after the path that was executed, or after the file if that was a descriptor.
static void take_name(const char *path)
{
    const bool is_descriptor =
        string_starts_with(path, BY_FD) && string_basename(path) == path + strlen(BY_FD);
    SYSTEM(prctl, PR_SET_NAME, string_basename(is_descriptor && *program_path ? program_path : path));
}

static _Noreturn void start_program(struct arguments *arguments, int image_fd)
{
    char *handover = arguments->environment[--arguments->variable_count];
    const char *rest = handover + strlen(HANDOVER);
    uint64_t handed[HANDED_COUNT];
    for (size_t i = 0; i < HANDED_COUNT; i++)
        handed[i] = string_take_number(&rest);
    const int ledger_fd = (int)handed[HANDED_LEDGER_FD], handed_fd = (int)handed[HANDED_PROGRAM_FD];
    shared_open(image_fd, ledger_fd);
    SYSTEM(fcntl, handed_fd, F_SETFD, FD_CLOEXEC);
    const int fd = descriptors_hide(handed_fd), fds[OWN_COUNT] = {image_fd, ledger_fd, fd};
    repeatable_start(handed[HANDED_SEED]);
    arguments->name = rest;
    shared_name_program(fd);
    take_name(arguments->name);

    struct thread *thread = threads_start(fds, (uint32_t)handed[HANDED_RECORD]);
    thread->process->is_filtered = handed[HANDED_IS_FILTERED];
    cache_start();
    decode_start(image_fd, (stack_auxiliary(arguments, AT_HWCAP2) & HWCAP2_FSGSBASE) != 0);
    const struct loaded loaded = loader_load(fd);
    if (!loaded.interpreter) {
        bindings_note_static_program();
        allocators_note_static_program();
    }
    thread->registers = (struct registers){.flags = FIRST_FLAGS, .pc = loaded.start};
    thread->registers.general[RSP] = stack_build(arguments, &loaded);
    memset(handover, 0, strlen(handover));
    entry_resume();
}

// The runner was executed by the image's descriptor, so the kernel's name for it has that number.
_Noreturn void start_runner(char **stack)
{
    struct arguments arguments = read_arguments(stack);
    const char *own_name = string_basename(pointer_to(stack_auxiliary(&arguments, AT_EXECFN)));
    const int image_fd = (int)string_take_number(&own_name);
    avoid_the_vdso(&arguments, image_fd);
    if (arguments.variable_count &&
        string_starts_with(arguments.environment[arguments.variable_count - 1], HANDOVER))
        start_program(&arguments, image_fd);
    start_command(&arguments, image_fd);
}
