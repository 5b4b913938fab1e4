#!/usr/bin/env bats
# Vendors' tables. The files here are invented, in each maker's format; the codes that they must give are the drivers'.
RUNS_ANYWHERE=1
# shellcheck source=tests/helper.bash
source "$BATS_TEST_DIRNAME/helper.bash"

# table PATH: writes standard input there.
table() {
    mkdir -p "$(dirname "$1")"
    cat >"$1"
}

# encodes MACHINE EVENT PATTERN: with the tables in ./t.
encodes() {
    run standin "$1" --tables t --explain -a -e "$2"
    assert_line --regexp "$3"
}

# A tree in the format of intel/perfmon. Event Ex has the code x, and a node's formula is `100 * ( a / b )` over cycles.
intel_tree() {
    table t/mapfile.csv <<'END'
Family-model,Version,Filename,EventType,Core Type,Native Model ID,Core Role Name
GenuineIntel-6-(8F|55),V1,/X/events/core.json,core,,,
GenuineIntel-6-(8F|55),V1,/X/metrics/metrics.json,metrics,,,
GenuineIntel-6-(8F|55),V1,/X/metrics/latency.json,retire latency,,,
GenuineIntel-6-97,V1,/X/events/atom.json,hybridcore,0x20,0x000001,Atom
GenuineIntel-6-97,V1,/X/events/core.json,hybridcore,0x40,0x000001,Core
GenuineIntel-6-97,V1,/X/metrics/metrics.json,metrics,0x40,0x000001,Core
END
    table t/X/events/atom.json <<<'{"Events": [{"EventName": "E1", "EventCode": "0x99"}]}'
    table t/X/metrics/latency.json <<<'{"Data": {"E8": {"MIN": 0, "MEAN": 2.5}}}'
    python3 - <<'END'
import json
codes = {f"E{code}": code for code in range(1, 10)} | {
    "CPU_CLK_UNHALTED.THREAD": 0x3C, "CPU_CLK_UNHALTED.ONE_THREAD_ACTIVE": 0x3D, "CPU_CLK_UNHALTED.REF_XCLK": 0x3E}
events = [dict(EventName=name, EventCode=hex(code)) for name, code in codes.items()]
json.dump(dict(Header={}, Events=events + [dict(EventName="CPU_CLK_UNHALTED.THREAD_ANY", UMask="0x02")]), open("t/X/events/core.json", "w"))

def metric(name, formula, *names, **keys):
    aliases = [dict(Name=event, Alias=alias) for event, alias in zip(names, "abc")]
    return dict(MetricName=name, LegacyName=f"metric_TMA_{name}(%)", Level=1, Category="TMA", UnitOfMeasure="", Events=aliases,
                Constants=[dict(Name="HYPERTHREADING_ON", Alias="smt_on")], Formula=formula) | keys

def node(name, level, parent, event, formula="100 * ( a / b )", *more):
    threshold = dict(Formula="a > 20", ThresholdMetrics=[dict(Alias="a", Value=f"metric_TMA_{name}(%)")])
    return metric(name, formula, event, "CPU_CLK_UNHALTED.THREAD", *more, Level=level, CountDomain="Slots", UnitOfMeasure="percent",
                  Threshold=threshold, **(dict(ParentCategory=parent) if parent else {}))

json.dump(dict(Metrics=[
    node("Frontend_Bound", 1, None, "E1"), node("Fetch_Latency", 2, "Frontend_Bound", "E2"), node("LCP", 3, "Fetch_Latency", "E2"),
    node("Bad_Speculation", 1, None, "E2"), node("Backend_Bound", 1, None, "E3"), node("Memory_Bound", 2, "Backend_Bound", "E4"),
    node("L1_Bound", 3, "Memory_Bound", "E5"), node("DTLB_Load", 4, "L1_Bound", "E8", "100 * ( a * c / b )", "E8:retire_latency"),
    node("DRAM_Bound", 3, "Memory_Bound", "E6"), node("Core_Bound", 2, "Backend_Bound", "E7"), node("Divider", 3, "Core_Bound", "E7"),
    metric("Guarded", "min( a * b , a * 7 ) if ( b > = 0 ) else a * 7", "E9", "E9:retire_latency"),
    metric("Unguarded", "a * b", "E9", "E9:retire_latency"),
    metric("Suffixed", "a + b + c", "E1:c2:e1:i1", "E2:u0x30:SUP", "E3:USER"),
    metric("Strange", "a", "E1:percore"),
    metric("Core_Clocks", "( a / 2 ) if smt_on else b", "CPU_CLK_UNHALTED.THREAD_ANY", "CPU_CLK_UNHALTED.THREAD"),
    metric("Atom_Style", "100 * ( a / b )", "E4", "CPU_CLK_UNHALTED.THREAD", UnitOfMeasure="percent",
           Threshold=dict(Formula="metric_TMA_Atom_Style(%) >0.60 && metric_TMA_Backend_Bound(%) >0.10")),
]), open("t/X/metrics/metrics.json", "w"))
END
    tell spr 'rate cpu 0x3c 1000' 'rate cpu 0x1 100' 'rate cpu 0x2 50' 'rate cpu 0x3 600' 'rate cpu 0x4 500' 'rate cpu 0x5 80' \
        'rate cpu 0x6 400' 'rate cpu 0x7 100' 'rate cpu 0x8 20' 'rate cpu 0x9 30'
}

