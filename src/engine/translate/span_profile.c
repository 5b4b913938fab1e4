#include "engine/translate/span_profile.h"

#include <sys/stat.h>

#include "base/clock.h"
#include "base/map.h"
#include "engine/missing_names.h"
#include "engine/translate/span_functions.h"

// A file that was written over in place keeps its inode, so its time of change is compared too.
static bool is_still_there(const struct ledger_file *file)
{
    struct stat now;
    return stat(file->path, &now) == 0 && now.st_dev == file->device && now.st_ino == file->inode &&
           (uint64_t)clock_ns_of(now.st_ctim) == file->changed_ns;
}

static struct mapped_file describe_file(struct arena *arena, const struct ledger_layout *layout,
                                        uint16_t number)
{
    struct ledger_file file;
    if (!number)
        return (struct mapped_file){.path = PROFILE_NO_FILE, .has_no_names = true};
    if (!ledger_read_file(layout, number, &file) || file.state != FILE_READY || !file.path[0])
        return (struct mapped_file){.path = "[unknown]", .has_no_names = true};
    return (struct mapped_file){.path = arena_strdup(arena, file.path),
                                .has_no_names = !is_still_there(&file)};
}

typedef VEC(struct file_spans) file_spans_vec;

static file_spans_vec group_by_file(struct arena *arena, struct arena *scratch,
                                    const struct ledger_layout *layout, const counted_span_vec *spans)
{
    struct map index = {0};
    file_spans_vec files = {0};
    vec_each (span, spans) {
        const size_t file = map_intern(scratch, &index, &span->file, sizeof span->file, files.count);
        if (file >= files.count) {
            const struct mapped_file described = describe_file(arena, layout, span->file);
            vec_push(scratch, &files, {.file = arena_copy(arena, &described, 1, sizeof described)});
        }
        vec_push(scratch, &files.items[file].spans, *span);
    }
    return files;
}

static const struct profile *divide(struct arena *arena, const struct setup *setup,
                                    const file_spans_vec *files, size_t total, const char *event)
{
    function_cost_vec symbols = {0};
    vec_each (file, files)
        span_functions_add(arena, setup->machine, file, total, &symbols);
    return attribution_exact(arena, setup, &symbols, event);
}

const struct profile *span_profile_make(struct arena *arena, const struct setup *setup,
                                        const struct ledger_layout *layout, const counted_span_vec *spans,
                                        size_t total, const char *event)
{
    struct arena scratch = {0};
    const file_spans_vec files = group_by_file(arena, &scratch, layout, spans);
    const struct profile *profile = divide(arena, setup, &files, total, event);
    if (missing_names_fetch(setup, &profile->functions))
        profile = divide(arena, setup, &files, total, event);
    arena_free(&scratch);
    missing_names_note(setup, profile);
    return profile;
}
