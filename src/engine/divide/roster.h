// The tasks that a breakdown is about: who they are, and what each has counted. An id may be used again, so a
// task is found by its id and a time. A process is known by its first thread.
#pragma once

#include "perf/breakdown.h"
#include "perf/census.h"

enum { TASK_NAME_BYTES = 16 };

#define LATEST UINT64_MAX

// The time that a sum covers: since the last take, or the whole run.
enum period { PERIOD_RECENT, PERIOD_WHOLE, PERIODS };

struct task_sum {
    struct reading *cells; // by column
    bool is_present;       // the task lived at some time in the period
    bool has_gap;          // `cells` lacks some of what it counted
    bool lacks_start;      // it lacks only the task's first moments
    bool is_read_apart;    // from counters of its own, a moment before or after the others
};

struct task {
    pid_t id;
    uint64_t since;                // when it got the id
    char name[TASK_NAME_BYTES];    // the thread's own
    char program[TASK_NAME_BYTES]; // of a process: its name after its last exec
    struct task *process;
    struct task *next; // in its bucket, or among the spare ones
    bool has_exited, is_needed;
    bool has_escaped; // see struct census_record
    pid_t former_id;  // if it took over its process's at an exec
    struct task_sum sums[PERIODS];
    size_t share; // in the breakdown that is being made; NO_INDEX at other times

    struct reading *pending; // by column: what it has counted, and no sum holds yet
    bool is_settled;         // it had exited by the last edge

    bool has_run;         // since the last edge
    struct counters *own; // see own_counters.h; or NULL
    uint64_t stops;       // for a tracer, since those were read

    // For lineage.c, where `pending` is what it reported as it exited.
    size_t family;
    bool is_root;
    bool is_new;        // it was born since the last edge
    bool had_own;       // it had its own counters by then
    bool is_young;      // they have not been due to it yet
    bool has_early_own; // it got them when they first were, and since the last edge
    bool is_cut;        // it lived in some time that was not to be counted
    bool was_refused;   // counters of its own, and its family has not run since
    bool is_xstat;
    bool is_parent;           // of a task that has another row
    struct reading *last_own; // by column: what they held as it exited; they are closed then
    bool has_last_own;
    size_t columns_reported;
};

struct roster {
    struct arena *arena;
    enum task_division division;
    column_vec columns;
    VEC(struct task *) tasks; // in the order in which they became known
    struct task **buckets;
    struct task *spare;
    bool has_lost[PERIODS]; // the census dropped records
    size_t tasks_kept;      // past so many, roster_trim forgets those that have exited
    bool has_forgotten;     // and so the whole run cannot be divided
};

struct roster roster_new(struct arena *arena, enum task_division division, column_vec columns);

// The task that had the id at that time, or NULL.
struct task *roster_find(const struct roster *roster, pid_t id, uint64_t time);

// Adds a task that is running, with the names that /proc has for it. `process` is 0 if it is not known.
struct task *roster_add_running(struct roster *roster, pid_t process, pid_t id);

// Adds a task that was born at that time; its parent may be NULL.
struct task *roster_add_born(struct roster *roster, const struct task *parent, pid_t process, pid_t id,
                             uint64_t time);
void roster_rename(struct roster *roster, pid_t id, const char *name, bool is_exec, uint64_t time);

// Follows a birth, a new name or an exit. Returns the task that was born, or NULL.
struct task *roster_hear(struct roster *roster, const struct census_record *record);

// After a loss of records: asks /proc whether the task lives, and by which name. If not, that is unknown.
void roster_doubt(struct task *task);

// The thread itself, or its process.
struct task *roster_owner(const struct roster *roster, struct task *task);

// At an edge: if the task has run, moves its pending counts into its sums, or without `keep` drops them.
void roster_settle_pending(const struct roster *roster, struct task *task, bool keep);

// Ends the period, and gives its breakdown, where no sum has a gap.
struct breakdown *roster_sum_up(struct roster *roster, struct arena *arena, enum period period);

// A breakdown with a share of zeros for each owner that is present in the period. Until the period is ended,
// an owner's `share` is its index.
struct breakdown *roster_begin_breakdown(struct roster *roster, struct arena *arena, enum period period);
void roster_end_period(struct roster *roster, enum period period);

// Both drop the tasks that have exited, but for those that `is_needed` picks. The first is for the end of an
// interval, and the second for between runs.
void roster_trim(struct roster *roster, bool (*is_needed)(const struct task *task));
void roster_forget_exited(struct roster *roster, bool (*is_needed)(const struct task *task));
