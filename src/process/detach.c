#include "process/detach.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

static bool keep_only(const int *fds, int count)
{
    int copies[count];
    for (int i = 0; i < count; i++)
        copies[i] = fcntl(fds[i], F_DUPFD, count);
    for (int i = 0; i < count; i++)
        if (dup2(copies[i], i) < 0)
            return false;
    closefrom(count);
    return true;
}

// The helper is born with all of this in place, and so is safe by the time that xstat goes on.
static _Noreturn void be_its_parent(const struct helper *helper)
{
    sigset_t all;
    sigfillset(&all);
    sigprocmask(SIG_SETMASK, &all, NULL);
    setsid();
    prctl(PR_SET_NAME, helper->name);
    const pid_t child = keep_only(helper->fds, helper->fd_count) && chdir("/") == 0 ? fork() : -1;
    if (child == 0)
        helper->run(helper->context);
    _exit(child < 0);
}

bool detach_helper(const struct helper *helper)
{
    int adopts = 0;
    int status = 0; // none comes if xstat was started with SIGCHLD ignored
    prctl(PR_GET_CHILD_SUBREAPER, &adopts);
    prctl(PR_SET_CHILD_SUBREAPER, 0);
    const pid_t child = fork();
    if (child == 0)
        be_its_parent(helper);
    if (child > 0)
        TEMP_FAILURE_RETRY(waitpid(child, &status, 0));
    prctl(PR_SET_CHILD_SUBREAPER, adopts);
    return child > 0 && status == 0;
}
