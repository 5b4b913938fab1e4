// A metric as data: a formula over events, and how to show its value. Built-in, vendor, table and user
// metrics all take this form. It names events only as text; metrics/ binds them.
#pragma once

#include "base/arena.h"

enum metric_style {
    STYLE_NAMED,   // "12.3 %  name", as perf prints a table's metrics
    STYLE_RATIO,   // "1.23  label"
    STYLE_PERCENT, // "1.23% label"
    STYLE_PLAIN,   // "1.234 label"
    STYLE_WHOLE,   // "123 label"
    STYLE_RATE,    // "1.234 K/sec"
};

enum { METRIC_ALARMS = 3 };

// A table of these ends with an entry that has no name.
struct metric_definition {
    const char *name;
    const char *formula;
    const char *description;
    const char *groups;                        // separated by ";"
    const char *parent;                        // the metric that it breaks down in the top-down tree, or NULL
    const struct perfmon_metric *untranslated; // unless NULL, its formula awaits perfmon_translate
    double scale;                              // multiplies the formula's value; 0 stands for 1
    const char *unit;
    const char *label; // perf's text after the value, where that is not the unit
    enum metric_style style;
    const char *anchor;           // shown unasked beside this event, when all its operands are counted
    double alarms[METRIC_ALARMS]; // red, magenta and yellow above these values; 0 for none
    const char *threshold;        // a formula: red when it holds, else green
    const char *core_type;        // the one core PMU that it is defined for, or NULL
    bool higher_is_better;
    bool ungrouped; // its events are known not to fit in one group
    bool from_user;
};

// A share of the pipeline's slots.
#define TOPDOWN_METRIC(level, metric_name, share, alarm, text)                                               \
    {                                                                                                        \
        .name = (metric_name), .formula = (share), .description = (text), .groups = "TopdownL" #level,       \
        .scale = 100, .unit = "%", .alarms = {alarm}, .higher_is_better = (alarm) == 0                       \
    }

#define TOPDOWN_RETIRING "Slots that did useful work"
#define TOPDOWN_BAD_SPECULATION "Slots spent on work that was thrown away"
#define TOPDOWN_FRONTEND "Slots left empty because no instruction had been fetched and decoded"
#define TOPDOWN_BACKEND "Slots left empty while waiting for data or execution units"

typedef VEC(struct metric_definition) metric_definition_vec;
