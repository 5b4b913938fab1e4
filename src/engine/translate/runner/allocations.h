// allocations and allocated_bytes. A hook at an allocator's first instruction notes the size that was asked
// for, and the call counts when it returns with memory. It then takes back whatever counted during it, so
// that calloc by way of malloc is one, and a call that an exception ends needs no care.
#pragma once

#include "engine/translate/runner/allocators.h"
#include "engine/translate/runner/thread.h"

// The thread is at the first instruction of an allocator.
void allocations_enter(struct thread *thread, enum allocator_shape shape);

// It has returned to a watched address.
void allocations_note_return(struct thread *thread);
