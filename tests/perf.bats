#!/usr/bin/env bats
# What a recent perf takes, and standing in for it.
load helper

DEVICES=sys/bus/event_source/devices

# sensors DEVICE CHIP FILE=TEXT...: adds a chip to the stand-in machine spr.
sensors() {
    local folder=spr/sys/class/hwmon/$1 entry
    make_machine spr
    mkdir -p "$folder"
    for entry in "name=$2" "${@:3}"; do
        echo "${entry#*=}" >"$folder/${entry%%=*}"
    done
}

# In a second, APERF counts 4,000 and cycles 3,000, with 7 interrupts.
machine_with_smi() {
    tell spr "rate msr 0x1 4000" "rate msr 0x4 7" "rate cpu 0 3000"
    echo event=0x01 >spr/$DEVICES/msr/events/aperf
    echo event=0x04 >spr/$DEVICES/msr/events/smi
    FREEZE=spr/$DEVICES/cpu/freeze_on_smi
    echo 0 >"$FREEZE"
}

# Puts a link named perf first on the PATH, and after it a "real" perf that prints its arguments.
link_as_perf() {
    mkdir link real
    ln -s "$XSTAT" link/perf
    printf '%s\n' '#!/bin/sh' 'printf "[%s]" "$@"; exit 7' >real/perf
    chmod +x real/perf
    PATH=$PWD/link:$PWD/real:$PATH
}

@test "cpu= counts a task only while it is on those CPUs, and scales nothing up" {
    taskset -c 0,1 true && (($(nproc) > 1)) || skip "needs CPUs 0 and 1"
    run --separate-stderr taskset -c 0 xstat --format=csv -e 'faults/cpu=0,name=here/,faults/cpu=1,name=there/' \
        -e 'faults/cpu=0,cpu=1,name=both/,faults' work faults 1000
    assert_value "$(value faults)" here
    assert_value "$(value faults)" both
    assert_value 0 there
    assert_status counted there
    needs_root
    run --separate-stderr taskset -c 0 xstat --format=csv -e "$GETPPID/cpu=1,name=second/" \
        sh -c 'work syscalls 100; taskset -c 1 work syscalls 30'
    assert_value 30 second
    assert_status counted second
}

@test "cpu= takes numbers, ranges and PMUs, and splits a group" {
    # CPU n counts n + 1 times the rate of 1,000.
    standin_csv hybrid -a -e '{cycles/cpu=0,cpu=2,name=two/,cycles/cpu=3-5,name=range/},cycles/cpu=cpu_core,name=big/' true
    assert_value 4000 two scope=all
    assert_value 15000 range
    assert_value 3000 big
    standin_csv hybrid -C 1-2 -A -e 'cs/cpu=cpu_atom,name=small/' true
    assert_cells scope CPU2 small
    standin_csv hybrid -C 1 -e 'cs/cpu=0,name=none/,cs' true
    assert_status not-counted none
    assert_remark "Its cpu= names none of the chosen CPUs"
    standin_csv spr -a -e 'power/energy-pkg,cpu=2,name=second/' --per-socket true
    assert_cells scope S1 second
}

@test "cpu= on hardware is scaled for multiplexing, and not for the time on other CPUs" {
    # The task is on CPU 2 for 0.75 / 4 of a second, where an event counts 3,000 a second.
    tell hybrid "rate cpu_atom 0x1 16000"
    standin_csv hybrid -e 'cpu_atom/event=1,cpu=2,name=alone/' true
    assert_value 9000 alone
    assert_status counted alone
    standin_csv hybrid -e "cpu_atom/event=1,cpu=2,name=shared/$(printf ',cpu_atom/event=%d,cpu=2/' {2..8})" true
    assert_value 9000 shared
    assert_cells running_percent 50 shared
}

@test "events with different CPUs make no ratio, and a formula tells them apart" {
    standin_csv spr -a -e 'cycles/cpu=0/,instructions/cpu=1/' true
    refute_output --partial ipc
    standin_csv spr -a -e 'cycles/cpu=1/,instructions/cpu=1/' true
    assert_value 2 ipc
    standin_csv spr -a --metric 'share=cycles@cpu\=3@ / cycles@cpu\=0@' true
    assert_value 4 share
}

@test "cpu= is refused where it cannot hold" {
    refused "is not online" -e cs/cpu=8000/
    refused "needs a value" -e cs/cpu/
    refused "neither a CPU nor a PMU" -e cs/cpu=big/
    refused "cpu=3-1" -e cs/cpu=3-1/
    refused "takes no cpu=" -e duration_time/cpu=0/
    refused "does not go with --simulate" --simulate -e instructions/cpu=0/
    refused "event of --profile" --profile -e cpu-clock/cpu=0/
    run -125 standin hybrid -e cpu_core/cycles,cpu=4/ true
    assert_output --partial "the PMU cpu_core has CPUs 0-1"
    csv -e 'task-clock/cpu=0,name=share/u,cs' true
    assert_status not-supported share
}

