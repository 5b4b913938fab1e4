#include "report/findings.h"

#include <math.h>

#include "base/notes.h"
#include "base/text.h"
#include "base/utf8.h"
#include "report/history.h"
#include "report/readable.h"

const char *verdict_heading(enum verdict verdict)
{
    static const enum_name headings[] = {
        [VERDICT_PASS] = "PASS",
        [VERDICT_INCONCLUSIVE] = "INCONCLUSIVE",
        [VERDICT_CANNOT_JUDGE] = "CANNOT JUDGE",
        [VERDICT_BROKEN] = "BROKEN",
    };
    return headings[verdict];
}

static const char *interval_phrase(struct arena *arena, struct interval interval, struct number centre,
                                   struct number low, struct number high)
{
    if (interval.low == interval.high)
        return arena_strdup(arena, centre.text);
    if (isinf(interval.low) && isinf(interval.high))
        return arena_printf(arena, "%s (no interval)", centre.text);
    return arena_printf(arena, "%s (%s to %s)", centre.text, low.text, high.text);
}

const char *change_phrase(struct arena *arena, struct interval change)
{
    if (isinf(change.centre))
        return change.centre > 0 ? "up from 0" : "down from 0";
    // Two or three runs can give a bound of a hundred digits, which is none.
    const double high = change.high > 1e6 * (100 + change.centre) ? INFINITY : change.high;
    return interval_phrase(arena, change, readable_change(change.centre), readable_change(change.low),
                           readable_change(high));
}

static const char *level_phrase(struct arena *arena, struct interval level, const struct row *row)
{
    const enum dimension dimension = row->traits.dimension;
    // A count that never varied is given in full, since the limit may be only one away.
    if (level.low == level.high && !*row->unit)
        return arena_strdup(arena, number_exact(level.centre).text);
    return interval_phrase(arena, level, readable_value(level.centre, dimension),
                           readable_value(level.low, dimension), readable_value(level.high, dimension));
}

const char *figure_title(struct arena *arena, const struct compared_figure *figure)
{
    if (figure->row->traits.identity == IDENTITY_WALL_TIME)
        return arena_printf(arena, "%s (wall)", figure->label);
    if (figure->row->status == STATUS_SIMULATED)
        return arena_printf(arena, "%s (simulated)", figure->label);
    return figure->label;
}

const char *side_remark(struct arena *arena, const struct side *side, const char *runs_word)
{
    const char *labels = result_label_text(arena, side->result);
    return arena_printf(arena, "(%zu %s%s%s)", side->result->runs, runs_word, labels ? "; " : "",
                        labels ? labels : "");
}

const char *measure_phrase(struct arena *arena, const struct measure *measure, const char *plus_minus)
{
    if (!measure->row)
        return "-";
    const enum status status = measure->row->status;
    if (!measure->has_value)
        return status_names[status_has_value(status) ? STATUS_NOT_COUNTED : status];
    const struct summary *summary = &measure->summary;
    const struct number centre = readable_value(summary->centre, measure->row->traits.dimension);
    if (summary->spread == 0 || summary->centre == 0)
        return arena_strdup(arena, centre.text);
    const double spread = 100 * summary->spread / fabs(summary->centre);
    return arena_printf(arena, "%s %s%.*f%%", centre.text, plus_minus, spread < 1 ? 2 : spread < 10, spread);
}

static const char *judgement(const struct finding *finding)
{
    if (finding->verdict == VERDICT_INCONCLUSIVE)
        return "may be on either side of";
    if (finding->verdict == VERDICT_PASS)
        return "is within";
    return finding->limit->is_max ? "is above" : "is below";
}

static const char *advice(struct arena *arena, const struct comparison *comparison,
                          const struct finding *finding)
{
    if (finding->verdict != VERDICT_INCONCLUSIVE)
        return "";
    const struct measure *base = &finding->figure->sides[0], *other = &finding->figure->sides[finding->side];
    const bool is_relative = finding->limit->is_relative;
    if (row_samples(other->row).count < 2 || (is_relative && row_samples(base->row).count < 2))
        return "; it takes at least 2 runs on each side";
    if (is_relative && base->summary.centre == 0)
        return arena_printf(arena,
                            "; it is typically 0 in %s, and a rise from 0 has no percentage, so give the "
                            "limit as a plain number",
                            comparison->sides.items[0].name);
    if (finding->is_doubted_by_mean)
        return arena_printf(arena, "; the typical run is within it, but the mean of all runs is %s",
                            readable_value(other->summary.mean, other->row->traits.dimension).text);
    const char *simulator = comparison->sides.items[finding->side].result->machine.simulator;
    if (simulator && !text_ends_with(simulator, "deterministic"))
        return "; the program itself varies, which --deterministic may stop; or give it more runs (-r, "
               "--budget)";
    return "; more runs (-r, --budget) would narrow it";
}

