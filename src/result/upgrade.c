#include "result/upgrade.h"

#include <fnmatch.h>
#include <math.h>
#include <string.h>

#include "base/cpuset.h"
#include "base/real.h"
#include "base/text.h"

static const struct {
    char name[16], unit[8];
    enum identity identity;
} known_events[] = {
    {"duration_time", "ns", IDENTITY_WALL_TIME}, {"user_time", "ns", IDENTITY_USER_TIME},
    {"system_time", "ns", IDENTITY_SYSTEM_TIME}, {"peak_memory", "bytes", IDENTITY_PEAK_MEMORY},
    {"task-clock", "msec", IDENTITY_CPU_CLOCK},  {"cpu-clock", "msec", IDENTITY_CPU_CLOCK},
    {"instructions", "", IDENTITY_INSTRUCTIONS},
};

// The kernel's software events, other than the clocks.
static const char software_events[] =
    "page-faults faults context-switches cs cpu-migrations migrations minor-faults major-faults "
    "alignment-faults emulation-faults dummy bpf-output cgroup-switches";

// What stands before the colon of a breakpoint or a tracepoint. libpfm4's events have a colon too
// (inst_retired:any_p), so any other word is taken for hardware.
static const char subsystems[] =
    "calls mem alarmtimer block bpf_trace btrfs cgroup compaction cpuhp exceptions ext4 f2fs fib fib6 "
    "filelock "
    "filemap ftrace huge_memory io_uring iomap ipi irq irq_vectors jbd2 kmem kprobes kvm lock migrate mmap "
    "mmap_lock module napi neigh net nfs nfs4 nmi nvme oom pagemap percpu power printk probe qdisc "
    "raw_syscalls rcu rseq sched scsi signal skb sock sunrpc syscalls task tcp thp timer tlb udp uprobes "
    "vmalloc vmscan workqueue writeback x86_fpu xdp xfs";

static const char generic_hardware_events[] =
    "cycles cpu-cycles ref-cycles bus-cycles branches branch-instructions branch-misses cache-references "
    "cache-misses stalled-cycles-frontend stalled-cycles-backend L1-dcache-loads L1-dcache-load-misses "
    "L1-icache-loads L1-icache-load-misses LLC-loads LLC-load-misses dTLB-loads dTLB-load-misses iTLB-loads "
    "iTLB-load-misses";

// The metrics that stood beside an event. An empty caption is the unit.
static const struct known_metric {
    char pattern[24], caption[28];
    enum notation notation;
    enum preference better;
} known_metrics[] = {
    {"cpus_utilized", "", NOTATION_PLAIN, PREFER_NEITHER},
    {"ghz", "", NOTATION_PLAIN, PREFER_NEITHER},
    {"ipc", "", NOTATION_RATIO, PREFER_HIGHER},
    {"stalls_per_instruction", "", NOTATION_RATIO, PREFER_NEITHER},
    {"frontend_cycles_idle", "frontend cycles idle", NOTATION_PERCENT, PREFER_LOWER},
    {"backend_cycles_idle", "backend cycles idle", NOTATION_PERCENT, PREFER_LOWER},
    {"branch_miss_rate", "of all branches", NOTATION_PERCENT, PREFER_LOWER},
    {"cache_miss_rate", "of all cache refs", NOTATION_PERCENT, PREFER_LOWER},
    {"l1d_miss_rate", "of all L1-dcache accesses", NOTATION_PERCENT, PREFER_LOWER},
    {"l1i_miss_rate", "of all L1-icache accesses", NOTATION_PERCENT, PREFER_LOWER},
    {"llc_miss_rate", "of all LL-cache accesses", NOTATION_PERCENT, PREFER_LOWER},
    {"dtlb_miss_rate", "of all dTLB cache accesses", NOTATION_PERCENT, PREFER_LOWER},
    {"itlb_miss_rate", "of all iTLB cache accesses", NOTATION_PERCENT, PREFER_LOWER},
    {"transactional_cycles", "transactional cycles", NOTATION_PERCENT, PREFER_NEITHER},
    {"aborted_cycles", "aborted cycles", NOTATION_PERCENT, PREFER_NEITHER},
    {"cycles_per_transaction", "", NOTATION_WHOLE, PREFER_NEITHER},
    {"cycles_per_elision", "", NOTATION_WHOLE, PREFER_NEITHER},
    {"*_per_second", "", NOTATION_RATE, PREFER_NEITHER},
    {"*_per_call", "", NOTATION_PLAIN, PREFER_LOWER},
};

