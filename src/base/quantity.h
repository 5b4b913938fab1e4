// A quantity is a number as it was typed, with or without a unit: "1500", "1.5 s", "50MiB", "2G". It is read
// first, and converted once it is known what it measures.
#pragma once

#include "base/error.h"

struct quantity {
    long double number;           // wider than the result, so that 4.35K comes to 4350 exactly
    const struct unit_name *unit; // NULL for a plain number
};

// Takes the whole text. Space may stand around the number, and a unit's letter case matters only for m and M.
bool quantity_parse(const char *text, struct quantity *quantity, struct error *error);

// Its value in a unit as a row has it, such as "msec", "bytes", or "" for a count. A plain number is taken to
// be in that unit already. False if the typed unit is of another kind, or could mean two things there.
bool quantity_convert(struct quantity quantity, const char *unit, double *value, struct error *error);
