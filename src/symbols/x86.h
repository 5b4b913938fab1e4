// Decodes instructions of x86-64 with Zydis, which is loaded on first use. Other hosts go without.
#pragma once

#if defined(__x86_64__)
#include <Zydis/Zydis.h>
#include <stdbool.h>
#include <stdint.h>

const char *x86_library(void); // its soname
bool x86_decode(const uint8_t *code, size_t size, ZydisDecodedInstruction *instruction);
#endif
