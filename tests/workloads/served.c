// A service with known counts, for probes. It prints a line, and then for each line that it reads, "VERB N",
// makes that verb's calls and prints how many listeners its semaphore has. With arguments it serves that one
// request and exits.
#define _SDT_HAS_SEMAPHORES 1 // NOLINT(bugprone-reserved-identifier,cert-dcl*): <sys/sdt.h> asks for it
#include <pthread.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/sdt.h>
#include <sys/wait.h>
#include <unistd.h>

#include "known.h"

#define SEMAPHORE __attribute__((section(".probes"))) volatile unsigned short

SEMAPHORE served_request_semaphore, served_up_semaphore;
static volatile long sink;

void in_library(volatile char *memory, long pages, long page_size);

STAYS_A_FUNCTION void handle(void)
{
    sink++;
}

static void *calls(void *count)
{
    for (long i = 0; i < *(long *)count; i++)
        handle();
    return NULL;
}

static void call(long count)
{
    calls(&count);
}

// Calls of a function that starts with an instruction that the kernel emulates, as most do.
STAYS_A_FUNCTION void framed(long count)
{
    if (count > 0)
        handle();
    sink += count;
}

static void frames(long count)
{
    while (count--)
        framed(0);
}

static void library(long count)
{
    while (count--)
        in_library(NULL, 0, 0);
}

// 4 N calls, in threads that are new.
static void threads(long count)
{
    pthread_t all[4];
    for (int i = 0; i < 4; i++)
        pthread_create(&all[i], NULL, calls, &count);
    for (int i = 0; i < 4; i++)
        pthread_join(all[i], NULL);
}

static void in_child(void (*work)(long), long count)
{
    int status = 0;
    const pid_t child = fork();
    if (child == 0) {
        work(count);
        _exit(0);
    }
    if (child < 0 || waitpid(child, &status, 0) < 0 || status)
        abort();
}

static void forks_and_calls(long count)
{
    while (count--) {
        in_child(call, 1);
        handle();
    }
}

// 2 N calls, by a child and its N children. On one CPU they hand it to each other, which is when the kernel
// swaps their events.
static void family(long count)
{
    cpu_set_t one;
    CPU_ZERO(&one);
    CPU_SET(sched_getcpu(), &one);
    sched_setaffinity(0, sizeof one, &one);
    in_child(forks_and_calls, count);
}

static void exec_and_call(long count)
{
    char number[24];
    snprintf(number, sizeof number, "%ld", count);
    execl("./served", "served", "call", number, NULL);
    abort();
}

// N calls, by a child that executes the file that is now at this program's path.
static void again(long count)
{
    in_child(exec_and_call, count);
}

// 2 N hits of served:request, at two sites, of which one asks the semaphore; and one of served:up.
static void marks(long count)
{
    while (count--) {
        DTRACE_PROBE(served, request);
        if (served_request_semaphore)
            DTRACE_PROBE1(served, request, count);
    }
    DTRACE_PROBE(served, up);
}

#ifdef __x86_64__
// Functions that start with what the kernel mistakes or refuses, and one that loops to its second
// instruction.
#define FUNCTION(name, code)                                                                                 \
    __asm__(".pushsection .text\n.globl " #name "\n.type " #name ", @function\n" #name ":\n" code            \
            "\nret\n.size " #name ", . - " #name "\n.popsection");                                           \
    long name(long *, long)

FUNCTION(starts_endbr, "endbr64\nmov %rsi, %rax\nmov $3, %ecx\n1: dec %ecx\njg 1b");
FUNCTION(starts_stepped, "mov %rsi, %rax\npush %rbx\npop %rbx");
FUNCTION(starts_locked, "lock incq (%rdi)\nmov %rsi, %rax");
FUNCTION(starts_vector, "vmovq %rsi, %xmm1\nvpor %xmm1, %xmm1, %xmm0\nvmovq %xmm0, %rax\nvzeroupper");
FUNCTION(starts_looping, "lock incq (%rdi)\n1: dec %rsi\njg 1b");
FUNCTION(starts_halted, "hlt");
FUNCTION(loops_back, "dec %rsi\njg loops_back");
FUNCTION(jumps_back, "dec %rsi\njle 1f\njmp jumps_back\n1:");

// N calls of each that can run.
static void odd(long count)
{
    long locked = 0;
    for (long i = 1; i <= count; i++) {
        if (starts_endbr(NULL, i) != i || starts_locked(&locked, i) != i || locked != i)
            abort();
        if (__builtin_cpu_supports("avx") && starts_vector(NULL, i) != i)
            abort();
        jumps_back(NULL, 3);
        starts_stepped(NULL, 0);
    }
}
#else
static void odd(long count)
{
    (void)count;
}
#endif

// Only ever inlined.
void nobody_calls(void)
{
    sink--;
}

static void serve(const char *verb, long count)
{
    static const struct {
        const char *name;
        void (*work)(long);
    } verbs[] = {{"call", call},   {"library", library}, {"threads", threads}, {"family", family},
                 {"marks", marks}, {"odd", odd},         {"frames", frames},   {"again", again}};
    for (size_t i = 0; i < sizeof verbs / sizeof *verbs; i++)
        if (strcmp(verb, verbs[i].name) == 0)
            verbs[i].work(count);
}

int main(int argc, char **argv)
{
    char line[64];
    if (argc == 3) {
        serve(argv[1], strtol(argv[2], NULL, 10));
        return 0;
    }
    setvbuf(stdout, NULL, _IONBF, 0);
    puts("ready");
    while (fgets(line, sizeof line, stdin)) {
        char *count = line + strcspn(line, " \n");
        const long number = strtol(count, NULL, 10);
        *count = '\0';
        serve(line, number);
        printf("%u\n", served_request_semaphore);
    }
    return 0;
}
