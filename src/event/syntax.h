// The event grammar: text to a flat list of events, in which a group's members share a number. It knows no
// names and no machine. Offsets into the text are kept, so that later errors can point at their place.
#pragma once

#include "event/modifiers.h"

enum { EVENT_TEXT_MAX = 4096, EVENTS_MAX = 65536 };

struct term {
    const char *key;
    const char *value; // NULL for a bare key
    size_t key_at, value_at;
};

typedef VEC(struct term) term_vec;

enum event_form {
    FORM_NAME,       // NAME, NAME/terms/, PMU/terms/, SYS:TRACEPOINT
    FORM_BREAKPOINT, // mem:NAME[/LENGTH][:ACCESS], where NAME is an address or a symbol
    FORM_CALLS,      // calls:NAME
};

struct event_syntax {
    const char *input; // the whole list; the offsets are into it
    const char *text;  // this event as typed
    const char *stem;  // the same without its modifiers
    enum event_form form;
    const char *name;
    size_t name_at;
    bool has_terms;
    term_vec terms;
    unsigned length;    // of a breakpoint, or 0
    const char *access; // of a breakpoint, or NULL
    struct modifiers modifiers;
    size_t group; // counts from 0 within the list; NO_INDEX for none
    const char *group_name;
};

typedef VEC(struct event_syntax) event_syntax_vec;

bool syntax_parse(struct arena *arena, const char *input, event_syntax_vec *events, struct error *error);

// Whether the text starts as sdt_PROVIDER:NAME does.
bool syntax_is_usdt(const char *text);

// Parses what stands between the slashes, as in a sysfs alias.
bool syntax_parse_terms(struct arena *arena, const char *input, term_vec *terms, struct error *error);

// The first term without a value, as in tool/smt_on,name=smt/, or "". `rest` is the event without that term.
const char *syntax_take_bare_term(struct arena *arena, const struct event_syntax *event,
                                  struct event_syntax *rest);
