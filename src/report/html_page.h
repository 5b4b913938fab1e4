// The frame of an HTML page, and the pieces that all kinds of page share. Text reaches a page only through
// html_put, which escapes it, so a name never becomes markup.
#pragma once

#include <stdio.h>

#include "judge/comparison.h"

struct page {
    FILE *out;
    struct arena *arena; // for phrases
};

// Writes the markup with each "%s" replaced by the next argument, escaped. No other "%" is special.
void html_put(const struct page *page, const char *markup, ...) PRINTF_LIKE(2, 3);

// A page has a kind, such as "Comparison", above its title.
void html_begin(const struct page *page, const char *kind, const char *title);
void html_end(const struct page *page, const string_vec *notes);
void html_write_notes(const struct page *page, const string_vec *notes);

// A sentence as one element. Any further lines are commands, or quote a program.
void html_write_lines(const struct page *page, const char *element, const char *text);

// Where and when a result was measured, as one line.
const char *html_provenance(struct arena *arena, const struct result *result);

// The classes that colour an element.
const char *html_verdict_class(enum verdict verdict);
const char *html_direction_class(enum direction direction);

void html_write_badge(const struct page *page, enum verdict verdict);

// The caller closes the <div> of a verdict, and the <section> of a card.
void html_begin_verdict(const struct page *page, enum verdict verdict);
void html_begin_card(const struct page *page, const char *title, const char *remark);

// Says how many of `count` items there was no room for, if any.
void html_write_rest(const struct page *page, size_t count, size_t room, const char *noun);

// "1 run", "2 runs".
const char *html_counted(struct arena *arena, size_t count, const char *noun);
