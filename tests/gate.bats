#!/usr/bin/env bats
# --compare, baselines and limits. They are tested on exact counts; bench/ has the trials on noisy ones.
# shellcheck disable=SC2016
# shellcheck source=tests/helper.bash
source "$BATS_TEST_DIRNAME/helper.bash"

edit() {
    jq "$1" base.json >edited.json
}

@test "--compare finds a difference, its size and its direction" {
    run xstat --compare -r 10 -e faults:u --format=json 'work faults 10000' 'work faults 12000' "work 'faults' 8000"
    assert_success
    assert_equal "$(jq -c '[.changes[] | select(.name == "faults:u") | [(.change_percent | round), .direction]]' <<<"$output")" '[[20,"worse"],[-20,"better"]]'
    csv --compare -r 5 -e faults:u 'work faults 10000' 'work faults 12000'
    assert_between 19 "$(value faults:u.change 'scope=work faults 12000')" 21
}

@test "--compare interleaves in a random order, after a warm-up" {
    xstat --compare --shell -r 40 'printf A >>order' 'printf B >>order'
    assert_equal "$(fold -w2 order | sort -u | xargs)" "AB BA"
    assert_equal "$(wc -c <order)" 82
}

@test "--compare hides output unless asked, and shows a failing command's last words" {
    run -0 xstat --compare -r 2 -n 'echo noi""se' true
    refute_line noise
    run xstat --compare -r 2 -n --show-output 'echo noise' true
    assert_line noise
    run -3 xstat --compare true 'sh -c "seq 9999 >&2; exit 4"'
    assert_output --regexp 'exited with status 4.*9999$'
    run -3 xstat --compare true no-such-command
    run -125 xstat --compare true 'true | true'
    assert_output --partial --shell
}

# bats test_tags=alone
@test "on a terminal there is a progress bar and a histogram" {
    on_terminal "LC_ALL=C.UTF-8 xstat --compare -r 10 'sleep 0.01' 'sleep 0.05'"
    assert_output --partial "s left"
    assert_output --partial "█"
    assert_output --partial "worse"
}

@test "limits pass, break, and list every breach" {
    commands=('work faults 10000' 'work faults 11000')
    run -0 xstat --compare -e faults --max faults=+15% --min page-faults=+5% "${commands[@]}"
    run -1 xstat --compare -e faults --max faults=+2% --max peak_memory=1e6 --max FAULTS=20000 "${commands[@]}"
    assert_equal "$(grep -c '^ BROKEN' <<<"$output") $(grep -c '^ PASS' <<<"$output")" "2 1"
    run -0 xstat -e software/config=2/ --max software/config=2/=2000 work faults 1000
    run -1 xstat --metric 'twice=2 * faults' --min twice=5000 work faults 1000
}

@test "one run decides nothing, and neither does an interval across the limit" {
    run -2 xstat -r 1 -e faults --max faults=1e9 true
    assert_output --partial INCONCLUSIVE
    script='if [ -e odd ]; then rm odd; exec work faults 3000; fi; : >odd; exec work faults 1000'
    run -2 xstat -r 6 -e faults --max faults=2100 sh -c "$script"
}

# bats test_tags=slow
@test "a baseline's events are measured again and held to +2%" {
    xstat --save base.json -e faults:u --metric 'kilo=faults:u / 1000' work faults 10000
    assert_equal "$(jq -c '[.version, .command, (.rows[0].samples | length >= 10)]' base.json)" '[1,["work","faults","10000"],true]'
    run -0 xstat --baseline base.json work faults 10100
    assert_output --partial "faults:u is held to +2%"
    run -1 xstat --baseline base.json work faults 10400
    run -0 xstat --baseline base.json --max kilo=+5% work faults 10400
    xstat --save new.json -r 5 -e faults:u work faults 10400
    run -1 xstat --diff base.json new.json
    run -0 xstat --diff new.json base.json
    run -1 --separate-stderr xstat --diff base.json new.json --format=markdown
    assert_line --regexp '^\| faults:u \|.*\| \+4\.0%.*\*\*worse\*\* \|$'
}

# bats test_tags=alone
@test "for the default set, the gate holds instructions, else task-clock" {
    needs_no_pmu
    xstat --save base.json -r 5 work spin 10
    run -1 xstat --baseline base.json -r 5 work spin 50
    assert_output --partial "task-clock is held to +2%"
}

# bats test_tags=alone
@test "a gate never passes by accident" {
    xstat --save base.json -r 3 -e faults,task-clock work faults 1000
    run -3 xstat --baseline base.json work faults 1000 exit 1
    run -3 xstat --baseline base.json no-such-command
    run -3 xstat --baseline base.json --max fualts=+2% work faults 1000
    assert_output --partial "did you mean 'faults'"
    run -3 xstat -e software/config=999/,cs --max software/config=999/=5 true
    assert_output --partial not-supported
    run -3 xstat --baseline base.json -e cs true
    run -3 xstat --baseline base.json -i sh -c 'work faults 5000; true'
    assert_output --partial request.coverage
    run -3 xstat --baseline base.json -r 2 sh -c 'work sleep 600 faults 5000 >/dev/null 2>&1 &'
    assert_output --partial outlived
    refused "would overwrite" --baseline base.json -o ./base.json
    while IFS='|' read -r change field; do
        edit "$change"
        run -3 xstat --diff edited.json base.json --max faults=+50% --max task-clock=+9000%
        assert_output --partial "$field"
    done <<'END'
.rows[0].context = "user"|the context differs
.machine.cpu_model = "another"|machine.cpu_model
.machine.simulator = "callgrind"|machine.simulator
.machine.architecture = "vax"|machine.architecture
.request.within = "main"|request.within
END
    edit '.machine.cpu_model = "another"'
    run -0 xstat --diff edited.json base.json --max faults=+2%
}

