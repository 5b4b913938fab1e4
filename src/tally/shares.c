#include "tally/shares.h"

#include <math.h>
#include <sys/param.h>

#include "base/text.h"

// A difference of two counts can miss 0 or 100% by this many points, and still mean it.
static const double tolerance = 1;

bool shares_have_same_whole(const struct row_key *a, const struct row_key *b)
{
    return text_equal(a->scope, b->scope) && text_equal(a->context, b->context) &&
           text_equal(a->cgroup, b->cgroup);
}

static bool is_measured_share(const struct row *row)
{
    return row->traits.topdown_level && status_has_value(row->status);
}

static void withdraw(struct row *row)
{
    row->status = STATUS_NOT_COUNTED;
    row->value = row->running_percent = NAN;
    row->display.alarm = ALARM_NONE;
    row->display.is_impossible = true;
}

static void withdraw_breakdown(row_vec *rows, const struct row_key *key)
{
    vec_each (row, rows)
        if (is_measured_share(row) && shares_have_same_whole(&row->key, key))
            withdraw(row);
}

void shares_withdraw_impossible(row_vec *rows)
{
    vec_each (row, rows) {
        if (!is_measured_share(row))
            continue;
        if (row->value >= -tolerance && row->value <= 100 + tolerance)
            row->value = MIN(MAX(row->value, 0), 100);
        else if (row->traits.topdown_level == 1)
            withdraw_breakdown(rows, &row->key);
        else
            withdraw(row);
    }
}
