#include "engine/trace/tracer.h"

#include <errno.h>
#include <limits.h>
#include <signal.h>
#include <string.h>
#include <sys/ptrace.h>
#include <sys/wait.h>
#include <unistd.h>

#include "engine/trace/image.h"
#include "engine/trace/probe.h"
#include "engine/trace/within.h"
#include "machine/process.h"
#include "process/workload.h"

struct task {
    pid_t tid;           // 0 once it is gone
    struct image *image; // NULL before the first exec
    bool announced;      // its creator has reported it
    bool waiting;        // it stopped before that
    struct placed_probe *placed;
    struct within_thread within;
};

struct tracer {
    struct arena *arena;
    struct counters_request request;
    struct image_context images;
    VEC(struct probe) probes; // in the order of the sites
    struct within *within;
    VEC(struct task *) tasks;
    struct map task_index;
    bool letting_go;
    struct error error; // the first failure; the command still runs to its end
};

static struct task *task_for(struct tracer *tracer, pid_t tid)
{
    const size_t index =
        map_intern(tracer->arena, &tracer->task_index, &tid, sizeof tid, tracer->tasks.count);
    if (index == tracer->tasks.count) {
        vec_push(tracer->arena, &tracer->tasks, arena_new(tracer->arena, struct task));
        tracer->tasks.items[index]->placed =
            arena_array(tracer->arena, struct placed_probe, tracer->probes.count);
    }
    struct task *task = tracer->tasks.items[index];
    if (!task->tid)
        *task = (struct task){.tid = tid, .placed = task->placed};
    return task;
}

// Brings a thread's breakpoints in line with its image. Only --within's need the thread to be stopped.
static void update_task(struct tracer *tracer, struct task *task, bool is_stopped)
{
    for (size_t i = 0; task->image && i < tracer->probes.count; i++) {
        struct probe *probe = &tracer->probes.items[i];
        const uint64_t address = task->image->addresses[i];
        probe->was_placed |= address != 0;
        if (probe->is_window && is_stopped && !tracer->error.status) {
            within_arm(&task->within, task->tid, address, &tracer->error);
        } else if (probe->is_window && task->within.entry != address) {
            ptrace(PTRACE_INTERRUPT, task->tid, NULL, NULL);
        } else if (!probe->is_window && task->placed[i].address != address) {
            probe_remove(probe, &task->placed[i]);
            if (address)
                probe_place(probe, &task->placed[i], task->tid, address);
        }
    }
}

static void clear_task(struct tracer *tracer, struct task *task)
{
    for (size_t i = 0; i < tracer->probes.count; i++)
        probe_remove(&tracer->probes.items[i], &task->placed[i]);
    if (tracer->within)
        within_forget(tracer->within, &task->within);
}

static void forget_task(struct tracer *tracer, struct task *task)
{
    clear_task(tracer, task);
    task->tid = 0;
}

static bool has_trap_pending(pid_t tid)
{
    siginfo_t pending[8];
    const long count =
        ptrace(PTRACE_PEEKSIGINFO, tid, &(struct __ptrace_peeksiginfo_args){.nr = LENGTH(pending)}, pending);
    for (long i = 0; i < count; i++)
        if (pending[i].si_signo == SIGTRAP && pending[i].si_code > 0)
            return true;
    return false;
}

// A trap that has fired but not yet been delivered would kill the task, so it is taken first.
static void let_go(struct tracer *tracer, struct task *task, int signal_number)
{
    if (task->within.entry)
        registers_watch(task->tid, 0, NULL);
    image_remove_hook(task->image, task->tid);
    if (has_trap_pending(task->tid) && ptrace(PTRACE_CONT, task->tid, NULL, (long)signal_number) == 0)
        return;
    ptrace(PTRACE_DETACH, task->tid, NULL, (long)signal_number);
    forget_task(tracer, task);
}

static void resume(struct tracer *tracer, struct task *task, int signal_number)
{
    if (tracer->letting_go || tracer->error.status) {
        let_go(tracer, task, signal_number);
        return;
    }
    update_task(tracer, task, true);
    if (ptrace(task->within.stepping ? PTRACE_SINGLESTEP : PTRACE_CONT, task->tid, NULL,
               (long)signal_number) < 0 &&
        errno != ESRCH) {
        error_set(&tracer->error, "cannot resume the command: %s", strerror(errno));
        let_go(tracer, task, signal_number);
    }
}

