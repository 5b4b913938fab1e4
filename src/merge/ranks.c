#include "merge/ranks.h"

#include "base/text.h"

enum { NAMED_MAX = 8 };

static int compare_files(const void *left, const void *right)
{
    const struct merged_file *a = &((const struct merge_file *)left)->facts;
    const struct merged_file *b = &((const struct merge_file *)right)->facts;
    return a->rank.is_known ? ORDER(a->rank.number, b->rank.number) : text_compare(&a->path, &b->path);
}

void ranks_arrange(struct merger *merger)
{
    vec_sort(&merger->files, compare_files);
    vec_each (file, &merger->files) {
        struct merged_file *facts = &file->facts;
        const char *host = facts->host ? facts->host : "";
        if (facts->rank.is_known)
            facts->scope = arena_printf(merger->arena, "%s:%ju", host, (uintmax_t)facts->rank.number);
        else
            facts->scope = arena_printf(merger->arena, "%s:%s", host, facts->path);
    }
}

const char *ranks_name(struct arena *arena, const struct merged_file *file)
{
    const char *name =
        file->rank.is_known ? arena_printf(arena, "rank %ju", (uintmax_t)file->rank.number) : file->path;
    return file->host ? arena_printf(arena, "%s on %s", name, file->host) : name;
}

// The files that failed for one cause.
struct casualties {
    const char *cause;
    string_vec names;
};

// A clause for each cause, except that the names of those that were only interrupted go into `interrupted`.
static string_vec own_failures(const struct merger *merger, string_vec *interrupted)
{
    struct arena *arena = merger->arena;
    struct map places = {0};
    struct casualties *all = arena_array(arena, struct casualties, merger->files.count);
    vec_each (file, &merger->files) {
        const char *cause = file->facts.failure;
        if (text_equal(cause, FAILURE_INTERRUPTED)) {
            vec_push(arena, interrupted, ranks_name(arena, &file->facts));
        } else if (cause) {
            struct casualties *group = &all[map_intern_string(arena, &places, cause, places.count)];
            group->cause = cause;
            vec_push(arena, &group->names, ranks_name(arena, &file->facts));
        }
    }
    string_vec clauses = {0};
    for (const struct casualties *group = all; group < all + places.count; group++)
        vec_push(arena, &clauses,
                 arena_printf(arena, "%s failed (%s)", text_join(arena, &group->names, ", ", NAMED_MAX / 2),
                              group->cause));
    return clauses;
}

// Adds the ranks from `first` to before `end`, if there are any.
static void add_range(struct arena *arena, string_vec *ranges, uintmax_t first, uintmax_t end)
{
    if (first + 1 == end)
        vec_push(arena, ranges, arena_printf(arena, "%ju", first));
    else if (first < end)
        vec_push(arena, ranges, arena_printf(arena, "%ju-%ju", first, end - 1));
}

static const char *missing_ranks(const struct merger *merger)
{
    struct arena *arena = merger->arena;
    if (!merger->files.count)
        return NULL;
    const struct rank *last = &vec_last(&merger->files)->facts.rank;
    const uint64_t size = last->size ? last->size : last->number + 1;
    if (!last->is_known || size == merger->files.count)
        return NULL;
    string_vec ranges = {0};
    uint64_t next = 0;
    vec_each (file, &merger->files) {
        add_range(arena, &ranges, next, file->facts.rank.number);
        next = file->facts.rank.number + 1;
    }
    add_range(arena, &ranges, next, size);
    return arena_printf(arena, "there is no %s for rank%s %s", merger->empty_paths.count ? "result" : "file",
                        size - merger->files.count > 1 ? "s" : "",
                        text_join(arena, &ranges, ", ", NAMED_MAX));
}

// "a, b were interrupted"
static void add_clause(struct arena *arena, string_vec *clauses, const string_vec *names, const char *of_one,
                       const char *of_several)
{
    if (names->count)
        vec_push(arena, clauses,
                 arena_printf(arena, "%s %s", text_join(arena, names, ", ", NAMED_MAX / 2),
                              names->count > 1 ? of_several : of_one));
}

// The likeliest culprits come first: a launcher interrupts the other ranks once one has failed.
const char *ranks_failure(const struct merger *merger)
{
    struct arena *arena = merger->arena;
    string_vec clauses = {0}, interrupted = {0};
    const string_vec failures = own_failures(merger, &interrupted);
    const char *missing = missing_ranks(merger);
    if (failures.count)
        vec_push(arena, &clauses, text_join(arena, &failures, "; ", NAMED_MAX / 2));
    if (missing)
        vec_push(arena, &clauses, missing);
    add_clause(arena, &clauses, &merger->empty_paths, "is empty", "are empty");
    add_clause(arena, &clauses, &interrupted, "was interrupted", "were interrupted");
    return clauses.count ? text_join(arena, &clauses, "; ", SIZE_MAX) : NULL;
}
