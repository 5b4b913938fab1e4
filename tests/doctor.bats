#!/usr/bin/env bats
# --doctor's checks of the counters, and its dump. The loop has 6,000,000 instructions and 1,500,000 branches, and the
# stand-in gives user space three quarters of a rate.
RUNS_ANYWHERE=1
# shellcheck source=tests/helper.bash
source "$BATS_TEST_DIRNAME/helper.bash"

# honest MACHINE PMU LINE...: the PMU counts the loop right, unless the lines say otherwise.
honest() {
    tell "$1" "${@:3}" "rate $2 0x1 8000000" "rate $2 0x4 2000000" "share $2 1"
}

@test "an honest PMU passes" {
    honest spr cpu
    run -0 standin spr --doctor
    assert_line --regexp '^  ok +hardware events +cpu: 8 counters can count at once'
    assert_line --regexp '^  ok +instructions +right: 6000000 for a loop of 6000000$'
    assert_line --regexp '^  ok +branches +right: 1500000 for a loop of 1500000$'
    assert_line --regexp '^  ok +user \+ kernel +right: 6000000 \+ 2000000 instructions, and 8000000 in all$'
    refute_output --partial BAD
}

@test "wrong instructions and branches are each told, and blame no counter" {
    honest spr cpu 'rate cpu 0x1 8400000' 'rate cpu 0x4 0'
    run -0 standin spr --doctor
    assert_line --regexp '^  BAD +instructions +wrong: 6300000 for a loop of 6000000 \(\+5\.0%\).*--simulate'
    assert_line --regexp '^  BAD +branches +wrong: 0 for a loop of 1500000 \(-100\.0%\)'
    assert_line --regexp '^  ok +hardware events +cpu: 8 counters'
}

@test "user and kernel that do not add up are told" {
    honest spr cpu 'kernel cpu 0.5'
    run -0 standin spr --doctor
    assert_line --regexp '^  BAD +user \+ kernel +wrong: 6000000 \+ 1000000 instructions, but 8000000 in all'
    assert_line --regexp '^  ok +instructions'
}

@test "counters that are offered but dead or held do not count as fitting" {
    honest spr cpu 'working cpu 2'
    run -0 standin spr --doctor
    assert_line --regexp '^  BAD +hardware events +cpu: the kernel runs 8 counters at once, but only 2 of them count right'
    assert_line --regexp '^  note +user \+ kernel +not checked'
    honest zen4 cpu 'watchdog cpu 1'
    run -0 standin zen4 --doctor
    assert_line --regexp '^  ok +hardware events +cpu: 5 counters .*never runs it'
}

@test "a count that was multiplexed is not judged" {
    honest spr cpu 'share cpu 0.5'
    run -0 standin spr --doctor
    assert_line --regexp '^  note +hardware events +cpu: something else keeps taking the counters'
    refute_output --regexp 'right|wrong'
}

@test "each core type is checked by itself" {
    honest hybrid cpu_core
    honest hybrid cpu_atom 'rate cpu_atom 0x1 4000000'
    run -0 standin hybrid --doctor
    assert_output --regexp 'cpu_core on CPUs 0-1: 8 counters.*right: 6000000 .*cpu_atom on CPUs 2-5: 4 counters.*wrong: 3000000 '
}

@test "this kernel is not asked about another machine's counters" {
    make_machine spr
    run -0 xstat --sysroot spr --doctor
    assert_line --regexp '^ +hardware events +cpu$'
    refute_output --regexp 'right|wrong|checked'
}

# bats test_tags=slow
@test "on every architecture a turn of the loop is four instructions" {
    command -v qemu-riscv64 >/dev/null && command -v ld.lld >/dev/null || skip "needs qemu-user and lld"
    # The emulator logs each instruction, until the trap.
    cat >start.c <<'END'
#include "doctor/known_loop.c"
void _start(void) { known_loop_run(TURNS); __builtin_trap(); }
END
    ulimit -c 0
    for architecture in x86_64 aarch64 powerpc64le riscv64 s390x; do
        qemu=qemu-${architecture/powerpc/ppc} linker=lld
        [[ $architecture != s390x ]] || linker=$(command -v s390x-linux-gnu-ld) || continue
        one_by_one=-singlestep
        ! "$qemu" -h | grep -q one-insn-per-tb || one_by_one=-one-insn-per-tb
        for turns in 100 1100; do
            clang "--target=$architecture-linux-gnu" -O1 -ffreestanding -nostdlib -static "-fuse-ld=$linker" -mno-relax \
                -Wno-unused-command-line-argument "-I$TOP/src" "-DTURNS=$turns" start.c -o loop
            run "$qemu" "$one_by_one" -d exec,nochain -D "$turns.log" ./loop
        done
        assert_equal "$architecture $(($(grep -c ^Trace 1100.log) - $(grep -c ^Trace 100.log)))" "$architecture 4000"
    done
}

