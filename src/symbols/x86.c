#include "symbols/x86.h"

#include <stdio.h>

#include "base/lazy.h"

#if defined(__x86_64__)

const char *x86_library(void)
{
    static char name[sizeof "libZydis.so.65535.65535"];
    snprintf(name, sizeof name, "libZydis.so.%u.%u", ZYDIS_VERSION_MAJOR(ZYDIS_VERSION),
             ZYDIS_VERSION_MINOR(ZYDIS_VERSION));
    return name;
}

bool x86_decode(const uint8_t *code, size_t size, ZydisDecodedInstruction *instruction)
{
    ZydisDecoder decoder;
    LAZY(x86_library(), ZydisDecoderInit)(&decoder, ZYDIS_MACHINE_MODE_LONG_64, ZYDIS_STACK_WIDTH_64);
    return ZYAN_SUCCESS(
        LAZY(x86_library(), ZydisDecoderDecodeInstruction)(&decoder, NULL, code, size, instruction));
}

#endif
