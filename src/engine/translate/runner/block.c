#include "engine/translate/runner/block.h"

#include "engine/translate/runner/guest.h"
#include "engine/translate/runner/shared.h"
#include "engine/translate/runner/sites.h"

static void add(struct block *block, struct instruction instruction)
{
    block->span.starts |= UINT64_C(1) << (block->end - block->span.pc);
    block->span.ends_in_branch = instruction.kind != KIND_PLAIN && instruction.kind <= KIND_LAST_BRANCH;
    block->span.ends_in_syscall = instruction.kind == KIND_SYSCALL;
    block->instructions[block->count++] = instruction;
    block->end += instruction.length;
}

// A store in code that is checked may have changed the very next instruction.
static bool ends_block(const struct block *block, const struct instruction *instruction)
{
    return instruction->kind != KIND_PLAIN || (instruction->writes_memory && block->is_checked) ||
           (instruction->loads_stack_pointer && orders->has_window);
}

// Of the software interrupts, 3 is a breakpoint and 0x80 a 32-bit system call. The others fault.
static struct instruction decode_at(const struct block *block, uint64_t pc, size_t available)
{
    const uint8_t *bytes = block_bytes_at(block, pc);
    struct instruction instruction = decode(bytes, available);
    if (instruction.kind != KIND_INTERRUPT)
        return instruction;
    const uint8_t vector = bytes[instruction.length - 1];
    instruction.kind = vector == 3 ? KIND_BREAKPOINT : KIND_FAULT;
    if (vector == 0x80)
        instruction.kind = KIND_UNSUPPORTED;
    return instruction;
}

static bool read_across_pages(struct block *block, size_t in_first)
{
    const uint64_t pc = block->span.pc;
    block->next_page = pages_find(pc + in_first);
    if (!block->next_page || !guest_read(block->bytes + in_first, pc + in_first, LONGEST_INSTRUCTION)) {
        block->end = pc + in_first;
        return false;
    }
    block->is_checked |= !block->next_page->is_trusted;
    const struct instruction instruction = decode_at(block, pc, LONGEST_INSTRUCTION);
    block->refusal = instruction.kind;
    if (instruction.kind < KIND_INVALID)
        add(block, instruction);
    return true;
}

bool block_read(uint64_t pc, struct block *block)
{
    const size_t size = MIN(BLOCK_BYTES + LONGEST_INSTRUCTION + 1, PAGE - pc % PAGE);
    block->span = (struct span){.pc = pc};
    block->end = pc;
    block->count = 0;
    block->next_page = NULL;
    block->page = pages_find(pc);
    if (!block->page || !guest_read(block->bytes, pc, size))
        return false;
    block->is_checked = !block->page->is_trusted;
    const uint64_t limit = MIN(pc + MIN(BLOCK_BYTES, size), sites_next_after(pc));
    while (block->end < limit) {
        const struct instruction instruction = decode_at(block, block->end, pc + size - block->end);
        if (instruction.kind >= KIND_INVALID) {
            block->refusal = instruction.kind;
            break;
        }
        add(block, instruction);
        if (ends_block(block, &instruction))
            break;
    }
    return block->count || block->refusal != KIND_CUT_OFF || read_across_pages(block, size);
}
