#!/usr/bin/env bats
# Names in profiles: stripped files, debuginfod, JITs, cgroups and containers. Page faults make the counts exact.
# shellcheck source=tests/helper.bash disable=SC2016
source "$BATS_TEST_DIRNAME/helper.bash"

# bats file_tags=alone

# address_of FUNCTION FILE
address_of() {
    printf '0x%x' "0x$(nm "$2" | awk -v name="$1" '$3 == name { print $1 }')"
}

build_id_of() {
    readelf -n "$1" | awk '/Build ID/ { print $3 }'
}

# build NAME FLAGS...: NAME.full and its stripped copy NAME. With N arguments, `hidden` takes 300 N faults, and
# `exported`, which lies just before it, 100.
build() {
    cat >program.c <<'END'
#include <sys/mman.h>
#include <unistd.h>
#define TOUCH(pages) for (long i = 0; i < (pages); i++) at[i * page] = 1
#ifdef SHIFT
__attribute__((used)) static void shift(void) { __asm__(".fill 64, 4, 0"); }
#endif
void exported(volatile char *at, long page) { TOUCH(100); }
static void hidden(volatile char *at, long page, long n) { TOUCH(300 * n); }
int main(int n, char **words) {
    long page = sysconf(_SC_PAGESIZE);
    char *at = mmap(0, 2000 * page, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    madvise(at, 2000 * page, MADV_NOHUGEPAGE);
    exported(at, page);
    hidden(at + 100 * page, page, n);
    for (int i = 0; i < 77; i++) getppid();
}
END
    cc -O0 -rdynamic -Wl,--build-id,-z,now "${@:2}" program.c -o "$1.full"
    hidden=$(address_of hidden "$1.full")
    strip -o "$1" "$1.full"
}

needs_builtin() {
    [[ $(uname -m) == x86_64 ]] || skip "needs the builtin engine"
}

# Serves ./app's symbols.
serve() {
    build app
    mkdir served
    objcopy --only-keep-debug app.full "served/$(build_id_of app)"
    start python3 "$TOP/tests/checks/symbol_server.py" served
    export DEBUGINFOD_URLS DEBUGINFOD_CACHE_PATH=$PWD/cache no_proxy=127.0.0.1
    DEBUGINFOD_URLS=http://127.0.0.1:$(<ready)
}

# The steps of a JIT that leaves its map's path for the teardown.
JIT=(jit sh 'echo $MAP >>perf-maps; rm -f $MAP')

# named SLOT NAME: a command that adds a line to the map.
named() {
    echo "echo 70000${1}00 100 $2 >>\$MAP"
}

@test "a stripped file's functions are told apart, and none is given to the exported one before it" {
    for flags in -pie -no-pie -static; do
        build app "$flags"
        run -0 xstat --profile -e faults:u ./app
        assert_line --regexp " 300 +user +app\+$hidden +app$"
        [[ $flags == -static ]] || assert_line --regexp ' 100 +user +exported +app$'
        assert_output --partial "app is stripped; for its functions' names, use a build"
    done
}

@test "without section headers the unwind table is still found; without the table, code is unknown" {
    build app
    head -c 4 /dev/zero | dd of=app bs=1 seek=60 conv=notrunc status=none
    run -0 xstat --profile -e faults:u ./app
    assert_line --regexp " 300 +user +app\+$hidden +app$"
    build app -fno-asynchronous-unwind-tables -fno-unwind-tables
    run -0 xstat --profile -e faults:u ./app
    assert_line --regexp ' 30[0-9] +user +\[unknown\] +app$'
}

@test "an exact profile gives a stripped function the count that it has with symbols, and names stubs" {
    needs_builtin
    build app
    csv --simulate --profile=1000 ./app.full
    count=$(value hidden unit=instructions)
    csv --simulate --profile=1000 ./app
    assert_value "$count" "app+$hidden" unit=instructions
    assert_value 77 getppid@plt unit=instructions
    build app -fcf-protection -Wl,-z,ibtplt
    csv --simulate --profile=1000 ./app
    assert_value 154 getppid@plt unit=instructions
}

@test "each of many stubs is named for its own target" {
    needs_builtin
    printf 'void f%d(void) {}\n' {1..300} >many.c
    echo "$(printf 'void f%d(void);' {1..300}) int main(void) { $(printf 'f%d();' {1..300}) }" >main.c
    cc -shared -fPIC many.c -o many.so
    cc main.c ./many.so -o app
    run -0 xstat --simulate --profile=10000 ./app
    assert_equal "$(grep -c ' f[0-9]*@plt ' <<<"$output")" 300
}

@test "addresses are compared within one build, and never between two" {
    needs_builtin
    build new -DSHIFT
    build old
    changes() {
        jq -r '[.. | .function_changes? // empty | .[].functions[] | select(.file | test("^(old|new)$")) | .name + " " + .fate] | join(",")' <<<"$output"
    }
    run --separate-stderr xstat --format=json --simulate --compare './old' './old x'
    assert_equal "$(changes)" "$hidden changed"
    run --separate-stderr xstat --format=json --simulate --compare './old' './new x'
    assert_equal "$(changes)" "[unknown] changed"
    xstat --quiet --simulate -r 1 --save old.json ./old
    cp new old
    run --separate-stderr xstat --format=json --simulate -r 1 --baseline old.json ./old x
    assert_equal "$(changes)" "[unknown] changed"
}

@test "the package with the symbols is named from dpkg's lists or the ELF note, if it matters" {
    build app
    objcopy --add-gnu-debuglink=app.full app
    mkdir -p root/var/lib/dpkg/info
    ln -s /sys /proc root
    printf '/.\n%s\n' "$(realpath app).1" >root/var/lib/dpkg/info/app-doc.list
    for pair in tools:amd64=tools-dbgsym libc6:amd64=libc6-dbg python3.11-minimal=python3.11-dbg; do
        printf '/.\n%s\n' "$(realpath app)" >"root/var/lib/dpkg/info/${pair%=*}.list"
        run -0 xstat --sysroot root --profile -e faults:u ./app
        assert_output --partial "install ${pair#*=} or set DEBUGINFOD_URLS"
        rm "root/var/lib/dpkg/info/${pair%=*}.list"
    done
    run -0 xstat --profile=1 -e faults:u sh -c './app; work faults 3000'
    refute_output --partial stripped
    build app -Xlinker '--package-metadata={"type":"rpm","name":"tools"}' || skip "the linker writes no package note"
    objcopy --add-gnu-debuglink=app.full app
    run -0 xstat --profile -e faults:u ./app
    assert_output --partial "install tools-debuginfo"
}

@test "debuginfod is asked once, after the run, and only for what is shown" {
    serve
    run -0 xstat -e faults:u ./app
    run -0 xstat --profile=1 -e faults:u sh -c './app; work faults 3000'
    assert [ ! -e served/asked ]
    run -0 xstat --profile=1 -e faults:u sh -c './app; test ! -e served/asked'
    assert_line --regexp ' 300 +user +hidden +app$'
    refute_output --partial Downloading
    rm -r cache served/asked
    on_terminal 'xstat -r 3 --profile=1 -e faults:u ./app'
    assert_output --regexp 'Downloading the symbols of app.* 900 +user +[^ ]*hidden'
    assert_equal "$(<served/asked)" "$(build_id_of app)"
}

@test "a server that is down, or gives another build's file, costs only the names" {
    serve
    cp "$WORKLOADS/work" "served/$(build_id_of app)"
    run -0 xstat --profile=1 -e faults:u ./app
    assert_line --regexp " 300 +user +app\+$hidden +app$"
    rm -r cache
    kill "$pid"
    wait "$pid" || true
    run -0 xstat --profile=1 -e faults:u ./app
    assert_line --regexp " 300 +user +app\+$hidden +app$"
    assert_output --partial "Symbols could not be downloaded"
}

@test "a server that lacks the file is said to" {
    serve
    rm served/*
    run -0 xstat --profile=1 -e faults:u ./app
    assert_output --partial "No server of DEBUGINFOD_URLS has the symbols of $PWD/app."
}

@test "against a stripped build of other code, no function is new or gone, and the stripped side is named" {
    needs_builtin
    build app
    build other -DSHIFT
    run -0 xstat --simulate -r 2 --compare ./app.full './other x'
    assert_output --partial '[unknown] in other'
    assert_output --partial 'Stripped: other (after).'
    refute_output --regexp ' (gone|new) |(exported|hidden|main) in '
    run -0 xstat --simulate -r 2 --compare ./app './other x'
    assert_output --partial 'Stripped: app (before), other (after).'
}

@test "a signal ends a download, the result is still given, and the next run tries again" {
    serve
    touch served/stall
    xstat -o report --profile=1 -e faults:u ./app 3>&- &
    started+=($!)
    eventually test -s served/asked
    kill -TERM $!
    wait $! || ended_with=$?
    assert_equal "${ended_with-0}" 143
    assert_ended_early
    assert grep -q "app+$hidden" report
    assert grep -q "download of symbols was interrupted" report
    rm served/stall
    run -0 xstat --profile=1 -e faults:u ./app
    assert_line --regexp ' 300 +user +hidden +app$'
}

@test "an exact profile takes downloaded names, and their loss makes no function new or gone" {
    needs_builtin
    serve
    run -0 xstat --simulate -r 1 --profile=1000 --save named.json ./app
    assert_line --regexp 'user +hidden +app$'
    unset DEBUGINFOD_URLS
    run xstat --simulate -r 1 --baseline named.json ./app x
    assert_output --partial '[unknown] in app'
    refute_output --regexp '(exported|hidden|main|0x[0-9a-f]+) in app'
}

@test "a JIT's map names its code, and an address that it reused gets neither name" {
    run -0 xstat --profile -e faults:u "${JIT[@]}" sh "$(named 0 'one of two'); echo junk >>\$MAP; $(named 1 first)" \
        run 0 700 run 1 200 sh "$(named 1 second); $(named 0 'one of two'); printf '70000200 100 cut' >>\$MAP" run 2 100
    assert_line --regexp ' 700 +user +one of two +\[jit\]$'
    assert_line --regexp ' 200 +user +\[reused address\] +\[jit\]$'
    assert_line --regexp ' 100 +user +\[unknown\] +\[jit\]$'
}

@test "a map that was replaced before -p began gives the later name, and one that came late is a snapshot" {
    mkfifo go went
    start "${JIT[@]}" sh "$(named 0 dead); $(named 0 living); echo; cat go" run 0 500 sh 'echo >went'
    run -0 xstat --profile -e faults:u -p "$pid" sh -c 'echo >go; cat went'
    assert_line --regexp ' 500 +user +living +\[jit\]$'
    [[ $(stat -c %W "$(<perf-maps)") != 0 ]] || skip "/tmp keeps no times of birth"
    run -0 xstat --profile -e faults:u "${JIT[@]}" run 0 500 sh "sleep 0.05; $(named 0 late)"
    assert_line --regexp ' 500 +user +late +\[jit snapshot\]$'
}

@test "a map that is missing, stale, a link, a FIFO or another user's gives no names, and a note says why" {
    echo '70000000 100 planted' >planted
    cases=('true=have the JIT write' 'cp planted $MAP; touch -d "1 minute ago" $MAP=older than the process'
        'ln -s $PWD/planted $MAP=not a regular file' 'mkfifo $MAP=not a regular file')
    ((EUID != 0)) || cases+=('cp planted $MAP; chown 65534 $MAP=owner does not own it')
    for case in "${cases[@]}"; do
        run -0 xstat --profile -e faults:u "${JIT[@]}" sh "touch planted; ${case%=*}" run 0 500
        assert_line --regexp ' 500 +user +\[unknown\] +\[jit\]$'
        assert_output --partial "${case#*=}"
    done
}

@test "Node's hot function is named" {
    command -v node >/dev/null || skip "needs node"
    script='require("fs").appendFileSync("perf-maps", `/tmp/perf-${process.pid}.map\n`);
        function hot() { let s = 0; for (let i = 0; i < 1e6; i++) s = (s * 31 + i) | 0; return s }
        for (let i = 0; i < 200; i++) hot()'
    run -0 xstat --profile=3 -e cpu-clock:u node --perf-basic-prof -e "$script"
    assert_line --regexp 'user +[A-Za-z]+:\*hot .*\[jit\]$'
}

@test "-G profiles only its cgroup, and nested cgroups are not sampled twice" {
    make_cgroups
    mkfifo go went
    start sh -c "echo \$\$ >$made_cgroup/a/cgroup.procs; exec ${JIT[0]} \"\$@\"" - "${JIT[@]:1}" \
        sh "$(named 0 running); echo; cat go" run 0 500 sh 'echo >went' sh 'echo >go'
    job="sh -c 'echo \$\$ >$made_cgroup/a/cgroup.procs; sleep 0.01; exec work faults 700'; work faults 900"
    run -0 xstat --profile -e faults:u -G "$name/a" sh -c "echo >go; cat went; $job"
    cat go
    wait "$pid"
    assert_line --regexp ' 500 +user +running +\[jit\]$'
    assert_line --regexp ' 700 +user +faults +work$'
    run -0 xstat --profile -e faults:u --for-each-cgroup "$name,$name/a,$name/b" sh -c "$job"
    assert_line --regexp ' 700 +user +faults +work$'
    assert_output --partial "these cgroups together"
}

@test "a container's programs and maps are read under its own root and pid, even after it has ended" {
    needs_root
    unshare --mount --pid --fork true || skip "needs namespaces"
    mkfifo go went
    cp "$WORKLOADS"/{jit,work} .
    start unshare --mount --pid --fork --kill-child sh -c 'mount -t tmpfs none /tmp; cp jit work /tmp; exec /tmp/jit "$@"' - \
        sh "$(named 0 inside); echo; cat go" run 0 500 sh '/tmp/work faults 700; echo >went'
    inner=$(pgrep -P "$pid")
    run -0 xstat --profile -e faults:u -p "$inner" sh -c "echo >go; cat went; while test -e /proc/$inner; do sleep 0.01; done"
    assert_line --regexp ' 500 +user +inside +\[jit\]$'
    assert_line --regexp ' 700 +user +faults +work$'
}
