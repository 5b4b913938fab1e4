#!/usr/bin/env bats
# --simulate: what xstat asks of an engine, and makes of its answer.
RUNS_ANYWHERE=1
# shellcheck source=tests/helper.bash
source "$BATS_TEST_DIRNAME/helper.bash"


ENGINES=(valgrind)
[[ $(uname -m) != x86_64 ]] || ENGINES+=(builtin)

needs_builtin() {
    [[ ${ENGINES[*]} == *builtin* ]] || skip "the builtin engine is x86-64's"
}

# Builds ./exact, whose counts stand at the top of its source.
needs_exact() {
    needs_builtin
    cc -nostdlib -static -no-pie -o exact "$TOP/tests/workloads/exact.S"
}

# bats test_tags=slow
@test "60M instructions read 60M, through a fork, an exec or a shell" {
    for engine in "${ENGINES[@]}"; do
        for steps in '' 'fork 0' 'exec 0 exec 0' 'threads 1'; do
            # shellcheck disable=SC2086
            csv "--simulate=$engine" work loop 60000000 $steps
            assert_between 60e6 "$(value instructions context=user status=simulated)" 60.6e6
        done
        csv "--simulate=$engine" sh -c 'work loop 30000000; work loop 30000000'
        assert_between 60e6 "$(value instructions)" 60.9e6
    done
}

@test "branches and caches are simulated when asked for; the kernel and software events never" {
    csv --simulate -e branches,branch-misses,L1-dcache-store-misses,instructions:k,task-clock,cycles work loop 20000000 faults 10000
    assert_between 10e6 "$(value branches)" 10.1e6
    assert_between 10000 "$(value L1-dcache-store-misses)" 12000
    assert_status simulated branch_miss_rate
    for event in instructions:k task-clock cycles; do
        assert_status not-supported "$event"
    done
    assert_value '' duration_time
    assert_remark "work done in the kernel does not show"
}

@test "the builtin engine gives instructions, branches, system calls and any number of calls" {
    needs_exact
    csv --simulate -e instructions,branches,syscalls,calls:outer,calls:tail,calls:leaf,calls:_start,calls:leaf,instructions:k,cs ./exact
    assert_success
    assert_value 144 instructions context=user status=simulated
    assert_value 70 branches
    assert_value 21 syscalls unit=
    assert_value 10 calls:outer
    assert_value 10 calls:tail
    assert_value '20 20' calls:leaf
    assert_value 1 calls:_start
    assert_status not-supported instructions:k
    assert_status not-supported cs
    assert_remark "work done in the kernel does not show"
    csv --simulate -r 3 ./exact
    assert_value 144 instructions noise_percent=0
}

@test "every layout marks it" {
    for layout in --no-big-num '-x,' -j --format={tsv,json,markdown,github-benchmark,bencher}; do
        rm -f report
        run -0 xstat --simulate "$layout" -o report work-fixed
        assert grep -qE 'instructions.*simulated|simulated.*instructions' report
    done
}

@test "the environment's size does not move the count" {
    for engine in "${ENGINES[@]}"; do
        csv "--simulate=$engine" true
        before=$(value instructions)
        run --separate-stderr env VARIABLE_{1..200}=x xstat --format=csv "--simulate=$engine" true
        assert_near "$before" "$(value instructions)" 0.05
    done
}

# bats test_tags=slow
@test "a rise of 0.5% breaks +0.1%, and the same program passes" {
    for engine in "${ENGINES[@]}"; do
        xstat "--simulate=$engine" --save base.json work loop 20000000
        run -0 xstat --simulate --baseline base.json --max instructions=+0.1% work loop 20000000
        run -1 xstat --simulate --baseline base.json --max instructions=+0.1% work loop 20100000
        run -3 xstat --baseline base.json work loop 20000000
        assert_output --partial "add --simulate"
    done
}

@test "bare --simulate takes the fastest engine that gives the events" {
    needs_builtin
    for choice in builtin:instructions,cycles builtin:syscalls,branches valgrind:instructions,branch-misses valgrind:cache-misses; do
        run -0 xstat --explain --simulate -e "${choice#*:}"
        assert_line --partial "engine ${choice%%:*}:"
    done
    run -0 xstat --explain --simulate=' ValGrind'
    assert_line --partial "engine valgrind:"
    refused "syscalls needs --simulate=builtin, but LLC-loads needs --simulate=valgrind" --simulate -e LLC-loads,syscalls
    refused "--deterministic needs --simulate=builtin, but LLC-loads needs" --simulate --deterministic -e LLC-loads
    refused "--simulate=builtin does" --simulate=valgrind --deterministic
    csv --simulate=builtin -e instructions,branch-misses work-fixed
    assert_status not-supported branch-misses
    assert_remark "takes --simulate=valgrind"
}

