#!/usr/bin/env bats
# Each simulator counts all of the work, once, or gives no count.
RUNS_ANYWHERE=1
# shellcheck source=tests/helper.bash
source "$BATS_TEST_DIRNAME/helper.bash"

needs_x86() {
    [[ $(uname -m) == x86_64 ]] || skip "this is for x86-64"
}

build() {
    cc -D_GNU_SOURCE -O1 -pthread -o "$1" "$TOP/tests/workloads/$1".[cS] "${@:2}"
}

# bats test_tags=slow
@test "an exec, a fork or a kill that Valgrind misses gives no count" {
    build escapes
    for how in raw-exec raw-fork fork-twice killed-child; do
        csv --simulate=valgrind ./escapes "$how"
        assert_status not-counted instructions
    done
    csv --simulate=valgrind ./escapes threads
    assert_between 20e6 "$(value instructions)" 23e6
}

@test "the builtin engine misses none of them, even in a stripped static program" {
    needs_x86
    build escapes -static -s
    for how in raw-exec raw-fork fork-twice killed-child threads; do
        csv --simulate=builtin ./escapes "$how"
        assert_between 20e6 "$(value instructions)" 21.5e6
    done
}

# bats test_tags=slow
@test "a program cannot turn its own counting off" {
    cc -O2 -xc -o steers - <<'END'
#include <valgrind/callgrind.h>
int main(void) { CALLGRIND_TOGGLE_COLLECT; for (volatile int i = 0; i < 1000000; i++) {} CALLGRIND_TOGGLE_COLLECT; }
END
    csv --simulate=valgrind ./steers
    assert_status not-counted instructions
    assert_remark "client requests"
    needs_x86
    csv --simulate=builtin ./steers
    assert_between 3e6 "$(value instructions)" 8e6
}

# bats test_tags=slow
@test "under Valgrind a set-uid descendant runs, and there is no count" {
    needs_root
    install -o 65534 -m 4755 /usr/bin/id set-uid
    [[ $(./set-uid -u) == 65534 ]] || skip "set-uid has no effect here"
    csv --simulate=valgrind sh -c './set-uid -u >printed; true'
    assert_equal "$(<printed)" 65534
    assert_status not-counted instructions
}

# bats test_tags=slow
@test "under Valgrind a set-uid descendant runs from a subfolder, or from wherever it is named" {
    needs_root
    mkdir -p here/a/b away
    install -o 65534 -m 4755 /usr/bin/id here/a/b/below
    install -o 65534 -m 4755 /usr/bin/id away/elsewhere
    [[ $(away/elsewhere -u) == 65534 ]] || skip "set-uid has no effect here"
    cd here
    echo '../away/elsewhere -u >printed; true' >script
    for command in 'cd a/b; ./below -u >../../printed; true' "$(<script)"; do
        csv --simulate=valgrind sh -c "$command"
        assert_equal "$(<printed)" 65534
        assert_status not-counted instructions
        rm printed
    done
    csv --simulate=valgrind sh script
    assert_equal "$(<printed)" 65534
}

# bats test_tags=slow
@test "there is no count after Valgrind has refused a set-uid program, even if its process execs another" {
    mkdir here away
    install -m 4755 /usr/bin/id away/elsewhere
    cd here
    # shellcheck disable=SC2016
    csv --simulate=valgrind bash -c 'shopt -s execfail; end=where; exec ../away/else$end 2>&-; exec /bin/true'
    assert_status not-counted instructions
}

@test "a function's clones are the function, and a branch back to its start is no call" {
    needs_x86
    build entries
    csv --simulate=builtin -e calls:cloned,calls:split,calls:loops,calls:restarts,calls:only,calls:cloned.constprop.0 ./entries
    assert_value 10 calls:cloned
    assert_value 10 calls:split
    assert_value 1 calls:loops
    assert_value 1 calls:restarts
    assert_value 1 calls:only
    assert_value 9 calls:cloned.constprop.0
    csv --simulate=builtin --within cloned ./entries
    assert_value 19 instructions
    csv --simulate=builtin --within split ./entries
    assert_value 10 calls:split
}

