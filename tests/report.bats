#!/usr/bin/env bats
# --report. The truth is what the run itself wrote.
# shellcheck disable=SC2016
# shellcheck source=tests/helper.bash
source "$BATS_TEST_DIRNAME/helper.bash"

LAYOUTS=(--no-big-num '-x,' -j --format={csv,tsv,json,markdown,github-benchmark,bencher}
    --metric-only '--metric-only -x;' '--metric-only -j' '--metric-only --format=json')
STORED=$TOP/tests/stored

# same_as_run LAYOUT RUNNER ARGUMENTS...: the report and the remarks of a run, and of its saved result.
same_as_run() {
    local layout
    read -ra layout <<<"$1"
    "${@:2:$#-2}" "${layout[@]}" --save saved.json -o live "${!#}" 2>live.remarks
    xstat --report saved.json "${layout[@]}" -o again 2>again.remarks
    diff live again
    diff live.remarks again.remarks
}

in_every_layout() {
    for layout in "${LAYOUTS[@]}"; do
        same_as_run "$layout" "$@"
    done
}

# For what --save does not take. Two runs on the stand-in differ only in their times.
same_as_second_run() {
    for layout in --no-big-num '-x,' -j --format={csv,markdown} --metric-only; do
        standin "$1" "$layout" -o live "${@:2}"
        standin "$1" --format=json "${@:2}" | xstat --report - "$layout" -o again
        diff <(without_times live) <(without_times again)
    done
}

without_times() {
    grep -Ev 'started on|seconds|_time|peak.memory' "$1" | sed -E 's/^(\| |\{"interval" : | *)0\.[0-9]+/TIME/'
}

@test "a plain count, one with notes and labels, and repeated runs" {
    in_every_layout xstat -r 1 true
    in_every_layout xstat -r 3 --label 'a|b=<i>' --label c=d -e faults,faults,task-clock,software/config=999/ true
    same_as_run --table xstat -r 4 -e cs true
}

@test "core types, scaled counts and metrics" {
    in_every_layout standin hybrid -r 2 -d -M ipc:u -e cycles,instructions,cpu_atom/r1/,task-clock true
    in_every_layout standin zen4 -r 1 -ddd --metric 'tiny=cycles / 3e9' -e cycles,branches,branch-misses true
}

@test "CPUs, the topology and devices" {
    in_every_layout standin spr -r 1 -a -A -e cycles,instructions,cas_count_read,cpu/event=1,percore/ true
    in_every_layout standin spr -r 2 -a --per-core -e cycles,instructions,power/energy-pkg/ true
    for level in socket die cluster cache node; do
        same_as_run -j standin spr -r 1 -a "--per-$level" -e cycles true
    done
    same_as_run --no-big-num standin hybrid -r 1 -a --per-socket -e cycles,instructions true
}

@test "cgroups" {
    needs_root
    xstat -a -e cs -G / true 2>/dev/null || skip "needs a cgroup hierarchy that has perf_event"
    in_every_layout xstat -r 1 -a -e cs,cpu-clock -G / true
}

@test "simulated counts" {
    needs_plain_build "Valgrind is slow, and once is enough"
    command -v valgrind || skip "needs valgrind"
    same_as_run --no-big-num xstat -r 1 --simulate -e instructions,cs true
    run xstat --report saved.json -x,
    assert_line --regexp '^[0-9]+,simulated,instructions,'
}

@test "top-down is a grid in a file, and bars on a terminal" {
    in_every_layout standin spr -r 1 --topdown --td-level 2 true
    on_terminal "env STANDIN=spr $(dirname "$XSTAT")/tests/xstat-standin --sysroot spr -r 1 --topdown --td-level 2 --save f true"
    assert_output --regexp 'tma_retiring +.*[#.]{30}'
    live=$output
    on_terminal "xstat --report f"
    assert_equal "$output" "$live"
}

