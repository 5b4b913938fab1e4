// The stack that a program starts with: its arguments, its environment and the auxiliary vector, laid out so
// that the size of the environment moves neither the stack pointer nor the arguments.
//
// glibc's loader walks the whole environment several times, which would make a count follow its size. So the
// loader starts on a second set of vectors that has only the variables that are its own. When its first
// function returns, and before any constructor runs, the stack pointer moves to the whole set.
#pragma once

#include "engine/translate/runner/loader.h"
#include "engine/translate/runner/thread.h"

// What the kernel gave the runner, which is what it would have given the program.
struct arguments {
    char **argv, **environment;
    size_t argument_count, variable_count;
    const Elf64_auxv_t *auxiliary;
    const char *name; // the path that was executed
};

uint64_t stack_auxiliary(const struct arguments *arguments, uint64_t type); // or 0

// Gives the stack pointer.
uint64_t stack_build(const struct arguments *arguments, const struct loaded *loaded);

void stack_reveal_environment(struct registers *registers);
