// The command line, parsed. Options are values: nothing changes them after parsing, and a baseline's stored
// options give new ones.
#pragma once

#include "base/error.h"
#include "judge/limit.h"
#include "suite/parameters.h"

// One -e, with what followed it.
struct event_option {
    const char *list;
    const char *filter;
};

struct cgroup_option {
    const char *list;
    size_t events_before; // how many -e came before it
};

// One option as it stood on the command line.
struct given_option {
    const struct option_spec *spec;
    const char *argument; // or NULL
    bool negated;
};

// Numbers that were not given.
#define UNSET INT64_MIN

struct options {
    struct arena *arena;
    char *const *argv;
    char *const *words; // what follows the options; ends with NULL
    size_t word_count;
    VEC(struct given_option) given;

    bool list, explain, doctor, compare, diff, report, help, version;
    bool is_help_brief; // it was -h
    const char *completion, *dump;
    bool get_tables;

    VEC(struct event_option) events;
    int64_t detail;
    bool no_events, one_group, all_user, all_kernel, no_multiplex, simulate, deterministic;
    const struct engine *simulator; // NULL unless --simulate or a baseline names one
    const char *core_type, *pmu_filter, *within, *sysroot;
    string_vec tables;

    string_vec metrics, metric_definitions;
    bool transaction, topdown, metric_only, metric_no_group, metric_no_merge, metric_no_threshold;
    int64_t topdown_level;
    bool smi_cost;

    bool all_cpus, children, no_inherit, no_affinity;
    const char *cpus, *pids, *tids, *each_cgroup;
    VEC(struct cgroup_option) cgroups;

    bool no_aggregation, no_merge, per_process, per_thread, per_core, per_cluster, per_die, per_socket,
        per_node;
    bool show_each_thread, hybrid_merge, no_scale, hide_zeros;
    int64_t cache_level;

    int64_t repeat, warmup, delay_ms, interval_ms, interval_count, timeout_ms;
    bool sync, table, interval_clear, summary, no_csv_summary;
    bool live;
    const char *control;

    // One for all commands, or one for each.
    string_vec names, inputs, folders, setups, pre, post;
    int_vec statuses;

    string_vec variables;
    parameter_vec parameters;
    const char *suite, *against;
    int64_t jobs;

    int64_t profile, frequency, period;

    const char *save, *baseline;
    limit_vec limits;
    label_vec labels;
    double budget_seconds; // 0 if not given
    bool shell, show_output;

    const char *separator, *format, *output;
    const char *typed_output, *typed_save; // before their patterns were expanded
    bool json, append, big_num, no_big_num, quiet;
    int64_t log_fd, verbose;
    const char *sort;
    int64_t top;
};

bool options_parse(struct arena *arena, int argc, char *const *argv, struct options *options,
                   struct error *error);

// The options in force that choose figures, spelled in full, for a result to store.
string_vec options_choosing_figures(struct arena *arena, const struct options *options);

// The typed options, with those of a stored result that they do not override. A stored option that does more
// than choose figures is refused.
bool options_with_stored(const struct options *typed, const string_vec *stored, struct options *merged,
                         struct error *error);

// All that the layers give, as if in this order on one command line, but for what goes into a job. A limit
// replaces one of its kind in an earlier layer. The words are the last layer's.
bool options_layered(struct arena *arena, const struct options *layers, size_t count, struct options *merged,
                     struct error *error);

// Refuses combinations that make no sense.
bool options_check(const struct options *options, struct error *error);

// Parts of that: what holds whatever a suite's file adds, and what is about the options that go into a job.
bool options_check_call(const struct options *options, struct error *error);
bool options_check_commands(const struct options *options, struct error *error);

// Whether the exit status is a verdict.
bool options_want_verdict(const struct options *options);

bool options_take_words_anywhere(const struct options *options); // its words are no command line

bool options_have_command(const struct options *options); // or stand for one
bool options_name_target(const struct options *options);  // -a, -C, -p, -t or a cgroup
bool options_total_tasks(const struct options *options);  // --per-process, or --per-thread of a command
bool options_have_windows(const struct options *options); // -I, -D or --control
bool options_repeat(const struct options *options);       // -r or --warmup asks for more than one run
bool options_show_totals(const struct options *options);  // and not only intervals
