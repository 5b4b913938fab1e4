#include "base/lazy.h"

#include <dlfcn.h>
#include <stddef.h>

bool lazy_is_available(const char *library)
{
    return dlopen(library, RTLD_NOW) != NULL;
}

void *lazy_find(const char *library, const char *function)
{
    return dlsym(dlopen(library, RTLD_NOW), function);
}
