// The board is what --live knows at one moment: a line for each CPU, thread, process or cgroup, a column for
// each figure, their total, and each cell's recent history. Counts are turned into rates. A board never
// changes: the next is made from it and an interval, so a paused screen only has to keep its own.
#pragma once

#include "base/map.h"
#include "result/result.h"

enum {
    LINE_HISTORY = 60, // in intervals
    TOTAL_HISTORY = 240,
    LINE_LINGERS = 3, // for this many intervals after it has gone
};

// One interval. Except with cgroups, its rows include the zeros that a result hides.
struct board_interval {
    double time; // of its end, in seconds
    enum division division;
    row_vec totals;    // over all units; with cgroups, the rows that are to be added up
    row_vec rows;      // by unit
    struct map levels; // the names of the events that are readings, not counts, such as a temperature
    bool has_cgroups, hides_zeros, metric_only;
    bool omits_idle; // a unit without rows has counted nothing, and may still be there
};

struct board_column {
    const char *key;
    const char *figure; // the name that its rows have
    const char *name, *unit;
    double factor; // from its rows' unit to `unit`, but for the division by time
    bool is_rate;
    bool is_cpu_time;
    bool is_requested;
    bool is_only_of_total; // a core type's, where the lines have the figure without that mark
    bool explains_itself;  // its unit only spells out its name
    bool is_shown;         // once it has had anything to say
    bool was_estimated;
};

struct board_cell {
    double value;         // NAN if it has none
    const float *history; // newest first; NULL if it has been `value` throughout
    enum status status;
    enum alarm alarm;
    bool is_present;
};

struct board_line {
    const char *name;
    struct board_cell *cells; // by column
    size_t age;               // the length of its history
    size_t absences;
    bool is_gone;
};

struct board {
    struct arena arena;
    double time;
    double starts[TOTAL_HISTORY]; // of the intervals, newest first
    enum division division;
    bool has_cgroups, hides_zeros;
    VEC(struct board_column) columns; // each keeps its index from one board to the next
    VEC(struct board_line) lines;
    struct board_line total;
    struct map column_index, line_index;
};

// A zeroed board is the one before the first interval. Free each with arena_free.
struct board board_next(const struct board *last, const struct board_interval *interval);

bool board_is_divided(const struct board *board);

// The value that many intervals ago, which must be less than its line's age.
static inline double board_cell_before(const struct board_cell *cell, size_t intervals)
{
    return cell->history && intervals ? cell->history[intervals] : cell->value;
}

// The least and the most in that many of the latest intervals; NAN if there was no value.
struct extremes {
    double low, high;
};

struct extremes board_cell_extremes(const struct board_cell *cell, size_t intervals);
