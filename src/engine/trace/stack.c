#include "engine/trace/stack.h"

#include <errno.h>
#include <string.h>

#include "base/file.h"
#include "base/text.h"

// Returns whether it is the stack that the program started on.
static bool find_bounds(struct stack *stack, const string_vec *lines)
{
    vec_each (line, lines) {
        char *at = NULL;
        const uint64_t start = strtoull(*line, &at, 16), end = *at ? strtoull(at + 1, NULL, 16) : 0;
        if (stack->first_sp <= start || stack->first_sp > end)
            continue;
        // The kernel joins a thread's stack to any like mapping above it.
        stack->low = start;
        stack->high = stack->starts_at_top ? stack->first_sp : end;
        return strstr(*line, "[stack]") != NULL;
    }
    return false;
}

static uint64_t find_switcher(struct arena *arena, struct offsets *offsets, pid_t tid)
{
    const mapping_vec mappings = process_mappings(arena, tid);
    vec_each (mapping, &mappings) {
        const char *name = text_basename(mapping->path);
        if (!mapping->executable || !(text_starts_with(name, "libc.so") || text_starts_with(name, "libc-")))
            continue;
        const uint64_t offset = offsets_find(offsets, mapping->path, "swapcontext");
        if (offset)
            return loader_address_of(&mappings, mapping->path) + offset;
    }
    return 0;
}

static bool is_inside(const struct stack *stack, uint64_t sp)
{
    return stack->low <= sp && sp <= stack->high;
}

// The bounds are read again for a pointer outside them, since a stack grows.
bool stack_holds(struct stack *stack, struct offsets *offsets, pid_t tid, uint64_t sp, const char *file,
                 bool *holds, struct error *error)
{
    *holds = is_inside(stack, sp);
    if (*holds)
        return true;
    struct arena scratch = {0};
    const char *maps = file_read(&scratch, arena_printf(&scratch, "/proc/%d/maps", tid), SIZE_MAX, NULL);
    if (!maps) {
        trap_fail_to_open("the list of mappings", errno, error);
        arena_free(&scratch);
        return false;
    }
    const string_vec lines = text_split(&scratch, maps, "\n");
    const bool is_initial = find_bounds(stack, &lines);
    // Go takes the stacks of its threads and of its goroutines from one heap.
    if (!is_initial && offsets_find(offsets, file, "runtime.newstack"))
        stack->low = stack->high = 0;
    stack->switcher = find_switcher(&scratch, offsets, tid);
    *holds = is_inside(stack, sp);
    arena_free(&scratch);
    return true;
}
