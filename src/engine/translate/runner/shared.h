// The runner's side of the ledger: finding it, and taking entries in its tables.
#pragma once

#include <limits.h>
#include <sys/stat.h>

#include "engine/translate/ledger.h"
#include "engine/translate/runner/system.h"

extern struct ledger *ledger;
extern char program_path[PATH_MAX]; // what /proc/self/exe would name; empty if that is not known

void shared_open(int fd);
bool shared_is_ledger(const struct stat *file);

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
