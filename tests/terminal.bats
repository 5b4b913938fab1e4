#!/usr/bin/env bats
# What a person sees on a terminal of 80 columns.
# shellcheck source=tests/helper.bash
source "$BATS_TEST_DIRNAME/helper.bash"

on_narrow_terminal() {
    on_terminal "stty cols 80 rows 24; NO_COLOR=1 LC_ALL=C $1"
    output=${output//$'\r\n'/$'\n'}
}

assert_fits() {
    assert_equal "$(awk 'length > 80' <<<"${output%$'\r'}")" ""
}

@test "counts, runs and intervals fit the window, with hardware events too" {
    for options in '' '-r 2' '-I 10' '--simulate'; do
        on_narrow_terminal "xstat $options work sleep 30"
        assert_output --regexp 'task-clock|simulated'
        output=$(grep -v 'runs, .* s left' <<<"$output") assert_fits
    done
    "$BATS_TEST_DIRNAME/standin/machine" spr spr
    for options in '' '-I 10'; do
        on_narrow_terminal "STANDIN=spr $(dirname "$XSTAT")/tests/xstat-standin --sysroot spr $options work sleep 30"
        assert_output --partial 'insn per cycle'
        assert_fits
    done
}

@test "rows of threads fit the window and line up, whatever the names" {
    pids=()
    for name in fifteen-letters 日本語のな; do
        cp "$WORKLOADS/work" "$name"
        rm -f ready
        start "./$name" idle 0 ready 0 sleep 20000
        pids+=("$pid")
    done
    on_narrow_terminal "xstat -p ${pids[0]},${pids[1]} --per-thread -I 10 --interval-count 1"
    assert_output --partial 'CPUs utilized'
    output=${output//日本語のな/1122334455} # each takes two columns
    assert_fits
    mapfile -t places < <(awk '/ page-faults/ { print index($0, " page-faults") }' <<<"$output")
    assert_equal "${places[*]}" "${places[0]} ${places[0]}"
}

@test "an unsupported event is shown once on a terminal, and in every interval and thread elsewhere" {
    start work idle 2 ready 0 sleep 20000
    command="xstat -e faults:u,software/config=999/u -p $pid --per-thread -I 10 --interval-count 2"
    on_narrow_terminal "$command"
    assert_equal "$(grep -c '<not supported>' <<<"$output")" 1
    assert_equal "$(grep -c ' faults:u' <<<"$output")" 6
    run $command
    assert_equal "$(grep -c '<not supported>' <<<"$output")" 6
}

@test "-r shows its progress on a terminal only, and never over the command's output" {
    on_narrow_terminal "xstat -e faults -r 2 sh -c 'sleep 0.5; printf mine'"
    # The bar takes the last 44 columns, and is erased there.
    assert_output --regexp $'^mine\e\\[37G +1 of 2 runs, [0-9]+ s left #{6}\\.{6}mine\e\\[37G\e\\[K'
    run -0 xstat -e faults -r 2 sleep 0.5
    refute_output --partial 'left'
}

@test "-h is one screen of options that exist, and --help fits the width" {
    run -0 --keep-empty-lines xstat -h
    ((${#lines[@]} <= 24))
    assert_fits
    brief=$output
    run -0 xstat --help
    assert_fits
    while read -r option; do
        assert_output --regexp " ${option}[ ,[]"
    done < <(grep -oE -- ' --?[a-zA-Z][a-z-]*' <<<"$brief" | grep -vx ' -j')
}
