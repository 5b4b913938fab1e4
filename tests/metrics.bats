#!/usr/bin/env bats
# Built-in, user and vendor metrics, on the stand-in kernel's known counts.
RUNS_ANYWHERE=1
# shellcheck source=tests/helper.bash
source "$BATS_TEST_DIRNAME/helper.bash"

@test "a metric pairs events only within one context, in any order" {
    standin_csv zen4 -e instructions:k,cycles:u,cycles:k,instructions,instructions:G,cycles:I true
    assert_equal "$(cell context ipc | xargs)" kernel
    assert_value 2 ipc
}

@test "every ratio of perf's table is there" {
    tell zen4 'counters cpu 32' 'rate cpu 0 4e9' 'rate cpu 0x1 2e9' 'rate cpu 0x2 400' 'rate cpu 0x3 100' 'rate cpu 0x4 5e6' \
        'rate cpu 0x5 1e5' 'rate cpu 0x7 1e9' 'rate cpu 0x8 3e9' 'rate cpu 0x10001 2e8' 'rate cpu 0x10002 40' 'rate cpu 0x10003 5' \
        'rate cpu 0x10004 5e4' 'rate cpu 0x10000 4e7'
    standin_csv zen4 -dd -e task-clock,cycles,instructions,stalled-cycles-frontend,stalled-cycles-backend,branches,branch-misses,cache-references,cache-misses true
    for expected in ghz=4 ipc=0.5 stalls_per_instruction=1.5 frontend_cycles_idle=25 backend_cycles_idle=75 branch_miss_rate=2 \
        cache_miss_rate=25 l1d_miss_rate=1 l1i_miss_rate=10 llc_miss_rate=10 dtlb_miss_rate=5 itlb_miss_rate=1 branches_per_second=5000000; do
        assert_value "${expected#*=}" "${expected%=*}"
    done
}

@test "-M gives a metric in any context, and shares events" {
    standin_csv zen4 -e cycles:u -M ipc:u,ipc:k,ghz true
    assert_equal "$(cell context ipc | xargs)" "user kernel"
    assert_value 750 cycles:u
    standin_csv zen4 --metric-no-merge -M ipc,ghz true
    assert_value "1000 1000" cycles
    run -0 standin zen4 --explain --metric-no-group -M ipc
    refute_output --partial "the events of ipc"
    run -125 standin spr --metric 'ticks=msr@tsc@' -M ticks:u true
    assert_output --partial "cannot be filtered"
}

@test "metrics that cannot all share a group each get their own copy of a shared event" {
    options=()
    for i in {1..8}; do options+=(--metric "m$i=r$i / r9"); done
    standin_csv zen4 "${options[@]}" true
    assert_near 0.9 "$(value m8)" 0.01
    run standin zen4 --explain "${options[@]}"
    assert_equal "$(grep -c '^  r9 ' <<<"$output")" 2
}

@test "--metric takes perf's language" {
    standin_csv spr --metric 'a=page\-faults / (task\-clock / 1000)' --metric 'b=max(a, 1) + #num_packages * source_count(cas_count_read)' \
        --metric 'c=cpu@event\=1@ if #smt_on else nonsense' --metric 'd=absent if has_event(absent) else cycles:k / cycles' true
    assert_value 3000 a
    assert_value 3004 b
    assert_value 2000 c
    assert_value 0.25 d
}

@test "a division by zero or a missing operand gives no value, and a status" {
    standin_csv zen4 --metric 'zero=cycles / (cs - cs)' true
    assert_equal "$(value zero):$(cell status zero)" :not-counted
    run --separate-stderr xstat --format=csv --metric 'gone=software@config\=999@ + 1' true
    assert_equal "$(value gone):$(cell status gone)" :not-supported
}

@test "bad formulas are refused clearly" {
    refused "a -> b -> a" --metric 'a=b + 1' --metric 'b=a * 2'
    refused "put a backslash" --metric 'm=page-faults / 2'
    refused "unknown constant" --metric 'm=#cores'
    refused "expected ')'" --metric 'm=(cs'
    refused "NAME=FORMULA" --metric cs
    chain=()
    for i in {1..70}; do chain+=(--metric "m$i=m$((i + 1)) + m$((i + 1))"); done
    refused "limit of 64" "${chain[@]}" --metric m71=cs
}

@test "-T gives the transaction metrics, per context" {
    tell spr 'rate cpu 0 4000' 'rate cpu 0x10000003c 2000' 'rate cpu 0x30000003c 1600' 'rate cpu 0x1c9 20' 'rate cpu 0x1c8 40'
    standin_csv spr -T -M transaction:u true
    assert_value "50 50" transactional_cycles
    assert_value 10 aborted_cycles context=user
    assert_value 100 cycles_per_transaction context=all
    assert_value 50 cycles_per_elision context=all
    run -125 standin zen4 -T true
    assert_output --partial "which this machine lacks"
}