static pid_t event_subject(const struct task *task)
{
    unsigned long message = 0;
    ptrace(PTRACE_GETEVENTMSG, task->tid, NULL, &message);
    return (pid_t)message;
}

static void handle_birth(struct tracer *tracer, const struct task *creator)
{
    const pid_t tid = event_subject(creator), process = process_of_thread(tid);
    if (!process)
        return;
    struct task *child = task_for(tracer, tid);
    child->image =
        process == tid && creator->image ? image_copy(&tracer->images, creator->image) : creator->image;
    child->announced = true;
    if (child->waiting) {
        child->waiting = false;
        resume(tracer, child, 0);
    }
}

static void review_program(const struct tracer *tracer, const struct task *task)
{
    char link[32], program[PATH_MAX] = "";
    snprintf(link, sizeof link, "/proc/%d/exe", task->tid);
    if (readlink(link, program, sizeof program - 1) < 0)
        return;
    if (geteuid() != 0 && workload_gains_privilege(program))
        notes_add(tracer->request.notes,
                  "%s ran without the privilege that it usually gains, because it was traced.", program);
    for (size_t i = 0; i < tracer->probes.count && !task->image->hook; i++)
        if (!task->image->addresses[i] && strstr(tracer->images.sites.items[i]->path, ".so"))
            notes_add(
                tracer->request.notes,
                "%s loads no libraries, so any %s of its own is not counted; NAME@FILE counts that one.",
                program, tracer->images.sites.items[i]->name);
}

// A thread that execs takes over its process's id.
static void handle_exec(struct tracer *tracer, struct task *task)
{
    const pid_t former = event_subject(task);
    if (former && former != task->tid)
        forget_task(tracer, task_for(tracer, former));
    clear_task(tracer, task);
    task->image = image_new(&tracer->images, task->tid);
    review_program(tracer, task);
}

// False if the trap is the program's own.
static bool handle_trap(struct tracer *tracer, struct task *task)
{
    siginfo_t info;
    struct registers registers;
    if (!task->image || ptrace(PTRACE_GETSIGINFO, task->tid, NULL, &info) < 0 || info.si_code <= 0 ||
        !registers_read(task->tid, &registers))
        return false;
    if (task->within.entry &&
        (info.si_code == TRAP_HWBKPT || (task->within.stepping && info.si_code == TRAP_TRACE))) {
        if (!tracer->error.status && !tracer->letting_go)
            within_handle_stop(tracer->within, &task->within, task->tid, &registers, &tracer->error);
        return true;
    }
    if (!image_handle_trap(&tracer->images, task->image, task->tid, &registers))
        return false;
    vec_each (other, &tracer->tasks)
        if (*other != task && (*other)->tid && (*other)->image == task->image)
            update_task(tracer, *other, false);
    return true;
}

static int signal_to_deliver(struct tracer *tracer, struct task *task, int signal_number)
{
    if (signal_number == SIGTRAP && handle_trap(tracer, task))
        return 0;
    return signal_number;
}

static void handle_stop(struct tracer *tracer, struct task *task, int signal_number, int event)
{
    const bool is_job_control = event == PTRACE_EVENT_STOP && signal_number != SIGTRAP;
    if (event == PTRACE_EVENT_FORK || event == PTRACE_EVENT_VFORK || event == PTRACE_EVENT_CLONE)
        handle_birth(tracer, task);
    else if (event == PTRACE_EVENT_EXEC)
        handle_exec(tracer, task);
    if (!task->announced)
        task->waiting = true;
    else if (is_job_control && !tracer->letting_go)
        ptrace(PTRACE_LISTEN, task->tid, NULL, NULL);
    else
        resume(tracer, task, event ? 0 : signal_to_deliver(tracer, task, signal_number));
}

bool tracer_handle(struct tracer *tracer, pid_t tid, int status)
{
    const size_t index = map_find(&tracer->task_index, &tid, sizeof tid);
    if (WIFSTOPPED(status)) {
        handle_stop(tracer, task_for(tracer, tid), WSTOPSIG(status), status >> 16);
        return true;
    }
    if (index == NO_INDEX || !tracer->tasks.items[index]->tid)
        return false;
    forget_task(tracer, tracer->tasks.items[index]);
    return true;
}