const char *finding_sentence(struct arena *arena, const struct comparison *comparison,
                             const struct finding *finding)
{
    const struct limit *limit = finding->limit;
    const char *subject = finding->figure ? finding->figure->label : limit->name;
    if (comparison->sides.count > 2 && finding->figure)
        subject = arena_printf(arena, "%s of %s", subject, comparison->sides.items[finding->side].name);
    if (finding->obstacle || !finding->figure)
        return arena_printf(arena, "%s: %s", subject, finding->obstacle);
    const struct row *row = finding->figure->row;
    const char *unit = limit->is_relative || limit->typed.unit ? "" : row->unit;
    const char *measured = limit->is_relative ? change_phrase(arena, finding->interval)
                                              : level_phrase(arena, finding->interval, row);
    return arena_printf(arena, "%s: %s %s the limit of %s%s%s%s", subject, measured, judgement(finding),
                        limit->bound_text, *unit ? " " : "", unit, advice(arena, comparison, finding));
}

const char *finding_warning(struct arena *arena, const struct finding *finding)
{
    if (!finding->is_suspect)
        return NULL;
    return arena_printf(arena, "%s fell by more than half (%s); check that both sides did the same job",
                        finding->figure->label,
                        readable_change(finding->figure->sides[finding->side].change.centre).text);
}

bool figure_is_worth_showing(const struct comparison *comparison, const struct compared_figure *figure)
{
    const struct trend *trend = history_trend(comparison, figure);
    bool has_value = trend && trend->steps.count;
    for (size_t side = 0; side < comparison->sides.count; side++)
        has_value |= figure->sides[side].has_value && figure->sides[side].summary.centre != 0;
    const struct row *row = figure->row;
    return figure->is_limited || row->origin == ROW_REQUESTED || (has_value && !row_is_implied_rate(row));
}

// Runs that the centre leaves out, where they move the mean by a tenth.
static void note_far_runs(struct notes *notes, const struct compared_figure *figure,
                          const struct measure *measure, const char *side_name)
{
    const struct summary *summary = &measure->summary;
    if (!measure->has_value || summary->centre < 0 || summary->mean <= 1.1 * summary->centre)
        return;
    const double_vec samples = row_samples(measure->row);
    size_t far = 0;
    vec_each (sample, &samples)
        far += *sample > 2 * summary->centre;
    const enum dimension dimension = measure->row->traits.dimension;
    if (far)
        notes_add(
            notes,
            "In %zu of %zu runs of '%s', %s was over twice its typical %s, and up to %s; the mean is %s.",
            far, samples.count, side_name, figure->label, readable_value(summary->centre, dimension).text,
            readable_value(summary->max, dimension).text, readable_value(summary->mean, dimension).text);
}

static void note_other_command(struct notes *notes, const struct comparison *comparison)
{
    if (comparison->paired || comparison->sides.count != 2)
        return;
    const struct side *sides = comparison->sides.items;
    const char *before = text_join(notes->arena, &sides[0].result->command, " ", SIZE_MAX);
    const char *after = text_join(notes->arena, &sides[1].result->command, " ", SIZE_MAX);
    if (!text_equal(before, utf8_repair(notes->arena, after)))
        notes_add(notes, "The commands differ:\nold: %s\nnew: %s", before, after);
}

string_vec comparison_notes(struct arena *arena, const struct comparison *comparison)
{
    struct notes notes = {.arena = arena};
    string_vec held = {0};
    vec_each (limit, &comparison->limits)
        if (limit->is_default)
            vec_push(arena, &held, limit->name);
    if (held.count)
        notes_add(&notes, "No limit was given, so %s %s held to +2%%; --max and --min set others.",
                  text_join(arena, &held, ", ", 6), held.count > 1 ? "are" : "is");
    if (comparison->omission)
        notes_add(&notes, "%s", comparison->omission);
    vec_each (side, &comparison->sides)
        if (side->result->was_divided)
            notes_add(
                &notes,
                "Only the totals of %s are compared, since the ids of its tasks differ from run to run.",
                side->name);
    note_other_command(&notes, comparison);
    history_note_gaps(&notes, comparison);
    vec_each (figure, &comparison->figures) {
        const bool is_main = comparison->limits.count ? figure->is_limited
                                                      : figure->row->traits.identity == IDENTITY_WALL_TIME;
        for (size_t side = 0; is_main && side < comparison->sides.count; side++)
            note_far_runs(&notes, figure, &figure->sides[side], comparison->sides.items[side].name);
    }
    vec_each (side, &comparison->sides)
        if (!side->result->is_stored)
            vec_each (note, side->result->notes)
                notes_add(&notes, "%s", *note);
    return notes.lines;
}
