#include "machine/family.h"

#include <linux/kcmp.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/cpuset.h"
#include "base/file.h"
#include "base/map.h"
#include "machine/task_stat.h"

enum { FORKED_WITHOUT_EXEC = 0x40 }; // PF_FORKNOEXEC

static bool read_stat(pid_t pid, struct relative *relative)
{
    struct task_stat stat;
    if (!task_stat_read(pid, false, &stat))
        return false;
    *relative = (struct relative){
        .pid = pid,
        .living_thread = pid,
        .parent = NO_INDEX,
        .threads = stat.fields[STAT_THREADS],
        .virtual_bytes = stat.fields[STAT_VIRTUAL_BYTES],
        .resident_bytes = stat.fields[STAT_RESIDENT_PAGES] * (uint64_t)getpagesize(),
        .has_own_program = !(stat.fields[STAT_FLAGS] & FORKED_WITHOUT_EXEC),
        .ignores_children = stat.fields[STAT_IGNORED_SIGNALS] >> (SIGCHLD - 1) & 1,
        .times = {task_stat_ns(&stat, STAT_USER) + task_stat_ns(&stat, STAT_CHILDREN_USER),
                  task_stat_ns(&stat, STAT_SYSTEM) + task_stat_ns(&stat, STAT_CHILDREN_SYSTEM)},
        .minor_faults = stat.fields[STAT_MINOR_FAULTS] + stat.fields[STAT_CHILDREN_MINOR_FAULTS],
        .major_faults = stat.fields[STAT_MAJOR_FAULTS] + stat.fields[STAT_CHILDREN_MAJOR_FAULTS],
    };
    return true;
}

// Once the main thread has exited, /proc shows the process's memory only under the ids of the others.
static void find_memory(struct arena *arena, struct relative *relative)
{
    int_vec threads = {0};
    process_threads(arena, relative->pid, &threads);
    vec_each (thread, &threads) {
        struct relative seen;
        if (!read_stat(*thread, &seen) || !seen.virtual_bytes)
            continue;
        relative->living_thread = *thread;
        relative->virtual_bytes = seen.virtual_bytes;
        relative->resident_bytes = seen.resident_bytes;
        return;
    }
}

bool family_read(struct arena *arena, pid_t pid, struct relative *relative)
{
    if (!read_stat(pid, relative))
        return false;
    if (!relative->virtual_bytes && relative->threads > 1)
        find_memory(arena, relative);
    return true;
}

static bool is_new(struct arena *arena, struct map *seen, pid_t pid)
{
    return map_add(arena, seen, &pid, sizeof pid);
}

// xstat may be in the family that it looks at, and is passed over.
static struct map all_but_xstat(struct arena *arena)
{
    struct map seen = {0};
    is_new(arena, &seen, getpid());
    return seen;
}

static void add(struct arena *arena, relative_vec *family, struct map *seen, pid_t pid, size_t parent)
{
    struct relative relative;
    // An orphan may be met twice, under its old parent and its new one.
    if (!is_new(arena, seen, pid) || !family_read(arena, pid, &relative))
        return;
    relative.parent = parent;
    vec_push(arena, family, relative);
}

// Eldest first.
static void add_children_of_thread(struct arena *arena, int_vec *children, pid_t pid, pid_t thread)
{
    struct arena scratch = {0};
    char *at =
        file_read(&scratch, arena_printf(&scratch, "/proc/%d/task/%d/children", pid, thread), SIZE_MAX, NULL);
    for (long child = 0; at && (child = strtol(at, &at, 10)) > 0;)
        vec_push(arena, children, (int)child);
    arena_free(&scratch);
}

// Each thread has a list of its own. Where threads outnumber the machine's processes, it is quicker to ask
// those for their parent.
static int_vec children_of(struct arena *arena, pid_t pid, size_t thread_count)
{
    enum { FEW_THREADS = 64 };
    struct arena scratch = {0};
    int_vec children = {0}, threads = {.items = &pid, .count = 1}, everyone = {0};
    if (thread_count > FEW_THREADS && process_list_all(&scratch, &everyone) &&
        everyone.count < thread_count) {
        vec_each (process, &everyone)
            if (process_parent(*process) == pid)
                vec_push(arena, &children, *process);
    } else if (thread_count == 1 || process_threads(&scratch, pid, &threads)) {
        vec_each (thread, &threads)
            add_children_of_thread(arena, &children, pid, *thread);
    }
    arena_free(&scratch);
    return children;
}

static void add_children(struct arena *arena, relative_vec *family, struct map *seen, size_t parent)
{
    const int_vec children = children_of(arena, family->items[parent].pid, family->items[parent].threads);
    vec_each (child, &children)
        add(arena, family, seen, *child, parent);
}

relative_vec family_list(struct arena *arena, const int_vec *strangers)
{
    relative_vec family = {0};
    struct map seen = {0};
    const int_vec children = process_own_children(arena);
    vec_each (child, &children)
        if (!ints_have(strangers, *child))
            add(arena, &family, &seen, *child, NO_INDEX);
    for (size_t i = 0; i < family.count; i++)
        add_children(arena, &family, &seen, i);
    return family;
}

relative_vec family_of(struct arena *arena, const int_vec *roots)
{
    relative_vec family = {0};
    struct map seen = all_but_xstat(arena);
    vec_each (root, roots)
        add(arena, &family, &seen, *root, NO_INDEX);
    for (size_t i = 0; i < family.count; i++)
        add_children(arena, &family, &seen, i);
    return family;
}

