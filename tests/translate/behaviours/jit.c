// Code that is generated while other threads run.
#include <stdatomic.h>
#include <stdint.h>
#include <sys/mman.h>
#include <sys/socket.h>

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

// A change to the second page alone, of an instruction that other code runs on into.
BEHAVIOUR(straddling, "jit-across-pages", 0)
{
    unsigned char *code = map_code(8192), *second = code + 4096;
    memset(second - 5, 0x90, 3); // nop
    for (long value = 1; value <= 2; value++) {
        REQUIRE(mprotect(second, 4096, PROT_READ | PROT_WRITE) == 0);
        if (value == 1)
            put_function(second - 2, value);
        memcpy(second, &value, sizeof value);
        REQUIRE(mprotect(value == 1 ? code : second, value == 1 ? 8192 : 4096, PROT_READ | PROT_EXEC) == 0);
        SHOW(((generated *)(second - 5))());
    }
}

static void warm(generated *function)
{
    for (int i = 0; i < 100000; i++)
        function();
}

// These calls have taken what they return by the time that they write it.
BEHAVIOUR(written_by_kernel, "jit-results-beside-code", 0)
{
    unsigned char *code = map_code(4096);
    generated *function = put_function(code, 1);
    int *status = (int *)(code + 1024), ends[2];
    const pid_t child = fork();
    if (child == 0)
        _exit(7);
    warm(function);
    SHOW(wait(status) == child);
    SHOW(*status);
    REQUIRE(socketpair(AF_UNIX, SOCK_DGRAM, 0, ends) == 0);
    REQUIRE(write(ends[0], "a", 1) == 1 && write(ends[0], "b", 1) == 1);
    warm(function);
    SHOW(recvmsg(ends[1], &(struct msghdr){.msg_iov = &(struct iovec){status, 1}, .msg_iovlen = 1}, 0));
    SHOW(*(char *)status);
}

BEHAVIOUR(private_file, "jit-file-written-later", 0)
{
    unsigned char bytes[16];
    const int file = memfd_create("code", 0);
    REQUIRE(ftruncate(file, 4096) == 0);
    generated *function = mmap(NULL, 4096, PROT_READ | PROT_EXEC, MAP_PRIVATE, file, 0);
    for (long value = 1; value <= 2; value++) {
        put_function(bytes, value);
        REQUIRE(pwrite(file, bytes, 11, 0) == 11);
        SHOW(function());
    }
}

// As PHP's does, to reach its own code with short branches.
BEHAVIOUR(near_program, "jit-in-a-gap-near-the-program", 0)
{
    const unsigned long own = (unsigned long)map_code, wanted = 16UL * CHUNK;
    unsigned long start = 0, end = 0, gap = 0;
    char line[512], *rest = NULL;
    FILE *maps = fopen("/proc/self/maps", "re");
    for (; fgets(line, sizeof line, maps); end = strtoul(rest + 1, NULL, 16)) {
        start = strtoul(line, &rest, 16);
        if (start - end > 2 * wanted && (!gap || start <= own))
            gap = start - 2 * wanted;
    }
    fclose(maps);
    if (!gap)
        abort();
    void *place = (void *)gap; // NOLINT(performance-no-int-to-ptr)
    REQUIRE(mmap(place, wanted, RWX, MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED, -1, 0) == place);
    SHOW(put_function(place, 3)());
}
