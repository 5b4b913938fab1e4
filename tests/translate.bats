#!/usr/bin/env bats
# The translator behind --simulate=builtin, against native runs and single-stepping. See tests/translate/compare.
RUNS_ANYWHERE=1
# shellcheck source=tests/helper.bash
source "$BATS_TEST_DIRNAME/helper.bash"

PATH=$WORKLOADS/translate:$PATH

setup_file() {
    [[ $(uname -m) == x86_64 ]] || skip "the translator is for x86-64"
}

# In the sanitized build the translator has UBSan's checks. The longest tests do without them.
needs_one_build() {
    needs_plain_build "it takes long, and the plain build has run it"
}

compare() {
    XSTAT=$XSTAT "$TOP/tests/translate/compare" "$@"
}

programs() {
    needs_one_build
    XSTAT=$XSTAT NEED=true env -u ASAN_OPTIONS "$TOP/tests/translate/programs" "$@"
}

needs_cpu_feature() {
    grep -qw "$1" /proc/cpuinfo || skip "this CPU lacks $1"
}

# translated ARGUMENTS...: as `run`, with the command's output in $printed and xstat's CSV in $output.
translated() {
    run --separate-stderr xstat --simulate=builtin -e instructions,branches,syscalls --format=csv -o counts "$@"
    printed=$output
    output=$(cat counts 2>/dev/null || true)
    rm -f counts
}

counts() {
    echo "$(value instructions) $(value branches) $(value syscalls)"
}

@test "the stepper counts a program whose counts can be read off" {
    cc -nostdlib -static -o known -x assembler - <<'END'
.globl _start
_start: mov $10, %ecx
1:      loop 1b
        mov $5, %ecx
        lea -8(%rsp), %rdi
        rep stosb
        mov $57, %eax
        syscall # fork
        mov $61, %eax
        mov $-1, %rdi
        syscall # wait4, in both
        mov $231, %eax
        xor %edi, %edi
        syscall # exit_group, in both
END
    stepper stepped ./known
    assert_equal "$(<stepped)" '28 10 5'
    translated ./known
    assert_equal "$(counts)" '28 10 5'
}

# bats test_tags=slow
@test "every form of branch and operand, with flags and the red zone live" {
    compare cold '^(branch|operand|live)-'
}

# bats test_tags=slow
@test "a handler sees and changes the state at a fault, and the count stops there" {
    compare cold ^fault-
}

# bats test_tags=slow
@test "code that is rewritten, remapped or on the stack" {
    compare cold '^(rewrite|stack)-'
}

# bats test_tags=slow
@test "the same cases once their code is hot" {
    needs_one_build
    compare hot '^(fault|rewrite|stack)-'
    TURNS=100000 compare hot '^(branch|operand|live)-'
}

# bats test_tags=slow
@test "the totals are as exact when they are summed from a profile's spans" {
    needs_cpu_feature avx2
    needs_one_build
    export XSTAT_OPTIONS=--profile=1
    compare cold '^(fault|rewrite)-'
    compare timer 7 8
    compare dynamic '^(process|signal)-'
}

@test "random programs" {
    needs_cpu_feature avx2
    compare random 1 6
}

# bats test_tags=slow
@test "a fast timer changes nothing in random programs, and adds only its handler to the count" {
    needs_cpu_feature avx2
    compare timer 7 12
}

# bats test_tags=slow
@test "more work in libc adds what single-stepping says" {
    # glibc's start measures a string on the stack, which takes more instructions near the end of a page.
    setarch -R true || skip "address randomisation cannot be turned off here"
    setarch -R env -i "PATH=$WORKLOADS/translate" stepper few behaviours-static libc 10
    setarch -R env -i "PATH=$WORKLOADS/translate" stepper many behaviours-static libc 20
    translated behaviours-static libc 10
    counts >>few
    translated behaviours-static libc 20
    counts >>many
    run awk '{ print $4 - $1, $5 - $2, $6 - $3 }' <(paste few many)
    assert_equal "${lines[1]}" "${lines[0]}"
}

# bats test_tags=slow
@test "threads, exceptions, longjmp and coroutines" {
    compare dynamic '^(thread-(?!parallel)|flow-)'
}

# bats test_tags=alone
@test "threads run at the same moment" {
    compare dynamic thread-parallel
}

@test "fork, vfork, clone, exec and scripts; a killed child loses no count" {
    compare dynamic '^(process|exec)-'
}

# bats test_tags=slow
@test "signals" {
    compare dynamic ^signal-
}

@test "descriptors, user, environment and names are the command's own" {
    compare dynamic ^own-
}

@test "code that is generated while threads run" {
    compare dynamic ^jit-
}

@test "a static and stripped program" {
    compare static '^(flow-|process-vfork|thread-cancel|signal-sigaltstack|own-(program|names|stack))'
}

