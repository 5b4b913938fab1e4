#include "doctor/hardware.h"

#include <errno.h>
#include <sched.h>
#include <sys/param.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "doctor/experiment.h"
#include "doctor/known_loop.h"
#include "perf/fallback.h"

enum { TURNS = 1500000, REPEATS = 3, SYSTEM_CALLS = 10000 };

// A count may be off by this share. Reading the counters takes instructions, and interrupts add some.
static const double tolerance = 0.01;

struct subject {
    struct doctor *doctor;
    struct pmu *pmu;
    const char *label;
    bool filters; // it can count user space alone
};

static void run_briefly(void)
{
    known_loop_run(1);
}

static void run_loop(void)
{
    known_loop_run(TURNS);
}

// Each side gets a share that is large enough for its errors to show in the sum.
static void run_loop_and_kernel(void)
{
    known_loop_run(TURNS / 5);
    for (int i = 0; i < SYSTEM_CALLS; i++)
        syscall(SYS_getppid);
}

static struct experiment count_copies(const struct subject *subject, const char *event, size_t copies,
                                      void (*work)(void))
{
    const char *name = arena_printf(subject->doctor->arena, "%s%s", event, subject->filters ? ":u" : "");
    const char *names[EXPERIMENT_EVENTS_MAX];
    for (size_t i = 0; i < copies; i++)
        names[i] = name;
    return experiment_run(subject->doctor->machine, subject->pmu, names, copies, work);
}

// Each counter's lowest of a few counts, because what else happens on a CPU can only add.
static struct experiment count_loop(const struct subject *subject, const char *event, size_t copies)
{
    struct experiment lowest = count_copies(subject, event, copies, run_loop);
    for (int repeat = 1; repeat < REPEATS && lowest.end == EXPERIMENT_COUNTED; repeat++) {
        const struct experiment next = count_copies(subject, event, copies, run_loop);
        for (size_t i = 0; i < copies && next.end == EXPERIMENT_COUNTED; i++)
            lowest.counts[i] = MIN(lowest.counts[i], next.counts[i]);
    }
    return lowest;
}

static bool is_near(uint64_t count, uint64_t truth)
{
    const uint64_t distance = count > truth ? count - truth : truth - count;
    return (double)distance <= (double)truth * tolerance;
}

static const char *explain_failure(const struct subject *subject, const struct experiment *failed,
                                   enum paranoid_level level)
{
    if (failed->end == EXPERIMENT_NEVER_RAN)
        return "something else holds the counters that it needs";
    if (failed->end == EXPERIMENT_INTERRUPTED)
        return "something else keeps taking the counters; try again when nothing else is counting";
    if (failed->refusal == -ENOENT || failed->refusal == -EOPNOTSUPP)
        return "this PMU has no such event";
    return doctor_explain_refusal(subject->doctor, failed->refusal, level);
}

static void check_count(const struct subject *subject, const char *event, const struct experiment *loop,
                        uint64_t truth)
{
    struct doctor *doctor = subject->doctor;
    const uintmax_t count = loop->counts[0];
    if (loop->end != EXPERIMENT_COUNTED)
        doctor_say(doctor, HEALTH_WARNING, event, "not checked: %s",
                   explain_failure(subject, loop, PARANOID_USER));
    else if (is_near(count, truth))
        doctor_say(doctor, HEALTH_GOOD, event, "right: %ju for a loop of %ju", count, (uintmax_t)truth);
    else
        doctor_say(doctor, HEALTH_WRONG, event,
                   "wrong: %ju for a loop of %ju (%+.1f%%); count them with --simulate", count,
                   (uintmax_t)truth, 100 * ((double)count / (double)truth - 1));
}

static void judge_split(const struct subject *subject, uintmax_t user, uintmax_t kernel, uintmax_t all)
{
    struct doctor *doctor = subject->doctor;
    const char *topic = "user + kernel";
    if (!is_near(user + kernel, all))
        doctor_say(doctor, HEALTH_WRONG, topic,
                   "wrong: %ju + %ju instructions, but %ju in all; do not rely on :u and :k", user, kernel,
                   all);
    else if (kernel < SYSTEM_CALLS)
        doctor_say(doctor, HEALTH_WRONG, topic,
                   "wrong: %ju instructions in the kernel for %d system calls; do not rely on :k", kernel,
                   SYSTEM_CALLS);
    else
        doctor_say(doctor, HEALTH_GOOD, topic, "right: %ju + %ju instructions, and %ju in all", user, kernel,
                   all);
}