// perf's ids. The first that any row matches decides, since a percore event has a core's id among CPUs.
static const struct {
    char pattern[24];
    enum division division;
} known_ids[] = {
    {"CPU[0-9]*", BY_CPU},
    {"S[0-9]*-D[0-9]*-CLS*", BY_CLUSTER},
    {"S[0-9]*-D[0-9]*-L*-ID*", BY_CACHE},
    {"S[0-9]*-D[0-9]*-C*", BY_CORE},
    {"S[0-9]*-D[0-9]*", BY_DIE},
    {"S[0-9]*", BY_SOCKET},
    {"N[0-9]*", BY_NODE},
};

static bool matches(const char *pattern, const char *text)
{
    return fnmatch(pattern, text, 0) == 0;
}

// Whether the name, up to any colon, is among the words of the list.
static bool stem_is_in(const char *list, const char *name)
{
    const size_t length = strcspn(name, ":");
    for (const char *word = list; *word; word += strspn(word, " ")) {
        const size_t word_length = strcspn(word, " ");
        if (word_length == length && strncasecmp(word, name, length) == 0)
            return true;
        word += word_length;
    }
    return false;
}

static const struct known_metric *find_metric(const struct row *row)
{
    for (const struct known_metric *known = known_metrics; known < known_metrics + LENGTH(known_metrics);
         known++) {
        // A user's own "x_per_second" has no unit, and is no rate of an event.
        if (matches(known->pattern, row->key.name) && *row->unit)
            return known;
    }
    return NULL;
}

// The unit must agree, because name= can give any event one of these names.
static enum identity identity_of_event(const struct row *row)
{
    for (size_t i = 0; i < LENGTH(known_events); i++)
        if (stem_is_in(known_events[i].name, row->key.name) && text_equal(known_events[i].unit, row->unit))
            return known_events[i].identity;
    return IDENTITY_OTHER;
}

static bool is_counted_by_kernel(const char *name)
{
    return stem_is_in(software_events, name) || (strchr(name, ':') && stem_is_in(subsystems, name));
}

struct traits upgrade_traits(const struct row *row)
{
    struct traits traits = {
        .dimension = dimension_of_unit(row->unit),
        .depends_on_cpu = row->status != STATUS_SIMULATED,
        .is_inferred = true,
    };
    if (row->key.kind == ROW_EVENT) {
        traits.identity = identity_of_event(row);
        if (traits.identity == IDENTITY_PEAK_MEMORY || is_counted_by_kernel(row->key.name))
            traits.depends_on_cpu = false;
    } else if (row->key.kind == ROW_METRIC) {
        const struct known_metric *known = find_metric(row);
        traits.better = known ? known->better : PREFER_NEITHER;
        if (known && text_equal(row->key.name, "cpus_utilized"))
            traits.identity = IDENTITY_CPUS_UTILIZED;
    }
    return traits;
}

enum merging upgrade_merging(const struct result *result, const struct row *row)
{
    const struct traits *traits = &row->traits;
    if (traits->is_at_once)
        return MERGING_PEAK;
    if (traits->identity == IDENTITY_WALL_TIME || traits->identity == IDENTITY_PEAK_MEMORY ||
        stem_is_in("largest_process", row->key.name))
        return MERGING_MOST;
    if (traits->identity == IDENTITY_OTHER && traits->depends_on_cpu &&
        !stem_is_in(generic_hardware_events, row->key.name))
        return MERGING_UNKNOWN;
    return result_counts_cpus(result) ? MERGING_HOST : MERGING_SUM;
}

static bool has_string(const string_vec *strings, const char *wanted)
{
    vec_each (string, strings)
        if (text_equal(*string, wanted))
            return true;
    return false;
}

