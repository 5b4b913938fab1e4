#!/usr/bin/env bats
# A gate asks whether both sides did the same job, and whether it saw all of it.
# shellcheck disable=SC2016
# shellcheck source=tests/helper.bash
source "$BATS_TEST_DIRNAME/helper.bash"

# bats test_tags=slow
@test "no two simulated runs of a gate see the same second, on either engine" {
    for engine in builtin valgrind; do
        [[ $engine == valgrind || $(uname -m) == x86_64 ]] || continue
        xstat --quiet "--simulate=$engine" --save base.json date +%s >seconds
        assert [ "$(wc -l <seconds)" -ge 5 ]
        assert_equal "$(uniq -d seconds)" ""
    done
}

@test "a simulation that is deterministic, or reads no clock, does not wait for the clock" {
    [[ $(uname -m) == x86_64 ]] || skip "needs the builtin engine"
    xstat --quiet --simulate --deterministic -r 30 --save base.json date >/dev/null
    xstat --quiet --simulate -r 30 --save base.json true
    assert_ended_early
}

@test "rare slow runs are shown, and never pass" {
    xstat --quiet -r 2 -n --save base.json true
    times='(.rows[] | select(.name == "duration_time") | .samples) = [range(20) | if . % 7 == 6 then $slow else 23e6 end]'
    jq --argjson slow 23e6 "$times" base.json >even.json
    jq --argjson slow 1e9 "$times" base.json >stalls.json
    for limit in 100e6 130e6 +50%; do
        run -2 xstat --diff even.json stalls.json --max duration_time=$limit
        assert_output --regexp 'mean of all runs is 120.7 ms.*In 2 of 20 runs of .stalls.json.*up to 1 s'
        refute_line --regexp "new 23 ms.*the same"
        run -0 xstat --diff even.json even.json --max duration_time=$limit
    done
}

# Six runs in seven take 27 ms, and the mean is under 166 ms.
@test "rare slow runs in a long series do not break a limit that the mean is within" {
    xstat --quiet -r 2 -n --save base.json true
    for runs in 21 60 100 120 140 180 400; do
        jq --argjson runs $runs '(.rows[] | select(.name == "duration_time") | .samples) =
            [range($runs) | if . % 7 == 6 then 1e9 else 27e6 end]' base.json >stalls.json
        run -2 xstat --diff stalls.json stalls.json --max duration_time=180e6
        assert_line --regexp 'INCONCLUSIVE.* 27 ms'
        run -1 xstat --diff stalls.json stalls.json --max duration_time=26e6
        run -0 xstat --diff stalls.json stalls.json --max duration_time=400e6
    done
}

# bats test_tags=alone,slow
@test "a warm-up that did all the work gives no pass and no baseline" {
    once='[ -e built ] || { sleep 1; : >built; }'
    gate=(xstat -n --budget 0.2 --max duration_time=500e6)
    run -3 "${gate[@]}" sh -c "$once"
    assert_output --regexp 'warm-up run .* took 1\.[0-9]+ s of wall time.*--pre.*--warmup 1'
    rm built
    run -3 xstat -n --budget 0.2 --save base.json sh -c "$once"
    assert [ ! -e base.json ]
    rm built
    run -3 xstat --compare --shell -n -r 10 true "$once"
    rm built
    run -0 "${gate[@]}" --warmup 1 sh -c "$once"
}

# bats test_tags=alone,slow
@test "a slow hook or writer is not the warm-up's work, but CPU time is" {
    gate=(xstat -n --budget 0.2 --max duration_time=500e6)
    run -0 "${gate[@]}" --pre '[ -e ready ] || { sleep 1; : >ready; }' true
    run -0 "${gate[@]}" cat < <(sleep 1 && echo late)
    spin='cat; [ -e built ] || { (ulimit -t 1; while :; do :; done); : >built; }'
    run -3 "${gate[@]}" sh -c "$spin" < <(echo early)
    assert_output --partial "s of CPU time"
}

@test "a few runs that do not overlap are not called alike" {
    xstat --quiet -r 2 -e faults --save base.json true
    jq '.rows[0].samples = [100, 200]' base.json >low.json
    jq '.rows[0].samples = [800, 1600]' base.json >high.json
    run -2 xstat --diff low.json high.json
    assert_output --partial "too few runs"
}

