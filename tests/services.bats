#!/usr/bin/env bats
# A service: its descendants, and cgroups that come and go.
# shellcheck disable=SC2016
# shellcheck source=tests/helper.bash
source "$BATS_TEST_DIRNAME/helper.bash"

# Starts a shell with a child and a grandchild. After a line on the fifo `go`, the grandchild runs `work "$@"` in a
# new process, says so on the fifo `done`, and waits for another line.
start_service() {
    mkfifo go 'done'
    exec 7<>go 8<>'done'
    start bash -c '( (echo ready; read -r <&7; work "$@"; echo >&8; read -r -t 20 <&7); :); :' service "$@"
    work_once=(bash -c 'echo >&7; read -r <&8')
}

@test "--children counts the descendants that run already, and theirs that are born later" {
    needs_root
    start_service syscalls 500
    csv -p "$pid" --children -e "$GETPPID" "${work_once[@]}"
    echo >&7
    assert_value 500 "$GETPPID"
    assert_equal "$stderr" ""
}

@test "without --children, the output says how many are left out" {
    needs_root
    start_service syscalls 500
    csv -p "$pid" -e "$GETPPID" "${work_once[@]}"
    echo >&7
    assert_value 0 "$GETPPID"
    assert_remark "2 running descendants are not counted; --children adds them."
}

@test "a descendant that is also named counts once, and has rows of its own with --per-thread" {
    needs_root
    start_service syscalls 500
    child=$(xargs <"/proc/$pid/task/$pid/children")
    csv -p "$pid,$child" --children --per-thread -e "$GETPPID" --sort "$GETPPID" "${work_once[@]}"
    echo >&7
    assert_value "500 0 0 0" "$GETPPID"
}

@test "user_time and system_time take in the descendants" {
    start_service spin 200
    csv -p "$pid" --children -e user_time,system_time "${work_once[@]}"
    echo >&7
    assert_between 170e6 $(($(value user_time) + $(value system_time))) 400e6
}

@test "each descendant counts exactly once while they fork and exit" {
    needs_root
    for _ in {1..5}; do
        rm -f ready
        start brood 3 50
        csv -e "$GETPPID" -p "$pid" --children sh -c "kill -USR1 $pid; while grep -qs '^State:.[^Z]' /proc/$pid/status; do sleep 0.01; done"
        assert_value 153 "$GETPPID"
    done
}

@test "xstat is no descendant of its own target" {
    run -0 --separate-stderr bash -c 'xstat --format=csv -p $$ -e faults:u true; :'
    refute_regex "$stderr" descendant
    run -0 --separate-stderr bash -c 'xstat --format=csv -p $$ --children -e faults:u work faults 5000; :'
    assert_between 0 "$(value faults:u)" 1000
}

@test "a descendant that may not be counted is an error, not a smaller count" {
    needs_nobody
    # The child stays root's, and then its parent becomes nobody's.
    start bash -c 'sleep 20 & echo $! >child; exec setpriv --reuid 65534 --regid 65534 --clear-groups "$0" ready 0 sleep 20000' "$public/work"
    started+=("$(<child)")
    run -125 nobody xstat -p "$pid" --children -e faults:u true
    assert_output --partial "you may not count task $(<child)"
    assert_output --partial "leave out --children"
}

@test "--children needs -p, and new children" {
    refused "--children goes with -p" --children
    refused "--children goes with -p" --children -t 1
    refused "choose one of --children and -i" --children -i -p 1
}
