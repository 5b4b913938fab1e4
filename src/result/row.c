#include "result/row.h"

#include <string.h>

#include "base/map.h"
#include "base/text.h"

const enum_name row_kind_names[] = {
    [ROW_EVENT] = "event", [ROW_METRIC] = "metric", [ROW_FUNCTION] = "function"};

const enum_name status_names[] = {
    [STATUS_COUNTED] = "counted",
    [STATUS_SCALED] = "scaled",
    [STATUS_SIMULATED] = "simulated",
    [STATUS_NOT_COUNTED] = "not-counted",
    [STATUS_NOT_SUPPORTED] = "not-supported",
    [STATUS_DENIED] = "denied",
};

enum dimension dimension_of_unit(const char *unit)
{
    static const enum_name units[] = {
        [DIMENSION_NUMBER] = "",     [DIMENSION_NANOSECONDS] = "ns",  [DIMENSION_MILLISECONDS] = "msec",
        [DIMENSION_BYTES] = "bytes", [DIMENSION_PER_SECOND] = "/sec", [DIMENSION_PERCENT] = "%",
    };
    for (unsigned dimension = 0; dimension < LENGTH(units); dimension++)
        if (text_equal(unit, units[dimension]))
            return dimension;
    return DIMENSION_NUMBER;
}

bool identity_is_resource_usage(enum identity identity)
{
    return identity == IDENTITY_WALL_TIME || identity == IDENTITY_USER_TIME ||
           identity == IDENTITY_SYSTEM_TIME || identity == IDENTITY_PEAK_MEMORY;
}

// An id is the occurrence, the kind, and then each of the key's texts with its NUL.
enum { ID_KIND_AT = sizeof(uint32_t), ID_TEXTS_AT = ID_KIND_AT + 1, ID_TEXTS = 5 };

struct key_texts {
    const char *at[ID_TEXTS];
};

// An event's name tells its context, so the same name in another context is the same figure, which a
// comparison can then refuse with a reason.
static struct key_texts texts_of(const struct row_key *key)
{
    return (struct key_texts){{key->scope, key->cgroup ? key->cgroup : "", key->file ? key->file : "",
                               key->name, key->kind == ROW_EVENT ? "" : key->context}};
}

// The id of its first occurrence.
static char *encode_key(struct arena *arena, const struct row_key *key, size_t *size)
{
    const struct key_texts texts = texts_of(key);
    *size = ID_TEXTS_AT;
    for (size_t i = 0; i < ID_TEXTS; i++)
        *size += strlen(texts.at[i]) + 1;
    char *bytes = arena_alloc(arena, *size, 1), *end = bytes + ID_TEXTS_AT;
    bytes[ID_KIND_AT] = (char)key->kind;
    for (size_t i = 0; i < ID_TEXTS; i++)
        end = stpcpy(end, texts.at[i]) + 1;
    return bytes;
}

bool row_id_has_key(struct row_id id, const struct row_key *key)
{
    const struct key_texts texts = texts_of(key);
    const char *bytes = id.bytes, *at = bytes + ID_TEXTS_AT;
    for (size_t i = 0; i < ID_TEXTS; i++) {
        const char *text = texts.at[i];
        for (; *text && *text == *at; text++)
            at++;
        if (*text != *at++)
            return false;
    }
    return bytes[ID_KIND_AT] == (char)key->kind;
}

const struct row_id *row_ids(struct arena *arena, const row_vec *rows)
{
    struct row_id *ids = arena_array(arena, struct row_id, rows->count);
    uint32_t *occurrences = arena_array(arena, uint32_t, rows->count); // by the first row of each key
    struct map first_rows = {0};
    for (size_t i = 0; i < rows->count; i++) {
        char *bytes = encode_key(arena, &rows->items[i].key, &ids[i].size);
        const uint32_t occurrence = occurrences[map_intern(arena, &first_rows, bytes, ids[i].size, i)]++;
        ids[i].bytes = memcpy(bytes, &occurrence, sizeof occurrence);
    }
    return ids;
}

bool row_is_implied_rate(const struct row *row)
{
    return row->key.kind == ROW_METRIC && row->traits.dimension == DIMENSION_PER_SECOND &&
           row->origin != ROW_REQUESTED;
}

double_vec row_samples(const struct row *row)
{
    if (row->samples.count)
        return row->samples;
    return (double_vec){.items = (double *)&row->value, .count = 1};
}

const char *row_scope_within(struct arena *arena, const char *whole, const char *scope)
{
    return text_equal(scope, ROW_ALL) ? whole : arena_printf(arena, "%s/%s", whole, scope);
}

// '\0' for a word that is no context.
static char modifier_of(const char *word)
{
    static const struct {
        enum_name word;
        char letter;
    } contexts[] = {{"user", 'u'},  {"kernel", 'k'}, {"hypervisor", 'h'},
                    {"guest", 'G'}, {"host", 'H'},   {"not-idle", 'I'}};
    for (size_t i = 0; i < LENGTH(contexts); i++)
        if (text_equal(word, contexts[i].word))
            return contexts[i].letter;
    return '\0';
}

const char *row_name_with_context(struct arena *arena, const struct row_key *key)
{
    if (text_equal(key->context, ROW_ALL))
        return key->name;
    const string_vec words = text_split(arena, key->context, "+");
    char *letters = arena_alloc(arena, words.count + 1, 1);
    for (size_t i = 0; i < words.count; i++)
        letters[i] = modifier_of(words.items[i]);
    return arena_printf(arena, "%s:%s", key->name, strlen(letters) == words.count ? letters : key->context);
}

const char *row_label(struct arena *arena, const struct row_key *key)
{
    const char *label = key->kind == ROW_METRIC ? row_name_with_context(arena, key) : key->name;
    if (!text_equal(key->scope, ROW_ALL))
        label = arena_printf(arena, "%s [%s]", label, key->scope);
    if (key->cgroup)
        label = arena_printf(arena, "%s in %s", label, key->cgroup);
    return label;
}
