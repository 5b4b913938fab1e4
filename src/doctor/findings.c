#include "doctor/findings.h"

#include <errno.h>
#include <string.h>

void doctor_say(struct doctor *doctor, enum health health, const char *topic, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    const char *text = arena_vprintf(doctor->arena, format, arguments);
    va_end(arguments);
    vec_push(doctor->arena, &doctor->found, {doctor->section, topic, text, health});
}

const char *doctor_explain_refusal(const struct doctor *doctor, int result, enum paranoid_level level)
{
    if (result == -EACCES || result == -EPERM || result == -ENOSYS)
        return failures_permission(doctor->arena, doctor->machine, level);
    return strerror(-result);
}
