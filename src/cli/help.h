// --help and --completion. Both are written from the option table, so a new option needs nothing here.
// Options without help text, and those that xstat refuses, are left out.
#pragma once

#include <stdio.h>

#include "base/error.h"

#define USAGE                                                                                                \
    "Usage: xstat [OPTIONS] [--] COMMAND           count what a command does\n"                              \
    "       xstat --profile[=N] -- COMMAND         and in which functions\n"                                 \
    "       xstat --compare 'CMD A' 'CMD B'...     compare commands, with a verdict\n"                       \
    "       xstat --suite FILE [--against REV]     gate a project's benchmarks\n"                            \
    "       xstat --save FILE -- COMMAND           store a baseline\n"                                       \
    "       xstat --baseline FILE -- COMMAND       judge against it; --diff OLD NEW judges files\n"          \
    "       xstat --report FILE...                 show a stored result; merge several\n"                    \
    "       xstat --list [PATTERN] | --explain [OPTIONS] | --doctor [--dump DIR]\n"                          \
    "       xstat --get-tables [SOURCE]            install this CPU's events and metrics\n"

void help_write(FILE *out);
bool completion_write(FILE *out, const char *shell, struct error *error);