@test "a step or a stage that fails in a shell's command is not judged" {
    compare=(xstat --compare --shell -r 2 -n --max duration_time=1e12 'echo | cat')
    for command in 'no-such-command | cat' 'no-such-command; true' 'echo $(no-such-command)'; do
        run -3 "${compare[@]}" "$command"
        assert_output --regexp 'no-such-command: (command )?not found'
    done
    run -3 "${compare[@]}" 'work exit 7 | cat; true'
    assert_output --partial "status 7"
    run -3 xstat --compare -r 2 -n true 'sh -c "no-such-command | cat"'
    run -3 xstat --compare --shell -r 2 -n true 'no-such-command; true'
    run env --default-signal=PIPE "${compare[@]}" 'yes | head -1 && touch reached'
    assert [ -e reached ]
}

@test "commands that differ are both shown, and names that differ are not judged" {
    xstat --quiet -r 3 -e faults --name parse --save base.json work faults 1000
    run -0 xstat -r 3 --baseline base.json --name parse work faults 900
    assert_output --regexp 'old: work faults 1000.*new: work faults 900'
    run -0 xstat -r 3 --baseline base.json --max faults=+20% work faults 1000
    refute_output --partial "commands differ"
    for limit in +2% 1e9; do
        run -3 xstat -r 3 --baseline base.json --name search --max faults=$limit work faults 900
        assert_output --partial "'parse' in the baseline, 'search' now"
    done
}

@test "a limited figure that falls by more than half is said loudly" {
    xstat --quiet -r 3 -e faults --save base.json work faults 10000
    run -0 xstat -r 3 --baseline base.json --quiet work faults 4000
    assert_output --partial "WARNING  faults fell by more than half"
    run -0 --separate-stderr xstat -r 3 --baseline base.json --format=markdown work faults 4000
    assert_output --partial "**WARNING**"
    run -0 xstat -r 3 --baseline base.json work faults 6000
    refute_output --partial WARNING
}

@test "a baseline that is saved again is created, and moves only to the better" {
    gate=(xstat -r 5 -e faults --baseline base.json --save ./base.json work faults)
    run -0 "${gate[@]}" 20000
    assert_output --partial "did not exist"
    cp base.json first.json
    run -0 "${gate[@]}" 20300
    cmp base.json first.json
    run -1 "${gate[@]}" 20600
    run -0 "${gate[@]}" 15000
    run -1 "${gate[@]}" 20000
    run -1 xstat -r 3 -e faults --baseline new.json --save new.json --max faults=+2% --max faults=10 true
    assert [ ! -e new.json ]
    refused "cannot read missing.json" --baseline missing.json --save other.json
}

@test "a result that counted nothing, or less, does not replace a baseline" {
    echo precious >base.json
    for function in always_inlined exiting; do
        run -125 xstat --simulate --within $function --save base.json named plain 1
        run -125 xstat --within $function --save base.json named plain 1
        run -125 xstat --simulate --within $function --format=github-benchmark named plain 1
    done
    run -125 xstat -r 2 --save base.json sh -c 'work sleep 300 >/dev/null 2>&1 &'
    assert_equal "$(<base.json)" precious
    xstat --quiet -r 2 -e faults,cs/name=x/ --save base.json true
    cp base.json first.json
    run -125 xstat -r 2 -e faults,software/config=999,name=x/ --save base.json true
    cmp base.json first.json
}

@test "a stored result of a command that failed is not judged" {
    xstat --quiet -r 3 -e faults --save good.json true
    run -4 xstat -e faults --format=json -o bad.json work exit 4
    run -3 xstat --diff good.json bad.json --max faults=1e9
    assert_output --partial "exited with status 4"
    run -3 xstat -r 3 --baseline bad.json true
}

@test "an interrupted gate gives no pass" {
    run xstat -r 20 -e faults --max faults=1e9 sh -c 'echo >>runs; [ $(wc -l <runs) -lt 5 ] || { kill $PPID; exec sleep 20; }'
    assert_output --partial "CANNOT JUDGE  faults: the runs were interrupted"
}

@test "a name that stands for another formula or event is not judged" {
    xstat --quiet -r 3 -e faults,cs/name=e/ --metric a=faults/2 --metric b=a+1 --save base.json work faults 1000
    run -0 xstat -r 3 --baseline base.json --metric 'a = faults / 2' --max b=+20% work faults 1000
    for metric in a b; do
        run -3 xstat -r 3 --baseline base.json --metric a=faults/4 --max $metric=+20% work faults 1000
        assert_output --partial "'faults/2' in the baseline, 'faults/4' now"
    done
    run -3 xstat -r 3 --baseline base.json -e major-faults/name=e/ work faults 1000
    assert_output --partial "'cs' in the baseline, 'major-faults' now"
}

