#include "engine/translate/runner/threads.h"

#include <asm/prctl.h>
#include <linux/sched.h>
#include <sys/uio.h>

#include "engine/translate/runner/actions.h"
#include "engine/translate/runner/area.h"
#include "engine/translate/runner/failure.h"
#include "engine/translate/runner/filters.h"
#include "engine/translate/runner/guest.h"
#include "engine/translate/runner/identity.h"
#include "engine/translate/runner/lock.h"
#include "engine/translate/runner/repeatable.h"
#include "engine/translate/runner/shared.h"
#include "engine/translate/runner/signals.h"
#include "engine/translate/runner/window.h"

enum { STACK_BYTES = 48 * 1024, MOST_THREADS = 1 << 16 };

// A clone, however it was asked for.
struct cloning {
    struct call call;
    union {
        struct clone_args arguments; // of clone3
        uint8_t room_to_grow[256];
    };
    uint64_t flags, stack;
};

// Each thread has a slot: its stack, its struct, its record, and a page that is not mapped.
static bool is_in_use[MOST_THREADS];
static size_t slots_known;
static uint64_t record_room; // in each slot
static uint64_t work_of_ended;

static uint64_t slot_bytes(void)
{
    return STACK_BYTES + RECORD_AT + record_room + PAGE;
}

// The slots that fit among the runner's data. Those with a profile are large, so any others lie apart.
static size_t near_slots(void)
{
    return (DATA_END - DATA(DATA_THREADS)) / slot_bytes();
}

static uint64_t slot_at(size_t number)
{
    if (number >= near_slots())
        return FAR_THREADS_AT + number * slot_bytes();
    return DATA(DATA_THREADS) + number * slot_bytes();
}

static struct thread *thread_numbered(size_t number)
{
    return pointer_to(slot_at(number) + STACK_BYTES);
}

static size_t number_of(const struct thread *thread)
{
    const uint64_t address = (uint64_t)thread;
    return (address - (address >= slot_at(0) ? slot_at(0) : FAR_THREADS_AT)) / slot_bytes();
}

bool threads_are_several(void)
{
    while (!LOAD(is_in_use[slots_known - 1]))
        slots_known--;
    size_t count = 0;
    for (size_t i = 0; i < slots_known && count < 2; i++)
        count += LOAD(is_in_use[i]);
    return count > 1;
}

// Unlike a signal, a read of its memory also fails for a zombie.
bool threads_is_dead(int32_t task)
{
    char byte = 0;
    const struct iovec part = {&byte, sizeof byte};
    return task && thread_self()->task && SYSTEM(process_vm_readv, task, &part, 1, &part, 1) == -ESRCH;
}

bool threads_any_in_cache(void)
{
    for (size_t i = 0; i < slots_known; i++)
        if (LOAD(is_in_use[i]) && __atomic_load_n(&thread_numbered(i)->in_cache, __ATOMIC_SEQ_CST) &&
            !threads_is_dead(thread_numbered(i)->task))
            return true;
    return false;
}

static uint64_t work_outside(struct thread *thread)
{
    const struct ledger_record *record = thread_record(thread);
    const struct ledger_total *total = &record->totals[TOTAL_INSTRUCTIONS];
    return ledger_sum(total) - ledger_within(record, total) - thread->outside_before;
}

uint64_t threads_work_elsewhere(const struct thread *thread)
{
    lock_take();
    uint64_t work = work_of_ended + 1;
    for (size_t i = 0; i < slots_known; i++)
        if (LOAD(is_in_use[i]) && thread_numbered(i) != thread && !thread_numbered(i)->has_ended)
            work += work_outside(thread_numbered(i));
    lock_release();
    return work;
}

static void note_end(struct thread *thread)
{
    lock_take();
    work_of_ended += thread->has_ended ? 0 : work_outside(thread);
    thread->has_ended = true;
    lock_release();
}

static void map_record(struct thread *thread, uint32_t record)
{
    thread->record = record == NEW_RECORD ? shared_claim_record() : record;
    if (SYSTEM(mmap, thread_record(thread), shared_record_bytes(), PROT_READ | PROT_WRITE,
               MAP_SHARED | MAP_FIXED, thread->process->fds[OWN_LEDGER],
               orders->layout.records_at + thread->record * orders->layout.record_bytes) < 0)
        failure_stop(FAULT_NO_ADDRESS_SPACE, "", 0);
    thread->outside_before = 0;
    thread->outside_before = work_outside(thread);
}

