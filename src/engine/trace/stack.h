// Tells a thread's own stack from a coroutine's or a goroutine's. A call on one of those may be set aside,
// and go on later or in another thread, so what the thread counts meanwhile is not the call's.
#pragma once

#include "engine/trace/loader.h"
#include "engine/trace/trap.h"

struct stack {
    uint64_t first_sp;  // the thread's, at its birth or exec
    bool starts_at_top; // false after a fork, which may be made at any depth
    uint64_t low, high; // 0 until they are needed
    uint64_t switcher;  // the C library's swapcontext, or 0
};

// `file` holds the function that is called with this stack pointer.
bool stack_holds(struct stack *stack, struct offsets *offsets, pid_t tid, uint64_t sp, const char *file,
                 bool *holds, struct error *error);
