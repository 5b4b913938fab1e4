// The folder and the variables that a command is given. xstat itself takes them on while it works for that
// command, so that the program, its libraries and its files are all found as the command would find them.
#pragma once

#include "base/error.h"

struct surroundings {
    const char *folder;   // NULL for xstat's own
    string_vec variables; // NAME=VALUE; a later one replaces an earlier
};

// What leaving restores.
struct visit {
    int folder_fd;      // or -1
    char **environment; // or NULL
    char **copy;        // that stands in its place, until a setenv makes another
};

// On failure nothing has changed.
bool surroundings_enter(const struct surroundings *surroundings, struct visit *visit, struct error *error);
void surroundings_leave(const struct visit *visit);

// The folders of PATH that lie in `tree`, as they are written there.
string_vec surroundings_path_within(struct arena *arena, const char *tree);

// Whether a word is NAME=VALUE, with a name that a shell would take.
bool surroundings_is_variable(const char *word);

// `environment`, which ends with NULL, with the variables in place of any of their names. So does the answer.
char *const *surroundings_apply(struct arena *arena, char *const *environment, const string_vec *variables);
