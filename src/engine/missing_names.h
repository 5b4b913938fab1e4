// What is done about code without names once a run is over: its symbols are downloaded if DEBUGINFOD_URLS
// asks for that, and otherwise a note says where they are.
#pragma once

#include "engine/profile.h"
#include "engine/setup.h"

// What has been found out about each build, so that all runs name it alike and no server is asked twice.
struct missing_names *missing_names_new(struct arena *arena);

// Gives a `debug_path` to the stripped files whose names would be shown or stored. `functions` are heaviest
// first. True if any got one, so that they should be named again.
bool missing_names_fetch(const struct setup *setup, const function_cost_vec *functions);

// For those that matter among the functions that are shown.
void missing_names_note(const struct setup *setup, const struct profile *profile);

// Whether the file's code without names is shown, and is enough to deserve a note.
bool missing_names_matter(const struct profile *profile, const char *file);
