#include "cli/file_names.h"

#include <errno.h>
#include <fcntl.h>

#include "base/file_pattern.h"
#include "machine/launcher.h"

const char *file_names_format(const char *typed)
{
    static const struct {
        char extension[8], format[12];
    } formats[] = {{".json", "json"},       {".jsonl", "json"}, {".csv", "csv"},    {".tsv", "tsv"},
                   {".prom", "prometheus"}, {".html", "html"},  {".md", "markdown"}};
    for (size_t i = 0; i < LENGTH(formats); i++)
        if (text_ends_with(typed, formats[i].extension) && file_pattern_varies(typed))
            return formats[i].format;
    return NULL;
}

static bool check_pattern(struct arena *arena, const char *option, const char *typed, struct error *error)
{
    if (!typed || !file_pattern_varies(typed) || file_pattern_tells_apart(arena, typed, launcher_is_job_wide))
        return true;
    const char *variable = launcher_crowded_rank_variable();
    if (!variable)
        return true;
    error_set(error, "%s '%.200s' gives the ranks on one host the same file, and all but one would be lost",
              option, typed);
    return remedy(error,
                  "add %%q{%s} to the name; if only one of them runs xstat, let the shell make the name",
                  variable);
}

bool file_names_check(const struct options *options, struct error *error)
{
    return (options->append || check_pattern(options->arena, "-o", options->typed_output, error)) &&
           check_pattern(options->arena, "--save", options->typed_save, error);
}

static void review_spelling(struct arena *arena, const char *typed, string_vec *warnings)
{
    const char *spoiler = typed ? file_pattern_spoiler(typed) : NULL;
    if (spoiler)
        vec_push(
            arena, warnings,
            arena_printf(
                arena,
                "The name %s is taken as it is, because %.2s is none of %%h, %%p, %%q{VARIABLE} and %%%%.",
                typed, spoiler));
}

// The lock keeps nobody from writing. Where the file system has none, nothing is known.
static bool is_claimed_by_another(int fd)
{
    const struct flock claim = {.l_type = F_WRLCK, .l_whence = SEEK_SET, .l_len = 1};
    return fcntl(fd, F_OFD_SETLK, &claim) < 0 && (errno == EAGAIN || errno == EACCES);
}

string_vec file_names_review(const struct options *options, const struct output *output)
{
    struct arena *arena = options->arena;
    string_vec warnings = {0};
    review_spelling(arena, options->typed_output, &warnings);
    review_spelling(arena, options->typed_save, &warnings);
    if (output->to.path && output->to.is_gathered && !output->to.appends && launcher_rank(arena).is_known &&
        is_claimed_by_another(output->to.fd))
        vec_push(arena, &warnings,
                 arena_printf(arena,
                              "Another xstat is writing to %s too, and only one report will be left. Give "
                              "each rank a name of its own, as with %%h.%%p in it.",
                              output->to.path));
    return warnings;
}
