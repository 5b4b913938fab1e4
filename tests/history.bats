#!/usr/bin/env bats
# --diff over three or more results. tests/unit/steps.c has the false and missed steps under noise.
# shellcheck source=tests/helper.bash
source "$BATS_TEST_DIRNAME/helper.bash"

@test "a history names the result at which real counts stepped, and judges the last against the first" {
    local place=0 pages
    for pages in 2000 2000 2000 3000 3000; do
        xstat --quiet --save $((++place)).json --label commit=c$place -r 5 -e faults work faults $pages
    done
    run -1 --separate-stderr xstat --diff {1..5}.json --format=json
    assert_equal "$(jq -c '.trends[] | select(.name == "faults") | [.steps[].result]' <<<"$output")" '["4.json"]'
    assert_near 1000 "$(jq '.trends[] | select(.name == "faults") | .steps[0] | .after - .before' <<<"$output")" 2
    assert_equal "$(jq -c '[.verdict, .limits[0].side, .results[3]]' <<<"$output")" \
        '["broken","5.json",{"name":"4.json","labels":{"commit":"c4"}}]'
}

@test "a rise that was taken back is two steps, and passes, in every layout" {
    results 1000 1000 1250 1250 1000
    run -0 xstat --diff {1..5}.json
    assert_line ' History of 5 results, from 1.json to 5.json:'
    assert_line '   1000 to 1250'
    assert_line '   +25.0% at 3.json (commit=c3)'
    assert_line '   -20.0% at 5.json (commit=c5)'
    run -0 xstat --diff {1..5}.json --format=markdown
    assert_line '| faults | ▁▁██▁ | 1000 to 1250 | +25.0% at 3.json (commit=c3); -20.0% at 5.json (commit=c5) |'
    csv --diff {1..5}.json
    assert_value '1000 1000 1250 1250 1000' faults.trend
    assert_value '25 -20' faults.step
    assert_cells scope '3.json 5.json' faults.step
    assert_value 0 faults.change
    run -0 --separate-stderr xstat --diff {1..5}.json --format=tsv
    assert_line --partial $'3.json\t\tmetric\tfaults.step\tall\t25\t%'
    xstat --diff {1..5}.json --format=json -o all.json
    assert_equal "$(jq -c '[.trends[0].steps[].direction]' all.json)" '["worse","better"]'
    run -0 xstat --report all.json
}

@test "a terminal gets a sparkline, and two results no history" {
    results 1000 1000 2000
    on_terminal 'LC_ALL=C.UTF-8 xstat --diff 1.json 2.json 3.json'
    assert_output --partial '▁▁█'
    on_terminal 'xstat --diff 1.json 2.json 3.json'
    assert_output --partial '__#'
    run -1 xstat --diff 1.json 3.json
    refute_output --partial History
}

@test "a result that failed, lacks the figure or is not comparable is a gap with its reason" {
    results 1000 1 1 1 1 1100 1100
    edit_json 2.json '.failure = "the command exited with status 1"'
    edit_json 3.json '.rows = []'
    edit_json 4.json '.machine.architecture = "vax"'
    edit_json 5.json '.rows[0] += {status: "denied", value: null, samples: [null, null]}'
    run -1 xstat --diff {1..7}.json
    assert_line '   1000 to 1100'
    assert_line '   +10.0% between 1.json (commit=c1) and 6.json (commit=c6)'
    assert_line ' The history of faults has a gap at 2.json: the command exited with status 1.'
    assert_line ' The history of faults has a gap at 3.json: it was not measured.'
    assert_line --regexp "gap at 4.json: the machine.architecture differs: .*'vax'"
    assert_line ' The history of faults has a gap at 5.json: it is denied.'
    csv --diff {1..7}.json
    assert_value '1000 1100 1100' faults.trend
    assert_remark 'gap at 5.json'
    run -1 --separate-stderr xstat --diff {1..7}.json --format=json
    assert_equal "$(jq -c '[.trends[0].points[] | .centre // (.gap | type)]' <<<"$output")" \
        '[1000,"string","string","string","string",1100,1100]'
    run -3 xstat --diff 1.json 6.json 4.json
    run -3 xstat --diff 2.json 1.json 6.json
    assert_line '   +10.0% at 6.json (commit=c6)'
}

@test "a creep is no step, though it breaks the limit" {
    results {1000..1100..10}
    run -1 xstat --diff {1..11}.json
    assert_line '   1000 to 1100; no clear step'
}

@test "an exact count's step of a few in a billion is given as a count" {
    results 2000000000 2000000003 2000000003
    run -0 xstat --diff {1..3}.json
    assert_line '   +3 at 2.json (commit=c2)'
}

@test "hundreds of results stay short: the largest steps, and a count of the rest" {
    # Result 20 k + 1 is k more than the one before it.
    # shellcheck disable=SC2046 # a word for each value
    results $(awk 'BEGIN { for (i = 0; i < 400; i++) { k = int(i / 20); print 1e6 + k * (k + 1) / 2 } }')
    LC_ALL=C.UTF-8 on_terminal "xstat --diff $(echo {1..400}.json)"
    assert_output --regexp 'at 321.json.*at 341.json.*at 361.json.*at 381.json.*and 15 smaller steps'
    assert_output --partial '1000000 to 1000190'
    ((${#lines[@]} < 25))
    run -0 xstat --diff {1..400}.json --format=json
    assert_equal "$(jq '.trends[0].steps | length' <<<"$output")" 19
}

@test "names in a history stay text, and a bad file in the middle is named" {
    results 0 5 5
    edit_json 2.json '.labels.commit = "\u001b[2J|<b>"'
    mv 2.json '=a.json'
    run -1 xstat --diff 1.json =a.json 3.json
    assert_line '   up from 0 at =a.json (commit=\x1b[2J|<b>)'
    run -1 xstat --diff 1.json =a.json 3.json --format=markdown
    assert_output --partial '\[2J\|\<b\>'
    csv --diff 1.json =a.json 3.json
    assert_line --partial ",'=a.json,,metric,faults.step,all,,%,,,not-counted"
    run -125 xstat --diff 1.json
    assert_output --partial 'takes two files or more'
    echo '{' >bad.json
    run -125 xstat --diff 1.json bad.json 3.json
    assert_output --partial bad.json
}

@test "extreme and negative values give a valid page and valid JSON" {
    results 1e30 -1e30 0 0 1e-300 -5 -5 1e30 3
    edit_json 5.json '.rows[0].samples = [-1e30, 1e30]'
    for files in '1 2 3 4 6 7 8 9' '1 2 3 4 5 6 7 8 9' '6 5 7' '5 9 1'; do
        # shellcheck disable=SC2046,SC2086 # a word for each file
        set -- $(printf '%s.json ' $files)
        run xstat --diff "$@" --format=html -o page.html
        ((status < 4)) || fail "$output"
        "$TOP/tests/checks/page.py" page.html >/dev/null
        run --separate-stderr xstat --diff "$@" --format=json
        jq -e .trends <<<"$output" >/dev/null
    done
}
