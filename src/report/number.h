// Numbers as text. None of these depends on the locale.
#pragma once

#include <stdio.h>

struct number {
    char text[48];
};

// As "%.*f" does, but faster; from 1e18 in exponent form. NAN and infinities are empty.
struct number number_fixed(double value, int decimals);

// The decimals, at most nine, that show this many significant digits.
int number_decimals_for(double value, int digits);

// Whole numbers exactly, others to twelve significant digits.
struct number number_exact(double value);
void number_write_json(FILE *out, double value);

// For people: "1.23 ms", "45.6 M", "3.5 MiB".
struct number number_with_unit(double value, const char *unit);

// "+1.23%".
struct number number_change(double percent);
