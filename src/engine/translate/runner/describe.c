#include "engine/translate/runner/describe.h"

// REGISTER_COUNT unless it is a general register of 32 or 64 bits.
static enum reg whole_register(ZydisRegister name)
{
    if (name >= ZYDIS_REGISTER_EAX && name <= ZYDIS_REGISTER_R15D)
        return (enum reg)(name - ZYDIS_REGISTER_EAX);
    if (name >= ZYDIS_REGISTER_RAX && name <= ZYDIS_REGISTER_R15)
        return (enum reg)(name - ZYDIS_REGISTER_RAX);
    return REGISTER_COUNT;
}

static enum reg register_in(const ZydisDecodedOperand *operand)
{
    return operand->type == ZYDIS_OPERAND_TYPE_REGISTER ? whole_register(operand->reg.value) : REGISTER_COUNT;
}

static bool accesses_memory(const ZydisDecodedOperand *operand)
{
    return operand->type == ZYDIS_OPERAND_TYPE_MEMORY && operand->mem.type != ZYDIS_MEMOP_TYPE_AGEN;
}

static enum instruction_kind kind_of_branch(const ZydisDecodedInstruction *it)
{
    const bool is_direct = it->raw.imm[0].is_relative;
    // A 16-bit branch differs between vendors, and a far one may leave 64-bit mode.
    const bool is_narrow = it->attributes & ZYDIS_ATTRIB_HAS_OPERANDSIZE && !it->raw.rex.W;
    if (is_narrow || it->meta.branch_type == ZYDIS_BRANCH_TYPE_FAR)
        return KIND_UNSUPPORTED;
    if (it->mnemonic == ZYDIS_MNEMONIC_RET)
        return KIND_RETURN;
    if (it->mnemonic == ZYDIS_MNEMONIC_CALL)
        return is_direct ? KIND_CALL : KIND_INDIRECT_CALL;
    if (it->mnemonic == ZYDIS_MNEMONIC_JMP)
        return is_direct ? KIND_JUMP : KIND_INDIRECT_JUMP;
    return it->opcode >= 0xe0 ? KIND_LOOP : KIND_JUMP_IF;
}

static bool touches_gs(const struct decoding *it)
{
    const ZydisDecodedOperand *first = &it->operands[0];
    for (size_t i = 0; i < it->instruction.operand_count; i++)
        if (accesses_memory(&it->operands[i]) && it->operands[i].mem.segment == ZYDIS_REGISTER_GS)
            return it->instruction.mnemonic != ZYDIS_MNEMONIC_NOP;
    return it->instruction.operand_count && first->type == ZYDIS_OPERAND_TYPE_REGISTER &&
           first->reg.value == ZYDIS_REGISTER_GS && first->actions & ZYDIS_OPERAND_ACTION_MASK_WRITE;
}

static enum instruction_kind kind_of(const struct decoding *it)
{
    if (touches_gs(it))
        return KIND_USES_GS;
    switch (it->instruction.mnemonic) {
    case ZYDIS_MNEMONIC_SYSCALL:
        return KIND_SYSCALL;
    case ZYDIS_MNEMONIC_CPUID:
        return KIND_CPUID;
    case ZYDIS_MNEMONIC_XGETBV:
        return KIND_XGETBV;
    case ZYDIS_MNEMONIC_XBEGIN:
        return KIND_XBEGIN;
    case ZYDIS_MNEMONIC_INT3:
        return KIND_BREAKPOINT;
    case ZYDIS_MNEMONIC_INT:
        return KIND_INTERRUPT;
    case ZYDIS_MNEMONIC_IRETQ:
        return KIND_IRET;
    case ZYDIS_MNEMONIC_UD0:
    case ZYDIS_MNEMONIC_UD1:
    case ZYDIS_MNEMONIC_UD2:
    case ZYDIS_MNEMONIC_HLT:
        return KIND_FAULT;
    case ZYDIS_MNEMONIC_RDGSBASE:
    case ZYDIS_MNEMONIC_WRGSBASE:
    case ZYDIS_MNEMONIC_LGS:
        return KIND_USES_GS;
    case ZYDIS_MNEMONIC_INT1:
    case ZYDIS_MNEMONIC_IRET:
    case ZYDIS_MNEMONIC_IRETD:
    case ZYDIS_MNEMONIC_SYSENTER:
    case ZYDIS_MNEMONIC_ENCLU:
    case ZYDIS_MNEMONIC_UIRET:
        return KIND_UNSUPPORTED;
    default:
        return it->instruction.meta.branch_type == ZYDIS_BRANCH_TYPE_NONE ? KIND_PLAIN
                                                                          : kind_of_branch(&it->instruction);
    }
}

static void describe_flags(const struct decoding *it, struct instruction *instruction)
{
    instruction->may_fault = accesses_memory(&it->operands[0]) || accesses_memory(&it->operands[1]);
    switch (it->instruction.mnemonic) {
    case ZYDIS_MNEMONIC_COMISD:
    case ZYDIS_MNEMONIC_COMISS:
    case ZYDIS_MNEMONIC_UCOMISD:
    case ZYDIS_MNEMONIC_UCOMISS:
    case ZYDIS_MNEMONIC_VCOMISD:
    case ZYDIS_MNEMONIC_VCOMISS:
    case ZYDIS_MNEMONIC_VUCOMISD:
    case ZYDIS_MNEMONIC_VUCOMISS:
        instruction->may_fault = true;
        __attribute__((fallthrough));
    case ZYDIS_MNEMONIC_CMP:
    case ZYDIS_MNEMONIC_TEST:
        instruction->only_sets_flags = true;
        __attribute__((fallthrough));
    case ZYDIS_MNEMONIC_ADD:
    case ZYDIS_MNEMONIC_AND:
    case ZYDIS_MNEMONIC_NEG:
    case ZYDIS_MNEMONIC_OR:
    case ZYDIS_MNEMONIC_SUB:
    case ZYDIS_MNEMONIC_XOR:
        instruction->sets_all_flags = true;
        break;
    default:
        break;
    }
}

