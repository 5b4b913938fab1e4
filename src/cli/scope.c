#include "cli/scope.h"

#include <limits.h>
#include <unistd.h>

#include "base/text.h"
#include "cli/option_table.h"
#include "machine/family.h"

static bool parse_ids(struct arena *arena, struct target *target, const char *option, const char *list,
                      struct error *error)
{
    // Newlines and spaces too, as pgrep and pidof print them.
    const string_vec words = text_split(arena, list, "," WHITESPACE);
    vec_each (word, &words) {
        int64_t id = 0;
        if (!**word)
            continue;
        if (!option_parse_number(option, *word, 1, INT_MAX, &id, error))
            return false;
        vec_push(arena, &target->ids, (int)id);
    }
    if (!target->ids.count)
        return fail(error, "--%s needs at least one id", option);
    return true;
}

static bool parse_cpus(const struct options *options, struct machine *machine, struct target *target,
                       struct error *error)
{
    const cpuset *online = topology_online(machine);
    if (!online->count)
        return fail(error,
                    "cannot tell which CPUs are online: /sys/devices/system/cpu/online is not readable");
    target->cpus = *online;
    if (options->cpus && !cpuset_parse(machine->arena, options->cpus, &target->cpus, error))
        return false;
    vec_each (cpu, &target->cpus) {
        if (cpuset_has(online, *cpu))
            continue;
        error_set(error, "CPU %d is not online", *cpu);
        return remedy(error, "the online CPUs are %s", cpuset_format(machine->arena, online));
    }
    if (!target->cpus.count)
        return fail(error, "-C needs at least one CPU");
    return true;
}

// Those that are born later inherit the counters.
static void note_descendants(const struct target *target, struct notes *notes)
{
    struct arena scratch = {0};
    const relative_vec family = family_of(&scratch, &target->ids);
    size_t count = 0;
    // A zombie has no memory.
    vec_each (one, &family)
        count += one->parent != NO_INDEX && one->virtual_bytes;
    arena_free(&scratch);
    if (count == 1)
        notes_add(notes, "1 running descendant is not counted; --children adds it.");
    else if (count)
        notes_add(notes, "%zu running descendants are not counted; --children adds them.", count);
}

static bool choose_processes(const struct options *options, struct arena *arena, struct target *target,
                             struct notes *notes, struct error *error)
{
    target->kind = TARGET_PROCESSES;
    target->with_descendants = options->children;
    if (!parse_ids(arena, target, "pid", options->pids, error))
        return false;
    if (options->children && !family_can_be_listed()) {
        error_set(error, "--children: this kernel's /proc does not list children (CONFIG_PROC_CHILDREN)");
        return remedy(error, "name them all with -p, or count their cgroup with -G");
    }
    if (!options->children && !options->no_inherit)
        note_descendants(target, notes);
    return true;
}

bool scope_choose_target(const struct options *options, struct machine *machine, struct target *target,
                         struct notes *notes, struct error *error)
{
    *target = (struct target){.kind = TARGET_COMMAND, .no_inherit = options->no_inherit};
    if ((options->pids || options->tids) && (options->all_cpus || options->cpus))
        notes_add(notes, "-p and -t choose the tasks, so -a and -C were ignored.");
    if (options->pids)
        return choose_processes(options, machine->arena, target, notes, error);
    if (options->tids) {
        target->kind = TARGET_THREADS;
        return parse_ids(machine->arena, target, "tid", options->tids, error);
    }
    if (options_have_command(options) && !options_name_target(options))
        return true;
    // Root can divide whole CPUs among threads. Others must attach to those of their own.
    const bool attaches = options->per_thread && (geteuid() != 0 || !machine_is_host(machine));
    target->kind = attaches ? TARGET_EVERY_THREAD : TARGET_CPUS;
    return parse_cpus(options, machine, target, error);
}

struct loaded_scope scope_of_probes(struct arena *arena, const struct options *options,
                                    const struct target *target, struct symbol_scope command)
{
    if (target->kind == TARGET_COMMAND)
        return (struct loaded_scope){.command = command};
    const struct loaded_scope of_tasks = {.processes = target->ids,
                                          .with_descendants = target->with_descendants};
    struct loaded_scope scope = of_tasks;
    vec_each (option, &options->cgroups) {
        const string_vec names = text_split(arena, option->list, ",");
        vec_each (name, &names) {
            if (!**name) // an event that counts outside any cgroup
                return of_tasks;
            vec_push(arena, &scope.cgroups, *name);
        }
    }
    return scope;
}

// As perf does when only devices are counted; also when a metric would divide a device's count by one task's.
struct target scope_widen_for_devices(struct machine *machine, const struct target *target,
                                      const event_vec *events)
{
    bool any_device = false, any_other = false, metric_needs_device = false;
    vec_each (event, events) {
        const bool is_device = event->encodings.items[0].kind == PMU_UNCORE;
        any_device |= is_device;
        any_other |= !is_device && !event_is_tool(event);
        metric_needs_device |= is_device && event->origin != ORIGIN_TYPED;
    }
    struct target widened = *target;
    if (target->kind == TARGET_COMMAND && (metric_needs_device || (any_device && !any_other))) {
        widened.kind = TARGET_CPUS;
        widened.cpus = *topology_online(machine);
    }
    return widened;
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
        {options->per_process, AGGREGATE_TASK, 0},
        {options->no_aggregation || (options->no_merge && on_cpus && !options->per_thread), AGGREGATE_CPU, 0},
        {options->per_thread, AGGREGATE_TASK, 0},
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
    const enum task_division division = options->per_process ? TASKS_BY_PROCESS : TASKS_BY_THREAD;
    *aggregation = (struct aggregation){
        .mode = mode,
        .level = choices[chosen].level,
        .cache_level = options->cache_level == UNSET ? CACHE_LAST_LEVEL : (unsigned)options->cache_level,
        .tasks = mode == AGGREGATE_TASK ? division : TASKS_TOGETHER,
        .has_total = options_total_tasks(options),
        .only_programs = options_total_tasks(options) && options->repeat > 1,
        .split_devices = options->no_merge || options->no_aggregation,
        .merge_core_types = options->hybrid_merge,
        .no_scale = options->no_scale,
        .show_each_thread = options->show_each_thread,
        .hide_zeros =
            options->hide_zeros || target->kind == TARGET_EVERY_THREAD || (on_cpus && options->per_thread),
    };
    if (!on_cpus && (mode == AGGREGATE_CPU || mode == AGGREGATE_TOPOLOGY))
        return fail(error, "-A and the --per- options of the topology divide up CPUs, so they need -a or -C");
    return true;
}
