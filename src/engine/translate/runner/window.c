#include "engine/translate/runner/window.h"

#include "engine/translate/runner/block.h"
#include "engine/translate/runner/counts.h"
#include "engine/translate/runner/guest.h"
#include "engine/translate/runner/lock.h"
#include "engine/translate/runner/shared.h"
#include "engine/translate/runner/threads.h"
#include "engine/translate/runner/watches.h"

enum { MOST_COMPARED = 1000 };

// The half that is not in force is written first, so a kill at any point leaves the record true.
static void set_open(struct ledger_record *record, bool is_open)
{
    for (struct ledger_total *total = record->totals; total < record->totals + orders->layout.total_count;
         total++) {
        const uint64_t sum = ledger_sum(total);
        total->window[is_open] = is_open ? total->window[0] - sum : total->window[1] + sum;
    }
    STORE(record->is_within, is_open);
}

void window_enter(struct thread *thread)
{
    struct ledger_record *record = thread_record(thread);
    if (record->is_within)
        return;
    thread->window = watches_add_call(thread);
    // Looking at every other thread is slow, so only the first calls do.
    thread->elsewhere_before = thread->windows_compared < MOST_COMPARED ? threads_work_elsewhere(thread) : 0;
    set_open(record, true);
    counts_add(thread, TOTAL_FIRST_CALLS + orders->window_function, 1);
}

// Another thread's sums are read while they change, so a difference may come out below 0.
static void close_window(struct thread *thread)
{
    struct ledger_record *record = thread_record(thread);
    set_open(record, false);
    if (!thread->elsewhere_before)
        return;
    const int64_t work = (int64_t)(threads_work_elsewhere(thread) - thread->elsewhere_before);
    record->elsewhere += (uint64_t)MAX(work, 0);
    thread->windows_compared++;
}

void window_note_return(struct thread *thread)
{
    struct ledger_record *record = thread_record(thread);
    if (record->is_within && thread->registers.general[RSP] == thread->window.frame + sizeof(uint64_t))
        close_window(thread);
    else if (!record->is_within && watches_are_suspect(thread->registers.pc))
        ledger->switched_stacks = true;
}

static void leave(struct thread *thread)
{
    watches_suspect(thread->window.returns_to);
    window_abandon(thread);
}

// A function may load the stack pointer just before it returns; an unwinder leaves another address there.
void window_note_stack(struct thread *thread)
{
    const uint64_t stack = thread->registers.general[RSP];
    uint64_t top = 0;
    if (!thread_record(thread)->is_within || stack < thread->window.frame)
        return;
    if (stack > thread->window.frame || !guest_read(&top, stack, sizeof top) ||
        top != thread->window.returns_to)
        leave(thread);
}

static bool next_branch_is_indirect(uint64_t pc)
{
    struct block block;
    uint8_t kind = KIND_PLAIN;
    lock_take();
    for (; kind == KIND_PLAIN && block_read(pc, &block) && block.count; pc = block.end)
        kind = block.instructions[block.count - 1].kind;
    lock_release();
    return kind == KIND_RETURN || kind == KIND_INDIRECT_JUMP;
}

// A lower stack pointer is alloca's if it was computed, and the function goes on. A switch to another stack
// fetches it from memory, or jumps straight to where that stack was left.
void window_note_load(struct thread *thread, bool is_from_memory)
{
    if (!thread_record(thread)->is_within)
        return;
    if (thread->registers.general[RSP] >= thread->stack_before)
        window_note_stack(thread);
    else if (is_from_memory || next_branch_is_indirect(thread->registers.pc))
        leave(thread);
}

void window_abandon(struct thread *thread)
{
    struct ledger_record *record = thread_record(thread);
    if (!record->is_within)
        return;
    close_window(thread);
    record->left_early++;
}