@test "top-down on Intel, levels 1 and 2, with bars on a terminal" {
    tell spr 'rate cpu 0x8000 300' 'rate cpu 0x8100 100' 'rate cpu 0x8200 200' 'rate cpu 0x8300 400' 'rate cpu 0x8400 50' \
        'rate cpu 0x8500 80' 'rate cpu 0x8600 150' 'rate cpu 0x8700 330'
    standin_csv spr --topdown --td-level 2 true
    for expected in retiring=30 bad_speculation=10 frontend_bound=20 backend_bound=40 light_operations=25 machine_clears=2 \
        fetch_bandwidth=5 memory_bound=33 core_bound=7; do
        assert_value "${expected#*=}" "tma_${expected%=*}"
    done
    assert_remark "The bottleneck is tma_backend_bound, with 40.0% of the slots; at level 2 it is tma_memory_bound"
    on_terminal "NO_COLOR=1 STANDIN=spr $(dirname "$XSTAT")/tests/xstat-standin --sysroot spr --topdown true"
    assert_line --regexp '30\.0 % +tma_retiring +#{9}\.{21}'
}

@test "top-down on AMD Zen 4 and 5, and on Arm; elsewhere it says that it cannot" {
    for machine in zen4:6 zen5:8; do
        tell "${machine%:*}" 'rate cpu 0 1000' 'rate cpu 0xc1 2400' 'rate cpu 0x7aa 2880' 'rate cpu 0x1000001a0 1200' 'rate cpu 0x100001ea0 1440' \
            'rate cpu 0x1000060a0 0'
        standin_csv "${machine%:*}" --topdown true
        for expected in retiring=240 bad_speculation=48 frontend_bound=120 backend_bound=144; do
            assert_value $((${expected#*=} / ${machine#*:})) "${expected%=*}"
        done
    done
    tell hisilicon 'rate armv8_pmuv3_0 0x11 1000' 'rate armv8_pmuv3_0 0x3a 3000' 'rate armv8_pmuv3_0 0x3b 4000' \
        'rate armv8_pmuv3_0 0x3d 3200' 'rate armv8_pmuv3_0 0x3e 800' 'rate armv8_pmuv3_0 0x3f 4000' 'rate armv8_pmuv3_0 0x10 0'
    standin_csv hisilicon --topdown true
    assert_equal "$(value retiring) $(value bad_speculation) $(value frontend_bound) $(value backend_bound)" "37.5 12.5 10 40"
    run -125 standin zen3 --topdown true
    assert_output --partial "no events for top-down"
}

@test "a team's file, XSTAT_TABLES and the XDG folder all load; a threshold colours the value" {
    mkdir -p data/xstat/tables
    printf '\xef\xbb\xbf[{"MetricName": "cpi", "MetricExpr": "cycles / instructions", "ScaleUnit": "100%%",\r\n"MetricGroup": "Team", "MetricThreshold": "cpi > 0.4 & r7 > 0"}]\r\n' >data/xstat/tables/team.json
    standin_csv zen4 --tables data/xstat/tables/team.json -M team true
    assert_value 50 cpi unit=%
    XSTAT_TABLES=data/xstat/tables standin_csv zen4 -M cpi --metric-no-threshold true
    assert_value '' r7
    on_terminal "XDG_DATA_HOME=data STANDIN=zen4 $(dirname "$XSTAT")/tests/xstat-standin --sysroot zen4 -M cpi true"
    assert_output --partial $'\033[31m    50.0\033[0m %  cpi'
}

@test "the kernel's pmu-events layout loads, with standard entries inherited" {
    mkdir -p tables/arch/arm64/arm/{v1,other}
    printf '# comment\n0x00000000410fd0c0,v1,arm/other,core\n0x00000000410fd400,v1,arm/v1,core\n' >tables/arch/arm64/mapfile.csv
    echo '[{"EventName": "L2D_CACHE", "EventCode": "0x16"}]' >tables/arch/arm64/common.json
    echo '[{"ArchStdEvent": "L2D_CACHE"}]' >tables/arch/arm64/arm/v1/cache.json
    echo 'not JSON' >tables/arch/arm64/arm/other/cache.json
    run standin hisilicon --tables tables --explain -e l2d_cache:k
    assert_line --regexp 'type=8 config=0x16 exclude_user=1'
}

@test "malformed JSON names its file and line, and is not read unless a name needs it" {
    printf '[\n{"MetricName": "m",\n"MetricExpr" "1"}]' >bad.json
    refused "bad.json:3:" --tables bad.json -M m
    echo '[{"MetricExpr": "1"}]' >nameless.json
    refused "nameless.json, entry 1: a metric has no MetricName" --tables nameless.json -M m
    run xstat --tables bad.json --explain -e cycles
    assert_success
}

@test "intel/perfmon: Sapphire Rapids' events and metrics" {
    needs_perfmon
    [[ $(uname -m) == x86_64 ]] || skip "libpfm4 has only the host architecture's tables"
    tell spr
    run python3 "$TOP/tests/checks/perfmon.py" "$(dirname "$XSTAT")/tests/xstat-standin" "$PERFMON"
    assert_success
}

@test "intel/perfmon: a hybrid CPU's event is encoded for each core type" {
    needs_perfmon
    run -125 standin zen4 --tables "$PERFMON" -e l2_rqsts.miss true
    assert_output --partial "no tables for this CPU, whose id is 'AuthenticAMD-25-11-8'"
    run standin hybrid --tables "$PERFMON" --explain -e ocr.demand_data_rd.any_response:u,cpu_atom/INST_RETIRED.ANY/
    assert_line --regexp 'cpu_core/ocr.* type=4 config=0x12a config1=0x10001 exclude_kernel=1'
    assert_line --regexp 'cpu_atom/ocr.* type=10 config=0x1b7 config1=0x10001 exclude_kernel=1'
    assert_line --regexp 'cpu_atom/INST_RETIRED.ANY/ +type=10 config=0xc0 '
}
