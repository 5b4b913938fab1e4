#!/usr/bin/env bats
# Function tables, and the functions that a comparison names. The counts stand in workloads/pieces.S.
RUNS_ANYWHERE=1
# shellcheck source=tests/helper.bash
source "$BATS_TEST_DIRNAME/helper.bash"

# pieces FILE [FLAG...]
pieces() {
    [[ $(uname -m) == x86_64 ]] || skip "the workload is x86-64's"
    cc -nostdlib -static -no-pie -o "$1" "${@:2}" "$TOP/tests/workloads/pieces.S"
}

# table FILE: "name=count/calls" for each function, by name.
table() {
    jq -r '[.functions.files[] | [.names, .counts, .calls // []] | transpose[] | "\(.[0])=\(.[1])/\(.[2])"] | sort | join(" ")' "$1"
}

# changes ARGUMENTS...: "fate name before after" for each function that is named, in order.
changes() {
    xstat --format=json "$@" >comparison.json 2>remarks || (($? <= 2)) || cat remarks
    jq -r '.function_changes[].functions[] | "\(.fate) \(.name) \(.before) \(.after)"' comparison.json
}

@test "a stored result has each function's count and its true calls" {
    pieces app
    for options in '-r 1' '-r 3' '--profile -r 2'; do
        # shellcheck disable=SC2086
        xstat --quiet --simulate --save saved.json $options ./app
        run -0 table saved.json
        assert_output '_start=74/1 hopper=10/10 landing=10/10 looping=90/10 spinning=70/null split=70/20'
        jq -e '.rows[0].value == 324' saved.json
    done
    jq -e '[.profile.hits, (.rows[] | select(.name == "looping") | .hits)] == [324, 90]' saved.json
    xstat --report saved.json --format=json | jq -e --slurpfile saved saved.json '.functions == $saved[0].functions'
}

@test "Valgrind gives the same counts, and no calls that it cannot tell from loops" {
    pieces app
    xstat --simulate=valgrind --format=json ./app >saved.json
    run -0 table saved.json
    assert_output --regexp ' hopper=10/10 landing=10/10 looping=90/null spinning=70/null split=70/20$'
}

@test "within a function there is only what ran inside" {
    pieces app
    for engine in valgrind builtin; do
        xstat --simulate=$engine --format=json --within hopper -r 2 ./app >saved.json
        run -0 table saved.json
        assert_output 'hopper=10/10 landing=10/10'
        xstat --simulate=$engine --format=json --within looping named loop 3 2 >saved.json
        jq -e '([.functions.files[].counts[]] | add) == .rows[0].value' saved.json
    done
}

@test "the functions divide the first event" {
    pieces old
    pieces new -DN=11
    xstat --simulate -e branches,instructions -r 2 --format=json ./old >saved.json
    run -0 table saved.json
    assert_output '_start=60/1 hopper=10/10 landing=10/10 looping=60/10 spinning=40/null split=50/20'
    jq -e '[.rows[0, 1].value] == [230, 324]' saved.json
    run changes --simulate --baseline saved.json ./new
    assert_line --index 0 'changed _start 60 66'
}

@test "--compare, --baseline and --diff name the function, across folders and names" {
    mkdir a b
    pieces a/app
    pieces b/app -DEXTRA=2
    cp b/app new
    xstat --quiet --simulate --save old.json a/app
    xstat --quiet --simulate --save new.json ./new
    for call in '--simulate --compare a/app b/app' '--simulate --compare a/app ./new' '--simulate --baseline old.json b/app' '--diff old.json new.json'; do
        # shellcheck disable=SC2086
        run changes $call
        assert_output 'changed landing 10 30'
    done
}

@test "text and Markdown show the largest, new and vanished functions, calls and the rest" {
    pieces old
    pieces new -DN=20 -DLANDING=arrival -DEXTRA=9
    run -0 xstat --simulate --compare ./old ./new
    assert_line --regexp '^ +\+200 +\+61\.7% +new +200 +0 -> 20  arrival in new$'
    assert_line --regexp '^ +\+90 +\+27\.8% +90 +180 +10 -> 20  looping in new$'
    assert_line --regexp '^ +0 +0% +the rest, of which 2 changed$'
    run -0 xstat --simulate --compare --profile=1 --format=markdown ./old ./new
    assert_line '| +200 | +61.7% | new | 200 | 0 -\> 20 | arrival in new |'
    assert_line '| +300 | +92.6% |  |  |  | the rest, of which 6 changed |'
    run -0 xstat --simulate --compare --profile=9 ./old ./new
    assert_line --regexp '^ +-10 +-3\.1% +10 +gone +10 -> 0  landing in old$'
    refute_output --partial 'the rest'
}

