# shellcheck shell=bash disable=SC2034,SC2154 # the tests use these names, and bats sets $output
bats_require_minimum_version 1.8.0
bats_load_library bats-support
bats_load_library bats-assert

TOP=$(realpath "$BATS_TEST_DIRNAME/..")
XSTAT=$TOP/${TESTED_BUILD:-build}/xstat
WORKLOADS=$TOP/build/tests
PERFMON=$TOP/../shared/perfmon
GETPPID=syscalls:sys_enter_getppid
PATH=$(dirname "$XSTAT"):$WORKLOADS:$PATH:/usr/sbin:/sbin
export LC_ALL=C XDG_DATA_HOME=$BATS_RUN_TMPDIR/data XDG_DATA_DIRS=$BATS_RUN_TMPDIR/data XDG_CONFIG_HOME=$BATS_RUN_TMPDIR/config
unset XSTAT_TABLES DEBUGINFOD_URLS

setup() {
    cd "$BATS_TEST_TMPDIR" || return
    started=()
    SECONDS=0
    # A sanitizer's finding must fail the test even where the status is not looked at, or is expected to be 1.
    export ASAN_OPTIONS=log_path=$BATS_TEST_TMPDIR/sanitizer:handle_abort=1
    export UBSAN_OPTIONS=log_path=$BATS_TEST_TMPDIR/sanitizer:abort_on_error=1
    exec </dev/null
    if ((EUID != 0 && $(</proc/sys/kernel/perf_event_paranoid) > 1)) && [[ -z ${RUNS_ANYWHERE-} ]]; then
        skip "counting the kernel's side needs root, or kernel.perf_event_paranoid at most 1"
    fi
}

