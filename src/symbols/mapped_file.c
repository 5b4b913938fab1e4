#include "symbols/mapped_file.h"

#include <sys/stat.h>

const char *mapped_file_location(struct arena *arena, const struct mapped_file *file)
{
    return file->root ? arena_printf(arena, "%s%s", file->root, file->path) : file->path;
}

// An overlay file system changes an inode's upper bits.
bool mapped_file_is_there(const struct mapped_file *file)
{
    struct arena scratch = {0};
    struct stat status;
    const bool exists = stat(mapped_file_location(&scratch, file), &status) == 0;
    arena_free(&scratch);
    return exists && (!file->inode || mapped_inode_is(file->inode, &status));
}

bool mapped_file_open(struct mapped_file *file, struct arena *arena, struct machine *machine,
                      struct symtab *symtab)
{
    if (file->has_no_names || !mapped_file_is_there(file))
        return false;
    *symtab = (struct symtab){.file = elf_file_open(machine, mapped_file_location(arena, file))};
    if (!symtab->file)
        return false;
    if (file->debug_path)
        elf_file_use_debug_file(symtab->file, file->debug_path);
    if (file->root)
        elf_file_seek_debug_file(symtab->file, file->root);
    symtab->symbols = elf_file_symbols(symtab->file, &symtab->scratch, true);
    file->build_id = elf_file_build_id(symtab->file, arena);
    file->is_stripped = elf_file_is_stripped(symtab->file);
    return true;
}
