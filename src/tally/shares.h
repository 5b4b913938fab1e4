// A top-down share lies between 0 and 100%. Counts that give another contradict each other: they took turns
// while the program changed, or a hypervisor or an erratum spoilt one.
#pragma once

#include "result/result.h"

// Whether two shares are parts of the same slots.
bool shares_have_same_whole(const struct row_key *a, const struct row_key *b);

// Takes the value from each share that is out of range. At level 1 the rest of its breakdown goes too, since
// they all rest on one count of slots.
void shares_withdraw_impossible(row_vec *rows);
