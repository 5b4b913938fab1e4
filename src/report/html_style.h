// The one style sheet of every page. A class such as `good` sets only the colour, which shapes then inherit.
#pragma once

extern const char html_style[];
