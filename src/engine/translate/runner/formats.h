// The two kinds of file that the kernel runs by itself: x86-64 ELF, and scripts that start with "#!". These
// only look at bytes, which may be any.
#pragma once

#include <elf.h>

#include "engine/translate/runner/system.h"

enum { FORMAT_HEAD_BYTES = 256, MOST_SEGMENTS = 64 };

struct elf {
    Elf64_Ehdr header;
    Elf64_Phdr segments[MOST_SEGMENTS];
};

// Whether the header is one that the runner can load, so that its segments can be read.
bool formats_is_elf(const Elf64_Ehdr *header);

// The pages that the segments take, as linked. False if they make no sense.
bool formats_elf_extent(const struct elf *elf, uint64_t *start, uint64_t *end);

// The first segment of that type, or NULL.
const Elf64_Phdr *formats_elf_segment(const struct elf *elf, uint32_t type);

struct bytes {
    const uint8_t *start;
    size_t size;
};

// The contents of the section of that name in a whole file; empty if it has none.
struct bytes formats_section(struct bytes file, const char *name);

struct elf_function {
    const char *name;
    uint64_t offset; // in the file
    bool is_ifunc;
};

// Visits the functions that a whole file exports in their current versions; with `all`, its others too.
void formats_each_function(const uint8_t *start, size_t size, bool all,
                           void (*visit)(void *context, const struct elf_function *function), void *context);

struct script {
    const char *interpreter, *argument; // the second may be NULL
};

// Takes a file's first bytes, padded with zeros, and cuts them into strings.
bool formats_read_script(char head[FORMAT_HEAD_BYTES], struct script *script);
