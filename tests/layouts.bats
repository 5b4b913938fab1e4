#!/usr/bin/env bats
# perf's layouts and xstat's own, read by independent readers.
# shellcheck source=tests/helper.bash
source "$BATS_TEST_DIRNAME/helper.bash"

@test "text has perf's layout, and xstat's additions follow the times" {
    tell zen4 'rate cpu 0 2000000000' 'rate cpu 0x1 3000000000'
    run --keep-empty-lines standin zen4 -e task-clock,cycles,instructions true
    assert_line --index 1 " Performance counter stats for 'true':"
    assert_line --index 4 '        2000000000      cycles                           #    2.000 GHz'
    assert_line --index 5 '        3000000000      instructions                     #    1.50  insn per cycle'
    assert_output --regexp '[0-9]\.[0-9]{9} seconds time elapsed.*seconds user.*seconds sys.*KiB peak memory'
    run xstat -r 3 --table -e cs true
    assert_output --regexp '\(3 runs\).*# Table of individual.*# Final result.* \+- [0-9.]+ seconds time elapsed  \( \+-'
}

# bats test_tags=alone,slow
@test "values and fields agree with perf stat" {
    needs_root
    needs_plain_build "perf is slow, and once is enough"
    perf stat true 2>/dev/null || skip "perf does not run on this kernel"
    # perf mounts tracefs, so it gets a mount namespace of its own.
    run unshare --mount python3 "$TOP/tests/checks/differential.py"
    assert_success
}

@test "-x and -j on stderr hold nothing but rows, unless -v" {
    run xstat -x, -D 1 -e faults,software/config=999/ work sleep 20
    assert_equal "${#lines[@]}" 2
    assert_line --index 1 '<not supported>,,software/config=999/,0,100.00,,'
    run xstat -v -j -e faults,software/config=999/ true
    assert_output --partial "Not supported"
    run xstat --quiet -e faults true
    assert_output ''
    xstat --log-fd 5 -x '\t' -e faults true 5>log
    assert_equal "$(cut -f3 log)" faults
}

@test "with --format the rows alone are on stdout" {
    csv -e cs echo hello
    assert_line --index 0 time,scope,cgroup,kind,name,context,value,unit,noise_percent,running_percent,status
    refute_output --partial hello
    assert_remark hello
    run xstat --format=csv -o file -e cs echo hello
    assert_output hello
    xstat --format=csv -o file --append -e cs true
    assert_equal "$(grep -c ^time file) $(grep -c ,cs, file)" "1 2"
}

# bats test_tags=alone,slow
@test "hostile names stay text in every layout, under a decimal-comma locale" {
    localedef -i de_DE -f UTF-8 ./de_DE.UTF-8
    export LOCPATH=$PWD ASAN_OPTIONS+=:detect_leaks=0 # glibc's newlocale leaks its copy of LOCPATH
    run python3 "$TOP/tests/checks/hostile.py"
    assert_success
    tell zen4 'rate cpu 0 1234567'
    LC_ALL=de_DE.UTF-8 run standin zen4 -e cycles printenv LC_ALL
    assert_line de_DE.UTF-8
    assert_line --regexp ' 1\.234\.567 +cycles'
    LC_ALL=de_DE.UTF-8 run standin zen4 --no-big-num -e cycles true
    assert_line --regexp ' 1234567 +cycles'
}

# bats test_tags=alone
@test "JSON is one document, or one a line under -I" {
    run --separate-stderr xstat --format=json -e faults,software/config=999/ true
    assert_equal "$(jq -c '[.version, .command, (.notes | length), .rows[1].value, .rows[1].samples]' <<<"$output")" '[1,["true"],1,null,[null]]'
    run --separate-stderr xstat --format=json -I 20 --summary -e faults sleep 0.1
    assert_equal "$(jq -c . <<<"$output" | wc -l)" "${#lines[@]}"
    assert_between 3 "${#lines[@]}" 100
}

@test "colour is for terminals only, and not under NO_COLOR" {
    tell zen4 'rate cpu 0x4 100' 'rate cpu 0x5 30'
    command="env STANDIN=zen4 $(dirname "$XSTAT")/tests/xstat-standin --sysroot zen4 -e branches,branch-misses true"
    on_terminal "$command"
    assert_output --partial $'\033[31m  30.00%\033[0m of all branches'
    on_terminal "NO_COLOR=1 $command"
    assert_success
    refute_output --partial $'\033'
    run -0 bash -c "$command"
    refute_output --partial $'\033'
}

@test "--metric-only gives a column for each metric" {
    run standin spr -C 0,1 -A -x, --metric-only -e cycles,instructions,cpu-clock true
    assert_output $'cpu,GHz,insn per cycle,\nCPU0,0.000,2.00,\nCPU1,0.000,2.00,'
    run standin spr -j --metric-only -M ipc:k true
    assert_output '{"insn per cycle (kernel)" : "2.00"}'
}

@test "the trackers' layouts leave out what was not counted" {
    run --separate-stderr xstat --format=github-benchmark -r 3 -e faults,software/config=999/ true
    assert_equal "$(jq -c '[.[0].name, (.[0] | keys), any(.name | test("999"))]' <<<"$output")" '["faults",["extra","name","range","unit","value"],false]'
    run --separate-stderr xstat --format=bencher -r 3 -e faults,software/config=999/ true
    assert_equal "$(jq -c '.true[0].measures | [(.faults | .lower_value <= .value and .value <= .upper_value), has("software/config=999/")]' <<<"$output")" '[true,false]'
}
