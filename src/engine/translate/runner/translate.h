// Finds the translation for the thread's pc, and makes it if there is none. It also mends the way by which
// the thread came, so that the next one to come that way need not leave the cache.
#pragma once

#include "engine/translate/runner/thread.h"

enum way {
    WAY_NONE,
    WAY_PAST_HOOK, // the place's hook has just been served
    WAY_JUMP,      // an indirect jump or call
    WAY_RETURN,
    WAY_LINK, // the one that the thread's exit names
};

// Gives the address to go on at, with the thread in the cache; or 0, having raised the program's fault.
uint64_t translate_find(struct thread *thread, enum way way);
