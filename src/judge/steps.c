#include "judge/steps.h"

#include <sys/param.h>

#include "base/real.h"

enum {
    CREEP_REACH = 4,        // moves on each side that show how the figure creeps
    CREEP_FEWEST_MOVES = 4, // fewer cannot show it
    CREEP_FACTOR = 3,       // a step is more than this many times the creep
    WINDOW = 24,            // results on each side whose means show a step that no single move does
    WINDOW_FEWEST = 3,
    SPIKE_SIGMAS = 3,
    BETTER_FIT = 6, // in variances: how much better one explanation must fit to rule out another
    DEGREES_OF_RUNS = 8,
};

// What shows a step: one move, or only the means of several results, which may leave its place open.
enum evidence { EVIDENCE_NONE, EVIDENCE_MOVE, EVIDENCE_MEANS, EVIDENCE_MEANS_NEARBY };

struct point {
    size_t result;
    double centre;
    double y, error, spread; // the centre, its standard error and its runs' spread, on the track's scale
    enum evidence step;      // of a step to this point
};

struct track {
    struct arena *scratch;
    struct point *points;
    size_t count;
    bool is_repeated; // some result has several runs
    double range;     // the widest of any result's runs
    double noise;     // the standard deviation of a point
    double critical;  // in standard errors
};

// The points from `first` to before `end`, divided before `at`.
struct split {
    size_t first, at, end;
    double score; // the squared shift between the two parts, in standard errors
};

static int by_size(const void *a, const void *b)
{
    return ORDER(fabs(*(const double *)a), fabs(*(const double *)b));
}

static double root_mean_square(const double *values, size_t count)
{
    double sum = 0;
    for (size_t i = 0; i < count; i++)
        sum += values[i] * values[i];
    return MATH(sqrt)(sum / (double)count);
}

// Noise is a factor, so the scale is logarithmic where it can be.
static struct track track_of(struct arena *scratch, const struct level *levels, size_t count,
                             enum centre centre)
{
    struct track track = {scratch, arena_array(scratch, struct point, count), .count = count};
    struct summary *summaries = arena_array(scratch, struct summary, count);
    bool by_logarithm = true;
    for (size_t i = 0; i < count; i++) {
        summaries[i] = statistics_summary(&levels[i].samples, centre);
        by_logarithm &= summaries[i].min > 0;
    }
    for (size_t i = 0; i < count; i++) {
        const struct summary *summary = &summaries[i];
        const double unit = by_logarithm ? summary->centre : 1;
        const bool is_repeated = levels[i].samples.count > 1;
        track.points[i] = (struct point){
            .result = levels[i].result,
            .centre = summary->centre,
            .y = by_logarithm ? MATH(log)(summary->centre) : summary->centre,
            .error = is_repeated ? statistics_standard_error(&levels[i].samples, centre) / unit : 0,
            .spread = summary->spread / unit,
        };
        track.is_repeated |= is_repeated;
        track.range = MAX(track.range, (summary->max - summary->min) / unit);
    }
    return track;
}

static double move_to(const struct track *track, size_t i)
{
    return track->points[i].y - track->points[i - 1].y;
}

static double distance_to(const struct track *track, size_t i)
{
    return (double)(track->points[i].result - track->points[i - 1].result);
}

// The median rate nearby, if most moves there go the same way.
static double creep_at(const struct track *track, size_t at)
{
    const size_t first = at > CREEP_REACH ? at - CREEP_REACH : 1;
    const size_t count = MIN(at + CREEP_REACH + 1, track->count) - first;
    double rates[2 * CREEP_REACH + 1];
    size_t alike = 0;
    for (size_t i = first; i < first + count; i++)
        if (move_to(track, i) * move_to(track, at) > 0)
            rates[alike++] = move_to(track, i) / distance_to(track, i);
    if (count < CREEP_FEWEST_MOVES || alike <= count / 2)
        return 0;
    qsort(rates, alike, sizeof *rates, by_size);
    return rates[alike - 1 - count / 2] * distance_to(track, at);
}

