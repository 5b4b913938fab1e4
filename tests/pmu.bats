#!/usr/bin/env bats
# Known counts on the host's own PMU. PMU_GUEST=arm64 runs them in that guest, for a host that has none.
# shellcheck source=tests/helper.bash
source "$BATS_TEST_DIRNAME/helper.bash"

# bats file_tags=alone,slow

# on_pmu 'SHELL COMMANDS': runs them on one CPU, so on one core type.
on_pmu() {
    if [[ -n ${PMU_GUEST-} ]]; then
        run -0 "$TOP/tests/guest/run" "$PMU_GUEST" "taskset -p 1 \$\$ >/dev/null; $1"
        return
    fi
    has_pmu || skip "this machine has no PMU; PMU_GUEST=arm64 runs this test under QEMU"
    run -0 taskset -c "$(awk '/^Cpus_allowed_list/ { print $2 + 0 }' /proc/self/status)" sh -c "$1"
}

has_pmu() {
    local devices=/sys/bus/event_source/devices
    [[ -d $devices/cpu || -d $devices/cpum_cf ]] || compgen -G "$devices/*/cpus" >/dev/null
}

count() {
    on_pmu "xstat --format=csv --hybrid-merge $1 2>/dev/null"
}

# Starting `work` takes less than a million instructions, which is 0.1% of these loops.
@test "instructions of a known loop" {
    count '-e instructions:u work loop 1000000000'
    assert_near 1e9 "$(value instructions:u status=counted)" 0.5
}

@test "branches of a known loop" {
    count '-e branches:u,faults work loop 1000000000'
    [[ $(cell status branches:u) != not-supported ]] || skip "this PMU does not count branches"
    assert_near 5e8 "$(value branches:u status=counted)" 0.5
}

@test "user plus kernel is all" {
    count "-e '{instructions:u,instructions:k,instructions}' work loop 20000000 faults 20000"
    assert_between 20000 "$(value instructions:k)" 1e12 # an instruction for each fault, at the very least
    assert_near "$(value instructions:u) + $(value instructions:k)" "$(value instructions)" 0.5
}

@test "more events than counters scale to the known count, and --no-multiplex counts them all" {
    events=$(printf 'instructions:u,%.0s' {1..15})instructions:u
    count "-e $events work loop 4000000000"
    assert_equal "$(value instructions:u | grep -c .)" 16
    for each in $(value instructions:u); do
        assert_near 4e9 "$each" 10
    done
    count "--no-multiplex -e $events work loop 200000000"
    assert_equal "$(value instructions:u status=counted | wc -l)" 16
    for each in $(value instructions:u); do
        assert_near 2e8 "$each" 1
    done
}

@test "every run of -r counts the loop" {
    on_pmu 'xstat --format=json --hybrid-merge -r 3 -e instructions:u work loop 200000000 2>/dev/null'
    assert_equal "$(jq '[.rows[0].samples[] | select(. >= 2e8 and . < 2.02e8)] | length' <<<"$output")" 3
}

@test "--doctor finds the counters right" {
    on_pmu 'xstat --doctor'
    assert_line --regexp '^  ok +instructions +right'
    assert_line --regexp '^  ok +hardware events .* [0-9]+ counters'
    refute_output --partial BAD
}
