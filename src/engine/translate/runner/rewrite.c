#include "engine/translate/runner/rewrite.h"

#include "engine/translate/runner/counts.h"
#include "engine/translate/runner/landings.h"
#include "engine/translate/runner/links.h"
#include "engine/translate/runner/marks.h"
#include "engine/translate/runner/shared.h"
#include "engine/translate/runner/vdso.h"

enum {
    MODRM_REGISTER = 0x38,
    MODRM_SIB = 4,
    MODRM_RIP = 5,
    MODRM_BASE_AND_32_BITS = 0x80,
    DISPLACEMENT_BYTES = 4
};

struct rewriter {
    const struct block *block;
    const struct instruction *instruction; // the one at hand
    const uint8_t *bytes;
    uint64_t pc;
    unsigned counted; // MARK_COUNTED, from the point where the block is counted
};

static struct area *const code = &cache_code;

static void mark(const struct rewriter *it, unsigned state)
{
    marks_add(it->pc, state | it->counted, RAX);
}

static uint64_t next_pc(const struct rewriter *it)
{
    return it->pc + it->instruction->length;
}

static int64_t read_signed(const uint8_t *bytes, size_t size)
{
    uint64_t word = 0;
    memcpy(&word, bytes, sizeof word);
    return (int64_t)(word << (64 - 8 * size)) >> (64 - 8 * size);
}

static int64_t immediate_of(const struct rewriter *it)
{
    const uint8_t size = it->instruction->immediate_size;
    return size ? read_signed(it->bytes + it->instruction->length - size, size) : 0;
}

static uint64_t branch_target(const struct rewriter *it)
{
    return next_pc(it) + (uint64_t)immediate_of(it);
}

static uint64_t rip_relative_target(const struct rewriter *it)
{
    const int64_t displacement = read_signed(it->bytes + it->instruction->modrm_at + 1, DISPLACEMENT_BYTES);
    const uint64_t target = vdso_redirect(it->pc, next_pc(it) + (uint64_t)displacement);
    return it->instruction->has_short_address ? (uint32_t)target : target;
}

// A copy of fixed size is quicker, and what it writes too much is overwritten.
static void copy_bytes(const uint8_t *bytes, size_t size)
{
    emit_bytes(code, bytes, LONGEST_INSTRUCTION + 1);
    code->next -= LONGEST_INSTRUCTION + 1 - size;
}

// The instruction with another address in place of its rip-relative one. `mode` is the ModRM byte's part.
static void copy_with_address(const struct rewriter *it, uint8_t mode, uint64_t displacement)
{
    const size_t modrm_at = it->instruction->modrm_at, rest_at = modrm_at + 1 + DISPLACEMENT_BYTES;
    copy_bytes(it->bytes, modrm_at);
    EMIT(code, (it->bytes[modrm_at] & MODRM_REGISTER) | mode);
    if (mode == MODRM_SIB)
        EMIT(code, 0x25); // a SIB byte with no base and no index
    emit_32(code, displacement);
    copy_bytes(it->bytes + rest_at, it->instruction->length - rest_at);
}

static void copy_rip_relative(const struct rewriter *it)
{
    const struct instruction *instruction = it->instruction;
    const uint64_t target = rip_relative_target(it);
    const uint64_t distance = target - ((uint64_t)code->next + instruction->length);
    if (fits_32_bits((int64_t)distance) && !instruction->has_short_address) {
        copy_with_address(it, MODRM_RIP, distance);
    } else if (fits_32_bits((int64_t)target) && !instruction->extends_index &&
               instruction->length < LONGEST_INSTRUCTION) {
        copy_with_address(it, MODRM_SIB, target);
    } else if (instruction->is_wide_lea && instruction->overwritten != RSP) {
        emit_constant(code, instruction->overwritten, target);
    } else {
        emit_save(code, instruction->unused, SLOT(saved_scratch));
        emit_constant(code, instruction->unused, target);
        marks_add(it->pc, it->counted, instruction->unused);
        copy_with_address(it, MODRM_BASE_AND_32_BITS | instruction->unused % 8, 0);
        emit_restore(code, instruction->unused, SLOT(saved_scratch));
    }
}

