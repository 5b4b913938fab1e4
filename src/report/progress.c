#include "report/progress.h"

#include "base/columns.h"
#include "report/escape.h"
#include "report/text.h"

void progress_draw(const struct report *terminal, double share, const char *activity)
{
    enum { WIDTH = 30 };
    struct arena scratch = {0};
    // A line that wraps could not be drawn over.
    const size_t room = terminal->columns > WIDTH + 4 ? terminal->columns - WIDTH - 4 : SIZE_MAX;
    fprintf(terminal->out, "\r %s", report_colour(terminal, COLOUR_CYAN));
    text_write_bar(terminal, share, WIDTH);
    fprintf(terminal->out, "%s  %s\033[K", report_colour(terminal, COLOUR_OFF),
            columns_shorten(&scratch, escape_terminal(&scratch, activity), room, "..."));
    fflush(terminal->out);
    arena_free(&scratch);
}

void progress_erase(const struct report *terminal)
{
    fputs("\r\033[K", terminal->out);
    fflush(terminal->out);
}

static void move_aside(const struct report *terminal)
{
    fprintf(terminal->out, "\033[%zuG", terminal->columns - PROGRESS_ASIDE_COLUMNS + 1);
}

void progress_draw_aside(const struct report *terminal, double share, const char *activity)
{
    enum { WIDTH = 12, ROOM = PROGRESS_ASIDE_COLUMNS - WIDTH - 1 };
    move_aside(terminal);
    fprintf(terminal->out, "%*.*s %s", ROOM, ROOM, activity, report_colour(terminal, COLOUR_CYAN));
    text_write_bar(terminal, share, WIDTH);
    fputs(report_colour(terminal, COLOUR_OFF), terminal->out);
    fflush(terminal->out);
}

void progress_erase_aside(const struct report *terminal)
{
    move_aside(terminal);
    fputs("\033[K\r", terminal->out);
    fflush(terminal->out);
}
