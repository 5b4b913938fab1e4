// Tells whether a place in a file still is what it was. A uprobe belongs to an inode and an offset: it misses
// a file that takes over the path, and in one that is rewritten it would put its trap into other code.
#pragma once

#include "symbols/loaded.h"

enum site_change { SITE_UNCHANGED, SITE_REPLACED, SITE_REWRITTEN };

struct site_watch *site_watch_new(struct arena *arena, const struct loaded_file *file, uint64_t position);

// The worst that has been seen so far, since a process may run a file that has gone again.
enum site_change site_watch_look(struct site_watch *watch);
