// Things that ordinary programs do, each of which prints what it sees. That must be the same on every run.
#pragma once

#include <errno.h>
#include <pthread.h>
#include <signal.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

struct behaviour {
    const char *name;
    void (*run)(void);
    long shares;
};

// `shares` is how often it and its descendants call `work`, which gives its count a known part. HELPER marks
// one that others execute, or that is not meant to match a native run; those are not listed.
#define BEHAVIOUR(function, name, shares)                                                                    \
    static void function(void);                                                                              \
    __attribute__((used, section("behaviours"),                                                              \
                   aligned(8))) static const struct behaviour function##_row = {name, function, shares};     \
    static void function(void)

enum { HELPER = -1 };

#define SHOW(expression) printf("%s: %ld\n", #expression, (long)(expression))
#define REQUIRE(condition) require(condition, #condition)

extern char **arguments; // the program's path, the behaviour's name, the size, and any more
extern long size;

// Runs `size` instructions.
void work(void);
void *work_in_thread(void *unused);

void require(bool is_true, const char *text);
_Noreturn void skip(const char *reason);

// The arguments that run this program as another behaviour, valid until the next call.
char **command_for(const char *name);
_Noreturn void become(const char *name);
void show_end_of(pid_t child);
void show_file(const char *path);
pthread_t start_thread(void *(*function)(void *), void *argument);
void handle(int number, void (*handler)(int, siginfo_t *, void *), int flags);
sigset_t mask_one(int how, int number);
