// Writes the catalog of --list: the events and metrics that this machine has, grouped by kind and PMU.
#pragma once

#include "event/catalog.h"
#include "report/report.h"

// As text, or in the report's layout if that is JSON, CSV or TSV.
void list_write(const struct report *report, const catalog *entries);