void threads_give_back_room(void)
{
    const uint64_t kept = shared_record_bytes();
    for (size_t i = 0; i < slots_known; i++)
        SYSTEM(munmap, (uint64_t)thread_record(thread_numbered(i)) + kept, record_room - kept);
}

static struct thread *new_thread(void)
{
    size_t number = 0;
    while (number < MOST_THREADS && LOAD(is_in_use[number]))
        number++;
    if (number == MOST_THREADS)
        failure_stop(FAULT_UNSUPPORTED, "had more threads than the engine has room for", 0);
    if (SYSTEM(mmap, slot_at(number), STACK_BYTES + RECORD_AT, PROT_READ | PROT_WRITE,
               MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED, -1) < 0)
        failure_stop(FAULT_NO_ADDRESS_SPACE, "", 0);
    is_in_use[number] = true;
    slots_known = MAX(slots_known, number + 1);
    struct thread *thread = thread_numbered(number);
    thread->self = thread;
    thread->in_engine = true;
    thread->signal_stack.ss_flags = SS_DISABLE;
    thread->process = &thread->own_process;
    return thread;
}

static void become(struct thread *thread)
{
    const stack_t stack = thread_handler_stack(thread);
    if (SYSTEM(arch_prctl, ARCH_SET_GS, thread) < 0 || SYSTEM(sigaltstack, &stack, NULL) < 0)
        failure_stop(FAULT_INTERNAL, "was not allowed to set up a thread", 0);
    const bool is_child = thread->process == &thread->own_process;
    thread->task = is_child && SYSTEM(getppid) == 0 ? 0 : (int32_t)SYSTEM(gettid);
}

struct thread *threads_start(const int fds[OWN_COUNT], uint32_t record)
{
    static struct process process; // it outlives this thread
    record_room = shared_record_bytes();
    struct thread *thread = new_thread();
    thread->process = &process;
    memcpy(process.fds, fds, sizeof process.fds);
    map_record(thread, record);
    identity_note_exec(thread);
    become(thread);
    SYSTEM(rt_sigprocmask, SIG_BLOCK, NULL, &thread->mask, sizeof thread->mask);
    actions_start(&process);
    if (thread->mask != signals_real_mask(thread))
        signals_set_real_mask(signals_real_mask(thread));
    window_abandon(thread);
    return thread;
}

void threads_begin(struct thread *thread)
{
    if (thread->process == &thread->own_process)
        filters_note_child(thread->process);
    become(thread);
    identity_note_id(thread);
    if (thread->clone_flags & CLONE_CLEAR_SIGHAND)
        actions_start(thread->process);
    signals_set_real_mask(signals_real_mask(thread));
}

static void set_child_registers(struct registers *registers, const struct cloning *cloning)
{
    if (cloning->stack)
        registers->general[RSP] = cloning->stack;
    registers->general[RAX] = 0;
    registers->general[RCX] = registers->pc;
    registers->general[R11] = registers->flags;
}

static void set_stack(struct cloning *cloning, uint64_t end, uint64_t size)
{
    if (cloning->call.number == SYS_clone)
        cloning->call.arguments[1] = end;
    cloning->arguments.stack = end - size;
    cloning->arguments.stack_size = size;
}

static void free_after_vfork(struct thread *child)
{
    if (child->scratch)
        SYSTEM(munmap, child->scratch, child->scratch_size);
    STORE(is_in_use[number_of(child)], false);
}

static int64_t share_memory(struct thread *parent, struct cloning *cloning)
{
    lock_take();
    struct thread *child = new_thread();
    if (cloning->flags & CLONE_SIGHAND)
        child->process = parent->process;
    else
        child->own_process = *parent->process;
    map_record(child, NEW_RECORD);
    identity_inherit(child, thread_record(parent)->task, cloning->flags & CLONE_THREAD);
    lock_release();
    child->clone_flags = cloning->flags;
    child->mask = parent->mask;
    if (cloning->flags & CLONE_VFORK)
        child->signal_stack = parent->signal_stack;
    child->registers = parent->registers;
    set_child_registers(&child->registers, cloning);
    set_stack(cloning, (uint64_t)child, STACK_BYTES);
    const int64_t result = entry_clone(&cloning->call);
    if (result < 0)
        shared_release_record(child->record);
    if (result < 0 || cloning->flags & CLONE_VFORK)
        free_after_vfork(child);
    return result;
}

