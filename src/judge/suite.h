// The verdict on a suite: each benchmark's comparison, and what they come to together. A benchmark that
// failed, is new or has gone has an entry like any other.
#pragma once

#include "judge/comparison.h"
#include "result/stored_suite.h"

enum standing {
    STANDING_COMPARED,
    STANDING_MEASURED, // the suite has no baseline
    STANDING_NEW,      // the baseline lacks it
    STANDING_GONE,     // only the baseline has it
    STANDING_FAILED,
};

struct suite_entry {
    const char *name;
    enum standing standing;
    const char *reason;           // why it failed, or could not run on the old side; or NULL
    struct comparison comparison; // its last side is the newest result; it may have no sides

    // Set by suite_judge.
    enum verdict verdict;
    const struct compared_figure *figure; // the one that says most of it; NULL without a value
    const struct finding *finding;        // its worst; NULL without limits
    bool is_unchanged;                    // it passes, and there is nothing to say of it
};

struct suite_verdict {
    const char *name;                // the suite's file
    const char *baseline;            // the revision or file that it is set against; or NULL
    const char *failure;             // why no benchmark could be judged, such as a build's failure; or NULL
    VEC(struct suite_entry) entries; // in the file's order, then those that have gone
    string_vec notes;

    // Set by suite_judge.
    VEC(const struct suite_entry *) ranking; // worst first, and the unchanged last
    enum verdict verdict;
    bool has_verdict; // false if nothing failed and there was no limit to judge
};

void suite_add_failures(struct arena *arena, struct suite_verdict *suite, const struct stored_suite *stored);

// Each entry's comparison has been judged already.
void suite_judge(struct arena *arena, struct suite_verdict *suite);

const char *standing_name(enum standing standing);
