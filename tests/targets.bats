#!/usr/bin/env bats
# Attaching, CPUs, cgroups, intervals and windows, on the host's kernel.
# shellcheck disable=SC2016
# shellcheck source=tests/helper.bash
source "$BATS_TEST_DIRNAME/helper.bash"

# bats file_tags=alone

# bats test_tags=slow
@test "-p counts each thread exactly once while threads come and go" {
    needs_root
    for _ in {1..25}; do
        rm -f ready
        start work churn 300
        csv -e "$GETPPID" -p "$pid" sh -c "kill -USR1 $pid; while grep -qs '^State:.[^Z]' /proc/$pid/status; do sleep 0.01; done"
        assert_success
        assert_value 300 "$GETPPID"
    done
}

@test "-p and -t end when the target does, even if it is never reaped" {
    for option in -p -t; do
        rm -f ready
        start sh -c 'work sleep 300 faults 2000 & echo $!; exec sleep 20'
        csv "$option" "$(<ready)" -e faults:u
        assert_success
        assert_between 2000 "$(value faults:u)" 2150
        assert_between 0 "$(value duration_time)" 5e9
    done
}

@test "an idle target counts 0, in a row for each thread" {
    start work idle 2 ready 0 sleep 20000
    sleep 0.1
    csv -p "$pid" --per-thread -e faults,system_time sleep 0.05
    assert_value "0 0 0" faults
    assert_status counted faults "scope=work-$pid"
    assert_value 0 system_time
}

@test "too many fds: the cause, with figures" {
    start work idle 99 ready 0 sleep 20000
    ulimit -n 100
    refused "the counters need 200, and the limit is 100" -p "$pid" -e cs,faults
}

@test "-a, -C and -A count CPUs" {
    needs_root
    csv -C 0 -e "$GETPPID" taskset -c 0 work syscalls 5000
    assert_between 5000 "$(value "$GETPPID")" 5100
    csv -a -A -e cpu-clock sleep 0.2
    assert_equal "$(value cpu-clock | wc -l)" "$(getconf _NPROCESSORS_ONLN)"
    assert_near 1 "$(value cpus_utilized scope=CPU0)" 5
}

@test "-a --per-thread shows the threads that counted" {
    needs_root
    start work ready 0 sleep 1000 faults 3000 sleep 20000
    csv -a --per-thread -e faults sleep 1.5
    assert_between 3000 "$(value faults "scope=work-$pid")" 3100
    assert_equal "$(value faults | grep -cx 0)" 0
}

@test "-G works before -e, without -a and by full path; --for-each-cgroup takes a regex" {
    make_cgroups
    script="echo \$\$ >$made_cgroup/a/cgroup.procs; sleep 0.01; exec work syscalls 50"
    csv -G "$made_cgroup/a" -e "$GETPPID" sh -c "$script"
    assert_value 50 "$GETPPID"
    csv -a -e "$GETPPID,$GETPPID" -G "$name/b,$name/a" sh -c "$script"
    assert_value "0 50" "$GETPPID"
    csv --for-each-cgroup "^$name/[ab]" -e "$GETPPID" --metric 'twice=2 * syscalls:sys_enter_getppid' sh -c "$script"
    assert_value 100 twice "cgroup=$name/a"
    assert_value 0 twice "cgroup=$name/b"
    refused "there is no cgroup 'nonesuch'" -G nonesuch
}

@test "a cgroup that is removed is counted to its end, and then not at all" {
    make_cgroups
    job="sh -c 'echo \$\$ >$made_cgroup/a/cgroup.procs; sleep 0.01; exec work syscalls 50'; rmdir $made_cgroup/a"
    csv -I 50 --summary --for-each-cgroup "$name/a,$name/b" -e "$GETPPID" sh -c "$job; sleep 0.3"
    assert_value 50 "$GETPPID" "cgroup=$name/a" time=
    assert_regex "$(cell status "$GETPPID" "cgroup=$name/a" | xargs)" '^(counted )+(not-counted )+counted$'
    assert_equal "$(cell status "$GETPPID" "cgroup=$name/b" | sort -u)" counted
    assert_remark "The cgroup $name/a was removed"
}

@test "intervals add up to the summary, and a short last one uses its real time" {
    csv -I 100 --summary -e faults:u,task-clock,duration_time work spin 120 faults 3000 spin 110
    assert_equal "$(value faults:u | sed '$d' | paste -sd+ | xargs -I{} awk 'BEGIN { print {} }')" "$(value faults:u time=)"
    last=$(cell time task-clock | grep . | tail -1)
    assert_near "$(value task-clock "time=$last") * 1e6 / $(value duration_time "time=$last")" "$(value cpus_utilized "time=$last")" 0.001
}

@test "intervals stay on their grid, and --interval-count ends them" {
    needs_root
    csv -a -I 20 --interval-count 50 -e cs
    assert_equal "$(value cs | wc -l)" 50
    # However late one wakes, the next is due at a whole multiple; drift would move every one off it.
    assert_between 0 "$(cell time cs | tail -25 | awk '{ print $1 * 1000 % 20 }' | sort -n | head -1)" 1
}

@test "a pipe sees each interval while the command still runs" {
    run bash -o pipefail -c 'timeout 20 xstat --format=csv -I 10 -e cs sh -c "until [ -e seen ]; do sleep 0.01; done" |
        { read -r && read -r && touch seen && cat >/dev/null; }'
    assert_success
}

@test "-D leaves out the start" {
    csv -D 400 -e faults:u work faults 3000 sleep 800 faults 1000
    assert_between 1000 "$(value faults:u)" 1020
    assert_remark $'Events disabled\nEvents enabled'
}

# bats test_tags=slow
@test "--control opens and closes a window, and acknowledges with five bytes" {
    mkfifo control ack
    script='tell() { echo "$1" >control; head -c 5 ack >>acks; }
        work faults 9000; tell enable; work faults 2000; tell disable; work faults 9000 sleep 1000'
    csv -D -1 --control fifo:control,ack -e faults:u sh -c "$script"
    assert_between 2000 "$(value faults:u)" 2600
    assert_between 0 "$(value duration_time)" 1e9
    assert_equal "$(od -An -c acks | xargs)" 'a c k n 0 a c k n 0'
    exec 7<>control 8<>ack
    csv -D -1 --control fd:7,8 -e faults:u sh -c "$script"
    assert_between 2000 "$(value faults:u)" 2600
}

@test "-r 0 reports each run until one fails" {
    run -1 xstat -r 0 -x, -e cs sh -c 'echo >>runs; [ $(wc -l <runs) -lt 4 ]'
    assert_equal "$(grep -c ',cs,' <<<"$output")" 4
}
