#include "engine/sample/records.h"

#include <assert.h>
#include <linux/perf_event.h>
#include <string.h>
#include <sys/sysmacros.h>

#include "event/modifiers.h"

struct cursor {
    const unsigned char *at;
    size_t left;
    bool overran;
};

static void take(struct cursor *cursor, void *value, size_t size)
{
    cursor->overran |= size > cursor->left;
    if (cursor->overran)
        return;
    if (value)
        memcpy(value, cursor->at, size);
    cursor->at += size;
    cursor->left -= size;
}

static uint64_t take_word(struct cursor *cursor)
{
    uint64_t word = 0;
    take(cursor, &word, sizeof word);
    return word;
}

static_assert(sizeof(pid_t) == sizeof(uint32_t), "a record's ids are 32 bits wide");

// Ids come in pairs: a process and a thread, or a process and its parent.
static pid_t take_ids(struct cursor *cursor, pid_t *second)
{
    pid_t ids[2] = {0};
    take(cursor, ids, sizeof ids);
    if (second)
        *second = ids[1];
    return ids[0];
}

static unsigned context_of(uint16_t misc)
{
    static const unsigned contexts[PERF_RECORD_MISC_CPUMODE_MASK + 1] = {
        [PERF_RECORD_MISC_KERNEL] = CONTEXT_KERNEL,
        [PERF_RECORD_MISC_USER] = CONTEXT_USER,
        [PERF_RECORD_MISC_HYPERVISOR] = CONTEXT_HYPERVISOR,
        [PERF_RECORD_MISC_GUEST_KERNEL] = CONTEXT_KERNEL | CONTEXT_GUEST,
        [PERF_RECORD_MISC_GUEST_USER] = CONTEXT_USER | CONTEXT_GUEST,
    };
    return contexts[misc & PERF_RECORD_MISC_CPUMODE_MASK];
}

static void parse_sample(struct cursor *cursor, uint64_t sample_type, struct record *record)
{
    record->kind = RECORD_SAMPLE;
    record->address = take_word(cursor);
    record->pid = take_ids(cursor, NULL);
    record->time = take_word(cursor);
    record->period = sample_type & PERF_SAMPLE_PERIOD ? take_word(cursor) : 1;
    // The low half is the latency, whether or not the PMU fills the upper one.
    record->latency = sample_type & PERF_SAMPLE_WEIGHT ? (uint32_t)take_word(cursor) : 0;
}

static bool parse_mapping(struct cursor *cursor, struct record *record)
{
    record->kind = RECORD_MAPPING;
    record->pid = take_ids(cursor, NULL);
    record->address = take_word(cursor);
    record->length = take_word(cursor);
    record->offset = take_word(cursor);
    uint32_t device[2] = {0};
    take(cursor, device, sizeof device);
    record->device = makedev(device[0], device[1]);
    record->inode = take_word(cursor);
    take(cursor, NULL, 2 * sizeof(uint64_t)); // the inode's generation; protection and flags
    record->path = (const char *)cursor->at;
    return memchr(cursor->at, '\0', cursor->left) != NULL;
}

static bool parse_body(struct cursor *cursor, const struct perf_event_header *header, struct record *record)
{
    switch (header->type) {
    case PERF_RECORD_MMAP2:
        return parse_mapping(cursor, record);
    case PERF_RECORD_FORK:
        record->kind = RECORD_FORK;
        record->pid = take_ids(cursor, &record->parent);
        return record->pid != record->parent; // else it is only a thread
    case PERF_RECORD_COMM:
        record->kind = RECORD_EXEC;
        record->pid = take_ids(cursor, NULL);
        return header->misc & PERF_RECORD_MISC_COMM_EXEC;
    case PERF_RECORD_LOST:
        take_word(cursor); // the event's id
        __attribute__((fallthrough));
    case PERF_RECORD_LOST_SAMPLES:
        record->kind = RECORD_LOST;
        record->lost = take_word(cursor);
        return true;
    default:
        record->kind = RECORD_THROTTLE;
        return header->type == PERF_RECORD_THROTTLE;
    }
}

bool record_parse(const void *bytes, size_t size, uint64_t sample_type, struct record *record)
{
    struct cursor cursor = {.at = bytes, .left = size};
    struct perf_event_header header = {0};
    take(&cursor, &header, sizeof header);
    *record = (struct record){.context = context_of(header.misc)};
    if (header.type == PERF_RECORD_SAMPLE) {
        record->is_exact = header.misc & PERF_RECORD_MISC_EXACT_IP;
        parse_sample(&cursor, sample_type, record);
        return !cursor.overran;
    }
    // Every other record ends with the time.
    if (cursor.overran || cursor.left < sizeof record->time)
        return false;
    cursor.left -= sizeof record->time;
    memcpy(&record->time, cursor.at + cursor.left, sizeof record->time);
    if (!parse_body(&cursor, &header, record))
        return false;
    return !cursor.overran;
}
