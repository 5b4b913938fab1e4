// A link is a direct branch in the cache. At first it leads to a stub of its own, which leaves the cache;
// then it is patched to lead to its target's translation, and back again if that is dropped. Other threads
// may be running the branch meanwhile, so each patch is one store that lies within what a CPU fetches at
// once.
#pragma once

#include "engine/translate/runner/cache.h"

enum link_kind { LINK_JUMP, LINK_CONDITIONAL, LINK_CALL };

struct link {
    uint32_t distance; // where the branch's last four bytes lie
    uint32_t place;    // its target
    uint32_t previous; // among the links that lead there
    uint8_t kind, length;
    bool is_done;
    bool may_fall_through; // its block and its target are only ever dropped together
};

// Adds a branch to the cache's code. Only a conditional one has a condition.
void links_emit(enum link_kind kind, uint8_t condition, uint64_t target, bool may_fall_through);

// The link that an exit of EXIT_FIRST_LINK or more names.
struct link *links_of_exit(uint32_t exit);

// For a link whose target is about to be translated: if it can, makes the end of the cache's code run on into
// that in place of the branch.
void links_try_to_fall_through(struct link *link);

// Makes the link lead to its target, which has the entry that it needs.
void links_complete(struct link *link);

void links_undo(struct place *target);
bool links_are_nearly_full(void);
void links_give_back_room(void);
void links_reset(void);
