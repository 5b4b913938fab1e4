// Usage: named SCENE CALLS [SIZE]  Calls a function CALLS times; each call makes SIZE page faults, or in the
// scene "loop" runs SIZE instructions. Every scene also makes 500 faults outside the function.
#include <dlfcn.h>
#include <pthread.h>
#include <setjmp.h>
#include <stdio.h>
#include <string.h>
#include <sys/wait.h>

#include "known.h"

typedef void toucher(volatile char *memory, long pages, long page_size);

toucher in_library;
int always_inlined(int value);

volatile long total;
volatile char small, large[100];
static long calls, size;
static jmp_buf escape;

STAYS_A_FUNCTION static void inner(volatile char *memory, long pages, long page_size)
{
    touch_pages(memory, pages, page_size);
}

// Half of its faults are its callee's.
STAYS_A_FUNCTION static void target(volatile char *memory, long pages, long page_size)
{
    inner(memory, pages / 2, page_size);
    touch_pages(memory + pages / 2 * page_size, pages - pages / 2, page_size);
    total = pages;
}

// One level of recursion for each page.
STAYS_A_FUNCTION static void recursive(volatile char *memory, long pages, long page_size)
{
    if (pages > 1)
        recursive(memory + page_size, pages - 1, page_size);
    *memory = 1;
}

// NOLINTNEXTLINE(readability-non-const-parameter): it must be a toucher
STAYS_A_FUNCTION static void looping(volatile char *memory, long instructions, long page_size)
{
    (void)memory, (void)page_size;
    run_instructions(instructions);
}

STAYS_A_FUNCTION static void jumping(volatile char *memory, long pages, long page_size)
{
    touch_pages(memory, pages, page_size);
    if (total++ == 1)
        longjmp(escape, 1);
}

STAYS_A_FUNCTION static void exiting(volatile char *memory, long pages, long page_size)
{
    touch_pages(memory, pages, page_size);
    exit(0);
}

// NOLINTNEXTLINE(readability-non-const-parameter): likewise
STAYS_A_FUNCTION static void measuring(volatile char *memory, long pages, long page_size)
{
    size_t (*volatile length)(const char *) = strlen;
    (void)memory, (void)pages, (void)page_size;
    total = (long)length("text");
}

inline __attribute__((always_inline)) int always_inlined(int value)
{
    return value * 3;
}

static toucher *function = target;

static void *call_repeatedly(void *unused)
{
    for (volatile long i = 0; i < calls; i++) {
        volatile char *memory = map_pages(function == looping ? 0 : size);
        if (!setjmp(escape))
            function(memory, size, getpagesize());
    }
    return unused;
}

// Three threads and a child process each make the calls too.
static void call_everywhere(void)
{
    pthread_t threads[3];
    for (int i = 0; i < 3; i++)
        pthread_create(&threads[i], NULL, call_repeatedly, NULL);
    for (int i = 0; i < 3; i++)
        pthread_join(threads[i], NULL);
    const pid_t child = fork();
    if (child == 0)
        _exit(call_repeatedly(NULL) != NULL);
    int status = 1;
    if (child < 0 || waitpid(child, &status, 0) < 0 || status)
        abort();
}

int main(int argc, char **argv)
{
    const struct {
        const char *name;
        toucher *function;
    } scenes[] = {{"library", in_library}, {"recursive", recursive}, {"loop", looping},
                  {"longjmp", jumping},    {"exit", exiting},        {"strlen", measuring}};
    if (argc < 3)
        return 2;
    calls = strtol(argv[2], NULL, 10);
    size = argc > 3 ? strtol(argv[3], NULL, 10) : 0;
    for (size_t i = 0; i < sizeof scenes / sizeof *scenes; i++)
        function = strcmp(argv[1], scenes[i].name) == 0 ? scenes[i].function : function;
    if (strchr(argv[1], '/'))
        function = (toucher *)dlsym(dlopen(argv[1], RTLD_NOW), "in_plugin");
    touch_pages(map_pages(500), 500, getpagesize());
    small = large[0] = (char)always_inlined(argc);
    if (strcmp(argv[1], "everywhere") == 0)
        call_everywhere();
    call_repeatedly(NULL);
    return 0;
}