teardown() {
    ((${#started[@]} == 0)) || { kill -KILL "${started[@]}"; wait "${started[@]}"; } 2>/dev/null || true
    [[ -z ${made_cgroup-} ]] || find "$made_cgroup" -depth -type d -exec rmdir {} +
    [[ ! -e $BATS_TEST_TMPDIR/perf-maps ]] || xargs rm -f <"$BATS_TEST_TMPDIR/perf-maps"
    [[ -z ${public-} ]] || rm -r "$public"
    ! compgen -G "$BATS_TEST_TMPDIR/sanitizer.*" >/dev/null || fail "$(cat "$BATS_TEST_TMPDIR"/sanitizer.*)"
}

needs_root() {
    ((EUID == 0)) || skip "needs root"
}

needs_no_pmu() {
    if compgen -G '/sys/bus/event_source/devices/cpu*' >/dev/null || compgen -G '/sys/bus/event_source/devices/armv*' >/dev/null; then
        skip "this machine has a PMU"
    fi
}

needs_perfmon() {
    [[ -d $PERFMON ]] || skip "needs a copy of intel/perfmon in ../shared/perfmon"
}

needs_plain_build() {
    [[ $XSTAT != */sanitized/* ]] || skip "$1"
}

# Makes `nobody COMMAND...` work, with xstat and the workloads in $public.
needs_nobody() {
    needs_root
    (($(</proc/sys/kernel/perf_event_paranoid) == 2)) || skip "needs kernel.perf_event_paranoid to be 2"
    public=$(mktemp -d -p /tmp)
    chmod 755 "$public"
    cp "$XSTAT" "$WORKLOADS"/{work,named,libnamed.so} "$public"
}

nobody() {
    (cd / && PATH=$public:/usr/bin:/bin setpriv --reuid 65534 --regid 65534 --clear-groups "$@")
}

# Makes the cgroups $name/a and $name/b, in $made_cgroup.
make_cgroups() {
    needs_root
    mount=$(awk '$3 == "cgroup2" { print $2; exit }' /proc/mounts)
    name=xstat-test-$$
    if [[ -z $mount ]] || grep -q 'cgroup .*perf_event' /proc/mounts || ! mkdir "$mount/$name"; then
        skip "needs a writable cgroup2 hierarchy that has perf_event"
    fi
    made_cgroup=$mount/$name
    mkdir "$made_cgroup"/{a,b}
}

# Starts a command that prints a line when it is ready, and sets $pid.
start() {
    "$@" >ready 3>&- &
    pid=$!
    started+=("$pid")
    eventually test -s ready
}

eventually() {
    for _ in {1..1000}; do
        "$@" && return
        sleep 0.01
    done
    fail "never happened: $*"
}

is_gone() {
    [[ $1 =~ ^[0-9]+$ ]] && ! kill -0 "$1" 2>/dev/null
}

# For a test whose commands sleep for 20 s unless something ends them.
assert_ended_early() {
    ((SECONDS < 20)) || fail "a command slept to its end"
}

# Runs xstat with CSV in $output and its remarks in $stderr.
csv() {
    run --separate-stderr xstat --format=csv "$@"
}

# Gives the test its own copy of a stand-in machine, which is written once for each file of tests.
make_machine() {
    [[ -d $BATS_FILE_TMPDIR/$1 ]] || "$TOP/tests/standin/machine" "$1" "$BATS_FILE_TMPDIR/$1"
    [[ -d $1 ]] || cp -r "$BATS_FILE_TMPDIR/$1" "$1"
}

# standin MACHINE ARGUMENTS...: xstat on the stand-in kernel. The machine is made in ./MACHINE on first use.
standin() {
    make_machine "$1"
    STANDIN=$1 "$(dirname "$XSTAT")/tests/xstat-standin" --sysroot "$1" "${@:2}"
}

standin_csv() {
    run --separate-stderr standin "$1" --format=csv "${@:2}"
}

# tell MACHINE LINE...: adds settings for the stand-in; see tests/standin/kernel.c.
tell() {
    make_machine "$1"
    printf '%s\n' "${@:2}" | cat - "$1/standin" >settings
    mv settings "$1/standin"
}

# cell COLUMN NAME [COLUMN=VALUE]...: that column of the matching rows of the CSV in $output.
cell() {
    awk -f "$TOP/tests/checks/cell.awk" -- "$1" "name=$2" "${@:3}" <<<"$output"
}

value() {
    cell value "$@"
}

# assert_cells COLUMN EXPECTED NAME [COLUMN=VALUE]...; EXPECTED has a word for each cell that is not empty.
assert_cells() {
    local cells
    cells=$(cell "$1" "${@:3}") || return
    assert_equal "$(xargs <<<"$cells")" "$2"
}

assert_value() {
    assert_cells value "$@"
}

assert_status() {
    assert_cells status "$@"
}

assert_between() {
    awk -v low="$1" -v value="$2" -v high="$3" 'BEGIN { exit !(value ~ /^-?[0-9.e+-]+$/ && low <= value + 0 && value + 0 <= high) }' ||
        fail "'$2' is not between $1 and $3, in:"$'\n'"$output"
}

# assert_near EXPECTED ACTUAL PERCENT; EXPECTED is an awk expression.
assert_near() {
    assert_between "$(awk "BEGIN { printf \"%.17g\", ($1) * (1 - $3 / 100) }")" "$2" "$(awk "BEGIN { printf \"%.17g\", ($1) * (1 + $3 / 100) }")"
}

assert_remark() {
    [[ $stderr == *"$1"* ]] || fail "stderr lacks '$1':"$'\n'"$stderr"
}

# refused MESSAGE ARGUMENTS...: xstat fails with that message, and runs nothing.
refused() {
    run -125 xstat "${@:2}" touch ran
    assert_output --partial -- "$1"
    assert [ ! -e ran ]
}

# Runs a command on a terminal.
on_terminal() {
    run env -u NO_COLOR TERM=xterm script -qec "$1" /dev/null
}

# results VALUE...: writes 1.json, 2.json and so on, in which `faults` has these values in each of two runs. Result N has
# the label commit=cN.
results() {
    xstat --quiet --save template -r 2 -e faults true
    python3 - "$@" <<'EOF'
import json, sys
document = json.load(open("template"))
document["rows"] = [row for row in document["rows"] if row["name"] == "faults"]
for place, value in enumerate(map(float, sys.argv[1:]), 1):
    document["labels"] = {"commit": f"c{place}"}
    document["rows"][0].update(value=value, samples=[value, value])
    with open(f"{place}.json", "w") as file:
        json.dump(document, file)
EOF
}

# edit_json FILE FILTER
edit_json() {
    jq "$2" "$1" >edited
    mv edited "$1"
}
