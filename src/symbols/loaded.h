// The ELF files in which a probe is looked for: those that a command starts with, or that running processes
// have mapped. A mapped file may lie in another mount namespace, or have been deleted or replaced.
#pragma once

#include <sys/stat.h>

#include "symbols/symbol.h"

// With none of these, it is the whole machine.
struct loaded_scope {
    struct symbol_scope command;
    int_vec processes;
    bool with_descendants;
    string_vec cgroups;
};

static inline bool loaded_scope_is_machine(const struct loaded_scope *scope)
{
    return !scope->command.command && !scope->processes.count && !scope->cgroups.count;
}

struct loaded_file {
    const char *name; // the path that its process knows
    const char *path; // one that leads xstat to it
    struct stat status;
    bool is_mapped;
    const char *home;        // where a new process would look for it
    struct stat home_status; // of what was there; zeros if nothing was
};

// Whether the file at `path`, which has that status, is this one.
bool loaded_file_is(const struct loaded_file *file, const char *path, const struct stat *status);

// Within one answer, one file is always the same pointer.
typedef VEC(const struct loaded_file *) loaded_file_vec;
typedef VEC(loaded_file_vec) image_vec;

// Each distinct set of files that a process has, with its program first. Only a command's libraries are in
// the loader's order. A process whose files have been replaced also gives the set that an exec would load.
bool loaded_images(struct machine *machine, const struct loaded_scope *scope, image_vec *images,
                   struct error *error);

// The files that the FILE of NAME@FILE stands for: a path, or a program's or library's name or the start of
// one. With NULL, all of them.
bool loaded_files(struct machine *machine, const struct loaded_scope *scope, const char *wanted,
                  loaded_file_vec *files, struct error *error);

void loaded_add_once(struct arena *arena, loaded_file_vec *files, const struct loaded_file *file);

// For messages.
const char *loaded_names(struct arena *arena, const loaded_file_vec *files);
