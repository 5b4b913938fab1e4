#include "cli/scope.h"

#include <limits.h>

#include "base/text.h"
#include "cli/option_table.h"

static bool parse_ids(const struct options *options, struct target *target, const char *option,
                      const char *list, struct error *error)
{
    // Newlines and spaces too, as pgrep and pidof print them.
    const string_vec words = text_split(options->arena, list, "," WHITESPACE);
    int64_t id = 0;
    vec_each (word, &words) {
        if (**word && !option_parse_number(option, *word, 1, INT_MAX, &id, error))
            return false;
        if (**word)
            vec_push(options->arena, &target->ids, (int)id);
    }
    return target->ids.count || fail(error, "--%s needs at least one id", option);
}

static bool parse_cpus(const struct options *options, struct machine *machine, struct target *target,
                       struct error *error)
{
    const cpuset *online = topology_online(machine);
    if (!online->count)
        return fail(error,
                    "cannot tell which CPUs are online: /sys/devices/system/cpu/online is not readable");
    target->cpus = *online;
    if (options->cpus && !cpuset_parse(options->arena, options->cpus, &target->cpus, error))
        return false;
    vec_each (cpu, &target->cpus)
        if (!cpuset_has(online, *cpu))
            return fail(error, "CPU %d is not online", *cpu) ||
                   remedy(error, "the online CPUs are %s", cpuset_format(options->arena, online));
    return target->cpus.count || fail(error, "-C needs at least one CPU");
}

bool scope_choose_target(const struct options *options, struct machine *machine, struct target *target,
                         struct notes *notes, struct error *error)
{
    const bool has_command = options->word_count || options->explain;
    target->no_inherit = options->no_inherit;
    if (options->pids || options->tids) {
        if (options->all_cpus || options->cpus)
            notes_add(notes, "-p and -t choose the tasks, so -a and -C were ignored.");
        target->kind = options->pids ? TARGET_PROCESSES : TARGET_THREADS;
        return parse_ids(options, target, options->pids ? "pid" : "tid",
                         options->pids ? options->pids : options->tids, error);
    }
    if (has_command && !options->all_cpus && !options->cpus && !options->cgroups.count &&
        !options->each_cgroup)
        return true;
    target->kind = options->per_thread ? TARGET_EVERY_THREAD : TARGET_CPUS;
    return parse_cpus(options, machine, target, error);
}

// Where several are given, perf's order of priority decides.
bool scope_choose_aggregation(const struct options *options, const struct target *target,
                              struct aggregation *aggregation, struct error *error)
{
    const bool on_cpus = target->kind == TARGET_CPUS;
    const struct {
        bool is_given;
        enum aggregation_mode mode;
        enum topology_level level;
    } choices[] = {
        {options->no_aggregation || (options->no_merge && on_cpus), AGGREGATE_CPU, 0},
        {options->per_thread, AGGREGATE_THREAD, 0},
        {options->per_core, AGGREGATE_TOPOLOGY, TOPOLOGY_CORE},
        {options->cache_level != UNSET, AGGREGATE_TOPOLOGY, TOPOLOGY_CACHE},
        {options->per_cluster, AGGREGATE_TOPOLOGY, TOPOLOGY_CLUSTER},
        {options->per_die, AGGREGATE_TOPOLOGY, TOPOLOGY_DIE},
        {options->per_socket, AGGREGATE_TOPOLOGY, TOPOLOGY_SOCKET},
        {options->per_node, AGGREGATE_TOPOLOGY, TOPOLOGY_NODE},
        {true, AGGREGATE_ALL, 0},
    };
    size_t chosen = 0;
    while (!choices[chosen].is_given)
        chosen++;
    const enum aggregation_mode mode = choices[chosen].mode;
    *aggregation = (struct aggregation){
        .mode = mode,
        .level = choices[chosen].level,
        .cache_level = options->cache_level == UNSET ? CACHE_LAST_LEVEL : (unsigned)options->cache_level,
        .split_devices = options->no_merge || options->no_aggregation,
        .merge_core_types = options->hybrid_merge,
        .no_scale = options->no_scale,
        .show_each_thread = options->show_each_thread,
        .hide_zeros = options->hide_zeros || target->kind == TARGET_EVERY_THREAD,
    };
    return on_cpus || mode == AGGREGATE_ALL || mode == AGGREGATE_THREAD ||
           fail(error, "-A and the --per- options of the topology divide up CPUs, so they need -a or -C");
}
