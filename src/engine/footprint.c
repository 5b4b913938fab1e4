#include "engine/footprint.h"

#include <sys/param.h>
#include <unistd.h>

#include "base/clock.h"

#define FIRST_LOOK_NS (4 * NS_PER_MS)
#define SHORTEST_PAUSE_NS (2 * NS_PER_MS)
#define LONGEST_PAUSE_NS (20 * NS_PER_MS)

enum {
    PAUSES_IN_A_RUN = 16,
    PAUSE_PER_COST = 20, // so listing and weighing each take about 5% of one CPU at most
    CLIMB_PART = 16,
    NEGLIGIBLE_PART = 50,      // a fiftieth is not worth a walk of the page tables
    NEGLIGIBLE_BYTES = 8 << 20 // what a few small processes hold
};

struct footprint footprint_begin(int64_t now_ns)
{
    return (struct footprint){.started_ns = now_ns, .due_ns = now_ns + FIRST_LOOK_NS};
}

static int64_t own_cpu_ns(void)
{
    return clock_read_ns(CLOCK_THREAD_CPUTIME_ID);
}

// Those with memory of their own.
static relative_vec holders_among(struct arena *arena, const relative_vec *family)
{
    relative_vec holders = {0};
    vec_each (one, family)
        if (one->resident_bytes &&
            (one->parent == NO_INDEX || !family_borrows_memory(one, &family->items[one->parent])))
            vec_push(arena, &holders, *one);
    return holders;
}

// A process that leaves during the weighing hands its part of the shared pages to those that are weighed
// after it. So only those count that are still there at the end.
static void weigh(struct arena *arena, struct footprint *footprint, const relative_vec *holders,
                  struct weighing weighing)
{
    uint64_t *parts = arena_array(arena, uint64_t, holders->count), sum = 0;
    bool *is_known = arena_array(arena, bool, holders->count);
    for (size_t i = 0; i < holders->count; i++)
        is_known[i] = family_proportional_bytes(arena, &holders->items[i], &parts[i]);
    uint64_t hidden = 0;
    // Read again, so that what was gained during the weighing is not added to it later. The faults stay those
    // from before, so that such a gain leads to another weighing.
    weighing.sum_bytes = weighing.anonymous_bytes = 0;
    for (size_t i = 0; i < holders->count; i++) {
        struct relative now;
        if (!family_read(arena, holders->items[i].pid, &now) || !now.resident_bytes ||
            now.has_own_program != holders->items[i].has_own_program)
            continue;
        weighing.sum_bytes += now.resident_bytes;
        weighing.anonymous_bytes += family_anonymous_bytes(arena, &now);
        if (!is_known[i] && now.living_thread != holders->items[i].living_thread)
            is_known[i] = family_proportional_bytes(arena, &now, &parts[i]);
        // A new program shares no more than its files' pages, but a fork may share anything.
        if (is_known[i])
            sum += parts[i];
        else if (now.has_own_program)
            sum += now.resident_bytes;
        else
            hidden += now.resident_bytes;
    }
    footprint->has_hidden_share |= hidden > MAX(NEGLIGIBLE_BYTES, sum / NEGLIGIBLE_PART);
    weighing.true_bytes = sum;
    footprint->weighed = weighing;
    footprint->peak_bytes = MAX(footprint->peak_bytes, sum);
    footprint->highest_sum_bytes = MAX(footprint->highest_sum_bytes, weighing.sum_bytes);
}

// Anonymous pages become shared only by a fork, so those that the same processes have gained are their own.
static uint64_t private_growth(const struct weighing *before, const struct weighing *now)
{
    if (now->members != before->members || now->sum_bytes < before->sum_bytes ||
        now->anonymous_bytes < before->anonymous_bytes)
        return 0;
    return MIN(now->sum_bytes - before->sum_bytes, now->anonymous_bytes - before->anonymous_bytes);
}

