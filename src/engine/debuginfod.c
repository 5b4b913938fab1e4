#include "engine/debuginfod.h"

#include <ctype.h>
#include <elfutils/debuginfod.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/lazy.h"
#include "base/text.h"
#include "process/signals.h"

#define LIBRARY "libdebuginfod.so.1"
#define DEBUGINFOD(function) LAZY(LIBRARY, function)

enum { POLLING_MS = 50 };

// It is on the stack, since a child does not inherit all of an arena.
struct download {
    char build_id[256], label[28];
    bool is_on_terminal;
    int64_t drawn_ns;
};

bool debuginfod_is_asked_for(void)
{
    const char *urls = getenv("DEBUGINFOD_URLS");
    return urls && urls[strspn(urls, WHITESPACE)];
}

static int show_progress(debuginfod_client *client, long done, long total)
{
    struct download *download = DEBUGINFOD(debuginfod_get_user_data)(client);
    const int64_t now_ns = clock_now_ns();
    if (download->is_on_terminal && now_ns - download->drawn_ns > POLLING_MS * NS_PER_MS) {
        download->drawn_ns = now_ns;
        dprintf(STDERR_FILENO, "\r Downloading the symbols of %s: %.0f%% (Ctrl-C skips)\033[K",
                download->label, total > 0 && done > 0 ? 100.0 * (double)done / (double)total : 0);
    }
    return 0;
}

// In the child.
static int download_and_tell(struct download *download, int answer_fd)
{
    if (!lazy_is_available(LIBRARY))
        return ELIBACC;
    debuginfod_client *client = DEBUGINFOD(debuginfod_begin)();
    if (!client)
        return ELIBACC;
    DEBUGINFOD(debuginfod_set_user_data)(client, download);
    DEBUGINFOD(debuginfod_set_progressfn)(client, show_progress);
    char *path = NULL;
    const int fd =
        DEBUGINFOD(debuginfod_find_debuginfo)(client, (const unsigned char *)download->build_id, 0, &path);
    if (fd < 0)
        return -fd;
    return dprintf(answer_fd, "%s", path) < 0 ? errno : 0;
}

// It is killed, because a download that is cancelled through the library is cached as a file that no server
// has.
static int await_child(pid_t child, int answer_fd)
{
    struct pollfd answer = {.fd = answer_fd};
    while (poll(&answer, 1, POLLING_MS) <= 0)
        if (signals_pending_stop())
            kill(child, SIGKILL);
    int status = 0;
    while (waitpid(child, &status, 0) < 0)
        if (errno != EINTR)
            return errno;
    const int result = WIFEXITED(status) ? WEXITSTATUS(status) : ECANCELED;
    return result && signals_pending_stop() ? EINTR : result;
}

static int run_child(struct download *download, char path[static PATH_MAX])
{
    int ends[2];
    if (pipe2(ends, O_CLOEXEC) < 0)
        return errno;
    const pid_t child = fork();
    if (child == 0) {
        prctl(PR_SET_PDEATHSIG, SIGKILL);
        _exit(download_and_tell(download, ends[1]));
    }
    int result = errno;
    close(ends[1]);
    if (child > 0)
        result = await_child(child, ends[0]);
    if (!result && read(ends[0], path, PATH_MAX - 1) <= 0)
        result = EIO;
    close(ends[0]);
    return result;
}

int debuginfod_fetch(struct arena *arena, const char *build_id, const char *label, const char **path)
{
    struct download download = {.is_on_terminal = isatty(STDERR_FILENO)};
    if (signals_pending_stop())
        return EINTR;
    if (snprintf(download.build_id, sizeof download.build_id, "%s", build_id) >=
        (int)sizeof download.build_id)
        return ENOENT;
    for (size_t i = 0; label[i] && i < sizeof download.label - 1; i++)
        download.label[i] = isprint((unsigned char)label[i]) ? label[i] : '?';
    char found[PATH_MAX] = "";
    const int result = run_child(&download, found);
    if (download.is_on_terminal)
        dprintf(STDERR_FILENO, "\r\033[K");
    *path = result ? NULL : arena_strdup(arena, found);
    return result;
}
