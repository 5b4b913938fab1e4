#!/usr/bin/env bats
# Exit statuses, signals and lost output; and that the command notices nothing.
# shellcheck disable=SC2016
# shellcheck source=tests/helper.bash
source "$BATS_TEST_DIRNAME/helper.bash"

@test "the status is always the command's" {
    for _ in {1..100}; do
        run -1 xstat -e cs false
    done
    for options in '-I 10' '-D 10' '--timeout 5000' '-i' '--profile'; do
        # shellcheck disable=SC2086
        run -7 xstat $options work sleep 30 exit 7
    done
}

@test "a signal gives 128+N, its name, and the counts" {
    run -139 xstat -e faults sh -c 'kill -SEGV $$'
    assert_output --partial SIGSEGV
    assert_line --regexp '^ +[0-9]+ +faults'
}

@test "a missing command is 127, and one that cannot be executed 126" {
    run -127 xstat no-such-command
    assert_output "xstat: cannot run 'no-such-command': command not found"
    touch plain
    run -126 xstat ./plain
    run -127 xstat -e cs sh -c 'exit 127'
    assert_output --partial "Performance counter stats"
}

@test "if no named event can be counted, the command still runs, and its failure comes first" {
    run -125 xstat -e software/config=999/ touch ran
    assert [ -e ran ]
    run -9 xstat -e software/config=999/ work exit 9
}

@test "a failing run or hook stops -r, and is named" {
    run -3 xstat -r 5 sh -c 'echo >>runs; [ $(wc -l <runs) -lt 3 ] || exit 3'
    assert_output --partial "run 3 of 5"
    assert_output --partial "(2 runs)"
    assert_equal "$(wc -l <runs)" 3
    refused "--pre hook failed with status 4" --pre 'exit 4'
    run -125 xstat --post false true
    assert_output --partial "--post hook"
}

@test "lost output is an error" {
    run -125 xstat -o /dev/full true
    assert_output --partial "No space left on device"
    run -125 bash -c 'xstat true 2>&-'
    run -125 bash -c 'xstat --format=json true >/dev/full'
    run -125 bash -c 'xstat --help >/dev/full'
}

@test "-o leaves its file alone until there is a result" {
    echo precious >file
    run -127 xstat -o file no-such-command
    run -125 xstat -o file -e nonsense true
    assert_equal "$(<file)" precious
    run -127 xstat -o new no-such-command
    assert [ ! -e new ]
    refused "cannot write to missing/file" -o missing/file
    seq 1000 >file
    xstat -x, -e cs -o file true
    xstat -x, -e cs -o file --append true
    assert_equal "$(sed -E 's/(on|,cs).*/\1/; s/^[0-9]+/N/' file | xargs -d '\n')" "# started on  N,,cs # started on  N,,cs"
}

@test "a signal to xstat is forwarded, reported and raised again" {
    for signal in TERM:143 HUP:129 INT:130; do
        rm -f ready report
        start env --default-signal xstat -o report -e faults work ready 0 sleep 20000
        child=$(pgrep -P "$pid")
        kill "-${signal%:*}" "$pid"
        wait "$pid" && status=0 || status=$?
        assert_equal "$status" "${signal#*:}"
        assert is_gone "$child"
        assert grep -qE '[0-9] +faults' report
    done
    assert_ended_early
}

@test "Ctrl-C stops -r, and the finished runs are reported" {
    start env --default-signal xstat -o report -r 100 sh -c 'echo >>runs; [ $(wc -l <runs) -lt 4 ] || exec work ready 0 sleep 20000'
    kill -INT "$pid"
    wait "$pid" || true
    assert grep -q '(3 runs)' report
    assert_equal "$(wc -l <runs)" 4
    assert_ended_early
}

# bats test_tags=alone
@test "--timeout ends even a command that ignores SIGTERM, and its children" {
    run -124 xstat --timeout 100 work ignore 15 sleep 20000
    run -124 xstat --timeout 200 sh -c 'sleep 20 & echo $! >pid; wait'
    assert is_gone "$(<pid)"
    assert_ended_early
}

@test "the command inherits exactly what it would without xstat" {
    cat >probe <<'END'
ls /proc/self/fd; grep -E '^(Sig(Blk|Ign)|Cpus_allowed|Umask)' /proc/self/status; cat /proc/self/limits; env | grep -v '^_=' | sort
END
    prelude="ulimit -Sn 64; trap '' USR1 HUP; exec env --ignore-signal=CHLD --block-signal=USR2"
    expected=$(bash -c "$prelude bash probe")
    run bash -c "$prelude xstat -o report -r 2 -e $(printf 'cs,%.0s' {1..99})cs bash probe"
    assert_success
    assert_output "$expected"$'\n'"$expected"
}

@test "a closed standard fd stays closed for the command" {
    run bash -c 'xstat -o report sh -c "[ ! -e /proc/self/fd/0 ]" <&-'
    assert_success
}

@test "closing tracepoints holds no pipe open and leaves no process" {
    needs_root
    run python3 "$TOP/tests/checks/leftovers.py" xstat -x, -e 'sched:*' true
    assert_success
    assert_between 10 "${#lines[@]}" 100
}

# bats test_tags=slow
@test "each system call of a run can fail without a false number, a wrong status or an orphan" {
    needs_plain_build "the sanitizers make system calls of their own"
    run python3 "$TOP/tests/checks/inject.py" xstat
    assert_success
}