static void copy(const struct rewriter *it)
{
    if (it->instruction->is_rip_relative)
        copy_rip_relative(it);
    else
        copy_bytes(it->bytes, it->instruction->length);
}

static bool borrows_rcx(const struct instruction *instruction)
{
    return instruction->kind == KIND_RETURN || instruction->kind == KIND_INDIRECT_JUMP;
}

// The cheapest place to count is just before an instruction that sets all flags: there one `add` will do. If
// that instruction may fault, the handler must see the old flags, so it must be one that can be tried first.
// Next best is a register that is about to be overwritten.
static size_t choose_counting_point(const struct block *block)
{
    size_t best = 0, best_rank = 0;
    for (size_t i = 0; i < block->count; i++) {
        const struct instruction *instruction = &block->instructions[i];
        size_t rank = instruction->overwritten != RSP || borrows_rcx(instruction);
        if (instruction->sets_all_flags && !instruction->may_fault)
            return i;
        if (instruction->only_sets_flags)
            rank = 2;
        if (rank > best_rank)
            best = i, best_rank = rank;
    }
    return best;
}

static void count_here(struct rewriter *it)
{
    const struct instruction *instruction = it->instruction;
    const struct span *span = &it->block->span;
    const bool flags_are_free =
        instruction->only_sets_flags || (instruction->sets_all_flags && !instruction->may_fault);
    if (borrows_rcx(instruction))
        return; // it counts through rcx, once that is saved
    if (flags_are_free && instruction->may_fault)
        copy(it);
    it->counted = MARK_COUNTED;
    if (flags_are_free) {
        counts_emit(span);
        if (instruction->may_fault)
            mark(it, 0);
    } else if (instruction->overwritten != RSP) {
        counts_emit_through(span, instruction->overwritten);
    } else {
        emit_save(code, RAX, SLOT(saved_scratch));
        counts_emit_through(span, RAX);
        emit_restore(code, RAX, SLOT(saved_scratch));
        mark(it, MARK_CLEAN);
    }
}

static void count_through_rcx(struct rewriter *it)
{
    if (!it->counted)
        counts_emit_through(&it->block->span, RCX);
    it->counted = MARK_COUNTED;
}

static void link_to(const struct rewriter *it, enum link_kind kind, uint64_t target)
{
    const bool may_fall_through = kind != LINK_CALL && block_lives_with(it->block, target);
    links_emit(kind, it->instruction->condition, target, may_fall_through);
}

static void rewrite_conditional(const struct rewriter *it)
{
    if (counts_has_reentry_if_taken(it->pc)) {
        links_emit(LINK_CONDITIONAL, it->instruction->condition, branch_target(it), false);
        counts_emit_not_taken(it->pc);
    } else {
        link_to(it, LINK_CONDITIONAL, branch_target(it));
    }
    link_to(it, LINK_JUMP, next_pc(it));
}

// The copy skips a short jump to the branch that is not taken.
static void rewrite_loop(const struct rewriter *it)
{
    copy_bytes(it->bytes, it->instruction->length - 1U);
    EMIT(code, 2, 0xeb, 0);
    uint8_t *taken = code->next;
    links_emit(LINK_JUMP, 0, branch_target(it), false);
    taken[-1] = (uint8_t)(code->next - taken);
    if (counts_has_reentry_if_taken(it->pc))
        counts_emit_not_taken(it->pc);
    link_to(it, LINK_JUMP, next_pc(it));
}

static void load_target(const struct rewriter *it)
{
    const struct instruction *instruction = it->instruction;
    const uint8_t *operand = it->bytes + instruction->modrm_at;
    emit_save(code, RCX, SLOT(saved_rcx));
    emit_save(code, R11, SLOT(saved_r11));
    if (instruction->is_rip_relative)
        emit_constant(code, R11, rip_relative_target(it));
    mark(it, MARK_SAVED_RCX | MARK_SAVED_R11);
    if (instruction->uses_fs)
        EMIT(code, 0x64);
    if (instruction->has_short_address)
        EMIT(code, 0x67);
    if (instruction->is_rip_relative) {
        EMIT(code, 0x4d, 0x8b, 0x1b); // mov r11, [r11]
        return;
    }
    // mov r11, the operand
    EMIT(code, (uint8_t)(0x4c | instruction->extends_index << 1 | instruction->extends_base), 0x8b,
         (uint8_t)((*operand & ~MODRM_REGISTER) | R11 % 8 << 3));
    copy_bytes(operand + 1, (size_t)(instruction->length - instruction->modrm_at - 1));
}

