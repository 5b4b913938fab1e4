#include "report/prometheus_names.h"

#include <string.h>

#include "base/text.h"
#include "report/escape.h"

#define LETTERS_AND_DIGITS "abcdefghijklmnopqrstuvwxyz0123456789"

static const struct unit {
    char name[8], base[24];
    double factor;
} units[] = {
    {"ns", "seconds", 1e-9},
    {"us", "seconds", 1e-6},
    {"ms", "seconds", 1e-3},
    {"msec", "seconds", 1e-3},
    {"s", "seconds", 1},
    {"seconds", "seconds", 1},
    {"bytes", "bytes", 1},
    {"KiB", "bytes", 0x1p10},
    {"MiB", "bytes", 0x1p20},
    {"GiB", "bytes", 0x1p30},
    {"MB", "bytes", 1e6},
    {"GB", "bytes", 1e9},
    {"MB/s", "bytes_per_second", 1e6},
    {"MB/sec", "bytes_per_second", 1e6},
    {"GB/s", "bytes_per_second", 1e9},
    {"GB/sec", "bytes_per_second", 1e9},
    {"GFLOP/s", "operations_per_second", 1e9},
    {"/sec", "per_second", 1},
    {"Hz", "hertz", 1},
    {"MHz", "hertz", 1e6},
    {"GHz", "hertz", 1e9},
    {"J", "joules", 1},
    {"Joules", "joules", 1},
    {"mJ", "joules", 1e-3},
    {"W", "watts", 1},
    {"mW", "watts", 1e-3},
    {"V", "volts", 1},
    {"A", "amperes", 1},
    {"'C", "celsius", 1},
    {"C", "celsius", 1},
    {"%", "ratio", 1e-2},
};

// NULL for one that has no base unit.
static const struct unit *find_unit(const char *name)
{
    // Vendors write "%slots" and "percent of slots".
    if (text_starts_with(name, "%") || text_starts_with(name, "percent"))
        name = "%";
    for (size_t i = 0; i < LENGTH(units); i++)
        if (text_equal(name, units[i].name))
            return &units[i];
    return NULL;
}

// `list` has a space before and after each word.
static bool is_one_of(const char *word, const char *list)
{
    for (const char *at = strstr(list, word); *word && at; at = strstr(at + 1, word))
        if (at[-1] == ' ' && at[strlen(word)] == ' ')
            return true;
    return false;
}

// The runs of letters and digits, in lower case.
static string_vec words_of(struct arena *arena, const char *text)
{
    string_vec words = {0};
    char *at = text_lower(arena, text);
    while (*(at += strcspn(at, LETTERS_AND_DIGITS))) {
        vec_push(arena, &words, at);
        at += strspn(at, LETTERS_AND_DIGITS);
        if (*at)
            *at++ = '\0';
    }
    return words;
}

// Whether it would be read as a unit that is no base unit, as a type, or as the suffix of one.
static bool misleads(const char *word, bool ends_name)
{
    static const char base_units[] =
        " amperes bytes celsius grams joules kelvin meters metres seconds volts ";
    static const char prefixes[][8] = {"pico", "nano",  "micro", "milli", "centi", "deci",
                                       "deca", "hecto", "kilo",  "kibi",  "mega",  "mibi",
                                       "giga", "gibi",  "tera",  "tebi",  "peta",  "pebi"};
    static const char others[] =
        " s ms us ns sec b kb mb gb tb pb m h d minutes hours days weeks kelvins fahrenheit "
        "rankine inches yards miles bits calories pounds ounces counter gauge histogram "
        "summary ";
    for (size_t i = 0; i < LENGTH(prefixes); i++) {
        if (!text_starts_with(word, prefixes[i]))
            continue;
        const char *rest = word + strlen(prefixes[i]);
        if (is_one_of(rest, base_units) || is_one_of(rest, others))
            return true;
    }
    return is_one_of(word, others) || (ends_name && is_one_of(word, " total count sum bucket "));
}

