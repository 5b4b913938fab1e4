// The modes: the things that xstat can be asked to do. Each is a list of stages, and returns false, with the
// error set, if xstat itself failed.
#pragma once

#include "cli/output.h"
#include "cli/request.h"

struct invocation {
    const struct options *options;
    struct output output;
    int status;       // a status other than 0 comes before the error's
    int fatal_signal; // to die of, once all is reported; or 0
    struct error error;
};

bool mode_count(struct invocation *invocation);
bool mode_judge(struct invocation *invocation); // --compare, --save, --baseline and limits
bool mode_suite(struct invocation *invocation);
bool mode_diff(struct invocation *invocation);
bool mode_report(struct invocation *invocation);
bool mode_merge(struct invocation *invocation); // --report with several files
bool mode_list(struct invocation *invocation);
bool mode_explain(struct invocation *invocation);
bool mode_doctor(struct invocation *invocation);
bool mode_get_tables(struct invocation *invocation);

// The command that follows the options, if there is one.
struct subject mode_subject(const struct invocation *invocation);

// Writes notes that no report holds to stderr, unless they would get among its rows. Any error is already
// set.
void mode_write_remarks(const struct invocation *invocation, const string_vec *notes);
