// How one run ended, and who hears of it while it lasts.
#pragma once

#include "base/error.h"
#include "result/result.h"
#include "tally/tally.h"

struct outcome {
    int exit_status; // the command's, as a shell reports it
    int expected_status;
    int killed_by;      // the signal that ended the command, or 0
    int interrupted_by; // the signal that xstat itself got, or 0
    bool interrupted_from_terminal;
    bool timed_out;      // --timeout ended the command
    bool has_run;        // false if xstat was interrupted in a hook before it
    bool left_survivors; // descendants outlived the command
};

// What xstat passes on as its own: 0 for the status that was expected, and never 0 for another.
static inline int outcome_status(const struct outcome *outcome)
{
    if (outcome->timed_out)
        return EXIT_TIMED_OUT;
    if (!outcome->has_run || outcome->exit_status == outcome->expected_status)
        return 0;
    return outcome->exit_status ? outcome->exit_status : EXIT_FAILURE;
}

static inline bool outcome_is_clean(const struct outcome *outcome)
{
    return !outcome_status(outcome) && !outcome->interrupted_by;
}

// Either function may be NULL. If `interval` fails, so does the run, once its command has finished.
struct listener {
    bool (*interval)(void *context, const struct result *result, const struct tally *tally,
                     struct error *error);
    void (*switched)(void *context, bool enabled);
    void *context;

    // Unless it is NULL, called when `fd` is readable. False ends a run that has no command.
    bool (*attend)(void *context);
    int fd;
};
