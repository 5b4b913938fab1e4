#include "engine/trace/restart.h"

#include <errno.h>
#include <signal.h>
#include <string.h>
#include <sys/ptrace.h>

#include "base/clock.h"
#include "engine/trace/descriptor.h"
#include "engine/trace/timeout.h"
#include "machine/process.h"

// The kernel's own codes for a restart. If a handler runs, the second becomes EINTR, and so does the first
// without SA_RESTART.
enum { ERESTARTSYS = 512, ERESTARTNOHAND = 514 };

// Any stop answers a request to stop, also the one at the call's entry, after which it waits again.
static const int64_t RETRY_NS = 10 * NS_PER_MS;

static bool is_same_call(const struct system_call *a, const struct system_call *b)
{
    return a->number == b->number && a->pc == b->pc && a->sp == b->sp;
}

static bool is_interruption(long result)
{
    return result == -EINTR || result == -ERESTARTSYS || result == -ERESTARTNOHAND;
}

static uint64_t bit_of(int signal_number)
{
    return UINT64_C(1) << (signal_number - 1);
}

// Whether the kernel would have dropped the signal, were the thread not traced.
static bool is_ignored(pid_t tid, int signal_number)
{
    const uint64_t by_default = bit_of(SIGCHLD) | bit_of(SIGCONT) | bit_of(SIGURG) | bit_of(SIGWINCH);
    struct arena scratch = {0};
    const char *status = process_status(&scratch, tid);
    const uint64_t ignored = process_status_number(status, "\nSigIgn:", 0, 16);
    const uint64_t caught = status ? process_status_number(status, "\nSigCgt:", 0, 16) : UINT64_MAX;
    arena_free(&scratch);
    return (ignored | (by_default & ~caught)) & bit_of(signal_number);
}

static void set_deadline(struct restart *restart, int64_t timeout_ns)
{
    restart->deadline_ns = timeout_ns ? clock_now_ns() + timeout_ns : 0;
    restart->woken_ns = 0;
}

static bool is_due(const struct restart *restart)
{
    return restart->deadline_ns && restart->deadline_ns <= clock_now_ns();
}

static void time_out(struct restart *restart, pid_t tid)
{
    registers_set_call_result(tid, restart->timed_out);
    restart->state = RESTART_NONE;
}

// A call whose timeout is unknown is left alone, as signals could put that off for ever. So is one without
// any that the kernel restarts by itself.
static struct restart begin_wait(pid_t tid, const struct system_call *call)
{
    struct timeout timeout;
    if (!timeout_of(tid, call, &timeout) || (!timeout.ns && call->result != -EINTR))
        return (struct restart){0};
    struct restart restart = {.state = RESTART_WAITING, .call = *call, .timed_out = timeout.result};
    set_deadline(&restart, timeout.ns);
    return restart;
}

static void wait_again(struct restart *restart, pid_t tid, const struct system_call *call)
{
    if (restart->state != RESTART_WAITING || !is_same_call(&restart->call, call))
        *restart = begin_wait(tid, call);
    if (restart->state != RESTART_WAITING)
        return;
    if (is_due(restart))
        time_out(restart, tid);
    else if (call->result == -EINTR)
        registers_set_call_result(tid, -ERESTARTNOHAND);
}

static struct restart begin_transfer(pid_t tid, const struct system_call *call)
{
    struct restart restart = {.call = *call, .transfer = transfer_of(tid, call)};
    restart.state = restart.transfer.form ? RESTART_SHORT : RESTART_NONE;
    set_deadline(&restart, restart.transfer.timeout_ns);
    return restart;
}

static void return_sum(struct restart *restart, pid_t tid, enum restart_state state)
{
    registers_end_call(tid, &restart->call);
    restart->state = state;
}

static void carry_on(struct restart *restart, pid_t tid)
{
    const struct piece piece =
        transfer_next(&restart->transfer, tid, &restart->call, (uint64_t)restart->call.result);
    if (!piece.bytes || is_due(restart) || !registers_begin_call(tid, &piece.call)) {
        return_sum(restart, tid, RESTART_OVER);
        return;
    }
    restart->state = RESTART_REWOUND;
}

// Every signal stops the thread before its handler runs, so no handler sees a piece's registers.
static void answer_signal(struct restart *restart, pid_t tid, int signal_number)
{
    if (!signal_number || is_ignored(tid, signal_number))
        carry_on(restart, tid);
    else
        return_sum(restart, tid, RESTART_OVER);
}

static bool has_returned(const struct restart *restart, const struct system_call *call)
{
    return restart->state == RESTART_OVER && is_same_call(&restart->call, call) &&
           restart->call.result == call->result;
}