// Of one point, from the moves between points. The middle move shows which others are steps, and no noise.
static double scatter_between_results(const struct track *track)
{
    const double largest_noise = 5; // times the median size
    const size_t count = track->count - 1;
    double *moves = arena_array(track->scratch, double, count);
    for (size_t i = 0; i < count; i++)
        moves[i] = move_to(track, i + 1);
    qsort(moves, count, sizeof *moves, by_size);
    const double median = fabs(moves[(count - 2) / 2]);
    size_t kept = count;
    // Single runs that mostly agree, such as a few context switches, have only their exceptions to go by.
    while ((median > 0 || track->is_repeated) && fabs(moves[kept - 1]) > largest_noise * median)
        kept--;
    return root_mean_square(moves, kept) / M_SQRT2;
}

static double scatter_of_runs(const struct track *track, bool as_one_run)
{
    double *values = arena_array(track->scratch, double, track->count);
    for (size_t i = 0; i < track->count; i++)
        values[i] = as_one_run ? track->points[i].spread : track->points[i].error;
    return root_mean_square(values, track->count);
}

static bool is_exact(const struct track *track, enum centre centre)
{
    bool has_twins = false;
    for (size_t i = 1; i < track->count; i++)
        has_twins |= move_to(track, i) == 0;
    return track->range == 0 && (track->is_repeated || (centre == CENTRE_PLAIN && has_twins));
}

// A machine changes from one result to the next, which runs in a row do not show; a simulator does not. A few
// results cannot show that either, so they are taken to differ nearly as much as single runs do.
static void measure_noise(struct track *track, enum centre centre, double alpha)
{
    if (is_exact(track, centre))
        return;
    const double moves = (double)track->count - 1, degrees_of_each_move = 0.5;
    track->noise = scatter_of_runs(track, false);
    if (centre == CENTRE_TRIMMED || !track->is_repeated) {
        const double between = scatter_between_results(track);
        const double presumed = scatter_of_runs(track, true) / MATH(sqrt)(moves - 1);
        track->noise = MAX(track->noise, MAX(between, presumed));
    }
    if (track->noise == 0)
        track->noise = track->range;
    const double degrees = degrees_of_each_move * moves + (track->is_repeated ? DEGREES_OF_RUNS : 0);
    track->critical = statistics_t_critical(alpha / (2 * moves), degrees);
}

// One result that stands out from both its neighbours may be the machine's doing.
static void flatten_spikes(const struct track *track)
{
    for (size_t i = 1; i + 1 < track->count; i++) {
        const double to = move_to(track, i), from = move_to(track, i + 1);
        if (to * from >= 0 || MIN(fabs(to), fabs(from)) <= SPIKE_SIGMAS * track->noise)
            continue;
        const struct point *nearer = &track->points[fabs(to) < fabs(from) ? i - 1 : i + 1];
        track->points[i].y = nearer->y;
        track->points[i].centre = nearer->centre;
    }
}

struct mean {
    double y, centre, variance;
};

static struct mean mean_of(const struct track *track, size_t first, size_t end)
{
    struct mean sum = {0};
    for (const struct point *point = track->points + first; point < track->points + end; point++) {
        const double error = MAX(point->error, track->noise);
        sum.y += point->y;
        sum.centre += point->centre;
        sum.variance += error * error;
    }
    const double count = (double)(end - first);
    return (struct mean){sum.y / count, sum.centre / count, sum.variance / (count * count)};
}

static void mark_sharp_steps(const struct track *track)
{
    for (size_t i = 1; i < track->count; i++) {
        const double size = fabs(move_to(track, i)), creep = fabs(creep_at(track, i));
        const double error =
            MATH(sqrt)(mean_of(track, i - 1, i).variance + mean_of(track, i, i + 1).variance);
        if (size > track->critical * error && size > CREEP_FACTOR * creep)
            track->points[i].step = EVIDENCE_MOVE;
    }
}