@test "resource usage does not stand in for an event with cpu=" {
    needs_nobody
    run --separate-stderr nobody xstat --format=csv -e 'cs/cpu=0,name=some/,cs' true
    assert_status denied some
    assert_status counted cs
}

@test "tool events give the machine's facts" {
    standin_csv spr -e num_cpus,num_cpus_online,tool/num_cores/,num_dies,NUM_PACKAGES,'tool/smt_on,name=smt/' \
        -e system_tsc_freq,has_pmem,core_wide,target_cpu,tool/slots/,tool/duration_time/ true
    for expected in num_cpus=8 num_cpus_online=7 tool/num_cores/=4 num_dies=2 NUM_PACKAGES=2 smt=1 \
        system_tsc_freq=2000000000 has_pmem=0 core_wide=0 target_cpu=0; do
        assert_value "${expected#*=}" "${expected%=*}"
    done
    assert_status not-supported tool/slots/
    assert_value "$(value duration_time)" tool/duration_time/
    standin_csv hisilicon -e tool/slots/ true
    assert_value 8 tool/slots/
    refused "no tool event 'cycles'" -e tool/cycles/
    refused "did you mean 'num_cpus'" -e num_cpu
}

@test "a fact is not summed over CPUs, runs or intervals, and serves every unit's formula" {
    standin_csv spr -a -r 3 -e num_cpus,core_wide,target_cpu true
    assert_value 8 num_cpus
    assert_value 1 core_wide
    assert_value 1 target_cpu
    standin_csv spr -a -I 10 --interval-count 2 -e num_cpus
    assert_value "8 8" num_cpus
    standin_csv spr -C 0,1 -A --metric 'part=cycles / num_cpus' true
    assert_value "125 250" part
}

@test "sensors have perf's names and the kernel's units, and are never summed" {
    sensors hwmon0 coretemp temp1_input=40500 "temp1_label=Package id 0" temp2_input=39000 "temp2_label=Core 0"
    sensors hwmon1 coretemp temp1_input=41500 "temp1_label=Package id 1" temp2_input=38000 "temp2_label=Core 0"
    sensors hwmon2 nct6775 in0_input=-12500 fan1_input=1200 power1_input=15000000 curr1_input=250 temp7_max=1
    standin_csv spr -a -e temp_package_id_1,temp_core_0,hwmon0/temp1/,in0,'hwmon_nct6775/fan1,name=fan/',power1,curr1 true
    for expected in temp_package_id_1=41.5 hwmon0/temp_core_0/=39 hwmon1/temp_core_0/=38 hwmon0/temp1/=40.5 in0=-12.5 \
        fan=1200 power1=15 curr1=0.25; do
        assert_value "${expected#*=}" "${expected%=*}"
    done
    assert_cells unit W power1
    run standin spr --list hwmon
    assert_line --partial hwmon_coretemp/temp_package_id_0/
    run -125 standin spr -e hwmon_nct6775/temp7/ true
    assert_output --partial "no sensor hwmon_nct6775/temp7/"
}

@test "a level is read at the end, and energy is what the run used" {
    sensors hwmon0 meter temp1_input=20000 energy1_input=5000000
    chip=spr/sys/class/hwmon/hwmon0
    standin_csv spr -e temp1,energy1 sh -c "echo 30000 >$chip/temp1_input; echo 7500000 >$chip/energy1_input"
    assert_value 30 temp1
    assert_value 2.5 energy1
    standin_csv spr -r 3 -e energy1 sh -c "echo \$((\$(cat $chip/energy1_input) + 1000000)) >$chip/energy1_input"
    assert_value 1 energy1
}

@test "a sensor that fails, reports a fault or goes backwards has no value" {
    sensors hwmon0 meter temp1_input=hot temp2_input=127000 temp2_fault=1 energy1_input=5000000
    standin_csv spr -e temp1,temp2,energy1,cs sh -c "echo 10 >spr/sys/class/hwmon/hwmon0/energy1_input"
    for name in temp1 temp2 energy1; do
        assert_status not-counted $name
    done
    assert_remark "went backwards"
}

@test "--within gives no fact or sensor, and says so" {
    csv --within looping -e num_cpus,faults named loop 10 2
    assert_status not-supported num_cpus
    assert_remark num_cpus
}

