// POWER10 and its threshold events.
#include "arch/vendor.h"

static const struct format thresh_cmp = {.word = 1, .mask = 0x3ffff};
static const struct format thresh_sel = {.mask = UINT64_C(0x7) << 29};
static const struct format thresh_sel_stop_start = {.mask = UINT64_C(0x7ff) << 29};

static const struct vendor_generic generics[] = {
    {"cycles", "cpu-cycles", 0x600f4},
    {"instructions", "instructions", 0x500fa},
    {0},
};

// Earlier POWER cores keep thresh_cmp, already encoded, in config.
static bool owns(struct machine *machine, struct pmu *pmu)
{
    struct format field;
    return pmu->kind == PMU_CORE && pmu_format(machine, pmu, "thresh_cmp", &field) &&
           field.word == thresh_cmp.word;
}

// The hardware holds an 8-bit mantissa times a power of 4, rounded down.
static uint64_t threshold_in_force(const struct attr *attr)
{
    const uint64_t largest = 261120, asked = format_load(thresh_cmp, attr->config);
    const uint64_t clamped = asked < largest ? asked : largest;
    uint64_t step = 1;
    while (clamped / step > UINT8_MAX)
        step *= 4;
    return clamped - clamped % step;
}

static const char *remark(struct machine *machine, struct pmu *pmu, const struct attr *attr)
{
    (void)pmu;
    const uintmax_t asked = format_load(thresh_cmp, attr->config), in_force = threshold_in_force(attr);
    if (asked == in_force)
        return NULL;
    return arena_printf(machine->arena,
                        "the threshold in force is %ju, the nearest below thresh_cmp=%ju "
                        "that the hardware can hold",
                        in_force, asked);
}

static bool is_threshold_event(const struct attr *attr)
{
    return format_load(thresh_sel, attr->config) != 0;
}

static const char *conflict(const struct attr *a, const struct attr *b)
{
    if (!is_threshold_event(a) || !is_threshold_event(b))
        return NULL;
    const bool same =
        format_load(thresh_sel_stop_start, a->config) == format_load(thresh_sel_stop_start, b->config) &&
        threshold_in_force(a) == threshold_in_force(b);
    return same ? NULL : "their thresholds conflict, and the core has one threshold unit";
}

const struct vendor vendor_power = {
    .owns = owns,
    .counters = 4,
    .generics = generics,
    .ignored_filters = EXCLUDE_HOST,
    .remark = remark,
    .conflict = conflict,
    .has_weights = is_threshold_event,
};
