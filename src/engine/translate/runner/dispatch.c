// Serves a thread that has left the cache, and says where it goes on.
#include "engine/translate/runner/allocations.h"
#include "engine/translate/runner/counts.h"
#include "engine/translate/runner/cpu.h"
#include "engine/translate/runner/entry.h"
#include "engine/translate/runner/failure.h"
#include "engine/translate/runner/faults.h"
#include "engine/translate/runner/frames.h"
#include "engine/translate/runner/guest.h"
#include "engine/translate/runner/links.h"
#include "engine/translate/runner/lock.h"
#include "engine/translate/runner/pages.h"
#include "engine/translate/runner/shared.h"
#include "engine/translate/runner/sites.h"
#include "engine/translate/runner/stack.h"
#include "engine/translate/runner/syscalls.h"
#include "engine/translate/runner/translate.h"
#include "engine/translate/runner/watches.h"
#include "engine/translate/runner/window.h"

// A call's link was taken with the cache's own return address on the stack.
static enum way follow_link(struct thread *thread)
{
    const struct link *link = links_of_exit(thread->exit);
    thread->registers.pc = cache_place_numbered(link->place)->pc;
    if (link->kind == LINK_CALL)
        thread->registers.general[RSP] += sizeof(uint64_t);
    return WAY_LINK;
}

static enum way finish_jump(struct thread *thread)
{
    uint64_t *general = thread->registers.general;
    thread->registers.pc = general[R11];
    general[R11] = thread->saved_r11;
    general[RCX] = thread->saved_rcx;
    return WAY_JUMP;
}

static enum way finish_return(struct thread *thread)
{
    uint64_t *general = thread->registers.general;
    memcpy(&thread->registers.pc, pointer_to(general[RSP]), sizeof(uint64_t));
    general[RSP] += sizeof(uint64_t);
    general[RCX] = thread->saved_rcx;
    if (watches_have(thread->registers.pc)) {
        allocations_note_return(thread);
        window_note_return(thread);
        sites_note_return(thread);
    }
    return WAY_RETURN;
}

// Programs use it to load all registers at once. It stays in 64-bit user mode, or it would fault.
static void return_from_interrupt(struct thread *thread)
{
    struct {
        uint64_t pc, code_segment, flags, stack;
    } frame = {0};
    guest_read(&frame, thread->registers.general[RSP], sizeof frame);
    thread->registers.pc = frame.pc;
    thread->registers.flags = frame.flags;
    thread->registers.general[RSP] = frame.stack;
}

static void carry_out(struct thread *thread)
{
    switch (thread->exit) {
    case EXIT_SYSCALL:
        syscalls_run(thread);
        break;
    case EXIT_CPUID:
        cpu_identify(&thread->registers);
        break;
    case EXIT_XGETBV:
        cpu_trim_state_components(&thread->registers);
        break;
    case EXIT_BREAKPOINT:
    case EXIT_LONG_BREAKPOINT:
        faults_raise_breakpoint(thread, thread->exit == EXIT_BREAKPOINT ? 1 : 2);
        break;
    case EXIT_IRET:
        return_from_interrupt(thread);
        window_note_stack(thread);
        break;
    case EXIT_STACK_LOADED:
    case EXIT_STACK_RESTORED:
        window_note_load(thread, thread->exit == EXIT_STACK_RESTORED);
        break;
    case EXIT_RECHECK:
        lock_take();
        pages_recheck(thread->registers.pc);
        lock_release();
        break;
    default:
        break;
    }
}

static enum way serve(struct thread *thread)
{
    switch (thread->exit) {
    case EXIT_JUMP_MISSED:
        return finish_jump(thread);
    case EXIT_RETURN_MISSED:
        return finish_return(thread);
    case EXIT_HOOK_WINDOW:
        window_enter(thread);
        if (orders->counts_allocations)
            sites_enter_any_allocator(thread);
        return WAY_PAST_HOOK;
    case EXIT_HOOK_RESOLVER:
        sites_enter_resolver(thread);
        return WAY_PAST_HOOK;
    case EXIT_HOOK_LOADED:
        stack_reveal_environment(&thread->registers);
        return WAY_PAST_HOOK;
    case EXIT_HOOK_ALLOCATOR ... EXIT_LAST_HOOK:
        allocations_enter(thread, thread->exit - EXIT_HOOK_ALLOCATOR);
        return WAY_PAST_HOOK;
    default:
        if (thread->exit >= EXIT_FIRST_LINK)
            return follow_link(thread);
        carry_out(thread);
        return WAY_NONE;
    }
}

uint64_t dispatch(struct thread *thread)
{
    for (enum way way = serve(thread);; way = WAY_NONE) {
        if (thread->cut.starts)
            counts_settle_cut(thread);
        if (LOAD(thread->pending_count) || thread->fault.info.si_signo) {
            frames_deliver(thread);
            continue;
        }
        if (thread->registers.flags & FLAG_TRAP)
            failure_stop(FAULT_UNSUPPORTED, "set the trap flag", 0);
        const uint64_t address = translate_find(thread, way);
        if (address)
            return address;
    }
}
