// Maps ELF files as the kernel does: the program with its interpreter, and the runner's one library.
#pragma once

#include <limits.h>

#include "engine/translate/runner/formats.h"

struct loaded {
    uint64_t start;       // where the first instruction is
    uint64_t entry;       // the program's own
    uint64_t interpreter; // where that lies, or 0
    uint64_t headers, header_count;
    uint64_t image_start, image_end;
    bool has_executable_stack;
};

typedef int64_t map_function(uint64_t address, uint64_t size, int protection, int flags, int fd,
                             uint64_t offset);

// The ELF file starts `file_at` bytes into the descriptor's. False if the runner could not load it.
bool loader_read(int fd, uint64_t file_at, struct elf *elf);
bool loader_map(int fd, uint64_t file_at, const struct elf *elf, uint64_t bias, map_function *map);

// Whether the program and its interpreter, if it has one, could be loaded.
bool loader_can_load(int fd);
struct loaded loader_load(int fd);
