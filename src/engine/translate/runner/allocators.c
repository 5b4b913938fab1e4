#include "engine/translate/runner/allocators.h"

#include "engine/translate/runner/formats.h"
#include "engine/translate/runner/shared.h"
#include "engine/translate/runner/sites.h"

struct allocator {
    char name[40];
    enum allocator_shape shape;
};

// Allocators that replace operator new or strdup do not go through malloc there.
static const struct allocator allocators[] = {
    {"malloc", SHAPE_SIZE_FIRST},
    {"calloc", SHAPE_ARRAY_FIRST},
    {"realloc", SHAPE_SIZE_SECOND},
    {"reallocf", SHAPE_SIZE_SECOND},
    {"reallocarray", SHAPE_ARRAY_SECOND},
    {"posix_memalign", SHAPE_POSIX_MEMALIGN},
    {"aligned_alloc", SHAPE_SIZE_SECOND},
    {"memalign", SHAPE_SIZE_SECOND},
    {"valloc", SHAPE_SIZE_FIRST},
    {"pvalloc", SHAPE_SIZE_FIRST},
    {"strdup", SHAPE_STRING},
    {"strndup", SHAPE_STRING},
    {"mallocx", SHAPE_SIZE_FIRST},
    {"rallocx", SHAPE_SIZE_SECOND},
};

// operator new and new[], less "_Znwm" or "_Znam". The others, such as placement new, allocate nothing.
static const char new_parameters[][32] = {"", "RKSt9nothrow_t", "St11align_val_t",
                                          "St11align_val_tRKSt9nothrow_t"};

// The names that jemalloc, mimalloc and tcmalloc also go by.
static const char prefixes[][8] = {"je_", "mi_", "tc_"};

static bool has_allocator; // in this process

struct search {
    const struct region *region;
    bool has_rust_default; // Rust's default allocator, which calls malloc
};

static bool is_operator_new(const char *name)
{
    if (!string_starts_with(name, "_Znwm") && !string_starts_with(name, "_Znam"))
        return false;
    for (size_t i = 0; i < LENGTH(new_parameters); i++)
        if (string_equal(name + strlen("_Znwm"), new_parameters[i]))
            return true;
    return false;
}

// SHAPE_COUNT if it is no allocator.
static enum allocator_shape shape_of(const char *name)
{
    if (is_operator_new(name))
        return SHAPE_SIZE_FIRST;
    for (size_t i = 0; i < LENGTH(prefixes); i++)
        if (string_starts_with(name, prefixes[i]))
            name += strlen(prefixes[i]);
    for (size_t i = 0; i < LENGTH(allocators); i++)
        if (*name == *allocators[i].name && string_equal(name, allocators[i].name))
            return allocators[i].shape;
    return SHAPE_COUNT;
}

// Newer compilers mangle it.
static bool is_rust_default(const char *name)
{
    static const char end[] = "__rdl_alloc";
    const size_t length = *name == '_' ? strlen(name) : 0;
    return length >= strlen(end) && string_equal(name + length - strlen(end), end);
}

static void offer(void *context, const struct elf_function *function)
{
    struct search *search = context;
    const struct region *region = search->region;
    const enum allocator_shape shape = shape_of(function->name);
    search->has_rust_default |= is_rust_default(function->name);
    if (shape == SHAPE_COUNT || function->offset - region->offset >= region->end - region->start)
        return;
    has_allocator = true;
    sites_add((struct site){.address = region->start + (function->offset - region->offset),
                            .kind = SITE_ALLOCATOR,
                            .shape = (uint8_t)shape});
}

static void hide(enum hidden_allocator reason)
{
    if (REPLACE(ledger->hidden_allocator, HIDDEN_NONE, reason))
        string_append(ledger->hidden_program, LEDGER_TEXT, *program_path ? program_path : "a program");
}

// Every Rust program can panic with this, stripped or not. It is kept in two parts, or xstat would have it
// too.
static bool is_rust(struct bytes constants)
{
    static const char rest[] = "Option::unwrap()` on a `None` value";
    for (size_t i = 0; i + sizeof rest <= constants.size; i++)
        if (constants.start[i] == '`' && memcmp(constants.start + i + 1, rest, strlen(rest)) == 0)
            return true;
    return false;
}

// These runtimes may call malloc a few times, and keep the heap that matters themselves.
static void check_runtime(struct bytes program, const struct search *search)
{
    if (formats_section(program, ".go.buildinfo").size || formats_section(program, ".note.go.buildid").size)
        hide(HIDDEN_GO);
    else if (!search->has_rust_default && is_rust(formats_section(program, ".rodata")))
        hide(HIDDEN_RUST);
}

void allocators_add_sites(const struct region *region, int fd, const struct stat *file)
{
    static uint64_t program;
    if (!orders->counts_allocations)
        return;
    if (!program)
        program = file->st_ino;
    const uint64_t address = DATA(DATA_BINDINGS) + MIB, size = MIN((uint64_t)file->st_size, GIB - MIB);
    if (!size)
        return;
    if (SYSTEM(mmap, address, size, PROT_READ, MAP_PRIVATE | MAP_FIXED, fd, 0) < 0) {
        hide(HIDDEN_UNREAD);
        return;
    }
    struct search search = {.region = region};
    const bool is_program = file->st_ino == program;
    formats_each_function(pointer_to(address), size, is_program, offer, &search);
    if (is_program)
        check_runtime((struct bytes){pointer_to(address), size}, &search);
    if (size < (uint64_t)file->st_size)
        hide(HIDDEN_UNREAD);
    SYSTEM(munmap, address, size);
}

void allocators_note_static_program(void)
{
    if (orders->counts_allocations && !has_allocator)
        hide(HIDDEN_NAMELESS);
}
