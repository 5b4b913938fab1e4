#!/usr/bin/env bats
# --sort and --top, on stored results whose values the tests choose, and on live counts.
# shellcheck disable=SC2016
# shellcheck source=tests/helper.bash
source "$BATS_TEST_DIRNAME/helper.bash"

# set_values FILE NAME VALUE...: gives the rows of that name these values, in turn.
set_values() {
    jq --arg name "$2" '(.rows | map(.name == $name) | indices(true)) as $rows | reduce range($rows | length) as $i (.;
        ($ARGS.positional[$i] | tonumber) as $value | .rows[$rows[$i]] += {value: $value, samples: [$value]})' \
        "$1" --args "${@:3}" >edited
    mv edited "$1"
}

# Writes events.json: 7 ms, then the counts 5, 30, 20 and 1.
store_events() {
    xstat --format=json -o events.json -e task-clock,cs,faults,migrations -e major-faults --metric 'both=cs + faults' true
    set_values events.json task-clock 7
    set_values events.json cs 5
    set_values events.json faults 30
    set_values events.json migrations 20
    set_values events.json major-faults 1
}

# Writes threads.json, for three threads whose ids are in $tids.
store_threads() {
    start work idle 2 ready 0 sleep 20000
    xstat --format=json -o threads.json -p "$pid" --per-thread -e cs,faults --metric 'mine=cs + 1' true
    set_values threads.json cs 1 3 2
    set_values threads.json faults 30 10 20
    set_values threads.json mine 5 4 6
    mapfile -t tids < <(jq -r '.rows[] | select(.name == "cs") | .scope' threads.json)
}

event_names() {
    awk -F, '$4 == "event" && $5 !~ /_time|peak_memory/ { print $5 }' <<<"$output" | xargs
}

@test "events are ranked within their unit, and the named one's unit leads" {
    store_events
    csv --report events.json --top 2
    assert_equal "$(event_names)" "task-clock faults migrations"
    assert_status counted both
    assert_status counted duration_time
    csv --report events.json --sort context-switches
    assert_equal "$(event_names)" "faults migrations cs major-faults task-clock"
}

@test "every layout leaves out the same rows, and those with notes say how many" {
    store_events
    for layout in -B '-x,' -j --format={csv,tsv,json,markdown,html}; do
        run -0 xstat --report events.json --top 2 "$layout"
        assert_output --partial migrations
        refute_output --regexp '(name": "|event" : "|[,| >'$'\t''])major-faults|cs_per'
        [[ $layout =~ -x|-j$|[ct]sv ]] || assert_output --partial 'top 2 leaves out 2 rows.'
    done
}

@test "a scope's rows stay together, ranked by the first event, a named one or a metric" {
    store_threads
    csv --report threads.json --top 2
    assert_cells scope "${tids[1]} ${tids[2]}" faults
    assert_equal "$(awk -F, '$2 ~ /work/ { print $2 }' <<<"$output" | uniq | xargs)" "${tids[1]} ${tids[2]}"
    assert_status counted duration_time
    csv --report threads.json --sort faults
    assert_value "1 2 3" cs
    csv --report threads.json --sort mine --top 1
    assert_value 20 faults
    run -0 xstat --report threads.json --metric-only --top 1
    assert_line --partial "${tids[2]}"
    assert_line " --top 1 leaves out 2 threads."
}

@test "a scope without a value comes last" {
    store_threads
    edit_json threads.json '(.rows[] | select(.name == "cs" and .value == 3)) += {value: null, samples: [null], status: "not-counted"}'
    csv --report threads.json --sort cs
    assert_value "20 30 10" faults
}

@test "each interval is ranked, and says what it left out" {
    run -0 xstat -I 10s --top 1 -e major-faults,faults,alignment-faults work faults 1000
    assert_line --regexp ' [0-9]{4} +faults'
    refute_output --partial -faults
    assert_line '# --top 1 leaves out 2 rows.'
}

@test "a grid whose columns move gets its heading again" {
    xstat --format=json -o one.json -I 10s -e cs --metric 'a=cs + 1' --metric 'b=cs + 2' true
    { jq -c . one.json; jq -c '.continues = true | (.rows[] | select(.name == "a")) += {value: 1e9, samples: [1e9]}' one.json; } >both.json
    run -0 xstat --report both.json -x, --metric-only --sort a
    assert_equal "$(grep ^time <<<"$output" | xargs)" "time,b,a, time,a,b,"
}

@test "what is saved and judged stays whole" {
    run -0 xstat --top 1 -r 2 --save saved.json -e major-faults,faults work faults 1000
    refute_output --partial major-faults
    assert_equal "$(jq '[.rows[] | select(.name == "major-faults")] | length' saved.json)" 1
    refute grep -q -e --top saved.json
    run -1 xstat --top 1 -r 2 -e alignment-faults,faults --min alignment-faults=1 work faults 1000
    assert_output --partial 'top 1 leaves out 1 row.'
}

@test "a history is ranked by its last result, and each figure keeps its own trend" {
    store_events
    for value in 100 200 300; do
        cp events.json $value.json
        set_values $value.json migrations $value
    done
    run --separate-stderr xstat --diff {100,200,300}.json --top 1 --format=csv
    assert_equal "$(event_names | xargs -n1 | uniq | xargs)" "task-clock migrations"
    whole=$(xstat --diff {100,200,300}.json --format=csv 2>/dev/null | grep ',migrations[.,]') || true
    assert_equal "$(grep ',migrations[.,]' <<<"$output")" "$whole"
}

@test "an unknown name gets the nearest, before anything runs" {
    refused "did you mean 'faults'?" -e cs,faults --sort fualts
    refused "no event or metric 'cycles'" -e cs --sort cycles
    refused "whole number from 1" --top 0
    refused "ranked by verdict" --top 1 --suite none.yaml
    store_events
    run -125 xstat --report events.json --sort bothh
    assert_output --partial "did you mean 'both'?"
}
