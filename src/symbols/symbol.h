// Finds the function or variable that "NAME" or "NAME@FILE" means. NAME is a linker's name, a demangled one
// or an address. The answer is a site: a file and a place in it, which has a run-time address only once the
// file is loaded.
#pragma once

#include "base/error.h"
#include "machine/machine.h"

struct symbol_site {
    const char *name;        // as typed, without the file
    const char *linker_name; // as in the symbol table
    const char *path;        // the ELF file's real path
    uint64_t address;        // as linked
    uint64_t offset;         // from where the file's first byte is loaded
    uint64_t position;       // in the file; 0 for a variable that takes no room there
    uint64_t size;
    bool is_ifunc; // the code there picks the real function, and returns its address

    // See entries.h. The chain has the other entries first, and then the reentries: the branches that lead
    // from the function to an entry without being a new call, so that each arrival there is one call less.
    const struct symbol_site *next;
    bool is_reentry;
    bool is_conditional; // a reentry only when it is taken

    struct bindings
        *bindings; // NULL if the file or the address was given, so that it is the same in any process
};

// The command whose files a name is looked for in.
struct symbol_scope {
    const char *command; // or NULL
    bool will_run;       // if not, nothing that its file names may be run either
};

// Without a file, looks in the command and then in its libraries, as the loader would.
bool symbol_locate(struct machine *machine, struct symbol_scope scope, const char *text, bool is_code,
                   struct symbol_site *site, struct error *error);

// The same for a function among these files, of which the first is the program. If the libraries' order is
// not known, a name that two of them have is ambiguous. The site has no path if none has it; the second
// function then gives the error.
bool symbol_find_function(struct machine *machine, const string_vec *files, bool is_ordered, const char *name,
                          struct symbol_site *site, struct error *error);
bool symbol_explain_absence(struct machine *machine, const string_vec *files, const char *name,
                            struct error *error);

// What the name means in a process that has loaded these files: its program, then its libraries in order.
// NULL if nothing.
const struct symbol_site *symbol_bind(struct machine *machine, const struct symbol_site *site,
                                      const string_vec *files);

// Whether it was found in a library, so that a static program may have a copy of its own.
bool symbol_may_be_copied(const struct symbol_site *site);

bool symbol_file_is_library(const char *path);

// Whether a program has such a function, or a library exports one. An address names none.
bool symbol_file_has_function(struct machine *machine, const char *path, const char *name, bool is_program);

// Whether the file is a static program that names no function at all.
bool symbol_file_is_nameless(struct machine *machine, const char *path);

// Why the count of such a function in such a program is not known: the event, the program, the name, its
// file.
#define SYMBOL_HIDDEN_NOTE                                                                                   \
    "Not counted: %s. %.600s is static and stripped, so its own copy cannot be found. To count only the "    \
    "library's, write %s@%s."

// The `offset` of the symbol with exactly that linker name; 0 if the file cannot be read or has none.
uint64_t symbol_offset(struct machine *machine, const char *path, const char *linker_name);
// False for a function that nothing in its file can reach, as when every call of it was inlined.
bool symbol_is_reachable(struct machine *machine, const struct symbol_site *site);
