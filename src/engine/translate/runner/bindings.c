#include "engine/translate/runner/bindings.h"

#include "base/search.h"
#include "engine/translate/runner/formats.h"
#include "engine/translate/runner/shared.h"
#include "engine/translate/runner/sites.h"

// For each function: 0 while it is not bound, AS_ORDERED, or the inode of the other file that has it.
#define BOUND_TO ((uint64_t *)pointer_to(DATA(DATA_BINDINGS)))
#define AS_ORDERED UINT64_MAX

static bool saw_a_name;

struct mapping {
    const struct region *region;
    uint64_t inode;
};

static const struct ordered_site *ordered_sites(void)
{
    return (const struct ordered_site *)(orders + 1);
}

static const struct ordered_name *ordered_names(void)
{
    return (const struct ordered_name *)(ordered_sites() + orders->site_count);
}

static int compare_name(size_t index, const char *name)
{
    const char *text = (const char *)(ordered_names() + orders->name_count) + ordered_names()[index].text_at;
    return memcmp(text, name, strlen(text) + 1);
}

// A window counts outermost calls, so it needs no reentries.
static void add_site(const struct region *region, uint64_t offset, uint32_t function, enum ordered_kind kind)
{
    static const uint8_t kinds[] = {[ORDERED_IFUNC] = SITE_RESOLVER,
                                    [ORDERED_REENTRY] = SITE_REENTRY,
                                    [ORDERED_REENTRY_IF_TAKEN] = SITE_REENTRY_IF_TAKEN};
    const bool is_window = orders->has_window && function == orders->window_function;
    const uint8_t entry = is_window ? SITE_WINDOW : SITE_COUNTED;
    if (offset - region->offset >= region->end - region->start || (is_window && kind >= ORDERED_REENTRY))
        return;
    sites_add((struct site){.address = region->start + (offset - region->offset),
                            .total = TOTAL_FIRST_CALLS + function,
                            .kind = kind == ORDERED_ENTRY ? entry : kinds[kind],
                            .resolved_kind = entry});
    ledger->was_loaded[function] = true;
}

static void offer(void *context, const struct elf_function *function)
{
    const struct mapping *mapping = context;
    saw_a_name = true;
    size_t first = COUNT_BEFORE(i, orders->name_count, compare_name(i, function->name) < 0);
    for (; first < orders->name_count && compare_name(first, function->name) == 0; first++) {
        const uint32_t number = ordered_names()[first].function;
        if (BOUND_TO[number] && BOUND_TO[number] != mapping->inode)
            continue;
        BOUND_TO[number] = mapping->inode;
        add_site(mapping->region, function->offset, number,
                 function->is_ifunc ? ORDERED_IFUNC : ORDERED_ENTRY);
    }
}

static void search_file(const struct region *region, int fd, const struct stat *file, bool is_program)
{
    const uint64_t address = DATA(DATA_BINDINGS) + MIB, size = MIN((uint64_t)file->st_size, GIB - MIB);
    if (SYSTEM(mmap, address, size, PROT_READ, MAP_PRIVATE | MAP_FIXED, fd, 0) < 0)
        return;
    formats_each_function(pointer_to(address), size, is_program, offer,
                          &(struct mapping){region, file->st_ino});
    SYSTEM(munmap, address, size);
}

// In the command's own program, xstat has done the search already.
void bindings_add_sites(const struct region *region, int fd, const struct stat *file)
{
    static uint64_t program;
    if (!orders->site_count)
        return;
    if (!program) {
        program = file->st_ino;
        area_map(DATA(DATA_BINDINGS), orders->layout.function_count * sizeof *BOUND_TO,
                 PROT_READ | PROT_WRITE, 0);
    }
    for (const struct ordered_site *site = ordered_sites(); site < ordered_sites() + orders->site_count;
         site++) {
        uint64_t *bound_to = &BOUND_TO[site->function];
        if (site->inode != file->st_ino || site->device != file->st_dev ||
            (*bound_to && *bound_to != AS_ORDERED))
            continue;
        *bound_to = AS_ORDERED;
        add_site(region, site->offset, site->function, site->kind);
    }
    if (orders->name_count && program != orders->command_inode)
        search_file(region, fd, file, file->st_ino == program);
}

void bindings_note_static_program(void)
{
    if (orders->name_count && !saw_a_name && !*ledger->nameless_program)
        string_append(ledger->nameless_program, LEDGER_TEXT, *program_path ? program_path : "a program");
}
