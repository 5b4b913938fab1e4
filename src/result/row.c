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

// The occurrence as 0, the kind, then each text with its NUL. An event's name tells its context, so the same
// name in another context is the same figure, which a comparison can then refuse with a reason.
static char *encode_key(struct arena *arena, const struct row_key *key, size_t *size)
{
    const char *const texts[] = {key->scope, key->cgroup ? key->cgroup : "", key->file ? key->file : "",
                                 key->name, key->kind == ROW_EVENT ? "" : key->context};
    *size = sizeof(uint32_t) + 1;
    for (size_t i = 0; i < LENGTH(texts); i++)
        *size += strlen(texts[i]) + 1;
    char *bytes = arena_alloc(arena, *size, 1), *end = bytes + sizeof(uint32_t);
    *end++ = (char)key->kind;
    for (size_t i = 0; i < LENGTH(texts); i++)
        end = stpcpy(end, texts[i]) + 1;
    return bytes;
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

double_vec row_samples(const struct row *row)
{
    if (row->samples.count)
        return row->samples;
    return (double_vec){.items = (double *)&row->value, .count = 1};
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
