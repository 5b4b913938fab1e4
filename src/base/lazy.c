#include "base/lazy.h"

#include <dlfcn.h>
#include <stdio.h>

#include "base/error.h"

bool lazy_is_available(const char *library)
{
    return dlopen(library, RTLD_NOW) != NULL;
}

void *lazy_find(const char *library, const char *function)
{
    void *handle = dlopen(library, RTLD_NOW);
    void *found = handle ? dlsym(handle, function) : NULL;
    if (!found) {
        fprintf(stderr, "xstat: cannot load %s from %s: %s\n", function, library, dlerror());
        exit(EXIT_XSTAT_FAILED);
    }
    return found;
}
