#!/usr/bin/env bats
# When xstat cannot write, count or go on: the command and older files are unharmed, and the cause is the real one.
# shellcheck disable=SC2016
# shellcheck source=tests/helper.bash
source "$BATS_TEST_DIRNAME/helper.bash"

# A limit of 1 KiB on the size of files fails a write half way, as a full disk does.
cramped() {
    (ulimit -f 1 && exec "$@")
}

@test "when intervals cannot be written, the command finishes; then 125" {
    run -125 xstat -I 10 -o /dev/full sh -c 'sleep 0.2; touch finished'
    assert_output --partial "No space left on device"
    assert [ -e finished ]
}

@test "when the reader of intervals leaves, the command finishes; then 141" {
    run bash -c 'xstat --format=csv -I 10 sh -c "until [ -e left ]; do sleep 0.01; done; sleep 0.1; touch finished" |
        { head -1; exec <&-; touch left; }; echo "${PIPESTATUS[0]}"'
    assert_line --index 1 141
    assert [ -e finished ]
}

@test "signals still reach a command that is only being waited for" {
    start env --default-signal xstat -I 10 -o /dev/full work sleep 100 ready 0 sleep 20000
    kill -TERM "$pid"
    wait "$pid" && status=0 || status=$?
    assert_equal "$status" 143
    assert_ended_early
}

@test "a write that fails leaves the older file as it was, and no new one" {
    xstat --format=json -o stored true
    mkdir out
    for size in 10 2000; do
        seq "$size" >old
        for arguments in '--format=json -o out/file true' '--format=json --append -o out/file true' \
            '--quiet -r 2 --save out/file true' '--report stored --format=json -o out/file' '--list -o out/file'; do
            cp old out/file
            # shellcheck disable=SC2086
            run -125 cramped xstat $arguments
            assert_output --partial "File too large"
            cmp old out/file
        done
    done
    run -125 cramped xstat --format=json -o out/new true
    assert_equal "$(ls out)" file
}

@test "a log that runs out of room ends with a whole interval" {
    run -125 cramped xstat -j -I 10 -e cs -o log sleep 0.5
    assert_between 1 "$(jq -s length log)" 20
}

@test "-o keeps its file's links, and survives a command that deletes it" {
    seq 1000 >file
    ln file link
    xstat --format=json -o file true
    assert_equal "$(jq -r '.command[0]' link)" true
    xstat --format=json -o file rm file link
    assert_equal "$(jq -r '.command[0]' file)" rm
}

@test "--save to an open descriptor adds to what is there" {
    { echo first; xstat --quiet -r 1 --save /dev/stdout true; } >file
    assert_equal "$(head -2 file | xargs)" "first {"
}

@test "a valid file is not blamed when memory runs out" {
    needs_plain_build "the sanitizers need all of the address space"
    xstat --quiet -r 1 --save small.json true
    jq -c '.unused = [range(1000000)]' small.json >large.json
    run -0 xstat --report large.json
    for arguments in '--baseline large.json true' '--report large.json'; do
        run -125 bash -c "ulimit -v 30000; exec xstat $arguments"
        assert_output "xstat: out of memory"
    done
}

@test "mem:NAME on another target is refused for that, not looked up in the command" {
    refused "does not go with -p" -e mem:no_such_variable -p $$
    refused "does not go with -a" -e mem:no_such_variable -a
    run -125 xstat -e mem:no_such_variable -p $$
    assert_output --partial "does not go with -p"
}

@test "with no event allowed, the default set gives 125 and the cause" {
    needs_nobody
    for arguments in '-a sleep 0.01' '-a -I 10 sleep 0.03' '-a -I 10' '-a' '-a --hide-zero-events true' \
        '-a -r 2 --save /dev/null true'; do
        # shellcheck disable=SC2086
        run -125 nobody timeout 20 xstat $arguments
        assert_output --partial "nothing could be counted"
        assert_output --partial perf_event_paranoid
    done
    run -7 nobody xstat -a work exit 7
}

@test "metrics that cannot be had give 125 and the cause, not bare time stamps" {
    run -125 xstat -e faults --metric-only true
    assert_output --partial "these events have no metric"
    run -0 xstat -e migrations,software/config=999/ --hide-zero-events true
    needs_no_pmu
    for arguments in '-I 10 --metric-only sleep 0.05' "-I 10 --metric-only -p $$" '--metric-only true' '-M ipc true'; do
        # shellcheck disable=SC2086
        run -125 timeout 20 xstat $arguments
        assert_output --partial "no PMU"
        refute_line --regexp '^ +0\.[0-9]+ *$'
    done
}
