#!/usr/bin/env bats
# The metrics that every CPU shares, and top-down, on the stand-in kernel's known counts.
RUNS_ANYWHERE=1
# shellcheck source=tests/helper.bash
source "$BATS_TEST_DIRNAME/helper.bash"

# rates MACHINE PMU CONFIG=RATE...
rates() {
    local pair lines=()
    for pair in "${@:3}"; do lines+=("rate $2 ${pair%=*} ${pair#*=}"); done
    tell "$1" "${lines[@]}"
}

# assert_values NAME=VALUE...
assert_values() {
    local pair
    for pair; do assert_near "${pair#*=}" "$(value "${pair%=*}")" 0.01; done
}

# assert_total EXPECTED NAME [COLUMN=VALUE]...: the metric times the wall time, which is real even on the stand-in.
assert_total() {
    assert_near "$1 / ($(value duration_time) / 1e9)" "$(value "${@:2}")" 0.5
}

check_codes() {
    run -0 python3 "$TOP/tests/checks/event_codes.py" "$XSTAT" "$@"
}

@test "MPKI and cpi have the same names on Intel, AMD, Arm and POWER, in any context" {
    rates skylake-smt cpu 0x8d1=4e4 0x10d1=2e4 0x20d1=1e4 0xe08=3e3 0xe49=1e3 0x5=8e3
    rates gnr cpu 0x8d1=4e4 0x10d1=2e4 0x20d1=1e4 0xe12=3e3 0xe13=1e3 0x5=8e3
    rates rome cpu 0x5b43=4e4 0x5a43=2e4 0x5843=1e4 0xf045=4e3 0x5=8e3
    rates zen3 cpu 0x5f43=4e4 0x5e43=2e4 0x5c43=1e4 0xf045=4e3 0x5=8e3
    rates turin cpu 0xdf43=4e4 0xde43=2e4 0xdc43=1e4 0xf045=4e3 0x5=8e3
    rates p10 cpu 0x300f6=4e4 0x200fe=2e4 0x300fe=1e4 0x300fc=4e3 0x400f6=8e3
    rates neoverse-n1 armv8_pmuv3_0 0x3=4e4 0x17=2e4 0x37=1e4 0x34=4e3 0x22=8e3
    for machine in {skylake-smt,gnr,rome,zen3,turin,p10}:cpu neoverse-n1:armv8_pmuv3_0; do
        rates "${machine%:*}" "${machine#*:}" 0=3e6 0x1=2e6
        for context in '' :u :k; do
            standin_csv "${machine%:*}" -M "cpi$context,MPKI$context" true
            assert_values cpi=1.5 l1d_mpki=20 l2_mpki=10 llc_mpki=5 dtlb_mpki=2 branch_mpki=4
        done
        assert_cells context kernel l2_mpki
    done
    standin_csv turin -M l2_mpki:u,l2_mpki:k true
    assert_values demand_fills_beyond_l2:u=15000 demand_fills_beyond_l2:k=5000
}

@test "each core type has its own codes, and a limit can name the metric" {
    rates lunar-lake cpu_core 0x1=1e6 0x10d1=3e3
    rates lunar-lake cpu_atom 0x1=1e6 0x80d1=7e3
    standin_csv lunar-lake -M l2_mpki true
    assert_value 3 l2_mpki scope=cpu_core
    assert_value 7 l2_mpki scope=cpu_atom
    run -0 standin lunar-lake --max l2_mpki=8 true
    run -1 standin lunar-lake --max l2_mpki=5 true
}

