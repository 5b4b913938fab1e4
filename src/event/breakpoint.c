#include "event/breakpoint.h"

#include <ctype.h>
#include <linux/hw_breakpoint.h>
#include <linux/perf_event.h>
#include <string.h>

#include "base/text.h"
#include "event/encode.h"
#include "symbols/symbol.h"

static const char *access_letters(const struct event_syntax *syntax)
{
    if (syntax->form == FORM_CALLS)
        return "x";
    return syntax->access ? syntax->access : "rw";
}

static bool parse_access(const struct lookup *lookup, uint32_t *access)
{
    const char *letters = access_letters(lookup->syntax);
    *access = (strchr(letters, 'r') ? HW_BREAKPOINT_R : 0U) | (strchr(letters, 'w') ? HW_BREAKPOINT_W : 0U) |
              (strchr(letters, 'x') ? HW_BREAKPOINT_X : 0U);
    if ((size_t)__builtin_popcount(*access) != strlen(letters) || (*access & HW_BREAKPOINT_X && letters[1]))
        return fail(lookup->error, "a breakpoint's access is r, w, rw or x, not '%.20s'", letters);
    return true;
}

static bool watch_symbol(const struct lookup *lookup, struct event *event, struct attr *attr)
{
    struct resolver *resolver = lookup->resolver;
    const bool is_code = attr->breakpoint_access == HW_BREAKPOINT_X;
    struct symbol_site *site = arena_new(resolver->arena, struct symbol_site);
    if (event->modifiers.context & ~(unsigned)CONTEXT_USER) {
        error_set(lookup->error, "a symbol is counted in user space only");
        return remedy(lookup->error, "leave out the modifier");
    }
    if (resolver->no_symbols)
        return fail(lookup->error, "%s", resolver->no_symbols->cause);
    if (!symbol_locate(resolver->machine, resolver->scope, lookup->syntax->name, is_code, site,
                       lookup->error))
        return false;
    event->source = SOURCE_SYMBOL;
    event->symbol = site;
    if (is_code || lookup->syntax->length)
        return true;
    attr->config[BREAKPOINT_LENGTH] = site->size;
    if (site->size <= 8 && __builtin_popcountll(site->size) == 1)
        return true;
    error_set(lookup->error, "%s takes %ju bytes, and a breakpoint watches 1, 2, 4 or 8", site->name,
              (uintmax_t)site->size);
    return remedy(lookup->error, "to watch its first 8 bytes, write mem:%s/8", site->name);
}

bool breakpoint_resolve(const struct lookup *lookup)
{
    const struct event_syntax *syntax = lookup->syntax;
    struct event event = *lookup->blank;
    struct attr attr = {.type = PERF_TYPE_BREAKPOINT};
    if (!parse_access(lookup, &attr.breakpoint_access))
        return false;
    // x86 takes an execute breakpoint only at the length of a long; Arm rounds that to its instructions.
    const uint64_t usual_length =
        attr.breakpoint_access == HW_BREAKPOINT_X ? sizeof(long) : HW_BREAKPOINT_LEN_4;
    attr.config[BREAKPOINT_LENGTH] = syntax->length ? syntax->length : usual_length;
    if (syntax->form == FORM_BREAKPOINT && isdigit((unsigned char)syntax->name[0])) {
        if (!text_to_u64(syntax->name, &attr.config[BREAKPOINT_ADDRESS])) {
            error_set(lookup->error, "'%.40s' is not an address", syntax->name);
            return remedy(lookup->error, "write it in decimal, or as in mem:0x404040");
        }
    } else if (!watch_symbol(lookup, &event, &attr)) {
        return false;
    }
    if (!encode_fixed(lookup, &event, PMU_SOFTWARE, attr))
        return false;
    vec_push(lookup->resolver->arena, lookup->events, event);
    return true;
}
