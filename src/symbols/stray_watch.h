// Looks out for a stray: a file that a counted process loads, that has the function or USDT probe of an
// event, and that was not there to be probed when xstat started. The event's count then lacks that file's.
#pragma once

#include "symbols/loaded.h"

// `name` is a function's, or a USDT probe's.
struct stray_watch *stray_watch_new(struct arena *arena, struct machine *machine, const char *name,
                                    bool is_function, loaded_file_vec probed);

// Tell it of each process's mappings of code in their order. The first after an exec is the program.
void stray_watch_mapped(struct stray_watch *watch, pid_t pid, const char *path, bool is_program);
void stray_watch_exited(struct stray_watch *watch, pid_t pid);

// The path of the first, or NULL.
const char *stray_watch_found(const struct stray_watch *watch);
