// Charts as inline SVG. Each fills the width that it is given, keeps its text at one size, and takes its
// colour from the element around it. Its size in bytes is bounded, whatever it shows.
#pragma once

#include "report/html_page.h"
#include "report/span.h"

// Positions along a chart go from 0 to 1.
struct chart_point {
    double x;
    struct span values; // drawn as their mean, in a band from the lowest to the highest
    const char *name;   // for a tooltip; or NULL
};

struct chart_mark {
    double x;
    const char *class, *name;
};

struct line_chart {
    const char *name;
    enum dimension dimension;
    bool starts_at_zero;
    const char *left, *right; // what the ends of the x axis are
    VEC(struct chart_point) points;
    VEC(struct chart_mark) marks;
};

// Spreads the values evenly along the chart, joining neighbours if there are many. NAN is a gap.
void chart_add_values(struct arena *arena, struct line_chart *chart, const double_vec *values);

void svg_line_chart(const struct page *page, const struct line_chart *chart);

// The samples' histogram over the axis, with a line at their centre. Those beyond it join the outer bins.
void svg_histogram(const struct page *page, const double_vec *samples, double centre, struct span axis);

// A bar between two positions, beside a line at the first.
void svg_bar(const struct page *page, double from, double to);
