#include "engine/sample/sample_profile.h"

#include <sys/param.h>

#include "engine/missing_names.h"

// A throttled event is off until the next timer tick. If it goes evenly with time, that bounds what was
// missed, and less than this part of the samples is lost in their noise. Any other may have missed a burst.
enum { NEGLIGIBLE_PART = 200 };

static bool is_skewed(const struct sample_table *table)
{
    if (!table->throttles)
        return false;
    uint64_t samples = 0;
    vec_each (hit, &table->hits)
        samples += hit->samples;
    const double most_missed = (double)table->throttles * table->samples_per_tick;
    return table->samples_per_tick <= 0 || most_missed * NEGLIGIBLE_PART > (double)samples;
}

// Only x86's drivers read precise_ip; the others accept any. So the samples must show it, apart from constant
// skid, which has no mark. IBS leaves a few unmarked.
static unsigned precision_shown(const struct sample_table *table)
{
    const bool are_exact = table->exact_samples >= table->samples - table->samples / 10;
    if (table->checks_precision)
        return are_exact ? table->precision : MIN(table->precision, PRECISE_EXACT - 1);
    return are_exact && table->samples ? table->precision : 0;
}

static void note_gaps(const struct sample_table *table, struct notes *notes)
{
    if (table->remark)
        notes_add(notes, "The profile sampled %s in place of cycles: %s.", table->event, table->remark);
    if (table->samples && precision_shown(table) < MIN(table->typed_precision, table->precision))
        notes_add(notes,
                  "The samples are not precise: the kernel accepted precision %u, but marked only %ju of %ju "
                  "as exact.",
                  table->precision, (uintmax_t)table->exact_samples, (uintmax_t)table->samples);
    if (!table->hits.count)
        notes_add(
            notes,
            "No samples were taken: the run was too short, or the event too rare; -F or -c takes more.");
    if (table->may_have_lost_more)
        notes_add(notes, "No function is listed: samples were lost because the buffer filled, and this "
                         "kernel does not say how many; lower -F or raise -c.");
    else if (table->lost)
        notes_add(notes, "%ju samples were lost because %s, and count as [lost]; lower -F or raise -c.",
                  (uintmax_t)table->lost,
                  table->was_ever_full ? "the buffer filled" : "the kernel dropped them");
    if (is_skewed(table))
        notes_add(notes,
                  "No function is listed: the kernel throttled sampling %ju times, which skews the shares; "
                  "lower -F or raise -c.",
                  (uintmax_t)table->throttles);
}

const struct profile *sample_profile_make(const struct setup *setup, const struct sample_table *table)
{
    struct notes *notes = setup->notes;
    const size_t top = setup->profiling.top;
    const bool names_all = setup->repeats || setup->profiling.keeps_table;
    struct profile *profile =
        attribution_make(&(struct attribution){table->arena, setup, &table->files, &table->hits, names_all},
                         table->may_have_lost_more || is_skewed(table) ? 0 : top);
    profile->event = table->event;
    profile->precision = precision_shown(table);
    profile->is_time = table->is_time;
    profile->has_latency = table->has_latency;
    missing_names_note(setup, profile);
    jits_note(&table->jits, profile, notes);
    note_gaps(table, notes);
    return profile;
}
