// Usage: heap MODE N. Makes N rounds of allocations of known sizes. What the C library allocates for itself
// does not depend on N, so tests take the difference from a run with 0.
#include <malloc.h>
#include <pthread.h>
#include <signal.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <unistd.h>

static long rounds;
static _Thread_local void *volatile kept;
static volatile size_t too_much = SIZE_MAX / 2;

static void drop(void *block)
{
    kept = block;
    free(kept);
}

// 10 allocations, of 1,023 bytes in all.
__attribute__((noinline)) void one_round(void)
{
    void *block = NULL;
    drop(strdup(""));
    drop(malloc(2));
    drop(calloc(2, 2));
    kept = realloc(kept = NULL, 8);
    kept = realloc(kept, 16);
    drop(reallocarray(kept, 4, 8));
    if (posix_memalign(&block, 64, 64) == 0)
        drop(block);
    drop(aligned_alloc(64, 128));
    drop(memalign(64, 256));
    drop(valloc(512));
}

static void *run_rounds(void *nothing)
{
    for (long i = 0; i < rounds; i++)
        one_round();
    return nothing;
}

static void fail_rounds(void)
{
    void *block = NULL;
    for (long i = 0; i < rounds; i++) {
        drop(malloc(too_much));
        drop(calloc(too_much, too_much));
        if (posix_memalign(&block, 3, 64) == 0)
            abort();
    }
}

// In two threads, a child, and itself.
static void share_rounds(void)
{
    pthread_t threads[2];
    if (fork() == 0) {
        run_rounds(NULL);
        _exit(0);
    }
    for (size_t i = 0; i < 2; i++)
        pthread_create(&threads[i], NULL, run_rounds, NULL);
    run_rounds(NULL);
    for (size_t i = 0; i < 2; i++)
        pthread_join(threads[i], NULL);
    wait(NULL);
}

static void do_nothing(int number)
{
    (void)number;
}

int main(int argc, char **argv)
{
    if (argc != 3)
        return 2;
    rounds = strtol(argv[2], NULL, 10);
    if (strcmp(argv[1], "interrupted") == 0) {
        signal(SIGALRM, do_nothing);
        setitimer(ITIMER_REAL, &(struct itimerval){{0, 200}, {0, 200}}, NULL);
    }
    if (strcmp(argv[1], "failing") == 0)
        fail_rounds();
    else if (strcmp(argv[1], "shared") == 0)
        share_rounds();
    else
        run_rounds(NULL);
    return 0;
}
