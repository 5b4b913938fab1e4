// Usage: touchy SCENE [N]  Programs that notice a tracer, or mislead one. Each call of `target` makes 10 page
// faults. A scene that ends as it would untraced prints "finished". It has its own `getppid`.
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <linux/io_uring.h>
#include <netinet/in.h>
#include <pthread.h>
#include <signal.h>
#include <stdbool.h>
#include <stdio.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/ioctl.h>
#include <sys/sendfile.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <sys/wait.h>
#include <termios.h>
#include <time.h>
#include <ucontext.h>

#include "known.h"

enum { STACK_BYTES = 1 << 16 };

static long n;
static char **arguments;
static void (*callee)(void);
static volatile sig_atomic_t handled;
static ucontext_t home, away;
static pthread_barrier_t all_called;

STAYS_A_FUNCTION pid_t getppid(void)
{
    return 1;
}

STAYS_A_FUNCTION static void target(void)
{
    volatile char *memory = map_pages(10);
    touch_pages(memory, 10, getpagesize());
    if (callee)
        callee();
    munmap((void *)memory, 11 * (size_t)getpagesize());
}

static void on_signal(int number)
{
    handled = number;
}

static bool own_function(void)
{
    for (long i = 0; i < n; i++)
        getppid();
    return true;
}

static bool repeat(void)
{
    puts("started");
    fflush(stdout);
    for (long i = 0; i < n; i++)
        target();
    return true;
}

static void print_all(char **words)
{
    while (*words)
        puts(*words++);
}

// Prints what an exec sets.
static bool identity(void)
{
    FILE *status = fopen("/proc/self/status", "r");
    if (!status)
        return false;
    for (char line[256]; fgets(line, sizeof line, status);)
        if (strstr(line, "Name:") || strstr(line, "Uid:") || strstr(line, "Gid:") || strstr(line, "CapPrm:"))
            fputs(line, stdout);
    print_all(arguments);
    print_all(environ);
    return fclose(status) == 0;
}

static bool own_trap(void)
{
    sigset_t trap, after;
    sigemptyset(&trap);
    sigaddset(&trap, SIGTRAP);
    signal(SIGTRAP, on_signal);
    sigprocmask(SIG_BLOCK, &trap, NULL);
    target();
    dlopen("libm.so.6", RTLD_NOW);
    sigprocmask(SIG_UNBLOCK, &trap, &after);
    raise(SIGTRAP);
    return sigismember(&after, SIGTRAP) && handled == SIGTRAP;
}

// Sends its parent a signal that is ignored by default, every 10 ms.
static pid_t pester(void)
{
    const pid_t parent = getpid(), child = fork();
    while (!child && usleep(10000) == 0 && kill(parent, SIGWINCH) == 0)
        continue;
    if (!child)
        _exit(0);
    return child;
}

// True also where io_uring is disabled.
static bool ring_times_out(void)
{
    struct io_uring_params parameters = {0};
    const long ring = syscall(SYS_io_uring_setup, 1, &parameters);
    if (ring < 0 || !(parameters.features & IORING_FEAT_EXT_ARG))
        return true;
    const struct timespec time = {.tv_nsec = 100000000};
    const struct io_uring_getevents_arg wait = {.ts = (uintptr_t)&time};
    const unsigned flags = IORING_ENTER_GETEVENTS | IORING_ENTER_EXT_ARG;
    return syscall(SYS_io_uring_enter, ring, 0, 1, flags, &wait, sizeof wait) < 0 && errno == ETIME;
}

static bool socket_times_out(void)
{
    const struct timeval time = {.tv_usec = 100000};
    int ends[2], pipe_ends[2];
    char byte = 0;
    if (socketpair(AF_UNIX, SOCK_STREAM, 0, ends) < 0 || pipe(pipe_ends) < 0)
        return false;
    setsockopt(ends[0], SOL_SOCKET, SO_RCVTIMEO, &time, sizeof time);
    setsockopt(ends[0], SOL_SOCKET, SO_SNDTIMEO, &time, sizeof time);
    if (read(ends[0], &byte, 1) >= 0 || errno != EAGAIN)
        return false;
    if (splice(ends[0], NULL, pipe_ends[1], NULL, 1, 0) >= 0 || errno != EAGAIN)
        return false;
    while (write(ends[0], &byte, 1) == 1)
        continue;
    if (errno != EAGAIN || write(pipe_ends[1], &byte, 1) != 1)
        return false;
    return splice(pipe_ends[0], NULL, ends[0], NULL, 1, 0) < 0 && errno == EAGAIN;
}

