#!/usr/bin/env bats
# calls: on running targets, and USDT probes. Each test probes its own copy of `served`, which makes the calls that it
# is asked for; the command that xstat runs does the asking, so the counters are on by then.
# shellcheck source=tests/helper.bash
source "$BATS_TEST_DIRNAME/helper.bash"

needs_probes() {
    needs_root
    [[ -d /sys/bus/event_source/devices/uprobe ]] || skip "this kernel has no uprobes"
    cp "$WORKLOADS"/{served,libnamed.so} .
    mkfifo requests answers
    cat >ask <<'END'
#!/bin/sh
for request; do echo "$request" >requests && read -r answer <answers; done
echo "$answer" >listeners
END
    chmod +x ask
}

# Has the teardown end that process.
own() {
    started+=("$1")
}

# serve [COMMAND...]: starts the service, and sets $pid.
serve() {
    "${@:-./served}" <>requests 1<>answers 3>&- &
    pid=$!
    own "$pid"
    read -r <answers
}

# The definitions in tracefs, which need not be mounted.
definitions() {
    unshare -m sh -c 'mount -t tracefs none /sys/kernel/tracing 2>/dev/null; cat /sys/kernel/tracing/dynamic_events'
}

is_defined() {
    [[ $(definitions) == *"$1"* ]]
}

# Other tests' probes may be closing too, and the kernel takes them one at a time.
await_removal() {
    for _ in {1..600}; do
        is_defined "$1" || return 0
        sleep 0.1
    done
    fail "$1 is still defined"
}

has_listeners() {
    ./ask nothing && [[ $(<listeners) == "$1" ]]
}

@test "-p counts a function in an unprivileged service, in its later threads and children, and nowhere else" {
    needs_probes
    needs_nobody
    cp served "$public"
    serve setpriv --reuid 65534 "$public/served"
    csv -p "$pid" -e calls:handle,calls:in_library --metric 'ratio=calls:handle / calls:in_library' \
        sh -c "$public/served call 1000 && ./ask 'call 7' 'threads 25' 'family 200' 'library 3'"
    assert_success
    assert_value 507 calls:handle
    assert_value 3 calls:in_library
    assert_value 169 ratio
    assert_remark "calls:in_library is the function in $public/libnamed.so"
}

@test "--children looks in the descendants' programs too" {
    needs_probes
    serve sh -c 'exec 4<&0; ./served <&4 & echo $! >child; wait'
    eventually test -s child
    own "$(<child)"
    csv -p "$pid" --children -e calls:handle ./ask 'call 4'
    assert_value 4 calls:handle
}

@test "a command's calls with -I add up, and -r counts each run's USDT hits" {
    needs_probes
    csv -I 1 -e calls:handle ./served family 100
    assert_equal "$(value calls:handle | awk '{ sum += $1 } END { print sum }')" 200
    run xstat --format=json -r 3 -e sdt_served:request ./served marks 5
    assert_equal "$(jq -c '.rows[0].samples' <<<"$output")" '[10,10,10]'
}

@test "--per-process gives each process its own calls" {
    needs_probes
    csv --per-process -e calls:handle ./served family 30
    assert_value 60 calls:handle scope=all
    assert_equal "$(value calls:handle | grep -cx 1) $(value calls:handle | grep -cx 30)" "30 1"
}

@test "-a sums a program that was replaced with its successor, by path or by name" {
    needs_probes
    mv served "served-$$"
    serve "./served-$$"
    cp "served-$$" new && mv new "served-$$"
    csv -a -e "calls:handle@./served-$$" sh -c "./ask 'call 5'; ./served-$$ call 20"
    assert_value 25 "calls:handle@./served-$$"
    csv -p "$pid" -e calls:handle ./ask 'call 6'
    assert_value 6 calls:handle
    rm "served-$$"
    csv -a -e "calls:handle@served-$$" ./ask 'call 8'
    assert_value 8 "calls:handle@served-$$"
    refused "write calls:handle@FILE" -a -e calls:handle
}

