#!/usr/bin/env bats
# --profile on the host's kernel.
# shellcheck source=tests/helper.bash
source "$BATS_TEST_DIRNAME/helper.bash"

# bats file_tags=alone

has_exited() {
    ! grep -qs '^State:.[^Z]' "/proc/$1/status"
}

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
    assert_line --regexp 'user +stripped\+0x[0-9a-f]+ +stripped$'
    run xstat --sysroot root --profile -e faults:u ./stripped faults 900
    assert_line --regexp ' 900 +user +faults +stripped$'
}

@test "C++ names are demangled" {
    run xstat --profile=1 -e cpu-clock:u mangled
    assert_line --regexp 'user +shapes::burn +mangled$'
}

# A look at its memory can keep a program's file busy for a moment after its exit.
@test "a deleted, truncated, corrupt or rewritten file costs the names, not the run" {
    for damage in 'rm copy' 'truncate -s 3000 copy' 'printf "%060d" 7 | dd of=copy bs=1 seek=16 conv=notrunc status=none' \
        "sleep 0.02; cp -p $WORKLOADS/named copy"; do
        cp "$WORKLOADS/work" copy
        run xstat --profile=1 -e faults:u sh -c "./copy faults 3000; until true 3>>copy; do :; done 2>/dev/null; $damage"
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

@test "every sample is either attributed or reported as lost, even at the very end" {
    # xstat is stopped while the ring overflows; in the first case it goes on only after the command's exit.
    # shellcheck disable=SC2016
    for script in 'echo $$ >ready; kill -STOP $PPID; exec work faults 100000' \
        'kill -STOP $PPID; work faults 100000; kill -CONT $PPID; sleep 0.1; echo $$ >ready'; do
        rm -f ready
        start xstat --format=json -o report --profile -e faults -c 1 sh -c "$script"
        eventually has_exited "$(<ready)"
        kill -CONT "$pid" 2>/dev/null || true
        wait "$pid"
        assert_near "$(jq '.rows[0].value' report)" "$(jq .profile.hits report)" 0.1
        lost=$(jq '.rows[] | select(.file == "[lost]") | .hits' report)
        assert_between 50000 "$lost" 100000
        assert grep -q "$lost samples were lost" report
    done
}

# bats test_tags=alone
@test "throttled sampling gives no shares" {
    needs_root
    # Each hit of this tracepoint adds a count of nanoseconds, so it overflows far more often than a tick allows.
    run -0 --separate-stderr xstat --format=json --profile -e sched:sched_stat_runtime -c 1 work spin 100
    assert_equal "$(jq '[.rows[] | select(.kind == "function")] | length' <<<"$output")" 0
    assert_regex "$output$stderr" "the kernel throttled sampling"
}

@test "a kernel that does not count its losses gives no shares after one" {
    needs_plain_build "strace and the sanitizers do not go together"
    strace -o calls -e perf_event_open xstat --profile -e faults true
    probe=$(grep -n -m1 'PERF_COUNT_SW_DUMMY' calls | cut -d: -f1)
    # shellcheck disable=SC2016
    start strace -o /dev/null -e "inject=perf_event_open:error=EINVAL:when=$probe" xstat --format=json -o report \
        --profile -e faults sh -c 'echo $$ $PPID >ready; kill -STOP $PPID; exec work faults 100000'
    read -r command tool <ready
    eventually has_exited "$command"
    kill -CONT "$tool"
    wait "$pid"
    assert_equal "$(jq '[.rows[] | select(.kind == "function")] | length' report)" 0
    assert grep -q "samples were lost" report
}

# bats test_tags=slow
@test "memory stays flat however many processes a profile follows, and their names stay right" {
    needs_plain_build "the sanitizers keep freed memory"
    # shellcheck disable=SC2016
    script='batch() { for _ in $(seq 1500); do work faults 20; done; awk "/^RssAnon/ { print \$2 }" /proc/$PPID/status; }
        batch; batch; batch; batch'
    run xstat --format=json -o report --profile=100 -e faults:u sh -c "$script"
    # The queue of records may double in any one batch, so this is the middle growth of the three.
    assert_between -9000 "$(awk 'NR > 1 { print $1 - last } { last = $1 }' <<<"$output" | sort -n | sed -n 2p)" 250
    assert_equal "$(jq '.rows[] | select(.name == "faults" and .kind == "function") | .hits' report)" 120000
}

@test "with no PMU the default is cpu-clock, and the report says so; it works unprivileged" {
    needs_no_pmu
    needs_nobody
    run nobody xstat --profile=1 work loop 400000000
    assert_output --partial "sampled cpu-clock in place of cycles: there is no PMU"
    assert_line --regexp 'user +loop +work$'
}
