#pragma once

#include "doctor/doctor.h"
#include "report/report.h"

void doctor_write(const struct report *report, const diagnosis_vec *diagnoses);
