#include "run/input.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/param.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/sysmacros.h>
#include <unistd.h>

#include "base/file_bytes.h"
#include "process/fds.h"

enum {
    KEPT_MAX_GIB = 1,
    KEPT_MAX_BYTES = KEPT_MAX_GIB << 30,
    PIPE_BYTES = 1 << 20, // the most that an unprivileged user may have, by default
    FETCH_BYTES = 64 << 10,
};

static int socket_option(int name)
{
    int value = 0;
    socklen_t size = sizeof value;
    return getsockopt(STDIN_FILENO, SOL_SOCKET, name, &value, &size) == 0 ? value : 0;
}

static enum input_kind kind_of_device(dev_t device)
{
    enum { MEMORY_DEVICES = 1, DEV_NULL = 3, DEV_ZERO = 5 };
    if (device == makedev(MEMORY_DEVICES, DEV_NULL))
        return INPUT_EMPTY;
    if (device == makedev(MEMORY_DEVICES, DEV_ZERO) || isatty(STDIN_FILENO))
        return INPUT_UNTOUCHED;
    return INPUT_DEVICE;
}

static enum input_kind kind_of_stdin(bool can_seek)
{
    struct stat status;
    if (fstat(STDIN_FILENO, &status) < 0 || S_ISDIR(status.st_mode))
        return INPUT_UNTOUCHED;
    if (S_ISCHR(status.st_mode))
        return kind_of_device(status.st_rdev);
    if (can_seek)
        return INPUT_FILE;
    if ((fcntl(STDIN_FILENO, F_GETFL) & O_ACCMODE) == O_WRONLY)
        return INPUT_UNTOUCHED;
    if (S_ISFIFO(status.st_mode))
        return INPUT_PIPE;
    if (!S_ISSOCK(status.st_mode))
        return INPUT_DEVICE;
    // A pipe can stand in for neither datagrams nor connections.
    const bool gives_bytes = socket_option(SO_TYPE) == SOCK_STREAM && !socket_option(SO_ACCEPTCONN);
    return gives_bytes ? INPUT_SOCKET : INPUT_UNTOUCHED;
}

static struct input_content content_of(int fd, off_t start, off_t end)
{
    struct input_content content = {.size = MAX(end - start, 0)};
    content.is_known = file_checksum(fd, start, MIN(content.size, KEPT_MAX_BYTES), &content.checksum);
    return content;
}

// False if the file's bytes differ from those at the last look. A hook may well write the same ones again.
static bool look_at_file(struct input *input)
{
    struct stat file;
    if (fstat(input->file_fd, &file) < 0 || !S_ISREG(file.st_mode))
        return true;
    const struct input_content before = input->content;
    if (file.st_ctim.tv_sec == input->changed.tv_sec && file.st_ctim.tv_nsec == input->changed.tv_nsec &&
        MAX(file.st_size - input->start, 0) == before.size)
        return true;
    input->changed = file.st_ctim;
    input->content = content_of(input->file_fd, input->start, file.st_size);
    if (before.size != input->content.size)
        return false;
    return !before.is_known || !input->content.is_known || before.checksum == input->content.checksum;
}

struct input input_open(bool repeats)
{
    struct input input = {.file_fd = STDIN_FILENO, .kept_fd = -1, .read_end = -1, .write_end = -1};
    if (repeats) {
        input.start = lseek(STDIN_FILENO, 0, SEEK_CUR);
        input.kind = kind_of_stdin(input.start >= 0);
        pipes_find(&input.others);
    }
    // Now, so that a hook can still drop the file from the cache.
    if (input.kind == INPUT_FILE)
        look_at_file(&input);
    return input;
}

struct input input_named(const char *path, bool repeats)
{
    return (struct input){
        .path = path, .repeats = repeats, .file_fd = -1, .kept_fd = -1, .read_end = -1, .write_end = -1};
}

void input_close(struct input *input)
{
    fds_close(&input->kept_fd);
}

bool input_is_stream(const struct input *input)
{
    return input->kind == INPUT_PIPE || input->kind == INPUT_SOCKET || input->kind == INPUT_DEVICE;
}

static ssize_t copy_from_pipe(int to, off_t offset, size_t size)
{
    int ends[2];
    if (pipe2(ends, O_CLOEXEC) < 0)
        return -1;
    ssize_t got = tee(STDIN_FILENO, ends[1], size, SPLICE_F_NONBLOCK);
    if (got > 0)
        got = splice(ends[0], NULL, to, &offset, (size_t)got, 0);
    const int cause = errno;
    close(ends[0]);
    close(ends[1]);
    errno = cause;
    return got;
}

