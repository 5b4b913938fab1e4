#include "live/screen.h"

#include <fcntl.h>
#include <langinfo.h>
#include <locale.h>
#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "base/lazy.h"
#include "base/text.h"

#define NCURSES_NOMACROS
#include <curses.h>
#include <term.h>

#define LIBRARY "libncursesw.so.6"
#define NCURSES(function) LAZY(LIBRARY, function)
#define INSTEAD "-I 1s prints the same figures line by line"

enum { ESCAPE_DELAY_MS = 50, OWN_COLOUR = -1 };

static const struct {
    attr_t attributes; // besides the colour
    attr_t without_colour;
    short colour;
} inks[] = {
    [INK_PLAIN] = {A_NORMAL, A_NORMAL, OWN_COLOUR},
    [INK_STRONG] = {A_BOLD, A_BOLD, OWN_COLOUR},
    [INK_FAINT] = {A_DIM, A_DIM, OWN_COLOUR},
    [INK_HEADING] = {A_REVERSE, A_REVERSE, OWN_COLOUR},
    [INK_SORTED] = {A_REVERSE, A_BOLD, COLOR_CYAN},
    [INK_HISTORY] = {A_NORMAL, A_NORMAL, COLOR_CYAN},
    [INK_ESTIMATE] = {A_NORMAL, A_NORMAL, COLOR_YELLOW},
    [INK_ALARM] = {A_NORMAL, A_BOLD, COLOR_RED},
    [INK_KEY] = {A_BOLD, A_BOLD, COLOR_CYAN},
};

static WINDOW *whole_window(void)
{
    return *(WINDOW **)lazy_find(LIBRARY, "stdscr");
}

