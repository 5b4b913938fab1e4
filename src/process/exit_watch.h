// Tells when all of a target's processes or threads have exited. They are not xstat's children, so it cannot
// wait for them; it polls a pidfd for each.
#pragma once

#include "base/error.h"
#include "sched/target.h"

struct exit_watch {
    int fd;             // becomes readable when one may have exited
    bool needs_polling; // the kernel cannot announce some of them
    int_vec pidfds;
};

bool exit_watch_open(struct arena *arena, const struct target *target, struct exit_watch *watch,
                     struct error *error);
bool exit_watch_all_gone(const struct target *target, struct exit_watch *watch);
void exit_watch_close(struct exit_watch *watch);
