#include "engine/translate/runner/syscalls.h"

#include <asm/prctl.h>
#include <linux/prctl.h>
#include <linux/ptrace.h>
#include <sys/resource.h>

#include "engine/translate/runner/actions.h"
#include "engine/translate/runner/buffers.h"
#include "engine/translate/runner/counts.h"
#include "engine/translate/runner/descriptors.h"
#include "engine/translate/runner/exec.h"
#include "engine/translate/runner/failure.h"
#include "engine/translate/runner/fence.h"
#include "engine/translate/runner/filters.h"
#include "engine/translate/runner/frames.h"
#include "engine/translate/runner/guest.h"
#include "engine/translate/runner/identity.h"
#include "engine/translate/runner/lock.h"
#include "engine/translate/runner/memory.h"
#include "engine/translate/runner/pages.h"
#include "engine/translate/runner/repeatable.h"
#include "engine/translate/runner/self.h"
#include "engine/translate/runner/shared.h"
#include "engine/translate/runner/threads.h"
#include "engine/translate/runner/transfers.h"

enum { SYSCALL_BYTES = 2 };

// Another thread may guard a page while the call waits.
static int64_t pass_on(struct thread *thread, struct call *call)
{
    char stand_in[SELF_PATH_BYTES];
    struct call passed = *call;
    self_redirect(thread->process, &passed, stand_in);
    buffers_allow_writing(&passed);
    for (;;) {
        const int64_t result = orders->is_deterministic ? repeatable_call(&passed) : entry_call(&passed);
        if (result != -EFAULT || !pages_allow_writing(0, UINT64_MAX))
            return result;
    }
}

static int64_t read_clock(struct thread *thread, struct call *call)
{
    ledger->read_clock = true;
    return pass_on(thread, call);
}

static int64_t set_limit(struct thread *thread, struct call *call)
{
    const uint64_t *it = call->arguments + (call->number == SYS_prlimit64);
    if ((int)it[0] != RLIMIT_AS || !it[1])
        return pass_on(thread, call);
    lock_take();
    cache_give_back_room();
    lock_release();
    const int64_t result = pass_on(thread, call);
    lock_take();
    if (shared_drop_spans())
        threads_give_back_room();
    lock_release();
    return result;
}

// A restartable sequence is known to the kernel by addresses that never run.
static int64_t refuse_rseq(struct thread *thread, struct call *call)
{
    (void)thread, (void)call;
    return -ENOSYS;
}

static int64_t run_arch_prctl(struct thread *thread, struct call *call)
{
    enum { SHADOW_STACK_ENABLE = 0x5001 };
    const uint64_t none = 0;
    switch ((int)call->arguments[0]) {
    case ARCH_SET_GS:
        if (call->arguments[1])
            failure_stop(FAULT_UNSUPPORTED, "used the GS segment", thread->registers.pc - SYSCALL_BYTES);
        return 0;
    case ARCH_GET_GS:
        return guest_write(call->arguments[1], &none, sizeof none) ? 0 : -EFAULT;
    case ARCH_SET_CPUID:
        return -ENODEV;
    case SHADOW_STACK_ENABLE:
        return -EOPNOTSUPP;
    default:
        return pass_on(thread, call);
    }
}

// Dispatch tells system calls apart by their address.
static int64_t run_prctl(struct thread *thread, struct call *call)
{
    if ((int)call->arguments[0] == PR_SET_SECCOMP)
        return filters_install(thread, call);
    if ((int)call->arguments[0] == PR_SET_SYSCALL_USER_DISPATCH)
        return -EINVAL;
    const int64_t result = pass_on(thread, call);
    if ((int)call->arguments[0] == PR_SET_NAME)
        identity_note_name(thread);
    return result;
}

static int64_t run_ptrace(struct thread *thread, struct call *call)
{
    const int64_t result = pass_on(thread, call);
    thread->is_debugged |= call->arguments[0] == PTRACE_TRACEME && result == 0;
    return result;
}