@test "one file behind two overlays, in other mount namespaces, is found and counted once" {
    needs_probes
    mkdir lower empty top
    mv served "lower/served-$$"
    mv libnamed.so lower
    script="mount -t overlay none -o lowerdir=lower:empty top && exec top/served-$$"
    unshare -m sh -c "$script call 0" || skip "cannot mount an overlay here"
    serve unshare -m sh -c "$script"
    serve unshare -m sh -c "$script"
    csv -a -e "calls:handle@served-$$" ./ask 'call 9'
    assert_value 9 "calls:handle@served-$$"
}

@test "-G finds a bare name in the cgroup's processes, and counts only those" {
    needs_probes
    mount=$(awk '$3 == "cgroup2" { print $2; exit }' /proc/mounts)
    if [[ -z $mount ]] || grep -q 'cgroup .*perf_event' /proc/mounts || ! mkdir -p "$mount/xstat-probes-$$/served-$$"; then
        skip "needs a writable cgroup2 hierarchy that has perf_event"
    fi
    made_cgroup=$mount/xstat-probes-$$
    serve
    echo "$pid" >"$made_cgroup/served-$$/cgroup.procs"
    csv -e calls:handle -G "xstat-probes-$$" sh -c "./served call 100; ./ask 'threads 3'"
    assert_value 12 calls:handle
    csv -e calls:handle -G "served-$$" ./ask 'call 2'
    assert_value 2 calls:handle
    csv -e calls:handle -G "served-$$/" ./ask 'call 4'
    assert_value 4 calls:handle
    mkdir "$made_cgroup/empty"
    refused "has no processes" -e calls:handle -G "xstat-probes-$$/empty"
    refused "matches only at the start" -r 2 --for-each-cgroup "^xstat-probes-$$/none.*"
    csv -e calls:handle@./served --for-each-cgroup "^xstat-probes-$$/s" ./ask 'call 3'
    assert_value 3 calls:handle@./served
}

@test "USDT: sites are summed, semaphores are raised, globs expand, and --list and --explain show them" {
    needs_probes
    serve
    csv -p "$pid" -e 'sdt_served:*' ./ask 'marks 10'
    assert_value 20 sdt_served:request
    assert_value 1 sdt_served:up
    assert [ "$(<listeners)" -gt 0 ]
    run xstat --list sdt@./served
    assert_line --regexp 'sdt_served:request@./served'
    assert_output --partial '2 sites'
    run xstat --list sdt -p "$pid"
    assert_output --partial sdt_served:up
    run xstat --explain -p "$pid" -e sdt_served:up
    assert_output --regexp "a uprobe at byte 0x[0-9a-f]+ of $PWD/served, with a semaphore"
    refused "did you mean 'sdt_served:request'" -p "$pid" -e sdt_served:requests
    refused "does not go with --simulate" --simulate -e sdt_served:up
}

@test "a probe that another tool has armed does not hide the instruction under it" {
    needs_probes
    csv -e sdt_served:up@./served -a sh -c 'xstat -x, -o inner -e sdt_served:up ./served marks 1'
    assert_value 1 sdt_served:up@./served
    assert grep -q '^1,,sdt_served:up' inner
}

@test "after SIGKILL the service runs on, with no semaphore raised and no definition left" {
    needs_probes
    serve
    xstat -p "$pid" -e sdt_served:request 3>&- &
    own "$!"
    eventually has_listeners 2
    group=$(printf xstat_%012x "$(awk '$3 == "OFDLCK" { print $NF }' /proc/"$!"/fdinfo/*)")
    assert is_defined "$group"
    kill -KILL "$!"
    await_removal "$group"
    assert has_listeners 0
}

