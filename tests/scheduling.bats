#!/usr/bin/env bats
# Encoding, grouping and aggregation on the stand-in kernel. There an event counts 1000 * (config + 1) unless
# told otherwise, user space has 3/4 of that, and CPU n counts n + 1 times as much.
RUNS_ANYWHERE=1
# shellcheck source=tests/helper.bash
source "$BATS_TEST_DIRNAME/helper.bash"

# Says "same" or "different" of the groups that two events have in the plan, or "missing".
groups_of() {
    awk -v a="$1" -v b="$2" '/^group/ { group = $2 } { groups[$1] = groups[$1] " " group }
        END { if (!(a in groups && b in groups)) print "missing"; else print groups[a] == groups[b] ? "same" : "different" }' <<<"$output"
}

@test "terms fill their fields, split ranges and config3 included; typed terms override an alias" {
    run standin zen4 --explain -e cpu/event=0x1a0,umask=0x1e/k,cpu/r0x1a8/
    assert_line --regexp 'type=4 config=0x100001ea0 exclude_user=1 exclude_hv=1 exclude_guest=1$'
    assert_line --regexp 'type=4 config=0x1a8 '
    run standin spr --explain -e "cpu/ldlat=30,mem-loads,inv,name='a,b'/,percpu/wide=0xff/,power/asks,event=9/,cpu/event=cpu-cycles/"
    assert_line --regexp '^  a,b +type=4 config=0x8001cd config1=0x1e '
    assert_line --regexp 'type=12 config=0x0 config3=0xff0$'
    assert_line --regexp 'type=11 config=0x9$'
    assert_line --regexp 'type=4 config=0x3c '
}

@test "a bad term gets its range or the nearest name" {
    run -125 standin spr --explain -e cpu/event=0x100/
    assert_line --index 0 --partial "from 0 to 255"
    assert_line --index 2 '              ^'
    run -125 standin spr --explain -e cpu/umsk=1/
    assert_output --partial "did you mean 'umask'"
    run -125 standin spr --explain -e power/asks/
    assert_output --partial "needs the term 'event'"
    run -125 standin spr --explain -e cpu/cmask/
    assert_output --partial "needs a value"
}

@test "uncore instances are merged, on their cpumask; --no-merge keeps them apart" {
    tell spr 'rate uncore_imc_0 0xcf05 10' 'rate uncore_imc_1 0xcf05 100'
    standin_csv spr -e 'cas_count_read,imc/cas_count_read/,uncore_im*/event=5,umask=0xcf/' true
    assert_value 440 cas_count_read
    assert_value 440 imc/cas_count_read/
    assert_value 440 'uncore_im*/event=5,umask=0xcf/'
    run standin spr --no-merge -x, -C 0 -e cas_count_read true
    assert_output --regexp '^CPU0,10,,cas_count_read \[uncore_imc_0\],.*CPU0,100,,cas_count_read \[uncore_imc_1\],'
}

@test "an alias's scale, unit, per-pkg and snapshot are honoured" {
    standin_csv spr -a --warmup 1 -e power/energy-pkg/,percpu/heat/,power/level/ true
    assert_near "3000 * (1 + 3) / 1024" "$(value power/energy-pkg/ unit=Joules)" 0.0001
    assert_value $((2000 * (1 + 3))) percpu/heat/
    # A level is the third reading itself, not its difference from the second.
    assert_value $((3 * 4000 * (1 + 3))) power/level/
}

