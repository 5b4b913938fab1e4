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

@test "the times have no count when an orphan has taken its share away" {
    for options in '' --children '--children -I 60000' '-I 60000 --per-thread'; do
        rm -f ready go 'done'
        mkfifo go 'done'
        exec 7<>go 8<>'done'
        start bash -c 'echo ready; read -r <&7; ( (work spin 200; echo >&8) &); read -r -t 20 <&7'
        # shellcheck disable=SC2086 # several words
        csv -p "$pid" $options -e task-clock,user_time bash -c 'echo >&7; read -r <&8; sleep 0.05'
        echo >&7
        assert_status not-counted user_time
    done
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

# Runs xstat on a script that has these functions. The script's parent is xstat, and it is in the test's cgroup.
#   calls CGROUP N   makes N calls of getppid in there
#   is_picked_up N   waits until xstat has N times as many counters as at the start, and has gone back to sleep
#   as_stopped ...   runs a command while xstat cannot react
#   next_interval    ends an interval, with `${intervals[@]}` among the options
in_cgroups() {
    cat >functions <<'END'
set -e
calls() { bash -c 'echo $$ >"$0/cgroup.procs"; sleep 0.01; exec work syscalls "$1" spin "$2"' "$1" "$2" "${3-0}"; }
counters() { find "/proc/$PPID/fd" -lname '*perf_event*' 2>/dev/null | wc -l; }
state_is() { grep -q "^State:.$1" "/proc/$PPID/status"; }
await() { for _ in {1..3000}; do eval "$1" && return; sleep 0.01; done; exit 1; }
is_picked_up() { await "((\$(counters) == $1 * at_start)) && state_is S"; }
as_stopped() { kill -STOP $PPID; await 'state_is T'; (set +e; eval "$1"); kill -CONT $PPID; }
next_interval() { echo enable >&7; head -c 5 <&8 >/dev/null; }
at_start=$(counters)
END
    mkfifo control ack 2>/dev/null || true
    exec 7<>control 8<>ack
    csv "${@:1:$#-1}" bash -c ". ./functions; cd '$made_cgroup'; ${*: -1}"
}

intervals=(-I 1000s --control 'fd:7,8')

@test "-G finds a cgroup by its last part; an exact path wins, and two candidates are an error" {
    make_cgroups
    mkdir "$made_cgroup"/{a/only-$$.service,a/twice-$$,b/twice-$$,"a/$name"}
    in_cgroups -G "only-$$.service" -e "$GETPPID" "calls a/only-$$.service 50; calls b 7"
    assert_value 50 "$GETPPID" "cgroup=$name/a/only-$$.service"
    in_cgroups --for-each-cgroup "$name,b/twice-$$" -e "$GETPPID" "calls b 7"
    assert_cells cgroup "$name $name/b/twice-$$" "$GETPPID"
    assert_value "7 0" "$GETPPID"
    refused "2 cgroups end in 'twice-$$'" -G "twice-$$"
    assert_line "    $name/a/twice-$$"
    assert_line "    $name/b/twice-$$"
    refused "did you mean 'only-$$.service'?" -G "only-$$"
    refused "there is no cgroup 'nly-$$.service'" -G "nly-$$.service"
}

@test "--for-each-cgroup picks up cgroups that are made later, at any depth, with their metrics" {
    make_cgroups
    in_cgroups --for-each-cgroup "^$name/(a|.*new[0-9])$" -e "$GETPPID,duration_time" --metric "twice=2 * $GETPPID" \
        --metric "timed=$GETPPID + 0 * duration_time" --sort twice \
        'mkdir -p new1 deep/er/new2 other; is_picked_up 3; calls new1 10; calls deep/er/new2 20; calls other 5; rmdir new1'
    assert_cells cgroup "$name/deep/er/new2 $name/new1 $name/a" "$GETPPID"
    assert_value "20 10 0" "$GETPPID"
    assert_value "40 20 0" twice
    assert_value "20 10 0" timed
    assert_status counted duration_time
}

@test "calls: are counted in a late cgroup too" {
    make_cgroups
    local calls=calls:faults@$WORKLOADS/work
    xstat --quiet -G "$name" -e "$calls" true || skip "needs uprobes"
    in_cgroups --for-each-cgroup "^$name/(a|new)$" -e "$calls" 'mkdir new
        await "((\$(counters) >= at_start + $(getconf _NPROCESSORS_ONLN))) && state_is S"
        bash -c "echo \$\$ >new/cgroup.procs; sleep 0.01; exec work faults 1 faults 1"'
    assert_value "0 2" "$calls"
}

@test "a pattern may match nothing at first, but not to the end" {
    make_cgroups
    in_cgroups --for-each-cgroup "^$name/new" -e "$GETPPID" 'mkdir new; is_picked_up 2; calls new 10'
    assert_success
    assert_value 10 "$GETPPID"
    assert_remark "No cgroup matches yet"
    run -125 xstat --for-each-cgroup "^$name/none" -e cs true
    assert_output --partial "no cgroup matched"
    refused "no cgroup matches" -r 2 --for-each-cgroup "^$name/none"
    refused "no cgroup matches" --profile --for-each-cgroup "^$name/none"
}

@test "a late cgroup has rows from the interval in which it is made to that in which it goes" {
    make_cgroups
    in_cgroups "${intervals[@]}" --summary --for-each-cgroup "^$name/(a|new)$" -e "$GETPPID" \
        'next_interval; mkdir new; is_picked_up 2; calls new 10; next_interval; calls new 20; rmdir new; next_interval
         next_interval; mkdir new; is_picked_up 2; calls new 3'
    assert_value "0 0 0 0 0 0" "$GETPPID" "cgroup=$name/a"
    assert_value "10 20 3 33" "$GETPPID" "cgroup=$name/new"
    assert_status "counted counted counted counted" "$GETPPID" "cgroup=$name/new"
}

@test "what a cgroup did before its counters were open is never passed off as counted" {
    make_cgroups
    in_cgroups "${intervals[@]}" --summary --for-each-cgroup "^$name/(a|ran|idle|brief)$" -e "$GETPPID" \
        'as_stopped "mkdir ran idle brief; calls ran 100 20; calls brief 100; rmdir brief"; is_picked_up 3
         calls ran 1; calls idle 2; next_interval; calls ran 4'
    assert_status "not-counted counted not-counted" "$GETPPID" "cgroup=$name/ran"
    assert_value 4 "$GETPPID" "cgroup=$name/ran"
    assert_value "2 0 2" "$GETPPID" "cgroup=$name/idle"
    assert_status "not-counted not-counted" "$GETPPID" "cgroup=$name/brief"
    assert_remark "had run before xstat could open its counters"
}

# bats test_tags=slow
@test "a small part that was missed makes the count an estimate" {
    make_cgroups
    in_cgroups --for-each-cgroup "^$name/(a|new)$" -e "$GETPPID" \
        'as_stopped "mkdir new; calls new 0"; is_picked_up 2
         calls new 1000 $(($(awk "/^usage_usec/ { print \$2 }" new/cpu.stat) / 8))'
    assert_status scaled "$GETPPID" "cgroup=$name/new"
    assert_between 1000 "$(value "$GETPPID" "cgroup=$name/new")" 1010
}

@test "a name that comes back is counted again, for -G too" {
    make_cgroups
    in_cgroups "${intervals[@]}" --summary -G "$name/a" -e "$GETPPID" \
        'calls a 10; rmdir a; next_interval; next_interval; mkdir a; is_picked_up 2; calls a 20
         rmdir a; is_picked_up 1; mkdir a; is_picked_up 2; calls a 5'
    assert_status "counted not-counted counted counted" "$GETPPID"
    assert_value "10 25 35" "$GETPPID"
    # A whole life went by unseen.
    in_cgroups -G "$name/a" -e "$GETPPID" 'as_stopped "rmdir a; mkdir a; calls a 9; rmdir a; mkdir a"; is_picked_up 2'
    assert_status not-counted "$GETPPID"
}

@test "a cgroup that a hook makes again is counted once in each run" {
    make_cgroups
    in_cgroups -r 3 --pre "rmdir $made_cgroup/a; mkdir $made_cgroup/a" -G "$name/a" -e "$GETPPID" 'calls a 10'
    assert_value 10 "$GETPPID"
    assert_cells noise_percent 0 "$GETPPID"
}

@test "removed cgroups give back their counters and watches" {
    make_cgroups
    in_cgroups "${intervals[@]}" --for-each-cgroup "^$name/" -e cs,faults \
        'at_start=$((at_start / 2)); mkdir c{1..20}; is_picked_up 22
         inodes=$(printf " ino:%x \n" $(stat -c %i c*/))
         watches() { cat /proc/$PPID/fdinfo/* 2>/dev/null | grep -F "$inodes" | grep -c ^inotify; }
         await "((\$(watches) == 20))"; rmdir b c*/; is_picked_up 1; await "((\$(watches) == 0))"'
    assert_success
}

# bats test_tags=alone
@test "--children counts the child of a fork that is under way as xstat attaches" {
    needs_root
    mkfifo forking counting called
    python3 -c '
import mmap, os
heap = mmap.mmap(-1, 512 << 20, flags=mmap.MAP_PRIVATE)
heap.madvise(mmap.MADV_NOHUGEPAGE)
heap[::4096] = bytes(len(heap) // 4096)
open("forking", "w").close()
if os.fork():
    os.wait()
else:
    open("counting").close()
    for _ in range(7):
        os.getppid()
    open("called", "w").close()' 3>&- &
    pid=$!
    started+=("$pid")
    : <forking
    xstat -x, -o counts -e "$GETPPID" -p "$pid" --children sh -c ': >counting; : <called'
    assert grep -q "^7,,$GETPPID," counts
}
