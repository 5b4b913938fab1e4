#include "sched/ladder.h"

#include "arch/vendor.h"

// A PMU that is made for sampling has one precision, with no skid, and no imprecise form to fall back to.
static struct ladder always_precise(struct machine *machine, const struct vendor *vendor,
                                    const struct modifiers *modifiers, struct attr attr)
{
    attr.precise = PRECISE_EXACT;
    const char *obstacle = vendor->make_precise(machine, context_exclude_bits(modifiers->context), &attr);
    return (struct ladder){.rungs = {attr}, .count = obstacle ? 0 : 1, .obstacle = obstacle};
}

struct ladder ladder_make(struct machine *machine, const struct modifiers *modifiers,
                          const struct encoding *encoding)
{
    const struct vendor *vendor = vendor_of(machine, encoding->pmu);
    struct ladder ladder = {.has_weights = vendor->has_weights && vendor->has_weights(&encoding->attr)};
    struct attr precise = encoding->attr;
    const unsigned highest = modifiers->most_precise || ladder.has_weights ? PRECISE_MAX : modifiers->precise;
    if (vendor->has_no_count && vendor->make_precise)
        return always_precise(machine, vendor, modifiers, precise);
    if (!highest || encoding->kind != PMU_CORE) {
        ladder.rungs[ladder.count++] = encoding->attr;
        return ladder;
    }

    if (vendor->make_precise)
        ladder.obstacle = vendor->make_precise(machine, context_exclude_bits(modifiers->context), &precise);
    const unsigned lowest = modifiers->precise ? modifiers->precise : 1;
    for (precise.precise = highest; !ladder.obstacle && precise.precise >= lowest; precise.precise--)
        ladder.rungs[ladder.count++] = precise;
    if (!modifiers->precise)
        ladder.rungs[ladder.count++] = encoding->attr;
    return ladder;
}
