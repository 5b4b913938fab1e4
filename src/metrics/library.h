// The metric definitions that can be asked for by name or group: the user's, the tables', the built-in ones
// and the vendor's. On a hybrid CPU a name may have one definition for each core type.
#pragma once

#include "event/catalog.h"

typedef VEC(const struct metric_definition *) definition_list;

// The user's definitions ("NAME=FORMULA") hide the tables', and those hide the built-in ones; but no
// vendor's table hides a common metric.
struct library *library_new(struct resolver *resolver, const string_vec *user_definitions, bool with_tables,
                            struct error *error);

definition_list library_user_metrics(const struct library *library);

// What -M NAME means, in any case: a metric (one for each core type that has it), or else a group.
definition_list library_select(const struct library *library, const char *name);

// What a name in a formula means, or NULL.
const struct metric_definition *library_find(const struct library *library, const char *name,
                                             const char *core_type);

const char *library_nearest(const struct library *library, const char *name); // or NULL
void library_add_to_catalog(const struct library *library, catalog *entries);
