// A YAML file as a tree of texts, lists and mappings, read through libyaml. Aliases and merge keys (<<) are
// resolved, and every node knows its line.
#pragma once

#include "base/error.h"

enum { YAML_FILE_MAX_MIB = 4 };

enum node_kind { NODE_NULL, NODE_TEXT, NODE_LIST, NODE_MAPPING };

struct member {
    const struct node *key; // a text; NULL in a list
    const struct node *value;
};

struct node {
    enum node_kind kind;
    size_t line;
    const char *text;
    VEC(struct member) members; // no key comes twice
};

// `name` is for messages. NULL on failure; an empty file gives a null node.
const struct node *yaml_file_parse(struct arena *arena, const char *name, const char *bytes, size_t size,
                                   struct error *error);
