#!/usr/bin/env bats
# Units in limits and durations; bytes read and written; allocations. The workloads' sources give the true counts.
RUNS_ANYWHERE=1
# shellcheck source=tests/helper.bash
source "$BATS_TEST_DIRNAME/helper.bash"

PATH=$BATS_FILE_TMPDIR:$PATH
IO=read_bytes,written_bytes
HEAP=allocations,allocated_bytes

# build COMPILER SOURCE PROGRAM FLAGS...
build() {
    command -v "$1" >/dev/null || skip "needs $1"
    "$1" -D_GNU_SOURCE -O1 -fno-builtin -pthread -o "$BATS_FILE_TMPDIR/$3" "$TOP/tests/workloads/$2" "${@:4}"
}

setup_file() {
    build cc traffic.c traffic
    build cc heap.c heap
    build c++ news.cc news
}

needs_builtin() {
    [[ $(uname -m) == x86_64 ]] || skip "the builtin engine is for x86-64"
}

# pair EVENTS ARGUMENTS...: the values of two events.
pair() {
    csv -e "$@"
    assert_success
    echo "$(value "${1%,*}") $(value "${1#*,}")"
}

# assert_gain FIRST SECOND EVENTS ARGUMENTS...: what 100 rounds add to none. N stands for their number.
assert_gain() {
    local words=("${@:3}") none many
    read -ra none < <(pair "${words[@]/#N/000}")
    read -ra many < <(pair "${words[@]/#N/100}")
    assert_equal "${#none[@]} ${#many[@]}" '2 2'
    assert_equal "$((many[0] - none[0])) $((many[1] - none[1]))" "$1 $2"
}

@test "a limit's unit is converted to the figure's" {
    xstat --quiet -n --save stored.json -r 2 true
    jq '(.rows[] | select(.name == "duration_time")) |= (.value = 1.5e9 | .samples = [1.5e9, 1.5e9]) |
        (.rows[] | select(.name == "peak_memory")) |= (.value = 52e6 | .samples = [52e6, 52e6])' stored.json >known.json
    for limit in duration_time={1.5s,'1500 ms',1500000US,0.025min,1.5e9} peak_memory={52MB,50MiB,'52000 kb',52000000B}; do
        run -0 xstat --diff known.json known.json --max "$limit"
    done
    for limit in duration_time={1.499s,1499ms,0.02m} peak_memory={50MB,49MiB,0.05gb}; do
        run -1 xstat --diff known.json known.json --max "$limit"
        assert_output --regexp "is above the limit of ${limit#*=}($|"$'\n'")"
    done
    run -125 xstat --diff known.json known.json --max peak_memory=1s
}

@test "a unit of the wrong kind, or with two meanings, is refused before anything runs" {
    refused "a count is wanted, not a time" --max instructions=5ms
    refused "a time is wanted, not a size" --max task-clock=5MB
    refused "powers of 1000 or of 1024" --max peak_memory=50M
    refused "m could be" --max page-faults=5m
    refused "M could be" --max duration_time=5M
    refused "nothing converts to its unit, 'GHz'" --max ghz=3G
    refused "could be a change or a level" --max duration_time=+5ms
    refused "has two units" --max duration_time=+5ms%
    refused "'parsecs' is not a unit" --max duration_time=5parsecs
    refused "a point before a fraction" --max duration_time=1,5s
    refused "a time is wanted, not a size" -I 1kB
    refused "whole number of milliseconds" -I 500us
    refused "from 10 to" --timeout 0.005s
    refused "M could be" --compare --budget 2M
}

@test "a duration's unit is not dropped" {
    # Each would be 1 or 10 ms without it.
    csv -e duration_time -I 1h sleep 0.1
    assert_equal "$(cell value duration_time | wc -l)" 1
    run -0 xstat --quiet -n --timeout '10 Min' sleep 0.1
    run -124 xstat --quiet -n --timeout 0.01s sleep 20
    csv -e written_bytes -D 1h sh -c 'sleep 0.1; echo'
    assert_status not-counted written_bytes
}

@test "a large change reads as a factor" {
    for layout in --no-big-num --format=markdown; do
        run -1 xstat --compare -r 2 "$layout" --max written_bytes=+5% 'head -c 10 /dev/zero' 'head -c 12490 /dev/zero'
        assert_output --partial 'x1249 is above'
    done
}

@test "a limit measures the event or metric that it names" {
    csv -r 2 --max written_bytes=111.5kB --min written_bytes=111.5kB traffic plain 100
    assert_success
    assert_value 111500 written_bytes
    run -1 xstat -r 2 -n --max written_bytes=111499 traffic plain 100
    run -3 xstat -r 2 -n --max duration_tim=1s true
    assert_output --partial "did you mean 'duration_time'"
    standin_csv hybrid -r 2 -n --min ipc=0 true
    assert_success
}

@test "bytes are those of the read and write calls, and none of xstat's or its hooks'" {
    assert_gain 134000 111500 $IO traffic plain N
    csv -e $IO -r 3 --pre 'echo before' --post 'cat /proc/self/maps' traffic plain 100
    assert_value 111500 written_bytes
    assert_cells noise_percent 0 read_bytes
    assert_cells unit bytes read_bytes
    # A command that is held for tracing also reads from a pipe of xstat's.
    alone=$(pair $IO traffic plain 1)
    csv -e $IO,calls:one_round traffic plain 1
    [[ $(cell status calls:one_round) != counted ]] || assert_equal "$(value read_bytes) $(value written_bytes)" "$alone"
}

@test "bytes include children, orphans, and processes that outlive the command" {
    csv -e $IO sh -c 'traffic plain 1; traffic plain 2 | traffic orphan 3'
    assert_value 6690 written_bytes
    csv -e $IO sh -c 'traffic served 2 >ready & echo $! >pid; until [ -s ready ]; do :; done
        kill -USR1 $!; until [ -e done ]; do :; done'
    kill "$(<pid)"
    assert_value $((2230 + 6 + $(wc -c <pid))) written_bytes
}

@test "bytes need no privilege, even for a command that hides its memory" {
    needs_nobody
    cp "$BATS_FILE_TMPDIR/traffic" "$public"
    install -m 4755 "$BATS_FILE_TMPDIR/traffic" "$public/privileged"
    for command in 'traffic plain' 'traffic secret' 'privileged plain'; do
        # shellcheck disable=SC2086 # two words
        run --separate-stderr nobody env ASAN_OPTIONS= xstat --format=csv -e $IO $command 100
        assert_value 111500 written_bytes
    done
}

@test "bytes have no number where a part is missing" {
    csv -e $IO sh -c 'traffic ignored-slow 1; :'
    assert_status not-counted written_bytes
    csv -e $IO traffic ignored 1
    assert_status not-counted written_bytes
    assert_remark SIGCHLD
    csv -e $IO -i traffic plain 1
    assert_status not-supported written_bytes
    # The kernel adds an earlier child of xstat's to the same account.
    mkfifo gate
    run --separate-stderr bash -c 'cat gate >/dev/null & exec xstat --format=csv -e written_bytes sh -c "echo >gate; while [ -e /proc/$! ]; do :; done"'
    assert_status not-counted written_bytes
}

@test "intervals of bytes add up to the whole" {
    csv -e $IO -I 20 --summary sh -c 'traffic plain 1; sleep 0.1; traffic plain 2; sleep 0.1'
    assert_value 3345 written_bytes time=
    assert_equal "$(value written_bytes | awk '{ sum += $1 } END { print sum }')" 6690
}

@test "bytes of a running process are those since the attach" {
    start traffic served 100
    csv -e $IO -p "$pid" sh -c "kill -USR1 $pid; until [ -e done ]; do :; done"
    assert_value 134000 read_bytes
    assert_value 111500 written_bytes
    rm ready
    start sh -c 'sleep 20 & echo $!; wait'
    started+=("$(<ready)")
    csv -e $IO -p "$pid" true
    assert_status not-counted written_bytes
}

@test "simulated bytes are the program's, without the engine's" {
    needs_builtin
    assert_gain 134000 111500 $IO --simulate traffic orphan N
    assert_equal "$(pair $IO --simulate --within one_round traffic plain 100)" '134000 111500'
    build cc traffic.c traffic-static -static
    assert_equal "$(pair $IO --simulate traffic-static ignored 100)" '134000 111500'
    gate=(xstat --simulate --deterministic --max instructions=+10000% --max written_bytes=+5%)
    run -0 "${gate[@]}" --baseline base.json --save base.json traffic plain 100
    run -0 "${gate[@]}" --baseline base.json traffic plain 105
    run -1 "${gate[@]}" --baseline base.json traffic plain 106
}

@test "each allocation counts once, in every thread and child" {
    needs_builtin
    assert_gain 1000 102300 $HEAP --simulate heap plain N
    assert_gain 4000 409200 $HEAP --simulate heap shared N
    assert_gain 0 0 $HEAP --simulate heap failing N
    assert_gain 400 12000 $HEAP --simulate news N
    assert_gain 400 12000 $HEAP --simulate news N throw
    assert_equal "$(pair $HEAP --simulate heap interrupted 100000)" '1000000 102300000'
}

@test "counting allocations moves no other count" {
    needs_builtin
    assert_equal "$(pair instructions,branches --simulate --deterministic -e $HEAP heap plain 100)" \
        "$(pair instructions,branches --simulate --deterministic heap plain 100)"
}

@test "allocations within a function, or within an allocator" {
    needs_builtin
    assert_equal "$(pair $HEAP --simulate --within one_round heap shared 100)" '4000 409200'
    assert_equal "$(pair $HEAP --simulate --within calloc heap plain 100)" '100 400'
}

@test "allocations in static programs" {
    needs_builtin
    build cc heap.c heap-static -static
    assert_gain 4000 409200 $HEAP --simulate heap-static shared N
    build c++ news.cc news-static -static
    assert_gain 400 12000 $HEAP --simulate news-static N
}

@test "allocations in a stripped program that brings its own malloc" {
    needs_builtin
    build cc heap.c heap-own -O2 -s "$TOP/tests/workloads/bump.c"
    assert_gain 1000 102300 $HEAP --simulate heap-own plain N
}

@test "allocations with musl" {
    needs_builtin
    build musl-gcc heap.c heap-musl
    assert_gain 4000 409200 $HEAP --simulate heap-musl shared N
    build musl-gcc heap.c heap-musl -static
    assert_gain 4000 409200 $HEAP --simulate heap-musl shared N
}

@test "allocations with jemalloc and mimalloc" {
    needs_builtin
    for library in libjemalloc.so.2 libmimalloc.so.2; do
        [[ -e /usr/lib/x86_64-linux-gnu/$library ]] || skip "needs $library"
        assert_gain 1000 102300 $HEAP --simulate env LD_PRELOAD=$library heap plain N
        assert_gain 400 12000 $HEAP --simulate env LD_PRELOAD=$library news N
    done
}

@test "allocations are memcheck's total heap usage" {
    needs_builtin
    command -v valgrind >/dev/null || skip "needs valgrind"
    for command in 'heap plain 7' 'news 7' "sort --parallel=1 -S 1M -o /dev/null $TOP/Makefile"; do
        read -ra words <<<"$command"
        truth=$(valgrind --undef-value-errors=no "${words[@]}" 2>&1 | tr -d , | awk '/total heap usage/ { print $5, $9 }')
        assert_equal "$(pair $HEAP --simulate "${words[@]}")" "$truth"
    done
}

@test "allocations need the builtin engine" {
    needs_builtin
    csv -e $HEAP,duration_time true
    assert_status not-supported allocations
    assert_remark "Add --simulate"
    csv --simulate -e allocations:k,instructions true
    assert_status not-supported allocations:k
    command -v valgrind >/dev/null || skip "needs valgrind"
    csv -e $HEAP,$IO,instructions --simulate=valgrind true
    assert_status not-supported allocated_bytes
    assert_status not-supported read_bytes
    assert_remark "That takes --simulate=builtin"
}

# assert_hidden CAUSE COMMAND...
assert_hidden() {
    csv --simulate -e $HEAP,instructions "${@:2}"
    assert_status not-counted allocations
    assert_status not-counted allocated_bytes
    assert_status simulated instructions
    assert_remark "$1"
}

@test "a stripped static program has no count of allocations, even as a child" {
    needs_builtin
    build cc heap.c heap-stripped -static -s
    assert_hidden "heap-stripped is static" sh -c 'heap-stripped plain 1; :'
}

# bats test_tags=slow
@test "a Go program has no count of allocations" {
    needs_builtin
    command -v go >/dev/null || skip "needs go"
    echo 'package main; func main() {}' >main.go
    go build -ldflags=-s -o program main.go
    assert_hidden "is a Go program" ./program
}

# bats test_tags=slow
@test "a Rust program's allocations count only if they go to malloc" {
    needs_builtin
    command -v rustc >/dev/null || skip "needs rustc"
    rustc -O -o plain "$TOP/tests/workloads/boxes.rs"
    assert_gain 100 2400 $HEAP --simulate ./plain N
    rustc -O --cfg own_allocator -o own "$TOP/tests/workloads/boxes.rs"
    assert_hidden "is a Rust program" ./own 100
    strip own
    assert_hidden "is a Rust program" ./own 100
}

@test "Bencher gets version 1 of its format, and a file of version 0 is not added to" {
    xstat --format=bencher --name one -e written_bytes -o bmf.json --append traffic plain 1
    xstat --format=bencher --name two -e written_bytes -o bmf.json --append traffic plain 2
    assert_equal "$(jq -Sc 'map_values(map(.measures.written_bytes))' bmf.json)" '{"one":[{"value":1115}],"two":[{"value":2230}]}'
    echo '{"old": {"faults": {"value": 1}}}' >bmf.json
    refused "not a bencher document" --format=bencher -o bmf.json --append
}
