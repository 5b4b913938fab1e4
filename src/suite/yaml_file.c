#include "suite/yaml_file.h"

#include <string.h>
#include <yaml.h>

#include "base/lazy.h"
#include "base/map.h"
#include "base/text.h"

#define YAML(function) LAZY("libyaml-0.so.2", function)

// Merge keys copy, so a small file could otherwise make a huge tree.
enum { DEPTH_MAX = 16, MERGED_MAX = 1 << 20 };

struct reader {
    struct arena *arena;
    const char *name, *bytes;
    size_t size;
    yaml_parser_t parser;
    yaml_event_t event; // the last that was read
    struct map anchor_slots;
    VEC(const struct node *) anchors;
    size_t merged;
    struct error *error;
};

static size_t line_of_event(const struct reader *reader)
{
    return reader->event.start_mark.line + 1;
}

// Bytes that are no text are found before lines are counted.
static size_t line_of_problem(const struct reader *reader)
{
    if (reader->parser.error != YAML_READER_ERROR)
        return reader->parser.problem_mark.line + 1;
    size_t line = 1;
    for (size_t i = 0; i < reader->parser.problem_offset; i++)
        line += reader->bytes[i] == '\n';
    return line;
}

static bool next_event(struct reader *reader)
{
    const yaml_parser_t *parser = &reader->parser;
    YAML(yaml_event_delete)(&reader->event);
    if (YAML(yaml_parser_parse)(&reader->parser, &reader->event))
        return true;
    if (parser->error == YAML_MEMORY_ERROR)
        arena_out_of_memory();
    error_set(reader->error, "%s:%zu: not valid YAML: %s", reader->name, line_of_problem(reader),
              parser->problem);
    if (parser->error == YAML_READER_ERROR)
        return remedy(reader->error, "save it as UTF-8");
    if (memmem(reader->bytes, reader->size, "\xc2\xa0", 2))
        return remedy(reader->error,
                      "it holds a no-break space, as text from a web page may; use a plain one");
    return remedy(reader->error,
                  "indent with spaces, not tabs, and put a value in quotes if it holds ': ' or "
                  "starts with a sign such as {, [, *, & or a quote");
}

static bool read_scalar(struct reader *reader, struct node *node)
{
    const char *text = (const char *)reader->event.data.scalar.value;
    if (strlen(text) != reader->event.data.scalar.length)
        return fail(reader->error, "%s:%zu: a text holds a NUL", reader->name, node->line);
    const bool is_null =
        reader->event.data.scalar.style == YAML_PLAIN_SCALAR_STYLE && (!*text || text_equal(text, "~"));
    node->kind = is_null ? NODE_NULL : NODE_TEXT;
    node->text = arena_strdup(reader->arena, text);
    return true;
}

static const struct node *read_node(struct reader *reader, size_t depth);

static bool read_list(struct reader *reader, struct node *list, size_t depth)
{
    list->kind = NODE_LIST;
    while (next_event(reader)) {
        if (reader->event.type == YAML_SEQUENCE_END_EVENT)
            return true;
        const struct node *item = read_node(reader, depth + 1);
        if (!item)
            return false;
        vec_push(reader->arena, &list->members, {.value = item});
    }
    return false;
}

// False if the key is there already.
static bool add_member(struct reader *reader, struct node *mapping, struct map *keys, struct member member)
{
    if (!map_add_string(reader->arena, keys, member.key->text))
        return false;
    vec_push(reader->arena, &mapping->members, member);
    return true;
}

static bool merge(struct reader *reader, struct node *mapping, struct map *keys, const struct node *source)
{
    if (source->kind != NODE_MAPPING)
        return fail(reader->error, "%s:%zu: << takes a mapping, or a list of them", reader->name,
                    mapping->line);
    vec_each (member, &source->members) {
        reader->merged += strlen(member->key->text) / 16 + 1;
        if (reader->merged > MERGED_MAX)
            return fail(reader->error, "%s:%zu: more than the limit of %d merged keys", reader->name,
                        mapping->line, MERGED_MAX);
        add_member(reader, mapping, keys, *member);
    }
    return true;
}

static bool merge_all(struct reader *reader, struct node *mapping, struct map *keys,
                      const struct node *sources)
{
    if (sources->kind != NODE_LIST)
        return merge(reader, mapping, keys, sources);
    vec_each (source, &sources->members)
        if (!merge(reader, mapping, keys, source->value))
            return false;
    return true;
}

