// Usage: traffic MODE N. Moves known numbers of bytes in N rounds.
#include <fcntl.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/sendfile.h>
#include <sys/socket.h>
#include <sys/uio.h>
#include <sys/wait.h>
#include <unistd.h>

static char buffer[4096];

static void expect(ssize_t result, ssize_t size)
{
    if (result != size)
        abort();
}

// Writes 1,115 bytes and reads 1,340.
__attribute__((noinline)) void one_round(int file, int other)
{
    expect(write(file, buffer, 1), 1);
    expect(pwrite(file, buffer, 2, 0), 2);
    expect(writev(file, &(struct iovec){buffer, 4}, 1), 4);
    expect(pwritev(file, &(struct iovec){buffer, 8}, 1, 0), 8);
    lseek(file, 0, SEEK_SET);
    expect(read(file, buffer, 16), 16);
    expect(pread(file, buffer, 32, 0), 32);
    expect(readv(file, &(struct iovec){buffer, 64}, 1), 64);
    expect(preadv(file, &(struct iovec){buffer, 128}, 1, 0), 128);
    expect(sendfile(other, file, &(off_t){0}, 100), 100);
    expect(copy_file_range(file, &(off_t){0}, other, NULL, 1000, 0), 1000);
    expect(read(-1, buffer, 1), -1);
}

static void use_other_ways(int file)
{
    int sockets[2], ends[2];
    expect(socketpair(AF_UNIX, SOCK_STREAM, 0, sockets), 0);
    expect(pipe(ends), 0);
    expect(send(sockets[0], buffer, 10, 0), 10);
    expect(recv(sockets[1], buffer, 10, 0), 10);
    expect(splice(file, &(off_t){0}, ends[1], NULL, 10, 0), 10);
    char *mapped = mmap(NULL, sizeof buffer, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
    mapped[1] = mapped[0];
}

static void run_rounds(long rounds)
{
    const int file = memfd_create("file", 0), other = memfd_create("other", 0);
    expect(ftruncate(file, sizeof buffer), 0);
    use_other_ways(file);
    for (long i = 0; i < rounds; i++)
        one_round(file, other);
}

// A grandchild does the rounds once its parent has gone. This process ends only after it.
static void leave_to_orphan(long rounds)
{
    int ends[2];
    expect(pipe(ends), 0);
    if (fork() == 0) {
        const pid_t parent = getpid();
        if (fork() != 0)
            _exit(0);
        while (getppid() == parent)
            usleep(1000);
        run_rounds(rounds);
        _exit(0);
    }
    close(ends[1]);
    wait(NULL);
    expect(read(ends[0], buffer, 1), 0);
}

static void leave_to_ignored_child(long rounds, useconds_t delay)
{
    signal(SIGCHLD, SIG_IGN);
    if (fork() == 0) {
        usleep(delay);
        run_rounds(rounds);
        _exit(0);
    }
    wait(NULL);
}

// Says that it is ready, runs at SIGUSR1, and then makes the file "done".
static void serve(long rounds)
{
    sigset_t signals;
    sigemptyset(&signals);
    sigaddset(&signals, SIGUSR1);
    sigprocmask(SIG_BLOCK, &signals, NULL);
    expect(write(STDOUT_FILENO, "ready\n", 6), 6);
    sigwaitinfo(&signals, NULL);
    run_rounds(rounds);
    close(creat("done", 0600));
    pause();
}

int main(int argc, char **argv)
{
    if (argc != 3)
        return 2;
    const long rounds = strtol(argv[2], NULL, 10);
    if (strcmp(argv[1], "secret") == 0)
        prctl(PR_SET_DUMPABLE, 0);
    if (strcmp(argv[1], "orphan") == 0)
        leave_to_orphan(rounds);
    else if (strcmp(argv[1], "ignored") == 0)
        leave_to_ignored_child(rounds, 0);
    else if (strcmp(argv[1], "ignored-slow") == 0)
        leave_to_ignored_child(rounds, 300000);
    else if (strcmp(argv[1], "served") == 0)
        serve(rounds);
    else
        run_rounds(rounds);
    return 0;
}
