#include "arch/vendor.h"
#include "base/text.h"
#include "machine/identity.h"

// Pipeline utilization, from the Processor Programming References of families 19h and 1Ah.
#define EVENT(code, umask, name) "cpu@event\\=" #code "\\,umask\\=" #umask "\\,name\\=" #name "@"
#define EMPTY_SLOTS(umask, name) EVENT(0x1a0, umask, name)
#define DISPATCHED EVENT(0xaa, 0x07, dispatched_ops)
#define RETIRED EVENT(0xc1, 0, retired_ops)
#define PER_SLOT(width, count) "(" count ") / (" #width " * cycles)"
#define TOPDOWN(width)                                                                                       \
    TOPDOWN_METRIC(1, "retiring", PER_SLOT(width, RETIRED), 0, TOPDOWN_RETIRING),                            \
        TOPDOWN_METRIC(1, "bad_speculation", PER_SLOT(width, DISPATCHED " - " RETIRED), 10,                  \
                       TOPDOWN_BAD_SPECULATION),                                                             \
        TOPDOWN_METRIC(1, "frontend_bound", PER_SLOT(width, EMPTY_SLOTS(0x01, frontend_slots)), 20,          \
                       TOPDOWN_FRONTEND),                                                                    \
        TOPDOWN_METRIC(1, "backend_bound", PER_SLOT(width, EMPTY_SLOTS(0x1e, backend_slots)), 20,            \
                       TOPDOWN_BACKEND),                                                                     \
        TOPDOWN_METRIC(1, "smt_contention", PER_SLOT(width, EMPTY_SLOTS(0x60, sibling_slots)), 20,           \
                       "Slots given to the core's other thread")

static const struct metric_definition zen4_metrics[] = {TOPDOWN(6), {0}};
static const struct metric_definition zen5_metrics[] = {TOPDOWN(8), {0}};

static const struct {
    unsigned family, first_model, last_model;
    const struct metric_definition *metrics;
} models[] = {
    {0x19, 0x10, 0x1f, zen4_metrics}, {0x19, 0x60, 0xaf, zen4_metrics}, {0x1a, 0x00, 0x2f, zen5_metrics},
    {0x1a, 0x40, 0x4f, zen5_metrics}, {0x1a, 0x60, 0x7f, zen5_metrics},
};

static const struct vendor_generic generics[] = {
    {"cycles", "cpu-cycles", 0x76},
    {"instructions", "instructions", 0xc0},
    {0},
};

static bool owns(struct machine *machine, struct pmu *pmu)
{
    return pmu->kind == PMU_CORE &&
           (text_equal(identity_of(machine)->vendor, "AuthenticAMD") || pmu_find(machine, "ibs_op"));
}

static const struct metric_definition *metrics(struct machine *machine, struct pmu *pmu)
{
    (void)pmu;
    const struct cpu_identity *cpu = identity_of(machine);
    for (size_t i = 0; i < LENGTH(models); i++)
        if (cpu->family == models[i].family && cpu->model >= models[i].first_model &&
            cpu->model <= models[i].last_model)
            return models[i].metrics;
    return NULL;
}

// The kernel hands a precise core event to IBS, which refuses every exclude bit. With `swfilt` the kernel
// itself drops the samples of an unwanted privilege level.
static const char *make_precise(struct machine *machine, unsigned typed, struct attr *attr)
{
    if (typed & ~(unsigned)EXCLUDE_PRIVILEGE)
        return "AMD's IBS cannot filter by host, guest or idle";
    attr->exclude &= ~(unsigned)EXCLUDE_GUEST;
    if (!attr->exclude)
        return NULL;
    struct pmu *ibs = pmu_find(machine, "ibs_op");
    struct format swfilt;
    if (!ibs || !pmu_format(machine, ibs, "swfilt", &swfilt))
        return "AMD's IBS cannot tell user from kernel on this kernel, which lacks swfilt";
    format_store(swfilt, 1, attr->config);
    return NULL;
}

const struct vendor vendor_amd = {
    .owns = owns,
    .counters = 6,
    .generics = generics,
    .metrics = metrics,
    .ignored_filters = EXCLUDE_IDLE,
    .checks_precision = true,
    .make_precise = make_precise,
};

static bool owns_ibs(struct machine *machine, struct pmu *pmu)
{
    (void)machine;
    return text_starts_with(pmu->name, "ibs_");
}

const struct vendor vendor_amd_ibs = {
    .owns = owns_ibs,
    .counters = 1,
    .checks_precision = true,
    .has_no_count = true,
    .period_step = 16,
    .make_precise = make_precise,
};
