#include "engine/family_times.h"

#include "base/cpuset.h"
#include "machine/family.h"

enum { MOST_TRIES = 8 };

// A child that is reaped meanwhile could be added twice or not at all, so the family must stay the same.
static bool read_steady(struct arena *arena, const int_vec *roots, relative_vec *family)
{
    *family = family_of(arena, roots);
    for (int tries = 0; tries < MOST_TRIES; tries++) {
        const relative_vec again = family_of(arena, roots);
        if (family_is_same(family, &again))
            return true;
        *family = again;
    }
    return false;
}

// A root is reaped outside the family, and so is an orphan.
static bool has_lost_one(const int_vec *roots, const int_vec *before, const int_vec *now)
{
    vec_each (root, roots)
        if (!ints_have(now, *root))
            return true;
    vec_each (pid, before)
        if (!ints_have(now, *pid) && process_of_thread(*pid))
            return true;
    return false;
}

bool family_times_add(struct family_times *last, const int_vec *roots, struct cpu_times *times)
{
    struct arena scratch = {0};
    struct family_times now = {0};
    relative_vec family;
    bool is_whole = read_steady(&scratch, roots, &family);
    vec_each (one, &family) {
        vec_push(&now.arena, &now.members, one->pid);
        times->user_ns += one->times.user_ns;
        times->system_ns += one->times.system_ns;
        is_whole &= !one->ignores_children;
    }
    arena_free(&scratch);
    vec_sort(&now.members, int_compare);
    is_whole &= !has_lost_one(roots, &last->members, &now.members);
    family_times_free(last);
    *last = now;
    return is_whole;
}

void family_times_free(struct family_times *last)
{
    arena_free(&last->arena);
    *last = (struct family_times){0};
}
