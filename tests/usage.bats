#!/usr/bin/env bats
# Options, event syntax, and the errors in both.
RUNS_ANYWHERE=1
# shellcheck source=tests/helper.bash
source "$BATS_TEST_DIRNAME/helper.bash"

@test "a syntax error has a caret under its place" {
    run -125 xstat -e 'faults,cs#' true
    assert_line --index 1 '    faults,cs#'
    assert_line --index 2 '             ^'
    refused "closing '}'" -e '{cs'
    refused "expected a modifier" -e cs:
    refused "unknown modifier 'x'" -e cycles:ux
    refused "given twice" -e cycles:uu
    refused "stops at ppp" -e cycles:pppp
    refused "expected an event name" -e cs,,faults
    refused "closing '/'" -e software/config=1
    refused "1, 2, 4 or 8" -e mem:0x1000/3
    refused "r, w, rw or x" -e mem:0x1000:wx
    refused "perf record" -e cs/freq=1/
    refused "(TPEBS) is not supported" -e cs:R
}

@test "a mistyped name gets the nearest one" {
    refused "did you mean 'cpu-clock'" -e cpu_clock
    refused "did you mean 'instructions'" -e instrctions
    refused "did you mean 'software'" -e softwar/config=1/
    refused "did you mean 'ipc'" -M ipx
    refused "did you mean --repeat" --repaet 3
}

@test "input past a limit is refused briefly, under a cap on memory" {
    needs_plain_build "the sanitizers reserve terabytes"
    ulimit -v 200000
    refused "limit of 4096 characters" -e "$(head -c 100000 /dev/zero | tr '\0' x)"
    assert_between 1 "${#output}" 300
    refused "one level of braces" -e "$(head -c 20000 /dev/zero | tr '\0' '{')"
    refused "limit of 100" --metric "m=$(head -c 20000 /dev/zero | tr '\0' '(')"
    list=$(printf 'cs,%.0s' {1..40000})cs
    refused "limit of 65536 events" -e "$list" -e "$list"
    truncate -s 300M huge.json
    refused "limit of 256 MiB" --baseline huge.json
    refused "stop at 8191" -C 0-99999999
}

@test "spaces, letter case, a CR and a BOM are accepted" {
    run xstat --explain -e $'\xef\xbb\xbf cs, Task-Clock ,{ CYCLES , l1-DCACHE-loads:k }\r'
    assert_success
    assert_line --regexp '^  cs +type=1 config=0x3$'
    assert_line --regexp '^  Task-Clock +type=1 config=0x1$'
    assert_line --regexp 'CYCLES.* type=0 '
    assert_line --regexp 'l1-DCACHE-loads.* type=3 .*exclude_user=1'
}

@test "short flags combine, prefixes and negations work, and options end at the command" {
    run xstat -ddx, -r2 --even cs --scale --no-append --explain echo -n
    assert_success
    assert_output --partial iTLB-loads
    run --separate-stderr xstat -n echo -e report
    assert_output report
    refused "ambiguous" --per-c
}

@test "perf's options that xstat lacks are refused by name" {
    for option in --bpf-prog=1 --iostat --record-tpebs --tpebs-mode=min; do
        refused "${option%=*} is not supported" "$option"
    done
}

