#include "event/builtin.h"

#include <linux/perf_event.h>
#include <string.h>

#define HARDWARE(name) SOURCE_KERNEL, PERF_TYPE_HARDWARE, PERF_COUNT_HW_##name
#define SOFTWARE(name) SOURCE_KERNEL, PERF_TYPE_SOFTWARE, PERF_COUNT_SW_##name
#define TOOL(name) SOURCE_##name, PERF_TYPE_MAX, 0

static const struct builtin_event named[] = {
    {"cycles", "cpu-cycles", HARDWARE(CPU_CYCLES), "CPU cycles, at the current frequency"},
    {"instructions", NULL, HARDWARE(INSTRUCTIONS), "Instructions retired"},
    {"cache-references", NULL, HARDWARE(CACHE_REFERENCES), "Cache accesses; which cache depends on the CPU"},
    {"cache-misses", NULL, HARDWARE(CACHE_MISSES), "Misses among cache-references"},
    {"branches", "branch-instructions", HARDWARE(BRANCH_INSTRUCTIONS), "Branches retired"},
    {"branch-misses", NULL, HARDWARE(BRANCH_MISSES), "Mispredicted branches"},
    {"bus-cycles", NULL, HARDWARE(BUS_CYCLES), "Bus cycles"},
    {"stalled-cycles-frontend", "idle-cycles-frontend", HARDWARE(STALLED_CYCLES_FRONTEND),
     "Cycles with no instruction to issue"},
    {"stalled-cycles-backend", "idle-cycles-backend", HARDWARE(STALLED_CYCLES_BACKEND),
     "Cycles in which instructions waited for data or execution units"},
    {"ref-cycles", NULL, HARDWARE(REF_CPU_CYCLES), "Cycles at a fixed reference frequency"},
    {"cpu-clock", NULL, SOFTWARE(CPU_CLOCK), "Time, by each CPU's clock"},
    {"task-clock", NULL, SOFTWARE(TASK_CLOCK), "Time that the task spent on a CPU"},
    {"page-faults", "faults", SOFTWARE(PAGE_FAULTS), "Page faults"},
    {"context-switches", "cs", SOFTWARE(CONTEXT_SWITCHES), "Times that a task left a CPU"},
    {"cpu-migrations", "migrations", SOFTWARE(CPU_MIGRATIONS), "Moves to another CPU"},
    {"minor-faults", NULL, SOFTWARE(PAGE_FAULTS_MIN), "Page faults served from memory"},
    {"major-faults", NULL, SOFTWARE(PAGE_FAULTS_MAJ), "Page faults that waited for I/O"},
    {"alignment-faults", NULL, SOFTWARE(ALIGNMENT_FAULTS), "Unaligned accesses that the kernel fixed up"},
    {"emulation-faults", NULL, SOFTWARE(EMULATION_FAULTS), "Instructions that the kernel emulated"},
    {"dummy", NULL, SOFTWARE(DUMMY), "Counts nothing"},
    {"bpf-output", NULL, SOFTWARE(BPF_OUTPUT), "The channel for BPF programs' records"},
    {"cgroup-switches", NULL, SOFTWARE(CGROUP_SWITCHES), "Switches to a task of another cgroup"},
    {"duration_time", NULL, TOOL(ELAPSED), "Wall time"},
    {"user_time", NULL, TOOL(USER_TIME), "CPU time in user space"},
    {"system_time", NULL, TOOL(SYSTEM_TIME), "CPU time in the kernel"},
    {"peak_memory", NULL, TOOL(PEAK_MEMORY), "The most memory that the command's processes held at once"},
    {"largest_process", NULL, TOOL(LARGEST_PROCESS),
     "The largest resident set of any one of the command's processes"},
    {"syscalls", NULL, TOOL(SYSCALLS), "System calls made; needs --simulate"},
    {"read_bytes", NULL, TOOL(READ_BYTES), "Bytes got by read, sendfile and their like; not by recv or mmap"},
    {"written_bytes", NULL, TOOL(WRITTEN_BYTES),
     "Bytes put by write, sendfile and their like; not by send or mmap"},
    {"allocations", NULL, TOOL(ALLOCATIONS), "Blocks got from malloc, new and their like; needs --simulate"},
    {"allocated_bytes", NULL, TOOL(ALLOCATED_BYTES),
     "The sizes asked for in those, added up; needs --simulate"},
};

enum { SPELLINGS = 5 };
// The operations that a cache has, as bits.
enum {
    LOAD = 1 << PERF_COUNT_HW_CACHE_OP_READ,
    STORE = 1 << PERF_COUNT_HW_CACHE_OP_WRITE,
    PREFETCH = 1 << PERF_COUNT_HW_CACHE_OP_PREFETCH,
    ANY = LOAD | STORE | PREFETCH,
};

// A word of a cache event's name. Its index is its code; its first spelling is the usual one.
struct word {
    const char *spellings[SPELLINGS];
    const char *meaning;
    unsigned operations;
};