bool family_is_same(const relative_vec *a, const relative_vec *b)
{
    if (a->count != b->count)
        return false;
    for (size_t i = 0; i < a->count; i++)
        if (a->items[i].pid != b->items[i].pid)
            return false;
    return true;
}

int_vec family_glance(struct arena *arena, const int_vec *roots)
{
    int_vec met = {0}, pids = {0};
    struct map seen = all_but_xstat(arena);
    vec_each (root, roots)
        vec_push(arena, &met, *root);
    for (size_t i = 0; i < met.count; i++) {
        const pid_t pid = met.items[i];
        const size_t threads = is_new(arena, &seen, pid) ? process_thread_count(pid) : 0;
        if (!threads)
            continue;
        vec_push(arena, &pids, pid);
        const int_vec children = children_of(arena, pid, threads);
        vec_each (child, &children)
            vec_push(arena, &met, *child);
    }
    return pids;
}

static bool pids_are_same(const int_vec *a, const int_vec *b)
{
    return a->count == b->count &&
           (!a->count || memcmp(a->items, b->items, a->count * sizeof *a->items) == 0);
}

// A list of children can skip one while its elder sibling exits, and an orphan can move to a parent whose
// list has been read.
int_vec family_pids(struct arena *arena, const int_vec *roots)
{
    enum { MOST_LOOKS = 4 };
    struct arena scratch = {0};
    struct map seen = {0};
    int_vec pids = {0}, last = {0};
    for (int looks = 0; looks < MOST_LOOKS; looks++) {
        const int_vec family = family_glance(&scratch, roots);
        if (pids_are_same(&family, &last))
            break;
        vec_each (pid, &family)
            if (is_new(&scratch, &seen, *pid))
                vec_push(arena, &pids, *pid);
        last = family;
    }
    arena_free(&scratch);
    vec_sort(&pids, int_compare);
    return pids;
}

struct chase {
    struct arena arena;
    struct map seen;
    int_vec processes; // that were alive when they were met
    void (*seize)(pid_t thread);
};

// False if it has been met before.
static bool meet(struct chase *chase, pid_t thread)
{
    if (!is_new(&chase->arena, &chase->seen, thread))
        return false;
    chase->seize(thread);
    return true;
}

// The youngest children first, as they are the likeliest to be gone soon.
static void meet_children(struct chase *chase, pid_t pid)
{
    struct arena scratch = {0};
    int_vec threads = {0};
    process_threads(&scratch, pid, &threads);
    vec_each (thread, &threads) {
        meet(chase, *thread);
        int_vec children = {0};
        add_children_of_thread(&scratch, &children, pid, *thread);
        for (size_t i = children.count; i-- > 0;)
            if (meet(chase, children.items[i]) && process_is_alive(children.items[i]))
                vec_push(&chase->arena, &chase->processes, children.items[i]);
    }
    arena_free(&scratch);
}

void family_chase(const int_vec *roots, void (*seize)(pid_t thread))
{
    enum { MOST_LOOKS = 64, QUIET_LOOKS = 3, FORK_US = 500 };
    struct chase chase = {.seize = seize};
    chase.seen = all_but_xstat(&chase.arena);
    vec_each (root, roots)
        vec_push(&chase.arena, &chase.processes, *root);
    for (unsigned looks = 0, quiet = 0; looks < MOST_LOOKS && quiet < QUIET_LOOKS; looks++) {
        // A fork that had begun before the seizure still brings a child.
        if (quiet)
            usleep(FORK_US);
        const size_t known = chase.seen.count;
        for (size_t i = 0; i < chase.processes.count; i++)
            meet_children(&chase, chase.processes.items[i]);
        quiet = chase.seen.count == known ? quiet + 1 : 0;
    }
    arena_free(&chase.arena);
}

bool family_can_be_listed(void)
{
    return access("/proc/thread-self/children", R_OK) == 0;
}

bool family_has_children(struct arena *arena, const struct relative *process)
{
    relative_vec family = {0};
    vec_push(arena, &family, *process);
    add_children(arena, &family, &(struct map){0}, 0);
    return family.count > 1;
}

bool family_borrows_memory(const struct relative *child, const struct relative *parent)
{
    if (child->has_own_program)
        return false;
    const long order = syscall(SYS_kcmp, child->living_thread, parent->living_thread, KCMP_VM, 0, 0);
    if (order >= 0)
        return order == 0;
    // Sandboxes refuse kcmp. A true fork leaves out the pages of files, so its size differs from the start.
    return child->virtual_bytes == parent->virtual_bytes && child->resident_bytes == parent->resident_bytes;
}

// statm starts with the pages that are mapped, resident, and resident from a file.
uint64_t family_anonymous_bytes(struct arena *arena, const struct relative *relative)
{
    const char *sizes =
        file_read_value(arena, arena_printf(arena, "/proc/%d/statm", relative->living_thread));
    char *at = sizes ? strchr(sizes, ' ') : NULL;
    if (!at)
        return 0;
    const uint64_t resident = strtoull(at, &at, 10), of_files = strtoull(at, NULL, 10);
    return resident > of_files ? (resident - of_files) * (uint64_t)getpagesize() : 0;
}

bool family_proportional_bytes(struct arena *arena, const struct relative *relative, uint64_t *bytes)
{
    const char *totals =
        file_read_value(arena, arena_printf(arena, "/proc/%d/smaps_rollup", relative->living_thread));
    const char *line = totals ? strstr(totals, "\nPss:") : NULL;
    if (line)
        *bytes = strtoull(line + strlen("\nPss:"), NULL, 10) * 1024;
    return line != NULL;
}
