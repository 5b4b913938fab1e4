// The features of the one CPU that every simulated command sees: those of x86-64-v3, with AES and carry-less
// multiplication. Instructions run on the real CPU, so a feature that it lacks is left out, and counts from
// such a machine are not comparable with others.
#pragma once

#include <cpuid.h>
#include <stdint.h>

// Raise it with any change to the engine that moves a count, so that old baselines are not compared.
#define MODEL_VERSION "1"

struct model_features {
    uint32_t basic;      // leaf 1, ECX
    uint32_t structured; // leaf 7, EBX
    uint32_t extended;   // leaf 0x80000001, ECX
};

// Without ERMS, glibc copies in loops and not with one `rep movsb`, so a larger copy shows in the count.
#define MODEL_FEATURES                                                                                       \
    ((struct model_features){bit_SSE3 | bit_PCLMUL | bit_SSSE3 | bit_FMA | bit_CMPXCHG16B | bit_SSE4_1 |     \
                                 bit_SSE4_2 | bit_MOVBE | bit_POPCNT | bit_AES | bit_XSAVE | bit_OSXSAVE |   \
                                 bit_AVX | bit_F16C,                                                         \
                             bit_BMI | bit_AVX2 | bit_BMI2, bit_LAHF_LM | bit_LZCNT})

// Those of the model's features that this machine has. CPUID is slow in a virtual machine, so xstat asks
// once, and the runners read the answer in the ledger.
static inline struct model_features model_features_here(void)
{
    unsigned basic = 0, structured = 0, extended = 0, unused = 0;
    __get_cpuid(1, &unused, &unused, &basic, &unused);
    __get_cpuid_count(7, 0, &unused, &structured, &unused, &unused);
    __get_cpuid(0x80000001, &unused, &unused, &extended, &unused);
    const struct model_features model = MODEL_FEATURES;
    return (struct model_features){basic & model.basic, structured & model.structured,
                                   extended & model.extended};
}

// The size of the real CPU's XSAVE area, which the model must not understate.
static inline uint32_t model_state_bytes_here(void)
{
    unsigned bytes = 0, unused = 0;
    __get_cpuid_count(0xd, 0, &unused, &bytes, &unused, &unused);
    return bytes;
}
