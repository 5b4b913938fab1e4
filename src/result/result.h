// A result is what was measured for one command or target, over one interval or a whole series of runs: its
// rows, and the facts needed to judge them and to show them again. Every layout renders a result, and it
// points at nothing outside this folder, so one that was read from a file is as good as one that was just
// measured.
#pragma once

#include "result/functions.h"
#include "result/merged.h"
#include "result/row.h"

struct machine_facts {
    const char *architecture, *kernel, *cpu_model, *cpu_id;
    size_t cpus;
    const char *simulator; // NULL if the counts are real
};

struct profile_facts {
    const char *event;
    uint64_t hits; // in all functions, listed or not
    unsigned precision;
    bool has_latency;
    bool is_exact; // hits are a simulator's counts of the event, not samples
};

// The `failure` of a run that a signal to xstat ended, as a launcher's does once another rank has failed.
#define FAILURE_INTERRUPTED "the runs were interrupted"

struct label {
    const char *key, *value;
};

typedef VEC(struct label) label_vec;

// What the rows are divided by, and so what their `perf_id` names.
enum division {
    BY_NOTHING,
    BY_CPU,
    BY_THREAD,
    BY_PROCESS,
    BY_NODE,
    BY_SOCKET,
    BY_DIE,
    BY_CLUSTER,
    BY_CACHE,
    BY_CORE,
    BY_FILE,    // a merged result
    BY_COMMAND, // the rows of --compare
};

extern const enum_name division_names[BY_COMMAND + 1];

struct result {
    int64_t started;  // when measuring began, in seconds since the epoch; 0 if not known
    const char *host; // or NULL
    struct period period;
    struct rank rank;
    label_vec labels;
    const char *name; // of the benchmark, from --name; or NULL
    string_vec command;
    const char *failure;  // why the command did not do its whole job, as a clause; or NULL
    const char *title;    // what was counted, in perf's words
    const char *within;   // --within's function, or NULL
    const char *coverage; // whose activity was counted, and which part of it
    const char *input;    // the size and checksum of standard input; NULL if not known
    unsigned status;      // that the command had to end with
    string_vec options;   // those that chose the figures, for --baseline to repeat
    string_vec named;     // the events that -e named
    struct machine_facts machine;
    enum division division;
    const string_vec *notes;
    row_vec rows;
    row_vec programs;    // rows by process, summed by name, with the total; else empty
    bool has_total;      // rows by process or thread come with their total, whose scope is ROW_ALL
    bool is_by_program;  // the rows themselves are summed by name, since ids differ from run to run
    bool may_lack_tasks; // the rows' numbers of tasks are lower bounds
    size_t runs;
    double time;                         // the end of an interval in seconds; NAN for a whole run
    double duration;                     // of an interval, in seconds; 0 if not known
    int64_t ended_us;                    // of an interval, since the epoch; likewise
    bool is_summary;                     // it follows intervals
    const struct profile_facts *profile; // or NULL

    const struct function_table *functions; // or NULL
    const struct merged_facts *merged;      // or NULL

    const char *omission; // what --top left out of this copy, as a sentence; or NULL

    // Only a stored result has these.
    bool is_stored;
    bool was_divided;   // see result_total
    bool is_comparison; // its document also held changes and a verdict
    bool is_endless;    // it is one run of -r 0
    bool continues;     // the same call of xstat wrote the result before it
};

typedef VEC(struct result) result_vec;

// Whether it is a part of the machine that holds several CPUs.
bool division_is_topology(enum division division);

bool division_is_task(enum division division);

// Of a result that `has_total`, the total alone, as if it had not been divided. Any other is returned as it
// is.
struct result result_total(struct arena *arena, const struct result *result);

// Whether it counts all that ran on some CPUs, and not tasks.
bool result_counts_cpus(const struct result *result);

// The first row of that figure, or NULL.
const struct row *result_find(const struct result *result, enum identity identity);

// False if -e named events and not one of them has a value, or if nothing was counted within the function.
bool result_counted_anything(const struct result *result);

// "commit=3f2a9c1, runner=large"; NULL without labels.
const char *result_label_text(struct arena *arena, const struct result *result);

// The title or name, followed by any rank, so that one rank's figures do not pass for the job's.
const char *result_with_rank(struct arena *arena, const struct result *result, const char *title);

// The index in `command` of the one that a row of --compare belongs to, or NO_INDEX. Such a row's scope is
// the command, or the command, a slash and a scope within it.
size_t result_command_of(const struct result *result, const struct row *row);

// The part of a result of --compare that is one command's, as if that had been measured alone.
struct result result_of_command(struct arena *arena, const struct result *result, size_t command);

// For a result whose `command` lists several commands, and whose rows have them as their scope.
void result_divide_by_command(struct arena *arena, struct result *result);
