#include "cli/demands.h"

demand_vec demands_of(struct arena *arena, const struct options *options, bool is_machine_wide)
{
    const bool names_target = options_name_target(options);
    const struct {
        bool applies;
        struct demand demand;
    } all[] = {
        {options->pids, {ENGINE_ATTACHES, "-p"}},
        {options->tids, {ENGINE_ATTACHES, "-t"}},
        {options->cgroups.count, {ENGINE_CGROUPS, "-G"}},
        {options->each_cgroup, {ENGINE_CGROUPS, "--for-each-cgroup"}},
        {options->all_cpus, {ENGINE_WHOLE_CPUS, "-a"}},
        {options->cpus, {ENGINE_WHOLE_CPUS, "-C"}},
        {is_machine_wide && !names_target,
         {ENGINE_WHOLE_CPUS,
          options_have_command(options) ? "a device's events" : "a call that has no command"}},
        {options->interval_ms, {ENGINE_INTERVALS, options->live ? "--live" : "-I"}},
        {options->delay_ms, {ENGINE_INTERVALS, "-D"}},
        {options->control, {ENGINE_INTERVALS, "--control"}},
        {options->no_inherit, {ENGINE_NO_INHERIT, "-i"}},
        {options->repeat != UNSET && options->repeat != 1, {ENGINE_REPEATS, "-r"}},
        {options->warmup > 0, {ENGINE_REPEATS, "--warmup"}},
        {options->no_multiplex, {ENGINE_REPEATS, "--no-multiplex"}},
        {options->per_process, {ENGINE_BY_PROCESS, "--per-process"}},
        {options->per_thread, {ENGINE_BY_THREAD, "--per-thread"}},
        {options->within, {ENGINE_WITHIN, "--within"}},
        {options->profile, {ENGINE_PROFILE, "--profile"}},
        {options->deterministic, {ENGINE_DETERMINISTIC, "--deterministic"}},
    };
    demand_vec demands = {0};
    for (size_t i = 0; i < LENGTH(all); i++)
        if (all[i].applies)
            vec_push(arena, &demands, all[i].demand);
    return demands;
}