@test "syscalls is not supported elsewhere, with a hint, and is listed" {
    needs_builtin
    csv -e syscalls true
    assert_status not-supported syscalls
    assert_remark "Add --simulate"
    csv --simulate=valgrind -e instructions,syscalls work-fixed
    assert_status not-supported syscalls
    assert_remark "takes --simulate=builtin"
    run -0 xstat --list syscalls
    assert_line --regexp '^ *syscalls +.*--simulate'
}

@test "system calls are held to a limit and a baseline" {
    needs_builtin
    xstat --simulate -e syscalls --save base.json work-fixed syscalls 1000
    run -0 xstat --simulate --baseline base.json work-fixed syscalls 1000
    run -0 xstat --simulate --baseline base.json work-fixed syscalls 900
    run -1 xstat --simulate --baseline base.json work-fixed syscalls 1100
    run -1 xstat --simulate -e syscalls --max syscalls=1000 work-fixed syscalls 1000
}

# bats test_tags=slow
@test "a baseline names its engine, and the two are never compared" {
    needs_builtin
    xstat --simulate --save builtin.json work-fixed
    xstat --simulate=valgrind --save valgrind.json work-fixed
    run -0 jq -r .machine.simulator builtin.json valgrind.json
    assert_line --index 0 --regexp '^builtin [0-9]+, x86-64.*, glibc [0-9.]+$'
    assert_line --index 1 --regexp '^callgrind'
    run -0 xstat --simulate --baseline valgrind.json work-fixed
    run -3 xstat --simulate=builtin --baseline valgrind.json work-fixed
    assert_output --partial "use --simulate=valgrind"
    run -3 xstat --diff builtin.json valgrind.json
    assert_output --partial "use --simulate=builtin"
}

@test "--deterministic fixes the environment, the time and randomness" {
    needs_builtin
    run -0 env -i OTHER=1 LD_LIBRARY_PATH=/none TZ=CET HOME=/home PATH=/usr/bin "$XSTAT" --quiet --simulate --deterministic env
    assert_output $'PATH=/usr/bin\nHOME=/home\nLD_LIBRARY_PATH=/none\nLC_ALL=C.UTF-8\nTZ=UTC'
    run -0 xstat --quiet --simulate --deterministic date +%s
    assert_between 2000000000 "$output" 2000000060
    assert_equal "$(xstat --quiet --simulate --deterministic shuf -n 9 -i 1-999)" "$(xstat --quiet --simulate --deterministic shuf -n 9 -i 1-999)"
    OTHER=1 run -0 xstat --quiet --simulate printenv OTHER
    run -0 xstat --help
    assert_line --regexp '--deterministic .*secrets guessable'
}

@test "a deterministic result is compared only with another" {
    needs_builtin
    xstat --simulate --deterministic --save fixed.json work-fixed
    xstat --simulate --save plain.json work-fixed
    run -0 xstat --simulate --deterministic --baseline fixed.json --max instructions=+0% work-fixed
    run -3 xstat --simulate --baseline fixed.json work-fixed
    assert_output --partial "add --deterministic"
    run -3 xstat --baseline fixed.json -r 1 work-fixed
    assert_output --partial "add --simulate --deterministic"
    run -3 xstat --simulate --deterministic --baseline plain.json work-fixed
    assert_output --partial "leave out --deterministic"
}

@test "an instruction that Valgrind lacks gives the cause and no count" {
    [[ $(uname -m) == x86_64 ]] || skip "AVX-512 is x86's"
    csv --simulate=valgrind work avx512 0
    assert_failure 132
    assert_status not-counted instructions
    assert_remark "AVX-512"
}

@test "a killed child gives no count under Valgrind, and loses none in the builtin engine" {
    # shellcheck disable=SC2016
    script='work loop 20000000 ready 0 sleep 20000 >ready & until [ -s ready ]; do :; done; kill -KILL $!; wait'
    csv --simulate=valgrind sh -c "$script"
    assert_status not-counted instructions
    needs_builtin
    rm ready
    csv --simulate sh -c "$script"
    assert_between 20e6 "$(value instructions status=simulated)" 1e12
}

