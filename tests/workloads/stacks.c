// Usage: stacks low|high resume|leave, or stacks alloca.
// `visit` does 1,000 instructions of work. It then switches from its coroutine, whose stack lies below or
// above main's frame, to main, which does a million; or it moves its own stack pointer as alloca does, and
// does 1,000 more.
#include <string.h>
#include <ucontext.h>

#include "known.h"

enum { STACK_BYTES = 1 << 16 };

static ucontext_t scheduler, coroutine;
static int switches;

STAYS_A_FUNCTION void visit(void)
{
    run_instructions(1000);
    if (switches) {
        swapcontext(&coroutine, &scheduler);
        return;
    }
#ifdef __x86_64__
    __asm__ volatile("mov %%rsp, %%rdx; lea -4096(%%rsp), %%rax; mov %%rax, %%rsp; test %%rax, %%rax; jz 1f\n"
                     "1: mov %%rdx, %%rsp" ::
                         : "rax", "rdx", "cc");
#endif
    run_instructions(1000);
}

static __attribute__((noinline)) void schedule(void *stack, int resumes)
{
    getcontext(&coroutine);
    coroutine.uc_stack = (stack_t){.ss_sp = stack, .ss_size = STACK_BYTES};
    coroutine.uc_link = &scheduler;
    makecontext(&coroutine, visit, 0);
    swapcontext(&scheduler, &coroutine);
    run_instructions(1000000);
    if (resumes)
        swapcontext(&scheduler, &coroutine);
}

int main(int argc, char **argv)
{
    static char low[STACK_BYTES];
    char high[STACK_BYTES];
    switches = argc > 2;
    if (switches)
        schedule(strcmp(argv[1], "high") == 0 ? high : low, strcmp(argv[2], "resume") == 0);
    else
        visit();
    return 0;
}