static void describe_move(const struct decoding *it, struct instruction *instruction)
{
    const ZydisMnemonic mnemonic = it->instruction.mnemonic;
    const ZydisDecodedOperand *from = &it->operands[1];
    const enum reg target = register_in(&it->operands[0]);
    const bool is_lea = mnemonic == ZYDIS_MNEMONIC_LEA;
    const enum reg source = is_lea ? whole_register(from->mem.base) : register_in(from);
    instruction->is_wide_lea = is_lea && it->instruction.operand_width == 64;
    if (mnemonic == ZYDIS_MNEMONIC_XCHG || mnemonic == ZYDIS_MNEMONIC_POP)
        instruction->loads_stack_pointer =
            target == RSP || (mnemonic == ZYDIS_MNEMONIC_XCHG && source == RSP);
    if ((!is_lea && mnemonic != ZYDIS_MNEMONIC_MOV) || target == REGISTER_COUNT)
        return;
    instruction->loads_stack_pointer = target == RSP && source != RSP && source != RBP;
    const bool is_simple = is_lea ? whole_register(from->mem.index) != target
                                  : source != REGISTER_COUNT || from->type == ZYDIS_OPERAND_TYPE_IMMEDIATE;
    if (is_simple && source != target && !instruction->has_short_address)
        instruction->overwritten = (uint8_t)target;
}

// No instruction with a ModRM operand in memory uses rbp, rsi or rdi without naming it, and it names at most
// two. Some prefixes store their bits inverted.
static void describe_address(const ZydisDecodedInstruction *it, struct instruction *instruction)
{
    unsigned x = it->raw.rex.X, b = it->raw.rex.B, second = it->raw.modrm.reg;
    if (it->encoding == ZYDIS_INSTRUCTION_ENCODING_VEX)
        x = !it->raw.vex.X, b = !it->raw.vex.B, second = ~it->raw.vex.vvvv & 7U;
    else if (it->encoding == ZYDIS_INSTRUCTION_ENCODING_EVEX)
        x = !it->raw.evex.X, b = !it->raw.evex.B, second = ~it->raw.evex.vvvv & 7U;
    else if (it->encoding == ZYDIS_INSTRUCTION_ENCODING_XOP)
        x = !it->raw.xop.X, b = !it->raw.xop.B, second = ~it->raw.xop.vvvv & 7U;
    unsigned unused = RDI;
    while (unused == it->raw.modrm.reg || unused == second)
        unused--;
    instruction->modrm_at = it->raw.modrm.offset;
    instruction->is_rip_relative = it->raw.modrm.mod == 0 && it->raw.modrm.rm == RBP && it->raw.disp.size;
    instruction->extends_index = x != 0;
    instruction->extends_base = b != 0;
    instruction->unused = (uint8_t)(unused + (b ? R8 : 0));
}

static struct instruction describe_valid(const struct decoding *it)
{
    const ZydisDecodedInstruction *decoded = &it->instruction;
    struct instruction instruction = {
        .length = decoded->length,
        .kind = (uint8_t)kind_of(it),
        .immediate_size = decoded->raw.imm[0].size / 8 & 0xfU,
        .condition = decoded->opcode & 0xfU,
        .overwritten = RSP,
        .uses_fs = (decoded->attributes & ZYDIS_ATTRIB_HAS_SEGMENT_FS) != 0,
        .has_short_address = decoded->address_width == 32,
    };
    if (decoded->attributes & ZYDIS_ATTRIB_HAS_MODRM)
        describe_address(decoded, &instruction);
    describe_flags(it, &instruction);
    describe_move(it, &instruction);
    instruction.restores_stack_pointer =
        instruction.loads_stack_pointer &&
        (accesses_memory(&it->operands[0]) || accesses_memory(&it->operands[1]));
    for (size_t i = 0; i < decoded->operand_count; i++)
        if (accesses_memory(&it->operands[i]) && it->operands[i].actions & ZYDIS_OPERAND_ACTION_MASK_WRITE)
            instruction.writes_memory = true;
    return instruction;
}

// New instructions come behind these bytes, so one that Zydis does not know may be valid on this CPU.
static bool may_be_newer(const uint8_t *bytes)
{
    enum { VEX_3 = 0xc4, VEX_2 = 0xc5, EVEX = 0x62, REX_2 = 0xd5 };
    return *bytes == VEX_3 || *bytes == VEX_2 || *bytes == EVEX || *bytes == REX_2;
}

struct instruction describe(const struct decoding *it)
{
    if (ZYAN_SUCCESS(it->status))
        return describe_valid(it);
    if (it->status == ZYDIS_STATUS_NO_MORE_DATA)
        return (struct instruction){.kind = KIND_CUT_OFF};
    if (it->status == ZYDIS_STATUS_INSTRUCTION_TOO_LONG)
        return (struct instruction){.kind = KIND_TOO_LONG};
    return (struct instruction){.kind = may_be_newer(it->bytes) ? KIND_UNSUPPORTED : KIND_INVALID};
}
