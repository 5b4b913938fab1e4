#include "process/suspension.h"

#include <sys/signalfd.h>

#include "process/fds.h"

struct suspension suspension_new(bool is_put_off)
{
    sigset_t stops;
    sigemptyset(&stops);
    sigaddset(&stops, SIGTSTP);
    sigaddset(&stops, SIGTTIN);
    sigaddset(&stops, SIGTTOU);
    struct suspension suspension = {.fd = is_put_off ? signalfd(-1, &stops, SFD_CLOEXEC) : -1};
    if (suspension.fd >= 0)
        sigprocmask(SIG_BLOCK, &stops, &suspension.mask);
    return suspension;
}

void suspension_allow(const struct suspension *suspension)
{
    sigset_t holding;
    sigprocmask(SIG_SETMASK, &suspension->mask, &holding);
    sigprocmask(SIG_SETMASK, &holding, NULL);
}

void suspension_end(struct suspension *suspension)
{
    if (suspension->fd >= 0)
        sigprocmask(SIG_SETMASK, &suspension->mask, NULL);
    fds_close(&suspension->fd);
}