static void push_constant(uint64_t value)
{
    if (fits_32_bits((int64_t)value)) {
        EMIT(code, 0x68);
        emit_32(code, value);
        return;
    }
    uint64_t *constant = area_take(&cache_pool, sizeof value);
    *constant = value;
    EMIT(code, 0xff, 0x35); // push [rip + distance]
    emit_distance(code, constant);
}

// The program's return address goes where it belongs. The real call that follows is for the CPU's predictor
// alone, and the callee's entry pops what it pushes. Blocks that overlap share one translation of their call,
// since a return can be predicted to only one landing.
static enum sequel rewrite_call(const struct rewriter *it)
{
    struct place *after = cache_place(next_pc(it));
    const bool can_be_shared = block_lives_with(it->block, after->pc);
    if (can_be_shared && after->call && after->call_length == it->instruction->length) {
        emit_jump(code, cache_address(after->call));
        return SEQUEL_NONE;
    }
    if (can_be_shared) {
        after->call = cache_offset(code->next);
        after->call_length = it->instruction->length;
        pages_add_member(it->block->page, after);
    }
    const bool is_direct = it->instruction->kind == KIND_CALL;
    const unsigned saved = is_direct ? 0 : MARK_SAVED_RCX | MARK_SAVED_R11;
    if (!is_direct) {
        load_target(it);
        mark(it, saved);
    }
    push_constant(after->pc);
    if (!is_direct)
        landings_emit_call();
    mark(it, saved | MARK_PUSHED);
    if (is_direct)
        link_to(it, LINK_CALL, branch_target(it));
    else
        EMIT(code, 0xff, 0xd1); // call rcx
    return SEQUEL_LANDING;
}

// One that pops arguments too moves its return address over them, and so returns as any other.
static void rewrite_return(struct rewriter *it)
{
    const uint16_t popped = (uint16_t)immediate_of(it);
    emit_save(code, RCX, SLOT(saved_rcx));
    count_through_rcx(it);
    if (popped) {
        emit_save(code, R11, SLOT(saved_r11));
        mark(it, MARK_SAVED_RCX);
        EMIT(code, 0x41, 0x5b); // pop r11
        emit_move_stack(code, popped);
        landings_emit_jump();
        return;
    }
    mark(it, MARK_SAVED_RCX);
    landings_emit_return_slot();
    mark(it, MARK_SAVED_RCX);
    landings_emit_return();
}

static enum exit exit_after(const struct instruction *instruction)
{
    static const uint8_t exits[] = {
        [KIND_PLAIN] = EXIT_STACK_LOADED, [KIND_IRET] = EXIT_IRET,     [KIND_SYSCALL] = EXIT_SYSCALL,
        [KIND_CPUID] = EXIT_CPUID,        [KIND_XGETBV] = EXIT_XGETBV, [KIND_BREAKPOINT] = EXIT_BREAKPOINT};
    if (instruction->restores_stack_pointer)
        return EXIT_STACK_RESTORED;
    if (instruction->kind == KIND_BREAKPOINT && instruction->length > 1)
        return EXIT_LONG_BREAKPOINT;
    return exits[instruction->kind];
}