@test "a metric of each core type has its own column, and its lines name the type" {
    rates lunar-lake cpu_core 0x1=1e6 0x10d1=3e3
    rates lunar-lake cpu_atom 0x1=1e6 0x80d1=7e3
    for mode in '' -a '-I 1000' '-a --per-socket' --hybrid-merge; do
        read -ra options <<<"$mode"
        run -0 standin lunar-lake "${options[@]}" -M l2_mpki --metric-only true
        assert_output --regexp 'l2_mpki \[cpu_core\] +MPKI  l2_mpki \[cpu_atom\].* 3\.0 +7\.0'
        run -0 standin lunar-lake "${options[@]}" -M l2_mpki --metric-only -x, true
        assert_output --regexp 'l2_mpki \[cpu_core\],MPKI  l2_mpki \[cpu_atom\],.*3\.0,7\.0,'
        run -0 standin lunar-lake "${options[@]}" -M l2_mpki --metric-only -j true
        assert_output --partial '"MPKI  l2_mpki [cpu_core]" : "3.0", "MPKI  l2_mpki [cpu_atom]" : "7.0"'
        run -0 standin lunar-lake "${options[@]}" -M l2_mpki -x, true
        assert_line --regexp 'l2_miss \[cpu_core\],.*,3\.0,MPKI  l2_mpki \[cpu_core\]$'
        assert_line --regexp 'l2_miss \[cpu_atom\],.*,7\.0,MPKI  l2_mpki \[cpu_atom\]$'
    done
    run -0 standin lunar-lake -M l2_mpki:u true
    assert_line --regexp 'l2_miss:u \[cpu_atom\] +# +7\.0 MPKI  l2_mpki:u \[cpu_atom\]$'
    run -0 standin lunar-lake -e cpu_core/cycles/,cpu_core/instructions/,cpu_atom/cycles/,cpu_atom/instructions/ --metric-only -x, true
    assert_output --regexp 'insn per cycle \[cpu_core\],.*insn per cycle \[cpu_atom\],'
}

@test "the metrics and events of a core type that hardly ran give way to one line in text" {
    for shares in 0.999:0.001 1:0; do
        tell lunar-lake "share cpu_core ${shares%:*}" "share cpu_atom ${shares#*:}"
        run -0 standin lunar-lake -M MPKI true
        assert_output --partial 'l2_mpki [cpu_core]'
        assert_output --partial 'cpu_atom had under 1%'
        assert_equal "$(grep -ciE 'cpu_atom|not counted' <<<"$output")" 1
        run -0 standin lunar-lake -M MPKI -x, true
        assert_output --partial 'l2_mpki [cpu_atom]'
    done
}

@test "the bottleneck at level 2 is a child of the one at level 1" {
    # Of 6e6 slots, the frontend loses 10%, the backend 15%, and the other thread takes 40%.
    rates zen4 cpu 0x76=1e6 0=1e6 0xc1=18e5 0x7aa=21e5 0x1000001a0=6e5 0x100001ea0=9e5 0x1000060a0=24e5 0xa2d6=6e5 0x2d6=1e6 0x1060001a0=8e4
    run -0 standin zen4 --topdown --td-level 2 true
    assert_output --partial 'The bottleneck is smt_contention, with 40.0% of the slots.'
    # The frontend loses 40%, 30% by latency. The backend loses 35%, all of it to memory.
    rates zen4 cpu 0xc1=9e5 0x7aa=12e5 0x1000001a0=24e5 0x100001ea0=21e5 0x1000060a0=3e5 0xa2d6=1e6 0x1060001a0=3e5
    run -0 standin zen4 --topdown --td-level 2 true
    assert_output --partial 'is frontend_bound, with 40.0% of the slots; at level 2 it is fetch_latency, with 30.0%.'
    # AMD's tables name a parent as Intel's do.
    jq -n '[["front", 0.4, "PipelineL1"], ["back", 0.3, "PipelineL1"], ["bad", 0.1, "PipelineL1"],
            ["decode", 0.25, "PipelineL2;front_group"], ["loads", 0.3, "PipelineL2;back_group"]]
        | map({MetricName: .[0], MetricExpr: "\(.[1]) * cycles / cycles", MetricGroup: .[2], ScaleUnit: "100%"})' >table.json
    run -0 standin zen4 --tables table.json --topdown --td-level 2 true
    assert_output --partial 'is front, with 40.0% of the slots; at level 2 it is decode, with 25.0%.'
}

