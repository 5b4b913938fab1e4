#include "engine/trace/tracer.h"

#include <errno.h>
#include <signal.h>
#include <string.h>
#include <sys/ptrace.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/clock.h"
#include "engine/trace/tasks.h"

enum { SYSCALL_STOP = SIGTRAP | 0x80 };

struct tracer {
    struct tasks tasks;
    bool letting_go, has_stopped;
    long reaped_switches;
    stop_listener *listener; // in place of breakpoints; or NULL
    void *context;
    struct error error; // the first failure
};

// One stop of one task.
struct stop {
    int event;     // PTRACE_EVENT_…, or 0
    int signal;    // to deliver, or 0
    bool is_call;  // a system call's entry or exit
    bool is_group; // job control has stopped its process
};

static void let_go(struct tracer *tracer)
{
    if (tracer->letting_go)
        return;
    tracer->letting_go = true;
    tasks_disarm(&tracer->tasks);
    vec_each (task, &tracer->tasks.live)
        ptrace(PTRACE_INTERRUPT, (*task)->tid, NULL, NULL);
}

// Only SIGKILL takes a task out of a stop. What then fails for it is no failure of the count.
static bool is_still_stopped(pid_t tid)
{
    unsigned long message = 0;
    return ptrace(PTRACE_GETEVENTMSG, tid, NULL, &message) == 0;
}

// Whether waiting may yet give news of it.
static bool is_traced(pid_t tid)
{
    siginfo_t info;
    return waitid(P_PID, (id_t)tid, &info, WEXITED | WSTOPPED | WNOHANG | WNOWAIT | __WALL) == 0;
}

// A thread that execs takes over its process's id, and its own is never heard of again. A new task is noted
// so that letting go waits for it.
static void note_event(struct tracer *tracer, pid_t tid, int event)
{
    unsigned long message = 0;
    if (!event || event == PTRACE_EVENT_STOP || ptrace(PTRACE_GETEVENTMSG, tid, NULL, &message) < 0)
        return;
    const pid_t subject = (pid_t)message;
    struct task *other = tasks_find(&tracer->tasks, subject);
    if (event == PTRACE_EVENT_EXEC && other && subject != tid)
        tasks_remove(&tracer->tasks, other);
    else if (event != PTRACE_EVENT_EXEC && !other && is_traced(subject))
        tasks_add(&tracer->tasks, subject);
}

static struct stop read_stop(struct task *task, int status)
{
    const int number = WSTOPSIG(status);
    struct stop stop = {.event = status >> 16, .is_call = number == SYSCALL_STOP};
    stop.is_group = stop.event == PTRACE_EVENT_STOP && number != SIGTRAP;
    if (stop.event == PTRACE_EVENT_EXEC) {
        task->restart = (struct restart){0}; // it may be that of a thread which the exec has ended
    } else if (stop.is_call) {
        restart_follow(&task->restart, task->tid);
    } else if (!stop.event && !trap_sent_signal(task->tid, number)) {
        stop.signal = restart_if_interrupted(&task->restart, task->tid, number);
    } else if (stop.is_group) {
        restart_settle(&task->restart, task->tid);
    } else if (stop.event == PTRACE_EVENT_STOP) {
        restart_if_interrupted(&task->restart, task->tid, 0);
    }
    return stop;
}

// A task that has been killed needs no resuming: its end is reported.
static bool resume(const struct task *task, struct stop stop)
{
    enum __ptrace_request request = PTRACE_CONT;
    if (task->process)
        lifeline_mute(&task->process->lifeline, stop.is_group);
    if (stop.is_group)
        request = PTRACE_LISTEN;
    else if (registers_is_stepping(task->tid))
        request = PTRACE_SINGLESTEP;
    else if (task->restart.state != RESTART_NONE || task->second_exec.program)
        request = PTRACE_SYSCALL;
    return ptrace(request, task->tid, NULL, (long)stop.signal) == 0 || errno == ESRCH;
}

static void detach(struct tracer *tracer, struct task *task, struct stop stop)
{
    restart_settle(&task->restart, task->tid);
    // A trap's signal would stop an untraced process, so the task goes on as far as that first.
    if (trap_has_signal_pending(task->tid)) {
        ptrace(PTRACE_CONT, task->tid, NULL, (long)stop.signal);
        return;
    }
    if (ptrace(PTRACE_DETACH, task->tid, NULL, (long)stop.signal) == 0)
        tasks_remove(&tracer->tasks, task);
}

