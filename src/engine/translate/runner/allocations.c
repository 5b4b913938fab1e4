#include "engine/translate/runner/allocations.h"

#include "engine/translate/runner/counts.h"
#include "engine/translate/runner/guest.h"
#include "engine/translate/runner/watches.h"

static uint64_t size_asked(const uint64_t *general, enum allocator_shape shape)
{
    switch (shape) {
    case SHAPE_SIZE_FIRST:
        return general[RDI];
    case SHAPE_SIZE_SECOND:
        return general[RSI];
    case SHAPE_ARRAY_FIRST:
        return general[RDI] * general[RSI];
    case SHAPE_ARRAY_SECOND:
        return general[RSI] * general[RDX];
    case SHAPE_POSIX_MEMALIGN:
        return general[RDX];
    default:
        return 0;
    }
}

// Calls that lie no higher on the stack are over, or have jumped here; a signal may also have made the hook
// run twice. If that leaves no room, the oldest was abandoned.
static void make_room(struct allocations *state, uint64_t frame)
{
    while (state->depth && state->open[state->depth - 1].frame <= frame)
        state->depth--;
    if (state->depth < MOST_OPEN_ALLOCATIONS)
        return;
    state->depth--;
    for (size_t i = 0; i < state->depth; i++)
        state->open[i] = state->open[i + 1];
}

void allocations_enter(struct thread *thread, enum allocator_shape shape)
{
    struct allocations *state = &thread->allocations;
    const struct open_call call = watches_add_call(thread);
    make_room(state, call.frame);
    state->open[state->depth++] =
        (struct open_allocation){.frame = call.frame,
                                 .returns_to = call.returns_to,
                                 .size = size_asked(thread->registers.general, shape),
                                 .before = state->sum,
                                 .shape = (uint8_t)shape};
}

// With its NUL.
static uint64_t string_size(uint64_t address)
{
    char part[64];
    for (uint64_t at = address;;) {
        const size_t size = sizeof part - at % sizeof part; // so it stays within a page
        if (!guest_read(part, at, size))
            return at - address;
        for (size_t i = 0; i < size; i++)
            if (!part[i])
                return at + i + 1 - address;
        at += size;
    }
}

static void count(struct thread *thread, const struct open_allocation *call)
{
    const uint64_t result = thread->registers.general[RAX];
    const bool has_failed = call->shape == SHAPE_POSIX_MEMALIGN ? (uint32_t)result != 0 : result == 0;
    if (has_failed)
        return;
    const uint64_t size = call->shape == SHAPE_STRING ? string_size(result) : call->size;
    const struct allocated now = {call->before.count + 1, call->before.bytes + size};
    struct allocated *sum = &thread->allocations.sum;
    counts_add(thread, TOTAL_ALLOCATIONS, (int64_t)(now.count - sum->count));
    counts_add(thread, TOTAL_ALLOCATED_BYTES, (int64_t)(now.bytes - sum->bytes));
    *sum = now;
}

void allocations_note_return(struct thread *thread)
{
    struct allocations *state = &thread->allocations;
    const struct registers *registers = &thread->registers;
    for (size_t depth = state->depth; depth--;) {
        const struct open_allocation *call = &state->open[depth];
        if (call->frame + sizeof(uint64_t) == registers->general[RSP] && call->returns_to == registers->pc) {
            state->depth = depth;
            count(thread, call);
            return;
        }
    }
}
