#include "event/encode.h"

#include <linux/perf_event.h>
#include <stdlib.h>
#include <string.h>

#include "arch/vendor.h"
#include "base/text.h"
#include "event/builtin.h"
#include "event/narrow.h"

// An encoding under construction.
struct builder {
    const struct lookup *lookup;
    struct arena *arena;
    struct machine *machine;
    struct error *error;
    struct event event;
    struct encoding encoding;
    bool has_base; // an alias or a generic event has been applied
};

static const char *const config_terms[CONFIG_WORDS] = {"config", "config1", "config2", "config3"};
static const char *const sampling_terms[] = {
    "freq",      "time",      "call-graph",   "stack-size", "inherit",    "no-inherit",      "branch_type",
    "max-stack", "overwrite", "no-overwrite", "nr",         "aux-output", "aux-sample-size",
};

static size_t position_in(const char *const *words, size_t count, const char *word)
{
    for (size_t i = 0; i < count; i++)
        if (strcmp(words[i], word) == 0)
            return i;
    return NO_INDEX;
}

bool encode_raw_code(const char *name, uint64_t *config)
{
    const char *digits = name[0] == 'r' || name[0] == 'R' ? name + 1 : "";
    digits += text_starts_with(digits, "0x") ? 2 : 0;
    const size_t length = strlen(digits);
    if (!length || length > 16 || strspn(digits, "0123456789abcdefABCDEF") != length)
        return false;
    *config = strtoull(digits, NULL, 16);
    return true;
}

static bool store_field(struct builder *builder, const struct term *term, struct format format)
{
    const uintmax_t max = format_max(format);
    uint64_t value = 1;
    if (!term->value && max > 1)
        return fail(builder->error, "'%s' needs a value, from 0 to %ju", term->key, max);
    if (term->value && (!text_to_u64(term->value, &value) || value > max))
        return fail(builder->error, "'%s' takes a number from 0 to %ju (%#jx), not '%.40s'", term->key, max,
                    max, term->value);
    format_store(format, value, builder->encoding.attr.config);
    return true;
}

static bool find_field(struct builder *builder, const char *key, struct format *format)
{
    const size_t word = position_in(config_terms, CONFIG_WORDS, key);
    *format = (struct format){(unsigned)word, UINT64_MAX};
    struct pmu *pmu = builder->encoding.pmu;
    if (word != NO_INDEX)
        return true;
    if (!pmu || builtin_is_generic(&builder->encoding.attr))
        return false;
    if (pmu_format(builder->machine, pmu, key, format))
        return true;
    return pmu_format(builder->machine, pmu, text_lower(builder->arena, key), format);
}

static bool unknown_term(struct builder *builder, const struct term *term)
{
    const char *key = term->key;
    struct pmu *pmu = builder->encoding.pmu;
    if (position_in(sampling_terms, LENGTH(sampling_terms), key) != NO_INDEX)
        return fail(builder->error, "the term '%s' belongs to perf record, and is not usable here", key);
    if (!pmu || builtin_is_generic(&builder->encoding.attr)) {
        error_set(builder->error, "unknown term '%.100s'", key);
        return remedy(builder->error,
                      "this event takes name=, cpu=, period=, percore and config= to config3=");
    }
    const string_vec fields = pmu_format_names(builder->machine, pmu);
    struct nearest nearest = {.typed = key};
    vec_each (name, &fields)
        nearest_offer(&nearest, *name);
    vec_each (name, pmu_alias_names(builder->machine, pmu))
        nearest_offer(&nearest, *name);
    error_set(builder->error, "the PMU %s has no field or event '%.100s'", pmu->name, key);
    const char *more = term->value ? "" : tables_advice(builder->lookup->resolver->tables, key);
    if (nearest.best)
        return remedy(builder->error, "did you mean '%s'?%s", nearest.best, more);
    return remedy(builder->error, "its fields are config%s%s%s", fields.count ? ", " : "",
                  text_join(builder->arena, &fields, ", ", 30), more);
}

