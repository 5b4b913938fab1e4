#include "engine/translate/site_list.h"

#include <string.h>
#include <sys/stat.h>

void site_list_clear(struct site_list *list)
{
    list->function_count = 0;
    list->sites.count = list->names.count = list->text.count = 0;
}

static enum ordered_kind kind_of(const struct symbol_site *site)
{
    if (site->is_reentry)
        return site->is_conditional ? ORDERED_REENTRY_IF_TAKEN : ORDERED_REENTRY;
    return site->is_ifunc ? ORDERED_IFUNC : ORDERED_ENTRY;
}

bool site_list_add(struct arena *arena, struct site_list *list, const struct symbol_site *function,
                   struct error *error)
{
    struct stat file;
    if (stat(function->path, &file) < 0)
        return fail(error, "cannot read %s: %m", function->path);
    for (const struct symbol_site *site = function; site; site = site->next)
        vec_push(arena, &list->sites,
                 {file.st_dev, file.st_ino, site->position, list->function_count, (uint8_t)kind_of(site)});
    if (function->bindings) {
        vec_push(arena, &list->names, {(uint32_t)list->text.count, list->function_count});
        for (size_t i = 0, size = strlen(function->linker_name) + 1; i < size; i++)
            vec_push(arena, &list->text, function->linker_name[i]);
    }
    list->function_count++;
    return true;
}

static int by_text(const void *left, const void *right, void *text)
{
    const struct ordered_name *a = left, *b = right;
    return strcmp((const char *)text + a->text_at, (const char *)text + b->text_at);
}

void site_list_sort(struct site_list *list)
{
    if (list->names.count)
        qsort_r(list->names.items, list->names.count, sizeof *list->names.items, by_text, list->text.items);
}
