#include "report/html_page.h"

#include <string.h>
#include <time.h>

#include "base/text.h"
#include "report/escape.h"
#include "report/findings.h"
#include "report/html_style.h"

static void write_text(FILE *out, const char *text)
{
    struct arena scratch = {0};
    for (const char *at = escape_terminal(&scratch, text); *at; at++) {
        if (strchr("&<>\"'", *at))
            fprintf(out, "&#%d;", *at);
        else
            fputc_unlocked(*at, out);
    }
    arena_free(&scratch);
}

void html_put(const struct page *page, const char *markup, ...)
{
    va_list texts;
    va_start(texts, markup);
    for (const char *hole; (hole = strstr(markup, "%s")); markup = hole + strlen("%s")) {
        fwrite(markup, 1, (size_t)(hole - markup), page->out);
        write_text(page->out, va_arg(texts, const char *));
    }
    fputs(markup, page->out);
    va_end(texts);
}

void html_begin(const struct page *page, const char *kind, const char *title)
{
    html_put(page,
             "<!DOCTYPE html>\n<html lang=\"en\">\n<head>\n<meta charset=\"utf-8\">\n"
             "<meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\n"
             "<meta http-equiv=\"Content-Security-Policy\" "
             "content=\"default-src 'none'; style-src 'unsafe-inline'\">\n"
             "<title>xstat: %s</title>\n<style>\n",
             title);
    fputs(html_style, page->out);
    html_put(page, "</style>\n</head>\n<body>\n<main>\n<p class=\"kind\">xstat · %s</p>\n<h1>%s</h1>\n", kind,
             title);
}

void html_write_lines(const struct page *page, const char *element, const char *text)
{
    const string_vec lines = text_split(page->arena, text, "\n");
    html_put(page, "<%s>%s", element, lines.items[0]);
    for (size_t i = 1; i < lines.count; i++)
        html_put(page, "<br><code>%s</code>", lines.items[i]);
    html_put(page, "</%s>\n", element);
}

void html_write_notes(const struct page *page, const string_vec *notes)
{
    if (!notes->count)
        return;
    html_put(page, "<ul class=\"notes\">\n");
    vec_each (note, notes)
        html_write_lines(page, "li", *note);
    html_put(page, "</ul>\n");
}

void html_end(const struct page *page, const string_vec *notes)
{
    if (notes->count)
        html_put(page, "<h2>Notes</h2>\n");
    html_write_notes(page, notes);
    html_put(page, "</main>\n</body>\n</html>\n");
}

static const char *date_of(struct arena *arena, time_t moment)
{
    struct tm utc;
    char date[64];
    if (!moment || !gmtime_r(&moment, &utc) || !strftime(date, sizeof date, "%F %R UTC", &utc))
        return NULL;
    return arena_strdup(arena, date);
}

const char *html_provenance(struct arena *arena, const struct result *result)
{
    const char *simulator = result->machine.simulator;
    const char *const facts[] = {
        result->runs && !result->merged ? html_counted(arena, result->runs, "run") : NULL,
        result->within ? arena_printf(arena, "within %s", result->within) : NULL,
        result_label_text(arena, result),
        date_of(arena, result->started),
        result->host,
        simulator ? arena_printf(arena, "simulated by %s", simulator) : result->machine.cpu_model,
    };
    string_vec known = {0};
    for (size_t i = 0; i < LENGTH(facts); i++)
        if (facts[i] && *facts[i])
            vec_push(arena, &known, facts[i]);
    return text_join(arena, &known, " · ", SIZE_MAX);
}

const char *html_verdict_class(enum verdict verdict)
{
    static const enum_name classes[] = {
        [VERDICT_PASS] = "good",
        [VERDICT_INCONCLUSIVE] = "doubt",
        [VERDICT_CANNOT_JUDGE] = "unknown",
        [VERDICT_BROKEN] = "bad",
    };
    return classes[verdict];
}

const char *html_direction_class(enum direction direction)
{
    static const enum_name classes[] = {
        [DIRECTION_UNCLEAR] = "dim", [DIRECTION_TOO_FEW] = "doubt", [DIRECTION_SAME] = "dim",
        [DIRECTION_BETTER] = "good", [DIRECTION_WORSE] = "bad",     [DIRECTION_HIGHER] = "plain",
        [DIRECTION_LOWER] = "plain",
    };
    return classes[direction];
}

void html_write_badge(const struct page *page, enum verdict verdict)
{
    html_put(page, "<b class=\"badge %s\">%s</b> ", html_verdict_class(verdict), verdict_heading(verdict));
}

void html_begin_verdict(const struct page *page, enum verdict verdict)
{
    html_put(page, "<div class=\"verdict %s\"><strong>%s</strong>\n", html_verdict_class(verdict),
             verdict_heading(verdict));
}

void html_begin_card(const struct page *page, const char *title, const char *remark)
{
    html_put(page, "<section class=\"card\"><header><h3>%s</h3><small>%s</small></header>\n", title, remark);
}

void html_write_rest(const struct page *page, size_t count, size_t room, const char *noun)
{
    if (count > room)
        html_put(page, "<p class=\"dim\">Not shown here: %s.</p>\n",
                 html_counted(page->arena, count - room, noun));
}

const char *html_counted(struct arena *arena, size_t count, const char *noun)
{
    return arena_printf(arena, "%zu %s%s", count, noun, count == 1 ? "" : "s");
}
