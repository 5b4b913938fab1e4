#include "event/table_entry.h"

#include <fnmatch.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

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

// Units whose PMU is not simply their name in lower case. Where drivers differ, the first that is there
// serves.
static const struct pair unit_pmus[] = {
    {"CBO", "cbox"},
    {"SBO", "sbox"},
    {"QPI LL", "qpi"},
    {"UPI LL", "upi"},
    {"iMPH-U", "arb"},
    {"NCU", "clock cncu cbox_0"},
    {"CLOCK", "clock cncu"},
    {"SANTA", "santa sncu"},
    {"HAC_CBO", "hac_cbox"},
    {"MDF", "mdf mdf_sbo"},
    {"MCHBM", "mchbm hbm"},
    {"iMC_DCLK", "imc"},
    {"L3PMC", "amd_l3"},
    {"DFPMC", "amd_df"},
    {"UMCPMC", "amd_umc"},
    {"CPU-M-CF", "cpum_cf"},
    {"PAI-CRYPTO", "pai_crypto"},
    {"PAI-EXT", "pai_ext"},
};

// Intel lists its fixed counters under made-up codes; the kernel wants the architectural ones.
static const struct pair fixed_events[] = {
    {"INST_RETIRED.ANY", "event=0xc0"},
    {"CPU_CLK_UNHALTED.THREAD", "event=0x3c"},
    {"CPU_CLK_UNHALTED.CORE", "event=0x3c"},
    {"CPU_CLK_UNHALTED.THREAD_ANY", "event=0x3c,any=1"},
    {"CPU_CLK_UNHALTED.REF", "event=0,umask=3"},
    {"TOPDOWN_BAD_SPECULATION.ALL", "event=0x73"},
    {"TOPDOWN_FE_BOUND.ALL", "event=0x9c,umask=1"},
    {"TOPDOWN_RETIRING.ALL", "event=0xc2,umask=2"},
};

// The kernel has free-running counters on PMUs of their own, under codes of its own. The digit in a name
// numbers the memory controller, which is a PMU, or the port, which adds to the unit mask.
static const struct {
    char pattern[36];
    unsigned umask;
} free_running_events[] = {
    {"UNC_*_CLOCKTICKS_FREERUN", 0x10},          {"UNC_IIO_BANDWIDTH_IN.PART[0-7]_*", 0x20},
    {"UNC_IIO_BANDWIDTH_OUT.PART[0-7]_*", 0x30}, {"UNC_*MC[0-9]_TOTAL_REQCOUNT_*", 0x10},
    {"UNC_*MC[0-9]_RDCAS_COUNT_*", 0x20},        {"UNC_*MC[0-9]_WRCAS_COUNT_*", 0x30},
};

static const char *find_pair(const struct pair *pairs, size_t count, const char *key)
{
    for (size_t i = 0; i < count; i++)
        if (strcasecmp(pairs[i].key, key) == 0)
            return pairs[i].value;
    return NULL;
}

// Reads the numbers of one entry, and remembers the first key that does not hold one.
struct reader {
    struct arena *arena;
    const json_members *entry;
    const char *bad_key;
    string_vec terms;
};

static const char *string(const struct reader *reader, const char *key)
{
    return json_members_string(reader->arena, reader->entry, key, "");
}