@test "gflops weighs each instruction by its operations" {
    rates gnr cpu 0x3c7=1e9 0x4c7=1e9 0x18c7=1e9 0x60c7=1e9 0x80c7=1e9
    rates turin cpu 0xf03=5e9
    rates neoverse-v1 armv8_pmuv3_0 0x80c1=1e9 0x80c0=3e9
    rates neoverse-v2 armv8_pmuv3_0 0x80c1=1e9 0x80c0=3e9
    rates p10 cpu 0x45050=1e9 0x4d052=1e9 0x45052=1e9 0x4d054=1e9
    for machine in gnr=31 turin=5 neoverse-v1=7 neoverse-v2=4 p10=15; do
        standin_csv "${machine%=*}" -M FLOPS true
        assert_total "${machine#*=}" gflops
    done
    # A task is on the E-cores for 3/4 of its time.
    rates lunar-lake cpu_atom 0x3c8=8e9
    standin_csv lunar-lake -M gflops true
    assert_total 6 gflops scope=cpu_atom
}

@test "memory_bandwidth sums every controller's lines of 64 bytes, and watts the packages' energy" {
    for instance in 0 1; do
        rates skylake-smt "uncore_imc_$instance" 0x304=3e6 0xc04=1e6
        rates gnr "uncore_imc_$instance" 0xcf05=1e6 0xcf06=1e6 0xf005=1e6 0xf006=1e6
        rates lunar-lake "uncore_imc_free_running_$instance" 0x20ff=3e6 0x30ff=1e6
        rates turin "amd_umc_$instance" 0xa=4e6
    done
    rates rome amd_df 0x{,10000}38{07,47,87,c7}=1e6
    for machine in skylake-smt gnr lunar-lake turin rome; do
        standin_csv "$machine" -M Bandwidth true
        assert_total 512 memory_bandwidth
    done
    rates gnr power 0x2=$((90 << 32))
    standin_csv gnr -M Energy true
    assert_total 90 watts
    run -125 standin gnr -M watts:u true
    assert_output --partial "cannot be filtered"
}

@test "what a CPU lacks has a status and a reason, and --list says what is approximate" {
    standin_csv neoverse-n1 -M cpi,gflops,watts,memory_bandwidth true
    for name in gflops watts memory_bandwidth; do assert_status not-supported "$name"; done
    assert_remark "gflops has no value: Neoverse N1 counts floating-point instructions"
    standin_csv hybrid -M gflops true
    assert_status not-supported gflops scope=cpu_atom
    assert_remark "gflops has no value on cpu_atom: Gracemont"
    run -125 standin zen4 -M Bandwidth true
    assert_output --partial "no amd_umc PMU"
    run -0 standin neoverse-v1 --list metric
    assert_line --regexp '^  gflops .*Approximate: with speculated'
    assert_line --regexp '^  watts .*Not here: '
}

@test "a CPU with no row has the kernel's generic events, and says so" {
    rates gnr cpu 0x1=1e6 0x10000=5e3
    sed -i 's/: 173$/: 1/' gnr/proc/cpuinfo
    standin_csv gnr -M MPKI true
    assert_value 5 l1d_mpki
    assert_status not-supported l2_mpki
    run -0 standin gnr --list l1d_mpki
    assert_output --partial "generic event"
}

@test "a vendor's table does not change what a common name means" {
    mkdir -p tables/gnr
    echo 'GenuineIntel-6-AD,v1,gnr,core' >tables/mapfile.csv
    echo '[{"MetricName": "l2_mpki", "MetricExpr": "cycles / 1e3", "MetricGroup": "MPKI;Flops"}]' >tables/gnr/metrics.json
    rates gnr cpu 0=9e3 0x1=1e6 0x10d1=3e3
    standin_csv gnr --tables tables -M MPKI,Flops --metric 'twice=2 * l2_mpki' true
    assert_values l2_mpki=3 twice=6 vendor.l2_mpki=9
    assert_value '' gflops
}

