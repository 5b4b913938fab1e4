#include "engine/traffic.h"

#include <errno.h>
#include <signal.h>
#include <unistd.h>

#include "machine/family.h"

enum { MOST_TRIES = 8, PAUSE_US = 200 };

static const char lost_children[] =
    "The kernel keeps no account of the children of a process that ignores SIGCHLD; --simulate counts them";

static const char unlisted[] = "This kernel's /proc does not list a process's children";

bool traffic_is_wanted(const struct launch *launch)
{
    vec_each (counter, &launch->setup->plan->counters)
        if (source_is_io(counter->source) && launch_has_counter(launch, counter))
            return true;
    return false;
}

// A child that is reaped meanwhile could be counted twice or not at all, so the family must stay the same.
static struct traffic_sum add_up_living(struct arena *arena, const int_vec *strangers)
{
    struct traffic_sum sum = {0};
    const relative_vec family = family_list(arena, strangers);
    vec_each (one, &family) {
        struct io_bytes bytes;
        if (!io_account_of(one->pid, &bytes))
            return (struct traffic_sum){
                .obstacle =
                    "A process that had not been reaped hid its account, as a zombie or another user's does"};
        if (one->parent != NO_INDEX && family.items[one->parent].ignores_children)
            return (struct traffic_sum){.obstacle = lost_children};
        sum.bytes = io_bytes_plus(sum.bytes, bytes);
    }
    const relative_vec again = family_list(arena, strangers);
    if (!family_is_same(&family, &again))
        sum.obstacle = "Processes came and went too fast to be added up while they ran";
    return sum;
}

static struct traffic_sum look_at_living(const struct workload *workload)
{
    struct traffic_sum sum = {0};
    if (workload->exited && !workload->has_survivors)
        return sum;
    if (!family_can_be_listed())
        return (struct traffic_sum){.obstacle = unlisted};
    for (int tries = 0; tries < MOST_TRIES; tries++) {
        struct arena scratch = {0};
        sum = add_up_living(&scratch, &workload->earlier_children);
        arena_free(&scratch);
        if (!sum.obstacle)
            break;
        usleep(PAUSE_US);
    }
    return sum;
}

static struct traffic_sum look_at_command(const struct traffic *traffic, const struct workload *workload)
{
    vec_each (stranger, &workload->earlier_children)
        if (kill(*stranger, 0) < 0 && errno == ESRCH)
            return (struct traffic_sum){
                .obstacle =
                    "A process from before the run ended in it, and the kernel added up their accounts"};
    struct io_bytes reaped;
    if (!io_account_of_reaped(&reaped))
        return (struct traffic_sum){.obstacle = "/proc/self/io could not be read"};
    struct traffic_sum sum = look_at_living(workload);
    sum.bytes = io_bytes_plus(sum.bytes, io_bytes_minus(reaped, traffic->reaped));
    sum.bytes = io_bytes_minus(sum.bytes, workload->io_before_exec);
    return sum;
}

// A child's whole life joins its parent's account when it is reaped, so none may lie across an edge.
static struct traffic_sum look_at_processes(struct arena *arena, const int_vec *pids)
{
    if (!family_can_be_listed())
        return (struct traffic_sum){.obstacle = unlisted};
    struct traffic_sum sum = {0};
    vec_each (pid, pids) {
        struct relative process;
        struct io_bytes bytes;
        if (!family_read(arena, *pid, &process) || !io_account_of(*pid, &bytes))
            return (struct traffic_sum){.obstacle = "The process had ended, or is another user's"};
        if (family_has_children(arena, &process))
            return (struct traffic_sum){
                .obstacle =
                    "The process had children when counting began or ended, whose part cannot be told"};
        if (process.ignores_children)
            return (struct traffic_sum){.obstacle = lost_children};
        sum.bytes = io_bytes_plus(sum.bytes, bytes);
    }
    return sum;
}

static struct traffic_sum look(const struct traffic *traffic, const struct launch *launch)
{
    const struct target *target = launch->setup->plan->target;
    if (target->kind == TARGET_COMMAND)
        return traffic->has_begun ? look_at_command(traffic, launch->workload) : (struct traffic_sum){0};
    struct arena scratch = {0};
    const struct traffic_sum sum = look_at_processes(&scratch, &target->ids);
    arena_free(&scratch);
    return sum;
}