// Of a list such as "0x2A,0x2B" the first serves: the kernel picks among the alternatives itself.
static uint64_t number(struct reader *reader, const char *key)
{
    const struct json_view value = json_members_get(reader->entry, key);
    if (!value.size || json_view_is(value, "0") || json_view_is(value, "0x00"))
        return 0;
    const char *text = json_view_string(reader->arena, value);
    if (!text)
        text = arena_strndup(reader->arena, value.text, value.size);
    uint64_t result = 0;
    if (*text && !text_equal(text, "null") &&
        !text_to_u64(text_trim(reader->arena, text, strcspn(text, ",")), &result))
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
    const char *filter = string(reader, "Filter");
    const char *fixed = find_pair(fixed_events, LENGTH(fixed_events), name);
    const uint64_t code = number(reader, "EventCode") | number(reader, "ExtSel") << 8;
    if (fixed && (!code || text_starts_with(string(reader, "Counter"), "Fixed")))
        return fixed;
    // Where a port or channel mask is given, UMaskExt only repeats it.
    const bool has_masks = number(reader, "PortMask") || number(reader, "FCMask");
    add_term(reader, "event", code);
    add_term(reader, "umask", number(reader, "UMask") | (has_masks ? 0 : number(reader, "UMaskExt") << 8));
    for (size_t i = 0; i < LENGTH(numeric_terms); i++)
        add_term(reader, numeric_terms[i].value, number(reader, numeric_terms[i].key));
    if (number(reader, "MSRIndex"))
        add_term(reader, register_term(number(reader, "MSRIndex")), number(reader, "MSRValue"));
    if (strchr(filter, '='))
        vec_push(reader->arena, &reader->terms, filter);
    else if (text_equal(filter, "Filter1"))
        add_term(reader, "config1", number(reader, "FILTER_VALUE") << 32);
    return text_join(reader->arena, &reader->terms, ",", SIZE_MAX);
}

static const char *first_present(struct machine *machine, const char *choices)
{
    const string_vec names = text_split(machine->arena, choices, " ");
    vec_each (name, &names)
        if (names.count > 1 && pmu_match(machine, *name).count)
            return *name;
    return names.items[0];
}

// "hisi_sccl,ddrc" stands for hisi_sccl1_ddrc0 and its like.
static const char *pmu_of_unit(struct machine *machine, const char *unit)
{
    struct arena *arena = machine->arena;
    const char *known = find_pair(unit_pmus, LENGTH(unit_pmus), unit);
    if (known)
        return first_present(machine, known);
    const string_vec parts = text_split(arena, text_lower(arena, unit), ",");
    return parts.count == 2 ? arena_printf(arena, "%s*_%s*", parts.items[0], parts.items[1]) : parts.items[0];
}

// An unknown one is left without terms.
static void place_free_running(struct arena *arena, struct table_event *event)
{
    const char *name = event->alias.name, *digit = strpbrk(name, "0123456789");
    const bool is_port = digit && strstr(name, ".PART");
    event->alias.terms = NULL;
    for (size_t i = 0; i < LENGTH(free_running_events); i++)
        if (fnmatch(free_running_events[i].pattern, name, 0) == 0)
            event->alias.terms =
                arena_printf(arena, "event=0xff,umask=%#x",
                             free_running_events[i].umask + (is_port ? (unsigned)(*digit - '0') : 0));
    event->pmu = arena_printf(arena, "%s_free_running", event->pmu);
    if (digit && !is_port)
        event->pmu = arena_printf(arena, "%s_%c", event->pmu, *digit);
}

static void place_on_unit(struct machine *machine, const struct reader *reader, const char *unit,
                          struct table_event *event)
{
    const char *type = string(reader, "CounterType");
    const bool is_fixed = text_equal(type, "FIXED") || strcasecmp(string(reader, "Counter"), "FIXED") == 0;
    // Sandy Bridge's table has the socket's clock under the arbiter, and the kernel under the first C-box.
    event->pmu = pmu_of_unit(machine, is_fixed && text_equal(unit, "ARB") ? "NCU" : unit);
    if (is_fixed)
        event->alias.terms = "event=0xff";
    else if (text_equal(type, "FREERUN"))
        place_free_running(machine->arena, event);
}

// "100%" is a multiplier and a unit.
static const char *split_scale_unit(struct arena *arena, const json_members *entry, double *scale)
{
    const char *text = json_members_string(arena, entry, "ScaleUnit", "");
    char *unit = NULL;
    *scale = strtod(text, &unit);
    if (!(*scale > 0 && *scale < 1e100)) {
        *scale = 1;
        return text;
    }
    return unit + strspn(unit, " ");
}

static const char *description_of(struct arena *arena, const json_members *entry)
{
    const char *brief = json_members_string(arena, entry, "BriefDescription", NULL);
    return brief ? brief : json_members_string(arena, entry, "PublicDescription", "");
}

