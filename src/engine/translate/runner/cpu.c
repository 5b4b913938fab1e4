#include "engine/translate/runner/cpu.h"

#include "engine/translate/runner/shared.h"

enum {
    HIGHEST_LEAF = 0xd,
    HASWELL = 0x306c3,
    LINE_BYTES = 64,
    X87_SSE_AND_AVX = 7,
    AVX_STATE_AT = 576,
    AVX_STATE_BYTES = 256,
    STATE_BYTES_WITH_AVX_512 = 2696, // and with protection keys
};

#define EXTENDED 0x80000000U

struct answer {
    uint32_t eax, ebx, ecx, edx;
};

static struct answer describe_cache(uint32_t index)
{
    enum { DATA = 1, INSTRUCTIONS, UNIFIED, NEEDS_NO_SETUP = 1 << 8 };
    static const struct {
        uint32_t kind, level, kibibytes, ways;
    } caches[] = {{DATA, 1, 32, 8}, {INSTRUCTIONS, 1, 32, 8}, {UNIFIED, 2, 256, 8}, {UNIFIED, 3, 8192, 16}};
    if (index >= LENGTH(caches))
        return (struct answer){0};
    const uint32_t ways = caches[index].ways, sets = caches[index].kibibytes * 1024 / ways / LINE_BYTES;
    return (struct answer){caches[index].kind | caches[index].level << 5 | NEEDS_NO_SETUP,
                           (ways - 1) << 22 | (LINE_BYTES - 1), sets - 1, 0};
}

// XSAVE runs on the real CPU, and writes as much as that has.
static struct answer describe_state(uint32_t index)
{
    const uint32_t bytes = MAX(orders->state_bytes, STATE_BYTES_WITH_AVX_512);
    if (index == 0)
        return (struct answer){X87_SSE_AND_AVX, bytes, bytes, 0};
    return index == 2 ? (struct answer){AVX_STATE_BYTES, AVX_STATE_AT, 0, 0} : (struct answer){0};
}

static struct answer part_of_name(uint32_t index)
{
    static const char name[3 * sizeof(struct answer)] = "xstat's model of an x86-64-v3 CPU";
    struct answer answer;
    memcpy(&answer, name + index * sizeof answer, sizeof answer);
    return answer;
}

static struct answer answer_to(uint32_t leaf, uint32_t index)
{
    enum { SEE_LEAF_4 = 0xff01, SYSCALL = 1 << 11, NO_EXECUTE = 1 << 20, RDTSCP = 1 << 27 };
    switch (leaf) {
    case 0:
        return (struct answer){HIGHEST_LEAF, signature_INTEL_ebx, signature_INTEL_ecx, signature_INTEL_edx};
    case 1:
        return (struct answer){HASWELL, 1 << 16 | LINE_BYTES / 8 << 8, orders->features.basic,
                               CPU_OLD_FEATURES};
    case 2:
        return (struct answer){.eax = SEE_LEAF_4};
    case 4:
        return describe_cache(index);
    case 7:
        return (struct answer){.ebx = index ? 0 : orders->features.structured};
    case 0xd:
        return describe_state(index);
    case EXTENDED:
        return (struct answer){.eax = EXTENDED + 8};
    case EXTENDED + 1:
        return (struct answer){.ecx = orders->features.extended,
                               .edx = SYSCALL | NO_EXECUTE | RDTSCP | bit_LM};
    case EXTENDED + 2:
    case EXTENDED + 3:
    case EXTENDED + 4:
        return part_of_name(leaf - (EXTENDED + 2));
    case EXTENDED + 6: // the second-level cache again: KiB, a code for 8 ways, and the line
        return (struct answer){.ecx = 256 << 16 | 6 << 12 | LINE_BYTES};
    case EXTENDED + 8: // the bits of virtual and physical addresses
        return (struct answer){.eax = 48 << 8 | 46};
    default:
        return (struct answer){0};
    }
}

void cpu_identify(struct registers *registers)
{
    uint64_t *general = registers->general;
    const struct answer answer = answer_to((uint32_t)general[RAX], (uint32_t)general[RCX]);
    general[RAX] = answer.eax;
    general[RBX] = answer.ebx;
    general[RCX] = answer.ecx;
    general[RDX] = answer.edx;
}

void cpu_trim_state_components(struct registers *registers)
{
    registers->general[RAX] &= X87_SSE_AND_AVX;
    registers->general[RDX] = 0;
}
