// --format=prometheus: the text exposition format, version 0.0.4. Samples have no timestamps, which the node
// exporter would refuse, and a family's help never varies, because it wants the same in every file.
#include <math.h>
#include <string.h>

#include "base/clock.h"
#include "base/number.h"
#include "base/text.h"
#include "report/report.h"

struct writer {
    FILE *out;
    const char *common_labels;
    const char *family; // of the last sample
};

struct family {
    const char *name, *help;
};

static void begin_family(struct writer *writer, struct family family)
{
    if (text_equal(writer->family, family.name))
        return;
    writer->family = family.name;
    fprintf(writer->out, "# HELP %s %s\n# TYPE %s %s\n", family.name, family.help, family.name,
            text_ends_with(family.name, "_total") ? "counter" : "gauge");
}

// Nothing is written for a value that is not known. `status` may be NULL.
static void write_sample(struct writer *writer, struct family family, const char *labels, const char *status,
                         struct number value)
{
    if (!*value.text)
        return;
    begin_family(writer, family);
    const char *common = writer->common_labels;
    fputs_unlocked(family.name, writer->out);
    if (*labels || *common) {
        fprintf(writer->out, "{%s%s%s", common, *labels && *common ? "," : "", labels);
        if (status)
            fprintf(writer->out, ",status=\"%s\"", status);
        fputc_unlocked('}', writer->out);
    }
    fprintf(writer->out, " %s\n", value.text);
}

static void write_values(struct writer *writer, const struct running_total *total)
{
    const struct family family = {total->name.family,
                                  total->name.is_counter
                                      ? "The event's total since xstat began to count."
                                      : "The figure's value in the last interval, or over the runs."};
    if (!status_has_value(total->status))
        return;
    for (unsigned status = 0; status < STATUSES_WITH_VALUE; status++)
        write_sample(writer, family, total->name.labels, status_names[status],
                     number_exact(total->values[status]));
}

static int by_family(const void *left, const void *right)
{
    const struct running_total *const *a = left, *const *b = right;
    const int order = strcmp((*a)->name.family, (*b)->name.family);
    return order ? order : ORDER(*a, *b);
}

static void write_figures(struct writer *writer, struct arena *arena, const struct report *report)
{
    VEC(const struct running_total *) sorted = {0};
    vec_each (total, &report->totals.list)
        if (!report->metric_only || total->name.kind != ROW_EVENT)
            vec_push(arena, &sorted, total);
    vec_sort(&sorted, by_family);
    vec_each (total, &sorted)
        write_values(writer, *total);
}

// How far each figure can be trusted.
static void write_quality(struct writer *writer, const struct totals *totals)
{
    const struct family uncounted = {FAMILY_UNCOUNTED, "1 for a figure that has no sample, with the reason."};
    const struct family gaps = {FAMILY_UNCOUNTED_SECONDS, "The time that the event's total does not cover."};
    const struct family running = {FAMILY_RUNNING, "The share of its time that a scaled figure was counted."};
    const struct family noise = {FAMILY_NOISE, "The standard error of the figure's mean, over that mean."};
    vec_each (total, &totals->list)
        if (!status_has_value(total->status))
            write_sample(writer, uncounted, total->name.labels, status_names[total->status], number_exact(1));
    vec_each (total, &totals->list)
        write_sample(writer, gaps, total->name.labels, NULL,
                     number_exact(total->uncounted_seconds + totals->missing_seconds));
    vec_each (total, &totals->list)
        if (total->status == STATUS_SCALED)
            write_sample(writer, running, total->name.labels, NULL,
                         number_exact(total->running_percent / 100));
    vec_each (total, &totals->list)
        write_sample(writer, noise, total->name.labels, NULL, number_exact(total->noise_percent / 100));
}

static void write_fact(struct writer *writer, const char *name, const char *help, struct number value)
{
    write_sample(writer, (struct family){name, help}, "", NULL, value);
}

// In seconds since the epoch; NAN if not known. A stored result must not look new.
static double update_time(const struct totals *totals, const struct result *result)
{
    if (totals->ended_us)
        return (double)totals->ended_us / US_PER_SECOND;
    return result->is_stored ? NAN : (double)clock_read_ns(CLOCK_REALTIME) / NS_PER_SECOND;
}

static void write_facts(struct writer *writer, const struct totals *totals, const struct result *result)
{
    if (result->started)
        write_fact(writer, FAMILY_START_TIME, "When xstat began to count, since the epoch.",
                   number_exact((double)result->started));
    write_fact(writer, FAMILY_UPDATE_TIME, "When the figures were read, since the epoch.",
               number_fixed(update_time(totals, result), 3));
    if (totals->time > 0)
        write_fact(writer, FAMILY_INTERVAL, "The length of the last interval.",
                   number_exact(totals->duration));
    if (result->runs > 1)
        write_fact(writer, FAMILY_RUNS, "How many runs the means are of.",
                   number_exact((double)result->runs));
    if (isnan(result->time) && result->command.count)
        write_fact(writer, FAMILY_FAILED, "1 if the command did not do its whole job, else 0.",
                   number_exact(result->failure != NULL));
}

static void write_prometheus(const struct report *report, const struct result *result)
{
    struct arena scratch = {0};
    struct writer writer = {.out = report->out,
                            .common_labels = prometheus_common_labels(&scratch, result, report->file_stem)};
    write_figures(&writer, &scratch, report);
    write_quality(&writer, &report->totals);
    write_facts(&writer, &report->totals, result);
    arena_free(&scratch);
}

const struct layout layout_prometheus = {
    .name = "prometheus",
    .write = write_prometheus,
    .can_stream = true,
    .is_snapshot = true,
};
