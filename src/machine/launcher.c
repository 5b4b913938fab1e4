#include "machine/launcher.h"

#include "base/text.h"

// The innermost comes first: under mpirun, Slurm's variables describe its daemon.
static const struct launcher {
    char rank[24], size[24], job[16], step[16];
} launchers[] = {
    {"OMPI_COMM_WORLD_RANK", "OMPI_COMM_WORLD_SIZE", "PMIX_NAMESPACE", ""},
    {"PMI_RANK", "PMI_SIZE", "PMI_JOBID", ""},
    {"SLURM_PROCID", "SLURM_STEP_NUM_TASKS", "SLURM_JOB_ID", "SLURM_STEP_ID"},
    {"PMIX_RANK", "", "PMIX_NAMESPACE", ""},
};

static bool read_count(const char *variable, uint64_t *count)
{
    const char *text = getenv(variable);
    return text && text_to_u64(text, count) && *count <= UINT32_MAX;
}

struct rank launcher_rank(struct arena *arena)
{
    for (const struct launcher *launcher = launchers; launcher < launchers + LENGTH(launchers); launcher++) {
        struct rank rank = {.is_known = true, .job = getenv(launcher->job)};
        const char *step = getenv(launcher->step);
        // A batch script has a SLURM_PROCID too, but is no step.
        if (!read_count(launcher->rank, &rank.number) || (*launcher->step && !step))
            continue;
        if (!read_count(launcher->size, &rank.size) || rank.number >= rank.size)
            rank.size = 0;
        if (rank.job && step)
            rank.job = arena_printf(arena, "%s.%s", rank.job, step);
        return rank.size == 1 ? (struct rank){0} : rank;
    }
    return (struct rank){0};
}
