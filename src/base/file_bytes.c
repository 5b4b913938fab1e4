#include "base/file_bytes.h"

#include <endian.h>
#include <errno.h>
#include <fcntl.h>
#include <sys/param.h>
#include <sys/stat.h>
#include <sys/uio.h>
#include <unistd.h>

#include "base/file.h"

bool file_write_at(int fd, const void *bytes, size_t size, off_t offset)
{
    for (size_t done = 0; done < size;) {
        const ssize_t written = pwrite(fd, (const char *)bytes + done, size - done, offset + (off_t)done);
        if (written < 0)
            return false;
        done += (size_t)written;
    }
    return true;
}

// A network file system reports a full disk only when some descriptor of the file is closed.
static bool is_accepted(int fd)
{
    const int copy = fcntl(fd, F_DUPFD_CLOEXEC, 0);
    return copy < 0 || close(copy) == 0;
}

// Puts back the file's first bytes and its size, as far as that goes, and keeps errno.
static void undo(int fd, const char *head, size_t head_size, off_t size)
{
    const int cause = errno;
    struct stat now;
    // A log that has been truncated meanwhile must not grow a hole.
    if (fstat(fd, &now) == 0 && now.st_size >= size && ftruncate(fd, size) == 0)
        file_write_at(fd, head, head_size, 0);
    errno = cause;
}

bool file_append(int fd, const void *bytes, size_t size)
{
    for (size_t done = 0; done < size;) {
        const struct iovec rest = {(char *)bytes + done, size - done};
        ssize_t written = pwritev2(fd, &rest, 1, -1, RWF_APPEND);
        // Before Linux 4.16, and in some sandboxes.
        if (written < 0 && (errno == EOPNOTSUPP || errno == ENOSYS || errno == EPERM) &&
            lseek(fd, 0, SEEK_END) >= 0)
            written = write(fd, rest.iov_base, rest.iov_len);
        if (written < 0)
            return false;
        done += (size_t)written;
    }
    return true;
}

bool file_append_whole(int fd, const void *bytes, size_t size)
{
    struct stat before;
    if (fstat(fd, &before) < 0)
        return false;
    if (file_append(fd, bytes, size) && is_accepted(fd))
        return true;
    undo(fd, NULL, 0, before.st_size);
    return false;
}

bool file_replace_whole(int fd, const char *path, const void *bytes, size_t size)
{
    struct stat before;
    if (fstat(fd, &before) < 0)
        return false;
    struct arena scratch = {0};
    size_t head_size = 0;
    const char *head = before.st_size ? file_read(&scratch, path, size, &head_size) : NULL;
    bool is_replaced = file_write_at(fd, bytes, size, 0) && is_accepted(fd);
    if (is_replaced && before.st_size > (off_t)size)
        is_replaced = ftruncate(fd, (off_t)size) == 0;
    if (!is_replaced)
        undo(fd, head, head ? head_size : 0, before.st_size);
    arena_free(&scratch);
    return is_replaced;
}

static uint64_t mix(uint64_t state, const uint64_t *words, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        state = (state ^ le64toh(words[i])) * UINT64_C(0x9e3779b97f4a7c15);
        state ^= state >> 32;
    }
    return state;
}

bool file_checksum(int fd, off_t offset, off_t size, uint64_t *checksum)
{
    enum { BLOCK_BYTES = 256 << 10 };
    struct arena scratch = {0};
    uint64_t *words = arena_alloc(&scratch, BLOCK_BYTES, 1);
    bool is_whole = true;
    *checksum = (uint64_t)size;
    for (off_t done = 0; done < size && is_whole; done += BLOCK_BYTES) {
        const size_t wanted = (size_t)MIN(size - done, BLOCK_BYTES), count = howmany(wanted, sizeof *words);
        words[count - 1] = 0;
        errno = ENODATA;
        is_whole = pread(fd, words, wanted, offset + done) == (ssize_t)wanted;
        *checksum = mix(*checksum, words, count);
    }
    arena_free(&scratch);
    return is_whole;
}