@test "a document says what could not be judged" {
    run -3 --separate-stderr xstat --compare --format=json --max faults=+2% true 'sh -c "echo why >&2; exit 4"'
    assert_equal "$(jq -c '[.verdict, (.limits[0].message, .failure | test("status 4")), (.notes | any(test("why")))]' <<<"$output")" '["cannot-judge",true,true,true]'
    run -3 --separate-stderr xstat --compare --format=markdown true no-such-command
    assert_output --regexp '^- \*\*CANNOT JUDGE\*\* .*command not found'
    run -3 xstat --max faults=1e9 --format=markdown -o summary false
    grep -q "CANNOT JUDGE.*status 1" summary
}

@test "a file for github-benchmark has one direction" {
    run --separate-stderr standin zen4 --format=github-benchmark -e cycles,instructions,task-clock,faults true
    assert_equal "$(jq -r 'map(.name) - ["user_time", "system_time"] | join(" ")' <<<"$output")" \
        "cycles instructions task-clock faults duration_time peak_memory"
    run --separate-stderr standin zen4 --format=github-benchmark -M ipc true
    assert_near 1 "$(jq 'INDEX(.name) | .["1/ipc"].value * .instructions.value / .cycles.value' <<<"$output")" 0.001
}

@test "jobs that append to a tracker's file side by side keep every result" {
    jobs=()
    for name in a b c d; do
        xstat --format=github-benchmark --name "$name" -e faults -o all --append sleep 0.1 3>&- &
        jobs+=($!)
    done
    wait "${jobs[@]}"
    assert_equal "$(jq '[.[] | select(.name | endswith("faults"))] | length' all)" 4
}

@test "appending to a tracker's file leaves one document" {
    for format in github-benchmark bencher; do
        for name in a b a; do
            xstat -e faults --name $name --format=$format -o $format --append true
        done
        assert_equal "$(jq -s length $format)" 1
    done
    assert_equal "$(jq -c 'map(.name | select(endswith(": faults")))' github-benchmark)" '["a: faults","b: faults"]'
    assert_equal "$(jq -c 'map_values(.[0].measures.faults.value > 0)' bencher)" '{"a":true,"b":true}'
    refused "not a bencher document" --format=bencher -o github-benchmark --append
}

@test "different events of one name are told apart, except in perf's layouts" {
    csv -e faults/name=x/,major-faults/name=x/u work faults 1000
    assert_between 1000 "$(value 'x (faults)')" 1500
    assert_status counted 'x (major-faults:u)'
    run xstat -x, -e faults/name=x/,cs/name=x/ true
    assert_equal "$(cut -d, -f3 <<<"$output" | xargs)" "x x"
    xstat --quiet -r 2 -e faults/name=x/,cs/name=x/ --save base.json true
    run -125 xstat --diff base.json base.json --max x=+2%
}

@test "a hook is given once, or once for each compared command" {
    xstat --compare --shell -n -r 3 --pre 'printf a >>log' --pre 'printf b >>log' --post 'echo >>log' 'printf A >>log' 'printf B >>log'
    assert_equal "$(sort -u log | xargs)" "aA bB"
    refused "once for each command" --pre true --pre true
    run -125 xstat --compare --post true --post true true true true
}

@test "a shell that could not run a stage passes no gate, and its stderr is still shown whole" {
    script='echo first >&2; echo second >/dev/stderr; seq 5000 >&2; $0 | cat'
    xstat --quiet -r 2 -e faults --save base.json sh -c "$script" true 2>shown
    assert_equal "$(grep -cx -e first -e second -e 5000 shown)" 6
    run -3 xstat -r 2 --baseline base.json sh -c "$script" typo
    assert_output --partial "typo: not found"
    assert_output --partial "a shell could not run a command"
    run -3 xstat -r 2 --save new.json sh -c 'typo | cat'
    assert [ ! -e new.json ]
}

# bats test_tags=alone
@test "a helper that ends just after the command is a part of it" {
    mkfifo command-lives
    csv -r 2 -e faults --max faults=1e6 sh -c '(cat command-lives; exec work faults 2000) & exec 3>command-lives'
    assert_success
    assert_between 2000 "$(value faults)" 3000
}

@test "a file on standard input is compared although reading it moves no offset" {
    seq 10 >small
    seq 100000 >large
    script='import mmap; mmap.mmap(0, 0, prot=mmap.PROT_READ).read()'
    xstat --quiet -r 2 -e faults --save base.json python3 -c "$script" <large
    run -3 xstat -r 2 --baseline base.json python3 -c "$script" <small
    assert_output --partial "standard input"
}