// A word that would mislead joins the one before it, so UNC_M_CAS becomes uncm_cas, and is not in minutes.
static const char *join_words(struct arena *arena, const string_vec *words, const char *kind, bool ends_name)
{
    string_vec kept = {0};
    vec_each (next, words) {
        const char *word = *next;
        while (misleads(word, ends_name && next == vec_last(words)))
            word = arena_printf(arena, "%s%s", kept.count ? kept.items[--kept.count] : kind, word);
        vec_push(arena, &kept, word);
    }
    return kept.count ? text_join(arena, &kept, "_", SIZE_MAX) : kind;
}

// Without an event's modifiers, which the labels tell.
static const char *stem_of(struct arena *arena, const struct row_key *key)
{
    const char *name = key->shared_name ? key->shared_name : key->name;
    size_t length = strlen(name);
    while (length && strchr("ukhGHIpPSDWe", name[length - 1]))
        length--;
    const bool has_modifiers = key->kind == ROW_EVENT && length && strchr(":/", name[length - 1]);
    const char *stem = has_modifiers ? arena_strndup(arena, name, length) : name;
    return text_equal(stem, "calls:") ? name : stem;
}

// A metric that is named for its unit would misname its value in the base unit.
static void drop_unit_word(string_vec *words)
{
    if (words->count && is_one_of(*vec_last(words), " percent pct ns us ms "))
        words->count--;
    else if (words->count && text_equal(*vec_last(words), "ghz"))
        *vec_last(words) = "frequency";
    else if (words->count && text_equal(*vec_last(words), "gflops"))
        *vec_last(words) = "floating_point";
}

static bool is_own_family(const char *family)
{
    return is_one_of(family, " " FAMILY_UNCOUNTED " " FAMILY_UNCOUNTED_SECONDS " " FAMILY_RUNNING
                             " " FAMILY_NOISE " " FAMILY_START_TIME " " FAMILY_UPDATE_TIME " " FAMILY_INTERVAL
                             " " FAMILY_RUNS " " FAMILY_FAILED " ");
}

// Least, mean or most.
static bool is_spread(const struct result *result, const struct row *row)
{
    const char *id = row->display.perf_id;
    return result->division == BY_FILE && !text_equal(id, ROW_ALL) && !strchr(id, ':');
}

// Tasks and files have families of their own, because their rows come with a total, which sum() would count
// twice.
static const char *prefix_of(struct arena *arena, const struct result *result, const struct row *row)
{
    if (is_spread(result, row))
        return arena_printf(arena, "_%s", row->display.perf_id);
    if (result->division == BY_FILE)
        return text_equal(row->display.perf_id, ROW_ALL) ? "" : "_file";
    if (!division_is_task(result->division) || text_equal(row->key.scope, ROW_ALL))
        return "";
    return result->division == BY_THREAD ? "_thread" : "_process";
}

static const char *family_of(struct arena *arena, const char *prefix, const struct row *row,
                             const struct unit *unit, bool is_mean, bool is_counter)
{
    const char *kind = row_kind_names[row->key.kind];
    string_vec words = words_of(arena, row->key.kind == ROW_FUNCTION ? kind : stem_of(arena, &row->key));
    if (unit)
        drop_unit_word(&words);
    const char *name = join_words(arena, &words, kind, !unit && !is_mean && !is_counter);
    name = arena_printf(arena, "_%s", name);
    const char *base = unit ? arena_printf(arena, "_%s", unit->base) : "";
    const size_t length = strlen(name) - (text_ends_with(name, base) ? strlen(base) : 0);
    name = arena_printf(arena, "%.*s%s%s%s", (int)length, name, is_mean ? "_mean" : "", base,
                        is_counter ? "_total" : "");
    const char *family = arena_printf(arena, "xstat%s%s", prefix, name);
    return is_own_family(family) ? arena_printf(arena, "xstat_%s%s", kind, name) : family;
}

// An empty value is the same as no label.
static void add_label(struct arena *arena, string_vec *labels, const char *key, const char *value)
{
    if (value && *value)
        vec_push(arena, labels, arena_printf(arena, "%s=\"%s\"", key, escape_prometheus(arena, value)));
}

