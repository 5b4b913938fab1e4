// Return addresses at which the runner must see every return. Such an address gets no landing, so a return to
// it always leaves the cache. The program's stack is not touched, so exceptions and backtraces still work.
#pragma once

#include "engine/translate/runner/thread.h"

// For a thread at a function's first instruction: describes the call, and watches for its return.
struct open_call watches_add_call(const struct thread *thread);

bool watches_have(uint64_t address);

// A call that was to return to the watched address was left some other way.
void watches_suspect(uint64_t address);
bool watches_are_suspect(uint64_t address);
