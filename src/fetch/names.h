// The names of files that a source gives, none of which is trusted.
#pragma once

#include "base/arena.h"

// Whether a path stays below the folder that it starts from, and means the same in an address.
bool names_is_plain_path(const char *path);

// The JSON files in a server's listing of a folder: an array of objects with a "name", as GitHub and nginx
// give, or a page of links. Sorted, without repeats, and each a plain name.
string_vec names_in_listing(struct arena *arena, const char *listing);

// Those of the names that are JSON files, in the same form.
string_vec names_of_json_files(struct arena *arena, string_vec names);
