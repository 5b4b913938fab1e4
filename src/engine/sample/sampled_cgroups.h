// The cgroups that a profile covers: each in which the first event is counted, as one.
#pragma once

#include "engine/setup.h"

// Their folders, without those that lie in another, whose samples would be taken twice. None if the profile
// is not held to cgroups.
bool sampled_cgroups_find(struct arena *arena, const struct setup *setup, string_vec *folders,
                          struct error *error);
