#include "event/syntax.h"

#include <ctype.h>
#include <string.h>

#include "base/text.h"

#define LETTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ"
#define WORD LETTERS "0123456789_.-"
#define NAME WORD ":*?[]!=+"

struct parser {
    struct arena *arena;
    const char *input;
    size_t at;
    struct error *error;
};

static char peek(const struct parser *parser)
{
    return parser->input[parser->at];
}

static bool accept(struct parser *parser, char wanted)
{
    const bool found = peek(parser) == wanted;
    parser->at += found;
    return found;
}

static size_t span(const struct parser *parser, const char *characters)
{
    return strspn(parser->input + parser->at, characters);
}

static void skip_space(struct parser *parser)
{
    parser->at += span(parser, WHITESPACE);
}

static const char *take(struct parser *parser, size_t length)
{
    parser->at += length;
    return arena_strndup(parser->arena, parser->input + parser->at - length, length);
}

static bool here(const struct parser *parser)
{
    return point_at(parser->error, parser->input, parser->at);
}

static bool expected(const struct parser *parser, const char *what)
{
    const char found = peek(parser);
    if (isgraph((unsigned char)found)) {
        error_set(parser->error, "expected %s, found '%c'", what, found);
        return here(parser);
    }
    error_set(parser->error, "expected %s%s", what, found ? "" : " at the end");
    return here(parser);
}

static bool parse_value(struct parser *parser, struct term *term)
{
    const bool quoted = accept(parser, '\'');
    term->value_at = parser->at;
    const size_t length = strcspn(parser->input + parser->at, quoted ? "'" : ",/{}" WHITESPACE);
    if (!length)
        return expected(parser, "a value");
    term->value = take(parser, length);
    if (quoted && !accept(parser, '\''))
        return expected(parser, "a closing quote");
    return true;
}

static bool parse_terms(struct parser *parser, char end, term_vec *terms)
{
    skip_space(parser);
    if (peek(parser) == end)
        return true;
    do {
        skip_space(parser);
        struct term term = {.key_at = parser->at, .value_at = parser->at};
        if (!span(parser, WORD))
            return expected(parser, "a term, as in event=0x3c");
        term.key = take(parser, span(parser, WORD));
        skip_space(parser);
        if (accept(parser, '=')) {
            skip_space(parser);
            if (!parse_value(parser, &term))
                return false;
        }
        vec_push(parser->arena, terms, term);
        skip_space(parser);
    } while (accept(parser, ','));
    if (peek(parser) != end)
        return expected(parser, end ? "',' or a closing '/'" : "','");
    return true;
}

static bool parse_modifiers(struct parser *parser, struct modifiers *modifiers)
{
    const size_t length = span(parser, LETTERS);
    parser->at += length;
    return modifiers_parse(parser->input, parser->at - length, length, modifiers, parser->error);
}

// Where a name's last part starts if that part can only be modifiers; else the name's length.
static size_t length_before_modifiers(const char *name, size_t length)
{
    const char *colon = memrchr(name, ':', length);
    if (!colon || colon == name || colon[-1] == ':')
        return length;
    const size_t before = (size_t)(colon - name);
    return before + 1 + strspn(colon + 1, MODIFIER_LETTERS) >= length ? before : length;
}

static bool parse_name(struct parser *parser, struct event_syntax *event)
{
    const char *start = parser->input + parser->at;
    const size_t length = span(parser, NAME);
    if (!length || *start == ':')
        return expected(parser, "an event name");
    event->name = take(parser, start[length] == '/' ? length : length_before_modifiers(start, length));
    return true;
}

// A C++ or Rust name may hold commas, spaces and colons inside its brackets, and "::" anywhere.
static size_t symbol_length(const char *symbol, bool stops_at_slash)
{
    bool in_path = false;
    size_t depth = 0, length = 0;
    for (; symbol[length]; length++) {
        const char c = symbol[length];
        if (c == ':' && symbol[length + 1] == ':')
            length++;
        else if (c == '(' || c == '<')
            depth++;
        else if ((c == ')' || c == '>') && depth)
            depth--;
        else if (!depth && (strchr(",:{}", c) || (c == '/' && stops_at_slash && !in_path)))
            break;
        in_path |= c == '@';
    }
    while (length && isspace((unsigned char)symbol[length - 1]))
        length--;
    return length;
}

static bool parse_symbol(struct parser *parser, struct event_syntax *event, const char *what)
{
    event->name_at = parser->at;
    const size_t length = symbol_length(parser->input + parser->at, event->form == FORM_BREAKPOINT);
    event->name = take(parser, length);
    if (!length)
        return expected(parser, what);
    return true;
}

static bool parse_breakpoint(struct parser *parser, struct event_syntax *event)
{
    if (!parse_symbol(parser, event, "an address or a variable's name"))
        return false;
    if (peek(parser) == '/' && isdigit((unsigned char)parser->input[parser->at + 1])) {
        parser->at++;
        if (span(parser, "0123456789") != 1 || !span(parser, "1248")) {
            error_set(parser->error, "a breakpoint's length is 1, 2, 4 or 8");
            return here(parser);
        }
        event->length = (unsigned)(parser->input[parser->at++] - '0');
    }
    const size_t letters = peek(parser) == ':' ? strspn(parser->input + parser->at + 1, "rwx") : 0;
    if (letters) {
        parser->at++;
        event->access = take(parser, letters);
    }
    return true;
}