@test "--pmu-filter chooses among the PMUs that have an event" {
    tell spr "rate uncore_imc_0 0xcf05 10" "rate uncore_imc_1 0xcf05 1000"
    standin_csv spr -C 0 --pmu-filter uncore_imc_1 -e cas_count_read,imc/cas_count_read/,cycles true
    assert_value 1000 cas_count_read
    assert_value 1000 imc/cas_count_read/
    assert_value 1000 cycles
    standin_csv hybrid --pmu-filter atom -e cycles true
    assert_cells scope cpu_atom cycles
    refused "no PMU 'nothing'" --pmu-filter nothing
}

@test "perf's BPF switches change no count" {
    needs_root
    csv --bpf-counters --bpf-attr-map=/nonexistent -e "$GETPPID:b" work syscalls 100
    assert_value 100 "$GETPPID:b"
}

@test "--smi-cost freezes the counters for the run only" {
    machine_with_smi
    standin_csv spr --smi-cost cp "$FREEZE" during
    assert_value 25 smi_cycles
    assert_value 7 smi_num
    assert_equal "$(<during) $(<"$FREEZE")" "1 0"
    # shellcheck disable=SC2016 # the command's shell expands it
    run -143 standin spr --smi-cost sh -c 'kill $PPID; exec sleep 20'
    assert_equal "$(<"$FREEZE")" 0
    run -127 standin spr --smi-cost no-such-command
    assert_equal "$(<"$FREEZE")" 0
    echo 1 >"$FREEZE"
    standin spr --smi-cost true
    assert_equal "$(<"$FREEZE")" 1
}

@test "--smi-cost is refused where its share would be false" {
    run -125 standin zen4 --smi-cost true
    assert_output --partial "needs freeze_on_smi"
    machine_with_smi
    STANDIN=spr run -125 flock "$FREEZE" "$(dirname "$XSTAT")/tests/xstat-standin" --sysroot spr --smi-cost true
    assert_output --partial "another --smi-cost is running"
}

@test "through a link named perf, stat is xstat's" {
    link_as_perf
    run -3 perf stat -x, -e faults sh -c 'exit 3'
    assert_output --regexp '^[0-9]+,,faults,'
    run perf stat --format=csv -e faults echo record
    assert_line record
    # The probes of toplev and of JMH.
    perf stat --log-fd 3 true 3>log
    grep -q "Performance counter stats for 'true'" log
    perf stat --log-fd 2 --delay 1 --detailed --detailed --detailed echo 1
}

@test "through a link named perf, all else goes to the next perf unchanged" {
    link_as_perf
    for call in "record -g ls" --version "--no-pager stat ls" "stat record ls" "stat -e cs -a rec -o f" "stat report -i f" ""; do
        read -ra words <<<"$call"
        run -7 perf "${words[@]}"
        assert_output "$(printf '[%s]' "${words[@]}")"
    done
    run -7 perf script 'a b' ''
    assert_output '[script][a b][]'
}

@test "the next perf is never xstat again" {
    link_as_perf
    mkdir copy script
    cp "$XSTAT" copy/perf
    printf '%s\n' '#!/bin/sh' "$PWD/link/perf \"\$@\"" >script/perf
    chmod +x script/perf
    ours=$PWD/script:$PWD/link:$PWD/copy:$PWD/link
    run -7 timeout 20 env PATH="$ours:$PWD/real" perf list
    assert_output '[list]'
    run -127 timeout 20 env PATH="$ours" perf list
    assert_output --partial "'perf list' needs the real perf"
    # A command that the real perf runs finds it too.
    printf '%s\n' '#!/bin/sh' "[ \$1 = record ] && exec perf report; echo \$1" >real/perf
    run -0 perf record
    assert_output report
}

@test "perf's subcommands get a hint, and stat(1) still runs" {
    for words in "-e cs" --repeat=3 "-- ls" sleep; do
        read -ra words <<<"$words"
        run -125 xstat stat "${words[@]}" true
        assert_output --partial "leave out the word stat"
    done
    run -127 xstat list
    assert_output --partial "xstat --list"
    echo abc >./sleep
    for words in sleep "-- sleep" "-L sleep" "--form=%s:Size sleep" "-c%s:Size sleep"; do
        read -ra words <<<"$words"
        run -0 xstat stat "${words[@]}"
        assert_output --partial Size
    done
}

# bats test_tags=alone,slow
@test "values, fields and options agree with perf 7" {
    needs_root
    needs_plain_build "perf is slow, and once is enough"
    perf=$("$TOP/tests/new-perf" 2>&1) || skip "$perf"
    # perf mounts tracefs, so it gets a mount namespace of its own.
    PERF=$perf run unshare --mount python3 "$TOP/tests/checks/differential.py"
    assert_success
}
