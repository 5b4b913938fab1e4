// The one table of options, which feeds getopt, --help and the completions. A row says how its option is
// stored in struct options, or names a function that does it.
#pragma once

#include "cli/options.h"

enum option_kind {
    OPTION_FLAG,    // a bool; --no-NAME, or NAME without its "no-", clears it
    OPTION_COUNTED, // an int64_t that each use raises
    OPTION_TEXT,
    OPTION_LIST, // a string_vec that each use extends
    OPTION_NUMBER,
    OPTION_MILLISECONDS, // a number that may be typed with a unit of time
    OPTION_CUSTOM,
    OPTION_REFUSED, // perf has it, and xstat says why it does not
    OPTION_HEADING,
};

struct option_spec {
    const char *name;
    char letter;
    const char *argument; // NULL for none; in brackets if optional
    const char *help;     // NULL for a synonym that --help leaves out
    enum option_kind kind;
    size_t offset;
    int64_t min, max;
    bool (*handle)(struct options *options, const char *argument, struct error *error);
    bool shapes_output;     // it changes only how a result is shown, so --report takes it
    bool is_for_whole_call; // so a suite's file may not give it
    bool is_for_job;
    bool takes_pattern;   // its value is a file's name, with %h, %p and %q{VARIABLE}
    bool chooses_figures; // a result stores it, and --baseline repeats it
};

// Ends with an entry that has no name.
extern const struct option_spec option_table[];
extern const size_t option_table_length;

bool option_parse_number(const char *name, const char *text, int64_t min, int64_t max, int64_t *value,
                         struct error *error);
bool option_parse_milliseconds(const struct option_spec *spec, const char *text, int64_t *value,
                               struct error *error);