static bool apply_term(struct builder *builder, const struct term *term)
{
    struct event *event = &builder->event;
    struct format format;
    if (find_field(builder, term->key, &format))
        return store_field(builder, term, format);
    if (text_equal(term->key, "name")) {
        event->name = event->stem = term->value;
        if (!term->value)
            return fail(builder->error, "'name' needs a value");
        return true;
    }
    if (text_equal(term->key, "period")) {
        if (!term->value || !text_to_u64(term->value, &event->period))
            return fail(builder->error, "'period' needs a number");
        return true;
    }
    if (text_equal(term->key, "cpu"))
        return narrow_add_cpus(builder->machine, term->value, event, builder->error);
    if (text_equal(term->key, "percore")) {
        event->per_core = !text_equal(term->value, "0");
        return true;
    }
    if (text_equal(term->key, "metric-id")) {
        event->metric_id = term->value;
        return true;
    }
    if (builder->encoding.pmu && !term->value && encode_raw_code(term->key, builder->encoding.attr.config))
        return true;
    return unknown_term(builder, term);
}

static bool was_typed(const struct builder *builder, const char *key)
{
    vec_each (term, &builder->lookup->syntax->terms)
        if (text_equal(term->key, key))
            return true;
    return false;
}

static bool invalid_alias(struct builder *builder, const struct pmu_alias *alias)
{
    return within_context(builder->error, "%s is defined as '%s'", alias->name, alias->terms);
}

// A term whose value is "?" is a parameter, which the user must give.
static bool apply_alias(struct builder *builder, const struct pmu_alias *alias)
{
    if (!alias->terms)
        return fail(builder->error, "the table does not say how to program %s", alias->name);
    term_vec terms;
    if (!syntax_parse_terms(builder->arena, alias->terms, &terms, builder->error))
        return invalid_alias(builder, alias);
    vec_each (term, &terms) {
        const bool is_parameter = text_equal(term->value, "?");
        if (!is_parameter && !apply_term(builder, term))
            return invalid_alias(builder, alias);
        if (is_parameter && !was_typed(builder, term->key)) {
            error_set(builder->error, "%s needs the term '%s'", alias->name, term->key);
            return remedy(builder->error, "write %s/%s,%s=N/", builder->encoding.pmu->name, alias->name,
                          term->key);
        }
    }

    builder->has_base = true;
    builder->event.id = alias->name;
    builder->event.unit = alias->unit ? alias->unit : "";
    builder->event.scale = alias->scale;
    builder->event.per_package = alias->per_package;
    builder->event.snapshot = alias->snapshot;
    return true;
}

static void find_native_code(struct builder *builder)
{
    struct encoding *encoding = &builder->encoding;
    const char *generic = builtin_name(builder->arena, &encoding->attr);
    const struct vendor *vendor = vendor_of(builder->machine, encoding->pmu);
    for (const struct vendor_generic *known = vendor->generics; known && known->generic; known++) {
        if (text_equal(known->generic, generic) &&
            pmu_alias_spelling(builder->machine, encoding->pmu, known->alias)) {
            encoding->has_native = true;
            encoding->native_config = known->config;
        }
    }
}

static void apply_core_attr(struct builder *builder, struct attr attr)
{
    struct encoding *encoding = &builder->encoding;
    encoding->attr = attr;
    builder->has_base = true;
    if (pmu_cores(builder->machine)->count == 1)
        return;
    if (builtin_is_generic(&attr)) {
        encoding->attr.config[0] |= (uint64_t)encoding->pmu->type << PERF_PMU_TYPE_SHIFT;
        find_native_code(builder);
    } else {
        encoding->attr.type = encoding->pmu->type;
    }
}

static bool apply_table_event(struct builder *builder, const char *name)
{
    table_event_vec found;
    if (!tables_find_event(builder->lookup->resolver->tables, name, &found, builder->error))
        return false;
    vec_each (entry, &found) {
        const pmu_vec pmus = table_event_pmus(builder->machine, entry);
        vec_each (pmu, &pmus)
            if (*pmu == builder->encoding.pmu)
                return apply_alias(builder, &entry->alias);
    }
    return true;
}

