// The runner has no C library: it shares its threads, their TLS and their errno with a program that has one
// of its own. This is the little that it needs in place of one. A system call returns -errno on failure.
#pragma once

#include <errno.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>
#include <sys/param.h>
#include <sys/syscall.h>

#define LENGTH(array) (sizeof(array) / sizeof(array)[0])
#define PAGE UINT64_C(4096)

static inline int64_t system_call(uint64_t number, uint64_t a, uint64_t b, uint64_t c, uint64_t d, uint64_t e,
                                  uint64_t f)
{
    register uint64_t r10 __asm__("r10") = d, r8 __asm__("r8") = e, r9 __asm__("r9") = f;
    int64_t result = 0;
    __asm__ volatile("syscall"
                     : "=a"(result)
                     : "a"(number), "D"(a), "S"(b), "d"(c), "r"(r10), "r"(r8), "r"(r9)
                     : "rcx", "r11", "memory");
    return result;
}

// SYSTEM(close, fd): any arguments, up to six.
#define SYSTEM(...) SYSTEM_PADDED(__VA_ARGS__, 0, 0, 0, 0, 0, 0, 0)
#define SYSTEM_PADDED(name, a, b, c, d, e, f, ...)                                                           \
    system_call(SYS_##name, (uint64_t)(a), (uint64_t)(b), (uint64_t)(c), (uint64_t)(d), (uint64_t)(e),       \
                (uint64_t)(f))

// The program's addresses are numbers to the runner. This is the one place where they become pointers.
static inline void *pointer_to(uint64_t address)
{
    return (void *)address; // NOLINT(performance-no-int-to-ptr)
}

static inline uint64_t round_down(uint64_t value, uint64_t power_of_two)
{
    return value & -power_of_two;
}

static inline uint64_t round_up(uint64_t value, uint64_t power_of_two)
{
    return round_down(value + power_of_two - 1, power_of_two);
}

static inline bool fits_32_bits(int64_t value)
{
    return value == (int32_t)value;
}

#define LOAD(place) __atomic_load_n(&(place), __ATOMIC_ACQUIRE)
#define STORE(place, value) __atomic_store_n(&(place), value, __ATOMIC_RELEASE)

// Changes a place from `expected` to `value`, if no one else has changed it.
#define REPLACE(place, expected, value) __sync_bool_compare_and_swap(&(place), expected, value)

// Freestanding code is not told that these mean what they always do, and would call them for eight bytes.
#define memcpy __builtin_memcpy
#define memset __builtin_memset

bool string_equal(const char *left, const char *right);
bool string_starts_with(const char *text, const char *start);
const char *string_basename(const char *path);

// These add to the string in a buffer of `size` bytes, as much as fits.
void string_append(char *buffer, size_t size, const char *text);
void string_append_number(char *buffer, size_t size, uint64_t number, unsigned base);

// Reads a decimal number, and moves past it and the character that ends it.
uint64_t string_take_number(const char **text);

// The path under /proc that leads to a descriptor's file.
struct fd_link {
    char path[40];
};

struct fd_link fd_link_of(int fd);