static const struct word caches[] = {
    [PERF_COUNT_HW_CACHE_L1D] = {{"L1-dcache", "l1-d", "l1d", "L1-data"}, "Level 1 data cache", ANY},
    [PERF_COUNT_HW_CACHE_L1I] = {{"L1-icache", "l1-i", "l1i", "L1-instruction"},
                                 "Level 1 instruction cache",
                                 LOAD | PREFETCH},
    [PERF_COUNT_HW_CACHE_LL] = {{"LLC", "L2"}, "Last-level cache", ANY},
    [PERF_COUNT_HW_CACHE_DTLB] = {{"dTLB", "d-tlb", "Data-TLB"}, "Data TLB", ANY},
    [PERF_COUNT_HW_CACHE_ITLB] = {{"iTLB", "i-tlb", "Instruction-TLB"}, "Instruction TLB", LOAD},
    [PERF_COUNT_HW_CACHE_BPU] = {{"branch", "branches", "bpu", "btb", "bpc"}, "Branch predictor", LOAD},
    [PERF_COUNT_HW_CACHE_NODE] = {{"node"}, "Local memory", ANY},
};

static const struct word operations[] = {
    [PERF_COUNT_HW_CACHE_OP_READ] = {.spellings = {"load", "loads", "read"}},
    [PERF_COUNT_HW_CACHE_OP_WRITE] = {.spellings = {"store", "stores", "write"}},
    [PERF_COUNT_HW_CACHE_OP_PREFETCH] = {.spellings = {"prefetch", "prefetches", "speculative-read",
                                                       "speculative-load"}},
};

static const struct word results[] = {
    [PERF_COUNT_HW_CACHE_RESULT_ACCESS] = {.spellings = {"refs", "Reference", "ops", "access"}},
    [PERF_COUNT_HW_CACHE_RESULT_MISS] = {.spellings = {"misses", "miss"}},
};

// Consumes one of the words, if the text starts with it, and stores its code.
static bool accept_word(const char **at, const struct word *words, size_t count, size_t *code)
{
    for (size_t i = 0; i < count; i++) {
        for (size_t j = 0; j < SPELLINGS && words[i].spellings[j]; j++) {
            const size_t length = strlen(words[i].spellings[j]);
            if (strncasecmp(*at, words[i].spellings[j], length) == 0 && strchr("-", (*at)[length])) {
                *at += length;
                *code = i;
                return true;
            }
        }
    }
    return false;
}

static bool cache_event(struct arena *arena, size_t cache, size_t operation, size_t result,
                        struct builtin_event *event)
{
    if (cache >= LENGTH(caches) || operation >= LENGTH(operations) || result >= LENGTH(results) ||
        !(caches[cache].operations & 1U << operation))
        return false;
    const char *verb = operations[operation].spellings[result ? 0 : 1];
    *event = (struct builtin_event){
        .name = arena_printf(arena, "%s-%s%s", caches[cache].spellings[0], verb, result ? "-misses" : ""),
        .type = PERF_TYPE_HW_CACHE,
        .config = cache | operation << 8 | result << 16,
        .description = arena_printf(arena, "%s %s%s", caches[cache].meaning, verb, result ? " misses" : ""),
    };
    return true;
}

static bool find_cache_event(struct arena *arena, const char *at, struct builtin_event *event)
{
    size_t cache = 0, operation = 0, result = 0;
    if (!accept_word(&at, caches, LENGTH(caches), &cache))
        return false;
    for (bool has_operation = false, has_result = false; *at++ == '-';) {
        if (!has_operation && accept_word(&at, operations, LENGTH(operations), &operation))
            has_operation = true;
        else if (!has_result && accept_word(&at, results, LENGTH(results), &result))
            has_result = true;
        else
            return false;
    }
    return cache_event(arena, cache, operation, result, event);
}

bool builtin_find(struct arena *arena, const char *name, struct builtin_event *event)
{
    for (size_t i = 0; i < LENGTH(named); i++) {
        if (strcasecmp(name, named[i].name) == 0 ||
            (named[i].synonym && strcasecmp(name, named[i].synonym) == 0)) {
            *event = named[i];
            return true;
        }
    }
    return find_cache_event(arena, name, event);
}

const char *builtin_name(struct arena *arena, const struct attr *attr)
{
    const uint64_t config = attr->config[0] & PERF_HW_EVENT_MASK;
    struct builtin_event event;
    if (attr->type == PERF_TYPE_HW_CACHE) {
        if (!cache_event(arena, config & 0xff, config >> 8 & 0xff, config >> 16, &event))
            return NULL;
        return event.name;
    }
    for (size_t i = 0; i < LENGTH(named); i++)
        if (named[i].source == SOURCE_KERNEL && named[i].type == attr->type && named[i].config == config)
            return named[i].name;
    return NULL;
}

builtin_event_vec builtin_all(struct arena *arena)
{
    builtin_event_vec all = {0};
    for (size_t i = 0; i < LENGTH(named); i++)
        vec_push(arena, &all, named[i]);
    struct builtin_event event;
    for (size_t cache = 0; cache < LENGTH(caches); cache++)
        for (size_t operation = 0; operation < LENGTH(operations); operation++)
            for (size_t result = 0; result < LENGTH(results); result++)
                if (cache_event(arena, cache, operation, result, &event))
                    vec_push(arena, &all, event);
    return all;
}

bool builtin_is_generic(const struct attr *attr)
{
    return attr->type == PERF_TYPE_HARDWARE || attr->type == PERF_TYPE_HW_CACHE;
}

bool builtin_is_clock(const struct attr *attr)
{
    return attr->type == PERF_TYPE_SOFTWARE &&
           (attr->config[0] == PERF_COUNT_SW_CPU_CLOCK || attr->config[0] == PERF_COUNT_SW_TASK_CLOCK);
}
