#include "event/modifiers.h"

#include <string.h>

#include "arch/attr.h"
#include "base/text.h"

// In the order of the context bits, as are the first of MODIFIER_LETTERS.
static const char *const context_words[] = {"user", "kernel", "hypervisor", "guest", "host", "not-idle"};

static void apply_letter(char letter, struct modifiers *modifiers)
{
    const size_t position = strcspn(MODIFIER_LETTERS, (char[]){letter, '\0'});
    if (position < LENGTH(context_words))
        modifiers->context |= 1U << position;
    modifiers->precise += letter == 'p';
    modifiers->most_precise |= letter == 'P';
    modifiers->pinned |= letter == 'D';
    modifiers->exclusive |= letter == 'e';
    modifiers->weak |= letter == 'W';
    modifiers->ungrouped |= letter == 'X';
}

static bool check_letter(const char *letters, size_t index, const struct modifiers *so_far,
                         struct error *error)
{
    const char letter = letters[index];
    if (!strchr(MODIFIER_LETTERS, letter))
        return fail(error, "unknown modifier '%c'", letter) ||
               remedy(error, "the modifiers are u k h G H I p P S D e W X, all after one colon");
    if (letter == 'b' || letter == 'R')
        return fail(error, "the modifier '%c' (%s) is not supported", letter,
                    letter == 'b' ? "BPF" : "TPEBS") ||
               remedy(error, "leave it out");
    if (letter == 'p')
        return so_far->precise < PRECISE_MAX || fail(error, "precision stops at ppp");
    return !memchr(letters, letter, index) || fail(error, "the modifier '%c' is given twice", letter);
}

bool modifiers_parse(const char *input, size_t offset, size_t length, struct modifiers *modifiers,
                     struct error *error)
{
    *modifiers = (struct modifiers){0};
    if (!length)
        return fail(error, "expected a modifier after ':'") ||
               remedy(error, "use :u for user, :k for kernel") || point_at(error, input, offset);
    for (size_t i = 0; i < length; i++) {
        if (!check_letter(input + offset, i, modifiers, error))
            return point_at(error, input, offset + i);
        apply_letter(input[offset + i], modifiers);
    }
    return true;
}

struct modifiers modifiers_combine(struct modifiers member, struct modifiers group, bool is_leader)
{
    const unsigned precise = member.precise + group.precise;
    member.context = context_with_privilege(member.context | group.context,
                                            (member.context | group.context) & CONTEXT_PRIVILEGE);
    member.precise = precise < PRECISE_MAX ? precise : PRECISE_MAX;
    member.most_precise |= group.most_precise;
    member.pinned |= is_leader && group.pinned;
    member.exclusive |= is_leader && group.exclusive;
    member.weak |= group.weak;
    member.ungrouped |= group.ungrouped;
    return member;
}

unsigned context_with_privilege(unsigned context, unsigned privilege)
{
    return (context & ~(unsigned)CONTEXT_PRIVILEGE) | (privilege == CONTEXT_PRIVILEGE ? 0 : privilege);
}

// Naming any member of a set excludes the others. The context bits line up with the exclude bits.
unsigned context_exclude_bits(unsigned context)
{
    const unsigned sets[] = {CONTEXT_PRIVILEGE, CONTEXT_GUEST | CONTEXT_HOST};
    unsigned exclude = context & CONTEXT_NOT_IDLE ? EXCLUDE_IDLE : 0;
    for (size_t i = 0; i < LENGTH(sets); i++)
        if (context & sets[i])
            exclude |= sets[i] & ~context;
    return exclude;
}

const char *context_name(struct arena *arena, unsigned context)
{
    if (context == CONTEXT_ALL)
        return "all";
    string_vec words = {0};
    for (size_t i = 0; i < LENGTH(context_words); i++)
        if (context & 1U << i)
            vec_push(arena, &words, context_words[i]);
    return text_join(arena, &words, "+", SIZE_MAX);
}

const char *context_letters(struct arena *arena, unsigned context)
{
    char *letters = arena_alloc(arena, LENGTH(context_words) + 1, 1);
    for (size_t i = 0, used = 0; i < LENGTH(context_words); i++)
        if (context & 1U << i)
            letters[used++] = MODIFIER_LETTERS[i];
    return letters;
}
