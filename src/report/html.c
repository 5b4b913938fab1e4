#include "report/html.h"

const struct layout layout_html = {
    .name = "html",
    .write = html_write_result,
    .write_comparison = html_write_comparison,
    .write_suite = html_write_suite,
    .has_notes = true,
    .can_stream = true,
    .is_one_page = true,
    .needs_machine = true,
};
