#include "engine/valgrind/command_line.h"

#include <string.h>

#include "base/text.h"
#include "engine/valgrind/costs.h"
#include "engine/valgrind/privileged.h"
#include "symbols/symbol.h"

static const char *const fixed_options[] = {
    "--command-line-only=yes",
    "--tool=callgrind",
    "--quiet",
    "--vgdb=no",
    "--trace-children=yes",
    "--fair-sched=yes",
    "--max-threads=2048",
    "--demangle=no",
    "--compress-strings=no",
    "--dump-line=no",
    "--read-inline-info=no",
    // A child starts with a copy of its parent's counts, and an exec loses them; a dump saves and clears
    // them.
    "--dump-before=fork",
    "--dump-before=_Fork",
    "--dump-before=vfork",
    "--dump-before=__spawni",
    "--dump-before=__clone_internal",
    "--dump-before=posix_spawn*",
    "--dump-before=execve",
    "--dump-before=execveat",
    "--dump-before=fexecve",
};

// One model on every host, so that counts can be compared between machines.
static const char *const cache_options[] = {"--cache-sim=yes", "--I1=32768,8,64", "--D1=32768,8,64",
                                            "--LL=8388608,16,64"};

// The loader's walks over the environment are left out, so that the counts do not follow its size.
static const char *const environment_options[] = {
    "--toggle-collect=__GI___tunables_init",
    "--toggle-collect=__tunables_init",
    "--toggle-collect=_dl_next_ld_env_entry",
    "--toggle-collect=_dl_sysdep_parse_arguments",
    "--collect-atstart=yes",
};

static void add_all(struct arena *arena, string_vec *words, const char *const *more, size_t count)
{
    for (size_t i = 0; i < count; i++)
        vec_push(arena, words, more[i]);
}

// Valgrind expands "%" in a file's name.
static const char *output_option(struct arena *arena, const char *folder, const char *option,
                                 const char *name)
{
    const string_vec pieces = text_split(arena, folder, "%");
    return arena_printf(arena, "%s=%s/%s-%%p", option, text_join(arena, &pieces, "%%", SIZE_MAX), name);
}

// Valgrind makes the exec of a set-uid program fail, unless it was told beforehand to let it go.
static void add_programs_to_skip(const struct launch *launch, string_vec *words)
{
    struct arena *arena = launch->arena;
    const string_vec names = privileged_names(arena, launch->argv);
    string_vec patterns = {0};
    vec_each (name, &names)
        if (!strpbrk(*name, ",*?"))
            vec_push(arena, &patterns, arena_printf(arena, "%s,*/%s", *name, *name));
    if (patterns.count)
        vec_push(arena, words,
                 arena_printf(arena, "--trace-children-skip=%s", text_join(arena, &patterns, ",", SIZE_MAX)));
}

char *const *valgrind_command_line(const struct launch *launch, const char *valgrind, const char *folder)
{
    const struct setup *setup = launch->setup;
    struct arena *arena = launch->arena;
    unsigned costs = 0;
    vec_each (event, setup->plan->events)
        costs |= costs_of(event);
    string_vec words = {0};
    vec_push(arena, &words, valgrind);
    add_all(arena, &words, fixed_options, LENGTH(fixed_options));
    add_programs_to_skip(launch, &words);
    add_all(arena, &words, cache_options, costs & CACHE_COSTS ? LENGTH(cache_options) : 0);
    vec_push(arena, &words, costs & BRANCH_COSTS ? "--branch-sim=yes" : "--branch-sim=no");
    vec_push(arena, &words, output_option(arena, folder, "--callgrind-out-file", "dump"));
    vec_push(arena, &words, output_option(arena, folder, "--log-file", "log"));
    if (setup->within == NO_INDEX)
        add_all(arena, &words, environment_options, LENGTH(environment_options));
    else
        vec_push(arena, &words,
                 arena_printf(arena, "--toggle-collect=%s",
                              setup->plan->events->items[setup->within].symbol->linker_name));
    vec_push(arena, &words, "--");
    for (char *const *word = launch->argv; *word; word++)
        vec_push(arena, &words, *word);
    vec_push(arena, &words, NULL);
    return (char *const *)words.items;
}