@test "a process that outlives the command gives no count" {
    needs_builtin
    # shellcheck disable=SC2016
    csv --simulate --profile sh -c 'sleep 20 >/dev/null 2>&1 3>&- & echo $! >pid'
    started+=("$(<pid)")
    assert_status not-counted instructions
    assert_remark "a process outlived the command"
    refute_output --partial function
}

@test "--within and calls: work too" {
    for engine in "${ENGINES[@]}"; do
        csv "--simulate=$engine" --within looping named loop 3 100000
        assert_value 3 calls:looping
        assert_near 100000 "$(value instructions_per_call)" 0.1
        csv "--simulate=$engine" -e calls:recursive named recursive 3 10
        assert_value 30 calls:recursive
        csv "--simulate=$engine" --within recursive named recursive 3 10
        assert_value 3 calls:recursive
        csv "--simulate=$engine" --within jumping named longjmp 3 1
        assert_remark "never returned"
        csv "--simulate=$engine" --within jumping named loop 3 2
        assert_status not-counted instructions
    done
    run -125 xstat --simulate=valgrind -e calls:strlen named strlen 9
    assert_output --partial IFUNC
}

@test "--within takes every figure from inside the function" {
    needs_exact
    csv --simulate --within outer -e instructions,branches,syscalls,calls:leaf ./exact
    assert_value 110 instructions
    assert_value 50 branches
    assert_value 20 syscalls
    assert_value 20 calls:leaf
    assert_value 10 calls:outer
    assert_value 2 syscalls_per_call
    [[ $stderr != *"never returned"* ]]
    csv --simulate --within exiting named exit 3 1
    assert_value 1 calls:exiting
    assert_remark "never returned"
}

@test "--within gives a coroutine's call no count, or the count up to where it was left, wherever its stack lies" {
    needs_builtin
    for place in low high; do
        csv --simulate --within visit stacks "$place" resume
        assert_status not-counted instructions
        assert_remark "switch of stacks"
        csv --simulate --within visit stacks "$place" leave
        assert_between 1000 "$(value instructions)" 1200
    done
    csv --simulate --within visit stacks alloca
    assert_between 2000 "$(value instructions)" 2100
}

@test "the builtin engine counts IFUNCs and plug-ins, and gives 0 only where it could have seen a call" {
    needs_builtin
    csv --simulate -e calls:strlen named strlen 0
    before=$(value calls:strlen)
    csv --simulate -e calls:strlen named strlen 9
    assert_value $((before + 9)) calls:strlen
    plugin=calls:in_plugin@$WORKLOADS/libplugin.so
    csv --simulate -e "$plugin" named "$WORKLOADS/libplugin.so" 7
    assert_value 7 "$plugin"
    csv --simulate -e "$plugin,calls:always_inlined,calls:jumping,calls:target" named everywhere 2
    assert_value 10 calls:target
    assert_value 0 calls:jumping
    assert_status not-counted "$plugin"
    assert_remark "never loaded"
    assert_status not-counted calls:always_inlined
    assert_remark "inlined"
}

@test "a profile has each function's exact count of the first event" {
    needs_exact
    csv --simulate --profile ./exact
    for expected in leaf=60 _start=34 outer=30 tail=20; do
        assert_value "${expected#*=}" "${expected%=*}" kind=function unit=instructions status=simulated
    done
    assert_near 100*60/144 "$(value leaf unit=%)" 0.001
    for expected in 'branches 70 _start=20 leaf=20 outer=20' 'syscalls 21 leaf=20 _start=1' 'calls:leaf 144 leaf=60 _start=34 outer=30'; do
        xstat --simulate --profile=3 -e "${expected%% *}" --format=json ./exact >profile.json
        run -0 jq -r '[.profile.hits, (.rows[] | select(.kind == "function") | "\(.name)=\(.hits)")] | join(" ")' profile.json
        assert_output "${expected#* }"
    done
}

@test "every layout shows a profile's counts and shares, and so does --report" {
    needs_exact
    xstat --simulate --profile --format=json ./exact >profile.json
    for layout in --no-big-num '-x,' -j --format={csv,tsv,markdown}; do
        xstat --simulate --profile "$layout" -o live ./exact
        xstat --report profile.json "$layout" -o again
        diff <(grep leaf live) <(grep leaf again)
        assert grep -qE '\b60\b.*leaf|leaf.*\b60\b' live
        assert grep -qE '41\.6.*leaf|leaf.*41\.6' live
        assert grep -qE 'simulated.*leaf|leaf.*simulated|Profile.*simulated' live
        refute grep -q sample live
    done
}