static void unmap_slots(size_t first, size_t end)
{
    const size_t middle = MIN(MAX(first, near_slots()), end);
    if (first < middle)
        SYSTEM(munmap, slot_at(first), (middle - first) * slot_bytes());
    if (middle < end)
        SYSTEM(munmap, slot_at(middle), (end - middle) * slot_bytes());
}

// Another thread's slot may have the process's actions.
static void forget_other_threads(struct thread *thread)
{
    const size_t own = number_of(thread);
    if (thread->process != &thread->own_process && (uint64_t)thread->process >= FAR_THREADS_AT) {
        thread->own_process = *thread->process;
        thread->process = &thread->own_process;
    }
    unmap_slots(0, own);
    unmap_slots(own + 1, slots_known);
    memset(is_in_use, 0, slots_known);
    is_in_use[own] = true;
}

// The lock is held across the fork, so that the child's copy of the cache is whole.
static int64_t copy_memory(struct thread *thread, struct cloning *cloning)
{
    const uint64_t *arguments = cloning->call.arguments, child_seed = repeatable_seed();
    const struct ledger_task parent = thread_record(thread)->task;
    set_stack(cloning, 0, 0);
    lock_take();
    const int64_t result = system_call(cloning->call.number, arguments[0], arguments[1], arguments[2],
                                       arguments[3], arguments[4], 0);
    if (result == 0) {
        filters_note_child(thread->process);
        forget_other_threads(thread);
        map_record(thread, NEW_RECORD);
        identity_inherit(thread, parent, false);
        identity_note_id(thread);
        repeatable_start(child_seed);
        thread->task = (int32_t)SYSTEM(gettid);
        thread->clone_flags = 0;
        thread->is_debugged = false;
        set_child_registers(&thread->registers, cloning);
    }
    lock_release();
    if (result == 0 && cloning->flags & CLONE_CLEAR_SIGHAND)
        actions_start(thread->process);
    return result;
}

static int64_t read_cloning(const struct call *call, struct cloning *cloning)
{
    *cloning = (struct cloning){.call = *call};
    if (call->number == SYS_fork || call->number == SYS_vfork)
        cloning->call =
            (struct call){SYS_clone, {call->number == SYS_fork ? SIGCHLD : CLONE_VM | CLONE_VFORK | SIGCHLD}};
    if (cloning->call.number == SYS_clone) {
        cloning->flags = (uint32_t)cloning->call.arguments[0];
        cloning->stack = cloning->call.arguments[1];
        return 0;
    }
    const struct clone_args *arguments = &cloning->arguments;
    if (call->arguments[1] > sizeof cloning->room_to_grow)
        return -E2BIG;
    if (call->arguments[1] < CLONE_ARGS_SIZE_VER0)
        return -EINVAL;
    if (!guest_read(cloning->room_to_grow, call->arguments[0], call->arguments[1]))
        return -EFAULT;
    cloning->call.arguments[0] = (uint64_t)arguments;
    cloning->flags = arguments->flags;
    cloning->stack = arguments->stack + arguments->stack_size;
    return !arguments->stack != !arguments->stack_size ? -EINVAL : 0;
}

// Signals wait until the child knows which thread it is.
int64_t threads_clone(struct thread *thread, struct call *call)
{
    struct cloning cloning;
    int64_t result = read_cloning(call, &cloning);
    if (result < 0)
        return result;
    if (!signals_block_all())
        return CALL_NOT_STARTED;
    result = cloning.flags & CLONE_VM ? share_memory(thread, &cloning) : copy_memory(thread, &cloning);
    signals_set_real_mask(signals_real_mask(thread));
    return result;
}

// Other threads may count until the kernel has killed them, so their records are never given up.
int64_t threads_exit(struct thread *thread, struct call *call)
{
    static bool stays_in_use;
    if (!signals_block_all())
        return CALL_NOT_STARTED;
    window_abandon(thread);
    if (orders->has_window)
        note_end(thread);
    identity_note_name(thread);
    shared_release_record(thread->record);
    if (call->number == SYS_exit_group || !(thread->clone_flags & CLONE_THREAD))
        filters_note_exit(thread->process);
    if (call->number == SYS_exit_group)
        SYSTEM(exit_group, call->arguments[0]);
    // A vforked child's slot is its parent's to free, and other threads may need this one's actions.
    const bool can_be_reused =
        !(thread->clone_flags & CLONE_VFORK) && thread->process != &thread->own_process;
    entry_exit_thread(can_be_reused ? &is_in_use[number_of(thread)] : &stays_in_use, call->arguments[0]);
}