// "CPU3" gives cpu="3", and "redis-71" thread="redis",tid="71".
static void add_place(struct arena *arena, string_vec *labels, enum division division, const char *id)
{
    const char *key = division_names[division], *dash = strrchr(id, '-');
    const bool is_thread = division == BY_THREAD;
    if (division == BY_CPU && text_starts_with(id, "CPU")) {
        add_label(arena, labels, key, id + strlen("CPU"));
    } else if (division == BY_CPU) {
        add_label(arena, labels, "core", id); // an event with percore
    } else if (dash && division_is_task(division)) {
        add_label(arena, labels, key, arena_strndup(arena, id, (size_t)(dash - id)));
        add_label(arena, labels, is_thread ? "tid" : "pid", dash + 1);
    } else {
        add_label(arena, labels, key, id);
    }
}

// A scope is a place, a PMU, or both with a slash between.
static void add_scope(struct arena *arena, string_vec *labels, enum division division, const struct row *row)
{
    const char *scope = row->key.scope, *id = row->display.perf_id;
    const bool is_total = division == BY_FILE && text_equal(id, ROW_ALL);
    if (text_equal(scope, ROW_ALL))
        return;
    if (division == BY_NOTHING || is_total)
        add_label(arena, labels, "pmu", scope);
    else if (text_starts_with(scope, id) && scope[strlen(id)] == '/') {
        add_place(arena, labels, division, id);
        add_label(arena, labels, "pmu", scope + strlen(id) + 1);
    } else
        add_place(arena, labels, division, scope);
}

// Files from before the trait have only their names.
static bool is_level(const struct row *row)
{
    return row->traits.is_level || row->traits.identity == IDENTITY_PEAK_MEMORY ||
           text_equal(row->key.name, "largest_process");
}

struct prometheus_name prometheus_name_of(struct arena *arena, const struct result *result,
                                          const struct row *row)
{
    const struct unit *unit = find_unit(row->unit);
    const bool is_mean = result->runs > 1;
    const bool is_counter =
        row->key.kind == ROW_EVENT && !is_level(row) && !is_mean && !is_spread(result, row);
    string_vec labels = {0};
    add_label(arena, &labels, row_kind_names[row->key.kind], *row->key.name ? row->key.name : "?");
    add_label(arena, &labels, "file", row->key.file);
    if (row->key.kind == ROW_FUNCTION && result->profile)
        add_label(arena, &labels, "event", result->profile->event);
    add_label(arena, &labels, "context", row->key.context);
    add_scope(arena, &labels, result->division, row);
    add_label(arena, &labels, "cgroup", row->key.cgroup);
    add_label(arena, &labels, "unit", unit ? NULL : row->unit);
    return (struct prometheus_name){
        .family = family_of(arena, prefix_of(arena, result, row), row, unit, is_mean, is_counter),
        .labels = text_join(arena, &labels, ",", SIZE_MAX),
        .to_base = unit ? unit->factor : 1,
        .kind = row->key.kind,
        .is_counter = is_counter,
    };
}

static bool is_taken(const char *key, const string_vec *keys)
{
    vec_each (other, keys)
        if (text_equal(key, *other))
            return true;
    for (size_t i = 0; i < LENGTH(division_names); i++)
        if (text_equal(key, division_names[i]))
            return true;
    return is_one_of(key,
                     " name event metric function file context tid pid pmu cgroup unit occurrence status le "
                     "quantile ");
}

const char *prometheus_common_labels(struct arena *arena, const struct result *result, const char *name)
{
    string_vec labels = {0}, keys = {0};
    add_label(arena, &labels, "name", result->name ? result->name : name);
    if (result->rank.is_known) {
        add_label(arena, &labels, "rank", arena_printf(arena, "%ju", (uintmax_t)result->rank.number));
        if (result->rank.size)
            add_label(arena, &labels, "ranks", arena_printf(arena, "%ju", (uintmax_t)result->rank.size));
        vec_push(arena, &keys, "rank");
        vec_push(arena, &keys, "ranks");
    }
    vec_each (label, &result->labels) {
        const string_vec words = words_of(arena, label->key);
        const char *key = text_join(arena, &words, "_", SIZE_MAX);
        while (*key < 'a' || is_taken(key, &keys))
            key = arena_printf(arena, "label_%s", key);
        vec_push(arena, &keys, key);
        add_label(arena, &labels, key, label->value);
    }
    return text_join(arena, &labels, ",", SIZE_MAX);
}