@test "the top-down tree opens the branches over their thresholds, and programs get every node" {
    intel_tree
    run standin spr --tables t --topdown --td-level 3 -r 1 --save f true
    assert_equal "$(grep -o '[0-9.]* %.*tma_[a-z0-9_]* ' <<<"$output" | grep -v slots)" "$(printf '%s \n' \
        '10.0 %    tma_frontend_bound' '5.0 %    tma_bad_speculation' '60.0 % *  tma_backend_bound' '50.0 % *    tma_memory_bound' \
        '8.0 %        tma_l1_bound' '40.0 % *      tma_dram_bound' '10.0 %      tma_core_bound')"
    assert_output --partial "-v shows their 3 figures"
    live=$output
    run xstat --report f
    assert_equal "$output" "$live"
    run standin spr --tables t --topdown --td-level 3 -v true
    assert_line --regexp '10\.0 % {8}tma_divider'
    standin_csv spr --tables t --topdown --td-level 3 true
    assert_value 5 tma_lcp
    assert_remark "at level 2 it is tma_memory_bound, with 50.0%; at level 3 it is tma_dram_bound, with 40.0%."
    run standin spr --tables t -M tma_core_bound,tma_divider true
    assert_output --partial tma_divider
    standin_csv spr --tables t -M tma_memory_bound_group true
    assert_equal "$(value tma_l1_bound) $(value tma_dram_bound) $(value tma_divider)" "8 40 "
}

@test "the kernel's tables make the same tree" {
    table t/m.json <<'END'
[{"MetricName": "tma_a", "MetricExpr": "0.1", "ScaleUnit": "100%", "MetricGroup": "TopdownL1", "MetricThreshold": "tma_a > 0.2"},
 {"MetricName": "tma_b", "MetricExpr": "0.9", "ScaleUnit": "100%", "MetricGroup": "TopdownL1", "MetricThreshold": "tma_b >= 0.9"},
 {"MetricName": "tma_c", "MetricExpr": "0.1", "ScaleUnit": "100%", "MetricGroup": "TopdownL2;tma_L2_group;tma_a_group"},
 {"MetricName": "tma_d", "MetricExpr": "0.8", "ScaleUnit": "100%", "MetricGroup": "TopdownL2;tma_L2_group;tma_b_group"}]
END
    on_terminal "$XSTAT --tables t --topdown --td-level 2 true"
    assert_output --regexp 'tma_a .*tma_b .*  tma_d '
    refute_output --partial tma_c
}

@test "what needs a retirement latency has no value, and its estimate says so in its name" {
    intel_tree
    standin_csv spr --tables t -M tma_dtlb_load,tma_dtlb_load_estimated,tma_guarded_estimated,tma_unguarded_estimated true
    assert_status not-supported tma_dtlb_load
    assert_remark "only sampling gives; tma_dtlb_load_estimated assumes a typical one"
    assert_value 5 tma_dtlb_load_estimated
    assert_value 210 tma_guarded_estimated
    assert_status not-supported tma_unguarded_estimated
    standin_csv spr --tables t --topdown --td-level 4 true
    assert_value 5 tma_dtlb_load_estimated
    assert_value '' tma_dtlb_load
    run standin spr --tables t -M tma_unguarded true
    assert_output --partial "only sampling gives."
    refute_output --partial _estimated
}

