#!/usr/bin/env bats
# What the kernel's PMU drivers do that sysfs does not tell, on the stand-in kernel. There an event counts
# 1000 * (config + 1) unless told otherwise, user space has 3/4 of that, and CPU n counts n + 1 times as much.
RUNS_ANYWHERE=1
# shellcheck source=tests/helper.bash
source "$BATS_TEST_DIRNAME/helper.bash"

# The stand-in's samples come from the host's CPUs that have the numbers of its own.
SPIN=(taskset -c 0 work loop 100000000)

# Writes ./table.json, with the metric NAME for each NAME=FORMULA; $UNIT is its core type.
metric_table() {
    jq -n --arg unit "${UNIT-}" '$ARGS.positional | map(capture("(?<MetricName>[^=]*)=(?<MetricExpr>.*)")
        + {MetricGroup: "All"} + if $unit == "" then {} else {Unit: $unit} end)' --args "$@" >table.json
}

@test "a metric keeps its own scale when its event is also typed under an alias" {
    tell scaled 'rate uncore_imc_0 0x304 16384'
    metric_table 'lines=uncore_imc@event\=4\,umask\=3@' 'slots=topdown\-total\-slots'
    standin_csv scaled --tables table.json -a -e uncore_imc/cas_count_read/,cpu/cpu-cycles/ -M lines,slots true
    assert_value 1 uncore_imc/cas_count_read/
    assert_value 16384 lines
    assert_value $((4 * 61000)) slots
}

@test "a multiple of cycles is not taken for cycles" {
    standin_csv scaled -e topdown-total-slots,instructions true
    assert_value $((4 * 61000)) topdown-total-slots
    assert_value '' ipc
}

@test "a typed event's name does not replace an event of a table's metric" {
    UNIT=cpu_atom metric_table 'retired=instructions'
    standin_csv hybrid --tables table.json -e instructions -M retired true
    assert_value 1500 retired
    standin_csv zen4 -e cpu/event=0x10,name=cycles/ -M ipc true
    assert_value 2 ipc
}

@test "a core type without CPUs is skipped" {
    standin_csv no-e-cores -e 'cpu_*/event=1/,cycles' true
    assert_success
    assert_value 2000 'cpu_*/event=1/'
    run -125 standin no-e-cores -e cpu_atom/event=1/ true
    assert_output --partial "no PMU or event named 'cpu_atom'"
}

@test "a core type's offline CPUs are left alone" {
    standin_csv big-little -e cycles true
    assert_success
    assert_value 1000 cycles scope=all
}

@test "where a driver accepts any group, metrics' groups are tried out" {
    umc() { echo "amd_umc_0@event\\=$1@"; }
    metric_table "a=$(umc 1) + $(umc 2) + $(umc 3)" "b=$(umc 1) + $(umc 4) + $(umc 5)"
    standin_csv epyc --tables table.json -a -M a,b true
    assert_near 9000 "$(value a)" 0.1
    assert_near 13000 "$(value b)" 0.1
    metric_table 'a=r1 + r2 + r3' 'b=r1 + r4 + r5'
    standin_csv u74 --tables table.json -M a,b true
    assert_near 9000 "$(value a)" 0.1
    assert_near 13000 "$(value b)" 0.1
}

@test "a weak group is split where it would never run; a strict one on a device does not blame the watchdog" {
    standin_csv u74 -e '{r1,r2,r3,r4,r5}:W' true
    assert_near 6000 "$(value r5)" 0.1
    make_machine epyc
    echo 1 >epyc/proc/sys/kernel/nmi_watchdog
    run standin epyc -a -e "{$(echo amd_umc_0/event={1..5}/ | tr ' ' ,)},cs" true
    assert_output --partial "add :W"
    refute_output --partial watchdog
}

@test "four events do not fit on four counters beside a watchdog" {
    tell zen4 'counters cpu 4' 'watchdog cpu 1'
    standin_csv zen4 -e cycles,instructions,stalled-cycles-frontend,stalled-cycles-backend true
    assert_near 1000 "$(value cycles)" 1
    assert_near 2 "$(value ipc)" 1
}

@test "each core type's groups are tried out on its own CPUs" {
    tell hybrid 'watchdog cpu_atom 1'
    UNIT=cpu_atom metric_table 'a=r1 + r2 + r3' 'b=r1 + r2 + r4'
    standin_csv hybrid --tables table.json -M a,b true
    assert_near "9000 * 0.75" "$(value a)" 0.1
    assert_near "10000 * 0.75" "$(value b)" 0.1
}

@test "-C selects the socket, cache or cluster of each CPU" {
    standin_csv spr -C 0,3 --per-socket -e power/energy-pkg/ true
    assert_cells scope "S0 S1" power/energy-pkg/
    standin_csv epyc -C 3 -e amd_l3/event=4/ true
    assert_value $((3 * 5000)) amd_l3/event=4/
    standin_csv epyc -C 0,3 -e amd_l3/event=4/ true
    assert_value $(((1 + 3) * 5000)) amd_l3/event=4/
    standin_csv big-little -C 6 -e arm_dsu/event=4/ true
    assert_value $((5 * 5000)) arm_dsu/event=4/
}