@test "every usage error says what is wrong" {
    while IFS='|' read -r message options; do
        # shellcheck disable=SC2086
        refused "$message" $options
    done <<'END'
unknown option -Z|-Z
takes no value|--append=1
from 0 to|-r many
from 10 to|--timeout 5
choose one of --list|--doctor --list
--list takes one pattern|--list
--doctor takes no command|--doctor
does not go with --label|--diff --label n=1
do not go with --compare or --diff|--compare --save f
no layout for a comparison|--compare -j
do not go with --compare, --save|--save f -I 10
needs something to be a percentage of|--max cs=+2%
go with --compare|--shell
in place of -r|--budget 1
number of seconds|--budget soon
-F and -c go with --profile|-F 99
one of -F and -c|--profile -F 99 -c 1
--all-user and --all-kernel|--all-user --all-kernel
one of -p and -t|-p 1 -t 1
one of -G and --for-each-cgroup|-G a --for-each-cgroup b
cgroups are counted on CPUs|-G a -p 1
--per-thread needs|--per-thread -C 0
-n counts nothing|-n -e cs
--table needs|--table
need -I|--interval-count 2
one of --timeout and -I|--timeout 100 -I 10
reruns a command|--no-multiplex -p 1
count one whole command|--simulate -a
does not go with -i|--simulate -i
did you mean --simulate=valgrind?|--simulate=valgrnd
has no engine 'qemu'|--simulate=qemu
has no engine ''|--simulate=
--deterministic goes with --simulate|--deterministic
--deterministic goes with --simulate|--simulate --deterministic --no-simulate
does not go with -F or -c|--simulate --profile -F 99
unknown format|--format xml
one of -x, -j and --format|-x, -j
-B groups digits|-x, -B
one of -o and --log-fd|-o f --log-fd 2
holds one result|--format bencher -I 10
only a text layout|--explain --format csv
on a terminal|-I 10 --interval-clear
need -a or -C|--per-core
must follow the -e|--filter x
is for tracepoints|-e cs --filter x
is not online|-C 8000
runs backwards|-C 1-0
there is no process 4194304|-p 4194304
--control takes|--control 3
cannot use fd 99|--control fd:99
Bad file descriptor|--log-fd 99
NAME=LIMIT|--max cs
could be a change or a level|--max cs=2%
is not a limit|--min cs=lots
no folder sys|--sysroot missing
cannot read the tables|--tables missing
no core type|--cputype huge
bash, zsh or fish|--completion csh
END
    run -125 xstat --compare true
    run -125 xstat -r 2
    run -125 xstat --save file
    run -125 xstat
    assert_line --index 0 --partial Usage
}

@test "--list shows events and metrics, and matches a pattern" {
    run xstat --list fault
    assert_line --regexp '^  page-faults or faults +Page faults$'
    refute_output --partial cycles
    run --separate-stderr xstat --list ipc --format=json
    assert_equal "$(jq -r '.[] | select(.name == "ipc") | .definition' <<<"$output")" "instructions / cycles"
    run standin spr --list 'cas_*'
    assert_line --regexp '^  uncore_imc_1/cas_count_read/ +event=0x05,umask=0xcf$'
}

@test "--doctor tells what there is and what adds noise" {
    run xstat --doctor
    assert_success
    assert_line --regexp 'hardware events'
    run standin hybrid --doctor
    assert_line --regexp 'cpu_atom on CPUs 2-5'
    assert_line --regexp 'core types .*taskset'
    needs_nobody
    run nobody xstat --doctor
    assert_line --regexp '^  ok +user space'
    assert_line --regexp '^  no +kernel .*perf_event_paranoid=1'
}

@test "--explain runs nothing" {
    xstat --explain touch ran
    assert [ ! -e ran ]
}

@test "libpfm4's names work in -e and --pfm-events" {
    [[ $(uname -m) == x86_64 ]] || skip "libpfm4 has only the host architecture's tables"
    export LIBPFM_FORCE_PMU=skl
    # From Intel's manual: event 0x24 with umask 0x3f; cmask is bits 24-31 and inv bit 23.
    run standin spr --explain -e L2_RQSTS:MISS:u --pfm-events skl::INST_RETIRED:ANY_P:c=1:i
    assert_line --regexp 'L2_RQSTS:MISS:u +type=4 config=0x3f24 exclude_kernel=1'
    assert_line --regexp 'type=4 config=0x18000c0 exclude_guest=1$'
    refused "invalid event attribute" -e L2_RQSTS:NONSENSE
}

@test "an option is refused by the engine that lacks its ability" {
    refused "--within can count one whole command only, so it does not go with --profile" --within f --profile
    refused "--simulate can count one whole command only, so it does not go with -I" --simulate -I 10
    refused "so it does not go with -D" -e mem:environ -D 1
    refused "--profile samples one whole run, so it does not go with --no-multiplex" --profile --no-multiplex
    run -125 xstat --simulate
    assert_output --partial "a call that has no command"
}

@test "--explain of a simulation shows no attr, and leaves the machine as it is" {
    run standin spr --explain --simulate -e instructions,LLC-loads,cycles
    assert_success
    assert_line --regexp '^  LLC-loads +from .* caches'
    assert_line --regexp '^  cycles +not supported'
    refute_output --regexp 'type=|config='
    run standin spr --simulate --doctor
    assert_line --regexp 'hardware events +cpu'
}
