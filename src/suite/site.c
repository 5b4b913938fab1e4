#include "suite/site.h"

#include <ctype.h>
#include <fcntl.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "base/file.h"
#include "base/text.h"
#include "process/fds.h"
#include "run/hook.h"

static bool is_in_name(char byte)
{
    return byte && (isalnum((unsigned char)byte) || strchr("._-+~@", byte) || (unsigned char)byte >= 0x80);
}

// "/src/app" is neither in "/src/app2" nor in "/usr/src/app", but it is in "-I/src/app".
static bool is_whole_path(const char *text, const char *start, const char *end)
{
    const bool follows_flag = start - text >= 2 && start[-2] == '-' && isupper((unsigned char)start[-1]);
    return (start == text || follows_flag || !is_in_name(start[-1])) && !is_in_name(*end);
}

// NULL stays NULL.
static const char *redirect(struct arena *arena, const struct site *site, const char *text)
{
    if (!text || !site->tree)
        return text;
    const size_t length = strlen(site->origin);
    string_vec pieces = {0};
    const char *rest = text;
    for (const char *at = text; (at = strstr(at, site->origin)); at += length) {
        if (!is_whole_path(text, at, at + length))
            continue;
        vec_push(arena, &pieces, arena_strndup(arena, rest, (size_t)(at - rest)));
        rest = at + length;
    }
    vec_push(arena, &pieces, rest);
    return pieces.count > 1 ? text_join(arena, &pieces, site->tree, SIZE_MAX) : text;
}

static struct surroundings place_surroundings(struct arena *arena, const struct site *site, const struct surroundings *given)
{
    struct surroundings placed = {.folder = file_join(arena, site->folder, redirect(arena, site, given->folder))};
    for (char *const *variable = environ; site->tree && *variable; variable++) {
        const char *turned = redirect(arena, site, *variable);
        const bool is_exempt = text_starts_with(turned, "PWD=") || text_starts_with(turned, "HOME=") || text_starts_with(turned, "TMPDIR=");
        if (turned != *variable && !is_exempt)
            vec_push(arena, &placed.variables, turned);
    }
    vec_each (variable, &given->variables)
        vec_push(arena, &placed.variables, redirect(arena, site, *variable));
    if (site->tree)
        vec_push(arena, &placed.variables, arena_printf(arena, "XSTAT_ORIGIN=%s", site->origin));
    return placed;
}

struct job site_place(struct arena *arena, const struct site *site, const struct job *job)
{
    struct job placed = {
        .name = job->name,
        .text = redirect(arena, site, job->text),
        .surroundings = place_surroundings(arena, site, &job->surroundings),
        .input = redirect(arena, site, job->input),
        .setup = redirect(arena, site, job->setup),
        .pre = redirect(arena, site, job->pre),
        .post = redirect(arena, site, job->post),
        .status = job->status,
    };
    vec_each (word, &job->words)
        vec_push(arena, &placed.words, redirect(arena, site, *word));
    return placed;
}

static bool build_here(const char *what, const char *script, bool shows_output, struct outcome *outcome, struct error *error)
{
    int nothing = open("/dev/null", O_RDONLY | O_CLOEXEC);
    int log = shows_output ? -1 : memfd_create("build", MFD_CLOEXEC);
    const struct command streams = {.stdin_fd = nothing, .stdout_fd = log < 0 ? STDERR_FILENO : log, .stderr_fd = log};
    const bool is_built = hook_run_script(streams, what, script, outcome, error);
    fds_close(&nothing);
    fds_close(&log);
    return is_built;
}

bool site_build(const struct site *site, const char *script, bool shows_output, int *interrupted_by,
                struct error *error)
{
    struct arena scratch = {0};
    const struct job job = site_place(&scratch, site, &(struct job){.text = script});
    const char *what = site->tree ? arena_printf(&scratch, "the build of %s", site->name) : "the build";
    struct outcome outcome = {0};
    struct visit visit;
    bool is_built = surroundings_enter(&job.surroundings, &visit, error);
    if (is_built) {
        is_built = build_here(what, job.text, shows_output, &outcome, error);
        surroundings_leave(&visit);
    }
    if (!is_built)
        error->status = EXIT_CANNOT_JUDGE;
    *interrupted_by = outcome.interrupted_by;
    arena_free(&scratch);
    return is_built && !outcome.interrupted_by;
}
