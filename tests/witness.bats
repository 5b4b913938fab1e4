#!/usr/bin/env bats
# That all of the work was seen: memory across processes, set-uid programs, and counts without privilege.
# shellcheck disable=SC2016
# shellcheck source=tests/helper.bash
source "$BATS_TEST_DIRNAME/helper.bash"

SHARE=$((40 << 20))

needs_family_as_nobody() {
    needs_nobody
    cp "$WORKLOADS/family" "$public"
}

needs_set_uid() {
    needs_family_as_nobody
    install -m 4755 "$public/work" "$public/privileged"
}

nobody_csv() {
    run --separate-stderr nobody xstat --format=csv "$@"
}

# bats test_tags=slow
@test "peak memory is what the processes held at once" {
    csv -e largest_process family apart 4
    assert_near "4 * $SHARE" "$(value peak_memory)" 5
    assert_near "$SHARE" "$(value largest_process)" 8
    csv -n family in-turn 2
    assert_near "$SHARE" "$(value peak_memory)" 8
    run -1 xstat -r 4 --max peak_memory=100e6 family apart 4
}

# bats test_tags=alone
@test "peak memory follows a climb that ends at its top" {
    csv -n family climbing 4
    assert_between $((16 * SHARE)) "$(value peak_memory)" $((21 * SHARE))
}

@test "peak memory includes processes whose main threads have exited" {
    csv -n family headless 3
    assert_near "3 * $SHARE" "$(value peak_memory)" 5
    needs_family_as_nobody
    nobody_csv -n family headless 3
    assert_near "3 * $SHARE" "$(value peak_memory)" 5
}

@test "peak memory needs neither privilege nor perf events" {
    needs_family_as_nobody
    run --separate-stderr nobody family sandbox 1 xstat --format=csv family apart 3
    assert_near "3 * $SHARE" "$(value peak_memory)" 5
}

# bats test_tags=slow
@test "shared memory counts once, and each copy of it again" {
    csv -n family copying 3
    assert_near "4 * $SHARE" "$(value peak_memory)" 5
    for case in sharing borrowing; do
        csv -n family "$case" 4
        assert_near "$SHARE" "$(value peak_memory)" 8
    done
    run --separate-stderr family sandbox 1 xstat --format=csv -n family borrowing 1
    assert_near "$SHARE" "$(value peak_memory)" 8
}

@test "peak memory that cannot be known has no number" {
    needs_family_as_nobody
    nobody_csv -n family hiding 4
    assert_status not-counted peak_memory
    assert_remark "how much memory they share"
    # The command holds xstat still, so that no look falls while the memory is held.
    csv -n sh -c 'kill -STOP $PPID; family apart 4; kill -CONT $PPID'
    assert_status not-counted peak_memory
    assert_remark "too briefly"
}

# bats test_tags=slow
@test "an older peak_memory is compared with the largest process" {
    xstat --save new.json -r 3 -e faults family apart 1
    jq 'del(.rows[] | select(.name == "largest_process")) | del(.rows[].traits.at_once)' new.json >old.json
    run -0 xstat --baseline old.json -r 3 --max peak_memory=+20% family apart 3
    assert_line --regexp 'PASS.*largest_process'
    run -1 xstat --baseline old.json -r 4 --max peak_memory=100e6 family apart 3
    run -1 xstat --baseline new.json -r 3 --max peak_memory=+20% family apart 3
    xstat --format=json -r 3 -e faults family apart 1 >shown.json
    run -3 xstat --diff --max peak_memory=+20% old.json shown.json
}

@test "unprivileged, page faults include the kernel's" {
    needs_family_as_nobody
    nobody_csv -e faults,minor-faults,faults:u family reading 20000
    assert_between 20000 "$(value faults context=all)" 20150
    assert_between 20000 "$(value minor-faults context=all)" 20150
    assert_between 1 "$(value faults:u)" 150
    run -1 nobody xstat -r 3 --max page-faults=1000 family reading 20000
}

@test "a limit is not judged on user space alone, unless it says so" {
    needs_family_as_nobody
    run -3 nobody xstat -i -r 3 --max page-faults=1000 family reading 20000
    assert_output --partial "write page-faults:u"
    run -0 nobody xstat -i -r 3 --max page-faults:u=1000 family reading 20000
    run -3 nobody xstat -i -r 3 --metric 'twice=2 * faults' --max twice=1000 family reading 20000
}

