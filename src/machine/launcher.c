#include "machine/launcher.h"

#include "base/text.h"

// The innermost comes first: under mpirun, Slurm's variables describe its daemon.
static const struct launcher {
    char rank[24], size[24], job[16], step[16];
    char local_size[28], hosts[24]; // either tells whether ranks share a host
} launchers[] = {
    {"OMPI_COMM_WORLD_RANK", "OMPI_COMM_WORLD_SIZE", "PMIX_NAMESPACE", "", "OMPI_COMM_WORLD_LOCAL_SIZE", ""},
    {"PMI_RANK", "PMI_SIZE", "PMI_JOBID", "", "MPI_LOCALNRANKS", ""},
    {"SLURM_PROCID", "SLURM_STEP_NUM_TASKS", "SLURM_JOB_ID", "SLURM_STEP_ID", "", "SLURM_STEP_NUM_NODES"},
    {"PMIX_RANK", "", "PMIX_NAMESPACE", "", "", ""},
};

static bool read_count(const char *variable, uint64_t *count)
{
    const char *text = getenv(variable);
    return text && text_to_u64(text, count) && *count <= UINT32_MAX;
}

// NULL outside a job.
static const struct launcher *find_launcher(uint64_t *rank)
{
    // A batch script has a SLURM_PROCID too, but is no step.
    for (const struct launcher *launcher = launchers; launcher < launchers + LENGTH(launchers); launcher++)
        if (read_count(launcher->rank, rank) && (!*launcher->step || getenv(launcher->step)))
            return launcher;
    return NULL;
}

struct rank launcher_rank(struct arena *arena)
{
    struct rank rank = {.is_known = true};
    const struct launcher *launcher = find_launcher(&rank.number);
    if (!launcher)
        return (struct rank){0};
    const char *step = getenv(launcher->step);
    rank.job = getenv(launcher->job);
    if (!read_count(launcher->size, &rank.size) || rank.number >= rank.size)
        rank.size = 0;
    if (rank.job && step)
        rank.job = arena_printf(arena, "%s.%s", rank.job, step);
    return rank.size == 1 ? (struct rank){0} : rank;
}

const char *launcher_crowded_rank_variable(void)
{
    uint64_t rank = 0, size = 0, hosts = 0;
    const struct launcher *launcher = find_launcher(&rank);
    if (!launcher)
        return NULL;
    if (read_count(launcher->local_size, &size))
        return size > 1 ? launcher->rank : NULL;
    const bool is_crowded =
        read_count(launcher->size, &size) && read_count(launcher->hosts, &hosts) && size > hosts;
    return is_crowded ? launcher->rank : NULL;
}

bool launcher_is_job_wide(const char *variable)
{
    for (const struct launcher *launcher = launchers; launcher < launchers + LENGTH(launchers); launcher++)
        if (text_equal(variable, launcher->size) || text_equal(variable, launcher->job) ||
            text_equal(variable, launcher->step))
            return true;
    return false;
}
