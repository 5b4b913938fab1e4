// The USDT probes that a file declares with <sys/sdt.h>. Each site is a `nop` and an ELF note; one probe may
// have many sites. A semaphore is a variable that tells the program that someone is listening.
#pragma once

#include "symbols/elf_file.h"

struct usdt_site {
    const char *name;   // perf's: sdt_PROVIDER:NAME
    uint64_t address;   // as linked
    uint64_t semaphore; // likewise; 0 for none
};

typedef VEC(struct usdt_site) usdt_site_vec;

// A word has 4 or 8 bytes. `base` is where the section .stapsdt.base is now, or 0. False if the note is
// damaged.
bool usdt_parse_note(struct arena *arena, struct linked_bytes note, size_t word_size, uint64_t base,
                     struct usdt_site *site);

usdt_site_vec usdt_sites(struct arena *arena, const struct elf_file *file);
