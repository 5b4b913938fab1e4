// The file of --save, which is replaced whole or not at all.
#pragma once

#include "result/stored_suite.h"

// Before anything runs.
bool save_file_check(const char *path, struct error *error);
bool save_file_write(const char *path, const struct stored_suite *saved, struct error *error);