static bool read_member(struct reader *reader, struct member *member, size_t depth)
{
    const size_t line = line_of_event(reader);
    member->key = read_node(reader, depth + 1);
    if (!member->key)
        return false;
    if (member->key->kind != NODE_TEXT)
        return fail(reader->error, "%s:%zu: a key must be a word", reader->name, line);
    member->value = next_event(reader) ? read_node(reader, depth + 1) : NULL;
    return member->value != NULL;
}

static bool read_mapping(struct reader *reader, struct node *mapping, size_t depth)
{
    struct map keys = {0};
    const struct node *sources = NULL;
    mapping->kind = NODE_MAPPING;
    while (next_event(reader)) {
        if (reader->event.type == YAML_MAPPING_END_EVENT)
            return !sources || merge_all(reader, mapping, &keys, sources);
        struct member member;
        if (!read_member(reader, &member, depth))
            return false;
        if (text_equal(member.key->text, "<<") && !sources)
            sources = member.value;
        else if (!add_member(reader, mapping, &keys, member))
            return fail(reader->error, "%s:%zu: the key '%.100s' comes twice", reader->name, member.key->line,
                        member.key->text);
    }
    return false;
}

static const struct node *follow_alias(struct reader *reader)
{
    const char *name = (const char *)reader->event.data.alias.anchor;
    const size_t slot = map_find_string(&reader->anchor_slots, name);
    if (slot != NO_INDEX)
        return reader->anchors.items[slot];
    error_set(reader->error, "%s:%zu: *%.100s names no earlier anchor", reader->name, line_of_event(reader),
              name);
    return NULL;
}

static const char *anchor_of(struct reader *reader)
{
    const yaml_event_t *event = &reader->event;
    const yaml_char_t *anchor = event->data.mapping_start.anchor;
    if (event->type == YAML_SCALAR_EVENT)
        anchor = event->data.scalar.anchor;
    else if (event->type == YAML_SEQUENCE_START_EVENT)
        anchor = event->data.sequence_start.anchor;
    return anchor ? arena_strdup(reader->arena, (const char *)anchor) : NULL;
}

static void set_anchor(struct reader *reader, const char *anchor, const struct node *node)
{
    const size_t slot =
        map_intern_string(reader->arena, &reader->anchor_slots, anchor, reader->anchors.count);
    if (slot == reader->anchors.count)
        vec_push(reader->arena, &reader->anchors, node);
    reader->anchors.items[slot] = node;
}

static bool read_content(struct reader *reader, struct node *node, size_t depth)
{
    if (depth > DEPTH_MAX)
        return fail(reader->error, "%s:%zu: nested deeper than the limit of %d", reader->name, node->line,
                    DEPTH_MAX);
    if (reader->event.type == YAML_SCALAR_EVENT)
        return read_scalar(reader, node);
    if (reader->event.type == YAML_SEQUENCE_START_EVENT)
        return read_list(reader, node, depth);
    return read_mapping(reader, node, depth);
}

// Reads the node that starts with the last event.
static const struct node *read_node(struct reader *reader, size_t depth)
{
    if (reader->event.type == YAML_ALIAS_EVENT)
        return follow_alias(reader);
    struct node *node = arena_new(reader->arena, struct node);
    const char *anchor = anchor_of(reader);
    node->line = line_of_event(reader);
    if (!read_content(reader, node, depth))
        return NULL;
    // Only now, so that no node holds itself.
    if (anchor)
        set_anchor(reader, anchor, node);
    return node;
}

static const struct node *read_stream(struct reader *reader)
{
    static const struct node nothing = {.line = 1};
    const struct node *root = &nothing;
    while (next_event(reader)) {
        if (reader->event.type == YAML_STREAM_END_EVENT)
            return root;
        if (reader->event.type != YAML_DOCUMENT_START_EVENT)
            continue;
        const struct node *document = next_event(reader) ? read_node(reader, 1) : NULL;
        if (!document)
            return NULL;
        if (document->kind != NODE_NULL && root != &nothing) {
            error_set(reader->error, "%s:%zu: a second document starts here; join them", reader->name,
                      document->line);
            return NULL;
        }
        if (document->kind != NODE_NULL)
            root = document;
    }
    return NULL;
}

const struct node *yaml_file_parse(struct arena *arena, const char *name, const char *bytes, size_t size,
                                   struct error *error)
{
    struct reader reader = {.arena = arena, .name = name, .bytes = bytes, .size = size, .error = error};
    if (!YAML(yaml_parser_initialize)(&reader.parser))
        arena_out_of_memory();
    YAML(yaml_parser_set_input_string)(&reader.parser, (const unsigned char *)bytes, size);
    const struct node *root = read_stream(&reader);
    YAML(yaml_event_delete)(&reader.event);
    YAML(yaml_parser_delete)(&reader.parser);
    return root;
}
