#include "run/relay.h"

#include <fcntl.h>
#include <stdio.h>
#include <unistd.h>

#include "base/file_bytes.h"
#include "process/fds.h"

enum { COPY_MAX_BYTES = 16 << 20, PIPE_BYTES = 64 << 10 };

bool relay_open(struct relay *relay, int copy_fd, struct error *error)
{
    int ends[2];
    if (pipe2(ends, O_CLOEXEC) < 0)
        return fail(error, "cannot make a pipe for the command's stderr: %m");
    *relay = (struct relay){.read_end = ends[0], .write_end = ends[1], .copy_fd = copy_fd};
    fcntl(relay->read_end, F_SETFL, O_NONBLOCK);
    return true;
}

void relay_drain(struct relay *relay)
{
    char bytes[PIPE_BYTES];
    const ssize_t size = read(relay->read_end, bytes, sizeof bytes);
    if (size <= 0)
        return;
    fwrite(bytes, 1, (size_t)size, stderr);
    if (relay->copied < COPY_MAX_BYTES &&
        file_write_at(relay->copy_fd, bytes, (size_t)size, (off_t)relay->copied))
        relay->copied += (size_t)size;
}

void relay_close(struct relay *relay)
{
    if (relay->read_end >= 0)
        relay_drain(relay);
    fds_close(&relay->read_end);
    fds_close(&relay->write_end);
}
