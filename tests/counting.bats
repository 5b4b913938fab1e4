#!/usr/bin/env bats
# Counts on the host's kernel, against workloads whose true counts are known.
# shellcheck source=tests/helper.bash
source "$BATS_TEST_DIRNAME/helper.bash"

@test "page faults are counted, and user and kernel add up to all" {
    csv -e faults,faults:u,faults:k work faults 5000
    assert_success
    assert_between 5000 "$(value faults:u context=user)" 5150
    assert_value $(($(value faults:u) + $(value faults:k context=kernel))) faults context=all
}

@test "threads and children are included, unless -i" {
    needs_root
    csv -e "$GETPPID" work syscalls 7 threads 100 fork 0 syscalls 20 exec 0 syscalls 3
    assert_value 430 "$GETPPID"
    csv -i -e "$GETPPID" work syscalls 7 threads 100 fork 0 syscalls 20
    assert_value 7 "$GETPPID"
}

@test "a group's modifiers add to its members' own" {
    csv -e 'a{faults:k,minor-faults}:u' work faults 100
    assert_equal "$(cell context faults:k) $(cell context minor-faults)" "user+kernel user"
}

@test "a breakpoint counts each write" {
    address=0x$(nm "$WORKLOADS/work-fixed" | awk '$3 == "counter" { print $1 }')
    csv -e "mem:$address/8:w:u" work-fixed writes 1234
    assert_value 1234 "mem:$address/8:w:u"
}

@test "a fifth breakpoint is refused with the cause, and --no-multiplex counts it" {
    [[ $(uname -m) == x86_64 ]] || skip "the number of debug registers is x86's"
    one=mem:0x$(nm "$WORKLOADS/work-fixed" | awk '$3 == "counter" { print $1 }')/8:w:u
    refused "most CPUs have 4" -e "$one,$one,$one,$one,$one"
    csv --no-multiplex -e "$one,$one,$one,$one,$one" work-fixed writes 9
    assert_value "9 9 9 9 9" "$one"
}

@test "a tracepoint glob gives a row each, and --filter narrows them" {
    needs_root
    mounts=$(</proc/mounts)
    csv -e 'syscalls:sys_*_getppid' -e syscalls:sys_enter_exit_group --filter 'error_code == 7' work syscalls 11
    assert_value 11 "$GETPPID"
    assert_value 11 syscalls:sys_exit_getppid
    assert_value 0 syscalls:sys_enter_exit_group
    csv -e syscalls:sys_enter_exit_group --filter 'error_code == 7' work exit 7
    assert_value 1 syscalls:sys_enter_exit_group
    refused "rejects the filter" -e "$GETPPID" --filter 'nonsense > 1'
    assert_equal "$(</proc/mounts)" "$mounts"
}

@test "a thousand events all count" {
    csv -e "$(printf 'faults:u,%.0s' {1..999})faults:u" work faults 300
    assert_equal "$(value faults:u | sort | uniq -c | awk '{ print $1 }')" 1000
    assert_between 300 "$(value faults:u | head -1)" 450
}

@test "-r gives the mean and keeps every sample; --warmup runs are left out" {
    needs_root
    echo 0 >n
    # shellcheck disable=SC2016
    run xstat --format=json -r 3 --warmup 1 -e "$GETPPID" sh -c 'read -r n <n; echo $((n + 1000)) >n; exec work syscalls $n'
    # The shell asks for its parent once.
    assert_equal "$(jq -c '.rows[0] | [.value, .samples, (.noise_percent | round)]' <<<"$output")" '[2001,[1001,2001,3001],29]'
}

@test "every run of -r is counted, also when all share one CPU" {
    run taskset -c 0 xstat --format=json -r 30 -e faults:u work faults 1000
    assert_equal "$(jq '[.rows[0].samples[] | select(. >= 1000 and . < 1150)] | length' <<<"$output")" 30
}

# bats test_tags=alone
@test "descendants that outlive a run are noted, and stay out of the next" {
    csv -r 3 -e faults:u sh -c 'work sleep 150 faults 20000 >/dev/null 2>&1 & sleep 0.1'
    assert_between 100 "$(value faults:u)" 1000
    assert_remark "outlived"
    sleep 0.3
}

@test "hooks run around each run, and are not counted" {
    csv -r 2 -S --pre 'echo pre >>log; work faults 9000' --post 'echo post >>log; work faults 9000' -e faults:u sh -c 'echo run >>log'
    assert_equal "$(xargs <log)" "pre run post pre run post"
    assert_between 10 "$(value faults:u)" 1000
}

# bats test_tags=alone
@test "a clock's user and kernel shares are the true split, never the total" {
    csv -e task-clock,task-clock:u,task-clock:k work spin 300
    assert_between 240 "$(value task-clock:u)" 400
    assert_between 0 "$(value task-clock:k)" 60
    csv -e task-clock:u,faults true
    assert_status not-supported task-clock:u
}

@test "times and peak memory are the command's" {
    csv -n work faults 25600 sleep 200
    assert_between 200e6 "$(value duration_time)" 5e9
    assert_near "25600 * $(getconf PAGESIZE)" "$(value peak_memory)" 4
}

# bats test_tags=alone
@test "a small command's peak memory is its own, not xstat's" {
    needs_plain_build "the sanitizers' memory is copied by fork"
    csv -n work-fixed
    assert_between 1e5 "$(value peak_memory)" 1.2e6
}

@test "with no PMU the rest is counted, and the cause is said once" {
    needs_no_pmu
    csv -e '{cycles,faults,instructions}' work faults 100
    assert_success
    assert_status counted faults
    assert_status not-supported cycles
    assert_equal "$(grep -c 'has no PMU' <<<"$stderr")" 1
    assert_remark "xstat --simulate --format=csv -e '{cycles,faults,instructions}' work faults 100"
}

@test "unprivileged: faults and switches stay true, migrations are denied" {
    needs_nobody
    run --separate-stderr nobody xstat --format=csv work naps 20
    assert_between 20 "$(value context-switches context=all)" 200
    assert_status denied cpu-migrations
    assert_status counted page-faults context=all
    assert_status counted task-clock context=all
    assert_remark "sysctl kernel.perf_event_paranoid=1"
    run nobody xstat -x, -i -e page-faults true
    assert_output --regexp '^[0-9]+,,page-faults:u,'
}

@test "unprivileged: the real obstacle is named" {
    needs_nobody
    run -125 nobody xstat -a -e cs true
    assert_output --partial "perf_event_paranoid=0"
    run -125 nobody xstat -p 1 -e faults true
    assert_output --partial "you may not count task 1"
    needs_no_pmu
    run -125 nobody xstat -e cycles:k true
    assert_output --partial "has no PMU"
    refute_output --partial paranoid
}

@test "xstat's file capabilities do not pass to the command" {
    needs_plain_build "the sanitizers need to read /proc/self"
    needs_nobody
    setcap cap_perfmon+ep "$public/xstat" || skip "this file system has no capabilities"
    run nobody xstat -x, -e faults:k grep -E '^Cap(Prm|Eff|Amb)' /proc/self/status
    assert_equal "$(grep -c '0000000000000000$' <<<"$output")" 3
    assert_line --regexp '^[0-9]+,,faults:k,'
}

@test "what a hook leaves running is not the command's" {
    csv --pre '(work spin 300 & sleep 0.05) >/dev/null 2>&1 &' -n sleep 0.8
    assert_between 0 "$(value user_time)" 100e6
}