// True also where there are no terminals.
static bool terminal_times_out(void)
{
    const int master = posix_openpt(O_RDWR | O_NOCTTY);
    if (master < 0 || unlockpt(master) < 0)
        return true;
    const int terminal = ioctl(master, TIOCGPTPEER, O_RDWR | O_NOCTTY);
    const struct termios settings = {.c_cflag = CREAD | CS8 | B9600, .c_cc[VTIME] = 1};
    char byte = 0;
    return tcsetattr(terminal, TCSANOW, &settings) == 0 && read(terminal, &byte, 1) == 0;
}

// A wait of N ms gets ignored signals at 5% and 90% of it, and input at 150%, which it must not live to see.
static bool late_input(void)
{
    const int poller = epoll_create1(0);
    const pid_t parent = getpid();
    struct epoll_event event = {.events = EPOLLIN};
    int ends[2];
    target();
    if (pipe(ends) < 0 || epoll_ctl(poller, EPOLL_CTL_ADD, ends[0], &event) < 0)
        return false;
    if (!fork()) {
        usleep((unsigned)n * 50), kill(parent, SIGWINCH);
        usleep((unsigned)n * 850), kill(parent, SIGWINCH);
        usleep((unsigned)n * 600), _exit(write(ends[1], "", 1) != 1);
    }
    return epoll_wait(poller, &event, 1, (int)n) == 0 && wait(NULL) > 0;
}

static bool waits(void)
{
    const int poller = epoll_create1(0);
    struct epoll_event event;
    sigset_t none;
    sigemptyset(&none);
    target();
    const pid_t child = pester();
    bool is_right = epoll_wait(poller, &event, 1, 100) == 0;
    is_right &= sigtimedwait(&none, NULL, &(struct timespec){.tv_nsec = 100000000}) < 0 && errno == EAGAIN;
    is_right &= socket_times_out();
    is_right &= terminal_times_out();
    is_right &= ring_times_out();
    signal(SIGWINCH, on_signal);
    is_right &= epoll_wait(poller, &event, 1, 10000) < 0 && errno == EINTR;
    kill(child, SIGKILL);
    return is_right && wait(NULL) == child;
}

enum { LOAD_BYTES = 1 << 20, PORTION_BYTES = LOAD_BYTES / 16 };
static char load[LOAD_BYTES], arrived[LOAD_BYTES];

static struct msghdr in_parts(void *bytes)
{
    static struct iovec parts[4];
    const size_t sizes[] = {5, LOAD_BYTES / 2, 0, LOAD_BYTES / 2 - 5};
    for (size_t i = 0, at = 0; i < 4; at += sizes[i++])
        parts[i] = (struct iovec){(char *)bytes + at, sizes[i]};
    return (struct msghdr){.msg_iov = parts, .msg_iovlen = 4};
}

enum way { WRITE, WRITEV, SEND, SENDMSG, SENDFILE, SPLICE, RECV, RECVMSG, WAYS };

// The load, in a file or in a pipe that stays open.
static int source_for(enum way way)
{
    int ends[2] = {-1, -1};
    if (way == SENDFILE)
        ends[0] = ends[1] = memfd_create("load", 0);
    else if (pipe(ends) == 0)
        fcntl(ends[1], F_SETPIPE_SZ, LOAD_BYTES);
    return write(ends[1], load, LOAD_BYTES) == LOAD_BYTES ? ends[0] : -1;
}

