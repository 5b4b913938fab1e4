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
    assert_equal "$(touchy waits)" finished
    traced -e calls:target touchy waits
    assert_equal "$printed" finished
}

@test "a signal that is ignored cuts no transfer short, and one that is handled does" {
    [[ $(uname -m) == x86_64 ]] || skip "only x86-64 shows a tracer the interrupted call"
    for scene in transfers broken-transfers; do
        untraced=$(touchy "$scene")
        assert_regex "$untraced" 'finished$'
        for way in "-e calls:target" "--within target -e faults"; do
            # shellcheck disable=SC2086
            traced $way touchy "$scene"
            assert_equal "$printed" "$untraced"
        done
    done
}

# bats test_tags=alone,slow
@test "a second signal does not put off a wait's timeout" {
    [[ $(uname -m) == x86_64 ]] || skip "only x86-64 shows a tracer the interrupted call"
    assert_equal "$(touchy late-input 1500)" finished
    traced -e calls:target touchy late-input 1500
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

# Copies of a program that shows its credentials, arguments and environment, each with another privilege.
make_privileged() {
    needs_nobody
    install -m 755 "$WORKLOADS/touchy" "$public/plain"
    install -o 1 -m 4755 "$WORKLOADS/touchy" "$public/set-uid"
    install -g 1 -m 2755 "$WORKLOADS/touchy" "$public/set-gid"
    install -m 755 "$WORKLOADS/touchy" "$public/capable"
    setcap cap_wake_alarm+p "$public/capable" || skip "needs setcap and file capabilities"
    ln -s set-uid "$public/link"
    printf '#!%s identity\n' "$public/set-uid" >"$public/script"
    chmod 755 "$public/script"
    [[ $(nobody set-uid identity) =~ Uid:.65534.1[^0-9] ]] || skip "set-uid has no effect here"
}

@test "a program that gains privilege runs as it does untraced, and what leaves it out is not counted" {
    make_privileged
    install -m 666 /dev/null "$public/figures"
    for program in set-uid set-gid capable link "cd $public; ./set-uid" "exec set-uid" script; do
        command="plain repeat 3; $program identity '' 'a b'"
        untraced=$(nobody env -i "PATH=$public" /bin/sh -c "$command" | grep -v ^Name:.script)
        for way in "-e calls:target@$public/plain,faults:u" "--within target@$public/plain -e faults:u"; do
            # shellcheck disable=SC2086
            run --separate-stderr nobody xstat --format=csv -o "$public/figures" $way env -i "PATH=$public" /bin/sh -c "$command"
            [[ $program != script ]] || output=$(grep -v ^Name:.set-uid <<<"$output")
            assert_equal "$output" "$untraced"
            assert_remark "had to run untraced"
            refute grep -E ',(calls:target|faults).*,counted$' "$public/figures"
        done
    done
    run nobody xstat --format=csv --profile -e faults:u,calls:malloc sh -c 'set-uid repeat 1; true'
    assert_output --partial "Counting stopped"
    refute_output --partial ,function,
}

@test "a set-uid program is counted where tracing takes nothing from it" {
    make_privileged
    traced -e "calls:target@$public/set-uid,task-clock" sh -c "$public/set-uid repeat 3; $public/set-uid identity | grep Uid"
    assert_value 3 "calls:target@$public/set-uid"
    assert_status not-counted task-clock
    assert_equal "${printed##*$'\n'}" "$("$public/set-uid" identity | grep Uid)"
    traced --within target -e faults "$public/set-uid" repeat 3
    assert_between 30 "$(value faults)" 35
    run nobody setpriv --no-new-privs xstat --format=csv -e calls:target set-uid repeat 3
    assert_line --regexp 'calls:target,user,3,'
}

@test "nothing is shown if a set-uid program could not be given its privilege" {
    make_privileged
    chmod 4711 "$public/set-uid"
    run -125 nobody xstat -e calls:malloc,user_time sh -c 'set-uid repeat 1; true'
    assert_line finished
    assert_output --partial "set-uid cannot be read"
    refute_output --partial user_time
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

# suspends SIGNAL DISPOSITION OPTIONS...: stops and continues the job as a shell does. $output is what the command had
# printed by the time that xstat stopped, whether it then stood still, and how the job ended.
suspends() {
    cat >job.py <<'END'
import os, signal, sys, threading, time
number = signal.Signals[sys.argv[1]]
def tidy_and_stop(*_):
    time.sleep(0.02)
    os.write(1, b"tidied ")
    signal.signal(number, signal.SIG_DFL)
    signal.raise_signal(number)
def tick():
    while not os.path.exists("go"):
        os.write(ticks, b".")
        time.sleep(0.001)
signal.signal(number, {"handled": tidy_and_stop, "default": signal.SIG_DFL, "ignored": signal.SIG_IGN}[sys.argv[2]])
ticks = os.open("ticks", os.O_WRONLY | os.O_APPEND)
threading.Thread(target=tick).start()
while not os.path.exists("go"):
    time.sleep(0.001)
END
    cat >shell.py <<'END'
import os, signal, subprocess, sys, time
job = subprocess.Popen(sys.argv[2:], preexec_fn=os.setpgrp, stdout=open("printed", "w"))
try:
    while not os.path.getsize("ticks"):
        time.sleep(0.01)
    os.killpg(job.pid, signal.Signals[sys.argv[1]])
    assert os.WSTOPSIG(os.waitpid(job.pid, os.WUNTRACED)[1]) == signal.Signals[sys.argv[1]]
    printed, ticks = open("printed").read(), os.path.getsize("ticks")
    time.sleep(0.1)
    still = os.path.getsize("ticks") == ticks
    open("go", "w").close()
    os.killpg(job.pid, signal.SIGCONT)
    print(printed + ("still" if still else "running"), job.wait(20))
finally:
    if job.poll() is None:
        os.killpg(job.pid, signal.SIGKILL)
END
    rm -f go
    : >ticks
    run -0 timeout 60 python3 shell.py "$1" xstat --quiet "${@:3}" /usr/bin/python3 job.py "$1" "$2"
}

# bats test_tags=alone,slow
@test "Ctrl-Z reaches a traced command's handler and all its threads before xstat stops" {
    for way in "-e calls:getppid" "--per-thread -e faults"; do
        read -ra options <<<"$way"
        # Where it is not traced, xstat need not wait for it.
        xstat --quiet "${options[@]}" grep -q '^TracerPid:.0$' /proc/self/status && continue
        for signal in SIGTSTP SIGTTIN; do
            suspends $signal handled "${options[@]}"
            assert_output "tidied still 0"
            suspends $signal default "${options[@]}"
            assert_output "still 0"
        done
        suspends SIGTSTP ignored "${options[@]}"
        assert_output "running 0"
    done
}