@test "with tables too, --topdown says why a machine has none, and runs nothing" {
    table t/mapfile.csv <<<'GenuineIntel-6-CF,v1,emr,core'
    table t/emr/m.json <<<'[{"MetricName": "tma_retiring", "MetricExpr": "topdown\\-retiring / slots", "MetricGroup": "TopdownL1"}]'
    for cause in "the hypervisor hides" "this machine has no PMU"; do
        run -125 standin intel-guest --tables t --topdown touch ran
        assert_output --partial "$cause"
        assert_equal "${#lines[@]}" 2
        assert [ ! -e ran ]
        rm -rf intel-guest/sys/bus/event_source/devices/cpu
    done
}

@test "--get-tables is advised only where the maker's tables are missing" {
    intel_tree
    for request in "--td-level 5" "-M tma_l9_bound" "-e cpu/l2_rqsts.missx/"; do
        read -ra words <<<"$request"
        XDG_DATA_HOME=$PWD/none XDG_DATA_DIRS=$PWD/none run -125 standin spr "${words[@]}" true
        assert_output --partial "xstat --get-tables"
        run -125 standin spr --tables t "${words[@]}" true
        refute_output --partial "--get-tables"
    done
    run -125 standin spr --tables t --td-level 5 true
    assert_output --partial "the tables go no deeper than level 4"
}

@test "Intel's suffixes become terms and modifiers, and an unknown one gives no value" {
    intel_tree
    run standin spr --tables t --explain -M tma_suffixed
    assert_line --regexp 'E1.* config=0x2840001 '
    assert_line --regexp 'E2.* config=0x3002 exclude_user=1'
    assert_line --regexp 'E3:u .* config=0x3 exclude_kernel=1'
    standin_csv spr --tables t -M tma_strange true
    assert_status not-supported tma_strange
    run standin spr --tables t --format=json -M tma_atom_style true
    assert_output --partial '"alarm": "good"'
}

@test "with SMT, a task is not given the cycles of its whole core" {
    intel_tree
    tell renamed-units 'rate cpu 0x3c 1000' 'rate cpu 0x20003c 1400' 'rate cpu 0x3d 60' 'rate cpu 0x3e 100'
    standin_csv renamed-units --tables t -M tma_core_clocks true
    assert_value 800 tma_core_clocks # 600 cycles alone, and half of the 400 that it shared
    run standin renamed-units --tables t --explain -a -M tma_core_clocks
    assert_line --regexp 'THREAD_ANY .* config=0x20003c'
}

@test "a hybrid model's tables serve its big cores, also where it has no others" {
    intel_tree
    run standin hybrid --tables t --explain -M tma_l1_bound
    assert_line --regexp 'E5.* type=4 config=0x5 '
    refute_output --partial type=10
    encodes big-cores-only E1 'type=4 config=0x1 '
    refute_output --partial 0x99
}

