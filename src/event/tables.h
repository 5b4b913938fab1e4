// Vendors' and teams' JSON tables of events and metrics: perf's pmu-events, intel/perfmon, and Arm's. A file
// is indexed only when a name needs it, and an entry decoded only when it is asked for, so any look-up may
// fail on a damaged file. The first definition of a name on a PMU stands.
#pragma once

#include "event/table_entry.h"

typedef VEC(struct table_event) table_event_vec;

// Looks in `paths`, then in $XSTAT_TABLES, then in xstat/tables under the XDG data directories.
struct tables *tables_new(struct machine *machine, const string_vec *paths);

// Looks in that path alone.
struct tables *tables_new_only(struct machine *machine, const char *path);

// The first of the data directories' folders, which need not exist; NULL for a user without a home.
const char *tables_user_folder(struct arena *arena);

// After a look-up: whether no maker's tables for this CPU were found.
bool tables_lack_makers(const struct tables *tables);

// After a look-up: a line to end a remedy with, if the maker's tables might know that name; else "".
const char *tables_advice(const struct tables *tables, const char *name);

// After a look-up: a remark on a folder of tables that has none for this CPU, or NULL.
const char *tables_mismatch(const struct tables *tables);

// The events of that name, in any case: one for each PMU that has it.
bool tables_find_event(struct tables *tables, const char *name, table_event_vec *found, struct error *error);
bool tables_all_events(struct tables *tables, table_event_vec *all, struct error *error);
bool tables_all_metrics(struct tables *tables, metric_definition_vec *all, struct error *error);

// Fails if a maker's file of events holds none.
bool tables_check_filled(struct tables *tables, struct error *error);
