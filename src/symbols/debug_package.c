#include "symbols/debug_package.h"

#include <jansson.h>
#include <string.h>

#include "base/file.h"
#include "base/text.h"

enum { NOTE_PACKAGE = (int)0xcafe1a7e, MOST_LIST_BYTES = 64 << 20 };

static const char *rpm_debug_package(struct arena *arena, const struct elf_file *elf)
{
    const struct linked_bytes note = elf_file_note(elf, "FDO", (uint32_t)NOTE_PACKAGE);
    if (!note.size)
        return NULL;
    const char *text = (const char *)note.bytes, *type = NULL, *name = NULL, *package = NULL;
    json_t *json = json_loadb(text, strnlen(text, note.size), 0, NULL);
    if (json && json_unpack(json, "{ssss}", "type", &type, "name", &name) == 0 && text_equal(type, "rpm"))
        package = arena_printf(arena, "%s-debuginfo", name);
    json_decref(json);
    return package;
}

// /bin and /lib lead into /usr, and a package may list a file under either name.
static bool lists_file(const char *folder, const char *list, const char *path)
{
    struct arena scratch = {0};
    const char *text = file_read_regular(&scratch, file_join(&scratch, folder, list), MOST_LIST_BYTES);
    const char *outside = text_starts_with(path, "/usr/") ? path + strlen("/usr") : path;
    const bool is_listed = text && (strstr(text, arena_printf(&scratch, "\n%s\n", path)) ||
                                    strstr(text, arena_printf(&scratch, "\n%s\n", outside)));
    arena_free(&scratch);
    return is_listed;
}

static bool is_likely_owner(const char *list, const char *path)
{
    enum { LIKE_LETTERS = 4 };
    const char *name = text_basename(path);
    if (strstr(path, "bin/") && (text_equal(list, "coreutils.list") || text_equal(list, "util-linux.list")))
        return true;
    return strncmp(list, name, strnlen(name, LIKE_LETTERS)) == 0;
}

// There are thousands of lists, so the likely ones are read first.
static const char *dpkg_owner(struct arena *arena, const char *root, const char *path)
{
    const char *folder = arena_printf(arena, "%s/var/lib/dpkg/info", root);
    string_vec lists = {0};
    file_list(arena, folder, &lists);
    for (int wants_likely = 1; wants_likely >= 0; wants_likely--)
        vec_each (list, &lists)
            if (text_ends_with(*list, ".list") && is_likely_owner(*list, path) == wants_likely &&
                lists_file(folder, *list, path))
                return arena_strndup(arena, *list, strlen(*list) - strlen(".list"));
    return NULL;
}

// A few sources keep one -dbg package for all that they build, named up to their version.
static const char *debian_debug_package(struct arena *arena, const char *package)
{
    static const char stems[][12] = {"python3.", "libpython3.", "openjdk-"};
    const int length = (int)strcspn(package, ":");
    if (text_equal(arena_strndup(arena, package, (size_t)length), "libc6"))
        return "libc6-dbg";
    for (size_t i = 0; i < LENGTH(stems); i++) {
        if (!text_starts_with(package, stems[i]))
            continue;
        const size_t stem = strlen(stems[i]);
        return arena_printf(arena, "%.*s-dbg", (int)(stem + strspn(package + stem, "0123456789")), package);
    }
    return arena_printf(arena, "%.*s-dbgsym", length, package);
}

static const char *package_of(struct arena *arena, const struct elf_file *elf, const char *root,
                              const char *path)
{
    // The tools that split the symbols off leave this link to them.
    if (!elf_file_section(elf, ".gnu_debuglink").size)
        return NULL;
    const char *rpm = rpm_debug_package(arena, elf);
    if (rpm)
        return rpm;
    const char *owner = dpkg_owner(arena, root, path);
    return owner ? debian_debug_package(arena, owner) : NULL;
}

const char *debug_package_of(struct arena *arena, struct machine *machine, const struct mapped_file *file)
{
    struct arena scratch = {0};
    struct elf_file *elf = elf_file_open(machine, mapped_file_location(&scratch, file));
    const char *root = file->root ? file->root : machine->root;
    const char *package = elf ? package_of(&scratch, elf, root, file->path) : NULL;
    if (package)
        package = arena_strdup(arena, package);
    elf_file_close(elf);
    arena_free(&scratch);
    return package;
}
