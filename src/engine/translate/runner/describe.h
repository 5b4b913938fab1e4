// Turns what Zydis says of an instruction into the little that translation needs.
#pragma once

#include <Zydis/Zydis.h>

#include "engine/translate/runner/decode.h"

struct decoding {
    const uint8_t *bytes;
    size_t available;
    ZyanStatus status;
    ZydisDecodedInstruction instruction;
    ZydisDecodedOperand operands[ZYDIS_MAX_OPERAND_COUNT];
};

struct instruction describe(const struct decoding *it);