static void fail_for(struct tracer *tracer, const struct task *task, const struct error *error)
{
    if (!is_still_stopped(task->tid))
        return;
    if (!tracer->error.status)
        tracer->error = *error;
    let_go(tracer);
}

// Also while letting go, since an exec that had begun by then was a traced one.
static void check_privilege(struct tracer *tracer, struct task *task)
{
    struct error error = {0};
    if (!privilege_check(tracer->tasks.arena, task->tid, &task->second_exec, &error))
        fail_for(tracer, task, &error);
    else if (task->second_exec.program)
        tasks_give_up(&tracer->tasks, task, task->second_exec.program);
}

static void lead_to_second_exec(struct tracer *tracer, struct task *task, struct stop stop)
{
    if (!stop.is_call || !privilege_can_exec(&task->second_exec, task->tid)) {
        resume(task, stop);
        return;
    }
    struct error error = {0};
    if (!privilege_exec(&task->second_exec, task->tid, &error))
        fail_for(tracer, task, &error);
    detach(tracer, task, stop);
}

static void handle_stop(struct tracer *tracer, pid_t tid, int status)
{
    struct task *task = tasks_find(&tracer->tasks, tid);
    if (!task)
        task = tasks_add(&tracer->tasks, tid);
    const struct stop stop = read_stop(task, status);
    task->is_suspended = stop.is_group;
    note_event(tracer, tid, stop.event);
    if (tracer->listener && !tracer->letting_go)
        tracer->listener(tracer->context, tid);
    const bool has_execed = stop.event == PTRACE_EVENT_EXEC;
    if (has_execed)
        check_privilege(tracer, task);
    if (task->second_exec.program) {
        lead_to_second_exec(tracer, task, stop);
        return;
    }
    struct error error = {0};
    if (!tracer->letting_go && !tracer->listener &&
        !tasks_handle_stop(&tracer->tasks, task, has_execed, &error))
        fail_for(tracer, task, &error);
    if (!tracer->letting_go && !resume(task, stop)) {
        error_set(&tracer->error, "cannot resume the command: %m");
        let_go(tracer);
    }
    if (tracer->letting_go)
        detach(tracer, task, stop);
}

// The kernel adds a process to these sums only when its parent reaps it, and each has switched at least once.
static long switches_of_reaped(void)
{
    struct rusage usage = {0};
    getrusage(RUSAGE_CHILDREN, &usage);
    return usage.ru_nvcsw + usage.ru_nivcsw;
}

bool tracer_handle(struct tracer *tracer, pid_t tid, int status)
{
    if (WIFSTOPPED(status)) {
        handle_stop(tracer, tid, status);
        return true;
    }
    struct task *task = tasks_find(&tracer->tasks, tid);
    if (task)
        tasks_remove(&tracer->tasks, task);
    const long before = tracer->reaped_switches;
    tracer->reaped_switches = switches_of_reaped();
    return tracer->reaped_switches == before;
}

bool tracer_is_suspended(const struct tracer *tracer)
{
    vec_each (task, &tracer->tasks.live)
        if (!(*task)->is_suspended)
            return false;
    return true;
}

int64_t tracer_wake_at(const struct tracer *tracer)
{
    int64_t earliest = 0;
    vec_each (task, &tracer->tasks.live) {
        const int64_t time = restart_wake_at(&(*task)->restart);
        if (time && (!earliest || time < earliest))
            earliest = time;
    }
    return earliest;
}

void tracer_wake(struct tracer *tracer)
{
    vec_each (task, &tracer->tasks.live)
        restart_wake(&(*task)->restart, (*task)->tid);
}

// Another PID namespace's /proc has other processes under the same numbers.
static bool check_proc(struct error *error)
{
    char self[16] = "";
    if (readlink("/proc/self", self, sizeof self - 1) > 0 && strtol(self, NULL, 10) == getpid())
        return true;
    error_set(error, "counting by name needs /proc, which is %s",
              *self ? "another PID namespace's" : "not mounted");
    return remedy(error, "mount it, as unshare --mount-proc does");
}

