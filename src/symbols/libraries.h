// The ELF files that a command is made of. The command's own loader lists them, without running the command.
// Libraries that it would open later with dlopen are not among them.
#pragma once

#include "machine/machine.h"

// The command's own file (a script's interpreter), then the libraries that it starts with, as real paths.
// Unless it `will_run`, only xstat's own loader is asked, and only if that runs nothing that the file names.
bool libraries_of_command(struct machine *machine, const char *command, bool will_run, string_vec *paths,
                          struct error *error);
