#!/usr/bin/env bats
# --per-process and --per-thread. The truth is in tests/workloads/litter.c and work.c.
# shellcheck disable=SC2016,SC2030,SC2031
# shellcheck source=tests/helper.bash
source "$BATS_TEST_DIRNAME/helper.bash"

# assert_litter CHILDREN EVENT: in the CSV of $output each task has its known count, and they add up.
assert_litter() {
    assert_success
    assert_equal "$(awk -v "event=$2" -f "$TOP/tests/checks/litter.awk" <<<"$output")" "$1"
}

# counts EVENT: "name=value" for each scope, without its id.
counts() {
    awk -F, -v "event=$1" '$5 == event { sub(/-[0-9]+$/, "", $2); print $2 "=" $7 }' <<<"$output" | xargs
}

# The sum of an event over the intervals and the scopes that match.
sum_of() {
    awk -F, -v "event=$1" -v "scope=$2" '$5 == event && $1 != "" && $2 ~ scope { sum += $7 } END { print sum + 0 }' <<<"$output"
}

needs_exit_reports() {
    needs_root
    xstat --quiet --per-process grep -q '^TracerPid:.0$' /proc/self/status || skip "this kernel does not report exits"
}

needs_tracing() {
    needs_root
    ! xstat --quiet --per-process grep -q '^TracerPid:.0$' /proc/self/status || skip "this kernel needs no tracing"
}

# A program that obeys lines such as `calls 5`, and answers each once it is done.
start_servant() {
    mkfifo orders answers
    cat >servant.py <<'END'
import os, sys, threading, time
def calls(count):
    for _ in range(count):
        os.getppid()
def thread(count, stays):
    done = threading.Event()
    def body():
        calls(count)
        done.set()
        time.sleep(60 * stays)
    made = threading.Thread(target=body, daemon=True)
    made.start()
    done.wait()
    while not stays and os.path.exists(f"/proc/self/task/{made.native_id}"):
        time.sleep(0.001)
print("ready", flush=True)
while True:
    order, count = open("orders").read().split()
    calls(int(count)) if order == "calls" else thread(int(count), order == "staying")
    open("answers", "w").close()
END
    printf '#!/bin/sh\nfor order; do echo "$order" >orders; cat answers; done\n' >order
    chmod +x order
    start python3 servant.py
}

@test "in a storm of short processes, each has exactly its own count" {
    needs_root
    cp "$WORKLOADS/litter" .
    csv --per-process -e "$GETPPID,faults" ./litter exec 4 30
    assert_litter 120 "$GETPPID"
    csv --per-thread -e "{faults,$GETPPID,task-clock}" ./litter fork 4 30
    assert_litter 120 "$GETPPID"
    csv --per-thread -e "$GETPPID" ./litter thread 4 30
    assert_litter 120 "$GETPPID"
}

@test "a process sums its threads, and is named by its last exec, even a second thread's" {
    needs_root
    cp "$WORKLOADS/litter" .
    csv --per-process -e "$GETPPID" ./litter thread 2 5
    assert_equal "$(counts "$GETPPID")" "all=45 litter=45"
    csv --per-process -e "$GETPPID" ./litter heir 0 10
    assert_equal "$(counts "$GETPPID")" "all=15 n5=15"
    csv --per-thread -e "$GETPPID" ./litter heir 0 10
    assert_equal "$(counts "$GETPPID")" "all=15 litter=0 n5=15"
    csv --per-process -i -e "$GETPPID" ./litter fork 2 5
    assert_equal "$(counts "$GETPPID")" "all=0 litter=0"
}

@test "without privilege each process has its faults, and switches are the whole run's" {
    needs_exit_reports
    needs_nobody
    run --separate-stderr nobody xstat --format=csv --per-process -e faults,cs sh -c 'work faults 3000; work faults 1000; :'
    assert_success
    read -r total shell first second <<<"$(value faults | xargs)"
    assert_between 3000 "$first" 3150
    assert_between 1000 "$second" 1150
    assert_equal "$total" $((shell + first + second))
    assert_cells context "user user user user" faults
    assert_cells scope all cs
    assert_cells scope all peak_memory
}

