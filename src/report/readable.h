// Numbers for people to read: rounded to a few digits, and scaled to a unit that suits their size.
#pragma once

#include "base/number.h"
#include "result/row.h"

// "1.23 ms", "45.6 M", "3.5 MiB".
struct number readable_value(double value, enum dimension dimension);

// "+1.2%"; from a hundredfold on, the factor: "x1249".
struct number readable_change(double percent);
