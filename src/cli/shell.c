#include "cli/shell.h"

#include <fnmatch.h>
#include <string.h>
#include <unistd.h>

#include "base/text.h"

#define BASH "/bin/bash"

// Looks at the last pipeline before each command, and at the end. Unlike pipefail it changes no status that
// the script sees, and lets a stage end by SIGPIPE, as in `yes | head`.
static const char pipeline_check[] = "xstat_check() { while [ $# -gt 1 ]; do case $1 in 0|141) shift;; *) "
                                     "trap - DEBUG EXIT; exit $1;; esac; done; }; "
                                     "trap 'xstat_check \"${PIPESTATUS[@]}\"' DEBUG EXIT; ";

static bool has_pipe(const char *text)
{
    for (const char *bar = strchr(text, '|'); bar; bar = strchr(bar + strspn(bar, "|"), '|'))
        if (bar[1] != '|')
            return true;
    return false;
}

// A POSIX shell does not tell how a pipeline's stages ended.
static bool needs_bash(const job_vec *jobs)
{
    vec_each (job, jobs)
        if (has_pipe(job->text))
            return access(BASH, X_OK) == 0;
    return false;
}

string_vec shell_command(struct arena *arena, const job_vec *jobs, const char *text)
{
    const bool checks = needs_bash(jobs);
    string_vec words = {0};
    vec_push(arena, &words, checks ? BASH : "/bin/sh");
    if (checks)
        vec_push(arena, &words, "--posix");
    vec_push(arena, &words, "-c");
    vec_push(arena, &words, arena_printf(arena, "%s%s", checks ? pipeline_check : "", text));
    return words;
}

static bool is_complaint(const char *line)
{
    // As dash, bash and BusyBox word them.
    static const char patterns[][48] = {
        "*: [0-9]*: *: not found",
        "*sh: *: not found",
        "*: command not found",
        "*sh: [0-9]*: *: Permission denied",
        "*sh: line [0-9]*: *: Permission denied",
        "*sh: line [0-9]*: *: No such file or directory",
    };
    for (size_t i = 0; i < LENGTH(patterns); i++)
        if (fnmatch(patterns[i], line, 0) == 0)
            return true;
    return false;
}

bool shell_runs_script(const string_vec *words)
{
    static const char shells[][8] = {"sh", "bash", "dash", "ash"};
    for (size_t i = 0; i < LENGTH(shells); i++)
        if (text_equal(text_basename(words->items[0]), shells[i]))
            return words->count > 1 && words->items[1][0] == '-' && text_ends_with(words->items[1], "c");
    return false;
}

bool shell_has_complained(int captured_fd)
{
    enum { LONGEST_COMPLAINT = 512 };
    char text[16 << 10];
    // The pieces overlap, so each complaint is whole in one.
    for (off_t at = 0; captured_fd >= 0; at += (off_t)sizeof text - LONGEST_COMPLAINT) {
        const ssize_t size = pread(captured_fd, text, sizeof text - 1, at);
        if (size <= 0)
            break;
        text[size] = '\0';
        for (char *rest = text, *line; (line = strsep(&rest, "\n"));)
            if (strstr(line, ": ") && is_complaint(line))
                return true;
    }
    return false;
}