static void review_call(struct restart *restart, pid_t tid)
{
    struct system_call call;
    if (!registers_read_call(tid, &call) || has_returned(restart, &call))
        return;
    if (is_interruption(call.result))
        wait_again(restart, tid, &call);
    else if (call.result > 0)
        *restart = begin_transfer(tid, &call);
}

int restart_if_interrupted(struct restart *restart, pid_t tid, int signal_number)
{
    if (signal_number == SIGPIPE && restart->raised_sigpipe) {
        restart->raised_sigpipe = false;
        return 0;
    }
    if (restart->state != RESTART_REWOUND)
        review_call(restart, tid);
    if (restart->state == RESTART_REWOUND || restart->state == RESTART_SHORT)
        answer_signal(restart, tid, signal_number);
    return signal_number;
}

int64_t restart_wake_at(const struct restart *restart)
{
    const bool may_block = restart->state == RESTART_WAITING || restart->state == RESTART_REWOUND ||
                           restart->state == RESTART_IN_PIECE;
    if (!may_block || !restart->deadline_ns)
        return 0;
    return restart->woken_ns ? restart->woken_ns + RETRY_NS : restart->deadline_ns;
}

void restart_wake(struct restart *restart, pid_t tid)
{
    const int64_t now = clock_now_ns(), time = restart_wake_at(restart);
    if (!time || time > now)
        return;
    restart->woken_ns = now;
    ptrace(PTRACE_INTERRUPT, tid, NULL, NULL);
}

// No stop need follow a short count: this one answers `restart_wake`, and another thread may have taken the
// signal. So the transfer goes on, unless that would use up a socket's pending error.
static void note_progress(struct restart *restart, pid_t tid)
{
    if (restart->transfer.progress_renews_timeout)
        set_deadline(restart, restart->transfer.timeout_ns);
    if (restart->transfer.defers_errors && descriptor_of(tid, restart->call.arguments[0]).has_error)
        return_sum(restart, tid, RESTART_OVER);
    else
        carry_on(restart, tid);
}

// EPIPE comes again by itself, but a socket tells of a reset only once.
static void note_error(struct restart *restart, long result)
{
    if (!restart->transfer.defers_errors || result == -EAGAIN)
        return;
    if (result == -EPIPE)
        restart->raised_sigpipe = true;
    else
        restart->owed_error = result;
}

// At the entry of the call after a transfer. The number -1 skips it.
static void pay_error(const struct restart *restart, pid_t tid, struct system_call call)
{
    if (!restart->owed_error || call.number != restart->call.number ||
        (int)call.arguments[0] != (int)restart->call.arguments[0])
        return;
    call.number = -1;
    call.result = restart->owed_error;
    registers_end_call(tid, &call);
}

static void end_piece(struct restart *restart, pid_t tid, long result)
{
    if (result > 0) {
        restart->call.result += result;
        note_progress(restart, tid);
    } else if (is_interruption(result)) {
        carry_on(restart, tid);
    } else {
        note_error(restart, result);
        return_sum(restart, tid, RESTART_OVER);
    }
}

// A wait that has moved some bytes goes on as a transfer, with the same deadline.
static void end_wait(struct restart *restart, pid_t tid, const struct system_call *call)
{
    restart->state = RESTART_NONE;
    if (call->result <= 0)
        return;
    restart->call = *call;
    restart->transfer = transfer_of(tid, call);
    if (restart->transfer.form)
        note_progress(restart, tid);
}

// At its entry, a call's result is ENOSYS. A handler shows by the other calls that it makes, if only to
// return.
static void follow_wait(struct restart *restart, pid_t tid, const struct system_call *call)
{
    if (!is_same_call(&restart->call, call))
        restart->state = RESTART_NONE;
    else if (is_interruption(call->result) && is_due(restart))
        time_out(restart, tid);
    else if (!is_interruption(call->result) && call->result != -ENOSYS)
        end_wait(restart, tid, call);
}

void restart_follow(struct restart *restart, pid_t tid)
{
    struct system_call call;
    switch (registers_read_call(tid, &call) ? restart->state : RESTART_NONE) {
    case RESTART_WAITING:
        follow_wait(restart, tid, &call);
        return;
    case RESTART_REWOUND:
        restart->state = RESTART_IN_PIECE;
        return;
    case RESTART_IN_PIECE:
        end_piece(restart, tid, call.result);
        return;
    case RESTART_OVER:
        pay_error(restart, tid, call);
        break;
    case RESTART_SHORT:
    case RESTART_NONE:
        break;
    }
    *restart = (struct restart){0};
}

// A thread that is stopped within a piece is at its entry, where the number -1 skips the call.
void restart_settle(struct restart *restart, pid_t tid)
{
    if (restart->state != RESTART_REWOUND && restart->state != RESTART_IN_PIECE)
        return;
    restart->call.number = -1;
    return_sum(restart, tid, RESTART_OVER);
}