static long options_for(bool follows_children)
{
    return PTRACE_O_TRACEEXEC | PTRACE_O_TRACESYSGOOD |
           (follows_children ? PTRACE_O_TRACECLONE | PTRACE_O_TRACEFORK | PTRACE_O_TRACEVFORK : 0);
}

struct tracer *tracer_follow(struct arena *arena, pid_t pid, stop_listener *listener, void *context,
                             struct error *error)
{
    struct tracer *tracer = arena_new(arena, struct tracer);
    *tracer = (struct tracer){.tasks.arena = arena,
                              .reaped_switches = switches_of_reaped(),
                              .listener = listener,
                              .context = context};
    tasks_add(&tracer->tasks, pid);
    if (ptrace(PTRACE_SEIZE, pid, NULL, options_for(true)) == 0)
        return tracer;
    error_set(error, "cannot trace the command: %m");
    return NULL;
}

bool tracer_is_allowed(void)
{
    struct error error;
    const pid_t child = registers_supported && check_proc(&error) ? fork() : -1;
    if (child < 0)
        return false;
    if (child == 0)
        _exit(sleep(1) > 0);
    const bool is_allowed = ptrace(PTRACE_SEIZE, child, NULL, NULL) == 0;
    kill(child, SIGKILL);
    waitpid(child, NULL, __WALL);
    return is_allowed;
}

struct tracer *tracer_start(struct arena *arena, const struct counters_request *request,
                            struct offsets *offsets, size_t within, pid_t pid, struct error *error)
{
    struct tracer *tracer = arena_new(arena, struct tracer);
    tracer->reaped_switches = switches_of_reaped();
    if (!check_proc(&tracer->error)) {
        tracer->letting_go = true;
        tracer->tasks.arena = arena;
        return tracer;
    }
    if (!tasks_open(&tracer->tasks, arena, request, offsets, within, pid, error))
        return NULL;
    // With no breakpoint to place, there is nothing to trace for.
    if (tracer->tasks.probes.items[0].failure) {
        tasks_remove(&tracer->tasks, tracer->tasks.live.items[0]);
        return tracer;
    }
    if (registers_supported && ptrace(PTRACE_SEIZE, pid, NULL, options_for(request->inherit)) == 0)
        return tracer;
    error_set(error, "counting by name needs to trace the command: %s",
              registers_supported ? strerror(errno) : "xstat can do that on x86-64 and arm64 only");
    error_set_remedy(error, "a debugger, kernel.yama.ptrace_scope above 1 or a sandbox forbids that; "
                            "--simulate does not need it");
    tasks_disarm(&tracer->tasks);
    return NULL;
}

// A leader that has exited before its threads never stops again.
static void drop_the_dead(struct tasks *tasks)
{
    for (size_t i = tasks->live.count; i--;) {
        const pid_t tid = tasks->live.items[i]->tid;
        if (!is_traced(tid) || !process_is_alive(tid))
            tasks_remove(tasks, tasks->live.items[i]);
    }
}

// One task may be waiting for another, as in vfork, so all are served together. One that is stuck in the
// kernel has no breakpoints left, and the kernel detaches it when xstat exits.
void tracer_stop(struct tracer *tracer)
{
    enum { PATIENCE_SECONDS = 5, PAUSE_US = 200 };
    if (!tracer || tracer->has_stopped)
        return;
    tracer->has_stopped = true;
    let_go(tracer);
    const int64_t deadline = clock_now_ns() + PATIENCE_SECONDS * NS_PER_SECOND;
    for (;;) {
        int status = 0;
        for (pid_t tid; (tid = waitpid(-1, &status, WNOHANG | __WALL)) > 0;)
            tracer_handle(tracer, tid, status);
        drop_the_dead(&tracer->tasks);
        if (!tracer->tasks.live.count || clock_now_ns() > deadline)
            break;
        usleep(PAUSE_US);
    }
    while (tracer->tasks.live.count)
        tasks_remove(&tracer->tasks, tracer->tasks.live.items[0]);
}

bool tracer_take(struct tracer *tracer, struct counter_readings *readings, struct error *error)
{
    tracer_stop(tracer);
    if (tracer->error.status) {
        *error = tracer->error;
        return false;
    }
    if (!tracer->listener)
        tasks_take(&tracer->tasks, readings);
    return true;
}