# bats test_tags=slow
@test "Valgrind counts clones, and gives no count where it would take a branch for a call" {
    needs_x86
    build entries
    csv --simulate=valgrind -e calls:cloned,calls:split,calls:loops ./entries
    assert_value 10 calls:cloned
    assert_status not-counted calls:split
    assert_status not-counted calls:loops
    run -125 xstat --simulate=valgrind --within cloned ./entries
    assert_output --partial cloned.constprop.0
}

build_namesakes() {
    echo 'static __attribute__((noinline)) void step(void) { asm(""); } void walk(void) { for (int i = 0; i < 100; i++) step(); }' |
        cc -shared -fPIC -xc -o libwalk.so -
    echo 'void walk(void); static __attribute__((noinline)) void step(void) { asm(""); }
          int main(void) { step(); step(); step(); walk(); }' | cc -xc -o walker - -L. -lwalk "-Wl,-rpath,$PWD"
    echo 'static char heap[1 << 20], *next = heap; void *malloc(unsigned long size) { return (next += 64) - 64; }
          int main(void) { for (int i = 0; i < 1000; i++) malloc(1); }' | cc -fno-builtin -xc -o allocator -
}

@test "each process counts the function that it binds to the name" {
    needs_x86
    build_namesakes
    csv --simulate=builtin -e calls:step,calls:step@./walker ./walker
    assert_value 3 calls:step
    assert_value 3 calls:step@./walker
    csv --simulate=builtin -e calls:malloc env true
    before=$(value calls:malloc)
    csv --simulate=builtin -e calls:malloc env ./allocator
    assert_value $((before + 1000)) calls:malloc
}

# bats test_tags=slow
@test "Valgrind keeps a library's namesake apart, and gives no count where another file may be meant" {
    build_namesakes
    csv --simulate=valgrind -e calls:step@./walker ./walker
    assert_value 3 calls:step@./walker
    csv --simulate=valgrind -e calls:malloc env ./allocator
    assert_status not-counted calls:malloc
}

# bats test_tags=slow
@test "Valgrind gives no count within a function that switches stacks" {
    csv --simulate=valgrind --within schedule stacks high resume
    assert_status not-counted instructions
    assert_remark "switch of stacks"
}

@test "--within says how much other threads ran meanwhile" {
    needs_x86
    cc -D_GNU_SOURCE -I "$TOP/tests/workloads" -pthread -xc -o helped - <<'END'
#include <pthread.h>
#include "known.h"
static void *help(void *unused) { run_instructions(5000000); return unused; }
void delegate(void) { pthread_t thread; pthread_create(&thread, NULL, help, NULL); pthread_join(thread, NULL); }
int main(void) { help(NULL); delegate(); help(NULL); }
END
    csv --simulate=builtin --within delegate ./helped
    assert_between 1 "$(value instructions)" 100000
    assert_regex "$stderr" 'other threads of its process ran at least 50[0-9]{5} instructions'
}

@test "--explain runs nothing that the program's file names" {
    echo 'int main(void) { return creat("ran", 0666) < 0; }' | cc -include fcntl.h -static -xc -o loader -
    echo '__attribute__((constructor)) void run(void) { creat("ran", 0666); } int la_version(int v) { return v; }' |
        cc -include fcntl.h -shared -fPIC -xc -o auditor.so -
    for option in "--dynamic-linker=$PWD/loader" "--audit=$PWD/auditor.so"; do
        echo 'void f(void) {} int main(void) { f(); }' | cc -xc -o program - "-Wl,$option"
        run -0 xstat --explain -e calls:f ./program
        assert [ ! -e ran ]
    done
    run -0 xstat --explain -e calls:malloc ls
}