// Applies the event that a term names, as in cpu/cycles/ or cpu/event=cycles/, if it names one.
static bool apply_named_base(struct builder *builder, const struct term *term)
{
    struct pmu *pmu = builder->encoding.pmu;
    struct format format;
    uint64_t number = 0;
    const bool by_value = term->value && text_equal(term->key, "event") && !text_to_u64(term->value, &number);
    if (!by_value &&
        (term->value || find_field(builder, term->key, &format) || text_equal(term->key, "percore")))
        return true;
    const char *name = by_value ? term->value : term->key;
    struct pmu_alias alias;
    struct builtin_event builtin;
    if (pmu_alias(builder->machine, pmu, name, &alias))
        return apply_alias(builder, &alias);
    if (!builtin_find(builder->arena, name, &builtin)) {
        if (encode_raw_code(name, &number))
            return true; // apply_term takes it
        return apply_table_event(builder, name);
    }
    const struct attr attr = {.type = builtin.type, .config = {builtin.config}};
    if (pmu->kind == PMU_CORE && builtin_is_generic(&attr)) {
        apply_core_attr(builder, attr);
    } else if (pmu->type == builtin.type && builtin.source == SOURCE_KERNEL) {
        builder->encoding.attr = attr;
        builder->has_base = true;
    }
    return true;
}

// The named event goes first wherever it stands, so that the other terms override it.
static bool apply_typed_terms(struct builder *builder)
{
    const struct event_syntax *syntax = builder->lookup->syntax;
    const struct term *base = NULL;
    vec_each (term, &syntax->terms) {
        if (builder->has_base)
            break;
        if (!apply_named_base(builder, term))
            return point_at(builder->error, syntax->input, term->key_at);
        base = builder->has_base ? term : NULL;
    }
    struct format format;
    vec_each (term, &syntax->terms)
        if (term != base && !apply_term(builder, term))
            return point_at(builder->error, syntax->input,
                            find_field(builder, term->key, &format) ? term->value_at : term->key_at);
    return true;
}

static const char *label_on_pmu(const struct builder *builder)
{
    const struct event_syntax *syntax = builder->lookup->syntax;
    const struct pmu *pmu = builder->encoding.pmu;
    if (!pmu)
        return builder->event.name;
    const bool renamed = builder->event.name != syntax->text;
    if (syntax->has_terms && !renamed && pmu_match(builder->machine, syntax->name).count)
        return arena_printf(builder->arena, "%s%s", pmu->name, syntax->text + strlen(syntax->name));
    if (pmu->kind != PMU_CORE || renamed || syntax->has_terms)
        return arena_printf(builder->arena, "%s [%s]", builder->event.name, pmu->name);
    const char *letters = syntax->text + strlen(syntax->stem);
    return arena_printf(builder->arena, "%s/%s/%s", pmu->name, syntax->name, letters + (*letters == ':'));
}

static struct builder builder_start(const struct lookup *lookup, const struct event *event, struct pmu *pmu)
{
    return (struct builder){
        .lookup = lookup,
        .arena = lookup->resolver->arena,
        .machine = lookup->resolver->machine,
        .error = lookup->error,
        .event = *event,
        .encoding = {.pmu = pmu, .kind = pmu ? pmu->kind : PMU_SOFTWARE, .attr.type = pmu ? pmu->type : 0},
    };
}

static bool builder_finish(struct builder *builder, struct event *event)
{
    if (!apply_typed_terms(builder))
        return false;
    builder->encoding.label = label_on_pmu(builder);
    *event = builder->event;
    vec_push(builder->arena, &event->encodings, builder->encoding);
    return true;
}

bool encode_attr(const struct lookup *lookup, struct event *event, struct pmu *pmu, struct attr attr)
{
    struct builder builder = builder_start(lookup, event, pmu);
    builder.encoding.attr = attr;
    builder.has_base = true;
    return builder_finish(&builder, event);
}

bool encode_fixed(const struct lookup *lookup, struct event *event, enum pmu_kind kind, struct attr attr)
{
    if (!encode_attr(lookup, event, NULL, attr))
        return false;
    vec_last(&event->encodings)->kind = kind;
    return true;
}

bool encode_on_core(const struct lookup *lookup, struct event *event, struct pmu *pmu, struct attr attr)
{
    struct builder builder = builder_start(lookup, event, pmu);
    apply_core_attr(&builder, attr);
    return builder_finish(&builder, event);
}

bool encode_on_pmu(const struct lookup *lookup, struct event *event, struct pmu *pmu,
                   const struct pmu_alias *alias)
{
    struct builder builder = builder_start(lookup, event, pmu);
    if (alias && !apply_alias(&builder, alias))
        return false;
    return builder_finish(&builder, event);
}
