// What xstat can be asked to do. Each returns false, with the error set, if xstat itself failed.
#pragma once

#include "cli/output.h"

struct invocation {
    struct options *options;
    struct machine *machine;
    struct output output;
    int status;                      // a status other than 0 comes before the error's
    int fatal_signal;                // to die of, once all is reported; or 0
    const string_vec *pending_notes; // notes that no report has shown, or NULL
    struct error error;
};

bool mode_count(struct invocation *invocation);
bool mode_judge(struct invocation *invocation); // --compare, --save, --baseline and limits
bool mode_diff(struct invocation *invocation);
bool mode_report(struct invocation *invocation);
bool mode_list(struct invocation *invocation);
bool mode_explain(struct invocation *invocation);
bool mode_doctor(struct invocation *invocation);
