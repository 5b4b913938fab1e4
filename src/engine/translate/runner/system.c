#include "engine/translate/runner/system.h"

// The compiler and Zydis call the first five. Their parameters are not named as in <string.h>.
// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name)
#undef memcpy
#undef memset

void *memcpy(void *to, const void *from, size_t size)
{
    void *next = to;
    __asm__ volatile("rep movsb" : "+D"(next), "+S"(from), "+c"(size) : : "memory");
    return to;
}

void *memset(void *to, int byte, size_t size)
{
    void *next = to;
    __asm__ volatile("rep stosb" : "+D"(next), "+c"(size) : "a"(byte) : "memory");
    return to;
}

void *memmove(void *to, const void *from, size_t size)
{
    uint8_t *target = to;
    const uint8_t *source = from;
    if (target <= source)
        return memcpy(to, from, size);
    for (; size >= sizeof(uint64_t); size -= sizeof(uint64_t)) {
        uint64_t word = 0;
        __builtin_memcpy(&word, source + size - sizeof word, sizeof word);
        __builtin_memcpy(target + size - sizeof word, &word, sizeof word);
    }
    while (size--)
        target[size] = source[size];
    return to;
}

int memcmp(const void *left, const void *right, size_t size)
{
    const uint8_t *a = left, *b = right;
    for (size_t i = 0; i < size; i++)
        if (a[i] != b[i])
            return a[i] - b[i];
    return 0;
}

size_t strlen(const char *text)
{
    size_t length = 0;
    while (text[length])
        length++;
    return length;
}
// NOLINTEND(readability-inconsistent-declaration-parameter-name)

bool string_equal(const char *left, const char *right)
{
    return memcmp(left, right, strlen(right) + 1) == 0;
}

bool string_starts_with(const char *text, const char *start)
{
    return memcmp(text, start, strlen(start)) == 0;
}

const char *string_basename(const char *path)
{
    const char *name = path;
    for (; *path; path++)
        if (*path == '/')
            name = path + 1;
    return name;
}

void string_append(char *buffer, size_t size, const char *text)
{
    const size_t length = strlen(buffer), used = MIN(length, size - 1),
                 added = MIN(strlen(text), size - 1 - used);
    memcpy(buffer + used, text, added);
    buffer[used + added] = '\0';
}

void string_append_number(char *buffer, size_t size, uint64_t number, unsigned base)
{
    char digits[24] = "", *first = digits + sizeof digits - 1;
    do
        *--first = "0123456789abcdef"[number % base];
    while (number /= base);
    string_append(buffer, size, first);
}

uint64_t string_take_number(const char **text)
{
    uint64_t number = 0;
    for (; **text >= '0' && **text <= '9'; ++*text)
        number = number * 10 + (uint64_t)(**text - '0');
    *text += **text != '\0';
    return number;
}

struct fd_link fd_link_of(int fd)
{
    struct fd_link link = {"/proc/thread-self/fd/"};
    string_append_number(link.path, sizeof link.path, (uint64_t)fd, 10);
    return link;
}
