// Which divider suits a target on this kernel, and how the counters must be opened for it.
#pragma once

#include "engine/divide/divider.h"

struct divide_method {
    const struct divider *divider;
    enum census_kind census;
    bool reports_exits; // see perf/exits.h
};

// It may fork to find out what the kernel allows, so ask once.
struct divide_method divide_method_for(const struct setup *setup);

void divide_method_adjust(struct divide_method method, struct counters_request *request);
