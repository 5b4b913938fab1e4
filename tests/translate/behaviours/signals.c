// Delivery, masks and restarting of signals.
#include <poll.h>
#include <setjmp.h>
#include <stdatomic.h>
#include <sys/epoll.h>
#include <sys/resource.h>
#include <sys/time.h>
#include <xmmintrin.h>

#include "behaviours.h"

static atomic_long deliveries;
static sigjmp_buf landing;
static char alternate[1 << 16];
static int ends[2];

static void show_mask(const char *when)
{
    unsigned long mask = 0;
    syscall(SYS_rt_sigprocmask, SIG_BLOCK, NULL, &mask, sizeof mask);
    printf("mask %s: %lx\n", when, mask);
}

static void describe(int number, siginfo_t *info, void *context)
{
    stack_t stack;
    sigaltstack(NULL, &stack);
    const ucontext_t *saved = context;
    printf("signal %d, code %d, value %d, stack flags %x, on it %d, saved mask %lx, saved stack of %zu\n",
           number, info->si_code, info->si_code == SI_QUEUE ? info->si_value.sival_int : 0, stack.ss_flags,
           (size_t)&stack - (size_t)alternate < sizeof alternate, *(const unsigned long *)&saved->uc_sigmask,
           saved->uc_stack.ss_size);
    show_mask("in the handler");
    work();
}

static void set_alternate_stack(int flags)
{
    REQUIRE(sigaltstack(&(stack_t){alternate, flags, sizeof alternate}, NULL) == 0);
}

BEHAVIOUR(alternate_stack, "signal-sigaltstack", 5)
{
    enum { DISARMS_ITSELF = -0x7fffffff - 1 };
    handle(SIGUSR1, describe, SA_ONSTACK);
    handle(SIGUSR2, describe, 0);
    raise(SIGUSR1);
    set_alternate_stack(0);
    raise(SIGUSR1);
    raise(SIGUSR2);
    set_alternate_stack(DISARMS_ITSELF);
    raise(SIGUSR1);
    SHOW(sigaltstack(&(stack_t){alternate, 0, 100}, NULL) < 0 ? errno : 0);
    set_alternate_stack(SS_DISABLE);
    raise(SIGUSR1);
}

static void escape(int number, siginfo_t *info, void *context)
{
    (void)info, (void)context;
    siglongjmp(landing, number);
}

__attribute__((noinline)) static void overflow(const volatile char *above)
{
    volatile char frame[500];
    frame[0] = *above;
    if (frame[0])
        overflow(frame);
    frame[1] = 0;
}

BEHAVIOUR(overflows, "signal-stack-overflow", 0)
{
    setrlimit(RLIMIT_STACK, &(struct rlimit){8 << 20, 8 << 20});
    set_alternate_stack(0);
    handle(SIGSEGV, escape, SA_ONSTACK);
    for (volatile int i = 0; i < 2; i++) {
        if (!sigsetjmp(landing, 1))
            overflow("x");
        puts("recovered");
    }
    handle(SIGSEGV, escape, 0); // which leaves no room for a frame
    overflow("x");
}

static void set_timer(long microseconds)
{
    setitimer(ITIMER_REAL, &(struct itimerval){{0, microseconds}, {0, microseconds}}, NULL);
}

static void write_at_third(int number, siginfo_t *info, void *context)
{
    (void)number, (void)info, (void)context;
    if (++deliveries == 3)
        REQUIRE(write(ends[1], "x", 1) == 1);
}

BEHAVIOUR(restarted, "signal-restart", 0)
{
    char byte = 0;
    REQUIRE(pipe(ends) == 0);
    handle(SIGALRM, write_at_third, SA_RESTART);
    set_timer(2000);
    SHOW(read(ends[0], &byte, 1));
    SHOW(poll(NULL, 0, 30000) < 0 ? errno : 0);
    struct timespec left = {0};
    SHOW(nanosleep(&(struct timespec){30, 0}, &left) < 0 ? errno : 0);
    SHOW(left.tv_sec > 10);
    handle(SIGALRM, write_at_third, 0);
    SHOW(read(ends[0], &byte, 1) < 0 ? errno : 0);
    set_timer(0);
}

static void write_byte(int number, siginfo_t *info, void *context)
{
    (void)number, (void)info, (void)context;
    REQUIRE(write(ends[1], "x", 1) == 1);
}

