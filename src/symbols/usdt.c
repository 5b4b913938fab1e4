#include "symbols/usdt.h"

#include <string.h>

enum { NOTE_TYPE = 3 };

static uint64_t word_at(const uint8_t *bytes, size_t word_size)
{
    uint32_t narrow = 0;
    uint64_t wide = 0;
    memcpy(word_size == sizeof narrow ? (void *)&narrow : &wide, bytes, word_size);
    return narrow | wide;
}

bool usdt_parse_note(struct arena *arena, struct linked_bytes note, size_t word_size, uint64_t base,
                     struct usdt_site *site)
{
    if (note.size <= 3 * word_size)
        return false;
    const struct {
        uint64_t address, base, semaphore;
    } head = {word_at(note.bytes, word_size), word_at(note.bytes + word_size, word_size),
              word_at(note.bytes + 2 * word_size, word_size)};
    const char *provider = (const char *)note.bytes + 3 * word_size,
               *end = (const char *)note.bytes + note.size;
    const char *gap = memchr(provider, '\0', (size_t)(end - provider));
    if (!gap || !memchr(gap + 1, '\0', (size_t)(end - gap - 1)))
        return false;
    // Tools that move a linked file leave its notes as they were.
    const uint64_t moved = base && head.base ? base - head.base : 0;
    *site = (struct usdt_site){.name = arena_printf(arena, "sdt_%s:%s", provider, gap + 1),
                               .address = head.address + moved,
                               .semaphore = head.semaphore ? head.semaphore + moved : 0};
    return true;
}

usdt_site_vec usdt_sites(struct arena *arena, const struct elf_file *file)
{
    usdt_site_vec sites = {0};
    const elf_note_vec notes = elf_file_notes(file, arena, "stapsdt", NOTE_TYPE);
    const uint64_t base = notes.count ? elf_file_section(file, ".stapsdt.base").address : 0;
    struct usdt_site site;
    // The note of code that the linker dropped stays, with an address that is not in the file.
    vec_each (note, &notes)
        if (usdt_parse_note(arena, *note, elf_file_word_size(file), base, &site) &&
            elf_file_offset_of(file, site.address))
            vec_push(arena, &sites, site);
    return sites;
}
