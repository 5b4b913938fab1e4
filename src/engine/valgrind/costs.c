#include "engine/valgrind/costs.h"

#include "base/text.h"
#include "engine/simulated.h"

#define L1_LOAD_MISSES (COST(L1_FETCH_MISSES) | COST(L1_READ_MISSES))
#define LL_LOAD_MISSES (COST(LL_FETCH_MISSES) | COST(LL_READ_MISSES))

static const struct {
    const char *id;
    unsigned costs; // to add up
} simulated_events[] = {
    {"instructions", COST(INSTRUCTIONS)},
    {"branches", COST(CONDITIONALS) | COST(INDIRECTS)},
    {"branch-misses", COST(CONDITIONAL_MISSES) | COST(INDIRECT_MISSES)},
    {"L1-dcache-loads", COST(READS)},
    {"L1-dcache-load-misses", COST(L1_READ_MISSES)},
    {"L1-dcache-stores", COST(WRITES)},
    {"L1-dcache-store-misses", COST(L1_WRITE_MISSES)},
    {"L1-icache-loads", COST(INSTRUCTIONS)},
    {"L1-icache-load-misses", COST(L1_FETCH_MISSES)},
    {"LLC-loads", L1_LOAD_MISSES},
    {"LLC-load-misses", LL_LOAD_MISSES},
    {"LLC-stores", COST(L1_WRITE_MISSES)},
    {"LLC-store-misses", COST(LL_WRITE_MISSES)},
    {"cache-references", L1_LOAD_MISSES | COST(L1_WRITE_MISSES)},
    {"cache-misses", LL_LOAD_MISSES | COST(LL_WRITE_MISSES)},
};

unsigned costs_of(const struct event *event)
{
    for (size_t i = 0; i < LENGTH(simulated_events) && event_is_in_user_space(event); i++)
        if (text_equal(simulated_events[i].id, event->id))
            return simulated_events[i].costs;
    return 0;
}

uint64_t costs_sum(const struct event *event, const uint64_t *costs)
{
    const unsigned kinds = costs_of(event);
    uint64_t sum = 0;
    for (size_t i = 0; i < COST_KINDS; i++)
        sum += kinds & 1U << i ? costs[i] : 0;
    return sum;
}
