#include "engine/valgrind/audit.h"

#include <fcntl.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/param.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/map.h"

// The dumps that end at one count of blocks, by their trigger, and those that start there.
struct joint {
    size_t ends[TRIGGER_KINDS], starts;
};

struct joints {
    struct arena arena;
    struct map index;
    VEC(struct joint) all;
};

enum { ANY_PROCESS = 0 };

static struct joint *joint_at(struct joints *joints, int pid, uint64_t blocks)
{
    const uint64_t key[] = {(uint64_t)pid, blocks};
    const size_t index = map_intern(&joints->arena, &joints->index, key, sizeof key, joints->all.count);
    if (index == joints->all.count)
        vec_push(&joints->arena, &joints->all, {.starts = 0});
    return &joints->all.items[index];
}

// An exec failed if its own process went on from there. Another may be at the same count by chance.
static size_t count_saved_execs(const dump_range_vec *ranges)
{
    struct joints joints = {0};
    vec_each (range, ranges) {
        joint_at(&joints, range->pid, range->start)->starts++;
        joint_at(&joints, range->pid, range->end)->ends[range->trigger]++;
    }
    size_t saved = 0;
    vec_each (joint, &joints.all)
        saved += joint->ends[TRIGGER_EXEC] - MIN(joint->starts, joint->ends[TRIGGER_EXEC]);
    arena_free(&joints.arena);
    return saved;
}

// After a dump, its process goes on from there, unless it execs; after a fork's, the child does too. The C
// library's clone makes a process only inside posix_spawn.
static const char *find_gap(struct joints *joints, const dump_range_vec *ranges, size_t processes,
                            size_t execs)
{
    size_t exits = 0;
    bool is_doubled = false;
    vec_each (range, ranges) {
        joint_at(joints, ANY_PROCESS, range->start)->starts++;
        joint_at(joints, ANY_PROCESS, range->end)->ends[range->trigger]++;
        exits += range->trigger == TRIGGER_EXIT;
    }
    vec_each (range, ranges)
        if (range->trigger == TRIGGER_CLONE &&
            joint_at(joints, ANY_PROCESS, range->start)->ends[TRIGGER_FORK])
            joint_at(joints, ANY_PROCESS, range->end)->ends[TRIGGER_OTHER]++;
    joint_at(joints, ANY_PROCESS, 0)->ends[TRIGGER_OTHER] += 1 + execs;
    vec_each (joint, &joints->all) {
        const size_t *ends = joint->ends;
        is_doubled |= joint->starts >
                      2 * ends[TRIGGER_FORK] + ends[TRIGGER_CLONE] + ends[TRIGGER_EXEC] + ends[TRIGGER_OTHER];
    }
    if (exits != processes)
        return "Valgrind left no counts for a process that was killed, outlived the command, or ran natively";
    if (count_saved_execs(ranges) != execs)
        return "a program called exec where Valgrind could not save its counts first, as stripped static and "
               "Go programs do";
    if (is_doubled)
        return "a program forked where Valgrind could not save its counts first, so they would be counted "
               "twice";
    return NULL;
}

const char *audit_gap(const dump_range_vec *ranges, size_t processes, size_t execs)
{
    struct joints joints = {0};
    const char *gap = find_gap(&joints, ranges, processes, execs);
    arena_free(&joints.arena);
    return gap;
}

// A client request is a fixed run of instructions that do nothing, after its number has been stored. The
// numbers of callgrind's start with the letters C and T. See <valgrind/valgrind.h> and
// <valgrind/callgrind.h>.
enum { REQUEST_BASE = 'C' << 24 | 'T' << 16, LAST_REQUEST = REQUEST_BASE + 5, NEARBY = 256 };

#if defined(__x86_64__)
#define PREAMBLE "\x48\xc1\xc7\x03\x48\xc1\xc7\x0d"
#elif defined(__aarch64__)
#define PREAMBLE "\x8c\x0d\xcc\x93\x8c\x35\xcc\x93"
#else
#define PREAMBLE "\x00\x18\x00\x78\x00\x68\x00\x78"
#endif

// The number itself, or Arm's MOVK or POWER's LIS of its upper half.
static bool loads_request(uint32_t word)
{
    return (word > REQUEST_BASE && word <= LAST_REQUEST) || (word & 0x7fffffe0) == 0x72a86a80 ||
           (word & 0xfc1fffff) == 0x3c004354;
}

static bool has_request(const char *bytes, size_t size)
{
    const char *end = bytes + size, *first = memmem(bytes, size, PREAMBLE, sizeof PREAMBLE - 1);
    uint32_t word = 0;
    uint64_t constant = 0;
    for (const char *at = first; at;
         at = memmem(at + 1, (size_t)(end - at - 1), PREAMBLE, sizeof PREAMBLE - 1)) {
        for (const char *near = at - MIN(at - bytes, NEARBY); near < at; near++) {
            memcpy(&word, near, sizeof word);
            if (loads_request(word))
                return true;
        }
    }
    // A compiler may also copy the number from its constants.
    for (size_t at = 0; first && at + sizeof constant <= size; at += sizeof constant) {
        memcpy(&constant, bytes + at, sizeof constant);
        if (constant > REQUEST_BASE && constant <= LAST_REQUEST)
            return true;
    }
    return false;
}

bool audit_is_steered_by(const char *path)
{
    struct stat file;
    const int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (fd < 0)
        return false;
    void *bytes =
        fstat(fd, &file) == 0 ? mmap(NULL, (size_t)file.st_size, PROT_READ, MAP_PRIVATE, fd, 0) : MAP_FAILED;
    close(fd);
    if (bytes == MAP_FAILED)
        return false;
    const bool found = has_request(bytes, (size_t)file.st_size);
    munmap(bytes, (size_t)file.st_size);
    return found;
}