static const char *title_of(struct arena *arena, const struct result *result)
{
    if (text_starts_with(result->coverage, "the command"))
        return arena_printf(arena, "'%s'", text_join(arena, &result->command, " ", SIZE_MAX));
    if (!text_starts_with(result->coverage, "CPUs "))
        return result->coverage;
    const char *start = result->coverage + strlen("CPUs "), *end = strstr(start, ", ");
    const char *list = arena_strndup(arena, start, end ? (size_t)(end - start) : strlen(start));
    cpuset cpus = {0};
    struct error ignored;
    if (cpuset_parse(arena, list, &cpus, &ignored) && cpus.count == result->machine.cpus)
        return "'system wide'";
    return arena_printf(arena, "'CPU(s) %s'", list);
}

static bool is_thread_id(const char *scope)
{
    const char *dash = strrchr(scope, '-');
    return dash && dash[1] && !dash[1 + strspn(dash + 1, "0123456789")];
}

static bool any_scope_matches(const struct result *result, const char *pattern)
{
    vec_each (row, &result->rows)
        if (matches(pattern, row->key.scope))
            return true;
    return false;
}

static enum division division_of(const struct result *result)
{
    if (result->is_comparison && result->rows.count &&
        result_command_of(result, vec_last(&result->rows)) != NO_INDEX)
        return BY_COMMAND;
    if (text_starts_with(result->coverage, "running tasks"))
        return any_scope_matches(result, "*-[0-9]*") ? BY_THREAD : BY_NOTHING;
    for (size_t i = 0; i < LENGTH(known_ids); i++)
        if (any_scope_matches(result, known_ids[i].pattern))
            return known_ids[i].division;
    return BY_NOTHING;
}

// Sets perf's id, and returns the PMU that the scope also names, or NULL.
static const char *split_scope(struct arena *arena, enum division division, struct row *row)
{
    const char *scope = row->key.scope, *slash = strrchr(scope, '/');
    if (division == BY_COMMAND || text_equal(scope, ROW_ALL))
        return NULL;
    if (division == BY_NOTHING) {
        row->display.perf_id = ROW_ALL;
        return scope;
    }
    if (!slash || is_thread_id(scope))
        return NULL;
    row->display.perf_id = arena_strndup(arena, scope, (size_t)(slash - scope));
    return slash + 1;
}

static bool is_core_pmu(const char *pmu)
{
    return text_starts_with(pmu, "cpu") || text_starts_with(pmu, "armv") || text_starts_with(pmu, "apple_");
}

// The event's name on one PMU: "cpu_core/cycles/", "cas_count_read [uncore_imc_0]".
static const char *name_on_pmu(struct arena *arena, const char *name, const char *pmu)
{
    if (strstr(name, pmu))
        return name;
    if (!is_core_pmu(pmu) || strchr(name, '/'))
        return arena_printf(arena, "%s [%s]", name, pmu);
    const size_t stem = strcspn(name, ":");
    return arena_printf(arena, "%s/%.*s/%s", pmu, (int)stem, name, name + stem + (name[stem] == ':'));
}

// Whether the count is of user space only, and nothing in the request says so.
static bool fell_back_to_user(const struct result *result, const struct row *row)
{
    const char *name = row->key.name;
    const size_t stem = strlen(name) - strlen(strrchr(name, ':') ? strrchr(name, ':') : text_basename(name));
    const bool has_modifier = stem && strchr(name + stem, 'u');
    return text_equal(row->key.context, "user") && status_has_value(row->status) &&
           row->status != STATUS_SIMULATED && !has_modifier && !stem_is_in("calls mem", name) &&
           !has_string(&result->options, "--all-user");
}

static bool has_fractions(const struct row *row)
{
    vec_each (sample, &row->samples)
        if (!isnan(*sample) && !real_is_whole(*sample))
            return true;
    return false;
}

