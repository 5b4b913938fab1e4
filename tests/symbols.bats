#!/usr/bin/env bats
# calls:, mem:NAME and --within, on the host's kernel.
# shellcheck source=tests/helper.bash
source "$BATS_TEST_DIRNAME/helper.bash"

@test "calls and writes are exact over threads and a fork, in a PIE" {
    csv -e calls:target,calls:inner,mem:total:w,mem:small:w named everywhere 100
    assert_success
    assert_value 500 calls:target
    assert_value 500 calls:inner
    assert_value 500 mem:total:w
    assert_value 1 mem:small:w
}

@test "libraries, plug-ins, IFUNCs, fixed executables and programs that a shell starts" {
    csv -e calls:in_library named library 17
    assert_value 17 calls:in_library
    csv -e "calls:in_plugin@$WORKLOADS/libplugin.so" named "$WORKLOADS/libplugin.so" 7
    assert_value 7 "calls:in_plugin@$WORKLOADS/libplugin.so"
    csv -e calls:strlen@libc named strlen 1000
    assert_between 1000 "$(value calls:strlen@libc)" 1005
    csv -e calls:faults,mem:counter:w work-fixed faults 1 faults 1 writes 12
    assert_equal "$(value calls:faults) $(value mem:counter:w)" "2 12"
    csv -r 2 -e "calls:target@$WORKLOADS/named" sh -c 'named plain 3; named plain 4'
    assert_value 7 "calls:target@$WORKLOADS/named"
}

@test "a versioned symbol is the version that the command uses" {
    csv -e calls:pthread_create named everywhere 0
    assert_value 3 calls:pthread_create
}

@test "C++ names, with candidates for an ambiguous one" {
    csv -e 'calls:shapes::area(int),calls:shapes::area(double),calls:shapes::burn' mangled
    assert_equal "$(value 'calls:shapes::area(int)') $(value 'calls:shapes::area(double)') $(value calls:shapes::burn)" "3 5 1"
    run -125 xstat -e calls:shapes::area mangled
    assert_output --regexp 'ambiguous.*shapes::area\(int\)'
}

@test "an unknown, inlined or never loaded function is never a 0; an uncalled one is" {
    run -125 xstat -e calls:targt named plain 1
    assert_output --partial "candidates: target"
    csv -e "calls:always_inlined,calls:exiting,calls:in_plugin@$WORKLOADS/libplugin.so" named plain 1
    assert_status not-counted calls:always_inlined
    assert_remark "inlined"
    assert_remark "never loaded"
    assert_value 0 calls:exiting
    run -125 xstat -e mem:large:w named plain 1
    assert_output --partial "takes 100 bytes"
}

@test "--within counts a function and its callees, over threads and a fork" {
    csv --within target -e page-faults named everywhere 10 100
    assert_value 50 calls:target
    assert_between 5000 "$(value page-faults)" 5005
    assert_near 100 "$(value page-faults_per_call)" 0.1
    csv --within in_library -e page-faults named library 4 250
    assert_between 1000 "$(value page-faults)" 1001
}

@test "--within counts recursion once" {
    csv --within recursive -e page-faults named recursive 3 50
    assert_value 3 calls:recursive
    assert_between 150 "$(value page-faults)" 152
}

# bats test_tags=alone
@test "the probes' own cost is taken out, with a warning when it dominates" {
    csv --within looping -e cs,task-clock named loop 3000 2
    assert_between 0 "$(value cs)" 300
    assert_remark "own cost dominates task-clock"
    csv --within looping -e task-clock named loop 2 200000000
    assert_status counted task-clock
}

@test "an exit, longjmp or exception inside the function is reported, and harms nothing" {
    csv --within jumping -e faults named longjmp 5 10
    assert_status not-counted faults
    assert_remark "1 of 5 calls of jumping never returned"
    csv --within exiting -e faults named exit 1 10
    assert_status not-counted faults
    csv --within shapes::check -e faults mangled throw
    assert_remark caught
    assert_remark "never returned"
}

@test "a traced command keeps its signals and status, and its survivors live on" {
    # shellcheck disable=SC2016
    run -143 xstat -e calls:malloc sh -c 'trap "echo got" USR1; kill -USR1 $$; kill -TERM $$'
    assert_line --index 0 got
    run xstat --within "target@$WORKLOADS/named" sh -c '(sleep 0.3; named plain 5 && touch survived) >/dev/null 2>&1 & named plain 1'
    assert_success
    eventually test -e survived
}

@test "calls: and --within work unprivileged" {
    needs_nobody
    run --separate-stderr nobody xstat --format=csv --within target -e faults,calls:inner named everywhere 2 10
    assert_value 10 calls:inner
    assert_between 100 "$(value faults)" 105
}

# bats test_tags=slow
@test "one function can be gated, whatever its set-up does" {
    xstat --within target -e faults -r 3 --save base.json named plain 2 100
    run -0 xstat --baseline base.json named plain 2 100
    run -1 xstat --baseline base.json named plain 2 110
    run -1 xstat --within target -e faults --max faults_per_call=99 named plain 2 100
}

@test "survivors that are busy spawning or in the function are let go unharmed" {
    for _ in {1..15}; do
        rm -f survived
        run timeout -s KILL 20 xstat --within "looping@$WORKLOADS/named" -e faults sh -c \
            '(named loop 2000 2 && touch survived) >/dev/null 2>&1 & for i in 1 2 3 4 5; do named loop 1; done >/dev/null 2>&1 & sleep 0.01'
        assert_not_equal "$status" 137
        eventually test -e survived
    done
}

@test "a fifth function is refused before anything runs, and costly hits are noted" {
    [[ $(uname -m) == x86_64 ]] || skip "the number of debug registers is x86's"
    refused "no debug register is left for calls:open" -e calls:malloc,calls:free,calls:read,calls:write,calls:open
    csv -e calls:looping,task-clock named loop 20000 2
    assert_remark "microseconds a hit"
}

# bats test_tags=slow
@test "a stripped static child, which may have its own copy of a library's function, leaves no count" {
    strip -o nameless "$WORKLOADS/work-fixed"
    for engine in --no-simulate --simulate --simulate=valgrind; do
        csv "$engine" -e calls:malloc,calls:malloc@libc sh -c './nameless; true'
        assert_status not-counted calls:malloc
        assert_remark "nameless is static and stripped"
        assert_between 1 "$(value calls:malloc@libc)" 1000
    done
}
