#include "machine/page_cache.h"

#include <fcntl.h>
#include <stdint.h>
#include <sys/mman.h>
#include <unistd.h>

#include "base/file.h"

static void *map_first_page(const char *path)
{
    const int fd = file_open_regular(path);
    if (fd < 0)
        return MAP_FAILED;
    void *page = mmap(NULL, 1, PROT_READ, MAP_SHARED | MAP_POPULATE, fd, 0);
    close(fd);
    return page;
}

// 0 if it is not known.
static uint64_t frame_of(int pagemap, const void *page)
{
    const uint64_t present = 1ULL << 63, frame_mask = (1ULL << 55) - 1;
    uint64_t entry = 0;
    const off_t position = (off_t)((uintptr_t)page / (uintptr_t)getpagesize() * sizeof entry);
    if (page == MAP_FAILED || pread(pagemap, &entry, sizeof entry, position) != sizeof entry)
        return 0;
    return entry & present ? entry & frame_mask : 0;
}

bool page_cache_is_shared(const char *a, const char *b)
{
    const int pagemap = open("/proc/self/pagemap", O_RDONLY | O_CLOEXEC);
    if (pagemap < 0)
        return false;
    void *const pages[] = {map_first_page(a), map_first_page(b)};
    const uint64_t frame = frame_of(pagemap, pages[0]);
    const bool is_shared = frame && frame == frame_of(pagemap, pages[1]);
    for (int i = 0; i < 2; i++)
        if (pages[i] != MAP_FAILED)
            munmap(pages[i], 1);
    close(pagemap);
    return is_shared;
}
