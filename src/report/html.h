// --format=html: one page that needs no script and fetches nothing. Each kind of page has a file.
#pragma once

#include "report/html_page.h"
#include "report/report.h"

// With the lines of `report->timeline`, if there is one.
void html_write_result(const struct report *report, const struct result *result);
void html_write_comparison(const struct report *report, const struct comparison *comparison);
void html_write_suite(const struct report *report, const struct suite_verdict *suite);

// The parts of a comparison, which a suite shows for each benchmark that changed.
void html_write_findings(const struct page *page, const struct comparison *comparison);

enum detail {
    DETAIL_FULL,
    DETAIL_BRIEF, // only the figures that are limited or have moved, and fewer functions
};

void html_write_charts(const struct page *page, const struct comparison *comparison, enum detail detail);
void html_write_trend(const struct page *page, const struct comparison *comparison,
                      const struct compared_figure *figure);
void html_write_functions(const struct page *page, const struct comparison *comparison, enum detail detail);
