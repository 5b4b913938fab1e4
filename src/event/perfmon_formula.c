#include "event/perfmon_formula.h"

#include <ctype.h>
#include <string.h>

#include "base/text.h"

// Arrays, since pointers would be relocated at every start. A table ends with an empty entry.
struct meaning {
    char name[52], text[44];
};

static const struct meaning special_events[] = {
    {"PERF_METRICS.RETIRING", "topdown\\-retiring"},
    {"PERF_METRICS.BAD_SPECULATION", "topdown\\-bad\\-spec"},
    {"PERF_METRICS.FRONTEND_BOUND", "topdown\\-fe\\-bound"},
    {"PERF_METRICS.BACKEND_BOUND", "topdown\\-be\\-bound"},
    {"PERF_METRICS.HEAVY_OPERATIONS", "topdown\\-heavy\\-ops"},
    {"PERF_METRICS.BRANCH_MISPREDICTS", "topdown\\-br\\-mispredict"},
    {"PERF_METRICS.FETCH_LATENCY", "topdown\\-fetch\\-lat"},
    {"PERF_METRICS.MEMORY_BOUND", "topdown\\-mem\\-bound"},
    {"TOPDOWN.SLOTS:perf_metrics", "TOPDOWN.SLOTS"},
    // The kernel gives joules, and the formulas expect the registers' steps of 61 and 15.6 microjoules.
    {"UNC_PKG_ENERGY_STATUS", "(power@energy\\-pkg@ * 1e6 / 61)"},
    {"FREERUN_PKG_ENERGY_STATUS", "(power@energy\\-pkg@ * 1e6 / 61)"},
    {"FREERUN_DRAM_ENERGY_STATUS", "(power@energy\\-ram@ * 1e6 / 15.6)"},
    {"", ""},
};

// Events that count both threads of a core, and their twins for one thread.
static const struct meaning core_wide_events[] = {
    {"CPU_CLK_UNHALTED.THREAD_ANY", "CPU_CLK_UNHALTED.THREAD"},
    {"INT_MISC.RECOVERY_CYCLES_ANY", "INT_MISC.RECOVERY_CYCLES"},
    {"", ""},
};

static const struct meaning constants[] = {
    {"HYPERTHREADING_ON", "#smt_on"},
    {"THREADS_PER_CORE", "(#num_cpus_online / #num_cores)"},
    {"CORES_PER_SOCKET", "(#num_cores / #num_packages)"},
    {"CHAS_PER_SOCKET", "source_count(UNC_CHA_CLOCKTICKS)"},
    {"SOCKET_COUNT", "#num_packages"},
    {"system.sockets[0].cpus.count * system.socket_count", "#num_cpus_online"},
    {"SYSTEM_TSC_FREQ", "#system_tsc_freq"},
    {"DURATIONTIMEINSECONDS", "duration_time"},
    {"DURATIONTIMEINMILLISECONDS", "(duration_time * 1000)"},
    {"#NA", "NaN"},
    {"", ""},
};

// A suffix's letters, and what goes before and after its number. Intel's filter 1 is the upper half of
// config1.
static const struct {
    char letters[16], term[24], ending[12];
} suffixes[] = {
    {"c", "cmask", ""},
    {"e", "edge", ""},
    {"i", "inv", ""},
    {"eq", "eq", ""},
    {"u", "umask", ""},
    {"ocr_msr_val=", "offcore_rsp", ""},
    {"opc=", "filter_opc", ""},
    {"tid=", "tid_en\\,filter_tid", ""},
    {"filter1=", "config1", "00000000"},
};

static const char *look_up(const struct meaning *table, const char *name)
{
    for (; *table->name; table++)
        if (text_equal(table->name, name))
            return table->text;
    return NULL;
}

static bool is_word_character(char c)
{
    return isalnum((unsigned char)c) || c == '_' || c == '.';
}

const char *perfmon_escape(struct arena *arena, const char *name)
{
    char *escaped = arena_alloc(arena, strlen(name) + 1, 2);
    for (char *out = escaped; *name; *out++ = *name++)
        if (!is_word_character(*name) && *name != ':')
            *out++ = '\\';
    return escaped;
}

// NULL for a suffix that is no term.
static const char *term_of(struct arena *arena, const char *event, const char *suffix)
{
    for (size_t i = 0; i < LENGTH(suffixes); i++) {
        uint64_t value = 0;
        if (!text_starts_with(suffix, suffixes[i].letters) ||
            !text_to_u64(suffix + strlen(suffixes[i].letters), &value))
            continue;
        // The servers' uncore calls the counter mask a threshold.
        const bool is_threshold = text_equal(suffixes[i].term, "cmask") && text_starts_with(event, "UNC_") &&
                                  !text_starts_with(event, "UNC_ARB_");
        return arena_printf(arena, "%s\\=%#jx%s", is_threshold ? "thresh" : suffixes[i].term,
                            (uintmax_t)value, suffixes[i].ending);
    }
    return NULL;
}

// A perf modifier, or NULL.
static const char *modifier_of(const char *suffix)
{
    if (strcasecmp(suffix, "SUP") == 0)
        return "k";
    if (strcasecmp(suffix, "USER") == 0)
        return "u";
    return text_equal(suffix, &PERFMON_LATENCY_SUFFIX[1]) ? "R" : NULL;
}

