#include "event/modifiers.h"

#include <assert.h>
#include <string.h>

#include "arch/attr.h"
#include "base/text.h"

// Context bit N has the Nth of CONTEXT_LETTERS and the Nth of these words.
static const char *const context_words[] = {"user", "kernel", "hypervisor", "guest", "host", "not-idle"};

static_assert(sizeof CONTEXT_LETTERS - 1 == LENGTH(context_words), "each context has a letter and a word");
static_assert(CONTEXT_USER == 1 << 0 && CONTEXT_KERNEL == 1 << 1 && CONTEXT_HYPERVISOR == 1 << 2 &&
                  CONTEXT_GUEST == 1 << 3 && CONTEXT_HOST == 1 << 4 && CONTEXT_NOT_IDLE == 1 << 5,
              "the context bits follow the letters u, k, h, G, H, I");
static_assert((int)CONTEXT_USER == EXCLUDE_USER && (int)CONTEXT_KERNEL == EXCLUDE_KERNEL &&
                  (int)CONTEXT_HYPERVISOR == EXCLUDE_HV && (int)CONTEXT_GUEST == EXCLUDE_GUEST &&
                  (int)CONTEXT_HOST == EXCLUDE_HOST,
              "context_exclude_bits uses a context's bit as its exclude bit");

static void apply_letter(char letter, struct modifiers *modifiers)
{
    const size_t position = strcspn(CONTEXT_LETTERS, (char[]){letter, '\0'});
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
    if (!strchr(MODIFIER_LETTERS, letter)) {
        error_set(error, "unknown modifier '%c'", letter);
        return remedy(error, "the modifiers are u k h G H I p P S D e W X b, all after one colon");
    }
    if (letter == 'R') {
        error_set(error, "the modifier 'R' (TPEBS) is not supported");
        return remedy(error, "leave it out");
    }
    if (letter == 'p' && so_far->precise >= PRECISE_MAX)
        return fail(error, "precision stops at ppp");
    if (letter != 'p' && memchr(letters, letter, index))
        return fail(error, "the modifier '%c' is given twice", letter);
    return true;
}

bool modifiers_parse(const char *input, size_t offset, size_t length, struct modifiers *modifiers,
                     struct error *error)
{
    *modifiers = (struct modifiers){0};
    if (!length) {
        error_set(error, "expected a modifier after ':'");
        error_set_remedy(error, "use :u for user, :k for kernel");
        return point_at(error, input, offset);
    }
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

// Naming any member of a set excludes the others.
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
            letters[used++] = CONTEXT_LETTERS[i];
    return letters;
}