# bats test_tags=slow
@test "intervals, with and without a summary, from a pipe" {
    same_as_second_run hybrid -a -I 10 --interval-count 3 -e cycles,instructions
    same_as_second_run spr -a -A -I 10 --interval-count 2 --summary -e cycles,instructions
    xstat --format=json -I 10 --interval-count 3 --summary -e cs,software/config=999/ sleep 1 >stream
    run --separate-stderr xstat --report /dev/stdin --format=json <stream
    assert_output "$(<stream)"
    run --separate-stderr xstat --report - < <(head -2 stream)
    refute_output --partial "Not supported"
    assert_remark "Not supported"
    run -125 xstat --report stream --format=bencher
    assert_output --partial "holds one whole result"
}

@test "-r 0 and --append" {
    script='echo >>runs; [ $(wc -l <runs) -lt 3 ] || { rm runs; exit 1; }'
    for layout in '-x,' --format={csv,markdown}; do
        run -1 standin zen4 -r 0 -e cycles "$layout" -o live sh -c "$script"
        run -1 standin zen4 -r 0 -e cycles --format=json -o stream sh -c "$script"
        xstat --report stream "$layout" -o again
        diff <(without_times live) <(without_times again)
    done
    for layout in --no-big-num --format={csv,json}; do
        rm -f live all
        for event in cs faults; do
            xstat -r 1 -e "$event" "$layout" -o live --append --save one true
            cat one >>all
        done
        xstat --report all "$layout" -o again
        diff live again
    done
}

@test "--hide-zero-events leaves out a stored zero and its rate" {
    xstat --quiet -r 1 -e dummy,faults,task-clock --save f true
    csv --report f
    assert_value 0 dummy
    csv --report f --hide-zero-events
    assert_success
    refute_output --partial dummy
    assert_status counted faults
    assert_status counted system_time
}

@test "a profile" {
    xstat --format=json -o stored --profile=1 -e faults -c 1 work faults 5000
    run xstat --report stored --format=json
    assert_output "$(<stored)"
    run xstat --report stored
    assert_line --partial "Profile of faults: $(jq .profile.hits stored) samples"
    assert_line --regexp '^ +9[0-9.]+% +5000  user +faults +work$'
    run xstat --report stored -x,
    assert_line --regexp '^5000,samples,faults,0,100.00,9[0-9.]+,% in .*/work \(user\)$'
}

@test "a comparison shows each command's rows under its name, and no verdict" {
    run -1 standin zen4 --compare -r 2 -e cycles --max cycles=1 --format=json -o stored true 'true again'
    jq 'del(.display, .rows[].display, .rows[].traits)' stored >first-release
    for file in stored first-release; do
        run -0 xstat --report "$file"
        assert_line " Performance counter stats for 'true', 'true again' (2 runs):"
        assert_line --regexp '^true again +1000 +cycles$'
        assert_line --regexp '^true +[0-9]+ ns +duration_time'
        assert_line --partial "only the rows of a comparison"
        refute_output --regexp 'BROKEN|seconds time elapsed'
    done
    xstat --report stored --format=json -o rows
    assert_equal "$(jq -c '[has("verdict"), .notes[-1]]' rows)" \
        '[false,"These are only the rows of a comparison that was read from stored, without its changes and any verdict."]'
}

@test "a stored comparison gives the trackers the keys of its run" {
    keys='[paths(numbers) | join("|")] | sort'
    compare=(standin hybrid --compare -r 2 -e cycles 'true a' 'true a/b' 'true a')
    "${compare[@]}" --format=json -o stored
    jq 'del(.display, .rows[].display, .rows[].traits)' stored >first-release
    "${compare[@]}" --format=bencher -o bencher
    "${compare[@]}" --format=github-benchmark -o github
    for file in stored first-release; do
        xstat --report "$file" --format=bencher -o again
        assert_equal "$(jq -c keys again)" '["true a","true a #3","true a/b"]'
        assert_equal "$(jq -c '[.[][].measures | keys | map(select(startswith("cycles")))] | unique' again)" '[["cycles","cycles [cpu_atom]","cycles [cpu_core]"]]'
        assert_equal "$(jq "$keys" again)" "$(jq "$keys" bencher)"
        assert_equal "$(xstat --report "$file" --format=github-benchmark | jq 'map(.name)')" "$(jq 'map(.name)' github)"
    done
}

