// What the runner shares with xstat and with the other runners: its orders, and the ledger, in whose tables
// it takes entries. Nothing that it reads in the ledger may lead it outside.
#pragma once

#include <limits.h>
#include <sys/stat.h>

#include "engine/translate/runner/thread.h"

extern const struct orders *orders;
extern struct ledger *ledger;
extern char program_path[PATH_MAX]; // empty if it is not known

void shared_open(int image_fd, int ledger_fd);
bool shared_is_image(const struct stat *file);

// The kernel's name for the file. Leaves the buffer empty unless the whole path fits.
void shared_read_path(int fd, char *buffer, size_t size);

// Notes the name of the program that this process runs.
void shared_name_program(int fd);

// Whether this process counts new code by spans, and how much of a record its code may use.
bool shared_has_spans(void);
uint64_t shared_record_bytes(void);

// Stops counting by spans if address space has been limited and the profile may go. It needs the lock.
bool shared_drop_spans(void);

// These give an entry's number, and add it if it is new; or 0 if the table is full.
uint16_t shared_file(int fd, const struct stat *file);
uint32_t shared_span(struct ledger_span span);

uint32_t shared_claim_record(void);
void shared_release_record(uint32_t record);
