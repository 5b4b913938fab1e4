// A site is where one side of a suite is built and run: the user's own folder, or its place in one of a
// checkout's trees. There, every path into the user's tree is turned to lead into the site's, in the jobs and
// in the environment. Otherwise both sides could run one and the same program, and a build could write to
// that tree.
#pragma once

#include "run/job.h"

struct site {
    const char *name;          // in reports
    const char *folder;        // of the suite's file; NULL for xstat's own
    const char *origin, *tree; // NULL in the user's own tree
    int64_t made_ns;           // when that tree was, by the clock of files' times
    const char *other_tree;    // the other side's
};

// The text with its paths turned; itself if it has none to turn. NULL stays NULL.
const char *site_redirect(struct arena *arena, const struct site *site, const char *text);

// The job as it runs there.
struct job site_place(struct arena *arena, const struct site *site, const struct job *job);

// In the job's surroundings: refuses a program that cannot be this side's own, which no text may show.
bool site_check_program(const struct site *site, const char *name, struct error *error);

// Runs the script there. Its output goes to stderr if it is shown, and else into the error of a failure,
// whose status is EXIT_CANNOT_JUDGE. `interrupted_by` gets the signal that ended it, or 0.
bool site_build(const struct site *site, const char *script, bool shows_output, int *interrupted_by,
                struct error *error);
