#include "fetch/names.h"

#include <string.h>

#include "base/json_file.h"
#include "base/text.h"

enum { PATH_MAX_BYTES = 200 };

bool names_is_plain_path(const char *path)
{
    const size_t length = strspn(path, "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789._+-/");
    if (!length || length > PATH_MAX_BYTES || path[length])
        return false;
    return !strchr("./", path[0]) && path[length - 1] != '/' && !strstr(path, "/.") && !strstr(path, "//");
}

string_vec names_of_json_files(struct arena *arena, string_vec names)
{
    string_vec kept = {0};
    vec_sort(&names, text_compare);
    vec_each (name, &names)
        if (text_ends_with(*name, ".json") && names_is_plain_path(*name) &&
            !(kept.count && text_equal(*vec_last(&kept), *name)))
            vec_push(arena, &kept, *name);
    return kept;
}

string_vec names_in_listing(struct arena *arena, const char *listing)
{
    string_vec names = {0};
    json_t *entries = json_loads(listing, 0, NULL);
    for (size_t i = 0; i < json_array_size(entries); i++) {
        const char *name = json_member_string(json_array_get(entries, i), "name");
        if (name)
            vec_push(arena, &names, arena_strdup(arena, text_basename(name)));
    }
    json_decref(entries);
    for (const char *link = listing; (link = strcasestr(link, "href=\""));) {
        link += strlen("href=\"");
        vec_push(arena, &names, text_basename(arena_strndup(arena, link, strcspn(link, "\""))));
    }
    return names_of_json_files(arena, names);
}