@test "a set-uid program is noticed, however short it is" {
    needs_set_uid
    for command in privileged 'privileged; true' '(privileged &); sleep 0.2'; do
        nobody_csv -e task-clock,faults:u sh -c "$command"
        assert_status not-counted task-clock
        assert_status not-counted faults:u
        assert_remark "Counting stopped at the exec of privileged"
    done
    nobody_csv -e faults sh -c 'privileged faults 35000; true'
    assert_between 35000 "$(value faults)" 35300
    nobody_csv --profile sh -c 'work spin 50; privileged spin 1; true'
    refute_output --partial ,function,
    assert_remark "Counting stopped"
}

@test "a set-uid program is noticed among hundreds of others, and they are not taken for one" {
    needs_set_uid
    many='for i in $(seq 200); do work threads 1 exec 0 & work; done; wait'
    nobody_csv -e task-clock sh -c "$many"
    assert_status counted task-clock
    nobody_csv -e task-clock sh -c "$many; privileged; true"
    assert_status not-counted task-clock
}

@test "a set-uid program is noticed after the list of processes has overflowed" {
    needs_set_uid
    flood='kill -STOP $PPID; work threads 5000; kill -CONT $PPID; sleep 0.3'
    nobody_csv -e task-clock sh -c "$flood; work; true"
    assert_status counted task-clock
    nobody_csv -e task-clock sh -c "$flood; privileged; true"
    assert_status not-counted task-clock
}

@test "the intervals in which a set-uid program ran have no count" {
    needs_set_uid
    nobody_csv -I 100 -e faults:u sh -c 'sleep 0.35; privileged sleep 300; sleep 0.5'
    assert_equal "$(cell status faults:u | uniq | xargs)" "counted not-counted counted"
}

@test "a set-uid program is noticed under a process that was already running" {
    needs_set_uid
    mkfifo -m 666 "$public/go" "$public/done"
    start setpriv --reuid 65534 --regid 65534 --clear-groups \
        sh -c 'echo ready; read -r line <$0/go; $0/privileged; echo >$0/done; read -r line <$0/go' "$public"
    nobody_csv -e faults:u -p "$pid" sh -c 'echo >$0/go; read -r line <$0/done' "$public"
    assert_status not-counted faults:u
}

@test "the orphan of a set-uid program leaves no interval with a count, under a process that was already running" {
    needs_nobody
    install -m 4755 /bin/sh "$public/privileged"
    mkfifo -m 666 "$public/go" "$public/done"
    start setpriv --reuid 65534 --regid 65534 --clear-groups sh -c 'echo ready; read -r line <$0/go
        $0/privileged -c "($0/work sleep 400 faults 1000; echo >$0/done) &"; read -r line <$0/go' "$public"
    nobody_csv -I 100 -e faults:u -p "$pid" sh -c 'echo >$0/go; read -r line <$0/done' "$public"
    assert_equal "$(cell status faults:u | tail -n 3 | uniq)" not-counted
}

@test "in a sandbox, what the kernel accounts for is counted and can be judged" {
    needs_family_as_nobody
    for errno in 1 13 38; do
        run --separate-stderr nobody family sandbox "$errno" xstat --format=csv work faults 5000 spin 100 naps 20
        assert_between 5000 "$(value page-faults)" 5150
        assert_between 100 "$(value task-clock)" 400
        assert_between 20 "$(value context-switches)" 2000
        assert_remark sandbox
        [[ $stderr != *sysctl* ]]
    done
    run nobody family sandbox 1 xstat --doctor
    assert_line --regexp 'kernel \(:k\).*sandbox'
    family sandbox 1 xstat --save base.json -r 5 work spin 20
    run -1 family sandbox 1 xstat --baseline base.json -r 5 work spin 100
}

@test "children that the kernel keeps no account of leave no short figure" {
    csv -e faults family unaccounted 20000
    assert_between 20000 "$(value faults)" 20200
    assert_status not-counted system_time
    needs_family_as_nobody
    nobody_csv -e faults family unaccounted 20000
    assert_between 20000 "$(value faults context=user)" 20200
}

@test "CPU times include the descendants that are still alive" {
    mkfifo spun
    csv -n sh -c 'work spin 200 ready 0 sleep 300 >spun 2>&- & read -r line <spun'
    assert_between 170e6 $(($(value user_time) + $(value system_time))) 300e6
}
