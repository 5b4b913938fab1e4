// Numbers as text for programs to read. Each function returns its text by value, so nothing is allocated. NAN
// and the infinities give empty text.
#pragma once

struct number {
    char text[48];
};

// As "%.*f" does, but faster and in any locale; from 1e18 in exponent form. At most nine decimals.
struct number number_fixed(double value, int decimals);

// The decimals, at most nine, that show this many significant digits.
int number_decimals_for(double value, int digits);

// Whole numbers exactly, others to twelve significant digits: the form of xstat's own columns.
struct number number_exact(double value);

// With enough digits to be read back as the same double.
struct number number_lossless(double value);
