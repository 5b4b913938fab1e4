#include "engine/translate/runner/decode.h"

#include <asm/prctl.h>

#include "engine/translate/runner/describe.h"
#include "engine/translate/runner/entry.h"
#include "engine/translate/runner/library.h"

enum { LONGEST_KEY = 7 };

struct memo {
    uint64_t key;
    struct instruction instruction;
};

static struct memo memos[4096];
static ZydisDecoder decoder;
static __typeof__(ZydisDecoderDecodeFull) *decode_full;
static bool can_swap_fs_directly;

static uint64_t swap_fs(uint64_t base)
{
    uint64_t old = 0;
    if (can_swap_fs_directly) {
        __asm__ volatile("rdfsbase %0; wrfsbase %1" : "=&r"(old) : "r"(base) : "memory");
        return old;
    }
    SYSTEM(arch_prctl, ARCH_GET_FS, &old);
    SYSTEM(arch_prctl, ARCH_SET_FS, base);
    return old;
}

// Zydis reads its stack protector's canary through FS, where the program may have nothing.
static void call_zydis(void (*function)(void *), void *argument)
{
    static const uint64_t thread_control_block[8];
    const uint64_t own = swap_fs((uint64_t)thread_control_block);
    entry_call_with_vectors(function, argument);
    swap_fs(own);
}

static void start_decoder(void *unused)
{
    (void)unused;
    __typeof__(ZydisDecoderInit) *start = library_find("ZydisDecoderInit");
    start(&decoder, ZYDIS_MACHINE_MODE_LONG_64, ZYDIS_STACK_WIDTH_64);
}

void decode_start(int ledger_fd, bool has_fs_instructions)
{
    can_swap_fs_directly = has_fs_instructions;
    library_load(ledger_fd, LEDGER_DECODER_AT);
    decode_full = library_find("ZydisDecoderDecodeFull");
    call_zydis(start_decoder, NULL);
}

static void run_decoder(void *argument)
{
    struct decoding *it = argument;
    it->status = decode_full(&decoder, it->bytes, it->available, &it->instruction, it->operands);
}

// The deciding bytes, with a 1 above them.
static uint64_t key_of(uint64_t word, size_t size)
{
    const uint64_t above = UINT64_C(1) << 8 * size;
    return (word & (above - 1)) | above;
}

static struct memo *memo_for(uint64_t key)
{
    return &memos[__builtin_ia32_crc32di(0, key) % LENGTH(memos)];
}

static __attribute__((noinline)) struct instruction decode_anew(const uint8_t *bytes, size_t available,
                                                                uint64_t word)
{
    struct decoding it;
    it.bytes = bytes;
    it.available = available;
    call_zydis(run_decoder, &it);
    const struct instruction instruction = describe(&it);
    if (!ZYAN_SUCCESS(it.status))
        return instruction;
    const ZydisDecodedInstructionRaw *raw = &it.instruction.raw;
    size_t deciding = raw->imm[0].size ? raw->imm[0].offset : it.instruction.length;
    if (raw->disp.size)
        deciding = raw->disp.offset;
    if (deciding <= LONGEST_KEY)
        *memo_for(key_of(word, deciding)) = (struct memo){key_of(word, deciding), instruction};
    return instruction;
}

// No instruction's deciding bytes are the start of another's, so the first match is the one. Nearly all that
// start with a REX prefix have three or more.
struct instruction decode(const uint8_t *bytes, size_t available)
{
    static const uint8_t usual_order[LONGEST_KEY] = {2, 1, 3, 4, 5, 6, 7},
                         after_rex[LONGEST_KEY] = {3, 4, 2, 5, 6, 7, 1};
    const uint8_t *order = (*bytes & 0xf0) == 0x40 ? after_rex : usual_order;
    uint64_t word = 0;
    memcpy(&word, bytes, sizeof word);
    for (size_t i = 0; i < LONGEST_KEY; i++) {
        const uint64_t key = key_of(word, order[i]);
        const struct memo *memo = memo_for(key);
        if (memo->key == key && memo->instruction.length <= available)
            return memo->instruction;
    }
    return decode_anew(bytes, available, word);
}
