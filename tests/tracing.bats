#!/usr/bin/env bats
# A traced command runs as it would untraced, whatever it does and whatever happens to xstat.
# shellcheck source=tests/helper.bash
source "$BATS_TEST_DIRNAME/helper.bash"

# Like csv, but the figures are in $output and what the command printed in $printed; a hang is a failure.
traced() {
    run --separate-stderr timeout -s KILL 60 xstat --format=csv -o figures "$@"
    assert_success
    printed=$output
    output=$(<figures)
}

# storms FIRST LAST
storms() {
    for ((seed = $1; seed <= $2; seed++)); do
        echo "seed $seed"
        untraced=$("$WORKLOADS/storm" "$seed")
        for way in "-e calls:target" "--within target -e faults,calls:in_plugin@$WORKLOADS/libplugin.so"; do
            # shellcheck disable=SC2086
            traced $way "$WORKLOADS/storm" "$seed"
            assert_equal "$printed" "$untraced"
            assert_value "${untraced% *}" calls:target
        done
    done
}

@test "a storm of forks, threads, signals and kills ends as it does untraced, with exact counts" {
    storms 1 1
}

# bats test_tags=slow
@test "more storms" {
    storms 2 "${STORMS:-8}"
}

@test "a command's own SIGTRAP handler and mask stay" {
    traced --within target -e "faults,calls:in_plugin@$WORKLOADS/libplugin.so" touchy own-trap
    assert_equal "$printed $(value calls:target)" "finished 1"
}

@test "a signal that is ignored interrupts no wait, and one that is handled does" {
    [[ $(uname -m) == x86_64 ]] || skip "only x86-64 shows a tracer the interrupted call"
    traced -e calls:target touchy waits
    assert_equal "$printed" finished
}

# bats test_tags=slow
@test "the command finishes when xstat is killed" {
    for pause in 0 0.001 0.002 0.003 0.005 0.008 0.01 0.02 0.03 0.05; do
        rm -f ready
        start xstat --within target -e faults touchy repeat 2000
        sleep "$pause"
        kill -KILL "$pid"
        eventually grep -q finished ready
    done
}

@test "a command that was stopped stays so when xstat is killed" {
    start xstat --within target -e faults touchy repeat 20000
    command=$(pgrep -P "$pid")
    kill -STOP "$command"
    sleep 0.5
    kill -KILL "$pid"
    sleep 0.2
    state=$(cut -d' ' -f3 "/proc/$command/stat")
    kill -CONT "$command"
    assert_equal "$state" T
    eventually grep -q finished ready
}

@test "the command finishes when xstat runs out of files, and the cause is named" {
    needs_plain_build "the sanitizers need files of their own"
    for way in "-e calls:target" "--within target" "--within target -e {faults,cs,task-clock}"; do
        for limit in 60 61 62; do
            run -125 timeout -s KILL 60 sh -c "ulimit -n $limit; exec xstat $way touchy pool 100"
            assert_line finished
            assert_output --regexp "too many open files: each of the command's threads .* limit is $limit"
        done
    done
}

@test "the command finishes when /proc is missing or another namespace's" {
    needs_root
    needs_plain_build "the sanitizers need /proc"
    unshare -mpf true || skip "needs namespaces"
    run -125 timeout -s KILL 60 unshare -pf xstat -e calls:target touchy pool 2
    assert_line finished
    assert_output --partial "another PID namespace's"
    run -125 timeout -s KILL 60 unshare -m sh -c 'mount -t tmpfs none /proc && xstat -e calls:target touchy pool 2'
    assert_line finished
    assert_output --partial "not mounted"
}

@test "each process counts the function that it binds to the name" {
    traced -e calls:getppid env touchy own-function 700
    assert_value 700 calls:getppid
    traced --within getppid -e faults env touchy own-function 70
    assert_value 70 calls:getppid
    traced -e calls:getppid@libc env touchy own-function 700
    assert_value 0 calls:getppid@libc
}

@test "an IFUNC that one process hides gives no count" {
    [[ $(uname -m) == x86_64 ]] || skip "strlen is an IFUNC on x86-64"
    traced -e calls:strlen,faults env work-fixed
    assert_status not-counted calls:strlen
}

@test "an orphan's time is the command's, once" {
    traced -e calls:target,user_time,system_time touchy orphan 300
    assert_between 290e6 "$(($(value user_time) + $(value system_time)))" 450e6
}

@test "a call that is set aside in a coroutine gives no count" {
    for scene in coroutine coroutine-on-stack; do
        csv --within target -e faults touchy "$scene" 500
        assert_remark finished
        assert_status not-counted faults
        assert_remark "coroutine"
    done
}

@test "--within says how much other threads and processes ran meanwhile" {
    traced --within target -e faults touchy delegate 100
    assert_between 195 "$(sed -n 's/.*processes ran for \([0-9.]*\) ms.*/\1/p' <<<"$stderr")" 300
    traced --within target -e faults touchy repeat 200
    assert_equal "$(grep -c 'other threads' <<<"$stderr")" 0
}

# bats test_tags=slow
@test "memory stays flat over many runs" {
    needs_plain_build "the sanitizers keep freed memory"
    for event in faults calls:malloc,calls:mallopt; do
        # shellcheck disable=SC2016
        xstat -r 300 -e "$event" -o /dev/null sh -c 'grep RssAnon /proc/$PPID/status' >sizes
        growth+=("$(awk 'NR == 50 { early = $2 } END { print $2 - early }' sizes)")
    done
    assert_between -1000 "$((growth[1] - growth[0]))" 32
}

@test "a function's clones count as it, and what a breakpoint cannot tell gives no count" {
    [[ $(uname -m) == x86_64 ]] || skip "the workload is x86-64 code"
    cc -o split "$TOP/tests/workloads/split.S"
    traced -e calls:split ./split
    assert_value 30 calls:split
    traced --within split -e faults ./split
    assert_value 30 calls:split
    traced -e calls:spin,faults ./split
    assert_status not-counted calls:spin
    traced --within spin -e faults ./split
    assert_value 1 calls:spin
    run -125 xstat -e calls:main,calls:split ./split
    assert_output --regexp 'takes 4 for its clones.*--simulate'
}
