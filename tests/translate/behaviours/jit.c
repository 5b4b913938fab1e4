// Code that is generated while other threads run.
#include <stdatomic.h>
#include <stdint.h>
#include <sys/mman.h>

#include "behaviours.h"

typedef long generated(void);

enum { RWX = PROT_READ | PROT_WRITE | PROT_EXEC, CHUNK = 1 << 20 };

static atomic_bool is_done;
static generated *_Atomic published;

static unsigned char *map_code(size_t bytes)
{
    void *code = mmap(NULL, bytes, RWX, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    REQUIRE(code != MAP_FAILED);
    return code;
}

// Writes `movabs $value, %rax`, and returns its end.
static unsigned char *put_load(unsigned char *at, long value)
{
    at[0] = 0x48;
    at[1] = 0xb8;
    memcpy(at + 2, &value, sizeof value);
    return at + 10;
}

static generated *put_function(unsigned char *at, long value)
{
    *put_load(at, value) = 0xc3;
    return (generated *)at;
}

// A function of a megabyte, in blocks of 25 loads.
static generated *put_chunk(unsigned char *start, long value)
{
    unsigned char *at = start;
    while (at + 300 < start + CHUNK) {
        for (int i = 0; i < 25; i++)
            at = put_load(at, i);
        *at++ = 0xeb; // jmp to the next
        *at++ = 0;
    }
    put_function(at, value);
    return (generated *)start;
}

static void *call_published(void *unused)
{
    for (long last = 0; !is_done;) {
        const long value = published();
        REQUIRE(value >= last);
        last = value;
    }
    return unused;
}

static void *sleep_in_kernel(void *fd)
{
    char byte = 0;
    REQUIRE(read(*(int *)fd, &byte, 1) == 0);
    return NULL;
}

// Runs `size` megabytes of new code, while one thread runs in the cache and another waits to return to it.
BEHAVIOUR(churn, "churn", HELPER)
{
    int ends[2];
    REQUIRE(pipe(ends) == 0);
    published = put_function(map_code(16), 0);
    const pthread_t caller = start_thread(call_published, NULL),
                    sleeper = start_thread(sleep_in_kernel, ends);
    long sum = 0;
    for (long i = 1; i <= size; i++) {
        sum += put_chunk(map_code(CHUNK), i)();
        published = put_function(map_code(16), i);
    }
    is_done = true;
    close(ends[1]);
    pthread_join(caller, NULL);
    pthread_join(sleeper, NULL);
    SHOW(sum);
}

BEHAVIOUR(appended, "jit-appends-beside-running-code", 0)
{
    unsigned char *code = map_code(CHUNK);
    published = put_function(code, 0);
    const pthread_t caller = start_thread(call_published, NULL);
    for (long i = 1; i <= 1000; i++) {
        published = put_function(code + 16 * i, i);
        REQUIRE(published() == i);
    }
    is_done = true;
    pthread_join(caller, NULL);
}

static void *call_once(void *code)
{
    ((generated *)code)();
    return NULL;
}

// As a virtual machine stops a thread: one aligned store turns the loop that it is in into a return.
BEHAVIOUR(patched, "jit-patches-a-running-loop", 0)
{
    volatile uint16_t *code = (uint16_t *)map_code(16);
    for (int i = 0; i < 10; i++) {
        *code = 0xfeeb; // jmp .
        const pthread_t spinner = start_thread(call_once, (void *)code);
        usleep(2000);
        *code = 0xc3c3;
        pthread_join(spinner, NULL);
    }
}

static void *rewrite_own_part(void *code)
{
    for (long i = 0; i < 300; i++)
        REQUIRE(put_function(code, i)() == i);
    return NULL;
}

BEHAVIOUR(neighbours, "jit-threads-share-a-page", 0)
{
    unsigned char *code = map_code(4096);
    pthread_t threads[3];
    for (long i = 0; i < 3; i++)
        threads[i] = start_thread(rewrite_own_part, code + 1024 * i);
    for (int i = 0; i < 3; i++)
        pthread_join(threads[i], NULL);
}

BEHAVIOUR(blocked, "jit-with-signals-blocked", 0)
{
    sigset_t all;
    sigfillset(&all);
    sigprocmask(SIG_SETMASK, &all, NULL);
    rewrite_own_part(map_code(16));
}

BEHAVIOUR(forked, "jit-after-fork", 0)
{
    unsigned char *code = map_code(16);
    generated *function = put_function(code, 1);
    SHOW(function());
    const pid_t child = fork();
    if (child == 0)
        _exit((int)put_function(code, 2)());
    show_end_of(child);
    SHOW(function());
    SHOW(put_function(code, 3)());
}