@test "aggregation follows sockets, SMT, gaps and offline CPUs" {
    # CPUs 0-4, 6 and 7 are online: 0, 1 and 4 are in socket 0; 0 and 4 share a core.
    standin_csv spr -a --per-socket -e cycles,instructions true
    assert_value "8000 22000" cycles
    assert_value "2 2" ipc
    standin_csv spr -a --per-core -e cycles true
    assert_equal "$(cell scope cycles | xargs)" "S0-D0-C0 S0-D0-C8 S1-D0-C0 S1-D0-C8"
    assert_value "6000 2000 10000 12000" cycles
    while read -r option expected; do
        run standin spr -a -x, "$option" -e cycles true
        assert_equal "$(cut -d, -f1-3 <<<"$output" | xargs)" "$expected"
    done <<'END'
--per-die S0-D0,3,8000 S1-D0,4,22000
--per-node N0,3,8000 N1,4,22000
--per-cache S0-D0-L3-ID0,3,8000 S1-D0-L3-ID2,4,22000
--per-cache=L1 S0-D0-L1-ID0,2,6000 S0-D0-L1-ID1,1,2000 S1-D0-L1-ID2,2,10000 S1-D0-L1-ID3,2,12000
--per-cluster S0-D0-CLS0,2,6000 S0-D0-CLS2,1,2000 S1-D0-CLS0,2,10000 S1-D0-CLS2,2,12000
END
    standin_csv spr -C 0,1,4 -A -e cycles/percore/ true
    assert_value 6000 cycles/percore/ scope=S0-D0-C0
    standin_csv spr -C 0,1,4 -A --percore-show-thread -e cycles/percore/ true
    assert_value "6000 2000 6000" cycles/percore/
}

@test "multiplexed counts are scaled, and say so" {
    standin_csv zen4 -e r1,r1,r1,r1,r1,r1,r1,r2 true
    assert_value 3000 r2 status=scaled running_percent=75
    standin_csv zen4 --no-scale -e r1,r1,r1,r1,r1,r1,r1,r2 true
    assert_value 2250 r2
    run standin zen4 -e r1,r1,r1,r1,r1,r1,r1,r2 true
    assert_line --regexp '3000 +r2 +\(75\.00%\)$'
}

@test "time on another core type is not scaled up, but multiplexing on top of it is" {
    tell hybrid 'rate cpu_core 0x1 80000000' 'rate cpu_atom 0x1 80000000'
    standin_csv hybrid -e instructions,cycles true
    assert_value "80000000 20000000 60000000" instructions status=counted
    assert_value 80000 ipc scope=cpu_atom
    standin_csv hybrid -e instructions,r1,r1,r1,r1,r1,r1,r1 true
    assert_value 60000000 instructions scope=cpu_atom status=scaled running_percent=50
    assert_value 20000000 instructions scope=cpu_core status=counted
}

@test "core types in perf's layouts, --hybrid-merge and --cputype" {
    run standin hybrid -x, -e cycles:u true
    assert_output --regexp '^188,,cpu_core/cycles/u,.*563,,cpu_atom/cycles/u,'
    run standin hybrid -x, --hybrid-merge -e cycles true
    assert_output '1000,,cycles,1000000000,100.00,,'
    run standin hybrid -x, --cputype atom -e cycles true
    assert_output '750,,cpu_atom/cycles/,750000000,100.00,,'
    run standin hybrid -e cycles true
    assert_output --regexp '1000 +cycles.*250 +cpu_core \(25\.0%\).*750 +cpu_atom \(75\.0%\)'
}

@test "system-wide, a group opens only on the CPUs common to its members" {
    standin_csv hybrid -a -A -e '{cs,cpu_atom/instructions/}' true
    assert_equal "$(cell scope cs | xargs)" "CPU2 CPU3 CPU4 CPU5"
}

@test "no metric pairs events across core types" {
    standin_csv hybrid -e cpu_core/cycles/,cpu_atom/instructions/,task-clock true
    assert_value '' ipc
    assert_value '' ghz
}

@test "a metric's events share a group without being asked" {
    run standin zen4 --explain -e cycles,branches,r1,instructions,branch-misses,cycles:k
    assert_equal "$(groups_of instructions cycles)" same
    assert_equal "$(groups_of branches branch-misses)" same
    assert_equal "$(groups_of cycles:k cycles)" different
    assert_output --partial "the events of ipc must cover the same time"
}

@test "events that took turns in different groups give no ratio" {
    standin_csv zen4 -e '{cycles,r1,r1,r1},{instructions,r1,r1,r1}' true
    assert_status scaled instructions
    assert_value '' ipc
}

