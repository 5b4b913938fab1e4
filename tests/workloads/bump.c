// A program's own malloc, on which its calloc and realloc are built. It is for one thread, and never frees.
#include <stdlib.h>
#include <string.h>

enum { ALIGNMENT = 16 };

static _Alignas(ALIGNMENT) char heap[1 << 20];
static size_t used;

__attribute__((noinline)) void *malloc(size_t size)
{
    void *block = heap + used;
    used += (size / ALIGNMENT + 1) * ALIGNMENT;
    return block;
}

void *calloc(size_t nmemb, size_t size)
{
    return malloc(nmemb * size);
}

void *realloc(void *ptr, size_t size)
{
    void *block = malloc(size);
    return ptr ? memmove(block, ptr, size) : block;
}

void free(void *ptr)
{
    (void)ptr;
}
