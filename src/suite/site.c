#include "suite/site.h"

#include <ctype.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/file.h"
#include "base/text.h"
#include "engine/setup.h"
#include "process/fds.h"
#include "run/hook.h"

static bool is_in_name(char byte)
{
    return byte && (isalnum((unsigned char)byte) || strchr("._-+~@", byte) || (unsigned char)byte >= 0x80);
}

// There is a path in "-I/src/app", but none starts within "usr/src/app".
static bool starts_path(const char *text, const char *at)
{
    const bool follows_flag = at - text >= 2 && at[-2] == '-' && isupper((unsigned char)at[-1]);
    return (*at == '/' || text_starts_with(at, "~/")) && (at == text || follows_flag || !is_in_name(at[-1]));
}

// The rest of the path below `origin`, within `real`, once its links are followed; NULL if it leads
// elsewhere.
static const char *path_within(const char *origin, const char *path, char real[static PATH_MAX])
{
    const size_t length = strlen(origin);
    if (!realpath(path, real) || !text_starts_with(real, origin) || (real[length] && real[length] != '/'))
        return NULL;
    return real + length;
}

// Tries each beginning of the path, since any of its folders may be a link. Returns the end of the one that
// leads into the user's tree, and sets `turned`; or NULL.
static const char *turn_path(struct arena *arena, const struct site *site, const char *start,
                             const char **turned)
{
    char path[PATH_MAX], real[PATH_MAX];
    for (const char *end = start + 1; end[-1] && end - start < PATH_MAX; end++) {
        if (is_in_name(*end))
            continue;
        const char *home = *start == '~' ? getenv("HOME") : NULL, *rest = start + (home != NULL);
        snprintf(path, sizeof path, "%s%.*s", home ? home : "", (int)(end - rest), rest);
        const char *inside = path_within(site->origin, path, real);
        if (inside) {
            *turned = arena_printf(arena, "%s%s", site->tree, inside);
            return end;
        }
        if (*end == '/' && !file_is_folder(path))
            break;
    }
    return NULL;
}

const char *site_redirect(struct arena *arena, const struct site *site, const char *text)
{
    if (!text || !site->tree)
        return text;
    string_vec pieces = {0};
    const char *rest = text, *turned = NULL;
    for (const char *at = text; *at; at++) {
        const char *end = starts_path(text, at) ? turn_path(arena, site, at, &turned) : NULL;
        if (!end)
            continue;
        vec_push(arena, &pieces, arena_strndup(arena, rest, (size_t)(at - rest)));
        vec_push(arena, &pieces, turned);
        rest = end;
        at = end - 1;
    }
    vec_push(arena, &pieces, rest);
    return pieces.count > 1 ? text_join(arena, &pieces, "", SIZE_MAX) : text;
}

static struct surroundings place_surroundings(struct arena *arena, const struct site *site,
                                              const struct surroundings *given)
{
    struct surroundings placed = {
        .folder = file_join(arena, site->folder, site_redirect(arena, site, given->folder))};
    for (char *const *variable = environ; site->tree && *variable; variable++) {
        const char *turned = site_redirect(arena, site, *variable);
        const bool is_exempt = text_starts_with(turned, "PWD=") || text_starts_with(turned, "HOME=") ||
                               text_starts_with(turned, "TMPDIR=");
        if (turned != *variable && !is_exempt)
            vec_push(arena, &placed.variables, turned);
    }
    // In one folder for both sides, Cargo would take the second build for up to date.
    const char *cargo = getenv("CARGO_TARGET_DIR");
    if (site->tree && cargo && *cargo == '/' && site_redirect(arena, site, cargo) == cargo)
        vec_push(arena, &placed.variables, arena_printf(arena, "CARGO_TARGET_DIR=%s/target", site->tree));
    vec_each (variable, &given->variables)
        vec_push(arena, &placed.variables, site_redirect(arena, site, *variable));
    if (site->tree)
        vec_push(arena, &placed.variables, arena_printf(arena, "XSTAT_ORIGIN=%s", site->origin));
    return placed;
}

struct job site_place(struct arena *arena, const struct site *site, const struct job *job)
{
    struct job placed = {
        .name = job->name,
        .text = site_redirect(arena, site, job->text),
        .surroundings = place_surroundings(arena, site, &job->surroundings),
        .input = site_redirect(arena, site, job->input),
        .setup = site_redirect(arena, site, job->setup),
        .pre = site_redirect(arena, site, job->pre),
        .post = site_redirect(arena, site, job->post),
        .site = site,
        .status = job->status,
    };
    vec_each (word, &job->words)
        vec_push(arena, &placed.words, site_redirect(arena, site, *word));
    return placed;
}

static const char *flaw_of_program(const struct site *site, const char *name, const char *program,
                                   char real[static PATH_MAX])
{
    struct stat status;
    if (path_within(site->tree, program, real) || stat(program, &status) < 0)
        return NULL;
    if (!strchr(name, '/') && path_within(site->origin, program, real))
        return "is in your own tree";
    const bool is_new = clock_ns_of(status.st_ctim) >= site->made_ns;
    return is_new ? "was built outside of the side's tree" : NULL;
}

// The user's program that PATH would have led to, had it not been turned; NULL if the side has its own.
static const char *lost_program(struct arena *arena, const struct site *site, const char *name)
{
    const string_vec folders = surroundings_path_within(arena, site->tree);
    vec_each (folder, &folders) {
        const char *own = file_join(arena, *folder, name);
        const char *original = arena_printf(arena, "%s%s", site->origin, own + strlen(site->tree));
        if (access(own, X_OK) == 0)
            return NULL;
        if (access(original, X_OK) == 0 && !file_is_folder(original))
            return original;
    }
    return NULL;
}

static bool check_search(const struct site *site, const char *name, struct error *error)
{
    struct arena scratch = {0};
    const char *lost = site->tree && !strchr(name, '/') ? lost_program(&scratch, site, name) : NULL;
    if (lost) {
        error_set(error, "your PATH leads to %.600s, " FENCE_LOST_PROGRAM, lost);
        error_set_remedy(error, FENCE_LOST_PROGRAM_REMEDY);
    }
    arena_free(&scratch);
    return !lost;
}

bool site_check_program(const struct site *site, const char *name, struct error *error)
{
    char real[PATH_MAX] = "";
    struct arena scratch = {0};
    const char *program = site->tree ? process_find_program(&scratch, name) : NULL;
    const char *flaw = program ? flaw_of_program(site, name, program, real) : NULL;
    arena_free(&scratch);
    if (!flaw)
        return check_search(site, name, error);
    error_set(error, "%s %s, so both sides would run one program", real, flaw);
    return remedy(error, "have the build put it in its own folder, and run it by a relative path");
}

static bool build_here(const char *what, const char *script, bool shows_output, struct outcome *outcome,
                       struct error *error)
{
    int nothing = open("/dev/null", O_RDONLY | O_CLOEXEC);
    int log = shows_output ? -1 : memfd_create("build", MFD_CLOEXEC);
    const struct command streams = {
        .stdin_fd = nothing, .stdout_fd = log < 0 ? STDERR_FILENO : log, .stderr_fd = log};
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