@test "where sysfs shows no caches, -C goes by the first CPU of each unit" {
    make_machine epyc
    cpus=epyc/sys/devices/system/cpu
    rm -r "$cpus"/cpu*/cache
    for expected in 1=1 2=3 3=3 1,3=4; do
        standin_csv epyc -C "${expected%=*}" -e amd_l3/event=4/ true
        assert_value $((${expected#*=} * 5000)) amd_l3/event=4/
    done
    echo 1 >"$cpus/cpu3/topology/core_id" # now it is CPU 1's second thread
    standin_csv epyc -C 3 -e amd_l3/event=4/ true
    assert_value 5000 amd_l3/event=4/
}

@test "a note says when -C leaves out some of the machine's sockets" {
    run -0 standin spr -C 1 -M watts true
    assert_output --partial "the chosen CPUs, not the whole machine"
    run -0 standin spr -C 1,2 -M watts true
    refute_output --partial "not the whole machine"
}

@test "a profile claims the precision that its samples show" {
    run standin hisilicon --profile "${SPIN[@]}"
    assert_output --partial "precision 0 of 3"
    refute_output --partial "not precise"
    run standin hisilicon --profile -e cycles:pp "${SPIN[@]}"
    assert_output --partial "precision 0 of 3"
    assert_output --partial "not precise"
    run standin spr --profile "${SPIN[@]}"
    assert_output --regexp "[1-9][0-9]* samples, precision 3 of 3"
    run standin spr --profile -e cycles:p "${SPIN[@]}"
    assert_output --partial "precision 1 of 3"
}

@test "IBS is sampled by frequency or by a multiple of 16, and never counted" {
    run -0 standin zen4 --profile -e ibs_op// "${SPIN[@]}"
    assert_output --regexp "[1-9][0-9]* samples, precision 2 of 3"
    run -0 standin zen4 --profile -c 1000001 -e ibs_op// "${SPIN[@]}"
    assert_output --partial "every 1000016"
    run -0 standin zen5 --profile -e ibs_op//u "${SPIN[@]}"
    run -125 standin zen4 --profile -e ibs_op//u true
    assert_output --partial "lacks swfilt"
    standin_csv zen4 -e ibs_op//,cs true
    assert_remark "has no count"
}

@test "what only traces or samples gives no count of 0" {
    standin_csv scaled -e intel_pt//,mem-loads,cs true
    assert_status not-supported mem-loads
    assert_status not-supported intel_pt//
}

@test "on a PMU without filters, members follow their leader, and a filter is named as the obstacle" {
    standin_csv u74 -e '{cycles,instructions},{cs,branches},cycles:u' true
    assert_value 2000 instructions
    assert_value 5000 branches
    assert_status not-supported cycles:u
    assert_remark "cannot count one context alone"
    standin_csv cpum-cf -e cycles:k,L1D_DIR_WRITES:u,cycles:u true
    assert_value 750 cycles:u
    assert_remark "cycles:k, L1D_DIR_WRITES:u. Its PMU or clock cannot count one context alone"
    tell u74 'paranoid 2'
    standin_csv u74 -e cycles true
    assert_status denied cycles
}

@test "a filter that the driver would ignore gives no count" {
    standin_csv power10-core -e cycles:G,cycles:H true
    assert_status not-supported cycles:G
    assert_status counted cycles:H
    standin_csv cpum-cf -e cycles:G,cycles true
    assert_status not-supported cycles:G
    standin_csv spr -a -e cycles:I,cs:I,cycles true
    assert_status not-supported cs:I
    assert_status not-supported cycles:I
}

@test "counting a core's other thread takes the setting that allows whole CPUs" {
    tell scaled 'paranoid 2'
    echo 2 >scaled/proc/sys/kernel/perf_event_paranoid
    # Root is never told to change the setting.
    local as_user=()
    ((EUID != 0)) || as_user=(unshare --user --map-user=1)
    "${as_user[@]}" env true || skip "needs a user namespace, or a user other than root"
    STANDIN=scaled run "${as_user[@]}" "$(dirname "$XSTAT")/tests/xstat-standin" --sysroot scaled -e cpu/event=0x3c,any=1/ true
    assert_output --partial "perf_event_paranoid=0"
}

@test "a top-down field is in a group once, and in its leader's context" {
    standin_csv spr -e topdown-retiring,cpu/event=0,umask=0x80/ true
    assert_status counted topdown-retiring
    assert_status counted cpu/event=0,umask=0x80/
    standin_csv spr --topdown --metric-no-merge true
    assert_near 25 "$(value tma_backend_bound)" 2
    standin_csv spr -e '{topdown-retiring:u,topdown-be-bound:k},cs' true
    assert_status not-counted topdown-be-bound:k
}

@test "a core type that hardly ran gets one line in text, and no bottleneck" {
    tell hybrid 'share cpu_core 1' 'share cpu_atom 0'
    run standin hybrid true
    refute_output --partial "not counted"
    assert_equal "$(grep -c cpu_atom <<<"$output")" 1
    run standin hybrid -x, -e cycles true
    assert_line --partial "<not counted>,,cpu_atom/cycles/"
    run standin hybrid -e cpu_atom/cycles/,cycles true
    assert_line --regexp "not counted.*cpu_atom/cycles/"
    tell hybrid 'share cpu_core 0.5' 'share cpu_atom 0.5'
    run standin hybrid -e cycles,cpu_core/slots/ true
    refute_output --partial "under 1%"
    tell hybrid 'share cpu_core 0.005' 'share cpu_atom 0.995'
    run standin hybrid --topdown -e cycles --save saved true
    refute_output --partial bottleneck
    assert_equal "$(xstat --report saved 2>&1 | grep -c 'cpu_core had under 1%')" 1
}