@test "a dump gives the same --list, --explain and counts as its machine" {
    for machine in spr hybrid zen5 hisilicon; do
        make_machine "$machine"
        xstat --sysroot "$machine" --doctor --dump "dumps/$machine"
        for call in --list '--explain -dd' '--explain -a --topdown'; do
            # shellcheck disable=SC2086
            assert_equal "$(xstat --sysroot "dumps/$machine" $call 2>&1)" "$(xstat --sysroot "$machine" $call 2>&1)"
        done
        cp "$machine/standin" "dumps/$machine"
        for unit in core cluster cache die socket node; do
            assert_equal "$(standin_counts "dumps/$machine" "--per-$unit")" "$(standin_counts "$machine" "--per-$unit")"
        done
    done
}

standin_counts() {
    STANDIN=$1 "$(dirname "$XSTAT")/tests/xstat-standin" --sysroot "$1" -x, -a "$2" -e instructions true 2>&1 | cut -d, -f1-5
}

@test "a dump of this machine gives its --list and --explain, and names no one" {
    run -0 xstat --doctor --dump dump
    assert_line --regexp '^  ok +written +dump'
    # Notes, which start with a space, tell what the kernel answered. Users' probes are left out.
    explain() { xstat "$@" --explain -a -e cs,faults:u,msr/tsc/ 2>&1 | grep -v '^ [A-Z]\|^$'; }
    list() { xstat "$@" --list --format=tsv 2>/dev/null | grep -vP '\t(tracepoint|libpfm4)\t'; }
    assert_equal "$(explain --sysroot dump)" "$(explain)"
    assert_equal "$(list --sysroot dump)" "$(list)"
    assert_equal "$(xstat --sysroot dump --list 'sched:*' 2>/dev/null)" "$(xstat --list 'sched:*' 2>/dev/null)"
    assert_equal "$(find dump ! -type f ! -type d -o -name hostname -o -name cmdline -o -name mounts -o -name ppin)" ""
}

@test "a dump holds nothing personal" {
    make_machine spr
    put() { mkdir -p "spr/${1%/*}" && printf '%b\n' "$2" >>"spr/$1"; }
    put proc/cpuinfo 'Serial\t\t: SECRET\nHardware\t: SECRET\nprocessor 0: version = 00,  identification = SECRET'
    put proc/sysinfo 'Type:  3931\nSequence Code: SECRET\nLPAR Name: SECRET\nVM00 Name: SECRET'
    put sys/class/hwmon/hwmon0/name hid_SECRET_battery
    put proc/sys/kernel/osrelease 6.12.3-SECRET
    for file in proc/{cmdline,mounts,sys/kernel/hostname} sys/fs/cgroup/SECRET/cgroup.procs \
        sys/devices/system/cpu/cpu0/topology/ppin sys/bus/event_source/devices/cpu/device/serial; do
        put "$file" SECRET
    done
    put sys/kernel/tracing/dynamic_events 'p:probe_SECRET/main /home/SECRET/a.out:0x10'
    for event in sched/sched_switch probe_SECRET/main user_events/SECRET; do
        put "sys/kernel/tracing/events/$event/id" 7
    done
    xstat --sysroot spr --doctor --dump dump
    run -1 grep -r SECRET dump
    assert_equal "$(find dump -name '*SECRET*')" ""
    assert_equal "$(cat dump/proc/sys/kernel/osrelease dump/proc/sysinfo dump/sys/kernel/tracing/events/sched/*/id | xargs)" "6.12.3 Type: 3931 7"
}

@test "a dump keeps libpfm4's names" {
    [[ $(uname -m) == x86_64 ]] || skip "libpfm4 has only the host architecture's tables"
    make_machine spr
    LIBPFM_FORCE_PMU=skl xstat --sysroot spr --doctor --dump dump
    run -0 xstat --sysroot dump --explain -e L2_RQSTS:MISS
    assert_output --partial config=0x3f24 # from Intel's manual
}

@test "a dump goes only into a new or empty folder" {
    mkdir used && touch used/mine file
    run -125 xstat --doctor --dump used
    assert_output --partial "used is not empty"
    assert_equal "$(ls used)" mine
    run -125 xstat --doctor --dump file
    assert_output --partial "Not a directory"
    run -125 xstat --doctor --dump ''
    refused "--dump goes with --doctor" --dump new
}