@test "top-down with SMT uses a thread's own slots, unless whole cores are summed" {
    # Alone for half of its 1000 cycles, the thread has 3000 slots.
    rates skylake-smt cpu 0=1000 0x23c=50 0x13c=100 0x2c2=1500 0x10e=1700 0x100030d=25 0x19c=300
    for options in '' '-a -A' '-a --all-user'; do
        # shellcheck disable=SC2086
        standin_csv skylake-smt $options --topdown true
        for expected in retiring=50 bad_speculation=10 frontend_bound=10 backend_bound=30; do
            assert_near "${expected#*=}" "$(value "tma_${expected%=*}" | head -1)" 0.5
        done
    done
    rates skylake-smt cpu 0x20003c=3000 0x120030d=50
    standin_csv skylake-smt -a --topdown true
    assert_values tma_retiring=25 tma_bad_speculation=5 tma_frontend_bound=5 tma_backend_bound=65
}

@test "a share outside 0 to 100% takes its breakdown and the bottleneck with it" {
    rates zen4 cpu 0=1000 0xc1=9000 0x7aa=9600 0x1000001a0=600 0x100001ea0=1200 0x1000060a0=0
    standin_csv zen4 --topdown true
    for name in retiring bad_speculation frontend_bound backend_bound; do
        assert_equal "$(value "$name"):$(cell status "$name")" :not-counted
    done
    assert_remark "outside 0 to 100%"
    [[ $stderr != *bottleneck* ]]
    rates zen4 cpu 0xc1=3000 0x7aa=2990
    standin_csv zen4 --topdown true
    assert_value 0 bad_speculation
    assert_value 50 retiring
    standin_csv zen4 -M frontend_bound true
    [[ $stderr != *bottleneck* ]]
}

