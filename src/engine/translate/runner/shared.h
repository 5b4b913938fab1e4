// What the runner shares with xstat and with the other runners: its orders, and the ledger, in whose tables
// it takes entries. Nothing that it reads in the ledger may lead it outside.
#pragma once

#include <limits.h>
#include <sys/stat.h>

#include "engine/translate/runner/thread.h"

extern const struct orders *orders;
extern struct ledger *ledger;
extern char program_path[PATH_MAX]; // what /proc/self/exe would name; empty if that is not known

void shared_open(struct own_fds fds);
bool shared_is_image(const struct stat *file);
bool shared_is_ledger(const struct stat *file);

static inline const struct ordered_site *shared_sites(void)
{
    return (const struct ordered_site *)(orders + 1);
}

// Records the open file as the program that this process runs.
void shared_set_program(int fd);

// The path of the program that a task of this run runs, or NULL.
const char *shared_program_of(int32_t task);

// These give an entry's number, and add it if it is new. A file gets 0 if the table is full.
uint16_t shared_file(int fd, const struct stat *file);
uint32_t shared_span(struct ledger_span span);

// Makes the calling thread the owner of a free record, or of one that it owned before an exec.
uint32_t shared_claim_record(void);
void shared_own_record(uint32_t record);
void shared_release_record(uint32_t record);
