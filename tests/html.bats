#!/usr/bin/env bats
# --format=html. html5lib reads every page; see tests/checks/page.py.
# shellcheck disable=SC2016
# shellcheck source=tests/helper.bash
source "$BATS_TEST_DIRNAME/helper.bash"

export HOSTILE='</title></svg><script>alert("x")</script><img src=x onerror='\''y'\''>&amp;%s%n<!--'

# page [TAG[.CLASS]]: the text of those elements of page.html, in $output.
page() {
    run -0 "$TOP/tests/checks/page.py" page.html "$@"
}

# intervals COUNT: stored intervals of a second, in which `faults` is 10, but for 5000 in the seventh.
intervals() {
    xstat --format=json -I 10000 -e faults true 2>/dev/null | jq -c --argjson count "$1" '
        .rows |= map(select(.name == "faults")) | range(1; $count + 1) as $n | (if $n == 7 then 5000 else 10 end) as $value |
        .display += {time: $n, continues: ($n > 1)} | .rows[0] += {time: $n, value: $value, samples: [$value]}'
}

@test "a result's page has its figures, their runs, and no number for what was not counted" {
    results 1000
    edit_json 1.json '.rows[0].samples = [900, 1100] |
        .rows += [.rows[0] + {name: "cycles", status: "not-supported", value: null, samples: [null, null]}]'
    xstat --report 1.json --format=html >page.html
    page tr
    assert_line --regexp '^faults 1000 .*all$'
    assert_line 'cycles not-supported all'
    page circle
    assert_output $'900\n1100'
}

@test "stdout holds only the page, and the command's status stands" {
    run -7 --separate-stderr xstat --format=html -e faults sh -c 'echo words; exit 7'
    assert_remark words
    echo "$output" >page.html
    page div.verdict
    assert_output --partial 'status 7'
}

@test "a profile's page lists its functions" {
    xstat --format=html -o page.html --simulate --profile named loop 100000 2 || skip "needs the builtin engine"
    page code
    assert_line looping
}

@test "intervals give one page, with or without a summary, and so do the runs of -r 0" {
    xstat --format=html -o page.html -I 10 --interval-count 3 -e task-clock sleep 20
    page h2
    assert_line '3 intervals'
    refute_line Figures
    xstat --format=html -I 10 --summary -e task-clock sleep 0.05 >page.html
    page h2
    assert_line --regexp '^[0-9]+ intervals?$'
    assert_line Figures
    run -1 xstat --format=html -o page.html -r 0 -e faults sh -c 'echo >>runs; [ $(wc -l <runs) -lt 4 ]'
    page section
    assert_line --regexp '^faults .*run 3: .*No value in 1 of 4.$'
    refute_output --partial 'run 4:'
}

@test "the old page stays during a run, and the new one is written after Ctrl-C" {
    echo old >page.html
    start env --default-signal=INT xstat --format=html -o page.html -I 10 -e task-clock sh -c 'sleep 0.1; echo; exec sleep 20'
    assert_equal "$(<page.html)" old
    kill -INT "$pid"
    wait "$pid" || (($? == 130))
    assert_ended_early
    page h3
    assert_line task-clock
}

@test "a long run's page is no larger than a short one's, and keeps its peak" {
    intervals 1000 | xstat --report - --format=html >short.html
    intervals 16000 | xstat --report - --format=html >page.html
    (($(wc -c <page.html) < $(wc -c <short.html) + 100))
    page text
    assert_output $'5000\n0\n1.000 s\n16000.000 s'
    page
    assert_output --partial '16000 intervals faults mean 10.31 '
    assert_output --partial 'Each point is the mean of 64'
}

@test "an interval without a value is a gap, and figures beyond the page's room are counted" {
    intervals 5 | jq -c 'if .display.time == 3 then .rows[0] += {status: "not-counted", value: null, samples: [null]} else . end' |
        xstat --report - --format=html >page.html
    page circle
    assert_output "$(printf '%s.000 s: 10\n' 1 2 4 5)"
    page rect.gap
    assert_output 'no value'
    intervals 2 | jq -c '.rows |= [range(200) as $cpu | .[0] + {scope: "CPU\($cpu)"}]' | xstat --report - --format=html >page.html
    page li
    assert_output --partial '72 more figures'
}