static bool is_accounted(const struct target *target)
{
    return (target->kind == TARGET_COMMAND || target->kind == TARGET_PROCESSES) && !target->no_inherit;
}

// An attach may have left xstat with the account of a second thread, but then `reaped` is not used.
static void begin(struct traffic *traffic, const struct target *target)
{
    traffic->status = STATUS_NOT_SUPPORTED;
    if (!is_accounted(target)) {
        traffic->refusal =
            "The kernel's account is of whole processes with their children: it takes a command "
            "or -p, without -i";
    } else if (io_account_of_reaped(&traffic->reaped)) {
        traffic->status = STATUS_COUNTED;
    } else if (errno == EACCES) {
        traffic->status = STATUS_DENIED;
        traffic->refusal =
            "xstat may not read /proc/self/io, as when it has file capabilities; use --simulate";
    } else {
        traffic->refusal =
            "There is no /proc/self/io that counts (CONFIG_TASK_IO_ACCOUNTING); use --simulate";
    }
}

static struct traffic_sum sum_of(const struct traffic_span *span, struct traffic_sum last)
{
    if (!span->is_open || span->closed.obstacle)
        return span->closed;
    return (struct traffic_sum){
        .bytes = io_bytes_plus(span->closed.bytes, io_bytes_minus(last.bytes, span->start.bytes)),
        .obstacle = last.obstacle ? last.obstacle : span->start.obstacle};
}

static void advance(struct traffic_span *span, struct traffic_sum last, struct traffic_sum now, bool keep)
{
    if (keep)
        span->is_open = true;
    else
        *span = (struct traffic_span){.closed = sum_of(span, last), .start = now};
}

void traffic_collect(struct traffic *traffic, const struct launch *launch, bool keep)
{
    if (!traffic_is_wanted(launch))
        return;
    if (!traffic->has_begun)
        begin(traffic, launch->setup->plan->target);
    if (!traffic->refusal) {
        const struct traffic_sum now = look(traffic, launch);
        advance(&traffic->recent, traffic->last, now, keep);
        advance(&traffic->total, traffic->last, now, keep);
        traffic->last = now;
    }
    traffic->has_begun = true;
}

static bool may_have_lost_children(const struct launch *launch, const struct witness *witness)
{
    return launch->setup->plan->target->kind == TARGET_COMMAND && launch->workload->ignored_sigchld &&
           witness->most_processes != 1;
}

static enum status status_of(const struct traffic *traffic, const char *obstacle, const char *name,
                             struct notes *notes)
{
    if (traffic->refusal) {
        notes_add(notes, "%s: %s. %s.", traffic->status == STATUS_DENIED ? "Denied" : "Not supported", name,
                  traffic->refusal);
    } else if (obstacle) {
        notes_add(notes, "Not counted: %s. %s.", name, obstacle);
        return STATUS_NOT_COUNTED;
    }
    return traffic->status;
}

void traffic_take(struct traffic *traffic, const struct launch *launch, struct arena *arena, bool whole_run,
                  bool is_short, struct measurement *measurement)
{
    const struct plan *plan = launch->setup->plan;
    struct traffic_sum sum = sum_of(whole_run ? &traffic->total : &traffic->recent, traffic->last);
    traffic->recent = (struct traffic_span){.start = traffic->last};
    if (is_short || may_have_lost_children(launch, &measurement->witness))
        sum.obstacle = lost_children;
    for (size_t i = 0; i < plan->counters.count; i++) {
        const struct counter *counter = &plan->counters.items[i];
        struct counter_readings *readings = &measurement->readings[i];
        if (!source_is_io(counter->source) || !launch_has_counter(launch, counter))
            continue;
        readings_set_single(arena, readings,
                            counter->source == SOURCE_READ_BYTES ? sum.bytes.read : sum.bytes.written, 0);
        readings->status =
            status_of(traffic, sum.obstacle, plan_counter_name(plan, counter), launch->setup->notes);
    }
}
