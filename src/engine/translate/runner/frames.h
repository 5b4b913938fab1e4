// Starts the program's signal handlers, and returns from them, with frames laid out as the kernel's.
#pragma once

#include "engine/translate/runner/entry.h"

// Delivers the thread's first pending signal, or else its fault; or does what the kernel would without a
// handler. Other pending signals go back to the kernel, and a fault that is dropped will happen again.
void frames_deliver(struct thread *thread);

int64_t frames_sigreturn(struct thread *thread, struct call *call);