@test "instructions that the kernel mistakes are stepped over, and a jump back to the start is no call" {
    [[ $(uname -m) == x86_64 ]] && grep -qw avx /proc/cpuinfo || skip "needs x86-64 with AVX"
    needs_probes
    serve
    csv -p "$pid" -e calls:starts_endbr,calls:starts_stepped,calls:starts_locked,calls:starts_vector,calls:jumps_back ./ask 'odd 50'
    for name in starts_endbr starts_stepped starts_locked starts_vector jumps_back; do
        assert_value 50 "calls:$name"
    done
    refused "safe to probe" -p "$pid" -e calls:starts_looping
    refused "cannot probe its first instruction" -a -e calls:starts_halted@./served
    refused "may branch back to its first instruction" -p "$pid" -e calls:loops_back
    refused "is an IFUNC" -p "$pid" -e calls:strlen@libc.so
}

@test "what cannot be counted is refused or has no count, and is never 0" {
    needs_probes
    serve
    csv -p "$pid" -e calls:nobody_calls true
    assert_status not-counted calls:nobody_calls
    refused "candidates: handle" -p "$pid" -e calls:handel
    refused "neither a program nor a library" -p "$pid" -e calls:handle@nonesuch
    refused "is not an ELF file" -p "$pid" -e calls:handle@./ask
    refused "in user space only" -p "$pid" -e calls:handle:k
    [[ -d /sys/bus/event_source/devices/kprobe ]] || refused "built without kprobes" -e calls:vfs_read@kernel
}

@test "without privilege, a probe is refused with the remedy" {
    needs_nobody
    for arguments in '-e calls:main -I 10' '-e calls:vfs_read@kernel' '-e sdt_a:b'; do
        # shellcheck disable=SC2086 # several words
        run -125 nobody xstat $arguments true
        assert_output --regexp 'run xstat as root|built without'
    done
}

@test "a bare name is also probed in the file that has replaced the loaded one" {
    needs_probes
    serve
    cp served new && mv new served
    csv -p "$pid" -e calls:handle ./ask 'call 5' 'again 20'
    assert_value 25 calls:handle
}

@test "a file that is replaced after xstat has started gives no count" {
    needs_probes
    replace='cp served new && mv new served'
    csv -e sdt_served:request -r 2 --pre "$replace" ./served marks 5
    assert_status not-counted sdt_served:request
    assert_remark "had changed"
    csv -a -e calls:handle@./served -- sh -c "$replace; ./served call 5"
    assert_status not-counted calls:handle@./served
    cp served other && ln -s served link
    csv -a -e calls:handle@./link -- sh -c "ln -sf other link; ./link call 5"
    assert_status not-counted calls:handle@./link
    serve
    csv -p "$pid" -I 60000 -e calls:handle sh -c "$replace; ./ask 'again 5'"
    assert_status not-counted calls:handle
}

# Makes ./starter, which has its own `in_library` and served:up, uses each once, and then runs its argument or each line.
build_starter() {
    cat >starter.c <<'END'
#include <stdio.h>
#include <stdlib.h>
#include <sys/sdt.h>
void in_library(void) { DTRACE_PROBE(served, up); }
int main(int argc, char **argv) {
    char line[99];
    in_library();
    if (argc > 1) return system(argv[1]) != 0;
    while (puts("ready") && !fflush(stdout) && fgets(line, sizeof line, stdin)) system(line);
}
END
    cc -O0 starter.c -o starter -Wl,--no-as-needed ./libnamed.so
}

@test "a name that a child has from a file without a probe gives no count, and each file can be named" {
    needs_probes
    build_starter
    csv -e sdt_served:up ./starter './served marks 1'
    assert_status not-counted sdt_served:up
    assert_remark "once $PWD/served was loaded"
    csv -I 60000 -e calls:in_library ./starter './served library 3'
    assert_status not-counted calls:in_library
    assert_remark "once $PWD/libnamed.so was loaded"
    csv --per-process -e calls:in_library@./starter,calls:in_library@./libnamed.so ./starter './served library 3'
    assert_value 1 calls:in_library@./starter scope=all
    assert_value 3 calls:in_library@./libnamed.so scope=all
    serve ./starter
    csv -p "$pid" -e sdt_served:up,calls:in_library ./ask './served library 3'
    assert_status not-counted sdt_served:up
    assert_status not-counted calls:in_library
}