@test "a damaged or newer file is refused; one that went through Windows opens" {
    xstat --save base.json -r 3 -e faults true
    while IFS='|' read -r change message; do
        edit "$change"
        refused "$message" --baseline edited.json
    done <<'END'
.version = 2|upgrade xstat
del(.version)|not a result of xstat
.rows[0].samples = ["1"]|rows[0].samples
.rows[1].status = "fine"|rows[1].status
del(.machine)|machine.architecture
.request.options = ["--pre=touch ran"]|chooses no figures
END
    head -c 200 base.json >cut.json
    refused "not valid JSON" --baseline cut.json
    { printf '\xef\xbb\xbf' && sed 's/$/\r/' base.json; } >windows.json
    run -0 xstat --diff windows.json base.json --max faults=+200%
}

@test "a result of format version 1 opens whole" {
    run -1 --separate-stderr xstat --diff "$TOP"/tests/stored/version-1.json "$TOP"/tests/stored/version-1.json --max page-faults=999 --format=json
    assert_equal "$(jq -c '[.rows[] | [.name, .samples]]' <<<"$output")" "$(jq -c '[.rows[] | [.name, .samples]]' "$TOP"/tests/stored/version-1.json)"
}

@test "a failed run or a full disk never harms a saved file" {
    echo precious >base.json
    run -5 xstat --save base.json work exit 5
    run -125 bash -c 'ulimit -f 1; exec xstat --quiet --save base.json -r 50 true'
    assert_output --partial "cannot save"
    assert_equal "$(cat base.json*)" precious
    refused "cannot save to missing/base.json" --save missing/base.json
}

@test "a count that is over its limit only now and then does not pass" {
    script='echo >>runs; [ $(($(wc -l <runs) % 5)) != 0 ] || exec work faults 20000'
    run -2 xstat -r 10 -e faults --max faults=2000 sh -c "$script"
}

@test "a baseline that was not met is not replaced" {
    xstat --save base.json -r 3 -e faults work faults 1000
    run -1 xstat --baseline base.json --save ./base.json -r 3 work faults 2000
    run -1 xstat --baseline base.json -r 3 work faults 2000
}

# bats test_tags=alone
@test "a large baseline does not become the command's peak memory" {
    needs_plain_build "the sanitizers' memory is copied by fork"
    xstat --save base.json -r 10 -e peak_memory work faults 100
    edit '.rows[].samples |= [range(20000) as $i | .[$i % 10]]'
    run -0 xstat --baseline edited.json -r 20 --max peak_memory=+30% work faults 100
}

@test "a baseline of user space only says how to be judged" {
    xstat --quiet --save base.json -r 3 --all-user work faults 10000
    edit '.request.options = []'
    for limit in +5% 11000; do
        gate=(xstat --baseline edited.json -r 3 --max "page-faults:u=$limit")
        run -3 "${gate[@]}" work faults 10000
        assert_output --partial "'user' in the baseline, 'all' now; measure with --all-user"
        run -0 "${gate[@]}" --all-user work faults 10000
        run -1 "${gate[@]}" --all-user work faults 12000
    done
}

@test "the options in force are stored, and typed ones override them" {
    xstat --save base.json -r 2 --all-user --no-all-user --all-kernel -e faults true
    assert_equal "$(jq -c .request.options base.json)" '["--all-kernel","--event=faults"]'
    run -3 xstat --baseline base.json -r 2 --no-all-kernel true
    assert_output --partial "the context differs: 'kernel' in the baseline, 'all' now"
}

@test "a typed metric replaces the baseline's of that name, and no other" {
    standin zen4 --quiet --save base.json -r 2 -e cycles --metric x=cycles/2 --metric xy=cycles/4 true
    standin_csv zen4 --baseline base.json -r 2 --metric ' x = cycles/8' true
    assert_success
    assert_value 1000 cycles
    assert_value 125 x
    assert_value 250 xy
}

@test "a limit on a name that two different figures have is refused" {
    refused "the event context-switches and the event duration_time" -e cs/name=duration_time/ --max duration_time=1000
    refused "the event page-faults and your metric faults" -e faults --metric faults=cs --min faults=1
    refused "two different figures" -e software/config=998,name=x/,software/config=999,name=x/ --max x=1
    run -0 xstat -r 2 -e faults,faults,page-faults,cs/name=duration_time/ --max faults=1e9 --save base.json true
    run -0 standin zen4 -r 2 -M ipc:u,ipc:k --max ipc=1e9 true
    run -125 xstat --diff base.json base.json --max duration_time=+2%
    assert_output --partial "an event and an event in ns"
}

@test "an inconclusive limit gives its true reason" {
    xstat --quiet --save base.json -r 3 -e cs true
    edit '.rows[0] += {value: 0.1, samples: [0, 0, 0, 0, 0, 0, 0, 0, 0, 1]}'
    jq '.rows[0] += {value: 0, samples: [0, 0, 0]}' base.json >zero.json
    jq '.rows[0] += {value: 5, samples: [5]}' base.json >once.json
    run -2 xstat --diff zero.json edited.json
    assert_output --partial "it is typically 0 in zero.json"
    refute_output --partial "at least 2 runs"
    run -2 xstat --diff once.json edited.json
    assert_output --partial "at least 2 runs"
}
