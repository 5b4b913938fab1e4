#include "engine/trace/loader.h"

#include <link.h>
#include <sys/ptrace.h>

#include "base/file.h"
#include "base/text.h"
#include "symbols/symbol.h"

uint64_t offsets_find(struct offsets *offsets, const char *path, const char *linker_name)
{
    struct arena scratch = {0};
    const char *key = arena_printf(&scratch, "%s@%s", linker_name, path);
    size_t offset = map_find_string(&offsets->known, key);
    if (offset == NO_INDEX)
        offset = map_intern_string(offsets->machine->arena, &offsets->known, key,
                                   symbol_offset(offsets->machine, path, linker_name));
    arena_free(&scratch);
    return offset;
}

bool loader_read_auxiliary(pid_t tid, struct auxiliary *auxiliary)
{
    const uint64_t fnv_prime = 0x100000001b3;
    struct arena scratch = {0};
    size_t size = 0;
    const Elf64_auxv_t *entries =
        (const void *)file_read(&scratch, arena_printf(&scratch, "/proc/%d/auxv", tid), SIZE_MAX, &size);
    *auxiliary = (struct auxiliary){0};
    for (size_t i = 0; entries && i < size / sizeof *entries; i++) {
        auxiliary->hash = (auxiliary->hash ^ entries[i].a_un.a_val) * fnv_prime;
        if (entries[i].a_type == AT_BASE)
            auxiliary->loader_base = entries[i].a_un.a_val;
        if (entries[i].a_type == AT_EXECFN)
            auxiliary->given_path = entries[i].a_un.a_val;
    }
    const bool was_read = entries != NULL;
    arena_free(&scratch);
    return was_read;
}

static const char *file_at(const mapping_vec *mappings, uint64_t address)
{
    vec_each (mapping, mappings)
        if (mapping->start <= address && address < mapping->end)
            return mapping->path;
    return NULL;
}

struct loader loader_find(struct offsets *offsets, const mapping_vec *mappings, const char *program,
                          uint64_t base)
{
    // A loader that is run as the program has no base of its own.
    if (!base && text_starts_with(text_basename(program), "ld-"))
        base = loader_address_of(mappings, program);
    const char *path = file_at(mappings, base);
    if (!path)
        return (struct loader){0};
    const uint64_t hook = offsets_find(offsets, path, "_dl_debug_state");
    const uint64_t debug = offsets_find(offsets, path, "_r_debug");
    return (struct loader){.hook = hook ? base + hook : 0, .debug = debug ? base + debug : 0, .exists = true};
}

// 0 if it cannot be read.
static uint64_t word_at(pid_t tid, uint64_t address)
{
    const long word = ptrace(PTRACE_PEEKDATA, tid, address, NULL);
    return word == -1 ? 0 : (uint64_t)word;
}

bool loader_is_busy(const struct loader *loader, pid_t tid)
{
    return loader->debug &&
           (uint32_t)word_at(tid, loader->debug + offsetof(struct r_debug, r_state)) != RT_CONSISTENT;
}

static void add_file(struct arena *arena, string_vec *files, const char *path)
{
    vec_each (file, files)
        if (text_equal(*file, path))
            return;
    if (path)
        vec_push(arena, files, path);
}

string_vec loader_files(struct arena *arena, const struct loader *loader, pid_t tid, const char *program,
                        const mapping_vec *mappings)
{
    string_vec files = {0};
    add_file(arena, &files, program);
    uint64_t link = loader->debug ? word_at(tid, loader->debug + offsetof(struct r_debug, r_map)) : 0;
    // The list is the program's to damage, so it is followed only so far.
    for (size_t i = 0; link && i <= mappings->count; i++) {
        add_file(arena, &files, file_at(mappings, word_at(tid, link + offsetof(struct link_map, l_ld))));
        link = word_at(tid, link + offsetof(struct link_map, l_next));
    }
    // For a loader without that list: the kernel places mappings from the top down.
    for (size_t i = mappings->count; i--;)
        if (mappings->items[i].executable)
            add_file(arena, &files, mappings->items[i].path);
    return files;
}

uint64_t loader_address_of(const mapping_vec *mappings, const char *path)
{
    uint64_t base = 0;
    vec_each (mapping, mappings) {
        if (!text_equal(mapping->path, path))
            continue;
        if (mapping->offset == 0)
            base = mapping->start;
        if (mapping->executable)
            return base;
    }
    return 0;
}
