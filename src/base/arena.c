#include "base/arena.h"

#include <assert.h>
#include <stdalign.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/param.h>

#include "base/error.h"

// Sanitizer builds set this to 0, so that each allocation has its own guards.
#ifndef ARENA_CHUNK_BYTES
#define ARENA_CHUNK_BYTES 2048
#endif

// A forked child's peak memory starts at what it inherits. So past this size an arena takes chunks that
// children do not get, and nothing that a child reads may be in one.
enum { INHERITED_BYTES = 128 << 10 };

struct arena_chunk {
    struct arena_chunk *next;
    size_t mapped_bytes; // 0 if it is from malloc
    max_align_t bytes[];
};

static_assert(offsetof(struct arena_chunk, bytes) % alignof(max_align_t) == 0,
              "a chunk's first allocation must suit any type");
static_assert(ARENA_CHUNK_BYTES % alignof(max_align_t) == 0, "a chunk holds whole aligned units");

static struct arena_chunk *map_uninherited(size_t size)
{
    struct arena_chunk *chunk = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (chunk == MAP_FAILED)
        return NULL;
    madvise(chunk, size, MADV_DONTFORK);
    return chunk;
}

static bool is_large(size_t bytes)
{
    return ARENA_CHUNK_BYTES && bytes > INHERITED_BYTES;
}

void arena_out_of_memory(void)
{
    fputs("xstat: out of memory\n", stderr);
    exit(EXIT_XSTAT_FAILED);
}

static void *chunk_add(struct arena *arena, size_t size)
{
    const size_t whole = MIN(size, PTRDIFF_MAX / 2) + sizeof(struct arena_chunk);
    arena->size += whole;
    struct arena_chunk *chunk = is_large(arena->size) ? map_uninherited(whole) : malloc(whole);
    if (!chunk)
        arena_out_of_memory();
    *chunk = (struct arena_chunk){arena->chunks, is_large(arena->size) ? whole : 0};
    arena->chunks = chunk;
    return chunk->bytes;
}

// Memory is zeroed only as it is handed out, so that pages which are never used are never touched.
void *arena_alloc(struct arena *arena, size_t count, size_t size)
{
    size_t bytes = 0;
    if (__builtin_mul_overflow(count, size, &bytes))
        bytes = SIZE_MAX;
    if (!ARENA_CHUNK_BYTES || is_large(bytes)) {
        void *own = chunk_add(arena, bytes);
        return is_large(bytes) ? own : memset(own, 0, bytes);
    }
    bytes = (MAX(bytes, 1) + alignof(max_align_t) - 1) & ~(alignof(max_align_t) - 1);
    if (bytes > arena->room) {
        // Most arenas are short-lived and tiny, so chunks start small and grow with the arena.
        const size_t grown = MIN(arena->size, 8 * (size_t)INHERITED_BYTES);
        const size_t usual = MAX(ARENA_CHUNK_BYTES, grown);
        arena->room = MAX(bytes, usual);
        arena->next = chunk_add(arena, arena->room);
    }
    arena->next += bytes;
    arena->room -= bytes;
    return memset(arena->next - bytes, 0, bytes);
}

void arena_free(struct arena *arena)
{
    for (struct arena_chunk *chunk = arena->chunks, *next; chunk; chunk = next) {
        next = chunk->next;
        if (chunk->mapped_bytes)
            munmap(chunk, chunk->mapped_bytes);
        else
            free(chunk);
    }
    *arena = (struct arena){0};
}

void arena_let_inherit(const struct arena *arena)
{
    for (struct arena_chunk *chunk = arena->chunks; chunk; chunk = chunk->next)
        if (chunk->mapped_bytes)
            madvise(chunk, chunk->mapped_bytes, MADV_DOFORK);
}

void *arena_copy(struct arena *arena, const void *items, size_t count, size_t size)
{
    void *copy = arena_alloc(arena, count, size);
    return count ? memcpy(copy, items, count * size) : copy;
}

char *arena_strndup(struct arena *arena, const char *text, size_t length)
{
    return memcpy(arena_alloc(arena, length + 1, 1), text, length);
}

char *arena_strdup(struct arena *arena, const char *text)
{
    return arena_strndup(arena, text, strlen(text));
}

char *arena_vprintf(struct arena *arena, const char *format, va_list arguments)
{
    va_list again;
    va_copy(again, arguments);
    const int length = vsnprintf(NULL, 0, format, again);
    va_end(again);
    const size_t size = (length > 0 ? (size_t)length : 0) + 1;
    char *text = arena_alloc(arena, size, 1);
    vsnprintf(text, size, format, arguments);
    return text;
}

char *arena_printf(struct arena *arena, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    char *text = arena_vprintf(arena, format, arguments);
    va_end(arguments);
    return text;
}

void *arena_grow(struct arena *arena, void *items, size_t count, size_t *capacity, size_t size)
{
    if (count < *capacity)
        return items;
    *capacity = count ? count * 2 : 1;
    void *larger = arena_alloc(arena, *capacity, size);
    return count ? memcpy(larger, items, count * size) : larger;
}
