// A workload is one start of the command, or of a hook. xstat adopts a command's orphans, so it reaps every
// process that the command leaves behind, and knows when one has outlived it.
#pragma once

#include <sys/types.h>

#include "base/error.h"
#include "machine/io_account.h"
#include "machine/process.h"

struct command {
    char *const *argv;
    int stdin_fd;             // STDIN_FILENO for xstat's own
    int stdout_fd, stderr_fd; // to redirect them to, or -1
    bool is_hook;             // its orphans are not adopted
    bool checks_sigchld;      // whether a process ignores it is looked up before xstat reaps it
    int program_fd;           // executed in place of argv[0], and left open for it; or -1
    int kept_fd;              // with a `program_fd`: another that is left open
    char *const *environment; // NULL for xstat's own
};

// What the kernel's accounting says of the processes that have been reaped.
struct usage {
    struct cpu_times times;
    uint64_t switches, minor_faults, major_faults;
    uint64_t largest_bytes; // the peak of the largest process
};

struct workload {
    const char *name;
    pid_t pid;
    int gate, exec_report; // pipes to and from the child, before its exec
    int64_t exec_ns;       // when it called exec; known once it is finished, else 0
    bool has_program_fd;
    int program_fd_error; // the errno if that fd could not be executed, which its owner must report
    bool exited;
    bool was_told_to_end; // by xstat, or along with it, as by Ctrl-C
    bool has_survivors;   // xstat still had children when it last reaped
    int wait_status;
    struct usage usage;
    struct usage before_exec; // the part of that which is xstat's own; known once it is finished
    int_vec earlier_children; // children that xstat had before, which are none of the command's

    struct io_bytes io_before_exec;       // what the child reads and writes on those pipes
    bool checks_sigchld, ignored_sigchld; // the second is known only with the first
};

// With `held`, the child waits before its exec until it is released.
bool workload_start(struct arena *arena, const struct command *command, bool held, struct workload *workload,
                    struct error *error);
bool workload_release(struct workload *workload, struct error *error);

bool workload_has_failed_unasked(const struct workload *workload);

// Gets each change of state, and returns true for those of traced tasks that are not xstat's own children.
typedef bool wait_handler(void *context, pid_t pid, int status);

// Reaps what is ready, without waiting.
bool workload_reap(struct workload *workload, wait_handler *handler, void *context, struct error *error);

// Signals the command and the descendants that xstat has adopted; returns how many there were.
size_t workload_signal_all(const struct workload *workload, int signal_number);

// After the exit: false if the command could not be executed.
bool workload_finish(struct workload *workload, struct error *error);

// False, with the message and the status for a command whose exec failed with this errno.
bool workload_fail_to_run(const char *name, int cause, struct error *error);

// As a shell reports it.
int workload_exit_status(const struct workload *workload);

// Whether executing this program gains privilege or hides its memory, at which the kernel stops counting it.
bool workload_gains_privilege(const char *program);
