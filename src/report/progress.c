#include "report/progress.h"

#include "report/text.h"

void progress_draw(const struct report *terminal, size_t rounds, double share, double seconds_left)
{
    enum { WIDTH = 30 };
    fprintf(terminal->out, "\r %s", report_colour(terminal, COLOUR_CYAN));
    text_write_bar(terminal, share, WIDTH);
    fprintf(terminal->out, "%s  %zu runs each, at most %.0f s left\033[K",
            report_colour(terminal, COLOUR_OFF), rounds, seconds_left > 0 ? seconds_left + 0.5 : 0);
    fflush(terminal->out);
}

void progress_erase(const struct report *terminal)
{
    fputs("\r\033[K", terminal->out);
    fflush(terminal->out);
}