@test "a comparison's page has its verdict and each side's runs, even when a command fails" {
    run -1 xstat --compare -r 5 --max faults=+5% -e faults --format=html -o page.html 'work faults 1000' 'work faults 4000'
    page div.verdict
    assert_output --regexp '^BROKEN faults: \+[23][0-9][0-9]% .* is above the limit of \+5%$'
    page section
    assert_line --regexp '^faults work faults 1000 1[0-9]{3}.* work faults 4000 4[0-9]{3}.* worse'
    run -3 xstat --compare --format=html -o page.html true no-such-command
    page div.verdict
    assert_output --regexp '^CANNOT JUDGE .*no-such-command'
}

@test "a history's page marks its steps and its gaps" {
    results 1000 1000 7 1000 1500 1500
    edit_json 3.json '.machine.architecture = "vax"'
    run -1 xstat --diff {1..6}.json --format=html -o page.html
    page line.mark
    assert_output '+50.0% at 5.json (commit=c5)'
    page circle
    assert_output "$(printf '%s.json (commit=c%s): %s\n' 1 1 1000 2 2 1000 4 4 1000 5 5 1500 6 6 1500)"
    page li
    assert_line --partial 'gap at 3.json'
}

@test "a suite's page has the worst first, a row for a failure, and the unchanged folded away" {
    printf '%s\n' 'options: -r 3 -e faults --max faults=+20%' 'benchmarks:' '  - {name: steady, run: work faults 1000}' \
        '  - {name: fails, run: sh fails}' "  - {name: '${HOSTILE//\'/\'\'}', run: sh grows}" >bench.yaml
    echo 'exec work faults 1000' | tee fails >grows
    xstat --quiet --suite bench.yaml --save base.json
    echo 'echo "<i>last words" >&2; exit 7' >fails
    echo 'exec work faults 3000' >grows
    run -1 xstat --suite bench.yaml --baseline base.json --format=html -o page.html
    page td.name
    assert_output "$HOSTILE"$'\nfails\nsteady'
    page td.tag
    assert_output $'BROKEN\nFAILED\nPASS'
    page details.folded
    assert_output --regexp '^1 unchanged benchmark .* steady PASS'
    page details.benchmark
    assert_line --regexp '^fails FAILED .*status 7.*<i>last words'
}

@test "names stay text in every kind of page" {
    local file=${HOSTILE//\//}$'\e\xff' shown=${HOSTILE//\//}'\x1b\xff'
    results 1000 2000 2000
    for place in 1 2 3; do
        edit_json $place.json 'env.HOSTILE as $h | .name = $h | .host = $h | .labels = {($h): $h} | .notes = ["\($h)\n\($h)"] |
            .machine.cpu_model = $h | .request.events = [$h] | .rows[0] += {name: $h, unit: $h} | .rows[0].samples[0] += 1'
    done
    xstat --report 1.json --format=html >page.html
    page h1
    assert_output "$HOSTILE"
    page td.name
    assert_output "$HOSTILE"
    mv 2.json "$file"
    run -1 xstat --diff 1.json "$file" 3.json --format=html -o page.html
    page line.mark
    assert_output --partial "at $shown ($HOSTILE=$HOSTILE)"
    run -1 xstat --diff 1.json "$file" --format=html -o page.html
    page h1
    assert_output "1.json → $shown"
    intervals 3 | jq -c '.rows[0].name = env.HOSTILE | .display.title = env.HOSTILE' | xstat --report - --format=html >page.html
    page h3
    assert_output "$HOSTILE"
}

@test "a page is never appended to, and holds one call of xstat" {
    echo old >page.html
    refused 'does not go with --append' --format=html -o page.html --append
    results 1 2
    cat 1.json 2.json >whole.json
    { intervals 2 && intervals 2; } >intervals.json
    for file in whole.json intervals.json; do
        run -125 xstat --report $file --format=html -o page.html
        assert_output --partial 'holds several'
    done
    assert_equal "$(<page.html)" old
    run -125 xstat --format=html -I 10 -e faults -o /dev/full true
    assert_output --partial 'No space left'
}
