#include "engine/translate/ledger_make.h"

#include <Zydis/Zydis.h>
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <link.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/sendfile.h>
#include <sys/stat.h>
#include <unistd.h>

#ifndef MFD_EXEC
#define MFD_EXEC 0x10U
#endif

// With fewer, even a short shell script would run out.
enum { FEWEST_RECORDS = 8 };

extern const char runner_image[], runner_image_end[];

const char *ledger_find_decoder(struct arena *arena, struct error *error)
{
    const unsigned major = ZYDIS_VERSION_MAJOR(ZYDIS_VERSION), minor = ZYDIS_VERSION_MINOR(ZYDIS_VERSION);
    void *library = dlopen(arena_printf(arena, "libZydis.so.%u.%u", major, minor), RTLD_LAZY);
    const struct link_map *map = NULL;
    if (library && dlinfo(library, RTLD_DI_LINKMAP, &map) == 0)
        return arena_strdup(arena, map->l_name);
    error_set(error, "--simulate needs the Zydis library: %s", dlerror());
    error_set_remedy(error, "install it: sudo apt-get install libzydis%u.%u; or use --simulate=valgrind",
                     major, minor);
    return NULL;
}

bool ledger_fail_no_executable_memory(struct error *error)
{
    error_set(error, "this system forbids executable memory, which the builtin engine needs");
    return remedy(error, "use --simulate=valgrind");
}

static uint64_t whole_pages(uint64_t bytes)
{
    return (bytes + LEDGER_PAGE - 1) / LEDGER_PAGE * LEDGER_PAGE;
}

static struct ledger_layout lay_out(const struct ledger_request *request)
{
    const uint32_t site_count = (uint32_t)request->sites.count, total_count = TOTAL_FIRST_CALLS + site_count;
    const uint64_t spans = request->has_profile ? sizeof(struct ledger_spans) : 0;
    const uint64_t span_counters = request->has_profile ? LEDGER_SPANS * sizeof(uint64_t) : 0;
    return (struct ledger_layout){
        .fd = -1,
        .site_count = site_count,
        .total_count = total_count,
        .record_capacity = LEDGER_RECORDS,
        .records_at = whole_pages(LEDGER_SPANS_AT + spans),
        .record_bytes = whole_pages(ledger_span_counters_at(total_count) + span_counters),
    };
}

static uint64_t size_with(const struct ledger_layout *layout, uint64_t records)
{
    return layout->records_at + records * layout->record_bytes;
}

// The limit holds for anonymous files too, and going past it raises SIGXFSZ.
static bool fit_size_limit(struct ledger_layout *layout, struct error *error)
{
    struct rlimit limit;
    if (getrlimit(RLIMIT_FSIZE, &limit) < 0 || limit.rlim_cur >= size_with(layout, layout->record_capacity))
        return true;
    const uint64_t least = size_with(layout, FEWEST_RECORDS);
    if (limit.rlim_cur < least) {
        error_set(error,
                  "the builtin engine keeps its counts in a sparse file of at least %ju KiB, but the limit "
                  "on a file's size is %ju KiB",
                  (uintmax_t)least / 1024, (uintmax_t)limit.rlim_cur / 1024);
        return remedy(error, "raise it with ulimit -f, or use --simulate=valgrind");
    }
    layout->record_capacity = (uint32_t)((limit.rlim_cur - layout->records_at) / layout->record_bytes);
    return true;
}

static bool create_file(struct ledger_layout *layout, struct error *error)
{
    layout->fd = memfd_create(LEDGER_FILE_NAME, MFD_CLOEXEC | MFD_EXEC);
    // Before Linux 6.3 the flag is unknown, and every such file is executable.
    if (layout->fd < 0 && errno == EINVAL)
        layout->fd = memfd_create(LEDGER_FILE_NAME, MFD_CLOEXEC);
    if (layout->fd < 0 && (errno == EACCES || errno == EPERM))
        return ledger_fail_no_executable_memory(error);
    if (layout->fd >= 0 && ftruncate(layout->fd, (off_t)size_with(layout, layout->record_capacity)) == 0)
        return true;
    error_set(error, "cannot make the builtin engine's shared memory: %m");
    return remedy(error, "use --simulate=valgrind");
}

static bool write_at(int fd, const void *bytes, size_t size, off_t at)
{
    for (size_t done = 0; done < size;) {
        const ssize_t written = pwrite(fd, (const char *)bytes + done, size - done, at + (off_t)done);
        if (written <= 0)
            return false;
        done += (size_t)written;
    }
    return true;
}

static bool copy_open_decoder(int from, int to)
{
    struct stat file;
    if (fstat(from, &file) < 0 || lseek(to, LEDGER_DECODER_AT, SEEK_SET) < 0)
        return false;
    if (file.st_size > LEDGER_AT - LEDGER_DECODER_AT) {
        errno = EFBIG;
        return false;
    }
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

// Through a mapping, because the struct is too large for the stack and almost all of it stays unwritten.
static bool write_ledger(const struct ledger_request *request, const struct ledger_layout *layout)
{
    struct ledger *ledger =
        mmap(NULL, sizeof *ledger, PROT_READ | PROT_WRITE, MAP_SHARED, layout->fd, LEDGER_AT);
    if (ledger == MAP_FAILED)
        return false;
    ledger->counts_branches = request->counts_branches;
    ledger->has_window = request->has_window;
    ledger->has_profile = request->has_profile;
    ledger->is_deterministic = request->is_deterministic;
    ledger->total_count = layout->total_count;
    ledger->site_count = layout->site_count;
    ledger->record_capacity = layout->record_capacity;
    ledger->records_at = layout->records_at;
    ledger->record_bytes = layout->record_bytes;
    ledger->features = request->features;
    ledger->state_bytes = request->state_bytes;
    for (size_t i = 0; i < request->sites.count; i++)
        ledger->sites[i] = request->sites.items[i];
    munmap(ledger, sizeof *ledger);
    return true;
}

bool ledger_make(const struct ledger_request *request, struct ledger_layout *layout, struct error *error)
{
    const size_t runner_bytes = (uintptr_t)runner_image_end - (uintptr_t)runner_image;
    *layout = lay_out(request);
    if (runner_bytes > LEDGER_DECODER_AT)
        return fail(error, "this build's runner is too large for its place");
    if (request->sites.count > LEDGER_SITES)
        return fail(error, "the builtin engine counts the calls of at most %d functions", LEDGER_SITES);
    if (!fit_size_limit(layout, error) || !create_file(layout, error))
        return false;
    if (!write_at(layout->fd, runner_image, runner_bytes, 0) || !write_ledger(request, layout))
        return fail(error, "cannot fill the builtin engine's shared memory: %m");
    return copy_decoder(request->decoder, layout->fd, error);
}