struct tracer *tracer_start(struct arena *arena, const struct counters_request *request, size_t within,
                            pid_t pid, struct error *error)
{
    const long options =
        PTRACE_O_TRACEEXEC |
        (request->inherit ? PTRACE_O_TRACECLONE | PTRACE_O_TRACEFORK | PTRACE_O_TRACEVFORK : 0);
    if (!registers_supported || ptrace(PTRACE_SEIZE, pid, NULL, options) < 0) {
        error_set(error, "counting by name needs to trace the command: %s",
                  registers_supported ? strerror(errno) : "xstat can do that on x86-64 and arm64 only");
        error_set_remedy(error, "a debugger, kernel.yama.ptrace_scope above 1 or a sandbox forbids that; "
                                "--simulate does not need it");
        return NULL;
    }
    struct tracer *tracer = arena_new(arena, struct tracer);
    *tracer = (struct tracer){
        .arena = arena, .request = *request, .images = {.arena = arena, .machine = request->machine}};
    const struct plan *plan = request->plan;
    for (size_t i = 0; i < plan->counters.count; i++) {
        const struct counter *counter = &plan->counters.items[i];
        if (counter->source != SOURCE_SYMBOL ||
            (counter->event != within && plan->groups.items[counter->group].pass != request->pass))
            continue;
        vec_push(arena, &tracer->probes,
                 {.request = &tracer->request, .counter = i, .is_window = counter->event == within});
        vec_push(arena, &tracer->images.sites, plan_event_of(plan, counter)->symbol);
    }
    if (within != NO_INDEX)
        tracer->within = within_new(arena, request, plan->events->items[within].symbol->name);
    task_for(tracer, pid)->announced = true;
    if (probes_fit(tracer->probes.items, tracer->probes.count, pid, error))
        return tracer;
    tracer_stop(tracer);
    return NULL;
}

// Drops the tasks that will never stop again, and tells whether any other has yet to.
static bool any_still_running(struct tracer *tracer)
{
    bool any = false;
    vec_each (task, &tracer->tasks) {
        if ((*task)->tid && !process_is_alive((*task)->tid))
            forget_task(tracer, *task);
        any |= (*task)->tid && !(*task)->waiting;
    }
    return any;
}

// Breakpoints left in an untraced task would kill it, and they can be removed only while it is stopped. One
// task may be waiting for another, as in vfork, so all are served together.
void tracer_stop(struct tracer *tracer)
{
    enum { PATIENCE_MS = 5000 }; // for one that is stuck in the kernel
    if (!tracer || tracer->letting_go)
        return;
    tracer->letting_go = true;
    vec_each (task, &tracer->tasks)
        if ((*task)->tid)
            ptrace(PTRACE_INTERRUPT, (*task)->tid, NULL, NULL);
    for (int waited = 0; waited < PATIENCE_MS && any_still_running(tracer); waited++) {
        int status = 0;
        usleep(1000);
        for (pid_t tid; (tid = waitpid(-1, &status, WNOHANG | __WALL)) > 0;)
            tracer_handle(tracer, tid, status);
    }
    vec_each (task, &tracer->tasks)
        if ((*task)->tid)
            let_go(tracer, *task, 0);
}

bool tracer_take(struct tracer *tracer, struct counter_readings *readings, struct error *error)
{
    const struct plan *plan = tracer->request.plan;
    tracer_stop(tracer);
    if (tracer->error.status) {
        *error = tracer->error;
        return false;
    }
    bool complete = true;
    const uint64_t calls = tracer->within ? within_take(tracer->within, readings, &complete) : 0;
    vec_each (probe, &tracer->probes) {
        probe->total.value = probe->is_window ? calls : probe->total.value;
        if (!probe_take(probe, tracer->arena, &readings[probe->counter], error))
            return false;
    }
    for (size_t i = 0; !complete && i < plan->counters.count; i++)
        readings[i].status = status_has_value(readings[i].status) ? STATUS_NOT_COUNTED : readings[i].status;
    return true;
}
