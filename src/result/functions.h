// A function table divides one event among all the functions that ran. It may hold 100,000 of them, so they
// are not rows: no layout lists them, and they serve to say where a change comes from.
#pragma once

#include "result/row.h"

// Stands for all of a file's code that has no name.
#define FUNCTION_UNNAMED "[unknown]"

// A function that has no symbol is named by its address, as "0x4a20", which holds only for one build.
bool function_is_address(const char *name);

// A run in which the function did not appear counts as 0.
struct function_count {
    const char *name; // as symbols/pieces.h gives it
    double count;     // its own, without its callees': the mean of the runs
    double spread;    // the standard deviation of that from run to run
    double calls;     // the mean of the runs; NAN if not known
};

struct function_file {
    const char *name;     // without its folder; or in brackets, such as "[kernel]"
    const char *build_id; // NULL if it has none, or several files of the name ran
    bool is_stripped;     // it gave only the names that it exports
    VEC(struct function_count) functions;
};

struct function_table {
    const char *event;
    bool is_time;         // counts are nanoseconds
    bool is_exact;        // else they are estimated from samples
    double sample_weight; // how much of the event a sample stands for, on average; 1 if exact
    uint64_t runs;
    VEC(struct function_file) files;
};

struct codec;

// Writes or reads the document's optional member "functions". `*table` is NULL if there is none.
void function_table_code(const struct codec *document, const struct function_table **table);
