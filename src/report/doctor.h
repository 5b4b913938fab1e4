// Writes --doctor's diagnoses as text, one to a line under each section's heading. Those of one section must
// stand together.
#pragma once

#include "doctor/doctor.h"
#include "report/report.h"

void doctor_write(const struct report *report, const diagnosis_vec *diagnoses);
