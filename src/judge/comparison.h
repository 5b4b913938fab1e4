// Results side by side, and the verdict on their limits. The first side is the baseline. Rows of the same id
// are one figure, whose change on each further side is estimated with an interval; a finding is what one
// limit makes of one figure on one side. Functions are no figures: they only say where a change is.
#pragma once

#include "judge/function_changes.h"
#include "judge/limit.h"
#include "judge/statistics.h"

// From best to worst. A broken limit is worth knowing even where another cannot be judged.
enum verdict { VERDICT_PASS, VERDICT_INCONCLUSIVE, VERDICT_CANNOT_JUDGE, VERDICT_BROKEN };

enum direction {
    DIRECTION_UNCLEAR,
    DIRECTION_TOO_FEW, // unclear, though the sides' runs do not overlap
    DIRECTION_SAME,
    DIRECTION_BETTER,
    DIRECTION_WORSE,
    DIRECTION_HIGHER,
    DIRECTION_LOWER
};

// One figure on one side.
struct measure {
    const struct row *row; // NULL if the side lacks it
    bool has_value;
    struct summary summary;
    const char *obstacle; // why it cannot be set against the first side, or NULL
    struct interval change;
    enum direction direction;
};

struct compared_figure {
    const struct row *row; // the first there is
    const char *label;
    struct measure *sides;
    bool is_limited;
};

struct finding {
    const struct limit *limit;
    const struct compared_figure *figure; // NULL if the limit covers nothing
    size_t side;
    enum verdict verdict;
    struct interval interval; // a change for a relative limit, else a level
    const char *obstacle;     // for VERDICT_CANNOT_JUDGE
    bool is_doubted_by_mean;  // the typical run is within the limit, and the mean of all may not be
    bool is_suspect;          // the figure fell by more than half
};

struct side {
    const struct result *result;
    const char *name;
};

struct comparison {
    // The question. With one side, only absolute limits can be judged.
    VEC(struct side) sides;
    limit_vec limits;
    bool paired;
    double alpha;

    // The answer.
    VEC(struct compared_figure) figures;
    VEC(struct finding) findings;
    enum verdict verdict;
    const struct history *history;                   // of three or more results; else NULL
    const struct function_changes *function_changes; // by side; NULL if there are none
    const char *omission;                            // what --top left out of `figures`; or NULL
};

void comparison_judge(struct arena *arena, struct comparison *comparison);

// Fills in `function_changes`. No verdict depends on it, so only a comparison that will be shown needs it.
void comparison_find_functions(struct arena *arena, struct comparison *comparison);

enum centre comparison_centre(const struct row *row);

// Whether it has a value in every run.
bool comparison_row_is_complete(const struct row *row);

// Whether every limit holds, some limited figure has clearly moved away from its limit, and none towards one.
bool comparison_is_improvement(const struct comparison *comparison);

const char *verdict_name(enum verdict verdict);
int verdict_exit_status(enum verdict verdict);
enum direction direction_of_move(enum preference better, bool rose);
const char *direction_name(enum direction direction);
bool direction_is_change(enum direction direction);
