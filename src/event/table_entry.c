#include "event/table_entry.h"

#include <stdlib.h>
#include <string.h>

#include "base/json_file.h"
#include "base/text.h"

struct pair {
    const char *key, *value;
};

static const struct pair numeric_terms[] = {
    {"ConfigCode", "config"},     {"CounterMask", "cmask"},     {"Invert", "inv"},
    {"EdgeDetect", "edge"},       {"AnyThread", "any"},         {"Equal", "eq"},
    {"PortMask", "ch_mask"},      {"FCMask", "fc_mask"},        {"RdWrMask", "rdwrmask"},
    {"SliceId", "sliceid"},       {"EnAllCores", "enallcores"}, {"EnAllSlices", "enallslices"},
    {"ThreadMask", "threadmask"},
};

// Units whose PMU is not simply their name in lower case.
static const struct pair unit_pmus[] = {
    {"CBO", "cbox"},  {"SBO", "sbox"},     {"QPI LL", "qpi"},   {"UPI LL", "upi"},     {"iMPH-U", "arb"},
    {"NCU", "clock"}, {"L3PMC", "amd_l3"}, {"DFPMC", "amd_df"}, {"UMCPMC", "amd_umc"},
};

// Intel lists its fixed counters under made-up codes; the kernel wants the architectural ones.
static const struct pair fixed_events[] = {
    {"INST_RETIRED.ANY", "event=0xc0"},          {"CPU_CLK_UNHALTED.THREAD", "event=0x3c"},
    {"CPU_CLK_UNHALTED.CORE", "event=0x3c"},     {"CPU_CLK_UNHALTED.THREAD_ANY", "event=0x3c,any=1"},
    {"CPU_CLK_UNHALTED.REF", "event=0,umask=3"},
};

static const char *find_pair(const struct pair *pairs, size_t count, const char *key)
{
    for (size_t i = 0; i < count; i++)
        if (strcasecmp(pairs[i].key, key) == 0)
            return pairs[i].value;
    return NULL;
}

static const char *copy_string(struct arena *arena, const json_t *entry, const char *key,
                               const char *otherwise)
{
    const char *text = json_member_string(entry, key);
    return text && *text ? arena_strdup(arena, text) : otherwise;
}

// Reads the numbers of one entry, and remembers the first key that does not hold one.
struct reader {
    struct arena *arena;
    const json_t *entry;
    const char *bad_key;
    string_vec terms;
};

// Of a list such as "0x2A,0x2B" the first serves: the kernel picks among the alternatives itself.
static uint64_t number(struct reader *reader, const char *key)
{
    const json_t *value = json_object_get(reader->entry, key);
    const char *text = json_string_value(value);
    uint64_t result = 0;
    if (json_is_number(value) && json_number_value(value) >= 0 && json_number_value(value) < 0x1p53)
        return (uint64_t)json_number_value(value);
    if (!value || json_is_null(value) || text_equal(text, "") || text_equal(text, "null"))
        return 0;
    if (!text || !text_to_u64(text_trim(reader->arena, text, strcspn(text, ",")), &result))
        reader->bad_key = key;
    return result;
}

static void add_term(struct reader *reader, const char *key, uint64_t value)
{
    if (value)
        vec_push(reader->arena, &reader->terms,
                 arena_printf(reader->arena, "%s=%#jx", key, (uintmax_t)value));
}

static const char *register_term(uint64_t msr)
{
    enum { LOAD_LATENCY = 0x3f6, FRONTEND = 0x3f7 };
    if (msr == LOAD_LATENCY)
        return "ldlat";
    if (msr == FRONTEND)
        return "frontend";
    return "offcore_rsp";
}

