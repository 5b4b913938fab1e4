// What entry.S must know of the C code. thread.h checks the offsets.
#pragma once

#define THREAD_SELF 24
#define THREAD_RESUME 32
#define THREAD_EXIT 40
#define THREAD_IN_ENGINE 44
#define THREAD_PENDING_COUNT 45
#define THREAD_REGISTERS 48
#define THREAD_FLAGS (THREAD_REGISTERS + 16 * 8)

#define EXIT_NONE 0 // the thread's registers say all

// Results of a system call that the kernel keeps for itself, so that no program ever gets them.
#define CALL_NOT_STARTED (-512) // a signal must be delivered first
#define CALL_TO_RESTART (-513)  // a signal interrupted it, and it is to be made again after the handler
#define CALL_SET_REGISTERS (-514)