@test "a pid that is used again gets a row of its own" {
    needs_root
    unshare -pf --mount-proc true || skip "needs a pid namespace"
    run --separate-stderr unshare -pf --mount-proc xstat --format=csv --per-process -e "$GETPPID" litter again 0 3
    assert_value 3 "$GETPPID" scope=litter-100
    assert_value 6 "$GETPPID" scope=litter-100#2
}

@test "one survivor has what the others leave; several are unattributed" {
    needs_exit_reports
    leave='work syscalls $0 ready 0 sleep 20000 >up$0 2>&1 3>&- & echo $! >>left; until [ -s up$0 ]; do :; done'
    csv --per-process -e "$GETPPID" sh -c "$leave" 7
    mapfile -t started <left
    assert_value 7 "$GETPPID" "scope=work-${started[0]}"
    csv --per-process -e "$GETPPID" sh -c 'sh -c "$0" 20; sh -c "$0" 30' "$leave"
    mapfile -t started <left
    assert_status not-counted "$GETPPID" "scope=work-${started[1]}"
    assert_value 50 "$GETPPID" "scope=[unattributed]"
}

@test "counts whose records were lost are unattributed, and never another's" {
    needs_exit_reports
    cp "$WORKLOADS/litter" .
    # xstat is stopped while more threads exit than its rings hold.
    csv --per-process -e "$GETPPID" sh -c 'kill -STOP $PPID; ./litter many 0 6000; kill -CONT $PPID'
    assert_success
    assert_equal "$(value "$GETPPID" | awk 'NR > 1 { sum += $1 } END { print sum }')" "$(value "$GETPPID" scope=all)"
    # Where the list of births is whole, all that is left over is known to be the one process's.
    assert_regex "$(counts "$GETPPID")" ' (litter=6000|\[unattributed\]=600[01])$'
    run xstat --per-process -e "$GETPPID" taskset -c "$(awk '/^Cpus_allowed_list/ { print $2 + 0 }' /proc/self/status)" \
        sh -c 'kill -STOP $PPID; ./litter many 0 6000; kill -CONT $PPID'
    assert_line --regexp '^ total +[0-9]+\+ '
    assert_output --partial "[unknown] stands for"
}

@test "-p: a thread born later is not charged to its parent" {
    needs_exit_reports
    start_servant
    csv -p "$pid" --per-thread -e "$GETPPID" ./order "calls 3" "leaving 20" "leaving 100"
    assert_value "3 20 100" "$GETPPID"
    csv -p "$pid" --per-thread -e "$GETPPID" ./order "calls 3" "staying 20"
    assert_value 3 "$GETPPID" "scope=python3-$pid"
    assert_equal "$(value "$GETPPID" | awk '{ sum += $1 } END { print sum }')" 23
    csv -p "$pid" --per-process -e "$GETPPID" ./order "calls 3" "staying 20" "leaving 100"
    assert_equal "$(counts "$GETPPID")" "all=123 python3=123"
}

@test "-I without reports: a command is traced, so each task is exact, and a note tells of the stops" {
    needs_tracing
    cp "$WORKLOADS/litter" .
    for way in exec thread; do
        csv --per-thread -I 10 -e "$GETPPID,faults" ./litter $way 3 10
        assert_litter 30 "$GETPPID"
    done
    csv --per-process -I 100000 -e "$GETPPID" ./litter heir 0 10
    assert_equal "$(counts "$GETPPID")" "all=15 n5=15"
    # The stop for each of 2,000 signals would be a switch, where being preempted is rare.
    csv --per-process -I 100000 -e cs sh -c 'trap : USR1; i=0; while [ $((i += 1)) -le 2000 ]; do kill -USR1 $$; done'
    assert_between 0 "$(value cs scope=all)" 1900
    assert_remark "the command was traced, and stopped 200"
    run xstat --per-process sh -c 'trap "exit 1" INT; kill -INT $PPID; while :; do :; done'
    refute_output --partial "failed while traced"
}

