// A loop whose instructions and branches are known, because it is written in each architecture's assembly.
#pragma once

#include <stdbool.h>
#include <stdint.h>

// In one turn. The branch is conditional, and taken in every turn but the last.
enum { KNOWN_LOOP_INSTRUCTIONS = 4, KNOWN_LOOP_BRANCHES = 1 };

// `turns` is at least 1. False if there is no loop for this architecture.
bool known_loop_run(uint64_t turns);
