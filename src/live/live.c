#include "live/live.h"

#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <sys/epoll.h>
#include <unistd.h>

#include "live/guard.h"
#include "live/interval.h"
#include "live/load.h"
#include "live/screen.h"
#include "process/fds.h"

enum { STANDARD_FDS = 3 };

struct live {
    struct live_settings settings;
    const struct request *request; // NULL until it has begun
    struct screen screen;
    struct keeper keeper;
    int signal_fd, poll_fd;
    int standard_fds[STANDARD_FDS]; // those that have been replaced; else -1
    bool is_shown, is_left;
    uint64_t intervals;
    struct load load; // at the end of the last interval; zeroed if it is not shown
    struct view view;
    struct board board;
    struct board paused; // zeroed until the board has moved on from it
};

struct live *live_open(struct arena *arena, struct live_settings settings, struct error *error)
{
    struct live *live = arena_new(arena, struct live);
    *live = (struct live){.settings = settings,
                          .keeper = {.socket = -1, .sink = -1},
                          .signal_fd = -1,
                          .poll_fd = -1,
                          .standard_fds = {-1, -1, -1}};
    if (screen_open(&live->screen, settings.colour, settings.unicode, error) &&
        keeper_start(live->screen.fd, &live->keeper, error))
        return live;
    live_close(live);
    return NULL;
}

static bool await(const struct live *live, int operation, int fd)
{
    return epoll_ctl(live->poll_fd, operation, fd, &(struct epoll_event){.events = EPOLLIN}) == 0;
}

static void hide(struct live *live)
{
    if (!live->is_shown)
        return;
    live->is_shown = false;
    await(live, EPOLL_CTL_DEL, live->screen.fd);
    screen_hide();
    keeper_release(&live->keeper);
}

void live_leave(struct live *live, const char *cause)
{
    if (live->is_left)
        return;
    hide(live);
    live->is_left = true;
    await(live, EPOLL_CTL_DEL, live->keeper.socket);
    if (live->request->setup.command.argv)
        dprintf(live->screen.fd, "xstat: %sthe command goes on to its end; Ctrl-C interrupts it\n", cause);
}

// The keeper is told twice: it must hold output before the screen is up, and learns the modes after.
static void show(struct live *live)
{
    if (live->is_shown || live->is_left || !screen_is_in_foreground(&live->screen))
        return;
    live->is_shown = keeper_hold(&live->keeper, &live->screen.undoing) && screen_show(&live->screen);
    if (live->is_shown && keeper_hold(&live->keeper, &live->screen.undoing) &&
        await(live, EPOLL_CTL_ADD, live->screen.fd))
        return;
    keeper_release(&live->keeper);
    live_leave(live, "the screen cannot be shown, but ");
}

static const struct board *shown_board(const struct live *live)
{
    return live->paused.total.age ? &live->paused : &live->board;
}

static void draw(struct live *live)
{
    show(live);
    if (!live->is_shown)
        return;
    const struct request *request = live->request;
    const struct captions captions = {.title = request->header.title,
                                      .notes = request->header.notes,
                                      .interval_seconds = (double)request->timing.interval_ms / 1000,
                                      .held_bytes = *live->keeper.held_bytes,
                                      .has_command = request->setup.command.argv != NULL};
    struct arena scratch = {0};
    const piece_vec frame =
        frame_make(&scratch, shown_board(live), &live->view, &captions, screen_window(&live->screen));
    screen_paint(&live->screen, &frame);
    arena_free(&scratch);
}

static bool replace_standard_fds(struct live *live)
{
    int nothing = open("/dev/null", O_RDONLY | O_CLOEXEC);
    bool is_replaced = nothing >= 0;
    for (int fd = 0; is_replaced && fd < STANDARD_FDS; fd++) {
        if (!isatty(fd))
            continue;
        live->standard_fds[fd] = fcntl(fd, F_DUPFD_CLOEXEC, STANDARD_FDS);
        is_replaced =
            live->standard_fds[fd] >= 0 && dup2(fd == STDIN_FILENO ? nothing : live->keeper.sink, fd) >= 0;
    }
    fds_close(&nothing);
    return is_replaced;
}

