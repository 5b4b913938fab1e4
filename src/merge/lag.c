#include "merge/lag.h"

#include <math.h>
#include <sys/param.h>

#include "base/text.h"
#include "merge/ranks.h"

// A lead over the others' median must be this large, and also beyond their scatter unless it is gross.
static const double least_seconds = 0.05, least_share = 0.1, gross_share = 0.5;
// In median deviations. It is five standard deviations, which the slowest of a million does not reach by
// chance.
static const double scatters = 7.5;
static const double standard_errors = 3;

struct lead {
    const struct merge_file *file; // or NULL
    double seconds, median;
    size_t others; // that are as far from the median as a lead must be
};

static int compare_numbers(const void *a, const void *b)
{
    return ORDER(*(const double *)a, *(const double *)b);
}

// It sorts them.
static double median_of(double_vec *values)
{
    vec_sort(values, compare_numbers);
    return values->count ? (values->items[(values->count - 1) / 2] + values->items[values->count / 2]) / 2
                         : NAN;
}

static double seconds_of(const struct entry *entry)
{
    return entry->value / (entry->like->traits.dimension == DIMENSION_MILLISECONDS ? 1e3 : 1e9);
}

static bool is_in_every_file(const struct merger *merger, const struct merge_figure *figure)
{
    size_t values = 0;
    vec_each (entry, &figure->entries)
        values += status_has_value((*entry)->status);
    return values == merger->files.count;
}

// A time of the file's own tasks, or NULL.
static const struct merge_figure *find_time(const struct merger *merger, enum identity identity)
{
    vec_each (figure, &merger->figures) {
        const struct traits *traits = &figure->first->traits;
        if (traits->identity == identity && traits->merging != MERGING_HOST &&
            is_in_every_file(merger, figure))
            return figure;
    }
    return NULL;
}

static struct lead lead_in(struct arena *arena, const struct merge_figure *figure)
{
    const struct entry *most = figure->entries.items[0];
    vec_each (entry, &figure->entries)
        if ((*entry)->value > most->value)
            most = *entry;
    double_vec others = {0}, deviations = {0};
    vec_each (entry, &figure->entries)
        if (*entry != most)
            vec_push(arena, &others, seconds_of(*entry));
    struct lead lead = {.seconds = seconds_of(most), .median = median_of(&others)};
    vec_each (other, &others)
        vec_push(arena, &deviations, fabs(*other - lead.median));
    const double scatter = MIN(scatters * median_of(&deviations), gross_share * lead.median);
    const double error =
        most->noise_percent > 0 ? standard_errors * lead.seconds * most->noise_percent / 100 : 0;
    const double least = MAX(least_seconds, least_share * lead.median), noise = MAX(scatter, error);
    const double bound = lead.median + MAX(least, noise);
    vec_each (other, &others)
        lead.others += *other > bound;
    lead.file = lead.seconds > bound ? most->file : NULL;
    return lead;
}

// A rank that only started early, and waited for the others, has the longest time too.
static bool ended_late(const struct merger *merger, const struct lead *lead)
{
    double_vec ends = {0};
    vec_each (file, &merger->files)
        if (file != lead->file)
            vec_push(merger->arena, &ends, file->period.to);
    return lead->file->period.to - median_of(&ends) > (lead->seconds - lead->median) / 2;
}

static struct lag lag_of(struct arena *arena, const struct lead *lead, const char *verb, const char *kind)
{
    const char *others =
        lead->others ? arena_printf(arena, " Also well above it: %zu more.", lead->others) : "";
    return (struct lag){lead->file,
                        arena_printf(arena, "Lagging: %s %s %.3f s%s; the others' median is %.3f s.%s",
                                     ranks_name(arena, &lead->file->facts), verb, lead->seconds, kind,
                                     lead->median, others)};
}

struct lag lag_find(const struct merger *merger, const struct hosts *hosts)
{
    struct arena *arena = merger->arena;
    const struct merge_figure *elapsed = find_time(merger, IDENTITY_WALL_TIME);
    const struct merge_figure *clock = find_time(merger, IDENTITY_CPU_CLOCK);
    const struct merge_figure *cpu = clock ? clock : find_time(merger, IDENTITY_USER_TIME);
    struct lead lead = elapsed ? lead_in(arena, elapsed) : (struct lead){0};
    if (lead.file && (hosts->clock_obstacle || ended_late(merger, &lead)))
        return lag_of(arena, &lead, "took", "");
    lead = cpu ? lead_in(arena, cpu) : (struct lead){0};
    if (lead.file)
        return lag_of(arena, &lead, "used", clock ? " of CPU time" : " of user time");
    if (!elapsed || !merger->files.items[0].facts.rank.is_known)
        return (struct lag){0};
    if (merger->common.within || !cpu)
        return (struct lag){.sentence = "No rank stands out in time."};
    return (struct lag){.sentence =
                            "No rank stands out in time. Ranks that poll while they wait all look busy; "
                            "--within FUNCTION counts only their work."};
}
