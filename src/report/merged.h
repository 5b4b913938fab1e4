// A merged result for people: a line for each figure, with its total and its spread. The files' own rows are
// left to the layouts that programs read, but for the one figure that --sort or --top ranks them by.
#pragma once

#include "report/html_page.h"
#include "report/report.h"

void merged_write_text(const struct report *report, const struct result *result);
void merged_write_markdown(const struct report *report, const struct result *result);
void merged_write_html(const struct page *page, const struct report *report, const struct result *result);