static const struct {
    int64_t (*run)(struct thread *thread, struct call *call); // NULL for pass_on
    bool takes_fd; // first, and could find or harm the runner's by it
} calls[] = {
    [SYS_mmap] = {.run = memory_mmap},
    [SYS_munmap] = {.run = memory_munmap},
    [SYS_mprotect] = {.run = memory_mprotect},
    [SYS_pkey_mprotect] = {.run = memory_mprotect},
    [SYS_mremap] = {.run = memory_mremap},
    [SYS_madvise] = {.run = memory_madvise},
    [SYS_brk] = {.run = memory_brk},
    [SYS_shmat] = {.run = memory_shmat},
    [SYS_shmdt] = {.run = memory_shmdt},

    [SYS_rt_sigaction] = {.run = actions_sigaction},
    [SYS_rt_sigprocmask] = {.run = actions_sigprocmask},
    [SYS_sigaltstack] = {.run = actions_sigaltstack},
    [SYS_rt_sigreturn] = {.run = frames_sigreturn},
    [SYS_rt_sigsuspend] = {.run = actions_wait},
    [SYS_ppoll] = {.run = actions_wait},
    [SYS_pselect6] = {.run = actions_wait},
    [SYS_epoll_pwait] = {.run = actions_wait},
    [SYS_epoll_pwait2] = {.run = actions_wait},
    [SYS_io_pgetevents] = {.run = actions_wait},
    [SYS_io_uring_enter] = {.run = actions_wait},

    [SYS_fork] = {.run = threads_clone},
    [SYS_vfork] = {.run = threads_clone},
    [SYS_clone] = {.run = threads_clone},
    [SYS_clone3] = {.run = threads_clone},
    [SYS_exit] = {.run = threads_exit},
    [SYS_exit_group] = {.run = threads_exit},
    [SYS_execve] = {.run = exec_execve},
    [SYS_execveat] = {.run = exec_execve, .takes_fd = true},

    [SYS_time] = {.run = read_clock},
    [SYS_gettimeofday] = {.run = read_clock},
    [SYS_clock_gettime] = {.run = read_clock},
    [SYS_setrlimit] = {.run = set_limit},
    [SYS_prlimit64] = {.run = set_limit},
    [SYS_rseq] = {.run = refuse_rseq},
    [SYS_arch_prctl] = {.run = run_arch_prctl},
    [SYS_prctl] = {.run = run_prctl},
    [SYS_seccomp] = {.run = filters_install},
    [SYS_ptrace] = {.run = run_ptrace},

    [SYS_close_range] = {.run = descriptors_close_range},
    [SYS_getdents64] = {.run = descriptors_getdents64, .takes_fd = true},
    [SYS_dup2] = {.run = descriptors_dup2, .takes_fd = true},
    [SYS_dup3] = {.run = descriptors_dup2, .takes_fd = true},
    [SYS_close] = {.takes_fd = true},
    [SYS_dup] = {.takes_fd = true},
    [SYS_fallocate] = {.takes_fd = true},
    [SYS_fchmod] = {.takes_fd = true},
    [SYS_fchown] = {.takes_fd = true},
    [SYS_fcntl] = {.takes_fd = true},
    [SYS_fstat] = {.takes_fd = true},
    [SYS_fstatfs] = {.takes_fd = true},
    [SYS_ftruncate] = {.takes_fd = true},
    [SYS_ioctl] = {.takes_fd = true},
    [SYS_lseek] = {.takes_fd = true},
    [SYS_newfstatat] = {.takes_fd = true},
    [SYS_pread64] = {.takes_fd = true},
    [SYS_pwrite64] = {.takes_fd = true},
    [SYS_read] = {.takes_fd = true},
    [SYS_readv] = {.takes_fd = true},
    [SYS_statx] = {.takes_fd = true},
    [SYS_write] = {.takes_fd = true},
    [SYS_writev] = {.takes_fd = true},
};

static int64_t run(struct thread *thread, struct call *call)
{
    if (call->number >= LENGTH(calls))
        return pass_on(thread, call);
    if (calls[call->number].takes_fd && descriptors_are_own(thread->process, call->arguments[0]))
        call->arguments[0] = (uint64_t)-1;
    return calls[call->number].run ? calls[call->number].run(thread, call) : pass_on(thread, call);
}

// It is counted first, since the thread may be killed in it.
void syscalls_run(struct thread *thread)
{
    struct registers *registers = &thread->registers;
    uint64_t *general = registers->general;
    struct call call = {(uint32_t)general[RAX],
                        {general[RDI], general[RSI], general[RDX], general[R10], general[R8], general[R9]}};
    STORE(thread->in_cache, false);
    counts_add(thread, TOTAL_SYSCALLS, 1);
    const int64_t result = run(thread, &call);
    transfers_count(thread, call.number, result);
    fence_check_call(thread, &call, result);
    if (result == CALL_NOT_STARTED) {
        counts_add(thread, TOTAL_SYSCALLS, -1);
        counts_step_back(thread, SYSCALL_BYTES, true);
    }
    if (result == CALL_NOT_STARTED || result == CALL_SET_REGISTERS)
        return;
    general[RCX] = registers->pc;
    general[R11] = registers->flags;
    if (result == CALL_TO_RESTART)
        registers->pc -= SYSCALL_BYTES;
    else
        general[RAX] = (uint64_t)result;
}
