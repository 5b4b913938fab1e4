// The traced threads and processes, and the breakpoints and counters that each has. This half of the tracer
// opens and reads, and may fail; it never resumes a thread. The other, tracer.c, decides who runs.
#pragma once

#include "engine/trace/privilege.h"
#include "engine/trace/probe.h"
#include "engine/trace/restart.h"
#include "engine/trace/within.h"

struct process {
    pid_t pid;
    size_t threads;
    struct image image; // without a program before the first exec
    struct lifeline lifeline;
};

struct task {
    pid_t tid;
    struct process *process; // NULL until its first stop
    bool is_suspended;       // by job control
    struct restart restart;
    struct second_exec second_exec;
    struct trap hook;
    struct placement *placements; // by probe
    struct within_thread within;
};

struct tasks {
    struct arena *arena;
    struct counters_request request;
    struct image_context images;
    VEC(struct probe) probes; // in the order of the images' names
    struct within *within;    // or NULL
    VEC(struct task *) live, spare;
    VEC(struct process *) processes; // the dead too, whose orphans may yet turn up
};

// With the command, which has not yet exec'd, as the first task. `within` is --within's event, or NO_INDEX.
bool tasks_open(struct tasks *tasks, struct arena *arena, const struct counters_request *request,
                struct offsets *offsets, size_t within, pid_t command, struct error *error);

struct task *tasks_find(const struct tasks *tasks, pid_t tid); // or NULL
struct task *tasks_add(struct tasks *tasks, pid_t tid);

// For a task that is gone or detached. This moves the last of `live` to its place.
void tasks_remove(struct tasks *tasks, struct task *task);

// For every stop. Sees what has happened to the task, and brings the breakpoints up to date.
bool tasks_handle_stop(struct tasks *tasks, struct task *task, bool has_execed, struct error *error);

// For a task that has exec'd a program which is to run untraced. No figure can be whole then.
void tasks_give_up(struct tasks *tasks, struct task *task, const char *program);

// Removes all breakpoints and counters, and keeps what they counted. No task need be stopped.
void tasks_disarm(struct tasks *tasks);

void tasks_take(struct tasks *tasks, struct counter_readings *readings);