static ssize_t read_other(const struct input *input, char *bytes, size_t size)
{
    if (input->kind == INPUT_SOCKET)
        return recv(STDIN_FILENO, bytes, size, MSG_DONTWAIT | (input->was_read ? 0 : MSG_PEEK));
    if (poll(&(struct pollfd){STDIN_FILENO, POLLIN, 0}, 1, 0) > 0)
        return read(STDIN_FILENO, bytes, size);
    errno = EAGAIN;
    return -1;
}

static ssize_t fetch_other(const struct input *input, off_t offset, size_t size)
{
    struct arena scratch = {0};
    char *bytes = arena_alloc(&scratch, size, 1);
    ssize_t got = read_other(input, bytes, size);
    if (got > 0 && !file_write_at(input->kept_fd, bytes, (size_t)got, offset))
        got = -1;
    arena_free(&scratch);
    return got;
}

// Stores the stream's next bytes at `offset`. Until a run has read, they also stay in the stream. It
// returns as read does, and never blocks.
static ssize_t fetch(const struct input *input, off_t offset, size_t size)
{
    if (input->kind != INPUT_PIPE)
        return fetch_other(input, offset, size);
    if (!input->was_read)
        return copy_from_pipe(input->kept_fd, offset, size);
    return splice(STDIN_FILENO, NULL, input->kept_fd, &offset, size, SPLICE_F_NONBLOCK);
}

static bool awaits_first_read(const struct input *input)
{
    return !input->was_read && input->sent;
}

static bool keep_more(struct input *input)
{
    // The run that is going on still gets all of its input.
    if (input->kept > KEPT_MAX_BYTES || (input->has_overflowed && input->kept > PIPE_BYTES)) {
        fds_close(&input->kept_fd);
        input->kept = input->sent = 0;
        input->has_overflowed = true;
    }
    if (input->kept_fd < 0)
        input->kept_fd = memfd_create("stdin", MFD_CLOEXEC);
    if (input->kept_fd < 0)
        return false;
    const ssize_t got = fetch(input, input->kept, FETCH_BYTES);
    if (got < 0)
        return errno == EAGAIN;
    input->kept += got;
    input->has_ended = got == 0;
    return true;
}

static bool send_kept(struct input *input, size_t size)
{
    return splice(input->kept_fd, &input->sent, input->write_end, NULL, size, SPLICE_F_NONBLOCK) > 0 ||
           errno == EAGAIN;
}

// Only a full pipe wakes its writer when it is read. It has a power of two of slots, and each splice takes
// one for each page that it touches, so single bytes use up those that would be left over.
static bool offer_first_bytes(struct input *input)
{
    const long page = sysconf(_SC_PAGESIZE);
    const int room = fcntl(input->write_end, F_SETPIPE_SZ, (int)input->kept);
    if (room < 0)
        return false;
    for (long spare = room / page - howmany(input->kept, page); spare > 0; spare--)
        if (!send_kept(input, 1))
            return false;
    return send_kept(input, (size_t)(input->kept - input->sent));
}

// Takes the bytes that were only copied out of the stream.
static bool take_first_bytes(struct input *input)
{
    input->was_read = true;
    if (input->kind == INPUT_DEVICE)
        return true; // it cannot be read without taking
    const ssize_t taken = fetch(input, 0, (size_t)input->kept);
    if (taken >= 0 && taken != input->kept)
        errno = EBUSY; // it has another reader
    return taken == input->kept;
}

// The larger the pipe, the less often a run waits for xstat. A smaller one will do.
static void enlarge_pipe(const struct input *input)
{
    fcntl(input->write_end, F_SETPIPE_SZ, PIPE_BYTES);
}

static bool pass_on(struct input *input)
{
    if (awaits_first_read(input)) {
        // The pipe has room again, so the command has read from it, or has enlarged it in order to.
        if (!take_first_bytes(input))
            return false;
        enlarge_pipe(input);
    }
    if (input->sent == input->kept && !input->has_ended && !keep_more(input))
        return false;
    if (input->sent < input->kept) {
        const bool is_sent = input->was_read ? send_kept(input, (size_t)(input->kept - input->sent))
                                             : offer_first_bytes(input);
        if (!is_sent)
            return false;
    }
    if (input->sent == input->kept && input->has_ended)
        fds_close(&input->write_end);
    return true;
}

bool input_feed(struct input *input, struct error *error)
{
    if (!input->has_failed && pass_on(input))
        return true;
    if (!input->has_failed)
        error_set(error, "cannot pass standard input on to each run: %m");
    else
        error_set(error, "cannot pass standard input on to each run: some of it was lost");
    input->has_failed = true;
    return remedy(error, "redirect it from a file, or from /dev/null");
}