// Intel's formulas halve a count of both threads, which is right only for whole cores. One thread has half of
// the core while the other runs, and all of it otherwise.
static const char *share_of_core(struct arena *arena, const char *both, const char *own)
{
    return arena_printf(arena, "(%s if #core_wide else %s * (1 + %s / %s))", both, own,
                        "CPU_CLK_UNHALTED.ONE_THREAD_ACTIVE", "CPU_CLK_UNHALTED.REF_XCLK");
}

const char *perfmon_event(struct arena *arena, const char *name)
{
    const char *special = look_up(special_events, name), *own = look_up(core_wide_events, name);
    if (special)
        return special;
    if (own)
        return share_of_core(arena, name, own);
    const string_vec parts = text_split(arena, name, ":");
    const char *event = perfmon_escape(arena, parts.items[0]), *modifier = "";
    if (parts.count == 2 && text_equal(parts.items[1], "one_unit"))
        return arena_printf(arena, "(%s / source_count(%s) / #num_packages)", event, event);
    string_vec terms = {0};
    for (size_t i = 1; i < parts.count; i++) {
        const char *term = term_of(arena, event, parts.items[i]);
        if (term)
            vec_push(arena, &terms, term);
        else
            modifier = modifier_of(parts.items[i]);
        if (!modifier)
            return perfmon_escape(arena, name);
    }
    if (terms.count)
        return arena_printf(arena, "%s@%s@%s", event, text_join(arena, &terms, "\\,", SIZE_MAX), modifier);
    return *modifier ? arena_printf(arena, "%s:%s", event, modifier) : event;
}

const char *perfmon_constant(struct arena *arena, const char *name, bool in_tma)
{
    // Despite its name, the top-down formulas take it for the ticks of the whole run.
    if (in_tma && text_equal(name, "SYSTEM_TSC_FREQ"))
        return "(#system_tsc_freq * duration_time)";
    const char *known = look_up(constants, name);
    return known ? known : perfmon_escape(arena, name);
}

typedef VEC(char) char_vec;

static void append(struct arena *arena, char_vec *out, const char *text)
{
    while (*text)
        vec_push(arena, out, *text++);
}

static const struct perfmon_alias *alias_at(const char *text, const perfmon_alias_vec *aliases)
{
    vec_each (alias, aliases)
        if (*alias->name == *text && text_starts_with(text, alias->name) &&
            !is_word_character(text[strlen(alias->name)]))
            return alias;
    return NULL;
}

// These return the rest of the text.
static const char *rewrite_alias(struct arena *arena, const char *text, const struct perfmon_alias *alias,
                                 char_vec *out)
{
    const char *rest = text + strlen(alias->name);
    if (text_starts_with(rest, "[0]")) { // one of the units, which all count alike
        append(arena, out, arena_printf(arena, "(%s / source_count(%s))", alias->text, alias->text));
        return rest + strlen("[0]");
    }
    const bool is_tested = text_starts_with(rest, " > = 0 ") || text_starts_with(rest, " >= 0 ");
    append(arena, out, alias->is_unknown && is_tested ? "-1" : alias->text);
    return rest;
}

static const char *rewrite_word(struct arena *arena, const char *text, char_vec *out)
{
    size_t length = 1;
    while (is_word_character(text[length]))
        length++;
    const char *word = arena_strndup(arena, text, length);
    const char *constant = isupper((unsigned char)*word) || *word == '#' ? look_up(constants, word) : NULL;
    append(arena, out, constant ? constant : word);
    return text + length;
}

// Drops the spaces inside brackets and inside "> =", and makes "&&" and "||" single.
static const char *rewrite_symbol(struct arena *arena, const char *text, char_vec *out)
{
    const bool follows_bracket = out->count && *vec_last(out) == '(';
    const bool is_padding = *text == ' ' && (follows_bracket || strchr("),=", text[1]));
    const bool is_doubled = strchr("&|", *text) && text[1] == *text;
    if (!is_padding && !is_doubled)
        vec_push(arena, out, *text);
    return text + 1;
}

const char *perfmon_rewrite(struct arena *arena, const char *formula, const perfmon_alias_vec *aliases)
{
    enum { USUAL_GROWTH = 4 };
    char_vec out = {.capacity = USUAL_GROWTH * strlen(formula) + 1};
    out.items = arena_array(arena, char, out.capacity);
    while (*formula) {
        const bool is_word = is_word_character(*formula) || *formula == '#';
        const struct perfmon_alias *alias = is_word ? alias_at(formula, aliases) : NULL;
        if (alias)
            formula = rewrite_alias(arena, formula, alias, &out);
        else if (is_word)
            formula = rewrite_word(arena, formula, &out);
        else
            formula = rewrite_symbol(arena, formula, &out);
    }
    vec_push(arena, &out, '\0');
    return out.items;
}

// Whether the bracket that opens the text closes at its end.
static bool is_bracketed(const char *text)
{
    long depth = 0;
    do {
        depth += (*text == '(') - (*text == ')');
    } while (*text && *++text && depth > 0);
    return depth == 0 && !*text;
}

const char *perfmon_as_fraction(struct arena *arena, const char *formula)
{
    static const char factor[] = "100 * ";
    if (text_starts_with(formula, factor) && is_bracketed(formula + strlen(factor)))
        return formula + strlen(factor);
    return arena_printf(arena, "(%s) / 100", formula);
}
