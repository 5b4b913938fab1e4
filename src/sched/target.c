#include "sched/target.h"

#include "machine/family.h"

int_vec target_ids_now(struct arena *arena, const struct target *target)
{
    return target->with_descendants ? family_pids(arena, &target->ids) : target->ids;
}