static void add_up(struct arena *arena, struct footprint *footprint, const relative_vec *holders)
{
    struct weighing now = {0};
    vec_each (one, holders) {
        now.members = now.members * 1000003 + (uint64_t)one->pid * 2 + one->has_own_program;
        now.faults += one->minor_faults + one->major_faults;
        now.sum_bytes += one->resident_bytes;
        footprint->largest_bytes = MAX(footprint->largest_bytes, one->resident_bytes);
    }
    footprint->peak_bytes = MAX(footprint->peak_bytes, footprint->largest_bytes);
    const struct weighing *last = &footprint->weighed;
    // The sum counts shared pages many times, so the truth lies between the largest and it.
    if (now.sum_bytes <= footprint->peak_bytes + footprint->peak_bytes / NEGLIGIBLE_PART ||
        (now.members == last->members && now.faults == last->faults))
        return;
    vec_each (one, holders)
        now.anonymous_bytes += family_anonymous_bytes(arena, one);
    const uint64_t growth = private_growth(last, &now);
    footprint->peak_bytes = MAX(footprint->peak_bytes, last->true_bytes + growth);
    footprint->highest_sum_bytes = MAX(footprint->highest_sum_bytes, last->sum_bytes + growth);
    // Any other climb is followed whatever that costs. As each step is a part of the whole, the steps are
    // few.
    const bool climbs = now.sum_bytes > footprint->highest_sum_bytes + footprint->peak_bytes / CLIMB_PART;
    // A fault that adds no page may have copied a shared one.
    const uint64_t faulted = (now.faults - last->faults) * (uint64_t)getpagesize();
    const bool is_explained =
        now.members == last->members && faulted <= growth + footprint->peak_bytes / NEGLIGIBLE_PART;
    const int64_t now_ns = clock_now_ns();
    if (!climbs && (is_explained || now_ns < footprint->weigh_from_ns))
        return;
    const int64_t before = own_cpu_ns();
    weigh(arena, footprint, holders, now);
    footprint->weigh_from_ns = now_ns + (own_cpu_ns() - before) * PAUSE_PER_COST;
}

void footprint_look(struct footprint *footprint, const int_vec *strangers, pid_t command)
{
    struct arena scratch = {0};
    const int64_t before = own_cpu_ns();
    const relative_vec family = family_list(&scratch, strangers);
    const relative_vec holders = holders_among(&scratch, &family);
    const int64_t cost = own_cpu_ns() - before;
    vec_each (one, &family) {
        if (one->pid == command)
            footprint->first_bytes = MAX(footprint->first_bytes, one->resident_bytes);
        footprint->loses_children |= one->parent != NO_INDEX && family.items[one->parent].ignores_children;
    }
    footprint->has_looked = true;
    footprint->most_processes = MAX(footprint->most_processes, family.count);
    add_up(&scratch, footprint, &holders);
    arena_free(&scratch);
    const int64_t now = clock_now_ns();
    const int64_t pause = MIN((now - footprint->started_ns) / PAUSES_IN_A_RUN, LONGEST_PAUSE_NS);
    const int64_t affordable = MAX(cost * PAUSE_PER_COST, SHORTEST_PAUSE_NS);
    footprint->due_ns = now + MAX(pause, affordable);
}

// If the looks missed much of the largest process's peak, they may have missed as much of the others'.
static bool missed_a_peak(const struct footprint *footprint, uint64_t largest_bytes, size_t processes)
{
    const bool first_is_a_wrapper = footprint->first_bytes && footprint->first_bytes < largest_bytes / 8;
    const size_t workers = processes - (processes && first_is_a_wrapper);
    const uint64_t missed = largest_bytes - MIN(largest_bytes, footprint->largest_bytes);
    return workers > 1 && missed > largest_bytes / 4 && missed * (workers - 1) > NEGLIGIBLE_BYTES;
}

const char *footprint_peak(const struct footprint *footprint, uint64_t largest_bytes, size_t most_processes,
                           uint64_t *peak_bytes)
{
    *peak_bytes = MAX(footprint->peak_bytes, largest_bytes);
    if (most_processes != 1 && footprint->has_looked && !footprint->most_processes)
        return "/proc does not list the command's processes";
    if (footprint->has_hidden_share)
        return "Some of the command's processes do not let xstat see how much memory they share";
    if (missed_a_peak(footprint, largest_bytes, MAX(most_processes, footprint->most_processes)))
        return "Several processes ran at once, and held their memory too briefly to be added up";
    return NULL;
}
