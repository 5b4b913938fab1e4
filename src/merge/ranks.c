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

static const char *failed_files(const struct merger *merger)
{
    struct arena *arena = merger->arena;
    const struct merged_file *first = NULL;
    string_vec others = {0};
    vec_each (file, &merger->files) {
        if (file->facts.failure && first)
            vec_push(arena, &others, ranks_name(arena, &file->facts));
        else if (file->facts.failure)
            first = &file->facts;
    }
    if (!first)
        return NULL;
    const char *clause = arena_printf(arena, "%s failed (%s)", ranks_name(arena, first), first->failure);
    if (!others.count)
        return clause;
    return arena_printf(arena, "%s, and so did %s", clause, text_join(arena, &others, ", ", NAMED_MAX / 2));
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
    return arena_printf(arena, "there is no file for rank%s %s", size - merger->files.count > 1 ? "s" : "",
                        text_join(arena, &ranges, ", ", NAMED_MAX));
}

const char *ranks_failure(const struct merger *merger)
{
    const char *failed = failed_files(merger), *missing = missing_ranks(merger);
    if (failed && missing)
        return arena_printf(merger->arena, "%s; %s", failed, missing);
    return failed ? failed : missing;
}
