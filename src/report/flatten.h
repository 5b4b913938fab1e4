// A comparison as one result, for the layouts that have only rows: CSV, TSV, github-benchmark, and the part
// of the JSON document that can be read again.
#pragma once

#include "judge/comparison.h"

// The rows of each command of --compare, with the command as their scope, or else the new side's. With
// `with_changes`, each figure's change and its interval follow as metrics, and so does any history.
struct result flatten_comparison(struct arena *arena, const struct comparison *comparison, bool with_changes);