@test "a profile takes no names from a file that has changed since it ran" {
    needs_exact
    cp exact copy
    csv --simulate --profile=1000 sh -c './exact; sleep 0.02; cat copy >exact'
    assert_value 144 '[unknown] in exact' unit=instructions
}

@test "a profile of 1,000 threads adds up, and takes little memory" {
    needs_builtin
    needs_plain_build "the sanitizers take memory of their own"
    xstat --format=csv -e largest_process xstat --simulate --profile=10000 --format=json -o profile.json work idle 1000 >usage
    jq -e '.rows[0].value as $all | .profile.hits == $all and ([.rows[].hits] | add) == $all' profile.json
    output=$(<usage)
    assert_between 0 "$(value largest_process)" 500e6
}

@test "a command that cannot be run fails as it does without --simulate" {
    needs_builtin
    printf '#!/no/such/interpreter\n' >orphan
    printf 'echo "$''0 $''1"; exit 7\n' >bare
    touch plain
    chmod +x orphan bare
    for command in no-such-command ./no-such-file 'two words' ./plain ./orphan . ./bare; do
        assert_equal "$(xstat --quiet --simulate "$command" word 2>&1 || echo $?)" "$(xstat --quiet "$command" word 2>&1 || echo $?)"
    done
}

@test "a fault of the engine is xstat's error, and what the ledger says is not trusted" {
    needs_builtin
    cc -D_GNU_SOURCE -I "$TOP/src" -o scribble "$TOP/tests/workloads/scribble.c"
    run -125 xstat --simulate ./scribble fault
    assert_line --regexp '^xstat: the builtin engine stopped: \?x+$'
    assert_line --regexp 'not a fault of the command.*--simulate=valgrind'
    refute_output --regexp 'instructions|killed'
    run -125 xstat --simulate ./scribble records
    assert_output --partial overwritten
    csv --simulate ./scribble untranslated
    assert_status not-counted instructions
    assert_remark "xxx, so it ran natively"
    csv --simulate --within main ./scribble stacks
    assert_status not-counted instructions
    assert_remark "switch of stacks"
}

@test "where executable memory is forbidden, the error names the other engine" {
    needs_builtin
    needs_plain_build "LeakSanitizer does not run under strace"
    for call in memfd_create:when=2 execveat; do
        run -125 strace -f -o /dev/null -e "inject=$call:error=EACCES" xstat --simulate true
        assert_output --regexp 'forbids executable memory.*--simulate=valgrind'
    done
    # As a kernel before 6.3 answers MFD_EXEC.
    run -0 strace -o /dev/null -e inject=memfd_create:error=EINVAL:when=2 xstat --simulate true
    # PR_SET_MDWE, which systemd's MemoryDenyWriteExecute sets.
    deny='import ctypes, os, sys; ctypes.CDLL(None).prctl(65, 1, 0, 0, 0) and sys.exit(77); os.execvp("xstat", sys.argv)'
    run python3 -c "$deny" --simulate true
    ((status != 77)) || skip "this kernel lacks PR_SET_MDWE"
    assert_failure 125
    assert_output --regexp 'forbids executable memory.*--simulate=valgrind'
    run -0 python3 -c "$deny" --doctor
    assert_line --regexp 'builtin engine.*forbids executable memory'
}

@test "a limit on file size leaves fewer records, or is a clear error" {
    needs_exact
    run -0 prlimit --fsize=$((40 << 20)) xstat --format=csv --simulate ./exact
    assert_line --partial instructions,user,144,
    run -125 prlimit --fsize=$((1 << 20)) xstat --simulate ./exact
    assert_output --partial "ulimit -f"
}

@test "a plain count does not load Zydis, and the builtin engine needs no Valgrind and no privilege" {
    needs_builtin
    LD_DEBUG=files run xstat -e instructions true
    refute_output --partial Zydis
    run -0 env PATH="$WORKLOADS" "$XSTAT" --simulate work
    needs_nobody
    run -0 nobody xstat --simulate -e calls:target --format=csv named target 3
    assert_line --partial calls:target,user,3,
}

@test "missing Valgrind is a clear error, and temporary files are private and removed" {
    run -125 env PATH="$WORKLOADS" "$XSTAT" --simulate=valgrind work
    assert_output --partial "needs Valgrind"
    run -127 xstat --simulate=valgrind no-such-command
    mkdir temporary
    TMPDIR=$PWD/temporary run --separate-stderr xstat --simulate=valgrind sh -c 'stat -c %a temporary/*'
    assert_output 700
    assert_equal "$(ls temporary)" ''
}