static enum sequel rewrite_last(struct rewriter *it)
{
    switch (it->instruction->kind) {
    case KIND_PLAIN:
        if (!it->instruction->loads_stack_pointer || !orders->has_window) {
            copy(it);
            return SEQUEL_NEXT;
        }
        emit_save(code, RSP, SLOT(stack_before));
        mark(it, MARK_CLEAN);
        copy(it);
        break;
    case KIND_FAULT:
        copy(it);
        links_emit(LINK_JUMP, 0, next_pc(it), false);
        return SEQUEL_NONE;
    case KIND_XBEGIN: // a transaction may always abort
        EMIT(code, 0xb8, 0, 0, 0, 0);
        link_to(it, LINK_JUMP, branch_target(it));
        return SEQUEL_NONE;
    case KIND_JUMP:
        link_to(it, LINK_JUMP, branch_target(it));
        return SEQUEL_NONE;
    case KIND_JUMP_IF:
        rewrite_conditional(it);
        return SEQUEL_NONE;
    case KIND_LOOP:
        rewrite_loop(it);
        return SEQUEL_NONE;
    case KIND_CALL:
    case KIND_INDIRECT_CALL:
        return rewrite_call(it);
    case KIND_INDIRECT_JUMP:
        load_target(it);
        count_through_rcx(it);
        landings_emit_jump();
        return SEQUEL_NONE;
    case KIND_RETURN:
        rewrite_return(it);
        return SEQUEL_NONE;
    case KIND_XGETBV: // it runs, so that it faults where it should, and the runner trims its answer
        copy(it);
        emit_leave_at(code, EXIT_XGETBV, next_pc(it));
        return SEQUEL_NONE;
    default:
        break;
    }
    emit_leave_at(code, exit_after(it->instruction), next_pc(it));
    return SEQUEL_NONE;
}

static void restore_after_check(struct area *area)
{
    EMIT(area, 0x04, 0x7f, 0x9e); // add al, 127, which restores the overflow flag; sahf
    emit_restore(area, RAX, SLOT(saved_scratch));
    emit_restore(area, RCX, SLOT(saved_rcx));
}

// Compares the block's code with what it was translated from, and counts the block while the flags are saved.
static void check_and_count(struct rewriter *it)
{
    const struct block *block = it->block;
    const size_t size = block->end - block->span.pc;
    area_reserve(&cache_pool, PAGE);
    const uint8_t *recheck = cache_pool.next;
    restore_after_check(&cache_pool);
    emit_leave_at(&cache_pool, EXIT_RECHECK, block->span.pc);
    area_take(&cache_pool, -area_used(&cache_pool) % sizeof(uint64_t));

    mark(it, MARK_CLEAN);
    emit_save(code, RAX, SLOT(saved_scratch));
    emit_save(code, RCX, SLOT(saved_rcx));
    EMIT(code, 0x9f, 0x0f, 0x90, 0xc0); // lahf; seto al
    if (block->page->can_be_guarded && !block->page->is_guarded) {
        emit_constant(code, RCX, (uint64_t)&block->page->checks_to_wait);
        EMIT(code, 0xff, 0x09); // dec dword [rcx]
        emit_jump_if(code, CONDITION_SIGN, recheck);
    }
    emit_constant(code, RCX, block->span.pc);
    for (size_t offset = 0, step = 0; offset < size; offset += step) {
        // Aligned, since a program may have that checked.
        step = (block->span.pc + offset) % sizeof(uint32_t) || size - offset < sizeof(uint32_t)
                   ? 1
                   : sizeof(uint32_t);
        EMIT(code, step == 1 ? 0x80 : 0x81, 0x79, (uint8_t)offset); // cmp [rcx + offset], what it was
        copy_bytes(block->bytes + offset, step);
        emit_jump_if(code, CONDITION_NOT_EQUAL, recheck);
    }
    counts_emit(&block->span);
    restore_after_check(code);
    it->counted = MARK_COUNTED;
}

enum sequel rewrite_block(const struct block *block)
{
    struct rewriter it = {block, block->instructions, block->bytes, block->span.pc, 0};
    marks_begin_block(&block->span);
    if (block->is_checked)
        check_and_count(&it);
    const struct instruction *counting_point = block->instructions + choose_counting_point(block);
    for (;; it.instruction++) {
        mark(&it, MARK_CLEAN);
        if (it.instruction == counting_point && !it.counted)
            count_here(&it);
        if (it.instruction == block->instructions + block->count - 1)
            return rewrite_last(&it);
        copy(&it);
        it.pc += it.instruction->length;
        it.bytes += it.instruction->length;
    }
}
