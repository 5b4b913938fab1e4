#!/usr/bin/env bats
# --simulate.
RUNS_ANYWHERE=1
# shellcheck source=tests/helper.bash
source "$BATS_TEST_DIRNAME/helper.bash"

# bats test_tags=slow
@test "60M instructions read 60M, through a fork, an exec or a shell" {
    for steps in '' 'fork 0' 'exec 0 exec 0' 'threads 1'; do
        # shellcheck disable=SC2086
        csv --simulate work loop 60000000 $steps
        assert_between 60e6 "$(value instructions context=user status=simulated)" 60.6e6
    done
    csv --simulate sh -c 'work loop 30000000; work loop 30000000'
    assert_between 60e6 "$(value instructions)" 60.9e6
}

@test "branches and caches are simulated when asked for; the kernel and software events never" {
    csv --simulate -e branches,branch-misses,L1-dcache-store-misses,instructions:k,task-clock,cycles work loop 20000000 faults 10000
    assert_between 10e6 "$(value branches)" 10.1e6
    assert_between 10000 "$(value L1-dcache-store-misses)" 12000
    assert_status simulated branch_miss_rate
    for event in instructions:k task-clock cycles; do
        assert_status not-supported "$event"
    done
    assert_value '' duration_time
    assert_remark "work done in the kernel does not show"
}

@test "every layout marks it" {
    for layout in --no-big-num '-x,' -j --format={tsv,json,markdown,github-benchmark,bencher}; do
        rm -f report
        run -0 xstat --simulate "$layout" -o report work-fixed
        assert grep -qE 'instructions.*simulated|simulated.*instructions' report
    done
}

@test "the environment's size does not move the count" {
    csv --simulate true
    before=$(value instructions)
    run --separate-stderr env VARIABLE_{1..200}=x xstat --format=csv --simulate true
    assert_near "$before" "$(value instructions)" 0.05
}

# bats test_tags=slow
@test "a rise of 0.5% breaks +0.1%, and the same program passes" {
    xstat --simulate --save base.json work loop 20000000
    run -0 xstat --simulate --baseline base.json --max instructions=+0.1% work loop 20000000
    run -1 xstat --simulate --baseline base.json --max instructions=+0.1% work loop 20100000
    run -3 xstat --baseline base.json work loop 20000000
    assert_output --partial "add --simulate"
}

@test "an instruction that Valgrind lacks gives the cause and no count" {
    [[ $(uname -m) == x86_64 ]] || skip "AVX-512 is x86's"
    csv --simulate work avx512 0
    assert_failure 132
    assert_status not-counted instructions
    assert_remark "AVX-512"
}

@test "a killed child gives no count" {
    # shellcheck disable=SC2016
    csv --simulate sh -c 'work ready 0 sleep 20000 >ready & until [ -s ready ]; do :; done; kill -KILL $!; wait'
    assert_status not-counted instructions
}

@test "--within and calls: work too" {
    csv --simulate --within looping named loop 3 100000
    assert_value 3 calls:looping
    assert_near 100000 "$(value instructions_per_call)" 0.1
    csv --simulate -e calls:recursive named recursive 3 10
    assert_value 30 calls:recursive
    csv --simulate --within jumping named longjmp 3 1
    assert_remark "never returned"
    run -125 xstat --simulate -e calls:strlen named strlen 9
    assert_output --partial IFUNC
}

@test "missing Valgrind is a clear error, and temporary files are private and removed" {
    run -125 env PATH="$WORKLOADS" "$XSTAT" --simulate work
    assert_output --partial "needs Valgrind"
    run -127 xstat --simulate no-such-command
    mkdir temporary
    TMPDIR=$PWD/temporary run --separate-stderr xstat --simulate sh -c 'stat -c %a temporary/*'
    assert_output 700
    assert_equal "$(ls temporary)" ''
}