bool live_begin(struct live *live, const struct request *request, struct error *error)
{
    live->request = request;
    fds_raise_limit(); // the counters may have taken every fd
    live->signal_fd = guard_begin(&live->keeper);
    live->poll_fd = epoll_create1(EPOLL_CLOEXEC);
    if (!await(live, EPOLL_CTL_ADD, live->signal_fd) || !await(live, EPOLL_CTL_ADD, live->keeper.socket) ||
        !replace_standard_fds(live))
        return fail(error, "--live cannot take over the terminal: %m");
    if (live->settings.may_show_load && request->setup.plan->target->kind == TARGET_CPUS &&
        request->timing.interval_ms >= LOAD_INTERVAL_MS_MIN)
        live->load = load_read();
    draw(live);
    return true;
}

// What --sort names, as a column is named. An event's column is its rate.
static const char *sort_name(struct arena *arena, const struct ordering *ordering, const row_vec *rows)
{
    const struct row *row = ordering->name ? order_find_named(rows, ordering->name) : NULL;
    if (row && row_is_implied_rate(row))
        while (row > rows->items && row->key.kind != ROW_EVENT)
            row--;
    if (!row)
        return NULL;
    return row->key.kind == ROW_METRIC ? row_name_with_context(arena, &row->key) : row->key.name;
}

static void add_load(struct live *live, struct arena *arena, const struct tally *tally,
                     struct board_interval *interval)
{
    if (!live->load.at_ns || interval->division != BY_CPU || interval->has_cgroups)
        return;
    const struct load now = load_read();
    load_add_rows(arena, &live->load, &now, tally->units, interval);
    arena_free(&live->load.arena);
    live->load = now;
}

static void advance(struct live *live, const struct result *result, const struct tally *tally)
{
    const struct ordering *ordering = &live->settings.ordering;
    struct arena scratch = {0};
    struct board_interval interval = interval_of(&scratch, result, tally, live->settings.metric_only);
    add_load(live, &scratch, tally, &interval);
    struct board last = live->board;
    live->board = board_next(&last, &interval);
    if (!last.columns.count)
        live->view = view_first(&live->board, sort_name(&scratch, ordering, &interval.totals), ordering->top);
    arena_free(&scratch);
    if (live->view.is_paused && !live->paused.total.age)
        live->paused = last;
    else
        arena_free(&last.arena);
}

void live_add(struct live *live, const struct result *result, const struct tally *tally)
{
    if (live->is_left)
        return;
    if (result->time > live->board.time)
        advance(live, result, tally);
    draw(live);
    if (++live->intervals == live->request->timing.interval_count)
        live_leave(live, "");
}

int live_fd(const struct live *live)
{
    return live->poll_fd;
}

static void follow_signal(struct live *live, int signal_number)
{
    // After any other stop, the shell has had the terminal without xstat's knowing.
    if (signal_number != SIGWINCH)
        hide(live);
    if (signal_number == SIGTSTP)
        guard_stop();
}

static void press(struct live *live, enum key key)
{
    if (key == KEY_IS_QUIT)
        live_leave(live, "");
    else if (key == KEY_IS_REDRAW)
        screen_forget();
    else if (live->board.columns.count)
        view_press(&live->view, shown_board(live), key);
    if (!live->view.is_paused) {
        arena_free(&live->paused.arena);
        live->paused = (struct board){.time = 0};
    }
}

static short state_of(int fd)
{
    struct pollfd state = {fd, POLLIN, 0};
    poll(&state, 1, 0);
    return state.revents;
}

bool live_attend(struct live *live)
{
    for (int signal_number; (signal_number = guard_next_signal(live->signal_fd));)
        follow_signal(live, signal_number);
    if (state_of(live->keeper.socket))
        live_leave(live, "no more output can be held back, so the screen has closed; ");
    if (live->is_shown && state_of(live->screen.fd) & (POLLHUP | POLLERR))
        live_leave(live, "");
    for (enum key key; live->is_shown && (key = screen_key()) != KEY_IS_NONE;)
        press(live, key);
    draw(live);
    return !live->is_left;
}

void live_close(struct live *live)
{
    if (!live)
        return;
    hide(live);
    for (int fd = 0; fd < STANDARD_FDS; fd++) {
        if (live->standard_fds[fd] >= 0)
            dup2(live->standard_fds[fd], fd);
        fds_close(&live->standard_fds[fd]);
    }
    keeper_close(&live->keeper);
    screen_close(&live->screen);
    fds_close(&live->poll_fd);
    fds_close(&live->signal_fd);
    if (live->request)
        guard_end();
    live->request = NULL;
    arena_free(&live->load.arena);
    arena_free(&live->board.arena);
    arena_free(&live->paused.arena);
}
