# Reads xstat's CSV of tests/workloads/litter, for the event in the variable `event`, and prints how many tasks
# are named nN. It says more unless each has N % 97, every other has 0, and they add up to the total.
BEGIN { FS = "," }
$5 != event { next }
$2 == "all" { total += $7; next }
{
    counted[$2] += $7
    sum += $7
    if ($7 == "")
        wrong = wrong " " $2 "=" $11
}
END {
    for (scope in counted) {
        is_child = scope ~ /^n[0-9]+-/
        children += is_child
        if (counted[scope] != (is_child ? substr(scope, 2, index(scope, "-") - 2) % 97 : 0))
            wrong = wrong " " scope "=" counted[scope]
    }
    print children (wrong ? " wrong:" substr(wrong, 1, 300) : "") (sum == total ? "" : " sum " sum " of " total)
}