static const char *terms_of(struct reader *reader, const char *name)
{
    const char *counter = json_member_string(reader->entry, "CounterType");
    const char *filter = json_member_string(reader->entry, "Filter");
    const char *fixed = find_pair(fixed_events, LENGTH(fixed_events), name);
    const uint64_t code = number(reader, "EventCode") | number(reader, "ExtSel") << 8;
    if (text_equal(counter, "FREERUN"))
        return NULL;
    if (text_equal(counter, "FIXED"))
        return "event=0xff";
    if (fixed && !code)
        return fixed;
    // Where a port or channel mask is given, UMaskExt only repeats it.
    const bool has_masks = number(reader, "PortMask") || number(reader, "FCMask");
    add_term(reader, "event", code);
    add_term(reader, "umask", number(reader, "UMask") | (has_masks ? 0 : number(reader, "UMaskExt") << 8));
    for (size_t i = 0; i < LENGTH(numeric_terms); i++)
        add_term(reader, numeric_terms[i].value, number(reader, numeric_terms[i].key));
    if (number(reader, "MSRIndex"))
        add_term(reader, register_term(number(reader, "MSRIndex")), number(reader, "MSRValue"));
    if (filter && strchr(filter, '='))
        vec_push(reader->arena, &reader->terms, filter);
    else if (text_equal(filter, "Filter1"))
        add_term(reader, "config1", number(reader, "FILTER_VALUE") << 32);
    return text_join(reader->arena, &reader->terms, ",", SIZE_MAX);
}

// "hisi_sccl,ddrc" stands for hisi_sccl1_ddrc0 and its like.
static const char *pmu_of_unit(struct arena *arena, const char *unit)
{
    const char *known = find_pair(unit_pmus, LENGTH(unit_pmus), unit);
    if (known)
        return known;
    const string_vec parts = text_split(arena, text_lower(arena, unit), ",");
    return parts.count == 2 ? arena_printf(arena, "%s*_%s*", parts.items[0], parts.items[1]) : parts.items[0];
}

// "100%" is a multiplier and a unit.
static const char *split_scale_unit(struct arena *arena, const json_t *entry, double *scale)
{
    const char *text = copy_string(arena, entry, "ScaleUnit", "");
    char *unit = NULL;
    *scale = strtod(text, &unit);
    if (!(*scale > 0 && *scale < 1e100)) {
        *scale = 1;
        return text;
    }
    return unit + strspn(unit, " ");
}

static const char *description_of(struct arena *arena, const json_t *entry)
{
    const char *brief = copy_string(arena, entry, "BriefDescription", NULL);
    return brief ? brief : copy_string(arena, entry, "PublicDescription", "");
}

bool table_entry_to_event(struct arena *arena, const json_t *entry, const char *core_type,
                          struct table_event *event, struct error *error)
{
    struct reader reader = {.arena = arena, .entry = entry};
    const char *name = copy_string(arena, entry, "EventName", ""), *unit = json_member_string(entry, "Unit");
    *event = (struct table_event){
        .alias = {.name = name, .terms = terms_of(&reader, name), .per_package = number(&reader, "PerPkg")},
        .pmu = unit && *unit && strcasecmp(unit, "cpu") != 0 ? pmu_of_unit(arena, unit) : core_type,
        .description = description_of(arena, entry),
    };
    event->alias.unit = split_scale_unit(arena, entry, &event->alias.scale);
    if (reader.bad_key)
        return fail(error, "the %s of %.200s is not a number", reader.bad_key, name);
    return true;
}

bool table_entry_to_metric(struct arena *arena, const json_t *entry, struct metric_definition *metric,
                           struct error *error)
{
    const char *unit = copy_string(arena, entry, "Unit", "");
    *metric = (struct metric_definition){
        .name = copy_string(arena, entry, "MetricName", ""),
        .formula = copy_string(arena, entry, "MetricExpr", NULL),
        .description = description_of(arena, entry),
        .groups = copy_string(arena, entry, "MetricGroup", NULL),
        .threshold = copy_string(arena, entry, "MetricThreshold", NULL),
        .core_type = text_starts_with(unit, "cpu_") ? unit : NULL,
        .ungrouped = text_equal(json_member_string(entry, "MetricConstraint"), "NO_GROUP_EVENTS"),
    };
    metric->unit = split_scale_unit(arena, entry, &metric->scale);
    if (!metric->formula)
        return fail(error, "the metric %.200s has no MetricExpr", metric->name);
    return true;
}

pmu_vec table_event_pmus(struct machine *machine, const struct table_event *event)
{
    return event->pmu ? pmu_match(machine, event->pmu) : *pmu_cores(machine);
}