bool table_entry_to_event(struct machine *machine, const json_members *entry, const char *core_type,
                          struct table_event *event, struct error *error)
{
    struct arena *arena = machine->arena;
    struct reader reader = {.arena = arena, .entry = entry};
    const char *name = string(&reader, "EventName"), *unit = string(&reader, "Unit");
    *event = (struct table_event){
        .alias = {.name = name, .terms = terms_of(&reader, name), .per_package = number(&reader, "PerPkg")},
        .pmu = core_type,
        .description = description_of(arena, entry),
    };
    if (*unit && strcasecmp(unit, "cpu") != 0 && strcasecmp(unit, "core") != 0)
        place_on_unit(machine, &reader, unit, event);
    event->alias.unit = split_scale_unit(arena, entry, &event->alias.scale);
    if (reader.bad_key)
        return fail(error, "the %s of %.200s is not a number", reader.bad_key, name);
    return true;
}

// The kernel's tables put a node of the top-down tree in the group "PARENT_group", and in "tma_L3_group".
static const char *parent_in(struct arena *arena, const char *groups)
{
    if (!groups || !(strstr(groups, "TopdownL") || strstr(groups, "PipelineL")))
        return NULL;
    const string_vec names = text_split(arena, groups, ";");
    vec_each (name, &names)
        if (text_ends_with(*name, "_group") && fnmatch("tma_L[0-9]_group", *name, 0) != 0)
            return arena_strndup(arena, *name, strlen(*name) - strlen("_group"));
    return NULL;
}

// How many chips, or cores of a chip, POWER's hypervisor counts for.
static long index_count(struct machine *machine, const char *formula)
{
    enum { INDEXES_MAX = 256 };
    static const char format[] = "/sys/bus/event_source/devices/hv_24x7/interface/%s";
    long count = machine_read_number(machine, 1, format, "coresperchip");
    if (!strstr(formula, "core\\=?"))
        count = MIN(machine_read_number(machine, 1, format, "sockets"), INDEXES_MAX) *
                MIN(machine_read_number(machine, 1, format, "chipspersocket"), INDEXES_MAX);
    return MIN(MAX(count, 1), INDEXES_MAX);
}

// A formula with "chip=?" stands for NAME_0, NAME_1 and so on, and NAME becomes their group.
static void add_for_each_index(struct machine *machine, const struct metric_definition *pattern,
                               metric_definition_vec *metrics)
{
    struct arena *arena = machine->arena;
    const string_vec pieces = text_split(arena, pattern->formula, "?");
    const long count = index_count(machine, pattern->formula);
    for (long i = 0; i < count; i++) {
        struct metric_definition metric = *pattern;
        metric.name = arena_printf(arena, "%s_%ld", pattern->name, i);
        metric.formula = text_join(arena, &pieces, arena_printf(arena, "%ld", i), SIZE_MAX);
        metric.groups =
            pattern->groups ? arena_printf(arena, "%s;%s", pattern->name, pattern->groups) : pattern->name;
        vec_push(arena, metrics, metric);
    }
}

bool table_entry_add_metrics(struct machine *machine, const json_members *entry, const char *core_type,
                             metric_definition_vec *metrics, struct error *error)
{
    struct arena *arena = machine->arena;
    const char *unit = json_members_string(arena, entry, "Unit", "");
    struct metric_definition metric = {
        .name = json_members_string(arena, entry, "MetricName", ""),
        .formula = json_members_string(arena, entry, "MetricExpr", NULL),
        .description = description_of(arena, entry),
        .groups = json_members_string(arena, entry, "MetricGroup", NULL),
        .threshold = json_members_string(arena, entry, "MetricThreshold", NULL),
        .core_type = text_starts_with(unit, "cpu_") ? unit : core_type,
        .ungrouped = json_view_is(json_members_get(entry, "MetricConstraint"), "NO_GROUP_EVENTS"),
    };
    metric.unit = split_scale_unit(arena, entry, &metric.scale);
    metric.parent = parent_in(arena, metric.groups);
    if (!metric.formula)
        return fail(error, "the metric %.200s has no MetricExpr", metric.name);
    if (strstr(metric.formula, "\\=?"))
        add_for_each_index(machine, &metric, metrics);
    else
        vec_push(arena, metrics, metric);
    return true;
}

pmu_vec table_event_pmus(struct machine *machine, const struct table_event *event)
{
    return event->pmu ? pmu_match(machine, event->pmu) : *pmu_cores(machine);
}
