#include "live/keeper.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <pty.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/param.h>
#include <sys/socket.h>
#include <unistd.h>

#include "process/detach.h"
#include "process/fds.h"

enum {
    HELD_BYTES_MAX = KEEPER_HOLDS_MIB << 20,
    UNREAD_BYTES_MAX = 128 << 10, // more than a pseudo-terminal buffers
};

enum { SOURCE, TERMINAL, SOCKET, OWN_FDS };
enum reply { REPLY_DONE, REPLY_FULL };

struct instruction {
    bool holds;
    struct undoing undoing;
};

// The keeper's side.
struct post {
    struct pollfd fds[OWN_FDS]; // an fd is -1 once it has ended
    struct instruction instruction;
    char *bytes;
    volatile size_t *count;
};

// What a terminal that has gone cannot take is dropped.
static void write_all(const char *bytes, size_t count)
{
    while (count) {
        const ssize_t written = write(TERMINAL, bytes, count);
        if (written < 0 && errno != EAGAIN)
            return;
        if (written < 0)
            poll(&(struct pollfd){TERMINAL, POLLOUT, 0}, 1, -1);
        bytes += MAX(written, 0);
        count -= (size_t)MAX(written, 0);
    }
}

static void reply(enum reply what)
{
    send(SOCKET, &(char){(char)what}, 1, MSG_NOSIGNAL);
}

static void pass_on(struct post *post)
{
    write_all(post->bytes, *post->count);
    if (*post->count > UNREAD_BYTES_MAX)
        madvise(post->bytes, *post->count, MADV_DONTNEED);
    *post->count = 0;
}

// Returns how much there was.
static size_t take_output(struct post *post)
{
    const ssize_t count = read(SOURCE, post->bytes + *post->count, HELD_BYTES_MAX - *post->count);
    if (count == 0 || (count < 0 && errno != EAGAIN))
        post->fds[SOURCE].fd = -1;
    if (count <= 0)
        return 0;
    *post->count += (size_t)count;
    if (!post->instruction.holds)
        pass_on(post);
    else if (*post->count == HELD_BYTES_MAX)
        reply(REPLY_FULL);
    return (size_t)count;
}

// Everything that has been written by now, though writers may go on.
static void catch_up(struct post *post)
{
    pass_on(post);
    for (size_t total = 0, count = 1; count && total < UNREAD_BYTES_MAX; total += count)
        count = take_output(post);
}

// A shell that has already taken over has set modes of its own.
static void undo(const struct undoing *undoing)
{
    struct termios now;
    write_all(undoing->codes, strlen(undoing->codes));
    if (tcgetattr(TERMINAL, &now) == 0 && now.c_lflag == undoing->during.c_lflag &&
        now.c_iflag == undoing->during.c_iflag && now.c_oflag == undoing->during.c_oflag)
        tcsetattr(TERMINAL, TCSANOW, &undoing->before);
}

static void obey(struct post *post)
{
    struct instruction next = {.holds = false};
    const bool is_abandoned = recv(SOCKET, &next, sizeof next, 0) != sizeof next;
    if (is_abandoned && post->instruction.holds)
        undo(&post->instruction.undoing);
    post->instruction = next;
    if (!next.holds)
        catch_up(post);
    if (is_abandoned)
        fds_close(&post->fds[SOCKET].fd);
    else
        reply(REPLY_DONE);
}

static void be_keeper(void *held_bytes)
{
    struct post post = {
        .fds = {[SOURCE] = {SOURCE, POLLIN, 0}, [TERMINAL] = {-1, 0, 0}, [SOCKET] = {SOCKET, POLLIN, 0}},
        .bytes = mmap(NULL, HELD_BYTES_MAX, PROT_READ | PROT_WRITE,
                      MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0),
        .count = held_bytes};
    if (post.bytes == MAP_FAILED || fcntl(SOURCE, F_SETFL, O_NONBLOCK) < 0)
        return;
    while (post.fds[SOURCE].fd >= 0 || post.fds[SOCKET].fd >= 0) {
        struct pollfd awaited[OWN_FDS];
        memcpy(awaited, post.fds, sizeof awaited);
        if (*post.count == HELD_BYTES_MAX)
            awaited[SOURCE].fd = -1;
        poll(awaited, OWN_FDS, -1);
        if (awaited[SOURCE].revents)
            take_output(&post);
        if (awaited[SOCKET].revents)
            obey(&post);
    }
}

// The bytes must arrive as they were written, for the real terminal to treat as it does.
static bool open_sink(int terminal, int *source, int *sink)
{
    struct termios modes;
    struct winsize size = {0};
    if (tcgetattr(terminal, &modes) < 0)
        return false;
    modes.c_oflag &= ~(tcflag_t)OPOST;
    ioctl(terminal, TIOCGWINSZ, &size);
    return openpty(source, sink, NULL, &modes, &size) == 0 && fcntl(*sink, F_SETFD, FD_CLOEXEC) == 0;
}

bool keeper_start(int terminal, struct keeper *keeper, struct error *error)
{
    int source = -1, sockets[2] = {-1, -1};
    size_t *count = mmap(NULL, sizeof *count, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    *keeper = (struct keeper){.socket = -1, .sink = -1, .held_bytes = count};
    if (!open_sink(terminal, &source, &keeper->sink))
        return fail(error, "--live cannot open a pseudo-terminal: %m");
    const bool is_spawned =
        count != MAP_FAILED && socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, sockets) == 0 &&
        detach_helper(&(struct helper){
            .name = "live-keeper",
            .fds = (const int[]){[SOURCE] = source, [TERMINAL] = terminal, [SOCKET] = sockets[1]},
            .fd_count = OWN_FDS,
            .run = be_keeper,
            .context = count});
    keeper->socket = sockets[0];
    fds_close(&source);
    fds_close(&sockets[1]);
    if (is_spawned && keeper_release(keeper))
        return true;
    error_set(error, "--live cannot start the process that looks after the terminal");
    return remedy(error, "see whether ulimit -a allows another process, a few files and %d MiB",
                  KEEPER_HOLDS_MIB);
}

void keeper_close(struct keeper *keeper)
{
    fds_close(&keeper->sink);
    if (keeper->socket >= 0)
        keeper_abandon(keeper);
    fds_close(&keeper->socket);
}

static bool await_done(const struct keeper *keeper)
{
    char answer = REPLY_FULL;
    while (answer != REPLY_DONE)
        if (TEMP_FAILURE_RETRY(recv(keeper->socket, &answer, 1, 0)) != 1)
            return false;
    return true;
}

static bool instruct(const struct keeper *keeper, const struct instruction *instruction)
{
    return send(keeper->socket, instruction, sizeof *instruction, MSG_NOSIGNAL) > 0 && await_done(keeper);
}

bool keeper_hold(const struct keeper *keeper, const struct undoing *undoing)
{
    return instruct(keeper, &(struct instruction){.holds = true, .undoing = *undoing});
}

bool keeper_release(const struct keeper *keeper)
{
    return instruct(keeper, &(struct instruction){.holds = false});
}

void keeper_abandon(const struct keeper *keeper)
{
    shutdown(keeper->socket, SHUT_WR);
    while (await_done(keeper))
        continue;
}