@test "the time, the host and labels are stored, and labels stay text" {
    before=$(date +%s)
    xstat --quiet -r 1 -e cs --label $'bad=\033[2J*x*' --label commit=3f2a --save f true
    assert_equal "$(jq -c '[.version, .host, .labels.commit]' f)" "[1,\"$(uname -n)\",\"3f2a\"]"
    assert_between "$before" "$(jq '.started | fromdateiso8601' f)" "$(date +%s)"
    run xstat --report f
    assert_line ' Labels: bad=\x1b[2J*x*, commit=3f2a'
    run xstat --report f --format=markdown
    assert_line 'Labels: bad=\\x1b\[2J\*x\*, commit=3f2a'
    run xstat --diff f f
    assert_line --partial '(1 run; bad=\x1b[2J*x*, commit=3f2a)'
    jq '.started = "2001-02-03T04:05:06Z" | .rows[1].value = 1.5' f >edited
    TZ=UTC xstat --report edited -o text
    assert_equal "$(head -1 text)" '# started on Sat Feb  3 04:05:06 2001'
}

@test "the start may be any time of RFC 3339" {
    for time in 2017-01-01T00:00:00{Z,+00:00,.999999999Z} '2017-01-01 05:30:00+05:30' 2016-12-31T16:00:00.5-08:00 \
        2017-01-01t00:00:00z 2016-12-31T23:59:60Z; do
        jq --arg time "$time" '.started = $time' "$STORED/version-1-traits.json" >edited
        assert_equal "$(TZ=EST5 xstat --report edited --format=json | jq -r .started)" 2017-01-01T00:00:00Z
    done
}

@test "no text of the user's makes a JSON key come twice" {
    keys() {
        python3 -c 'import json, sys; print(ascii(json.loads(sys.stdin.buffer.read(), object_pairs_hook=list)))' |
            grep -oP "\\('\\K$1[^']*" | paste -sd,
    }
    refused "not valid UTF-8" --label $'caf\xe9=1' --save f
    xstat --quiet -r 1 --label café=$'\xe9' --save f true
    assert_equal "$(xstat --report f --format=json | jq -ac .labels)" '{"caf\u00e9":"\ufffd"}'
    assert_equal "$(xstat --compare -r 2 -n --format=bencher $'true \xe9' $'true \xe8' | keys true)" 'true \ufffd,true \ufffd #2'
    assert_equal "$(xstat -e $'cs/name=\'a\xe9\'/,faults/name=\'a\xe8\'/' --format=bencher true | keys a)" 'a\ufffd'
    standin zen4 -C 0 -A -j --metric-only --metric cpu=cycles -o grid true
    assert_equal "$(keys cpu <grid)" 'cpu,cpu #2'
}

@test "a file of the first release opens whole, and what it lacks is not made up" {
    run xstat --report "$STORED/version-1-hybrid.json" --format=json
    kept='[.profile, (.rows[] | del(.traits, .display))]'
    assert_equal "$(jq -c "$kept" <<<"$output")" "$(jq -c "$kept" "$STORED/version-1-hybrid.json")"
    run xstat --report "$STORED/version-1-hybrid.json"
    assert_line --regexp '^S0 +18000 +cpu_atom \(85.7%\)$'
    assert_line --regexp '^S0 +42000 +instructions +# +2.00  insn per cycle$'
    run xstat --report "$STORED/version-1-hybrid.json" -j
    assert_line --regexp '"socket" : "S0", "aggregate-number" : null, .*"cpu_core/cycles/", "event-runtime" : null'
    xstat --report "$STORED/version-1.json" -x, -o rows
    assert_equal "$(head -1 rows)" '1001,,page-faults,0.00%,,100.00,400.400,K/sec'
    xstat --format=json --profile=1 -e faults -c 1 work faults 5000 | jq 'del(.display, .rows[].display, .rows[].traits)' >old
    run xstat --report old
    assert_line --regexp '% +5000  user +faults +work$'
}