static ssize_t move_load(enum way way, int fd)
{
    struct msghdr message = in_parts(way == RECVMSG ? arrived : load);
    switch (way) {
    case WRITE:
        return write(fd, load, LOAD_BYTES);
    case WRITEV:
        return writev(fd, message.msg_iov, (int)message.msg_iovlen);
    case SEND:
        return send(fd, load, LOAD_BYTES, 0);
    case SENDMSG:
        return sendmsg(fd, &message, 0);
    case SENDFILE:
        return sendfile(fd, source_for(way), &(off_t){0}, LOAD_BYTES);
    case SPLICE:
        return splice(source_for(way), NULL, fd, NULL, 2L * LOAD_BYTES, 0);
    case RECV:
        return recv(fd, arrived, LOAD_BYTES, MSG_WAITALL);
    default:
        return recvmsg(fd, &message, MSG_WAITALL);
    }
}

// The other end. It sends an ignored signal before each portion.
static bool serve_slowly(int fd, bool sends, pid_t peer)
{
    for (ssize_t done = 0, bytes = 0; done < LOAD_BYTES; done += bytes) {
        usleep(2000);
        kill(peer, SIGWINCH);
        const size_t size = (size_t)(LOAD_BYTES - done < PORTION_BYTES ? LOAD_BYTES - done : PORTION_BYTES);
        bytes = sends ? write(fd, load + done, size) : read(fd, arrived + done, size);
        if (bytes <= 0)
            return false;
    }
    return sends || memcmp(arrived, load, LOAD_BYTES) == 0;
}

static void show_transfer(enum way way, bool is_pipe)
{
    const pid_t parent = getpid();
    int ends[2], status = 0;
    if ((is_pipe ? pipe(ends) : socketpair(AF_UNIX, SOCK_STREAM, 0, ends)) < 0)
        exit(1);
    memset(arrived, 0, LOAD_BYTES);
    if (!fork())
        close(ends[1]), _exit(!serve_slowly(ends[0], way >= RECV, parent));
    close(ends[0]);
    const ssize_t bytes = move_load(way, ends[1]);
    close(ends[1]);
    wait(&status);
    printf("way %d: %zd bytes, status %d, received %d\n", way, bytes, status,
           !memcmp(arrived, load, LOAD_BYTES));
}

static bool transfers(void)
{
    target();
    for (size_t i = 0; i < LOAD_BYTES; i++)
        load[i] = (char)(i % 251);
    show_transfer(WRITE, true);
    show_transfer(WRITEV, true);
    for (enum way way = 0; way < WAYS; way++)
        show_transfer(way, false);
    return true;
}

static bool connect_by_tcp(int ends[2])
{
    struct sockaddr_in address = {.sin_family = AF_INET, .sin_addr = {htonl(INADDR_LOOPBACK)}};
    struct sockaddr *name = (struct sockaddr *)&address;
    const int listener = socket(AF_INET, SOCK_STREAM, 0);
    if (listener < 0 || bind(listener, name, sizeof address) < 0 || listen(listener, 1) < 0)
        return false;
    getsockname(listener, name, &(socklen_t){sizeof address});
    ends[1] = socket(AF_INET, SOCK_STREAM, 0);
    if (ends[1] < 0 || connect(ends[1], name, sizeof address) < 0)
        return false;
    setsockopt(ends[1], SOL_SOCKET, SO_SNDBUF, &(int){PORTION_BYTES}, sizeof(int));
    ends[0] = accept(listener, NULL, NULL);
    return ends[0] >= 0;
}

// A write that nobody reads gets ignored signals, and then `last`, or with 0 its reader goes.
static void show_broken_write(const int ends[2], int last)
{
    const pid_t parent = getpid();
    if (!fork()) {
        recv(ends[0], arrived, 1, MSG_PEEK);
        for (int i = 0; i < 5; i++)
            usleep(10000), kill(parent, SIGWINCH);
        usleep(10000), kill(parent, last);
        _exit(0);
    }
    if (!last)
        close(ends[0]);
    const ssize_t bytes = write(ends[1], load, LOAD_BYTES);
    const int next_error = !last && write(ends[1], load, 1) < 0 ? errno : 0;
    printf("short %d, next error %d, signal %d\n", bytes > 0 && bytes < LOAD_BYTES, next_error, handled);
    handled = 0;
    wait(NULL);
}

