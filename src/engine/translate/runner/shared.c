#include "engine/translate/runner/shared.h"

#include <sys/mman.h>
#include <sys/resource.h>

#include "engine/translate/runner/failure.h"
#include "engine/translate/runner/layout.h"

#define GOLDEN_RATIO UINT64_C(0x9e3779b97f4a7c15)

const struct orders *orders;
struct ledger *ledger;
char program_path[PATH_MAX];

static struct ledger_spans *spans;
static uint32_t span_counters; // that this process may use
static struct stat image_file;

static void *map_part(uint64_t address, size_t size, int protection, int fd, uint64_t offset)
{
    const int flags = MAP_FIXED | (protection & PROT_WRITE ? MAP_SHARED : MAP_PRIVATE);
    if (SYSTEM(mmap, address, size, protection, flags, fd, offset) < 0) {
        const uint32_t fault = FAULT_NO_ADDRESS_SPACE;
        if (!ledger)
            SYSTEM(pwrite64, fd, &fault, sizeof fault, offsetof(struct ledger, fault));
        failure_stop(fault, "", 0);
    }
    SYSTEM(madvise, address, size, MADV_DONTDUMP);
    return pointer_to(address);
}

static bool must_save_address_space(void)
{
    struct rlimit limit = {RLIM_INFINITY, RLIM_INFINITY};
    SYSTEM(prlimit64, 0, RLIMIT_AS, NULL, &limit);
    return orders->can_drop_profile && limit.rlim_cur != RLIM_INFINITY;
}

void shared_open(int image_fd, int ledger_fd)
{
    SYSTEM(fstat, image_fd, &image_file);
    ledger = map_part(DATA(DATA_LEDGER), sizeof *ledger, PROT_READ | PROT_WRITE, ledger_fd, 0);
    orders =
        map_part(DATA(DATA_ORDERS), IMAGE_DECODER_AT - IMAGE_ORDERS_AT, PROT_READ, image_fd, IMAGE_ORDERS_AT);
    if (!orders->has_profile)
        return;
    if (must_save_address_space()) {
        ledger->profile_gap = GAP_ADDRESS_SPACE;
        return;
    }
    spans = map_part(DATA(DATA_LEDGER) + LEDGER_SPANS_AT, sizeof *spans, PROT_READ | PROT_WRITE, ledger_fd,
                     LEDGER_SPANS_AT);
    span_counters = LEDGER_SPANS;
}

// Code that has been translated goes on using its counters.
bool shared_drop_spans(void)
{
    if (!spans || !must_save_address_space())
        return false;
    const uint64_t count = LOAD(spans->count);
    span_counters = (uint32_t)MIN(count + 1, (uint64_t)LEDGER_SPANS);
    ledger->profile_gap = GAP_ADDRESS_SPACE;
    SYSTEM(munmap, spans, sizeof *spans);
    spans = NULL;
    return true;
}

bool shared_has_spans(void)
{
    return spans != NULL;
}

uint64_t shared_record_bytes(void)
{
    return round_up(ledger_span_counters_at(orders->layout.total_count) + span_counters * sizeof(uint64_t),
                    PAGE);
}

bool shared_is_image(const struct stat *file)
{
    return file->st_dev == image_file.st_dev && file->st_ino == image_file.st_ino;
}

void shared_read_path(int fd, char *buffer, size_t size)
{
    const struct fd_link link = fd_link_of(fd);
    const int64_t length = SYSTEM(readlink, link.path, buffer, size);
    buffer[length > 0 && (size_t)length < size ? length : 0] = '\0';
}

// Two processes may each add the same file, which does no harm.
uint16_t shared_file(int fd, const struct stat *file)
{
    enum { MOST_PROBES = 256 };
    const uint64_t changed_ns = (uint64_t)file->st_ctim.tv_sec * 1000000000 + (uint64_t)file->st_ctim.tv_nsec;
    const uint64_t first = (file->st_ino ^ changed_ns) * GOLDEN_RATIO >> 32;
    for (uint64_t i = first; i < first + MOST_PROBES; i++) {
        const uint16_t number = (uint16_t)(1 + i % (LEDGER_FILES - 1));
        struct ledger_file *entry = &ledger->files[number];
        if (REPLACE(entry->state, FILE_FREE, FILE_CLAIMED)) {
            entry->device = file->st_dev;
            entry->inode = file->st_ino;
            entry->changed_ns = changed_ns;
            shared_read_path(fd, entry->path, sizeof entry->path);
            STORE(entry->state, FILE_READY);
        }
        if (LOAD(entry->state) == FILE_READY && entry->device == file->st_dev &&
            entry->inode == file->st_ino && entry->changed_ns == changed_ns)
            return number;
    }
    return 0;
}

void shared_name_program(int fd)
{
    shared_read_path(fd, program_path, sizeof program_path);
}

static bool is_same_span(const struct ledger_span *a, const struct ledger_span *b)
{
    return a->offset == b->offset && a->starts == b->starts && a->file == b->file &&
           a->ends_in_branch == b->ends_in_branch && a->ends_in_syscall == b->ends_in_syscall;
}

uint32_t shared_span(struct ledger_span span)
{
    const uint64_t key = span.file ? span.offset / 8 + span.file * (GOLDEN_RATIO >> 32) : span.starts;
    uint32_t *bucket = &spans->buckets[key % LEDGER_SPAN_BUCKETS];
    for (uint32_t i = LOAD(*bucket); i && i < LEDGER_SPANS; i = LOAD(spans->items[i].next))
        if (is_same_span(&spans->items[i], &span))
            return i;
    uint32_t number = LOAD(spans->count);
    if (number < LEDGER_SPANS)
        number = __atomic_add_fetch(&spans->count, 1, __ATOMIC_RELAXED);
    if (number >= LEDGER_SPANS) {
        ledger->profile_gap = GAP_SPANS;
        return 0;
    }
    do {
        span.next = LOAD(*bucket);
        spans->items[number] = span;
    } while (!REPLACE(*bucket, span.next, number));
    return number;
}

uint32_t shared_claim_record(void)
{
    const uint32_t first = orders->divides_tasks ? LOAD(ledger->records_used) : 0;
    for (uint32_t i = first; i < orders->layout.record_capacity; i++) {
        if (ledger->is_owned[i] || !REPLACE(ledger->is_owned[i], 0, 1))
            continue;
        for (uint32_t used; (used = LOAD(ledger->records_used)) <= i;)
            REPLACE(ledger->records_used, used, i + 1);
        return i;
    }
    failure_stop(FAULT_UNSUPPORTED, "had more threads than the engine can count", 0);
}

void shared_release_record(uint32_t record)
{
    if (!orders->divides_tasks)
        STORE(ledger->is_owned[record], 0);
}