// If a signal that comes just before a system call were held back until after it, this would hang.
BEHAVIOUR(racing, "signal-just-before-blocking", 0)
{
    char byte = 0;
    REQUIRE(pipe(ends) == 0);
    handle(SIGALRM, write_byte, SA_RESTART);
    for (int i = 0; i < 2000; i++) {
        setitimer(ITIMER_REAL, &(struct itimerval){.it_value = {0, 1 + i % 20}}, NULL);
        for (volatile int turn = 0; turn < i * 3; turn++)
            continue;
        REQUIRE(read(ends[0], &byte, 1) == 1);
    }
}

BEHAVIOUR(suspended, "signal-temporary-masks", 4)
{
    handle(SIGUSR1, describe, SA_RESTART);
    mask_one(SIG_SETMASK, SIGUSR2);
    mask_one(SIG_BLOCK, SIGHUP);
    const sigset_t during = mask_one(SIG_SETMASK, SIGUSR1);
    raise(SIGUSR1);
    SHOW(sigsuspend(&during) < 0 ? errno : 0);
    raise(SIGUSR1);
    SHOW(ppoll(NULL, 0, NULL, &during) < 0 ? errno : 0);
    raise(SIGUSR1);
    SHOW(pselect(0, NULL, NULL, NULL, NULL, &during) < 0 ? errno : 0);
    raise(SIGUSR1);
    SHOW(epoll_pwait(epoll_create1(0), &(struct epoll_event){0}, 1, -1, &during) < 0 ? errno : 0);
    show_mask("afterwards");
}

static void raise_again(int number, siginfo_t *info, void *context)
{
    const long delivery = ++deliveries;
    describe(number, info, context);
    if (delivery % 2)
        raise(number);
    printf("leaving %ld\n", delivery);
}

static void block_on_return(int number, siginfo_t *info, void *context)
{
    (void)info;
    sigaddset(&((ucontext_t *)context)->uc_sigmask, number);
}

BEHAVIOUR(flags, "signal-nodefer-resethand", 5)
{
    handle(SIGUSR1, raise_again, 0);
    raise(SIGUSR1);
    handle(SIGUSR1, raise_again, SA_NODEFER);
    raise(SIGUSR1);
    handle(SIGUSR2, block_on_return, 0);
    raise(SIGUSR2);
    handle(SIGUSR1, describe, (int)SA_RESETHAND);
    struct sigaction action;
    sigaction(SIGUSR1, NULL, &action);
    printf("flags %x, same handler %d\n", action.sa_flags, action.sa_sigaction == describe);
    raise(SIGUSR1);
    raise(SIGUSR1);
}

BEHAVIOUR(queued, "signal-queue-order", 10)
{
    sigset_t all, before;
    sigfillset(&all);
    sigprocmask(SIG_SETMASK, &all, &before);
    for (int i = 0; i < 12; i++) {
        const int number = i < 9 ? SIGRTMAX - i % 3 : SIGUSR1;
        handle(number, describe, 0);
        sigqueue(getpid(), number, (union sigval){.sival_int = i});
    }
    sigprocmask(SIG_SETMASK, &before, NULL);
}

// The engine may have its own use for any of them.
BEHAVIOUR(every, "signal-every-number", 0)
{
    for (int number = 1; number <= SIGRTMAX; number++) {
        if (number == SIGKILL || number == SIGSTOP || (number > SIGSYS && number < SIGRTMIN))
            continue;
        signal(number, SIG_IGN);
        kill(getpid(), number);
        handle(number, describe, 0);
        const sigset_t before = mask_one(SIG_BLOCK, number);
        kill(getpid(), number);
        sigset_t pending;
        sigpending(&pending);
        SHOW(sigismember(&pending, number));
        sigprocmask(SIG_SETMASK, &before, NULL);
    }
}

BEHAVIOUR(blocked_fault, "signal-fault-while-blocked", 1)
{
    handle(SIGSEGV, describe, 0);
    mask_one(SIG_BLOCK, SIGSEGV);
    work();
    __asm__ volatile("movl $0, 0");
}

BEHAVIOUR(state, "signal-state", 1)
{
    sigset_t pending;
    sigpending(&pending);
    printf("pending %lx\n", *(unsigned long *)&pending);
    show_mask("at the start");
    for (int number = 1; number <= SIGRTMAX; number++) {
        struct sigaction action;
        if (sigaction(number, NULL, &action) == 0 && (action.sa_handler != SIG_DFL || action.sa_flags))
            printf("%d: ignored %d, flags %x\n", number, action.sa_handler == SIG_IGN, action.sa_flags);
    }
    stack_t stack;
    sigaltstack(NULL, &stack);
    SHOW(stack.ss_flags);
    work();
}

