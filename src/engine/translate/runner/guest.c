#include "engine/translate/runner/guest.h"

#include "engine/translate/runner/entry.h"
#include "engine/translate/runner/pages.h"

bool guest_read(void *to, uint64_t from, size_t size)
{
    return entry_copy(to, pointer_to(from), size) == 0;
}

bool guest_write(uint64_t to, const void *from, size_t size)
{
    while (entry_copy(pointer_to(to), from, size))
        if (!pages_allow_writing(to, size))
            return entry_copy(pointer_to(to), from, size) == 0; // another thread may just have allowed it
    return true;
}

int guest_read_string(char *to, uint64_t from, size_t size)
{
    enum { STEP = 128 }; // divides a page, so no step reads past the string's last page
    for (size_t done = 0; done < size;) {
        const size_t step = MIN(STEP - (from + done) % STEP, size - done);
        if (!guest_read(to + done, from + done, step))
            return -EFAULT;
        for (const size_t end = done + step; done < end; done++)
            if (!to[done])
                return 0;
    }
    return -ENAMETOOLONG;
}
