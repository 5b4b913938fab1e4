// Vendors' event names, from libpfm4. Loading it costs milliseconds, so that waits until a name needs it.
#pragma once

#include "arch/attr.h"
#include "machine/machine.h"

enum pfm_answer { PFM_FOUND, PFM_UNKNOWN, PFM_INVALID };

// `privilege` gets the context bits of any u or k inside the name. PFM_INVALID sets the error.
enum pfm_answer pfm_encode(struct machine *machine, const char *name, struct attr *attr, unsigned *privilege,
                           struct error *error);

typedef void pfm_visitor(void *context, const char *pmu, const char *name, const char *description);

// Visits each event of this machine's PMUs, and each of its unit masks as "EVENT:MASK".
void pfm_visit(struct machine *machine, pfm_visitor *visit, void *context);

// libpfm4's name for the machine's core PMU, or NULL. A sysroot holds it in this file.
#define PFM_MODEL_FILE "/libpfm4"
const char *pfm_core_model(struct machine *machine);