@test "top-down on Neoverse moves a mispredict's stalls to bad speculation" {
    for machine in v1=8 v2=8 n2=5 n2-r0p0=5; do
        slots=$((${machine#*=} * 1000)) machine=neoverse-${machine%=*} excess=0
        [[ $machine != *r0p0 ]] || excess=1000
        rates "$machine" armv8_pmuv3_0 0x11=1000 0x3a=900 0x3b=1000 0x10=20 0x3d=$((slots * 28 / 100)) \
            0x3e=$((slots * 32 / 100 + excess)) 0x3f=$((slots * 60 / 100 + excess))
        standin_csv "$machine" --topdown true
        assert_values retiring=36 bad_speculation=12
        if [[ $machine == *v1 ]]; then
            assert_values frontend_bound=24 backend_bound=28
            assert_remark "The bottleneck is backend_bound"
        else
            assert_values frontend_bound=30 backend_bound=22
        fi
    done
    rates neoverse-v1 armv8_pmuv3_0 0x10=100
    standin_csv neoverse-v1 --topdown true
    assert_values frontend_bound=0 bad_speculation=36
}

@test "top-down has level 2 on Zen, and shares of cycles on POWER10" {
    tell turin 'counters cpu 32'
    rates turin cpu 0=1000 0xc1=3200 0x7aa=4000 0x1000001a0=1600 0x100001ea0=2400 0x1000060a0=0 0x1080001a0=150 \
        0x1000000c2=400 0xc3=30 0x19f=10 0xa2d6=200 0x2d6=300
    standin_csv turin --td-level 2 true
    assert_values heavy_operations=5 light_operations=35 branch_mispredicts=7.5 machine_clears=2.5 fetch_latency=15 \
        fetch_bandwidth=5 memory_bound=20 core_bound=10
    rates p10 cpu 0=1000 0x100f2=300 0x{4d01e,34058,30004}=30 0x{2d01a,10038,2e018}=70 0x{4e01a,20004,30008,4c018}=100
    standin_csv p10 --topdown true
    assert_values retiring=30 bad_speculation=9 frontend_bound=21 backend_bound=40
}

@test "top-down takes AMD's groups and Arm's unit from a table" {
    table() {
        jq -n --arg group "$1" --arg unit "$2" '{retiring: 4, bad_speculation: 1, frontend_bound: 3, backend_bound: 2} |
            to_entries | map({MetricName: .key, MetricExpr: "\(.value) * cycles / 1e4", MetricGroup: $group, ScaleUnit: $unit})'
    }
    table PipelineL1 100%slots >zen4.json
    table TopdownL1 '100percent of slots' >neoverse-v1.json
    for machine in zen4 neoverse-v1; do
        standin_csv "$machine" --tables "$machine.json" --topdown true
        assert_remark "The bottleneck is frontend_bound, with 30.0%"
    done
}

@test "--topdown says why a machine has none" {
    for machine in 'intel-guest:the hypervisor hides' 'zen3:from Zen 4 on' 'neoverse-n1:stalled cycles, not slots'; do
        run -125 standin "${machine%:*}" --topdown true
        assert_output --partial "${machine#*:}"
    done
}

@test "typed top-down events get their percentages" {
    rates spr cpu 0x400=1000 0x8000=300 0x8100=100 0x8200=200 0x8300=400 0x8700=330
    run -0 standin spr -e '{slots,topdown-retiring,topdown-bad-spec,topdown-fe-bound,topdown-be-bound,topdown-mem-bound}' true
    assert_line --regexp 'topdown-retiring +# +30\.0 % +tma_retiring'
    assert_line --regexp '# +7\.0 % +tma_core_bound'
    standin_csv spr -e slots:u,topdown-fe-bound:u,topdown-be-bound:k true
    assert_value 20 tma_frontend_bound context=user
    assert_value '' tma_backend_bound
}

@test "perf's newer metric names and groups" {
    tell zen4 'counters cpu 32' 'rate software 0x2 70' 'rate software 0x3 50' 'rate software 0x4 30'
    rates zen4 cpu 0=4e9 0x1=2e9 0x4=5e6 0x5=1e5 0x7=1e9 0x8=3e9 0x10200=10 0x200=40
    standin_csv zen4 -M Default,Default2,Default3,Default4 true
    assert_values insn_per_cycle=0.5 cycles_frequency=4 branch_frequency=5 cs_per_second=50 migrations_per_second=30 \
        page_faults_per_second=70 stalled_cycles_per_instruction=1.5 branch_miss_rate=2 l1_prefetch_miss_rate=25
    for name in cpus_utilized {frontend,backend}_cycles_idle {l1d,llc,l1i,dtlb,itlb}_miss_rate; do
        assert_status counted "$name"
    done
}

@test "cpi stands beside cycles only where GHz cannot, so that JMH finds both lines" {
    rates zen4 cpu 0=4e9 0x1=2e9
    run -0 standin zen4 true
    refute_output --partial "cycles per insn"
    run -1 standin zen4 --max cpi=1.5 true
    tell zen4 'paranoid 2'
    run -0 standin zen4 true
    assert_line --regexp ' 3000000000 +cycles:u +# +2\.00 +cycles per insn'
    assert_line --regexp ' 1500000000 +instructions:u +#'
}

@test "the event codes are those of intel/perfmon" {
    PERFMON=${PERFMON_CLONE:-$PERFMON}
    needs_perfmon
    check_codes perfmon "$PERFMON"
    assert_line --partial sapphirerapids
    assert_line --partial gracemont
}

@test "the event codes are those of the installed perf" {
    check_codes perf "$(command -v perf)"
    [[ -n $output ]] || skip "this perf lists no x86 tables"
}

@test "the event codes are those of the kernel's tables for AMD and POWER" {
    [[ -n ${PMU_EVENTS-} ]] || skip "needs PMU_EVENTS, the folder tools/perf/pmu-events of Linux 6.12 or later"
    check_codes kernel "$PMU_EVENTS"
    for name in amdzen{2..5} power10; do assert_line --partial "$name"; done
}

@test "the event codes are those of Arm's tables" {
    [[ -n ${ARM_DATA-} ]] || skip "needs ARM_DATA, a clone of ARM-software/data"
    check_codes arm "$ARM_DATA"
}