static void upgrade_event(struct arena *arena, const struct result *result, struct row *row, const char *pmu)
{
    struct display *display = &row->display;
    if (has_string(&result->named, row->key.name))
        row->origin = ROW_REQUESTED;
    else if (identity_is_resource_usage(row->traits.identity) && isnan(result->time))
        row->origin = ROW_FOOTER;
    display->run_time = NAN;
    display->is_fractional =
        row->traits.dimension == DIMENSION_MILLISECONDS || (*row->unit && has_fractions(row));
    if (pmu)
        display->perf_name = name_on_pmu(arena, row->key.name, pmu);
    row->traits.lacks_kernel = fell_back_to_user(result, row);
    if (row->traits.lacks_kernel)
        display->perf_name =
            arena_printf(arena, "%s%su", display->perf_name, strpbrk(display->perf_name, "/:") ? "" : ":");
}

// An event's metrics are those that were asked for and then the built-in ones, so a user's metric that comes
// before a built-in one stood beside the event too.
static bool leads_to_known_metric(const struct result *result, const struct row *first)
{
    for (const struct row *row = first; row <= vec_last(&result->rows); row++) {
        if (row->key.kind != ROW_METRIC || !text_equal(row->key.scope, first->key.scope))
            return false;
        if (find_metric(row))
            return true;
    }
    return false;
}

static void upgrade_metric(const struct result *result, struct row *row)
{
    const struct row *before = row == result->rows.items ? NULL : row - 1;
    const struct known_metric *known = find_metric(row);
    struct display *display = &row->display;
    if (known) {
        display->notation = known->notation;
        display->caption = *known->caption ? known->caption : row->unit;
    }
    display->follows_event = before && before->origin != ROW_FOOTER &&
                             (before->key.kind == ROW_EVENT || before->display.follows_event) &&
                             text_equal(before->display.perf_id, display->perf_id) &&
                             leads_to_known_metric(result, row);
    if (!known || !display->follows_event)
        row->origin = ROW_REQUESTED;
    if (!display->follows_event)
        return;
    display->role = before->display.role;
    display->pmu = before->display.pmu;
    display->is_core_type = before->display.is_core_type;
}

static bool is_part_of(const struct row *row, const struct row *total)
{
    return total && text_equal(row->key.name, total->key.name) &&
           text_equal(row->key.cgroup, total->key.cgroup) &&
           text_equal(row->display.perf_id, total->display.perf_id);
}

static void link_part(struct row *total, struct row *part, const char *pmu)
{
    // The metrics between the two stand beside the total.
    for (struct row *row = total; row < part && (row == total || row->display.follows_event); row++) {
        row->display.role = ROLE_TOTAL;
        row->display.is_core_type = is_core_pmu(pmu);
    }
    part->display.role = ROLE_PART;
    part->display.pmu = pmu;
    part->display.is_core_type = is_core_pmu(pmu);
    part->display.share_percent = total->value > 0 ? 100 * part->value / total->value : NAN;
}

static void upgrade_rows(struct arena *arena, struct result *result)
{
    struct row *total = NULL;
    vec_each (row, &result->rows) {
        const char *pmu = split_scope(arena, result->division, row);
        row->display.places = NAN;
        if (row->key.kind == ROW_METRIC) {
            upgrade_metric(result, row);
        } else if (row->key.kind == ROW_FUNCTION) {
            if (text_starts_with(row->key.name, "[unknown] in "))
                row->display.perf_name = "[unknown]";
        } else {
            upgrade_event(arena, result, row, pmu);
            if (!pmu)
                total = row;
            else if (is_part_of(row, total))
                link_part(total, row, pmu);
        }
    }
}

static void upgrade_profile(struct arena *arena, struct result *result)
{
    struct profile_facts *profile = arena_copy(arena, result->profile, 1, sizeof *profile);
    vec_each (row, &result->rows)
        profile->has_latency |= row->key.kind == ROW_FUNCTION && !isnan(row->latency);
    result->profile = profile;
}

void upgrade_result(struct arena *arena, const struct result *previous, struct result *result)
{
    result->continues = previous && !isnan(previous->time);
    result->is_summary = result->continues && isnan(result->time);
    result->title = title_of(arena, result);
    result->division = division_of(result);
    upgrade_rows(arena, result);
    if (result->division == BY_COMMAND)
        result_divide_by_command(arena, result);
    if (result->profile)
        upgrade_profile(arena, result);
}
