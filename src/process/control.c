#include "process/control.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/text.h"

// A FIFO is opened both ways, so that it neither blocks now nor ends when a writer leaves.
static bool open_end(const char *name, bool is_fifo, int *fd, struct error *error)
{
    uint64_t number = 0;
    struct stat status;
    if (!is_fifo && (!text_to_u64(name, &number) || number > INT_MAX))
        return fail(error, "--control: '%.100s' is not a file descriptor's number", name);
    *fd = is_fifo ? open(name, O_RDWR | O_NONBLOCK | O_CLOEXEC) : (int)number;
    if (*fd < 0 || fstat(*fd, &status) < 0)
        return fail(error, "--control: cannot use %s%.200s: %s", is_fifo ? "" : "fd ", name, strerror(errno));
    if (is_fifo && !S_ISFIFO(status.st_mode)) {
        error_set(error, "--control: %.200s is not a FIFO", name);
        return remedy(error, "make one with mkfifo");
    }
    return true;
}

bool control_open(struct arena *arena, const char *text, struct control *control, struct error *error)
{
    *control = (struct control){.fd = -1, .ack_fd = -1};
    if (!text)
        return true;
    const bool is_fifo = text_starts_with(text, "fifo:");
    const string_vec ends = is_fifo || text_starts_with(text, "fd:")
                                ? text_split(arena, strchr(text, ':') + 1, ",")
                                : (string_vec){0};
    if (ends.count < 1 || ends.count > 2)
        return fail(error, "--control takes fd:CONTROL[,ACK] or fifo:CONTROL[,ACK]");
    if (!open_end(ends.items[0], is_fifo, &control->fd, error))
        return false;
    if (ends.count == 1)
        return true;
    return open_end(ends.items[1], is_fifo, &control->ack_fd, error);
}

void control_receive(struct control *control)
{
    if (control->length == sizeof control->pending) // no command is this long
        control->length = 0;
    const ssize_t size =
        read(control->fd, control->pending + control->length, sizeof control->pending - control->length);
    if (size > 0)
        control->length += (size_t)size;
    else if (size == 0 || errno != EAGAIN)
        control->fd = -1;
}

static enum control_command command_of(const char *line)
{
    static const char *const words[] = {[CONTROL_NONE] = "",
                                        [CONTROL_ENABLE] = "enable",
                                        [CONTROL_DISABLE] = "disable",
                                        [CONTROL_PING] = "ping"};
    struct arena scratch = {0};
    const char *word = text_trim(&scratch, line, strlen(line));
    enum control_command command = CONTROL_UNKNOWN;
    for (size_t i = 0; i < LENGTH(words); i++)
        if (strcasecmp(word, words[i]) == 0)
            command = (enum control_command)i;
    arena_free(&scratch);
    return command;
}

// A line ends with a newline or, from C programs that send a string's terminator, with a NUL.
static size_t line_length(const struct control *control)
{
    for (size_t i = 0; i < control->length; i++)
        if (control->pending[i] == '\n' || control->pending[i] == '\0')
            return i;
    return NO_INDEX;
}

enum control_command control_next(struct control *control)
{
    enum control_command command = CONTROL_NONE;
    while (command == CONTROL_NONE) { // blank lines are skipped
        const size_t end = line_length(control);
        if (end == NO_INDEX)
            break;
        control->pending[end] = '\0';
        command = command_of(control->pending);
        control->length -= end + 1;
        memmove(control->pending, control->pending + end + 1, control->length);
    }
    return command;
}

void control_acknowledge(const struct control *control)
{
    static const char reply[] = "ack\n"; // perf sends the NUL too
    while (control->ack_fd >= 0 && write(control->ack_fd, reply, sizeof reply) < 0 && errno == EINTR)
        continue;
}
