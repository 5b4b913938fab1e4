// Indirect branches. The target's address is hashed into a table of landings, and the branch goes to the one
// that it finds. A landing is code in front of a translation that tests whether the target is its own; if
// not, it leaves the cache, and the runner puts the right one in the table. Nothing here may change the
// flags, so the tests end in jrcxz.
//
// Jumps and calls have the target in r11, with r11 and rcx saved. Returns have a table of their own, and
// leave the target on the stack, with rcx saved. Calls and returns stay `call` and `ret`, and a return's
// landing follows its call, so the CPU predicts returns as it would natively.
#pragma once

#include "engine/translate/runner/cache.h"

void landings_start(void);

// These add the end of a branch to the cache's code. Calls and returns come in parts, each of which may
// fault.
void landings_emit_jump(void);
void landings_emit_call(void); // all but the `call rcx`
void landings_emit_return_slot(void);
void landings_emit_return(void);

// These add a landing to the cache's code, and give its offset. What follows it must be the place's body, or
// a link to that.
uint32_t landings_emit_for_jump(uint64_t pc);
uint32_t landings_emit_for_return(uint64_t pc);

// These put a place's landing in its table, and need no lock.
void landings_offer_for_jump(uint64_t pc, uint32_t landing);
void landings_offer_for_return(uint64_t pc, uint32_t landing);

void landings_drop_for_return(struct place *place);
void landings_drop(struct place *place);
