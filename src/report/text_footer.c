#include "report/text_footer.h"

#include <math.h>
#include <sys/param.h>

#include "arch/attr.h"
#include "base/clock.h"
#include "base/columns.h"
#include "base/number.h"
#include "base/text.h"
#include "report/escape.h"

static const struct row *counted(const struct result *result, enum identity identity)
{
    const struct row *row = result_find(result, identity);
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
        for (long marks = (long)MIN(20 * fabs(deviation / *sample), BAR_MAX); marks >= 0; marks--)
            fputc('#', out);
        fputc('\n', out);
    }
    fprintf(out, "\n%11s# Final result:\n", "");
}

static void write_mean_time(const struct report *report, const struct row *elapsed)
{
    const double mean = elapsed->value / NS_PER_SECOND, error = mean * elapsed->noise_percent / 100;
    const int needed = error > 0 ? number_decimals_for(error, 3) : 9, decimals = MAX(2, needed);
    if (report->run_table)
        write_run_table(report->out, elapsed, decimals);
    fprintf(report->out, " %17.*f +- %.*f seconds time elapsed  ( +-%6.2f%% )\n", decimals, mean, decimals,
            error, elapsed->noise_percent);
}

void text_write_footer(const struct report *report, const struct result *result)
{
    FILE *out = report->out;
    const struct row *elapsed = counted(result, IDENTITY_WALL_TIME),
                     *peak = counted(result, IDENTITY_PEAK_MEMORY);
    const struct row *user = counted(result, IDENTITY_USER_TIME),
                     *system = counted(result, IDENTITY_SYSTEM_TIME);
    fputc('\n', out);
    if (!elapsed || result->division == BY_COMMAND)
        return;
    if (result->runs > 1 && !isnan(elapsed->noise_percent))
        write_mean_time(report, elapsed);
    else
        fprintf(out, " %17.9f seconds time elapsed\n", elapsed->value / NS_PER_SECOND);
    if (result->runs == 1 && user && system && result_find(result, IDENTITY_PEAK_MEMORY))
        fprintf(out, "\n %17.9f seconds user\n %17.9f seconds sys\n", user->value / NS_PER_SECOND,
                system->value / NS_PER_SECOND);
    if (peak)
        fprintf(out, report->group_digits ? "\n %'17.0f KiB peak memory\n" : "\n %17.0f KiB peak memory\n",
                peak->value / 1024);
    fputc('\n', out);
}

static int hits_width(const struct profile_facts *profile)
{
    return profile->is_exact ? 18 : 9;
}

static void write_function(const struct report *report, struct arena *arena,
                           const struct profile_facts *profile, const struct row *row, int name_width)
{
    fprintf(report->out, profile->is_exact && report->group_digits ? " %7.2f%% %'*ju" : " %7.2f%% %*ju",
            row->value, hits_width(profile), (uintmax_t)row->hits);
    if (!isnan(row->latency))
        fprintf(report->out, " %9.1f", row->latency);
    const char *name = escape_terminal(arena, row->display.perf_name);
    fprintf(report->out, "  %-7s %s%s%*s%s  %s\n", row->key.context, report_colour(report, COLOUR_BOLD), name,
            columns_padding(name, name_width), "", report_colour(report, COLOUR_OFF),
            escape_terminal(arena, text_basename(row->key.file)));
}

static void write_profile_heading(const struct report *report, const char *event,
                                  const struct profile_facts *profile)
{
    if (!profile->is_exact)
        fprintf(report->out, " Profile of %s: %ju samples, precision %u of %d\n\n", event,
                (uintmax_t)profile->hits, profile->precision, PRECISE_MAX);
    else
        fprintf(report->out,
                report->group_digits ? " Profile of %s: %'ju in all (simulated)\n\n"
                                     : " Profile of %s: %ju in all (simulated)\n\n",
                event, (uintmax_t)profile->hits);
}

void text_write_profile(const struct report *report, const struct result *result)
{
    enum { NAME_WIDTH_MAX = 60 };
    const struct profile_facts *profile = result->profile;
    struct arena scratch = {0};
    int name_width = (int)sizeof "function" - 1;
    vec_each (row, &result->rows)
        if (row->key.kind == ROW_FUNCTION)
            name_width = MAX(name_width, (int)columns_of(escape_terminal(&scratch, row->display.perf_name)));
    name_width = MIN(name_width, NAME_WIDTH_MAX);
    write_profile_heading(report, escape_terminal(&scratch, profile->event), profile);
    if (profile->hits) {
        fprintf(report->out, " %8s %*s%s  %-7s %-*s  file\n", "share", hits_width(profile),
                profile->is_exact ? "count" : "samples", profile->has_latency ? "   latency" : "", "context",
                name_width, "function");
        vec_each (row, &result->rows)
            if (row->key.kind == ROW_FUNCTION)
                write_function(report, &scratch, profile, row, name_width);
        fputc('\n', report->out);
    }
    arena_free(&scratch);
}
