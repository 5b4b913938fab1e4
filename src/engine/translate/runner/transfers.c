#include "engine/translate/runner/transfers.h"

#include "engine/translate/runner/counts.h"

enum { READS = 1, WRITES = 2 };

static const uint8_t directions[] = {
    [SYS_read] = READS,      [SYS_pread64] = READS,           [SYS_readv] = READS,
    [SYS_preadv] = READS,    [SYS_preadv2] = READS,           [SYS_write] = WRITES,
    [SYS_pwrite64] = WRITES, [SYS_writev] = WRITES,           [SYS_pwritev] = WRITES,
    [SYS_pwritev2] = WRITES, [SYS_sendfile] = READS | WRITES, [SYS_copy_file_range] = READS | WRITES,
};

void transfers_count(struct thread *thread, uint64_t number, int64_t result)
{
    if (result <= 0 || number >= LENGTH(directions))
        return;
    if (directions[number] & READS)
        counts_add(thread, TOTAL_READ_BYTES, result);
    if (directions[number] & WRITES)
        counts_add(thread, TOTAL_WRITTEN_BYTES, result);
}
