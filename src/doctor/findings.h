// The diagnoses that the parts of --doctor gather.
#pragma once

#include "doctor/doctor.h"
#include "perf/failures.h"

struct doctor {
    struct machine *machine;
    struct arena *arena;
    const char *section; // of what is said next
    diagnosis_vec found;
};

void doctor_say(struct doctor *doctor, enum health health, const char *topic, const char *format, ...)
    PRINTF_LIKE(4, 5);

// Why the kernel refused an event, from minus the errno.
const char *doctor_explain_refusal(const struct doctor *doctor, int result, enum paranoid_level level);
