// What the names of -o and --save imply, and whether the ranks of a job would overwrite each other's files.
#pragma once

#include "cli/output.h"

// The format that a pattern's extension implies, or NULL. A plain name implies none, as in perf.
const char *file_names_format(const char *typed);

// Refuses a pattern that is known to give several ranks one name.
bool file_names_check(const struct options *options, struct error *error);

// Warnings about names that must stay valid. A rank's output is claimed until it is closed.
string_vec file_names_review(const struct options *options, const struct output *output);
