#include "engine/translate/image_make.h"

#include <assert.h>
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <link.h>
#include <sys/mman.h>
#include <sys/sendfile.h>
#include <sys/stat.h>
#include <sys/uio.h>
#include <unistd.h>

#include "symbols/x86.h"

#ifndef MFD_EXEC
#define MFD_EXEC 0x10U
#endif

extern const char runner_image[], runner_image_end[];

const char *image_find_decoder(struct arena *arena, struct error *error)
{
    void *library = dlopen(x86_library(), RTLD_LAZY);
    const struct link_map *map = NULL;
    if (library && dlinfo(library, RTLD_DI_LINKMAP, &map) == 0)
        return arena_strdup(arena, map->l_name);
    error_set(error, "--simulate needs the Zydis library: %s", dlerror());
    error_set_remedy(error, "install it: sudo apt-get install libzydis%u.%u; or use --simulate=valgrind",
                     ZYDIS_VERSION_MAJOR(ZYDIS_VERSION), ZYDIS_VERSION_MINOR(ZYDIS_VERSION));
    return NULL;
}

bool image_fail_no_executable_memory(struct error *error)
{
    error_set(error, "this system forbids executable memory, which the builtin engine needs");
    return remedy(error, "use --simulate=valgrind");
}

static bool create_file(int *fd, struct error *error)
{
    const unsigned flags = MFD_CLOEXEC | MFD_ALLOW_SEALING;
    *fd = memfd_create("xstat-runner", flags | MFD_EXEC);
    // Before Linux 6.3 the flag is unknown, and every such file is executable.
    if (*fd < 0 && errno == EINVAL)
        *fd = memfd_create("xstat-runner", flags);
    if (*fd >= 0)
        return true;
    if (errno == EACCES || errno == EPERM)
        return image_fail_no_executable_memory(error);
    return fail(error, "cannot make the builtin engine's file: %m");
}

static bool copy_open_decoder(int from, int to)
{
    struct stat file;
    if (fstat(from, &file) < 0 || lseek(to, IMAGE_DECODER_AT, SEEK_SET) < 0)
        return false;
    for (off_t done = 0; done < file.st_size;)
        if (sendfile(to, from, &done, (size_t)(file.st_size - done)) <= 0)
            return false;
    return true;
}

static bool copy_decoder(const char *path, int to, struct error *error)
{
    const int from = open(path, O_RDONLY | O_CLOEXEC);
    const bool copied = from >= 0 && copy_open_decoder(from, to);
    if (!copied)
        error_set(error, "cannot copy %s for the builtin engine: %m", path);
    if (from >= 0)
        close(from);
    return copied;
}

bool image_make(const struct orders *orders, const struct site_list *list, const char *decoder, int *fd,
                struct error *error)
{
    const size_t runner_bytes = (uintptr_t)runner_image_end - (uintptr_t)runner_image;
    assert(runner_bytes <= IMAGE_ORDERS_AT);
    const struct iovec parts[] = {{(void *)orders, sizeof *orders},
                                  {list->sites.items, list->sites.count * sizeof *list->sites.items},
                                  {list->names.items, list->names.count * sizeof *list->names.items},
                                  {list->text.items, list->text.count}};
    size_t size = 0;
    for (size_t i = 0; i < LENGTH(parts); i++)
        size += parts[i].iov_len;
    if (size > IMAGE_DECODER_AT - IMAGE_ORDERS_AT)
        return fail(error, "the counted functions' names are too long for the builtin engine; count fewer");
    if (!create_file(fd, error) || !copy_decoder(decoder, *fd, error))
        return false;
    if (pwrite(*fd, runner_image, runner_bytes, 0) != (ssize_t)runner_bytes ||
        pwritev(*fd, parts, LENGTH(parts), IMAGE_ORDERS_AT) != (ssize_t)size ||
        fcntl(*fd, F_ADD_SEALS, F_SEAL_WRITE | F_SEAL_SHRINK | F_SEAL_GROW | F_SEAL_SEAL) < 0)
        return fail(error, "cannot fill the builtin engine's file: %m");
    return true;
}
