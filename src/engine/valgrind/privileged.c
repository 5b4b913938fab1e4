#include "engine/valgrind/privileged.h"

#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/xattr.h>
#include <unistd.h>

#include "base/file.h"
#include "base/map.h"
#include "machine/process.h"

enum {
    TREE_ENTRIES_MAX = 5000, // so that a large tree costs little beside Valgrind's own start
    SCRIPT_BYTES_MAX = 64 << 10,
};

#define WORD_ENDS " \t\n\"'`;:,=&|<>(){}"

struct search {
    struct arena scratch;
    struct map found;
    string_vec names;
};

static void consider(struct search *search, const char *path, const struct stat *file)
{
    if (!S_ISREG(file->st_mode) || !(file->st_mode & (S_IXUSR | S_IXGRP | S_IXOTH)))
        return;
    if (!(file->st_mode & (S_ISUID | S_ISGID)) && getxattr(path, "security.capability", NULL, 0) <= 0)
        return;
    const char *name = text_basename(path);
    if (map_add_string(&search->scratch, &search->found, name))
        vec_push(&search->scratch, &search->names, name);
}

// Adds the subfolders on the same file system to `below`, if that is given. Returns the number of entries.
static size_t search_folder(struct search *search, const char *folder, string_vec *below)
{
    struct stat own, file;
    string_vec names;
    if (stat(folder, &own) < 0 || !file_list(&search->scratch, folder, &names))
        return 0;
    vec_each (name, &names) {
        const char *path = arena_printf(&search->scratch, "%s/%s", folder, *name);
        if (stat(path, &file) < 0)
            continue;
        consider(search, path, &file);
        if (below && S_ISDIR(file.st_mode) && file.st_dev == own.st_dev)
            vec_push(&search->scratch, below, path);
    }
    return names.count;
}

// The nearest folders come first.
static void search_tree(struct search *search, const char *top)
{
    string_vec folders = {0};
    size_t entries = search_folder(search, top, &folders);
    for (size_t i = 0; i < folders.count && entries < TREE_ENTRIES_MAX; i++)
        entries += search_folder(search, folders.items[i], &folders);
}

static void search_program_folders(struct search *search)
{
    const char *path = getenv("PATH");
    const char *list = arena_printf(&search->scratch, "%s:/usr/bin:/usr/sbin:/bin:/sbin", path ? path : "");
    const string_vec folders = text_split(&search->scratch, list, ":");
    for (size_t i = 0; i < folders.count; i++) {
        size_t first = 0;
        while (first < i && !file_is_same(folders.items[first], folders.items[i]))
            first++;
        if (first == i)
            search_folder(search, folders.items[i], NULL);
    }
}

static void search_paths_in(struct search *search, const char *text)
{
    char *rest = arena_strdup(&search->scratch, text);
    struct stat file;
    for (const char *word; (word = strsep(&rest, WORD_ENDS));)
        if (strchr(word, '/') && stat(word, &file) == 0)
            consider(search, word, &file);
}

// A word may be a path, a shell's command line, or the name of a script.
static void search_word(struct search *search, const char *word)
{
    search_paths_in(search, word);
    struct stat file;
    if (stat(word, &file) < 0)
        return;
    consider(search, word, &file);
    // Files of /proc have no size, and reading one may take its contents from the command.
    if (!S_ISREG(file.st_mode) || !file.st_size)
        return;
    const char *script = file_read(&search->scratch, word, SCRIPT_BYTES_MAX, NULL);
    if (script)
        search_paths_in(search, script);
}

string_vec privileged_names(struct arena *arena, char *const *argv)
{
    static const char *const trees[] = {".", "/usr/libexec", "/usr/lib"};
    struct search search = {0};
    const char *program = process_find_program(&search.scratch, argv[0]);
    search_program_folders(&search);
    for (size_t i = 0; i < LENGTH(trees); i++)
        search_tree(&search, trees[i]);
    search_word(&search, program ? program : argv[0]);
    for (char *const *word = argv + 1; *word; word++)
        search_word(&search, *word);
    for (char *const *variable = environ; *variable; variable++)
        search_paths_in(&search, *variable);
    string_vec names = {0};
    vec_each (name, &search.names)
        vec_push(arena, &names, arena_strdup(arena, *name));
    arena_free(&search.scratch);
    return names;
}