# bats test_tags=slow
@test "100 MB of generated code, while other threads run" {
    needs_one_build
    translated behaviours churn 100
    assert_success
    assert_equal "$printed" 'sum: 5050'
    assert_status simulated instructions
}

@test "a set-uid child runs natively, and then there is no count" {
    needs_root
    install -o 65534 -m 4755 "$WORKLOADS/translate/behaviours" set-uid
    [[ $(./set-uid user) == '0 65534' ]] || skip "set-uid has no effect here"
    translated sh -c './set-uid user; echo $?'
    assert_equal "$printed" $'0 65534\n0'
    assert_status not-counted instructions
}

@test "a 32-bit child runs natively, and then there is no count" {
    run exit-32
    ((status == 7)) || skip "this kernel does not run 32-bit programs"
    translated sh -c 'exit-32; echo $?'
    assert_equal "$printed" 7
    assert_status not-counted instructions
}

@test "addresses and counts repeat, whatever the size of the environment" {
    translated behaviours addresses
    assert_success
    first="$printed $(counts)"
    translated behaviours addresses
    assert_equal "$printed $(counts)" "$first"
    translated behaviours libc 100
    first=$(counts)
    LONG=$(printf %05003d 0) translated behaviours libc 100
    assert_equal "$(counts)" "$first"
}

@test "the model CPU has no AVX-512, yet code for it runs" {
    translated behaviours cpu
    assert_equal "$(awk '{ print $NF }' <<<"$printed" | xargs)" '0 0 1'
    needs_cpu_feature avx512f
    translated cases-pie operand-avx512 1
    assert_equal "$printed" "$(cases-pie operand-avx512 1)"
    assert_status simulated instructions
}

@test "where executable memory is forbidden, the error names Valgrind" {
    run behaviours deny-write-execute 0 true
    ((status != 77)) || skip "$output"
    run -125 behaviours deny-write-execute 0 xstat --simulate=builtin touch ran
    assert_output --partial -- --simulate=valgrind
    assert [ ! -e ran ]
}

@test "a process that its own sandbox kills for a call of the engine's gives no count" {
    run behaviours filtered 1
    ((status != 77)) || skip "$output"
    assert_success
    translated behaviours filtered 0
    assert_status simulated instructions
    for verdict in 1 2; do
        translated behaviours filtered "$verdict"
        assert_status not-counted instructions
        assert_remark seccomp
    done
}

@test "a program cannot change the engine that others in the run will execute" {
    (($(ulimit -Hn) > 1025)) || skip "the engine's descriptors lie elsewhere under this limit"
    # shellcheck disable=SC2016
    run xstat --simulate=builtin sh -c 'for fd in 1024 1025; do readlink /proc/self/fd/$fd; done; printf x 1<>/proc/self/fd/1024'
    assert_line --index 0 --partial xstat-runner
    assert_output --regexp 'I/O error|not permitted|Text file busy'
}

@test "use of the GS segment is xstat's error, not a count" {
    run -0 behaviours gs-segment
    translated behaviours gs-segment
    assert_failure 125
    assert_remark GS
    refute_output --partial simulated
}

# repeats_exactly COMMAND...
repeats_exactly() {
    translated --deterministic "$@"
    assert_success
    assert_status simulated instructions
    local first
    first="$printed $(counts)"
    ANOTHER=variable translated --deterministic "$@"
    assert_equal "$printed $(counts)" "$first"
}

@test "--deterministic makes Python repeat exactly" {
    repeats_exactly /usr/bin/python3 -I -B -c 'import os, random; print({str(n) for n in range(99)}, random.random(), os.urandom(8))'
}

@test "--deterministic makes Lua repeat exactly" {
    repeats_exactly lua5.4 -e 'local t = {} for n = 1, 999 do t["k" .. n] = n end print(next(t), math.random(1 << 40), t)'
}

@test "under --deterministic, a file that the run has changed is as new as the clock says" {
    touch -d '1 day ago' old
    run --separate-stderr xstat --simulate=builtin --deterministic sh -c 'touch new; touch -d "1 hour ago" earlier; find old new earlier -mmin -1'
    assert_output new
}

@test "a program that needs little stack runs under a small limit" {
    run -0 env -i "$XSTAT" --simulate=builtin /bin/sh -c 'ulimit -s 16; exec /bin/true'
}

@test "a script may limit its address space" {
    translated sh -c 'ulimit -v 100000; /bin/echo ran'
    assert_equal "$printed" ran
    assert_status simulated instructions
}

@test "timed waits take their time under --deterministic" {
    began=${EPOCHREALTIME/./}
    run -0 timeout 20 xstat --simulate=builtin --deterministic behaviours timed-waits 100
    assert_between 500000 $((${EPOCHREALTIME/./} - began)) 20000000
}

# bats test_tags=slow
@test "some of CPython's tests and stress-ng's stressors, a parallel make and an ASan build" {
    programs '^(cpython-quick|stress-(cpu|signal|sigsegv|clone|mmap)|make|asan-report)$'
}