@test "-I with reports: a command is not traced, and in the summary each task is exact" {
    needs_exit_reports
    xstat --quiet --per-process -I 10 grep -q '^TracerPid:.0$' /proc/self/status
    cp "$WORKLOADS/litter" .
    for way in exec thread; do
        csv --per-thread -I 10 --summary -e "$GETPPID,faults" ./litter $way 3 10
        output=$(awk -F, 'NR == 1 || $1 !~ /^[0-9]/' <<<"$output")
        assert_litter 30 "$GETPPID"
    done
    csv --per-process -I 100000 -e "$GETPPID" ./litter heir 0 10
    assert_equal "$(counts "$GETPPID")" "all=15 n5=15"
}

@test "-p: survivors have rows, which lack only their first moments" {
    needs_root
    mkfifo go worked
    # The child works once xstat has opened one more counter, which is the child's own.
    cat >parent.py <<'END'
import os, time
print("ready", flush=True)
open("go").read()
is_child = os.fork() == 0
if is_child:
    open("child", "w").write(str(os.getpid()))
    open("go").read()
for _ in range(50 if is_child else 7):
    os.getppid()
open("worked", "w").close()
time.sleep(60)
END
    start python3 parent.py
    csv -p "$pid" --per-process -e "$GETPPID" sh -c 'counters() { ls -l /proc/$PPID/fd | grep -c perf_event; }
        before=$(counters); : >go; cat worked
        for _ in $(seq 2000); do [ "$(counters)" -gt "$before" ] && [ -s child ] && break; sleep 0.01; done
        until grep -q "^State:.S" /proc/$PPID/status; do :; done; : >go; cat worked'
    started+=("$(<child)")
    assert_equal "$(counts "$GETPPID")" "all=57 python3=7 python3=50 [unattributed]=0"
    assert_remark "(python3)."
}

@test "--per-thread gives very many threads no second set of counters" {
    needs_root
    start python3 -c 'import threading, time
for _ in range(300): threading.Thread(target=time.sleep, args=(60,)).start()
print("ready", flush=True)'
    (($(nproc --all) <= 4)) || skip "the census of so many CPUs would cost more"
    run xstat --quiet -p "$pid" --per-thread -e "faults$(printf ',cs%.0s' {1..9})" sh -c 'ls /proc/$PPID/fd | wc -l'
    assert_between 3010 "$output" 6000
}

@test "a process that escapes counting takes only its own row and the total" {
    needs_root
    install -m 4755 -o nobody "$WORKLOADS/work" privileged
    ! findmnt -T . | grep -q nosuid || skip "needs set-uid programs"
    [[ $(</proc/sys/fs/suid_dumpable) != 1 ]] && grep -q '^NoNewPrivs:.0' /proc/self/status || skip "nothing escapes here"
    csv --per-process -e "$GETPPID" sh -c './privileged syscalls 5; work syscalls 9; :'
    assert_equal "$(counts "$GETPPID")" "all= sh=1 privileged= work=9"
    assert_remark "may not read. Count system-wide with -a."
}

@test "comparisons and trackers take only the totals" {
    needs_root
    xstat --quiet --per-process -r 2 -e "$GETPPID" --save old sh -c 'work syscalls 9; :'
    xstat --quiet --per-process -r 2 -e "$GETPPID" --save new sh -c 'work syscalls 9; :'
    run xstat --diff old new --max "$GETPPID=20"
    assert_success
    assert_output --partial "Only the totals of old are compared"
    refute_output --partial "[work"
    run xstat --baseline old -r 2 --max "$GETPPID=20" sh -c 'work syscalls 9; :'
    assert_success
    refute_output --partial "[work"
    for layout in bencher github-benchmark; do
        run xstat --report old --format=$layout
        assert_output --partial "Only the totals are tracked"
        refute_output --partial "[work"
    done
}

