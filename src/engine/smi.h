// --smi-cost: the share of cycles that the firmware takes in system management interrupts. While an Intel
// PMU's freeze_on_smi is set, its counters stop in such an interrupt, and APERF does not. This engine counts
// nothing; it holds that setting for each pass, and puts it back.
#pragma once

#include "engine/engine.h"
#include "metrics/request.h"

extern const struct engine engine_smi;

// Adds the metrics, which mean nothing without the engine.
bool smi_request_metrics(struct requester *requester, struct error *error);
