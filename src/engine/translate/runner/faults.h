// Faults of the program's that the runner finds before the CPU could, described as the kernel would. Each
// becomes the thread's `fault`.
#pragma once

#include "engine/translate/runner/thread.h"

enum { TRAP_BREAKPOINT = 3, TRAP_INVALID = 6, TRAP_PROTECTION = 13, TRAP_PAGE = 14 };
enum { PAGE_FAULT_PRESENT = 1, PAGE_FAULT_WRITE = 2, PAGE_FAULT_USER = 4, PAGE_FAULT_FETCH = 16 };

// An executable address that cannot be read lies past the end of its file.
void faults_raise_fetch(struct thread *thread, uint64_t address, bool is_executable);
void faults_raise_invalid(struct thread *thread);
void faults_raise_protection(struct thread *thread);
void faults_raise_breakpoint(struct thread *thread, uint8_t length);

// What the kernel raises when it cannot write or read a signal's frame.
void faults_raise_bad_frame(struct thread *thread);
