#include "merge/hosts.h"

#include <string.h>
#include <sys/param.h>

#include "base/text.h"

// Ranks never start at quite the same moment, so one that lasts for this much of their time stands for it
// all.
static const double enough_of_the_time = 0.9;
static const double clock_skew_seconds = 1;

// Some files, and the time from their first start to their last end.
struct stretch {
    struct period whole;
    struct merge_file *longest;
};

static double length_of(struct period period)
{
    return period.to - period.from;
}

static void extend(struct stretch *stretch, struct merge_file *file)
{
    if (!stretch->longest)
        *stretch = (struct stretch){file->period, file};
    stretch->whole.from = MIN(stretch->whole.from, file->period.from);
    stretch->whole.to = MAX(stretch->whole.to, file->period.to);
    if (length_of(file->period) > length_of(stretch->longest->period))
        stretch->longest = file;
}

static bool is_covered(const struct stretch *stretch, double slack)
{
    return length_of(stretch->longest->period) >= enough_of_the_time * (length_of(stretch->whole) - slack);
}

static const char *host_of(const struct merge_file *file)
{
    return file->facts.host ? file->facts.host : "";
}

static int compare_files(const void *left, const void *right)
{
    const struct merge_file *a = *(struct merge_file *const *)left, *b = *(struct merge_file *const *)right;
    const int by_host = strcmp(host_of(a), host_of(b));
    if (by_host)
        return by_host;
    return a->period.from != b->period.from ? ORDER(a->period.from, b->period.from) : ORDER(a, b);
}

static bool overlaps(const struct stretch *stretch, const struct merge_file *file)
{
    return text_equal(host_of(stretch->longest), host_of(file)) &&
           (!period_is_known(stretch->whole) || file->period.from < stretch->whole.to);
}

// Why the longest cannot stand for the file, or NULL.
static const char *repeat_obstacle(struct arena *arena, const struct stretch *stretch,
                                   const struct merge_file *file)
{
    const char *a = stretch->longest->facts.path, *b = file->facts.path;
    if (!period_is_known(stretch->whole))
        return arena_printf(arena, "%s and %s may have counted one host at the same time", a, b);
    if (!text_equal(stretch->longest->coverage, file->coverage))
        return arena_printf(arena, "%s and %s counted different CPUs of one host at the same time", a, b);
    if (!is_covered(stretch, 0))
        return arena_printf(arena, "%s and %s counted one host for partly the same time", a, b);
    return NULL;
}

// Takes the files that overlap the first on its host, and returns how many they are.
static size_t survey_stretch(struct arena *arena, struct merge_file *const *files, size_t count,
                             struct hosts *hosts)
{
    struct stretch stretch = {0};
    size_t taken = 0;
    do
        extend(&stretch, files[taken++]);
    while (taken < count && overlaps(&stretch, files[taken]));
    for (size_t i = 0; i < taken; i++) {
        files[i]->repeats_host = files[i] != stretch.longest;
        if (files[i]->repeats_host && !hosts->host_obstacle)
            hosts->host_obstacle = repeat_obstacle(arena, &stretch, files[i]);
    }
    hosts->has_repeats |= taken > 1;
    return taken;
}

static const char *clock_obstacle(const struct merger *merger, size_t host_count)
{
    struct stretch all = {0};
    vec_each (file, &merger->files) {
        if (!period_is_known(file->period))
            return arena_printf(merger->arena, "%s does not say when it was measured", file->facts.path);
        extend(&all, file);
    }
    if (!all.longest || is_covered(&all, host_count > 1 ? clock_skew_seconds : 0))
        return NULL;
    return "the files were not measured at the same time, so no elapsed time holds for them all";
}

struct hosts hosts_survey(struct merger *merger)
{
    struct arena *arena = merger->arena;
    struct hosts hosts = {0};
    VEC(struct merge_file *) sorted = {0};
    vec_each (file, &merger->files) {
        vec_push(arena, &sorted, file);
        if (!file->facts.host && !hosts.host_obstacle)
            hosts.host_obstacle =
                arena_printf(arena, "%s does not say which host it counted", file->facts.path);
    }
    vec_sort(&sorted, compare_files);
    for (size_t i = 0; i < sorted.count; i++) {
        const char *host = sorted.items[i]->facts.host;
        hosts.count += host && (!i || !text_equal(host, sorted.items[i - 1]->facts.host));
    }
    for (size_t i = 0; i < sorted.count;)
        i += survey_stretch(arena, sorted.items + i, sorted.count - i, &hosts);
    hosts.clock_obstacle = clock_obstacle(merger, hosts.count);
    return hosts;
}
