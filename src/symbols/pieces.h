// What a function is called in every build of its program. Compilers copy, split and rename functions, and
// mark each piece with a suffix: f.constprop.0, f.part.0, f.cold, f.llvm.123. All of those are f.
#pragma once

#include "base/arena.h"

// Demangled, with C++'s parameters, and without those suffixes or Rust's hashes.
const char *pieces_function_name(struct arena *arena, const char *linker_name);

// Whether both are pieces of one function.
bool pieces_belong_together(const char *linker_name, const char *other);

// A piece that is only jumped to, so that to arrive there is no call.
bool piece_is_cold(const char *linker_name);

// A piece that the function goes on in, and that its callers may call too.
bool piece_is_part(const char *linker_name);

// Of two pieces of one function: whether a call from one to the other only goes on with the same call.
bool piece_continues(const char *caller, const char *callee);