@test "in a file of the first release, a rate after a user's metric is still a rate" {
    xstat --quiet -r 2 --metric x=faults/2 -e faults,task-clock --save new true
    jq 'del(.display, .rows[].display, .rows[].traits)' new >old
    run xstat --diff old old --max faults=+900%
    assert_line --regexp '^ +x$'
    refute_output --partial faults_per_second
    run xstat --report old
    assert_line --regexp '^ +[0-9]+ +faults +# +[0-9.]+ x'
    placing='[.rows[] | select(.name != "largest_process") | [.name, .display.origin, .display.beside]]'
    assert_equal "$(xstat --report old --format=json | jq -c "$placing")" "$(jq -c "$placing" new)"
}

@test "a file with traits opens whole" {
    run xstat --report "$STORED/version-1-traits.json" --format=json
    assert_equal "$(jq -cS . <<<"$output")" "$(jq -cS . "$STORED/version-1-traits.json")"
}

@test "whether a figure depends on the CPU is not taken from its name" {
    standin zen4 --quiet -r 2 -e "cpu/event=1,name='inst_retired:any_p'/,faults/name='rare_subsystem:event'/" --save new true
    jq '.machine.cpu_model = "another"' new >other
    jq 'del(.display, .rows[].display, .rows[].traits)' other >old
    jq 'del(.display, .rows[].display, .rows[].traits)' new >old-here
    for pair in 'other new' 'old new' 'new old' 'old old-here'; do
        read -ra files <<<"$pair"
        run -3 xstat --diff "${files[@]}" --max inst_retired:any_p=+2%
        assert_output --partial machine.cpu_model
    done
    run -0 xstat --diff old new --max rare_subsystem:event=+2%
    run -3 xstat --diff old old-here --max rare_subsystem:event=+2%
    sed -i s/rare_subsystem/sched/ old old-here
    run -0 xstat --diff old old-here --max sched:event=+2%
}

@test "the footer's figures are found by what they are, not by their names" {
    run xstat -e faults/name=peak_memory/,faults/name=duration_time/,peak_memory,duration_time work faults 5000 sleep 20
    assert_between 20000 "$(awk '/KiB peak memory/ { print $1 }' <<<"$output")" 40000
    assert_between 0.02 "$(awk '/seconds time elapsed/ { print $1 }' <<<"$output")" 60
    run xstat -e faults/name=peak_memory/ true
    refute_line --regexp ' 0 KiB peak memory'
}

@test "damage is named, and the file that is read is never overwritten" {
    xstat --quiet -r 1 -e cs --save good true
    while IFS='|' read -r change message; do
        jq "$change" good >bad
        run -125 xstat --report bad
        assert_output --partial "bad: damaged: $message is missing or not valid"
    done <<'END'
.started = "2026-02-31T00:00:00Z"|started
.started = "2026-02-03T00:00:00"|started
.started = "2026-02-03T00:00:00.Z"|started
.started = "2026-02-03T00:00:00Z and"|started
.host = 1|host
.labels = []|labels
.labels.a = 1|labels.a
.display.by = "moon"|display.by
.rows[0].traits.depends_on_cpu = 0|rows[0].traits.depends_on_cpu
.rows[1].display.role = "part"|rows[1].display.pmu
.rows[0].kind = "function"|rows[0].file
END
    { jq -c . good && echo '{"version": 1, ]'; } >bad
    run -125 xstat --report bad -x,
    assert_line --partial ',cs,'
    assert_line --partial 'bad:2:16: not valid JSON'
    run -125 xstat --report /dev/null
    assert_output --partial "is empty"
    run -125 xstat --report .
    assert_output --partial "cannot read"
    cp good copy
    run -125 xstat --report good -o ./good
    cmp good copy
}
