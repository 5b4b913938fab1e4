#include "report/findings.h"

#include <math.h>

#include "base/text.h"
#include "report/number.h"

const char *verdict_heading(enum verdict verdict)
{
    static const char *const headings[] = {"PASS", "INCONCLUSIVE", "CANNOT JUDGE", "BROKEN"};
    return headings[verdict];
}

static struct number end_of(double value, const char *unit)
{
    return unit ? number_with_unit(value, unit) : number_change(value);
}

const char *interval_phrase(struct arena *arena, struct interval interval, const char *unit)
{
    if (!unit && isinf(interval.centre))
        return interval.centre > 0 ? "up from 0" : "down from 0";
    if (interval.low == interval.high)
        return arena_strdup(arena, unit && !*unit ? number_exact(interval.centre).text
                                                  : end_of(interval.centre, unit).text);
    if (isinf(interval.low) && isinf(interval.high))
        return arena_printf(arena, "%s (no interval)", end_of(interval.centre, unit).text);
    return arena_printf(arena, "%s (%s to %s)", end_of(interval.centre, unit).text,
                        end_of(interval.low, unit).text, end_of(interval.high, unit).text);
}

const char *measure_phrase(struct arena *arena, const struct measure *measure, const char *plus_minus)
{
    if (!measure->has_value)
        return !measure->row ? "-"
                             : status_name(status_has_value(measure->row->status) ? STATUS_NOT_COUNTED
                                                                                  : measure->row->status);
    const struct summary *summary = &measure->summary;
    const struct number centre = number_with_unit(summary->centre, measure->row->unit);
    if (summary->spread == 0 || summary->centre == 0)
        return arena_strdup(arena, centre.text);
    const double spread = 100 * summary->spread / fabs(summary->centre);
    return arena_printf(arena, "%s %s%.*f%%", centre.text, plus_minus, spread < 1 ? 2 : spread < 10, spread);
}

static const char *judgement(const struct finding *finding)
{
    if (finding->verdict == VERDICT_INCONCLUSIVE)
        return "may be on either side of";
    return finding->verdict == VERDICT_PASS ? "is within" : finding->limit->is_max ? "is above" : "is below";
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
    const char *unit = limit->is_relative ? NULL : finding->figure->row->unit;
    const char *advice = finding->verdict != VERDICT_INCONCLUSIVE ? ""
                         : isinf(finding->interval.high)          ? "; it takes at least 2 runs on each side"
                                                         : "; more runs (-r, --budget) would narrow it";
    return arena_printf(arena, "%s: %s %s the limit of %s%s%s%s", subject,
                        interval_phrase(arena, finding->interval, unit), judgement(finding),
                        limit->bound_text, unit && *unit ? " " : "", unit ? unit : "", advice);
}

bool figure_is_worth_showing(const struct comparison *comparison, const struct compared_figure *figure)
{
    bool has_value = false;
    for (size_t side = 0; side < comparison->sides.count; side++)
        has_value |= figure->sides[side].has_value && figure->sides[side].summary.centre != 0;
    // A rate only repeats its event and the clock.
    const bool is_rate = figure->row->kind == ROW_METRIC && text_equal(figure->row->unit, "/sec");
    const bool was_asked_for =
        figure->row->kind == ROW_EVENT ? figure->row->origin == ORIGIN_TYPED : figure->row->is_requested;
    return figure->is_limited || was_asked_for || (has_value && !is_rate);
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
    vec_each (side, &comparison->sides)
        if (side->result->title)
            vec_each (note, side->result->notes)
                notes_add(&notes, "%s", *note);
    return notes.lines;
}
