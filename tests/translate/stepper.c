// Usage: stepper FILE COMMAND...
// Single-steps the command and its descendants, writes `INSTRUCTIONS BRANCHES SYSCALLS` to FILE, and exits as
// a shell would report the command. A branch is any jump, call or return, taken or not. A `rep` instruction
// counts once. So do int3 and the system call that ends a process; one that faults does not count.
//
// The command can see the trap flag, in what pushf pushes and in r11 after a system call. It must not block
// SIGTRAP while it has a handler for it, because the kernel would then remove the handler at the next step.
#include <sched.h>
#include <signal.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ptrace.h>
#include <sys/user.h>
#include <sys/wait.h>
#include <unistd.h>

enum kind { PLAIN, BRANCH, SYSCALL, REPEATED };
enum { THREADS_MOST = 256, FAILED = 125 };

struct thread {
    pid_t id;
    long address; // of the instruction that it runs next
    enum kind kind;
    int signal; // that it was last resumed with
};

struct counts {
    long instructions, branches, syscalls;
};

static bool is_prefix(unsigned char byte)
{
    static const unsigned char legacy[] = {0x26, 0x2e, 0x36, 0x3e, 0x64, 0x65, 0x66, 0x67, 0xf0, 0xf2, 0xf3};
    return (byte & 0xf0) == 0x40 || memchr(legacy, byte, sizeof legacy);
}

static enum kind classify(const unsigned char *code)
{
    static const unsigned char branches[] = {0xc2, 0xc3, 0xe0, 0xe1, 0xe2, 0xe3, 0xe8, 0xe9, 0xeb};
    static const unsigned char strings[] = {0xa4, 0xa5, 0xa6, 0xa7, 0xaa, 0xab, 0xac, 0xad, 0xae, 0xaf};
    bool repeats = false;
    for (int i = 0; i < 14 && is_prefix(*code); i++, code++)
        repeats |= *code == 0xf2 || *code == 0xf3;
    const int operation = code[1] >> 3 & 7;
    if (code[0] == 0x0f && code[1] == 0x05)
        return SYSCALL;
    if ((code[0] & 0xf0) == 0x70 || memchr(branches, code[0], sizeof branches))
        return BRANCH;
    if ((code[0] == 0x0f && (code[1] & 0xf0) == 0x80) ||
        (code[0] == 0xff && operation >= 2 && operation <= 5))
        return BRANCH;
    return repeats && memchr(strings, code[0], sizeof strings) ? REPEATED : PLAIN;
}

// Reads aligned words, so that an unmapped page spoils nothing before it.
static enum kind kind_at(pid_t id, long address)
{
    long words[3];
    for (long i = 0; i < 3; i++)
        words[i] = ptrace(PTRACE_PEEKTEXT, id, (address & ~7L) + i * 8, NULL);
    return classify((const unsigned char *)words + (address & 7));
}

static void count(struct counts *counts, enum kind kind)
{
    counts->instructions++;
    counts->branches += kind == BRANCH;
    counts->syscalls += kind == SYSCALL;
}

static struct thread *find_thread(struct thread *threads, pid_t id)
{
    for (size_t i = 0; i < THREADS_MOST; i++)
        if (threads[i].id == id)
            return &threads[i];
    return NULL;
}

// Counts what the thread did before it stopped at `address`, and returns the signal to pass on to it.
static int account(struct counts *counts, const struct thread *thread, long address)
{
    siginfo_t info = {0};
    ptrace(PTRACE_GETSIGINFO, thread->id, NULL, &info);
    if (info.si_signo != SIGTRAP || info.si_code <= 0)
        return info.si_signo;
    if (info.si_code == TRAP_UNK) // the kernel has entered a handler
        return 0;
    if (thread->kind != REPEATED || address != thread->address)
        count(counts, thread->kind);
    return info.si_code == SI_KERNEL ? SIGTRAP : 0;
}

static void step(struct counts *counts, struct thread *threads, pid_t id, int status)
{
    if (status >> 16) { // in the middle of a clone or an exec
        ptrace(PTRACE_SINGLESTEP, id, NULL, 0L);
        return;
    }
    const long address = ptrace(PTRACE_PEEKUSER, id, offsetof(struct user, regs.rip), NULL);
    struct thread *thread = find_thread(threads, id);
    int signal = 0;
    if (thread) {
        signal = account(counts, thread, address);
    } else {
        thread = find_thread(threads, 0);
        if (!thread)
            exit(FAILED);
        ptrace(PTRACE_SETOPTIONS, id, NULL,
               (long)(PTRACE_O_EXITKILL | PTRACE_O_TRACEEXEC | PTRACE_O_TRACEFORK | PTRACE_O_TRACEVFORK |
                      PTRACE_O_TRACECLONE));
    }
    *thread = (struct thread){id, address, kind_at(id, address), signal};
    ptrace(PTRACE_SINGLESTEP, id, NULL, (long)signal);
}

// Returns the command's wait status.
static int follow(struct counts *counts, pid_t command)
{
    struct thread threads[THREADS_MOST] = {0};
    int status = 0, command_status = 0;
    for (pid_t id; (id = waitpid(-1, &status, __WALL)) > 0;) {
        if (WIFSTOPPED(status)) {
            step(counts, threads, id, status);
            continue;
        }
        if (id == command)
            command_status = status;
        struct thread *thread = find_thread(threads, id);
        if (!thread)
            continue;
        if (thread->kind == SYSCALL && (WIFEXITED(status) || !thread->signal))
            count(counts, SYSCALL);
        thread->id = 0;
    }
    return command_status;
}

// Steps are several times faster when both sides share a CPU.
static void stay_on_this_cpu(void)
{
    cpu_set_t cpus;
    CPU_ZERO(&cpus);
    CPU_SET((size_t)sched_getcpu(), &cpus);
    sched_setaffinity(0, sizeof cpus, &cpus);
}

int main(int argc, char **argv)
{
    if (argc < 3) {
        fputs("Usage: stepper FILE COMMAND...\n", stderr);
        return FAILED;
    }
    stay_on_this_cpu();
    const pid_t command = fork();
    if (command == 0) {
        if (ptrace(PTRACE_TRACEME, 0, NULL, NULL) == 0)
            execvp(argv[2], argv + 2);
        perror(argv[2]);
        _exit(FAILED);
    }
    struct counts counts = {0};
    const int status = follow(&counts, command);
    FILE *file = fopen(argv[1], "w");
    if (!file)
        return FAILED;
    fprintf(file, "%ld %ld %ld\n", counts.instructions, counts.branches, counts.syscalls);
    fclose(file);
    return WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
}
