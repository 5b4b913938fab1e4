#include "engine/translate/runner/counts.h"

#include "engine/translate/runner/cache.h"
#include "engine/translate/runner/lock.h"
#include "engine/translate/runner/regions.h"
#include "engine/translate/runner/shared.h"
#include "engine/translate/runner/sites.h"

// What is done with each amount that a span adds, given the slot of the thread that it goes to.
struct adder {
    void (*add)(const struct adder *adder, uint32_t slot, int8_t amount);
    void (*add_if_within)(const struct adder *adder, uint32_t slot); // 1, if the window is open
    enum reg reg;
    int64_t sign;
};

static int8_t length_of(const struct span *span)
{
    uint64_t count = 0;
    __asm__("popcnt %1, %0" : "=r"(count) : "r"(span->starts) : "cc"); // every CPU with CRC32 has it
    return (int8_t)count;
}

static uint32_t slot_of_total(uint32_t total, size_t lane)
{
    return (uint32_t)(RECORD_AT + offsetof(struct ledger_record, totals) +
                      total * sizeof(struct ledger_total) + lane % LEDGER_LANES * sizeof(uint64_t));
}

// Code that is in no file has no names, so all of its spans of one length are the same.
static uint32_t number_of_span(const struct span *span)
{
    const struct region *region = regions_find(span->pc);
    struct ledger_span shared = {.starts = UINT64_MAX >> (64 - length_of(span)),
                                 .ends_in_branch = span->ends_in_branch,
                                 .ends_in_syscall = span->ends_in_syscall};
    if (region && region->file) {
        shared.file = region->file;
        shared.offset = region->offset + (span->pc - region->start);
        shared.starts = span->starts;
    }
    return shared_span(shared);
}

static uint32_t slot_of_span(uint32_t number)
{
    return (uint32_t)(RECORD_AT + ledger_span_counters_at(orders->layout.total_count) +
                      number * sizeof(uint64_t));
}

// Blocks that are translated one after another tend to run so, and get different lanes.
static void add_to_totals(const struct adder *adder, const struct span *span)
{
    static size_t lane;
    lane++;
    adder->add(adder, slot_of_total(TOTAL_INSTRUCTIONS, lane), length_of(span));
    if (span->ends_in_branch && orders->counts_branches)
        adder->add(adder, slot_of_total(TOTAL_BRANCHES, lane), 1);
}

static void add_span(const struct adder *adder, const struct span *span)
{
    const uint32_t number = shared_has_spans() ? number_of_span(span) : 0;
    if (!number || orders->has_window)
        add_to_totals(adder, span);
    if (number && orders->has_window)
        adder->add_if_within(adder, slot_of_span(number));
    else if (number)
        adder->add(adder, slot_of_span(number), 1);
    for (const struct site *site = sites_at(span->pc); site; site = sites_next_at(site))
        if (site->kind <= SITE_REENTRY_IF_TAKEN)
            adder->add(adder, slot_of_total(site->total, 0), site->kind == SITE_COUNTED ? 1 : -1);
}

static void emit_with_flags(const struct adder *adder, uint32_t slot, int8_t amount)
{
    (void)adder;
    area_reserve(&cache_code, PAGE);
    emit_add(&cache_code, slot, amount);
}

static void emit_with_register(const struct adder *adder, uint32_t slot, int8_t amount)
{
    area_reserve(&cache_code, PAGE);
    emit_add_through(&cache_code, adder->reg, slot, amount);
}

// It changes neither the flags nor a register.
static void emit_if_within(const struct adder *adder, uint32_t slot)
{
    (void)adder;
    area_reserve(&cache_code, PAGE);
    emit_save(&cache_code, RAX, SLOT(saved_addends[0]));
    emit_save(&cache_code, RCX, SLOT(saved_addends[1]));
    emit_restore(&cache_code, RAX, slot);
    emit_restore(&cache_code, RCX, (uint32_t)(RECORD_AT + offsetof(struct ledger_record, is_within)));
    emit_sum(&cache_code, RAX, RCX);
    emit_save(&cache_code, RAX, slot);
    emit_restore(&cache_code, RAX, SLOT(saved_addends[0]));
    emit_restore(&cache_code, RCX, SLOT(saved_addends[1]));
}

void counts_emit(const struct span *span)
{
    add_span(&(struct adder){.add = emit_with_flags, .add_if_within = emit_if_within}, span);
}

void counts_emit_through(const struct span *span, enum reg reg)
{
    add_span(&(struct adder){.add = emit_with_register, .add_if_within = emit_if_within, .reg = reg}, span);
}

bool counts_has_reentry_if_taken(uint64_t pc)
{
    const struct site *site = sites_at(pc);
    while (site && site->kind != SITE_REENTRY_IF_TAKEN)
        site = sites_next_at(site);
    return site != NULL;
}

void counts_emit_not_taken(uint64_t pc)
{
    emit_save(&cache_code, RAX, SLOT(saved_scratch));
    for (const struct site *site = sites_at(pc); site; site = sites_next_at(site))
        if (site->kind == SITE_REENTRY_IF_TAKEN)
            emit_with_register(&(struct adder){.reg = RAX}, slot_of_total(site->total, 0), 1);
    emit_restore(&cache_code, RAX, SLOT(saved_scratch));
}

static void add_now(const struct adder *adder, uint32_t slot, int8_t amount)
{
    *(uint64_t *)pointer_to((uint64_t)thread_self() + slot) += (uint64_t)(adder->sign * amount);
}

static void add_now_if_within(const struct adder *adder, uint32_t slot)
{
    add_now(adder, slot, (int8_t)thread_record(thread_self())->is_within);
}

// Only a block's first instruction can be a site, so one that has run stays counted as a call.
void counts_settle_cut(struct thread *thread)
{
    struct span left = thread->cut;
    left.starts >>= thread->registers.pc - left.pc;
    left.pc = thread->registers.pc;
    if (thread->cut_was_counted || left.pc != thread->cut.pc) {
        lock_take();
        if (!thread->cut_was_counted)
            add_span(&(struct adder){.add = add_now, .add_if_within = add_now_if_within, .sign = 1},
                     &thread->cut);
        add_span(&(struct adder){.add = add_now, .add_if_within = add_now_if_within, .sign = -1}, &left);
        lock_release();
    }
    thread->cut.starts = 0;
}

void counts_step_back(struct thread *thread, uint8_t length, bool is_syscall)
{
    thread->registers.pc -= length;
    thread->cut = (struct span){.pc = thread->registers.pc, .starts = 1, .ends_in_syscall = is_syscall};
    thread->cut_was_counted = true;
    counts_settle_cut(thread);
}
