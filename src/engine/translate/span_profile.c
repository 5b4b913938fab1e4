#include "engine/translate/span_profile.h"

#include <sys/stat.h>

#include "base/clock.h"
#include "engine/attribution.h"

// Generated code and the vDSO.
#define NO_FILE "[anonymous]"

// A file that was written over in place keeps its inode, so its time of change is compared too.
static bool is_still_there(const struct ledger_file *file)
{
    struct stat now;
    return stat(file->path, &now) == 0 && now.st_dev == file->device && now.st_ino == file->inode &&
           (uint64_t)(now.st_ctim.tv_sec * NS_PER_SECOND + now.st_ctim.tv_nsec) == file->changed_ns;
}

static struct mapped_file describe_file(struct arena *arena, const struct ledger_layout *layout,
                                        uint16_t number)
{
    struct ledger_file file;
    if (!number)
        return (struct mapped_file){.path = NO_FILE, .has_no_names = true};
    if (!ledger_read_file(layout, number, &file) || file.state != FILE_READY || !file.path[0])
        return (struct mapped_file){.path = "[unknown]", .has_no_names = true};
    return (struct mapped_file){arena_strdup(arena, file.path), file.inode, !is_still_there(&file)};
}

// Those of the span's instructions that count towards the total, as in `starts`.
static uint64_t counted_starts(const struct counted_span *span, size_t total)
{
    if (total == TOTAL_INSTRUCTIONS)
        return span->starts;
    const bool last_counts = total == TOTAL_BRANCHES ? span->ends_in_branch : span->ends_in_syscall;
    return last_counts ? (UINT64_C(1) << 63) >> __builtin_clzll(span->starts) : 0;
}

const struct profile *span_profile_make(struct arena *arena, const struct setup *setup,
                                        const struct ledger_layout *layout, uint32_t records_used,
                                        size_t total, const char *event)
{
    counted_span_vec spans;
    if (!ledger_read_spans(arena, layout, records_used, &spans))
        return NULL;
    struct map index = {0};
    mapped_file_vec files = {0};
    hit_vec hits = {0};
    vec_each (span, &spans) {
        const size_t file = map_intern(arena, &index, &span->file, sizeof span->file, files.count);
        if (file == files.count)
            vec_push(arena, &files, describe_file(arena, layout, span->file));
        for (uint64_t starts = counted_starts(span, total); starts; starts &= starts - 1)
            vec_push(arena, &hits,
                     {.file = file,
                      .offset = span->offset + (uint64_t)__builtin_ctzll(starts),
                      .context = CONTEXT_USER,
                      .samples = span->runs,
                      .period = span->runs});
    }
    struct profile *profile =
        attribution_make(&(struct attribution){arena, setup->machine, &files, &hits}, setup->profiling.top);
    profile->event = event;
    profile->is_exact = true;
    attribution_note_missing_names(profile, setup->notes);
    return profile;
}
