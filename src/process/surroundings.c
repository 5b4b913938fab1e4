#include "process/surroundings.h"

#include <ctype.h>
#include <fcntl.h>
#include <limits.h>
#include <string.h>
#include <unistd.h>

#include "base/map.h"
#include "base/text.h"

bool surroundings_is_variable(const char *word)
{
    const char *end = word;
    while (isalnum((unsigned char)*end) || *end == '_')
        end++;
    return end > word && *end == '=' && !isdigit((unsigned char)*word);
}

string_vec surroundings_path_within(struct arena *arena, const char *tree)
{
    const char *path = getenv("PATH");
    const string_vec all = text_split(arena, path ? path : "", ":");
    string_vec within = {0};
    vec_each (folder, &all)
        if (text_starts_with(*folder, tree))
            vec_push(arena, &within, *folder);
    return within;
}

static void set_variable(struct arena *arena, struct map *places, string_vec *all, const char *variable)
{
    const size_t place = map_intern(arena, places, variable, strcspn(variable, "="), all->count);
    if (place < all->count)
        all->items[place] = variable;
    else
        vec_push(arena, all, variable);
}

char *const *surroundings_apply(struct arena *arena, char *const *environment, const string_vec *variables)
{
    struct map places = {0};
    string_vec all = {0};
    for (; *environment; environment++)
        set_variable(arena, &places, &all, *environment);
    vec_each (variable, variables)
        set_variable(arena, &places, &all, *variable);
    vec_push(arena, &all, NULL);
    return (char *const *)all.items;
}

static bool change_folder(const char *folder, int *earlier_fd, struct error *error)
{
    *earlier_fd = open(".", O_PATH | O_CLOEXEC);
    if (*earlier_fd >= 0 && chdir(folder) == 0)
        return true;
    error_set(error, "cannot enter the folder %s: %m", folder);
    if (*earlier_fd >= 0)
        close(*earlier_fd);
    return false;
}

bool surroundings_enter(const struct surroundings *surroundings, struct visit *visit, struct error *error)
{
    *visit = (struct visit){.folder_fd = -1};
    if (!surroundings->folder && !surroundings->variables.count)
        return true;
    if (surroundings->folder && !change_folder(surroundings->folder, &visit->folder_fd, error))
        return false;
    struct arena scratch = {0};
    string_vec variables = {0};
    char here[PATH_MAX];
    if (surroundings->folder && getcwd(here, sizeof here))
        vec_push(&scratch, &variables, arena_printf(&scratch, "PWD=%s", here));
    vec_each (variable, &surroundings->variables)
        vec_push(&scratch, &variables, *variable);
    visit->environment = environ;
    environ = visit->copy = text_copy_words(surroundings_apply(&scratch, environ, &variables));
    arena_free(&scratch);
    return true;
}

void surroundings_leave(const struct visit *visit)
{
    if (visit->environment) {
        free(visit->copy);
        environ = visit->environment;
    }
    if (visit->folder_fd < 0)
        return;
    // Going on elsewhere could write a report over another file.
    if (fchdir(visit->folder_fd) < 0)
        abort();
    close(visit->folder_fd);
}