struct pollfd input_awaited(const struct input *input)
{
    if (input->write_end < 0)
        return (struct pollfd){-1, 0, 0};
    if (input->sent < input->kept || awaits_first_read(input))
        return (struct pollfd){input->write_end, POLLOUT, 0};
    return (struct pollfd){STDIN_FILENO, POLLIN, 0};
}

// A hook may have made the file, or replaced it.
static bool open_named(struct input *input, struct error *error)
{
    struct stat file;
    if (stat(input->path, &file) == 0 && S_ISFIFO(file.st_mode) && input->repeats) {
        error_set(error, "the input %s is a pipe, which only one run can read", input->path);
        return remedy(error, "write its bytes to a file first, or send them to standard input");
    }
    input->file_fd = open(input->path, O_RDONLY | O_CLOEXEC | O_NOCTTY);
    if (input->file_fd < 0 || fstat(input->file_fd, &file) < 0)
        return fail(error, "cannot read the input %s: %m", input->path);
    if (S_ISDIR(file.st_mode))
        return fail(error, "the input %s is a folder", input->path);
    if (S_ISCHR(file.st_mode) && kind_of_device(file.st_rdev) == INPUT_EMPTY)
        input->kind = INPUT_EMPTY;
    if (!S_ISREG(file.st_mode) || !input->repeats)
        return true;
    const bool is_first = input->kind != INPUT_FILE;
    input->kind = INPUT_FILE;
    if (look_at_file(input) || is_first)
        return true;
    error_set(error, "the input %s has changed since a run read it", input->path);
    return remedy(error, "give a copy that nothing writes to");
}

bool input_begin(struct input *input, char *const *argv, int *fd, struct error *error)
{
    if (input->path) {
        const bool is_open = open_named(input, error);
        *fd = input->file_fd;
        return is_open;
    }
    *fd = STDIN_FILENO;
    if (!pipes_check(&input->others, argv, error))
        return false;
    if (input->kind == INPUT_FILE && lseek(STDIN_FILENO, input->start, SEEK_SET) < 0)
        return fail(error, "cannot rewind standard input: %m");
    if (input->kind == INPUT_FILE && !look_at_file(input) && input->was_read) {
        error_set(error, "the file on standard input has changed since a run read it");
        return remedy(error, "redirect it from a copy that nothing writes to");
    }
    // Opening the file again moves no offset.
    input->was_read |= input->kind == INPUT_FILE && pipes_is_named(argv, STDIN_FILENO);
    if (!input_is_stream(input))
        return true;
    if (input->has_overflowed || input->kept > KEPT_MAX_BYTES) {
        error_set(error, "standard input is longer than the %d GiB that are kept for further runs",
                  KEPT_MAX_GIB);
        return remedy(error, "redirect it from a file, which may have any size");
    }
    int ends[2];
    if (pipe2(ends, O_CLOEXEC) < 0)
        return fail(error, "cannot make a pipe for standard input: %m");
    *fd = input->read_end = ends[0];
    input->write_end = ends[1];
    input->sent = 0;
    if (input->was_read)
        enlarge_pipe(input);
    return input_feed(input, error);
}

void input_end(struct input *input)
{
    if (input->path)
        fds_close(&input->file_fd);
    if (input->kind == INPUT_FILE && !input->was_read && !input->path)
        input->was_read = lseek(STDIN_FILENO, 0, SEEK_CUR) != input->start;
    // Reading less than a slot of the pipe woke nobody.
    int unread = 0;
    const bool has_read_a_little = input->read_end >= 0 && awaits_first_read(input) &&
                                   ioctl(input->read_end, FIONREAD, &unread) == 0 && unread < input->sent;
    if (has_read_a_little && !take_first_bytes(input))
        input->has_failed = true;
    fds_close(&input->read_end);
    fds_close(&input->write_end);
}

static const char *describe(struct arena *arena, struct input_content content)
{
    if (!content.is_known)
        return NULL;
    if (!content.size)
        return "empty";
    return arena_printf(arena, "%jd bytes, checksum %016jx", (intmax_t)content.size,
                        (uintmax_t)content.checksum);
}

const char *input_describe(const struct input *input, struct arena *arena)
{
    if (input->kind == INPUT_EMPTY)
        return "empty";
    if (input_is_stream(input) && input->has_ended && !input->has_overflowed)
        return describe(arena, content_of(input->kept_fd, 0, input->kept));
    if (input->kind != INPUT_FILE)
        return NULL;
    // A file in /proc has bytes although its size is 0.
    if (!input->content.size)
        return input->was_read ? NULL : describe(arena, input->content);
    // mmap and pread move no offset. Only a file that someone else has begun to read, as a shell does its
    // script, is taken to be no part of the job.
    return input->was_read || !input->start ? describe(arena, input->content) : NULL;
}