@test "the share is of --sort's event, and a program cannot pass for the total" {
    needs_root
    cp "$WORKLOADS/work" total
    run xstat --per-process -e "faults,$GETPPID" --sort "$GETPPID" sh -c './total syscalls 3; :'
    assert_line --regexp "^ 'total' +1 +[0-9]+ +3 +75.0%$"
}

@test "-I without privilege" {
    needs_nobody
    run --separate-stderr nobody xstat --format=csv --per-process -I 10 --summary -e faults sh -c 'work faults 2000 sleep 30 faults 1000; :'
    assert_between 3000 "$(value faults | tail -n 1)" 3150
}

@test "traced, without enough files for every task" {
    needs_tracing
    ulimit -n 100
    csv --per-thread -I 100000 -e "faults$(printf ',cs%.0s' {1..20})" work fork 0 fork 0 fork 0 fork 0 fork 0
    assert_status not-counted faults
    assert_remark "a task could not be given counters"
}

@test "-p -I: a thread that is born later has counters of its own after its first interval" {
    needs_root
    start_servant
    script='./order "staying 20"; until [ "$(grep ",python3-.*,counted" out | cut -d, -f2 | sort -u | wc -l)" = 2 ]; do sleep 0.01; done; ./order "calls 3"'
    xstat --format=csv -o out -p "$pid" --per-thread -I 10 -e "$GETPPID" sh -c "$script"
    output=$(<out)
    assert_equal "$(sum_of "$GETPPID" "^python3-$pid\$")" 3
}

@test "-p -I: the intervals' rows lose no count while busy tasks come and go" {
    needs_root
    mkfifo go over
    # Each round makes 4 x 20,000 + 300,000 calls.
    start sh -c "echo ready; cat go; work$(printf ' threads 20000 syscalls 300000%.0s' {1..10}); echo >over; exec sleep 60"
    csv -p "$pid" --per-thread -I 10 -e "$GETPPID" sh -c 'echo >go; read -r _ <over'
    assert_equal "$(sum_of "$GETPPID" '^(work-|sh-|.unattributed)')" 3800000
}

# bats test_tags=alone
@test "-a: each process on the machine has exactly its own count, in intervals too" {
    needs_root
    [[ $(readlink /proc/self/ns/pid) == *4026531836* ]] || skip "needs the first pid namespace"
    cp "$WORKLOADS/litter" .
    csv -a --per-process -e "$GETPPID" ./litter exec 2 20
    output=$(grep -E ',n[0-9]+-' <<<"$output")
    assert_regex "$(awk -v "event=$GETPPID" -f "$TOP/tests/checks/litter.awk" <<<"$output")" '^40 sum 780 of'
    cp "$WORKLOADS/work" later
    csv -a --per-process -I 10 -e "$GETPPID" ./later syscalls 1000 sleep 30 threads 500
    assert_equal "$(sum_of "$GETPPID" ^later-)" 3000
    csv -a --per-thread -e "$GETPPID" ./litter heir 0 10
    assert_regex "$(counts "$GETPPID")" '(^| )n5=15( |$)'
    run unshare -pf --mount-proc xstat -a --per-process -e cpu-clock sleep 0.01
    [[ $output != *unshare:* ]] || skip "needs a pid namespace"
    assert_output --partial "outside xstat's pid namespace"
}

@test "calls: is divided too, by the kernel's probes" {
    needs_root
    [[ -d /sys/bus/event_source/devices/uprobe ]] || skip "this kernel has no uprobes"
    cp "$WORKLOADS/litter" .
    csv --per-thread -e calls:marked ./litter fork 2 10
    assert_litter 20 calls:marked
}

@test "the builtin engine divides its counts among processes and threads" {
    [[ $(uname -m) == x86_64 ]] || skip "needs x86-64"
    cp "$WORKLOADS/litter" .
    for way in fork thread; do
        csv --simulate=builtin --per-thread -e calls:marked ./litter $way 3 10
        assert_litter 30 calls:marked
    done
    csv --simulate=builtin --per-process -e calls:marked ./litter exec 2 5
    assert_litter 10 calls:marked
    csv --simulate=builtin --per-process -e calls:marked ./litter heir 0 10
    assert_equal "$(counts calls:marked)" "all=15 n5=15"
    csv --simulate=builtin --per-process --within marked -e syscalls ./litter fork 1 3
    assert_value "3 0 0 0 1 2" syscalls
}

