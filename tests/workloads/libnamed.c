// The library of `named`; built again as a plug-in, under other names.
#include "known.h"

STAYS_A_FUNCTION void LIBRARY_FUNCTION(volatile char *memory, long pages, long page_size)
{
    touch_pages(memory, pages, page_size);
}