@test "fixed and free-running counters, and units that drivers name otherwise" {
    table t/e.json <<'END'
{"Events": [
 {"EventName": "TOPDOWN_RETIRING.ALL", "EventCode": "0x00", "UMask": "0x07", "Counter": "Fixed counter 6"},
 {"EventName": "TOPDOWN_FE_BOUND.ALL", "UMask": "0x06"}, {"EventName": "TOPDOWN_BAD_SPECULATION.ALL", "UMask": "0x05"},
 {"EventName": "INST_RETIRED.ANY", "EventCode": "0xA", "Counter": "Fixed counter 1"},
 {"EventName": "TOPDOWN.SLOTS", "EventCode": "0x00", "UMask": "0x04", "Counter": "Fixed counter 3", "CounterType": "FIXED"},
 {"EventName": "UNC_U_CLOCKTICKS", "Unit": "UBOX", "EventCode": "0x00", "UMask": "0x01", "Counter": "FIXED"},
 {"EventName": "UNC_CLOCK.SOCKET", "Unit": "NCU", "UMask": "0x01", "CounterType": "FIXED"},
 {"EventName": "UNC_MDF", "Unit": "MDF", "EventCode": "1"}, {"EventName": "UNC_HAC", "Unit": "HAC_CBO", "EventCode": "2"},
 {"EventName": "UNC_IIO_CLOCKTICKS_FREERUN", "Unit": "IIO", "CounterType": "FREERUN"},
 {"EventName": "UNC_IIO_BANDWIDTH_IN.PART3_FREERUN", "Unit": "IIO", "CounterType": "FREERUN"},
 {"EventName": "UNC_MC1_WRCAS_COUNT_FREERUN", "Unit": "iMC", "CounterType": "FREERUN"},
 {"EventName": "UNC_NEW_FREERUN", "Unit": "IIO", "EventCode": "3", "CounterType": "FREERUN"}]}
END
    for expected in TOPDOWN_RETIRING.ALL=4:2c2 TOPDOWN_FE_BOUND.ALL=4:19c TOPDOWN_BAD_SPECULATION.ALL=4:73 INST_RETIRED.ANY=4:c0 \
        TOPDOWN.SLOTS=4:400 UNC_U_CLOCKTICKS=20:ff UNC_MDF=22:1 UNC_HAC=23:2 UNC_CLOCK.SOCKET=24:ff UNC_IIO_CLOCKTICKS_FREERUN=25:10ff \
        UNC_IIO_BANDWIDTH_IN.PART3_FREERUN=25:23ff UNC_MC1_WRCAS_COUNT_FREERUN=27:30ff; do
        code=${expected#*=}
        encodes renamed-units "${expected%=*}" "type=${code%:*} config=0x${code#*:}( |\$)"
    done
    encodes renamed-units UNC_NEW_FREERUN "does not say how to program"
}

@test "an entry may be both an event and a metric" {
    table t/mapfile.csv <<<'GenuineIntel-6-55,v1,skx,core'
    table t/skx/uncore-memory.json <<<'[{"EventName": "UNC_PPD", "EventCode": "0x85", "Unit": "iMC", "MetricName": "ppd", "MetricExpr": "UNC_PPD / 2"}]'
    encodes renamed-units unc_ppd 'type=21 config=0x85'
    run standin renamed-units --tables t --explain -a -M ppd
    assert_line --regexp 'type=21 config=0x85'
}

@test "on Arm an id covers its own revision and the later ones" {
    table t/m.json <<<'[{"MetricName": "m", "MetricExpr": "strcmp_cpuid_str(0x410fd493) * 10 + strcmp_cpuid_str(0x410fd490) + strcmp_cpuid_str(0x410fd4f0) * 100"}]'
    for expected in r0p0=1 r0p3=11 r1p0=11; do
        standin_csv "n2-${expected%=*}" --tables t -M m true
        assert_value "${expected#*=}" m
    done
}

@test "each Arm core type has its own table" {
    table t/arch/arm64/mapfile.csv <<<$'0x00000000410fd050,v1,a55,core\n0x00000000410fd0b0,v1,a76,core'
    table t/arch/arm64/a55/e.json <<<'[{"EventName": "OWN", "EventCode": "0xe1"}, {"EventName": "BOTH", "EventCode": "1"}]'
    table t/arch/arm64/a76/e.json <<<'[{"EventName": "BOTH", "EventCode": "2"}, {"MetricName": "m", "MetricExpr": "BOTH"}]'
    encodes a55-a76 own 'type=8 config=0xe1'
    refute_output --partial type=9
    encodes a55-a76 both 'type=8 config=0x1 '
    assert_line --regexp 'type=9 config=0x2 '
    run standin a55-a76 --tables t --explain -M m
    assert_line --regexp 'type=9 config=0x2 '
    refute_output --partial type=8
    encodes a55-a76-one-pmu own "unknown event"
}

@test "Arm's own events and telemetry, by revision, in the data folder" {
    t=data/xstat/tables/arm
    table $t/cpus.json <<<'{"cpus": [{"name": "Neoverse N1", "cpuid": "0x41d0c"}, {"name": "Neoverse N2", "cpuid": "0x41d49"}]}'
    table $t/pmu/neoverse-n2.json <<<'{"cpu": "Neoverse N2", "events": [{"code": 7}, {"code": 22, "name": "L2D_CACHE"}]}'
    for revision in 2 3; do
        table $t/data/pmu/cpu/neoverse/n2-$revision.json <<END
{"product_configuration": {"implementer": "0x41", "part_num": "0xd49", "major_revision": "0", "minor_revision": "$revision"},
 "events": {"STALL": {"code": "0x0001"}},
 "metrics": {"backend_bound": {"formula": "STALL / CPU_CYCLES * $revision", "units": "percent of slots"},
             "backend_mem_bound": {"formula": "7", "units": "percent of cycles"}, "other": {"formula": "9", "units": "MPKI"}},
 "groups": {"metrics": {"Mix": {"metrics": ["other"]}}},
 "methodologies": {"topdown_methodology": {"decision_tree": {"root_nodes": ["backend_bound"],
     "metrics": [{"name": "backend_bound", "next_items": ["backend_mem_bound", "Mix"]}]}}}}
END
    done
    export XDG_DATA_HOME=$PWD/data
    for expected in r0p0=20 r0p3=30 r1p0=30; do
        tell "n2-${expected%=*}" 'rate armv8_pmuv3_0 0x1 1000' 'rate armv8_pmuv3_0 0x11 100' 'rate armv8_pmuv3_0 0x16 5'
        standin_csv "n2-${expected%=*}" --topdown --td-level 2 -M Mix -e l2d_cache true
        assert_value "${expected#*=}" backend_bound unit=%
        assert_equal "$(value backend_mem_bound) $(value other) $(value l2d_cache)" "7 9 5"
    done
}

@test "s390 and RISC-V have ids, and so tables" {
    table t/linux/arch/s390/mapfile.csv <<<$'^IBM.393[12].*$,3,z16,core\n^IBM.856[12].*3\\.6.[[:xdigit:]]+$,3,z15,core'
    table t/linux/arch/s390/z15/e.json <<<'[{"EventName": "E", "EventCode": "128", "Unit": "CPU-M-CF"}]'
    table t/linux/arch/riscv/mapfile.csv <<<'0x489-0x8000000000000007-0x[[:xdigit:]]+,v1,u74,core'
    table t/linux/arch/riscv/firmware.json <<<'[{"EventName": "FW", "ConfigCode": "0x8000000000000001"}]'
    table t/linux/arch/riscv/u74/e.json <<<'[{"EventName": "E", "EventCode": "0x200"}, {"ArchStdEvent": "FW"}]'
    encodes z15 E 'type=8 config=0x80'
    encodes sifive E,FW 'type=4 config=0x200'
    assert_line --regexp 'config=0x8000000000000001'
    encodes z15 F "unknown event"
    rm -r t/linux/arch/s390
    encodes z15 E "whose id is 'IBM,8561,701,T01,3.6,002f'"
}

@test "POWER's chip=? gives a metric for each chip" {
    table t/m.json <<<'[{"MetricName": "pau", "MetricExpr": "hv_24x7@PM_PAU_CYC\\,chip\\=?@"}]'
    run standin power-chips --tables t --explain -a -M pau
    assert_equal "$(grep -o 'config=0x8[0-9]*' <<<"$output" | xargs)" "config=0x800000001 config=0x800010001 config=0x800020001 config=0x800030001"
    assert_line --partial 'metric pau_3 '
}

@test "a damaged file of a vendor's is reported with its place, wherever the damage is" {
    intel_tree
    truncate -s -1 t/X/events/core.json
    run -125 standin spr --tables t -e E1 true
    assert_output --regexp 'core.json:1:[0-9]+: not valid JSON'
    table t/X/events/core.json <<<'{"Events": [{"EventName": "E0"}, {"EventName": "E1", "UMask": "many"}]}'
    run -125 standin spr --tables t -e E1 true
    assert_output --partial 'core.json, entry 2: the UMask of E1 is not a number'
}