@test "Valgrind divides its counts among processes" {
    command -v valgrind >/dev/null || skip "needs Valgrind"
    csv --simulate=valgrind --per-process -e calls:marked litter fork 1 3
    assert_equal "$(value calls:marked | sort | xargs)" "0 0 0 1 2 3"
    csv --simulate=valgrind --per-process -e instructions sh -c 'work loop 50000000; :'
    assert_near 50e6 "$(counts instructions | grep -oP 'work=\K[0-9]+')" 1
    assert_equal "$(value instructions | awk 'NR > 1 { sum += $1 } END { print sum }')" "$(value instructions scope=all)"
    refused "the valgrind engine does not go with --per-thread" --simulate=valgrind --per-thread
}

@test "text sums by program, largest first, and a saved result shows the same" {
    needs_root
    cp "$WORKLOADS/work" big
    script='work syscalls 10; ./big syscalls 69; work syscalls 20; :'
    xstat --per-process -e "$GETPPID" --metric "twice=2 * $GETPPID" --save saved -o live sh -c "$script"
    run xstat --report saved
    assert_output "$(grep -v '^# started' live | tail -n +2)"
    assert_equal "$(awk '/%/ { print $1, $2, $3, $4, $5 }' <<<"$output" | paste -sd,)" \
        "big 1 69 69.0% 138.00,work 2 30 30.0% 60.00,sh 1 1 1.0% 2.00,total 4 100 100.0% 200.00"
    run xstat --report saved --top 1
    assert_line --partial "--top 1 leaves out 2 programs."
    assert_line --regexp '^ total +4 +100 '
    run xstat --report saved --format=csv
    assert_equal "$(counts "$GETPPID")" "all=100 sh=1 work=10 big=69 work=20"
}

@test "-r gives each program's mean, with zeros for the runs that it was not in" {
    needs_root
    cp "$WORKLOADS/work" once
    csv --per-process -r 4 -e "$GETPPID" sh -c 'work syscalls 10; [ -e one ] && ! [ -e two ] && : >two && ./once syscalls 8; : >one'
    assert_value 10 "$GETPPID" scope=work
    assert_value 2 "$GETPPID" scope=once
    assert_value 13 "$GETPPID" scope=all
    # The runs were 0, 8, 0 and 0, so the mean's standard error is as large as the mean.
    assert_cells noise_percent 100 "$GETPPID" scope=once
    csv --per-process -r 2 -e faults,software/config=99/ sh -c '[ -e first ] || ./once; : >first'
    assert_cells scope all software/config=99/
}

@test "each thread's hardware counts are scaled, and core types kept apart" {
    start work idle 1 ready 0 sleep 20000
    tell hybrid "rate cpu_core 0x1 1000" "rate cpu_atom 0x1 1000"
    standin_csv hybrid --per-process -i -p "$pid" -e instructions true
    assert_value 2000 instructions "scope=work-$pid"
    assert_value 500 instructions "scope=work-$pid/cpu_core"
    assert_value 1500 instructions scope=all/cpu_atom
    # Two threads' events make eight for the stand-in's four counters.
    tell zen4 "counters cpu 4" "rate cpu 0x1 1000"
    standin_csv zen4 --per-process -i -p "$pid" -e instructions,r2,r3,r4 true
    assert_value "2000 2000" instructions status=scaled running_percent=50
}

@test "what cannot be divided is refused" {
    refused "differ from run to run" --per-process --max faults=1
    refused "differ from run to run" --per-thread --baseline old
    refused "--no-multiplex reruns the command with other processes" --per-process --no-multiplex
    refused "choose one of --per-process" --per-process --per-thread
    refused "choose one of --profile and --per-process" --per-process --simulate --profile
    refused "does not go with --per-process" --per-process --within malloc
}
