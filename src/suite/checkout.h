// The two trees of --against: a commit, and a copy of the working tree. Both are in one temporary folder,
// under paths of the same length, so neither a path nor a stale build can tell the sides apart, and nothing
// is ever built in the user's tree. Each is a repository that borrows the user's objects, for builds that ask
// git.
#pragma once

#include "suite/git.h"

struct checkout {
    const char *origin;    // the top of the user's tree
    const char *prefix;    // from there to the suite's folder: "" or "bench/"
    const char *commit;    // the revision's full hash
    const char *temporary; // NULL until it has been made
    const char *old_tree, *new_tree;
};

// `folder` is any in the user's tree. Remove the checkout even if this fails.
bool checkout_make(struct git *git, const char *folder, const char *revision, struct checkout *checkout);
void checkout_remove(const struct checkout *checkout);
