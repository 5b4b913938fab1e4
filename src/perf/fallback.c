#include "perf/fallback.h"

#include <errno.h>

#include "event/builtin.h"

bool fallback_is_denial(int result)
{
    return result == -EACCES || result == -EPERM;
}

bool fallback_left_out_kernel(const struct encoding *encoding, const struct attr *attr)
{
    return attr->exclude & ~encoding->attr.exclude & EXCLUDE_KERNEL;
}

// Tries the forms that count the same thing.
static int open_equivalent(const struct fallback *fallback, struct attr *attr)
{
    int fd = fallback->open(fallback, attr);
    if ((fd == -ENOENT || fd == -EINVAL) && fallback->encoding->has_native && builtin_is_generic(attr)) {
        const unsigned exclude = attr->exclude;
        *attr = encoding_native_attr(fallback->encoding);
        attr->exclude = exclude;
        fd = fallback->open(fallback, attr);
    }
    // Some core PMUs know nothing of guests. A member's EINVAL is more likely about its group.
    if (fd == -EINVAL && fallback->opening->group_fd == NO_FD && attr->exclude & EXCLUDE_GUEST &&
        !(fallback->context & CONTEXT_HOST)) {
        attr->exclude &= ~(unsigned)EXCLUDE_GUEST;
        fd = fallback->open(fallback, attr);
    }
    return fd;
}

// Where the kernel's side is denied, user space is tried: to count it, or at least to learn the real
// obstacle.
int fallback_open(const struct fallback *fallback, struct attr *attr)
{
    const int fd = open_equivalent(fallback, attr);
    if (!fallback_is_denial(fd) || attr->exclude & EXCLUDE_KERNEL ||
        fallback->opening->place.task == ANY_TASK || !fallback->user_space_is_useful)
        return fd;
    struct attr user = *attr;
    user.exclude = (user.exclude & ~(unsigned)EXCLUDE_USER) | EXCLUDE_KERNEL | EXCLUDE_HV;
    const int user_fd = open_equivalent(fallback, &user);
    if (user_fd >= 0 && fallback->context & CONTEXT_PRIVILEGE) {
        sys_perf_close(user_fd);
        return fd;
    }
    *attr = user;
    return user_fd;
}