@test "a child with an executable stack and its own function of that name gives no count" {
    needs_probes
    build_starter
    cc -O0 starter.c -o stacked -z execstack
    csv -I 60000 -e calls:in_library ./starter './stacked true'
    assert_status not-counted calls:in_library
    assert_remark "once $PWD/stacked was loaded"
}

@test "a file that is gone, changed or lost among others before xstat can read it gives no count" {
    needs_probes
    build_starter
    # Each command stops xstat, so that it reads the records only afterwards.
    cat >held <<'END'
#!/bin/sh
xstat=$(pgrep -o -s 0 -x xstat)
kill -STOP "$xstat"; cp served brief; sh -c "$1"; kill -CONT "$xstat"
END
    chmod +x held
    for change in 'rm brief' 'sleep 0.05; cp /bin/true brief'; do
        run setsid -w xstat -e sdt_served:up,cs ./starter "./held './brief marks 1; $change'"
        assert_output --regexp "<not counted> +sdt_served:up.*$PWD/brief had run, and was gone"
    done
    run setsid -w xstat -e sdt_served:up,cs ./starter "./held 'seq $((600 * $(nproc))) | xargs -n 1 true; ./brief marks 1'"
    assert_output --regexp "<not counted> +sdt_served:up.*fallen behind"
}

@test "a plug-in that takes the place of a probed one gives no count" {
    needs_probes
    cp libnamed.so libother.so
    serve python3 -uc '
import ctypes, _ctypes
first = ctypes.CDLL("./libnamed.so")
print("ready")
input()
_ctypes.dlclose(first._handle)
ctypes.CDLL("./libother.so").in_library(None, ctypes.c_long(0), ctypes.c_long(0))
print("done")
input()'
    csv -p "$pid" -e calls:in_library,cs ./ask reload
    assert_status not-counted calls:in_library
    assert_remark "once $PWD/libother.so was loaded"
}

@test "a USDT probe of 32-bit code is found, and refused" {
    needs_probes
    [[ $(uname -m) == x86_64 ]] || skip "the program is for x86"
    printf '#include <sys/sdt.h>\nvoid _start(void) { DTRACE_PROBE(narrow, hit); }\n' >narrow.c
    cc -m32 -nostdlib -static -idirafter "/usr/include/$(cc -dumpmachine)" narrow.c -o narrow
    refused "for another architecture" -e sdt_narrow:hit@./narrow
}

@test "a count stands when children lack the name, or bind it to the probed file, or only a hook has another" {
    needs_probes
    build_starter
    csv -I 60000 -e calls:in_library,sdt_served:up ./starter 'ls >/dev/null; ./starter true'
    assert_value 2 calls:in_library
    assert_value 2 sdt_served:up
    csv -r 2 --pre './served marks 1' -e sdt_served:up ./starter true
    assert_value 1 sdt_served:up
}

@test "a file that is overwritten with other code is not run under the probe, but the same build is" {
    needs_probes
    cp served same
    csv -e sdt_served:request --pre 'cp same served' ./served marks 5
    assert_value 10 sdt_served:request
    refused "was rewritten in place" -e sdt_served:request --pre 'cp /bin/true served' ./served
}

@test "the traps are gone when xstat has exited, however long its tracepoints take to close" {
    needs_probes
    serve
    xstat -a -e 'syscalls:sys_enter_getp*,sdt_served:request@./served' -o counts ./ask nothing
    assert [ "$(<listeners)" -gt 0 ]
    assert has_listeners 0
}