@test "HiSilicon's related events are grouped and divided; other filters are unrelated" {
    tell hisilicon 'rate hisi_pcie0_core1 0x804 640' 'rate hisi_pcie0_core1 0x10804 10' 'rate hisi_pcie0_core1 0x210 900' 'rate hisi_pcie0_core1 0x10210 3'
    pmu=hisi_pcie0_core1
    standin_csv hisilicon -e $pmu/event=0x804,port=1/ -e $pmu/rx_mrd_cnt,port=2/ -e $pmu/event=0x10804,port=1/ -e $pmu/rx_mrd_latency,port=2/ true
    assert_value 64 pcie_bandwidth
    assert_value 300 pcie_latency
    run standin hisilicon --explain -e $pmu/event=0x804,port=1/ -e $pmu/event=0x10804,port=1/ -e $pmu/event=0x10804,port=2/
    assert_equal "$(groups_of $pmu/event=0x804,port=1/ $pmu/event=0x10804,port=1/)" same
    assert_equal "$(groups_of $pmu/event=0x804,port=1/ $pmu/event=0x10804,port=2/)" different
    assert_line --partial "every task on CPUs 2"
    refute_output --regexp 'exclude_[a-z]+=1'
}

@test "slots leads the top-down events, wherever or whether it was typed" {
    standin_csv spr -e topdown-retiring,slots -e '{topdown-be-bound,cycles}' true
    assert_status counted topdown-retiring
    assert_status counted topdown-be-bound
}

@test "a weak group splits; a strict one says how many fit; one that never ran is explained" {
    standin_csv zen4 -e '{r1,r2,r3,r4,r5,r6,r7,r8}:W' true
    assert_value 9000 r8
    standin_csv zen4 -e '{r1,r2,r3,r4,r5,r6,r7,r8},cs' true
    assert_status not-counted r1
    assert_remark "Only 6 of its 8 events fit"
    tell zen4 'watchdog cpu 1'
    echo 1 >zen4/proc/sys/kernel/nmi_watchdog
    standin_csv zen4 -e '{r1,r2,r3,r4,r5,r6},cs' true
    assert_status not-counted r6
    assert_remark "the NMI watchdog holds a counter"
}

@test "--no-multiplex takes as few passes as the counters allow, with each metric in one" {
    standin_csv zen4 --no-multiplex -e cycles,r1,r2,r3,r4,r5,r6,r7,r8,branches,instructions,branch-misses sh -c 'echo >>passes'
    assert_equal "$(wc -l <passes)" 2
    refute_output --partial scaled
    assert_value 2 ipc
    assert_value 9000 r8
}

@test "when only counting, precision is dropped with a note" {
    standin_csv zen4 -e cycles:pp true
    assert_value 1000 cycles:pp
    assert_remark "without its precision"
}

@test "on AMD the ladder is 3, then 2, without exclude_guest" {
    run standin zen4 -v --profile work loop 1000000
    assert_equal "$(grep 'for sampling' <<<"$output" | grep -o 'exclude_guest=. precise_ip=.' | xargs)" \
        "exclude_guest=0 precise_ip=3 exclude_guest=0 precise_ip=2"
    assert_output --partial "precision 2 of 3"
    run standin zen4 --profile -e cycles:p true
    assert_output --partial "precision 1 of 3"
    run standin zen4 -v --profile -e instructions:P true
    assert_line --regexp 'for sampling.*exclude_guest=1 precise_ip=0.*ok'
    run standin spr -v --profile true
    assert_line --regexp 'for sampling.*exclude_guest=1 precise_ip=3.*ok'
}

@test "on AMD a typed filter is never dropped for precision" {
    run standin zen4 -v --profile -e cycles:Pu true
    assert_line --regexp 'for sampling.*exclude_kernel=1 .*precise_ip=0.*ok'
    assert_output --partial "lacks swfilt"
    run -125 standin zen4 --profile -e cycles:ppu true
    assert_output --partial "cannot tell user from kernel"
    run standin zen5 -v --profile -e cycles:ppu true
    assert_line --regexp 'for sampling.*config2=0x1 .*exclude_kernel=1 .*precise_ip=2.*ok'
    run -125 standin zen5 --profile -e cycles:ppH true
    assert_output --partial "cannot filter by host"
}

@test "a load-latency event's profile has a latency column" {
    run standin spr --profile -e mem-loads work loop 200000000
    assert_line --regexp 'share +samples +latency +context'
}
