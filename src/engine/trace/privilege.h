// Unless the tracer has CAP_SYS_PTRACE, the kernel gives a traced program none of the privilege of its
// set-uid and set-gid bits and its file capabilities. That shows only after the exec, so the exec is made
// again: the program's first system call becomes an execve of itself, and the task is detached before that
// runs. Until its first system call, a program has changed nothing that outlasts an exec.
#pragma once

#include "base/error.h"
#include "engine/trace/registers.h"

// A zeroed one is not pending.
struct second_exec {
    const char *program; // NULL unless it is pending; the task is then to be resumed with PTRACE_SYSCALL
    const char *path;    // that leads the task to the program
    uint64_t first_pc, argv, envp;
};

// For a task stopped just after its exec: makes `exec` pending if the program was denied its privilege. Fails
// if it was, or may have been, and cannot be started again.
bool privilege_check(struct arena *arena, pid_t tid, struct second_exec *exec, struct error *error);

// For a stop at a system call: whether it is the program's first, and not the end of the exec.
bool privilege_can_exec(const struct second_exec *exec, pid_t tid);

// Replaces that call. The task is to be detached next.
bool privilege_exec(const struct second_exec *exec, pid_t tid, struct error *error);
