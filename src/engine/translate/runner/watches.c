#include "engine/translate/runner/watches.h"

#include "engine/translate/runner/failure.h"
#include "engine/translate/runner/guest.h"
#include "engine/translate/runner/landings.h"
#include "engine/translate/runner/lock.h"

enum { SLOTS = 1 << 16 };

#define SUSPECT (UINT64_C(1) << 63)
#define SLOTS_AT DATA(DATA_WATCHES)

static size_t count; // the slots are mapped when the first is needed

// The slot that has the address, or the free one where it would go.
static uint64_t *slot_for(uint64_t address)
{
    uint64_t *slots = pointer_to(SLOTS_AT);
    size_t i = __builtin_ia32_crc32di(0, address) % SLOTS;
    while (LOAD(slots[i]) && (slots[i] & ~SUSPECT) != address)
        i = (i + 1) % SLOTS;
    return &slots[i];
}

bool watches_have(uint64_t address)
{
    return LOAD(count) && LOAD(*slot_for(address));
}

static void add(uint64_t address)
{
    if (!count)
        area_map(SLOTS_AT, SLOTS * sizeof(uint64_t), PROT_READ | PROT_WRITE, 0);
    if (count > SLOTS / 2)
        failure_stop(FAULT_UNSUPPORTED, "called the function from more places than the engine can watch", 0);
    struct place *place = cache_find(address);
    if (place)
        landings_drop_for_return(place);
    STORE(*slot_for(address), address);
    STORE(count, count + 1);
}

// A function that is entered by a jump, as a coroutine's is, may have anything there.
struct open_call watches_add_call(const struct thread *thread)
{
    struct open_call call = {.frame = thread->registers.general[RSP], .function = thread->registers.pc};
    guest_read(&call.returns_to, call.frame, sizeof call.returns_to);
    if (!call.returns_to || call.returns_to & SUSPECT || watches_have(call.returns_to))
        return call;
    lock_take();
    if (!watches_have(call.returns_to))
        add(call.returns_to);
    lock_release();
    return call;
}

void watches_suspect(uint64_t address)
{
    if (watches_have(address))
        STORE(*slot_for(address), address | SUSPECT);
}

bool watches_are_suspect(uint64_t address)
{
    return (LOAD(*slot_for(address)) & SUSPECT) != 0;
}
