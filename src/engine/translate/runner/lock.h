// One lock guards the cache and the map of the program's memory. No handler of the program's ever runs while
// it is held. A thread that asks for it gives up its addresses in the cache, since the holder may empty that.
#pragma once

void lock_take(void);
void lock_release(void);