BEHAVIOUR(across_exec, "signal-state-across-exec", 1)
{
    set_alternate_stack(0);
    handle(SIGUSR1, describe, 0);
    signal(SIGUSR2, SIG_IGN);
    signal(SIGBUS, SIG_IGN);
    signal(SIGSEGV, SIG_IGN);
    mask_one(SIG_BLOCK, SIGUSR1);
    mask_one(SIG_BLOCK, SIGSEGV);
    mask_one(SIG_BLOCK, SIGILL);
    raise(SIGUSR1);
    become("signal-state");
}

static void change_vectors(int number, siginfo_t *info, void *context)
{
    (void)number, (void)info;
    struct _libc_fpstate *saved = ((ucontext_t *)context)->uc_mcontext.fpregs;
    printf("mxcsr %x, saved %x, xmm7 %x\n", _mm_getcsr(), saved->mxcsr, saved->_xmm[7].element[1]);
    saved->_xmm[7].element[0] = 99;
    __asm__ volatile("vzeroall; fninit");
}

BEHAVIOUR(vectors, "signal-vector-state", 0)
{
    if (!__builtin_cpu_supports("avx"))
        skip("needs AVX");
    int lanes[8] = {1, 2, 3, 4, 5, 6, 7, 8}, number = 42;
    handle(SIGTRAP, change_vectors, 0);
    _mm_setcsr(0x7f80);
    __asm__ volatile("vmovdqu %0, %%ymm7; fildl %1; int3; fistpl %1; vmovdqu %%ymm7, %0"
                     : "+m"(lanes), "+m"(number)
                     :
                     : "xmm7");
    printf("mxcsr %x, x87 %d, lanes %d %d %d\n", _mm_getcsr(), number, lanes[0], lanes[1], lanes[7]);
}

enum { STORMERS = 4, STORM = 2000 };
static pthread_t stormers[STORMERS];
static pthread_barrier_t barrier;

static void count_delivery(int number, siginfo_t *info, void *context)
{
    (void)number, (void)info, (void)context;
    deliveries++;
}

static void *storm(void *result)
{
    double sum = 0;
    pthread_barrier_wait(&barrier);
    for (int i = 0; i < STORM; i++) {
        while (pthread_sigqueue(stormers[i % STORMERS], SIGRTMIN, (union sigval){0}) == EAGAIN)
            continue;
        char text[32];
        snprintf(text, sizeof text, "%g", i / 8.0);
        sum += strtod(text, NULL);
    }
    *(double *)result = sum;
    pthread_barrier_wait(&barrier);
    getppid(); // on whose return any that are still pending arrive
    return NULL;
}

BEHAVIOUR(storms, "signal-storm", 0)
{
    double sums[STORMERS];
    handle(SIGRTMIN, count_delivery, 0);
    pthread_barrier_init(&barrier, NULL, STORMERS);
    stormers[0] = pthread_self();
    for (int i = 1; i < STORMERS; i++)
        stormers[i] = start_thread(storm, &sums[i]);
    storm(&sums[0]);
    for (int i = 1; i < STORMERS; i++)
        pthread_join(stormers[i], NULL);
    printf("%ld delivered; %f %f %f %f\n", (long)deliveries, sums[0], sums[1], sums[2], sums[3]);
}

BEHAVIOUR(during_starts, "signal-during-clone-and-exec", 0)
{
    handle(SIGALRM, count_delivery, SA_RESTART);
    set_timer(300);
    for (int i = 0; i < 20; i++) {
        pthread_join(start_thread(work_in_thread, NULL), NULL);
        execv("/no/such/program", arguments);
        const pid_t child = fork();
        if (child == 0)
            become("work");
        show_end_of(child);
    }
    set_timer(0);
}

static void send_again(int number, siginfo_t *info, void *context)
{
    (void)context;
    signal(number, SIG_DFL);
    syscall(SYS_rt_tgsigqueueinfo, getpid(), gettid(), number, info);
}

// As crash reporters do, so that the process ends with the fault's own description.
BEHAVIOUR(sent_again, "signal-fault-sent-again", 0)
{
    const pid_t child = fork();
    if (child == 0) {
        handle(SIGILL, send_again, 0);
        __builtin_trap();
    }
    show_end_of(child);
}
