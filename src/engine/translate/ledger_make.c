#include "engine/translate/ledger_make.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

// With fewer, even a short shell script would run out.
enum { FEWEST_RECORDS = 8 };

static uint64_t whole_pages(uint64_t bytes)
{
    return (bytes + LEDGER_PAGE - 1) / LEDGER_PAGE * LEDGER_PAGE;
}

static struct ledger_layout lay_out(uint32_t function_count, bool has_profile)
{
    const uint32_t total_count = TOTAL_FIRST_CALLS + function_count;
    const uint64_t spans = has_profile ? sizeof(struct ledger_spans) : 0;
    const uint64_t span_counters = has_profile ? LEDGER_SPANS * sizeof(uint64_t) : 0;
    return (struct ledger_layout){
        .fd = -1,
        .function_count = function_count,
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

bool ledger_has_room_for_profile(size_t function_count)
{
    const struct ledger_layout layout = lay_out((uint32_t)function_count, true);
    struct rlimit limit;
    return getrlimit(RLIMIT_FSIZE, &limit) < 0 ||
           limit.rlim_cur >= size_with(&layout, layout.record_capacity);
}

// A process that cut the file short would crash the others.
bool ledger_make(size_t function_count, bool has_profile, struct ledger_layout *layout, struct error *error)
{
    *layout = lay_out((uint32_t)function_count, has_profile);
    if (function_count > MOST_FUNCTIONS)
        return fail(error, "the builtin engine counts the calls of at most %d functions", MOST_FUNCTIONS);
    if (!fit_size_limit(layout, error))
        return false;
    layout->fd = memfd_create("xstat-ledger", MFD_CLOEXEC | MFD_ALLOW_SEALING);
    if (layout->fd >= 0 && ftruncate(layout->fd, (off_t)size_with(layout, layout->record_capacity)) == 0 &&
        fchmod(layout->fd, S_IRUSR | S_IWUSR) == 0 &&
        fcntl(layout->fd, F_ADD_SEALS, F_SEAL_SHRINK | F_SEAL_GROW | F_SEAL_SEAL) == 0)
        return true;
    error_set(error, "cannot make the builtin engine's shared memory: %m");
    return remedy(error, "use --simulate=valgrind");
}
