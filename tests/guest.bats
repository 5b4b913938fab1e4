#!/usr/bin/env bats
# Real kernels with a working PMU, under QEMU. There a cycle count is twice the instruction count.
RUNS_ANYWHERE=1
# shellcheck source=tests/helper.bash
source "$BATS_TEST_DIRNAME/helper.bash"

# bats file_tags=slow

guest() {
    run "$TOP/tests/guest/run" "$@"
    ((status != 77)) || [[ -n ${CI-} && -z ${GUEST_KERNEL-} ]] || skip "this machine's package sources have no such kernel"
}

# The rows go to $output, and the notes to $stderr.
guest_csv() {
    guest "$1" "${3-} xstat --format=csv $2 2>notes; echo ---; cat notes"
    assert_success
    stderr=${output#*---}
    output=${output%%---*}
}

EIGHT=$(printf 'instructions:u,%.0s' {1..7})instructions:u

@test "the runner prints only the commands' output, and exits with their status" {
    guest arm64 'echo out; echo err >&2; exit 42'
    assert_failure 42
    assert_output $'out\nerr'
}

@test "arm64: a known loop, user plus kernel, and each context's own IPC" {
    guest_csv arm64 '-e cycles:k,instructions:u,cycles:u,instructions,instructions:k work loop 20000000'
    assert_between 20000000 "$(value instructions:u)" 20200000
    assert_value $(($(value instructions:u) + $(value instructions:k))) instructions
    assert_near "$(value instructions:u) / $(value cycles:u)" "$(value ipc context=user)" 0.00001
    assert_near "$(value instructions:k) / $(value cycles:k)" "$(value ipc context=kernel)" 0.00001
    assert_value '' ipc context=all
}

@test "arm64: eight multiplexed events scale to within 1%" {
    guest_csv arm64 "-e $EIGHT work loop 1000000000"
    assert_equal "$(value instructions:u status=scaled | wc -l)" 8
    for count in $(value instructions:u); do
        assert_near 1e9 "$count" 1
    done
}

@test "arm64: every run of -r counts" {
    guest arm64 'xstat --format=json -r 5 -e instructions:u work loop 2000000'
    assert_equal "$(jq '[.rows[0].samples[] | select(. > 2e6 and . < 2.2e6)] | length' <<<"$output")" 5
}

@test "arm64: capacity is learned from the kernel" {
    guest_csv arm64 "-e '{$EIGHT}:W' work loop 400000000"
    assert_near 4e8 "$(value instructions:u | tail -1)" 2
    guest_csv arm64 "-a -e '{${EIGHT#*,}},cs' true"
    assert_remark "Only 6 of its 7 events fit"
    guest_csv arm64 "--no-multiplex -e $EIGHT work loop 20000000"
    assert_equal "$(value instructions:u status=counted | wc -l)" 8
    assert_remark "2 passes"
    guest arm64 'xstat --doctor'
    assert_line --regexp 'armv8_pmuv3.*: 6 counters'
}

@test "arm64: unprivileged, the smallest remedy is named" {
    guest arm64 'su nobody -c "xstat -e cycles:u true"; sysctl -q kernel.perf_event_paranoid=2; su nobody -c "xstat -x, -e cycles,instructions true"'
    assert_output --partial "perf_event_paranoid is 3; run as root, or: sudo sysctl kernel.perf_event_paranoid=2"
    assert_line --regexp '^[0-9]+,,instructions:u,.*,0\.50,insn per cycle$'
}

@test "arm64: a profile of cycles reads 70%, 20% and 10%" {
    # By frequency QEMU gives some 500 samples a second at uneven times, and 1000 of those have a standard error of 1.4
    # points. A fixed period spaces them evenly, at least one for each 4 ms tick. A function is then off by at most one
    # sample in each of the 20 rounds: 1.3 points of 1500.
    guest_csv arm64 '--profile -c 499979 work split 3000'
    assert_between 67 "$(value seventy)" 73
    assert_between 17 "$(value twenty)" 23
    assert_between 7 "$(value ten)" 13
}

@test "arm64: --within a known loop, and calls:" {
    guest_csv arm64 '--within looping -e instructions:u named loop 10 100000'
    assert_near 1e6 "$(value instructions:u)" 1
    guest_csv arm64 '--within looping -e instructions:k,cycles,instructions:u named loop 100 1000'
    assert_status not-counted instructions:k
    assert_status not-counted cycles
    assert_near 1e5 "$(value instructions:u)" 1
    guest_csv arm64 '--within jumping -e faults named longjmp 5 10'
    assert_remark "1 of 5 calls"
    guest_csv arm64 '-e calls:target,mem:total:w named everywhere 10'
    assert_equal "$(value calls:target) $(value mem:total:w)" "50 50"
}

@test "arm64: a set-uid program keeps its privilege under tracing" {
    guest arm64 'chmod 755 /; chmod 4755 /bin/touchy; echo 2 >/proc/sys/kernel/perf_event_paranoid
        su nobody -c "xstat -e calls:target,user_time touchy identity"'
    assert_line --regexp '^Uid:.65534.0.0.0$'
    assert_line --regexp 'not counted.*calls:target'
}

check_core_types() {
    guest_csv biglittle "-e 'a57{context-switches,armv8_cortex_a57/config=0x11/}' -e 'a53{context-switches,armv8_cortex_a53/config=0x11/}' true" 'taskset -c 0'
    assert_status counted armv8_cortex_a53/config=0x11/ running_percent=100
    assert_status "not-counted counted" context-switches
    assert_remark "the group a57. The task never ran on its CPUs"
    # QEMU adds what one CPU runs to the other's count. With intervals, xstat does not wake to look at memory.
    guest_csv biglittle '-I 600000 -e instructions:u,cycles:u work cpu 0 loop 20000000 cpu 1 loop 60000000'
    assert_near 20e6 "$(value instructions:u scope=armv8_cortex_a53 status=counted)" 2
    assert_near 60e6 "$(value instructions:u scope=armv8_cortex_a57 status=counted)" 2
    assert_near 80e6 "$(value instructions:u scope=all)" 2
    guest_csv biglittle "-I 600000 -e $EIGHT work cpu 0 loop 400000000 cpu 1 loop 1200000000"
    assert_near 4e8 "$(value instructions:u scope=armv8_cortex_a53 status=scaled | head -1)" 2
    assert_near 16e8 "$(value instructions:u scope=all | tail -1)" 2
    guest_csv biglittle "-a -A -e '{cs,armv8_cortex_a57/cpu_cycles/}' true"
    assert_equal "$(cell scope cs)" CPU1
}

@test "big.LITTLE: each core type counts its own time, on a kernel without the extended type" {
    check_core_types
}

@test "big.LITTLE: likewise on a kernel with it" {
    export GUEST_KERNEL=backports
    check_core_types
}

@test "big.LITTLE: a core type that is offline is no obstacle, and Arm's samples claim no precision" {
    guest biglittle 'echo 0 >/sys/devices/system/cpu/cpu1/online; xstat --profile -e cycles:ppu,instructions:u work loop 40000000'
    assert_success
    assert_line --regexp '^ +40[01][0-9]{5} +instructions:u'
    assert_output --partial "armv8_cortex_a57 had under 1% of the time"
    assert_output --regexp '[1-9][0-9]* samples, precision 0 of 3'
}

@test "POWER10: the threshold in force, its range, and conflicts" {
    event() { echo "cpu/event=0x67340101EC,thresh_cmp=$1/"; }
    on_pmc4() { echo "cpu/event=0x67340401EC,thresh_cmp=$1/"; }
    guest power10 "xstat --explain -e $(event 500)
        xstat -e $(event 501),$(event 262143) true
        xstat -e $(event 262144) true
        xstat -e '{$(event 256),$(on_pmc4 260)}' true
        xstat -x';' -e '{$(event 256),$(on_pmc4 259)}' true
        xstat -x';' --metric 'm=cpu@event\=0x67340101EC\,thresh_cmp\=8@ + cpu@event\=0x67340401EC\,thresh_cmp\=9@' --explain
        xstat -e '{cycles,instructions,branches,branch-misses,cache-references,cache-misses,L1-icache-loads}' true"
    assert_output --partial "config=0x67340101ec config1=0x1f4"
    refute_output --partial "below thresh_cmp=500"
    assert_output --partial "in force is 500, the nearest below thresh_cmp=501"
    assert_output --partial "in force is 261120"
    assert_output --partial "from 0 to 262143"
    assert_output --partial "their thresholds conflict"
    assert_line --regexp '^0;;.*thresh_cmp=259/;'
    assert_line --regexp '^2 groups in 1 pass'
    assert_output --regexp 'Only [1-6] of its 7 events fit'
}

@test "arm64: a pinned event that gets no counter is not shown as counted" {
    guest_csv arm64 "-e ${EIGHT//:u/:uD} work loop 20000000"
    assert_equal "$(cell status instructions:uD | sort | uniq -c | xargs)" "6 counted 2 not-counted"
}

@test "--doctor passes each of Arm's core types, and catches that QEMU's POWER10 has no filters and no branches" {
    guest biglittle 'xstat --doctor'
    assert_equal "$(grep -cE '^  ok +(instructions|user \+ kernel) +right' <<<"$output")" 4
    guest power10 'xstat --doctor'
    assert_line --regexp '^  BAD +branches +wrong: 0 '
    assert_line --regexp '^  (BAD|note) +user \+ kernel'
}

@test "arm64: a dump gives the machine's --list and --explain" {
    # shellcheck disable=SC2016 # the guest expands it
    guest arm64 'xstat --doctor --dump dump >/dev/null
        for call in --list "--explain -e cycles:u,armv8_pmuv3/inst_retired/,L1D_CACHE_REFILL,sched:sched_switch"; do
            xstat $call | grep -v "^ [A-Z]\|^$" >here; xstat --sysroot dump $call | grep -v "^ [A-Z]\|^$" | diff here -
        done'
    assert_success
    assert_output ''
}

@test "arm64: each process has its own hardware counts" {
    job="sh -c 'work loop 30000000 & work loop 10000000; wait'"
    guest_csv arm64 "--per-process -e '{cycles:u,instructions:u}' $job"
    read -r small large <<<"$(awk -F, '$2 ~ /^work-/ && $5 == "instructions:u" { print $7 }' <<<"$output" | sort -n | xargs)"
    assert_near 1e7 "$small" 2
    assert_near 3e7 "$large" 2
    assert_equal "$(value cycles:u | awk 'NR > 1 { sum += $1 } END { print sum }')" "$(value cycles:u scope=all)"
}

@test "arm64: kernel functions and probes count in an unprivileged command's children, and leave nothing defined" {
    # shellcheck disable=SC2016 # the guest's shell expands it
    guest arm64 'xstat -x, -e calls:__arm64_sys_getppid@kernel,syscalls:sys_enter_getppid su nobody -c "work syscalls 30; true"
        xstat -x, -I 100000 -e calls:handle served family 50
        xstat -x, -e sdt_served:request served marks 5
        xstat -e calls:start_kernel@kernel true
        xstat -e calls:vfs_rea@kernel true
        mount -t tracefs none /sys/kernel/tracing
        while [ -n "$(cat /sys/kernel/tracing/dynamic_events)" ]; do sleep 0.1; done'
    assert_success
    assert_line --regexp '^3[0-9],,calls:__arm64_sys_getppid@kernel'
    assert_equal "${lines[0]%%,*}" "${lines[1]%%,*}"
    assert_line --partial ',100,,calls:handle'
    assert_line --regexp '^10,,sdt_served:request'
    assert_output --partial 'the kernel refuses the probe'
    assert_output --regexp 'candidates: .*vfs_read'
}