// Keys are read from it too, which a redirection such as 2>/dev/tty would not allow.
static int open_terminal(int fd)
{
    const int own = tcgetsid(fd) >= 0 ? open("/dev/tty", O_RDWR | O_CLOEXEC) : -1;
    return own >= 0 ? own : fcntl(fd, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
}

// Delays, "$<5>", are for tputs and not for the terminal.
static void add_code(struct undoing *undoing, const char *capability)
{
    const char *code = NCURSES(tigetstr)(capability);
    size_t length = strlen(undoing->codes);
    for (; code && *code && length + 1 < sizeof undoing->codes; code++) {
        if (text_starts_with(code, "$<") && strchr(code, '>'))
            code = strchr(code, '>');
        else
            undoing->codes[length++] = *code;
    }
}

static bool read_description(struct screen *screen, struct error *error)
{
    static const char undoers[][8] = {"sgr0", "cnorm", "rmkx", "rmcup"};
    const char *name = getenv("TERM");
    int cause = 0;
    if (!name || !*name)
        return fail(error, "--live needs to know the terminal, and TERM is not set");
    if (NCURSES(setupterm)(name, screen->fd, &cause) != OK)
        return fail(error, "--live does not know the terminal that TERM names: '%.40s'", name);
    const bool moves_cursor = NCURSES(tigetstr)("cup") != NULL;
    for (size_t i = 0; i < LENGTH(undoers); i++)
        add_code(&screen->undoing, undoers[i]);
    NCURSES(del_curterm)(NCURSES(set_curterm)(NULL));
    // The console's fonts lack most blocks.
    screen->unicode &= !text_equal(name, "linux");
    return moves_cursor ||
           fail(error, "--live needs a terminal that can move its cursor, and TERM is '%.40s'", name);
}

bool screen_open(struct screen *screen, bool colour, bool unicode, struct error *error)
{
    const int fd = isatty(STDERR_FILENO) ? STDERR_FILENO : STDOUT_FILENO;
    *screen = (struct screen){.fd = -1, .colour = colour, .unicode = unicode};
    if (!isatty(fd)) {
        error_set(error, "--live needs a terminal, and neither standard output nor standard error is one");
        return remedy(error, INSTEAD "; over ssh, add -t");
    }
    if (!lazy_is_available(LIBRARY)) {
        error_set(error, "--live needs " LIBRARY);
        return remedy(error, "install it; Debian's package is libncursesw6");
    }
    screen->fd = open_terminal(fd);
    screen->stream = screen->fd < 0 ? NULL : fdopen(screen->fd, "w");
    if (!screen->stream)
        return fail(error, "--live cannot open the terminal: %m");
    return read_description(screen, error) || remedy(error, "try TERM=xterm; or " INSTEAD);
}

void screen_close(struct screen *screen)
{
    if (screen->curses)
        NCURSES(delscreen)(screen->curses);
    if (screen->stream)
        fclose(screen->stream);
    *screen = (struct screen){.fd = -1};
    setlocale(LC_CTYPE, "C");
}

// A terminal that is not xstat's controlling one has no background.
bool screen_is_in_foreground(const struct screen *screen)
{
    const pid_t group = tcgetpgrp(screen->fd);
    return group < 0 || group == getpgrp();
}

// A locale that came over ssh may not be installed, but it still tells what the terminal shows.
static bool use_utf8(void)
{
    return (setlocale(LC_CTYPE, "C.UTF-8") || setlocale(LC_CTYPE, "")) &&
           text_equal(nl_langinfo(CODESET), "UTF-8");
}

static bool start_curses(struct screen *screen)
{
    screen->unicode = screen->unicode && use_utf8();
    screen->curses = NCURSES(newterm)(NULL, screen->stream, screen->stream);
    if (!screen->curses)
        return false;
    NCURSES(cbreak)();
    NCURSES(noecho)();
    NCURSES(curs_set)(0);
    NCURSES(typeahead)(-1);
    NCURSES(set_escdelay)(ESCAPE_DELAY_MS);
    NCURSES(nodelay)(whole_window(), true);
    screen->colour = screen->colour && NCURSES(has_colors)() && NCURSES(start_color)() == OK &&
                     NCURSES(use_default_colors)() == OK;
    for (size_t ink = 1; screen->colour && ink < LENGTH(inks); ink++)
        NCURSES(init_pair)((short)ink, inks[ink].colour, OWN_COLOUR);
    return true;
}

bool screen_show(struct screen *screen)
{
    if (tcgetattr(screen->fd, &screen->undoing.before) < 0)
        return false;
    if (screen->curses)
        NCURSES(def_shell_mode)();
    else if (!start_curses(screen))
        return false;
    NCURSES(erase)();
    NCURSES(refresh)();
    NCURSES(keypad)(whole_window(), true);
    tcgetattr(screen->fd, &screen->undoing.during);
    return true;
}

void screen_hide(void)
{
    NCURSES(endwin)();
}

struct window screen_window(const struct screen *screen)
{
    struct winsize size = {0};
    ioctl(screen->fd, TIOCGWINSZ, &size);
    if (NCURSES(is_term_resized)(size.ws_row, size.ws_col)) {
        NCURSES(resize_term)(size.ws_row, size.ws_col);
        screen_forget();
    }
    const WINDOW *whole = whole_window();
    return (struct window){(size_t)NCURSES(getmaxx)(whole), (size_t)NCURSES(getmaxy)(whole), screen->unicode};
}

void screen_paint(const struct screen *screen, const piece_vec *pieces)
{
    NCURSES(erase)();
    vec_each (piece, pieces) {
        const attr_t attributes =
            screen->colour ? inks[piece->ink].attributes : inks[piece->ink].without_colour;
        NCURSES(attr_set)(attributes, (short)(screen->colour ? piece->ink : INK_PLAIN), NULL);
        NCURSES(mvaddstr)((int)piece->y, (int)piece->x, piece->text);
    }
    NCURSES(refresh)();
}

void screen_forget(void)
{
    NCURSES(clearok)(whole_window(), true);
}

enum key screen_key(void)
{
    static const struct {
        short codes[3];
        enum key key;
    } bindings[] = {
        {{KEY_LEFT, '<', 'h'}, KEY_IS_LEFT}, {{KEY_RIGHT, '>', 'l'}, KEY_IS_RIGHT},
        {{'r', 'R'}, KEY_IS_REVERSE},        {{KEY_UP, 'k'}, KEY_IS_UP},
        {{KEY_DOWN, 'j'}, KEY_IS_DOWN},      {{KEY_PPAGE}, KEY_IS_PAGE_UP},
        {{KEY_NPAGE}, KEY_IS_PAGE_DOWN},     {{KEY_HOME, 'g'}, KEY_IS_TOP},
        {{KEY_END, 'G'}, KEY_IS_BOTTOM},     {{'e', '\t'}, KEY_IS_SWITCH},
        {{'p', ' '}, KEY_IS_PAUSE},          {{CTRL('L')}, KEY_IS_REDRAW},
        {{'q', 'Q'}, KEY_IS_QUIT},           {{'n'}, KEY_IS_NOTES},
    };
    const int code = NCURSES(getch)();
    for (size_t i = 0; code && i < LENGTH(bindings); i++)
        for (size_t j = 0; j < LENGTH(bindings->codes); j++)
            if (bindings[i].codes[j] == code)
                return bindings[i].key;
    return code == ERR ? KEY_IS_NONE : KEY_IS_OTHER;
}