bool syntax_is_usdt(const char *text)
{
    return text_starts_with(text, "sdt_") && text[strspn(text, WORD "*?[]!")] == ':';
}

// What follows the first colon is the probe's name, even if it looks like modifiers.
static bool parse_usdt(struct parser *parser, struct event_syntax *event)
{
    const char *start = parser->input + parser->at;
    const size_t provider = strcspn(start, ":") + 1;
    size_t length = provider + strspn(start + provider, WORD "*?[]!");
    if (start[length] == '@')
        length += symbol_length(start + length, false);
    event->name = take(parser, length);
    return length > provider || expected(parser, "a probe's name");
}

static bool accept_prefix(struct parser *parser, const char *prefix)
{
    const bool found = strncasecmp(parser->input + parser->at, prefix, strlen(prefix)) == 0;
    parser->at += found ? strlen(prefix) : 0;
    return found;
}

static bool parse_head(struct parser *parser, struct event_syntax *event)
{
    if (accept_prefix(parser, "mem:")) {
        event->form = FORM_BREAKPOINT;
        return parse_breakpoint(parser, event);
    }
    if (accept_prefix(parser, "calls:")) {
        event->form = FORM_CALLS;
        return parse_symbol(parser, event, "a function's name");
    }
    if (syntax_is_usdt(parser->input + parser->at))
        return parse_usdt(parser, event);
    return parse_name(parser, event);
}

static bool parse_event(struct parser *parser, struct event_syntax *event)
{
    const size_t start = parser->at;
    *event = (struct event_syntax){.input = parser->input, .name_at = start, .group = NO_INDEX};
    if (!parse_head(parser, event))
        return false;
    event->has_terms = accept(parser, '/');
    if (event->has_terms) {
        if (!parse_terms(parser, '/', &event->terms))
            return false;
        accept(parser, '/');
    }
    if (parser->at - start > EVENT_TEXT_MAX) {
        error_set(parser->error, "an event is longer than the limit of %d characters", EVENT_TEXT_MAX);
        return point_at(parser->error, parser->input, start);
    }
    event->stem = arena_strndup(parser->arena, parser->input + start, parser->at - start);
    // After terms the colon is optional, as in cpu/cycles/u.
    const bool has_modifiers = accept(parser, ':') || (event->has_terms && span(parser, LETTERS));
    if (has_modifiers && !parse_modifiers(parser, &event->modifiers))
        return false;
    event->modifiers = modifiers_combine(event->modifiers, (struct modifiers){0}, false);
    event->text = arena_strndup(parser->arena, parser->input + start, parser->at - start);
    return true;
}

static bool add_event(struct parser *parser, event_syntax_vec *events)
{
    struct event_syntax event;
    if (events->count == EVENTS_MAX) {
        error_set(parser->error, "more than the limit of %d events", EVENTS_MAX);
        return here(parser);
    }
    if (!parse_event(parser, &event))
        return false;
    vec_push(parser->arena, events, event);
    skip_space(parser);
    return true;
}

static bool at_group(const struct parser *parser)
{
    return parser->input[parser->at + span(parser, WORD)] == '{';
}

static bool parse_group(struct parser *parser, size_t group, event_syntax_vec *events)
{
    const char *name = span(parser, WORD) ? take(parser, span(parser, WORD)) : NULL;
    const size_t first = events->count;
    accept(parser, '{');
    do {
        skip_space(parser);
        if (at_group(parser)) {
            error_set(parser->error, "groups cannot nest: the limit is one level of braces");
            return here(parser);
        }
        if (!add_event(parser, events))
            return false;
    } while (accept(parser, ','));
    if (!accept(parser, '}'))
        return expected(parser, "',' or a closing '}'");
    struct modifiers modifiers = {0};
    if (accept(parser, ':') && !parse_modifiers(parser, &modifiers))
        return false;
    for (size_t i = first; i < events->count; i++) {
        struct event_syntax *member = &events->items[i];
        member->modifiers = modifiers_combine(member->modifiers, modifiers, i == first);
        member->group = group;
        member->group_name = name;
    }
    skip_space(parser);
    return true;
}

bool syntax_parse(struct arena *arena, const char *input, event_syntax_vec *events, struct error *error)
{
    struct parser parser = {arena, text_skip_bom(input), 0, error};
    *events = (event_syntax_vec){0};
    size_t groups = 0;
    do {
        skip_space(&parser);
        const bool valid =
            at_group(&parser) ? parse_group(&parser, groups++, events) : add_event(&parser, events);
        if (!valid)
            return false;
    } while (accept(&parser, ','));
    if (peek(&parser))
        return expected(&parser, "',' between events");
    return true;
}

bool syntax_parse_terms(struct arena *arena, const char *input, term_vec *terms, struct error *error)
{
    struct parser parser = {arena, input, 0, error};
    *terms = (term_vec){0};
    return parse_terms(&parser, '\0', terms);
}

const char *syntax_take_bare_term(struct arena *arena, const struct event_syntax *event,
                                  struct event_syntax *rest)
{
    const char *taken = "";
    *rest = *event;
    rest->terms = (term_vec){0};
    vec_each (term, &event->terms) {
        if (!*taken && !term->value)
            taken = term->key;
        else
            vec_push(arena, &rest->terms, *term);
    }
    return taken;
}