@test "a limit without a baseline shows the profile itself" {
    pieces app
    for layout in --no-big-num --format={markdown,csv,json}; do
        run -0 xstat --simulate --profile=1 --max instructions=324 "$layout" ./app
        assert_line --regexp '\b90\b.*looping|looping.*\b90\b'
    done
}

@test "nothing is shown when the figure is the same" {
    pieces old
    pieces renamed -DLANDING=arrival
    for layout in --no-big-num --format=markdown; do
        run -0 xstat --simulate --compare "$layout" ./old ./old ./renamed
        refute_output --partial Where
    done
}

@test "suffixes and Rust's hashes do not tell functions apart, and C++'s parameters do" {
    while read -r before after name; do
        pieces old "-DLANDING=$before"
        pieces new "-DLANDING=$after" -DEXTRA=1
        run changes --simulate -r 1 --compare ./old ./new
        assert_line "$name"
    done <<'END'
f f.isra.0 changed f 10 20
f.constprop.1.isra.0 f.lto_priv.0 changed f 10 20
f.llvm.123 f.llvm.98765 changed f 10 20
main.f.func1 main.f.func2 new main.f.func2 0 20
_Z1fi _Z1fi.part.0 changed f(int) 10 20
_Z1fi _Z1fd new f(double) 0 20
_ZN3app4work17h0123456789abcdefE _ZN3app4work17hfedcba9876543210E.llvm.7 changed app::work 10 20
_RNvCs1234_3app4work _RNvCsabcd_3app4work changed app::work 10 20
END
}

@test "names stay text" {
    pieces old
    pieces new -DEXTRA=1
    for side in old new; do
        xstat --simulate --format=json "./$side" | sed 's/"landing"/"<b>|\\u001b[31m\\n"/' >"$side.json"
    done
    run xstat --diff old.json new.json
    assert_output --partial '<b>|\x1b[31m\x0a in new'
    run xstat --diff old.json new.json --format=markdown
    assert_output --partial '\<b\>\|\\x1b\[31m\\x0a in new'
}

@test "a damaged table is refused" {
    pieces app
    xstat --simulate --format=json ./app >saved.json
    for damage in '.files[0].counts |= .[1:]' '.files[0].counts[0] = -1' '.files[0].spreads = [1]' '.runs = 0' 'del(.files[0].counts)'; do
        jq ".functions |= ($damage)" saved.json >damaged.json
        run -125 xstat --diff saved.json damaged.json
        assert_output --partial 'damaged: functions.'
    done
}

@test "under ulimit -f or -v the totals are whole, and a note says why there is no table" {
    needs_plain_build "the sanitizers need all their address space"
    pieces app
    for limit in '-f 50000' '-v 80000'; do
        bash -c "ulimit $limit; exec xstat --simulate --format=json ./app" >saved.json
        jq -e --arg limit "ulimit ${limit% *}" '.rows[0].value == 324 and .functions == null and any(.notes[]; contains($limit))' saved.json
    done
    script='ulimit -v 60000; ./app; ./app; exit'
    xstat --simulate --deterministic --format=json sh -c "$script" >saved.json
    csv --simulate --deterministic sh -c "$script"
    assert_near "$(value instructions)" "$(jq 'select(.functions == null).rows[0].value' saved.json)" 1
}

# bats test_tags=slow
@test "8,000 threads have a table that adds up" {
    pieces app
    work idle 8000 || skip "this machine does not allow so many threads"
    xstat --simulate --format=json work idle 8000 fork 0 >saved.json
    jq -e '([.functions.files[].counts[]] | add) == .rows[0].value' saved.json
}

# bats test_tags=slow
@test "more blocks than there are counters leave the totals whole" {
    pieces app
    cc -nostdlib -static -o long -x assembler - <<'END'
.globl _start
_start: .fill 2200000, 2, 0x00eb # a jump to the next instruction
        mov $231, %eax
        xor %edi, %edi
        syscall
END
    xstat --simulate --format=json ./long >saved.json
    jq -e '.rows[0].value == 2200003 and .functions == null and any(.notes[]; contains("more distinct code"))' saved.json
}

# bats test_tags=alone
@test "samples name the function that takes more page faults, in a comparison and against a baseline" {
    xstat -e faults:u true 2>/dev/null || skip "may not count"
    run changes --profile -e faults:u -r 5 --warmup 1 --compare 'work faults 1000' 'work faults 3000'
    assert_line --index 0 --regexp '^changed [a-z_]+ 1000 3000$'
    xstat --quiet --profile -e faults:u -r 5 --save old.json work faults 1000
    run changes --baseline old.json -r 5 work faults 3000
    assert_line --index 0 --regexp '^changed [a-z_]+ 1000 3000$'
    csv --profile=1 -e faults:u -r 3 work faults 1000
    assert_equal "$(grep -c ',function,' <<<"$output")" 1
}
