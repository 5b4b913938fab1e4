// Memory that is released all at once, and growable arrays (VEC) in it. Allocation never fails, memory comes
// zeroed, and nothing is freed by itself. A forked child inherits only an arena's first 128 KiB or so, so
// what it must read belongs in a small arena.
#pragma once

#include <stdarg.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <stdlib.h>

#define LENGTH(array) (sizeof(array) / sizeof((array)[0]))
#define PRINTF_LIKE(string, first) __attribute__((format(printf, string, first)))

// An index that names nothing.
#define NO_INDEX SIZE_MAX

// A zeroed arena is empty and ready.
struct arena {
    struct arena_chunk *chunks;
    char *next;
    size_t room, size;
};

// Zeroed memory. Ends the process with xstat's failure status if there is none.
void *arena_alloc(struct arena *arena, size_t count, size_t size) __attribute__((returns_nonnull));
_Noreturn void arena_out_of_memory(void);
void arena_free(struct arena *arena);
void arena_let_inherit(const struct arena *arena); // all that it holds by now
void *arena_copy(struct arena *arena, const void *items, size_t count, size_t size);
char *arena_strdup(struct arena *arena, const char *text);
char *arena_strndup(struct arena *arena, const char *text, size_t length);
char *arena_printf(struct arena *arena, const char *format, ...) PRINTF_LIKE(2, 3);
char *arena_vprintf(struct arena *arena, const char *format, va_list arguments) PRINTF_LIKE(2, 0);
void *arena_grow(struct arena *arena, void *items, size_t count, size_t *capacity, size_t size)
    __attribute__((returns_nonnull));

#define arena_array(arena, type, count) ((type *)arena_alloc(arena, count, sizeof(type)))
#define arena_new(arena, type) arena_array(arena, type, 1)

#define VEC(type)                                                                                            \
    struct {                                                                                                 \
        type *items;                                                                                         \
        size_t count, capacity;                                                                              \
    }

// The item is evaluated first, so it may read the vector. Pushing moves the items.
#define vec_push(arena, vec, ...)                                                                            \
    do {                                                                                                     \
        __typeof__(*(vec)->items) pushed_ = __VA_ARGS__;                                                     \
        (vec)->items = arena_grow(arena, (vec)->items, (vec)->count, &(vec)->capacity, sizeof pushed_);      \
        (vec)->items[(vec)->count++] = pushed_;                                                              \
    } while (0)

#define vec_each(item, vec)                                                                                  \
    for (__auto_type item = (vec)->items; (vec)->count && item < (vec)->items + (vec)->count; item++)

#define vec_last(vec) (&(vec)->items[(vec)->count - 1])

#define vec_sort(vec, compare)                                                                               \
    ((vec)->count > 1 ? qsort((vec)->items, (vec)->count, sizeof *(vec)->items, compare) : (void)0)

// -1, 0 or 1, for comparison functions.
#define ORDER(a, b) (((a) > (b)) - ((a) < (b)))

typedef VEC(const char *) string_vec;
typedef VEC(size_t) index_vec;
typedef VEC(int) int_vec;
typedef VEC(double) double_vec;
