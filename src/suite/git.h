// Asks git. Nothing here writes to the user's repository.
#pragma once

#include "base/error.h"

struct git {
    struct arena *arena;
    const char *index;  // a file to use in place of the repository's index; or NULL
    int interrupted_by; // once a call has failed with no message
    struct error *error;
};

// Runs git in `folder`; the words end with NULL. Returns its output without a last newline, or NULL. `size`,
// for output that holds NULs, may be NULL.
const char *git_run(struct git *git, const char *folder, const char *const *words, size_t *size);
#define git_ask(git, folder, ...) git_run(git, folder, (const char *const[]){__VA_ARGS__, NULL}, NULL)

// For the output of -z.
bool git_run_for_list(struct git *git, const char *folder, const char *const *words, string_vec *items);
#define git_list(git, folder, items, ...)                                                                    \
    git_run_for_list(git, folder, (const char *const[]){__VA_ARGS__, NULL}, items)

// Inside a hook of git's, variables point every git at the user's repository and index.
void git_forget_repository(void);
