#!/usr/bin/env bats
# --profile on the host's kernel.
# shellcheck source=tests/helper.bash
source "$BATS_TEST_DIRNAME/helper.bash"

# bats file_tags=alone

@test "70%, 20% and 10% read so, in PIE and fixed executables, across fork and exec" {
    for command in 'work fork 0 exec 0' work-fixed; do
        # shellcheck disable=SC2086
        csv --profile -e cpu-clock:u $command split 4000
        assert_between 67 "$(value seventy context=user kind=function)" 73
        assert_between 17 "$(value twenty)" 23
        assert_between 7 "$(value ten)" 13
    done
}

@test "page faults at -c 1 are exact, and N limits the rows" {
    run --separate-stderr xstat --format=json --profile=2 -e faults -c 1 work faults 5000
    assert_equal "$(jq -c '[.rows[] | select(.kind == "function")] | [length, .[0].name, .[0].hits]' <<<"$output")" '[2,"faults",5000]'
    assert_equal "$(jq '.profile.hits == .rows[0].value' <<<"$output")" true
}

@test "threads, shared and dlopened libraries, and a stripped one's exported names" {
    strip -o stripped.so "$WORKLOADS/libplugin.so"
    run xstat --profile -e faults:u named everywhere 2 300
    assert_line --regexp ' 1500 +user +target +named$'
    run xstat --profile -e faults:u named library 2 300
    assert_line --regexp ' 600 +user +in_library +libnamed.so$'
    run xstat --profile -e faults:u named ./stripped.so 2 300
    assert_line --regexp ' 600 +user +in_plugin +stripped.so$'
}

@test "a separate debug file is found by its build id" {
    id=$(readelf -n "$WORKLOADS/work" | awk '/Build ID/ { print $3 }')
    mkdir -p "root/usr/lib/debug/.build-id/${id:0:2}"
    ln -s /sys /proc root
    objcopy --only-keep-debug "$WORKLOADS/work" "root/usr/lib/debug/.build-id/${id:0:2}/${id:2}.debug"
    strip -o stripped "$WORKLOADS/work"
    run xstat --profile -e faults:u ./stripped faults 900
    assert_line --regexp 'user +\[unknown\] +stripped$'
    run xstat --sysroot root --profile -e faults:u ./stripped faults 900
    assert_line --regexp ' 900 +user +faults +stripped$'
}

@test "C++ names are demangled" {
    run xstat --profile=1 -e cpu-clock:u mangled
    assert_line --regexp 'user +shapes::burn +mangled$'
}

@test "a deleted, truncated or corrupt file costs the names, not the run" {
    for damage in 'rm copy' 'truncate -s 3000 copy' 'printf "%060d" 7 | dd of=copy bs=1 seek=16 conv=notrunc status=none'; do
        cp "$WORKLOADS/work" copy
        run xstat --profile=1 -e faults:u sh -c "./copy faults 3000; $damage"
        assert_success
        assert_line --regexp ' 30[0-9][0-9] +user +\[unknown\] +copy$'
    done
}

@test ":k samples only the kernel, and names it" {
    needs_root
    csv --profile=3 -e cpu-clock:k -F 5000 work syscalls 2000000
    assert_equal "$(grep -c ',function,[a-z_].*,kernel,' <<<"$output")" 3
}

@test "-p and -a find the names of a process that is already running" {
    start work ready 0 loop 200000000000
    run xstat --profile=1 -p "$pid" sleep 0.3
    assert_line --regexp 'user +loop +work$'
    needs_root
    run xstat --profile -a -e cpu-clock:u sleep 0.3
    assert_line --regexp 'user +loop +work$'
}

@test "lost samples are reported" {
    # shellcheck disable=SC2016
    run xstat --profile -e faults -c 1 sh -c 'kill -STOP $PPID; work faults 100000; kill -CONT $PPID; sleep 0.1; work faults 10'
    assert_output --regexp '[0-9]+ samples were lost'
}

@test "with no PMU the default is cpu-clock, and the report says so; it works unprivileged" {
    needs_no_pmu
    needs_nobody
    run nobody xstat --profile=1 work loop 400000000
    assert_output --partial "sampled cpu-clock in place of cycles: there is no PMU"
    assert_line --regexp 'user +loop +work$'
}