static bool broken_transfers(void)
{
    int ends[2];
    target();
    signal(SIGUSR1, on_signal);
    signal(SIGPIPE, on_signal);
    if (socketpair(AF_UNIX, SOCK_STREAM, 0, ends) < 0)
        return false;
    show_broken_write(ends, SIGUSR1);
    if (connect_by_tcp(ends))
        show_broken_write(ends, 0);
    if (socketpair(AF_UNIX, SOCK_STREAM, 0, ends) < 0)
        return false;
    setsockopt(ends[1], SOL_SOCKET, SO_SNDTIMEO, &(struct timeval){.tv_usec = 100000},
               sizeof(struct timeval));
    const pid_t child = pester();
    printf("%zd bytes until the timeout\n", write(ends[1], load, LOAD_BYTES));
    kill(child, SIGKILL);
    return wait(NULL) == child;
}

static void *call_and_wait(void *unused)
{
    target();
    pthread_barrier_wait(&all_called);
    return unused;
}

static bool pool(void)
{
    pthread_t thread;
    pthread_barrier_init(&all_called, NULL, (unsigned)n + 1);
    for (long i = 0; i < n; i++)
        if (pthread_create(&thread, NULL, call_and_wait, NULL))
            return false;
    pthread_barrier_wait(&all_called);
    return true;
}

// Uses N ms of CPU time, nearly all in user space.
static void *burn(void *unused)
{
    for (struct timespec used = {0}; used.tv_sec * 1000 + used.tv_nsec / 1000000 < n;) {
        run_instructions(1000000);
        clock_gettime(CLOCK_THREAD_CPUTIME_ID, &used);
    }
    return unused;
}

static void burn_in_thread(void)
{
    pthread_t thread;
    pthread_create(&thread, NULL, burn, NULL);
    pthread_join(thread, NULL);
}

static void burn_in_child(void)
{
    if (!fork())
        burn(NULL), _exit(0);
    wait(NULL);
}

static bool delegate(void)
{
    callee = burn_in_thread;
    target();
    callee = burn_in_child;
    target();
    return true;
}

static bool orphan(void)
{
    int ends[2];
    char byte = 0;
    if (pipe(ends) < 0)
        return false;
    if (!fork()) {
        if (!fork())
            burn(NULL);
        _exit(0);
    }
    close(ends[1]);
    return wait(NULL) > 0 && read(ends[0], &byte, 1) == 0 && usleep(200000) == 0;
}

static void yield(void)
{
    swapcontext(&away, &home);
}

// One call of `target`, in the middle of which its thread makes N faults for something else.
static bool suspend_on(void *stack)
{
    callee = yield;
    getcontext(&away);
    away.uc_stack = (stack_t){.ss_sp = stack, .ss_size = STACK_BYTES};
    away.uc_link = &home;
    makecontext(&away, target, 0);
    swapcontext(&home, &away);
    touch_pages(map_pages(n), n, getpagesize());
    return swapcontext(&home, &away) == 0;
}

static bool coroutine(void)
{
    static char stack[STACK_BYTES];
    return suspend_on(stack);
}

static bool coroutine_on_stack(void)
{
    char stack[STACK_BYTES];
    return suspend_on(stack);
}

int main(int argc, char **argv)
{
    static const struct {
        const char *name;
        bool (*play)(void);
    } scenes[] = {{"own-function", own_function},
                  {"repeat", repeat},
                  {"identity", identity},
                  {"own-trap", own_trap},
                  {"waits", waits},
                  {"transfers", transfers},
                  {"broken-transfers", broken_transfers},
                  {"late-input", late_input},
                  {"pool", pool},
                  {"delegate", delegate},
                  {"orphan", orphan},
                  {"coroutine", coroutine},
                  {"coroutine-on-stack", coroutine_on_stack}};
    arguments = argv;
    n = argc > 2 ? strtol(argv[2], NULL, 10) : 0;
    for (size_t i = 0; argc > 1 && i < sizeof scenes / sizeof *scenes; i++)
        if (strcmp(argv[1], scenes[i].name) == 0 && scenes[i].play())
            return puts("finished") < 0;
    return 1;
}
