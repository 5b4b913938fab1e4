// The functions behind a change, with bars that go left for less and right for more.
#include "base/text.h"
#include "report/functions.h"
#include "report/html.h"
#include "report/readable.h"
#include "report/svg.h"

enum { FUNCTIONS_FULL = 40, FUNCTIONS_BRIEF = 8 };

static const char *calls_phrase(struct arena *arena, const struct function_change *function)
{
    if (isnan(function->calls_before) || isnan(function->calls_after) ||
        function->calls_before == function->calls_after)
        return "";
    return arena_printf(arena, " · calls %.0f → %.0f", function->calls_before, function->calls_after);
}

static void write_function(const struct page *page, const struct function_changes *changes,
                           const struct function_change *function)
{
    const double largest = fabs(changes->functions.items->after - changes->functions.items->before);
    const double rise = function->after - function->before;
    const struct number before = readable_value(function->before, changes->dimension);
    const struct number after = readable_value(function->after, changes->dimension);
    const struct number share = readable_change(100 * rise / changes->total_before);
    const char *class = rise > 0 ? "bad" : "good";
    html_put(page, "<tr><td class=\"name\"><code>%s</code><small>%s%s</small></td>", function->name,
             function->file ? text_basename(function->file) : "", calls_phrase(page->arena, function));
    html_put(page, "<td class=\"number %s\">%s%s</td><td class=\"bar %s\">", class, rise > 0 ? "+" : "",
             readable_value(rise, changes->dimension).text, class);
    svg_bar(page, 0.5, span_position((struct span){.low = -largest, .high = largest}, rise));
    html_put(page,
             "</td><td class=\"number\">%s</td><td class=\"number dim\">%s</td>"
             "<td class=\"number dim\">%s</td></tr>\n",
             changes->total_before > 0 ? share.text : "",
             function->fate == FUNCTION_NEW ? "new" : before.text,
             function->fate == FUNCTION_GONE ? "gone" : after.text);
}

static void write_changes(const struct page *page, const struct function_changes *changes, const char *title,
                          size_t room)
{
    html_put(
        page,
        "<h2>%s</h2>\n<div class=\"scroll\"><table>\n"
        "<tr><th>function</th><th class=\"number\">change</th><th></th><th class=\"number\">of total</th>"
        "<th class=\"number\">before</th><th class=\"number\">after</th></tr>\n",
        title);
    const size_t shown = MIN(changes->functions.count, room);
    const struct functions_rest rest = functions_rest_of(page->arena, changes, shown);
    for (size_t i = 0; i < shown; i++)
        write_function(page, changes, &changes->functions.items[i]);
    if (rest.label)
        html_put(
            page,
            "<tr><td class=\"dim\">%s</td><td class=\"number dim\">%s%s</td><td colspan=\"4\"></td></tr>\n",
            rest.label, rest.change > 0 ? "+" : "", readable_value(rest.change, changes->dimension).text);
    html_put(page, "</table></div>\n");
    const char *hint = functions_hint(page->arena, changes, shown);
    if (hint)
        html_put(page, "<p class=\"dim\">%s</p>\n", hint);
}

void html_write_functions(const struct page *page, const struct comparison *comparison, enum detail detail)
{
    for (size_t side = 1; comparison->function_changes && side < comparison->sides.count; side++) {
        const struct function_changes *changes = &comparison->function_changes[side];
        if (changes->event && changes->functions.count)
            write_changes(page, changes, functions_title(page->arena, comparison, side),
                          detail == DETAIL_FULL ? FUNCTIONS_FULL : FUNCTIONS_BRIEF);
    }
}