static struct split split_of(const struct track *track, size_t first, size_t at, size_t end)
{
    const struct mean before = mean_of(track, first, at), after = mean_of(track, at, end);
    const double shift = after.y - before.y;
    return (struct split){first, at, end, shift * shift / (before.variance + after.variance)};
}

// The window reaches as far as it can without crossing a step.
static struct split split_around(const struct track *track, size_t at)
{
    size_t first = at - 1, end = at + 1;
    while (first && at - first < WINDOW && !track->points[first].step)
        first--;
    while (end < track->count && end - at < WINDOW && !track->points[end].step)
        end++;
    if (at - first < WINDOW_FEWEST || end - at < WINDOW_FEWEST)
        return (struct split){first, at, end, 0};
    return split_of(track, first, at, end);
}

// The score of the best other place in the same window.
static double rival_score(const struct track *track, struct split split)
{
    double best = 0;
    for (size_t at = split.first + 1; at < split.end; at++) {
        const double score = at == split.at ? 0 : split_of(track, split.first, at, split.end).score;
        best = MAX(best, score);
    }
    return best;
}

// The score of a straight line through the window, which is what a creep would be.
static double line_score(const struct track *track, struct split split)
{
    const struct mean mean = mean_of(track, split.first, split.end);
    const double count = (double)(split.end - split.first);
    double middle = 0, products = 0, squares = 0;
    for (size_t i = split.first; i < split.end; i++)
        middle += (double)track->points[i].result / count;
    for (size_t i = split.first; i < split.end; i++) {
        const double x = (double)track->points[i].result - middle;
        products += x * (track->points[i].y - mean.y);
        squares += x * x;
    }
    return products * products / (squares * mean.variance * count);
}

static void mark_faint_steps(const struct track *track)
{
    for (size_t at = 1; at < track->count; at++) {
        const struct split split = split_around(track, at);
        if (track->points[at].step || split.score <= track->critical * track->critical ||
            split.score < line_score(track, split) + BETTER_FIT)
            continue;
        const double rival = rival_score(track, split);
        if (rival <= split.score)
            track->points[at].step =
                split.score < rival + BETTER_FIT ? EVIDENCE_MEANS_NEARBY : EVIDENCE_MEANS;
    }
}

// Once all steps are marked, so that the levels do not reach across any.
static struct step step_to(const struct track *track, size_t at)
{
    const struct point *point = &track->points[at];
    const struct split split =
        point->step == EVIDENCE_MOVE ? (struct split){at - 1, at, at + 1, 0} : split_around(track, at);
    return (struct step){point[-1].result, point->result, mean_of(track, split.first, at).centre,
                         mean_of(track, at, split.end).centre, point->step == EVIDENCE_MEANS_NEARBY};
}

step_vec steps_find(struct arena *arena, const struct level *levels, size_t count, enum centre centre,
                    double alpha)
{
    step_vec steps = {0};
    struct arena scratch = {0};
    if (count < 2)
        return steps;
    struct track track = track_of(&scratch, levels, count, centre);
    // One move cannot be its own measure of noise.
    if (count > 2 || is_exact(&track, centre)) {
        measure_noise(&track, centre, alpha);
        if (track.noise > 0 && centre == CENTRE_TRIMMED)
            flatten_spikes(&track);
        mark_sharp_steps(&track);
    }
    if (track.noise > 0)
        mark_faint_steps(&track);
    for (size_t i = 1; i < count; i++)
        if (track.points[i].step)
            vec_push(arena, &steps, step_to(&track, i));
    arena_free(&scratch);
    return steps;
}

double step_change(const struct step *step)
{
    return 100 * (step->after - step->before) / fabs(step->before);
}
