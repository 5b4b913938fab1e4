// Links the runner's one shared library, Zydis, without a dynamic loader, which would obey the program's
// environment. Zydis asks little of one: plain relocations, and a few functions of the C library.
#pragma once

#include "engine/translate/runner/system.h"

void library_load(int fd, uint64_t file_at);
void *library_find(const char *name);