// The kernel's side takes in the hypervisor's, so that the two sides leave nothing out.
static void check_split(const struct subject *subject, size_t counters)
{
    const char *const events[] = {"instructions:u", "instructions:kh", "instructions"};
    const char *obstacle = "this PMU cannot tell them apart";
    if (subject->filters && counters < LENGTH(events)) {
        obstacle = "it takes three counters that work";
    } else if (subject->filters) {
        const struct experiment split = experiment_run(subject->doctor->machine, subject->pmu, events,
                                                       LENGTH(events), run_loop_and_kernel);
        if (split.end == EXPERIMENT_COUNTED) {
            judge_split(subject, split.counts[0], split.counts[1], split.counts[2]);
            return;
        }
        obstacle = explain_failure(subject, &split, PARANOID_KERNEL);
    }
    doctor_say(subject->doctor, HEALTH_WARNING, "user + kernel", "not checked: %s", obstacle);
}

// The largest group of instructions that the kernel takes and runs. `is_held` tells whether it took a larger
// one that then found no counters.
static size_t find_largest_group(const struct subject *subject, bool *is_held)
{
    for (size_t size = 1; size < EXPERIMENT_EVENTS_MAX; size++) {
        const enum experiment_end end = count_copies(subject, "instructions", size + 1, run_briefly).end;
        *is_held = end == EXPERIMENT_NEVER_RAN;
        if (end == EXPERIMENT_REFUSED || *is_held)
            return size;
    }
    return EXPERIMENT_EVENTS_MAX;
}

// A counter works if it agrees with one that counted alone, be that right or wrong. Returns how many do.
static size_t check_counters(const struct subject *subject, uint64_t alone)
{
    struct doctor *doctor = subject->doctor;
    const char *topic = "hardware events";
    bool is_held = false;
    const size_t offered = find_largest_group(subject, &is_held);
    const struct experiment full = count_loop(subject, "instructions", offered);
    if (full.end != EXPERIMENT_COUNTED) {
        doctor_say(doctor, HEALTH_WARNING, topic, "%s: its counters were not checked: %s", subject->label,
                   explain_failure(subject, &full, PARANOID_USER));
        return offered;
    }
    size_t working = 0;
    for (size_t i = 0; i < offered; i++)
        working += full.counts[i] && is_near(full.counts[i], alone);
    if (working < offered)
        doctor_say(doctor, HEALTH_WRONG, topic,
                   "%s: the kernel runs %zu counters at once, but only %zu of them count right; %s",
                   subject->label, offered, working,
                   working ? "ask for no more events than that in a run" : "use --simulate");
    else
        doctor_say(doctor, HEALTH_GOOD, topic,
                   "%s: %s%zu counters can count at once, besides any kept for cycles%s", subject->label,
                   offered == EXPERIMENT_EVENTS_MAX ? "at least " : "", offered,
                   is_held ? "; the kernel accepts a larger group, but never runs it" : "");
    return working;
}

static void examine_here(struct subject subject)
{
    struct experiment instructions = count_loop(&subject, "instructions", 1);
    if (instructions.end == EXPERIMENT_REFUSED && !fallback_is_denial(instructions.refusal)) {
        subject.filters = false;
        instructions = count_loop(&subject, "instructions", 1);
    }
    if (instructions.end != EXPERIMENT_COUNTED) {
        doctor_say(subject.doctor, instructions.end == EXPERIMENT_REFUSED ? HEALTH_BLOCKED : HEALTH_WARNING,
                   "hardware events", "%s: %s", subject.label,
                   explain_failure(&subject, &instructions, PARANOID_USER));
        return;
    }
    const size_t counters = check_counters(&subject, instructions.counts[0]);
    check_count(&subject, "instructions", &instructions, (uint64_t)TURNS * KNOWN_LOOP_INSTRUCTIONS);
    const struct experiment branches = count_loop(&subject, "branches", 1);
    check_count(&subject, "branches", &branches, (uint64_t)TURNS * KNOWN_LOOP_BRANCHES);
    check_split(&subject, counters);
}

// Masks for as many CPUs as any kernel has.
struct affinity {
    cpu_set_t sets[CPUSET_MAX_CPUS / CPU_SETSIZE];
};

static bool move_to(const cpuset *cpus)
{
    struct affinity wanted = {0};
    vec_each (cpu, cpus)
        CPU_SET_S((size_t)*cpu, sizeof wanted, wanted.sets);
    return sched_setaffinity(0, sizeof wanted, wanted.sets) == 0;
}

void hardware_examine(struct doctor *doctor, struct pmu *pmu, const char *label)
{
    if (!known_loop_run(1)) {
        doctor_say(doctor, HEALTH_WARNING, "hardware events",
                   "%s: not checked: xstat has no loop of known length for this architecture", label);
        return;
    }
    struct affinity usual = {0};
    const bool must_move = pmu->cpus.count && machine_is_host(doctor->machine);
    if (must_move && (sched_getaffinity(0, sizeof usual, usual.sets) < 0 || !move_to(&pmu->cpus))) {
        doctor_say(doctor, HEALTH_WARNING, "hardware events", "%s: not checked: xstat may not run there",
                   label);
        return;
    }
    examine_here((struct subject){.doctor = doctor, .pmu = pmu, .label = label, .filters = true});
    if (must_move)
        sched_setaffinity(0, sizeof usual, usual.sets);
}
