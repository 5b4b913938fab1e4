// What follows the counts in the text layout: times, peak memory and the profile.
#include <math.h>
#include <sys/param.h>

#include "base/clock.h"
#include "base/text.h"
#include "report/escape.h"
#include "report/number.h"
#include "report/text.h"

static const struct row *counted(const struct result *result, const char *name)
{
    const struct row *row = result_find_event(result, name);
    return row && status_has_value(row->status) ? row : NULL;
}

static void write_run_table(FILE *out, const struct row *elapsed, int decimals)
{
    enum { BAR_MAX = 40 };
    fprintf(out, "%11s# Table of individual measurements:\n", "");
    vec_each (sample, &elapsed->samples) {
        const double deviation = *sample - elapsed->value;
        fprintf(out, " %17.*f (%+.*f) ", decimals, *sample / NS_PER_SECOND, decimals,
                deviation / NS_PER_SECOND);
        // One mark, and another for each 5% that it lies from the mean.
        for (long marks = (long)MIN(20 * fabs(deviation) / *sample, BAR_MAX); marks >= 0; marks--)
            fputc('#', out);
        fputc('\n', out);
    }
    fprintf(out, "\n%11s# Final result:\n", "");
}

static void write_mean_time(const struct report *report, const struct row *elapsed)
{
    const double mean = elapsed->value / NS_PER_SECOND, error = mean * elapsed->noise_percent / 100;
    const int decimals = error > 0 ? MAX(2, number_decimals_for(error, 3)) : 9;
    if (report->run_table)
        write_run_table(report->out, elapsed, decimals);
    fprintf(report->out, " %17.*f +- %.*f seconds time elapsed  ( +-%6.2f%% )\n", decimals, mean, decimals,
            error, elapsed->noise_percent);
}

void text_write_footer(const struct report *report, const struct result *result)
{
    FILE *out = report->out;
    const struct row *elapsed = counted(result, "duration_time"), *peak = counted(result, "peak_memory");
    const struct row *user = counted(result, "user_time"), *system = counted(result, "system_time");
    fputc('\n', out);
    if (!elapsed)
        return;
    if (result->runs > 1)
        write_mean_time(report, elapsed);
    else
        fprintf(out, " %17.9f seconds time elapsed\n", elapsed->value / NS_PER_SECOND);
    if (result->runs == 1 && user && system && peak)
        fprintf(out, "\n %17.9f seconds user\n %17.9f seconds sys\n", user->value / NS_PER_SECOND,
                system->value / NS_PER_SECOND);
    if (peak)
        fprintf(out, report->group_digits ? "\n %'17.0f KiB peak memory\n" : "\n %17.0f KiB peak memory\n",
                peak->value / 1024);
    fputc('\n', out);
}

static void write_function(const struct report *report, struct arena *arena, const struct row *row,
                           int name_width)
{
    fprintf(report->out, " %7.2f%% %9ju", row->value, (uintmax_t)row->function->samples);
    if (!isnan(row->function->latency))
        fprintf(report->out, " %9.1f", row->function->latency);
    fprintf(report->out, "  %-7s %s%-*s%s  %s\n", row->context, report_colour(report, COLOUR_BOLD),
            name_width, escape_terminal(arena, row->perf_name), report_colour(report, COLOUR_OFF),
            escape_terminal(arena, text_basename(row->function->file)));
}

void text_write_profile(const struct report *report, const struct result *result)
{
    enum { NAME_WIDTH_MAX = 60 };
    const struct profile_facts *profile = result->profile;
    struct arena scratch = {0};
    int name_width = (int)sizeof "function" - 1;
    vec_each (row, &result->rows)
        if (row->kind == ROW_FUNCTION)
            name_width = MAX(name_width, (int)MIN(escape_width(row->perf_name), NAME_WIDTH_MAX));
    fprintf(report->out, " Profile of %s: %ju samples, precision %u of %d\n\n",
            escape_terminal(&scratch, profile->event), (uintmax_t)profile->samples, profile->precision,
            PRECISE_MAX);
    if (profile->samples) {
        fprintf(report->out, " %8s %9s%s  %-7s %-*s  file\n", "share", "samples",
                profile->has_latency ? "   latency" : "", "context", name_width, "function");
        vec_each (row, &result->rows)
            if (row->kind == ROW_FUNCTION)
                write_function(report, &scratch, row, name_width);
        fputc('\n', report->out);
    }
    arena_free(&scratch);
}
