#include "process/exit_watch.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "machine/process.h"

static bool is_gone(const struct target *target, pid_t id)
{
    struct arena scratch = {0};
    int_vec threads = {.items = &id, .count = 1};
    bool alive = false;
    if (target->kind == TARGET_THREADS || process_threads(&scratch, id, &threads))
        vec_each (thread, &threads)
            alive = alive || process_is_alive(*thread);
    arena_free(&scratch);
    return !alive;
}

bool exit_watch_open(struct arena *arena, const struct target *target, struct exit_watch *watch,
                     struct error *error)
{
    enum { ONE_THREAD = O_EXCL }; // PIDFD_THREAD, since Linux 6.9
    *watch = (struct exit_watch){.fd = epoll_create1(EPOLL_CLOEXEC)};
    if (watch->fd < 0)
        return fail(error, "cannot watch the target: %s", strerror(errno));
    vec_each (id, &target->ids) {
        const int fd = (int)syscall(SYS_pidfd_open, *id, target->kind == TARGET_THREADS ? ONE_THREAD : 0);
        if (fd < 0) {
            watch->needs_polling = true;
            continue;
        }
        vec_push(arena, &watch->pidfds, fd);
        if (epoll_ctl(watch->fd, EPOLL_CTL_ADD, fd, &(struct epoll_event){.events = EPOLLIN | EPOLLONESHOT}) <
            0)
            watch->needs_polling = true;
    }
    return true;
}

bool exit_watch_all_gone(const struct target *target, struct exit_watch *watch)
{
    struct epoll_event event;
    while (epoll_wait(watch->fd, &event, 1, 0) > 0)
        continue;
    vec_each (id, &target->ids)
        if (!is_gone(target, *id))
            return false;
    return true;
}

void exit_watch_close(struct exit_watch *watch)
{
    vec_each (fd, &watch->pidfds)
        close(*fd);
    if (watch->fd >= 0)
        close(watch->fd);
}
