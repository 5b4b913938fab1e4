#include "engine/valgrind/callgrind.h"

#include <ctype.h>
#include <stdio.h>
#include <string.h>

#include "base/text.h"

static const char *const cost_names[COST_KINDS] = {
    [COST_INSTRUCTIONS] = "Ir",
    [COST_READS] = "Dr",
    [COST_WRITES] = "Dw",
    [COST_L1_FETCH_MISSES] = "I1mr",
    [COST_L1_READ_MISSES] = "D1mr",
    [COST_L1_WRITE_MISSES] = "D1mw",
    [COST_LL_FETCH_MISSES] = "ILmr",
    [COST_LL_READ_MISSES] = "DLmr",
    [COST_LL_WRITE_MISSES] = "DLmw",
    [COST_CONDITIONALS] = "Bc",
    [COST_CONDITIONAL_MISSES] = "Bcm",
    [COST_INDIRECTS] = "Bi",
    [COST_INDIRECT_MISSES] = "Bim",
};

static const char *after(const char *line, const char *prefix)
{
    return text_starts_with(line, prefix) ? line + strlen(prefix) : NULL;
}

static const char *next_word(const char *at)
{
    at += strcspn(at, " \n");
    return at + strspn(at, " ");
}

// The numbers follow the order of the names; trailing zeros are left out.
static bool add_totals(const char *names, const char *numbers, uint64_t *costs)
{
    for (; *numbers && *numbers != '\n'; names = next_word(names), numbers = next_word(numbers)) {
        const size_t length = strcspn(names, " \n");
        if (!length || !isdigit((unsigned char)*numbers))
            return false;
        for (size_t i = 0; i < COST_KINDS; i++)
            if (strlen(cost_names[i]) == length && strncmp(names, cost_names[i], length) == 0)
                costs[i] += strtoull(numbers, NULL, 10);
    }
    return *numbers == '\n';
}

// A callee reads "name", "name@@VERSION", or "name'2" below the outermost call.
static void add_calls(struct callgrind_sums *sums, const char *callee, uint64_t calls)
{
    const size_t length = strcspn(callee, "@'\n");
    const bool is_recursive = callee[strcspn(callee, "'\n")] == '\'';
    vec_each (function, &sums->functions) {
        if (strlen(function->name) != length || strncmp(function->name, callee, length) != 0)
            continue;
        if (is_recursive)
            function->recursive += calls;
        else
            function->outermost += calls;
    }
}

bool callgrind_add(const char *text, struct callgrind_sums *sums)
{
    const char *names = "", *callee = "", *value = NULL;
    for (const char *line = text; *line; line += *line == '\n') {
        if ((value = after(line, "cfn=")))
            callee = value;
        else if ((value = after(line, "calls=")))
            add_calls(sums, callee, strtoull(value, NULL, 10));
        else if ((value = after(line, "events: ")))
            names = value;
        else if ((value = after(line, "creator: ")))
            snprintf(sums->creator, sizeof sums->creator, "%.*s", (int)strcspn(value, "\n"), value);
        else if ((value = after(line, "totals: ")))
            return add_totals(names, value, sums->costs);
        line += strcspn(line, "\n");
    }
    return false;
}
