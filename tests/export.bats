#!/usr/bin/env bats
# Names with patterns, and logs that last.
# shellcheck disable=SC2016,SC2154 # scripts are for the command's shell, and bats sets $stderr
load helper
load stepping

@test "a file's name takes the host, xstat's process id and variables" {
    RANK='7 %p' xstat -o 'f.%h.%p.%q{RANK}.%%' --save 's.%q{RANK}' -r 2 -e faults sh -c 'echo $PPID >pid'
    assert [ -s "f.$(uname -n).$(<pid).7 %p.%" ]
    assert [ -s 's.7 %p' ]
    RANK='7 %p' xstat --baseline 's.%q{RANK}' --max faults=+500% -r 4 sh -c :
    RANK=- xstat -o '%q{RANK}' -e faults true
    assert [ -s ./- ]
}

@test "a name with any other % stays as it is" {
    for name in '50%' '50%.csv' 'a%20b%%' '%d.%p' '%q' '%qx'; do
        xstat -o "$name" -e faults true
        assert [ -s "$name" ]
    done
}

@test "a variable that would not give a rank a file of its own in the folder is refused" {
    unset RANK
    refused '--output: %q{RANK} is not set' -o 'f.%q{RANK}'
    RANK='' refused '--save: %q{RANK} is empty' --save 'f.%q{RANK}'
    for value in ../x /x a/b .. .; do
        RANK=$value refused 'could lead to another folder' -o '.%q{RANK}/f'
    done
    for name in 'f.%q{RANK' 'f.%q{}' 'f.%q{RANK}.50%'; do
        RANK=1 refused 'this % starts none of' -o "$name"
    done
    refute compgen -G 'f.*'
}

@test "JSON intervals carry the wall-clock time, their length and the host, and --report reads them back" {
    xstat "${STEPPED[@]}" --format=json -o log -e faults sh -c "$(steps 'date +%s%6N >clock; step; date +%s%6N >>clock')"
    mapfile -t times <clock
    ended=$(jq -rs '.[0].ended' log)
    assert_regex "$ended" '^[0-9-]{10}T[0-9:]{8}\.[0-9]{6}Z$'
    assert_between "${times[0]}" "$(date -d "$ended" +%s%6N)" "${times[1]}"
    assert_equal "$(jq -r .host log | uniq)" "$(uname -n)"
    assert_near "$(jq -s '.[-1].rows[0].time' log)" "$(jq -s 'map(.duration) | add' log)" 0.0001
    xstat --report log --format=json | cmp - log
    edit_json log '.ended = "2026-03-01T10:30:00.25+01:00"'
    assert_equal "$(xstat --report log --format=json | jq -r .ended | uniq)" 2026-03-01T09:30:00.250000Z
    edit_json log '.ended = "noon"'
    run -125 xstat --report log
    assert_output --partial "ended is missing or not valid"
    run xstat -j -I 1000000 -e faults true
    refute_output --regexp 'ended|host|duration'
}

# rotated DIRECTIVE LAYOUT [>]: two intervals go to `log`, by -o or by the shell; logrotate runs; and three more follow.
rotated() {
    rm -f log log.1 state
    printf '"%s/log" {\n%s\nrotate 1\nsu %s %s\n}\n' "$PWD" "$1" "$(id -un)" "$(id -gn)" >rotation
    chmod 644 rotation
    local call=(xstat "${STEPPED[@]}" "$2" -e faults) script
    script=$(steps 'step; step; logrotate --force --state state rotation; step; step')
    if [[ ${3-} ]]; then
        "${call[@]}" --log-fd 5 sh -c "$script" 5>log
    else
        "${call[@]}" -o log sh -c "$script"
    fi
    assert_equal "$(cat log log.1 | tr -cd '\0' | wc -c) $(grep -c faults log.1) $(grep -c faults log)" "0 2 3"
}

@test "a log survives logrotate, with its header and no hole" {
    for way in copytruncate 'copytruncate >' create; do
        read -r directive redirected <<<"$way"
        for format in csv tsv markdown; do
            rotated "$directive" --format=$format "$redirected"
            assert_equal "$(grep -m 1 noise_percent log)" "$(grep noise_percent log.1)"
            assert_equal "$(grep -c noise_percent log)" 1
        done
        rotated "$directive" -j "$redirected"
        jq -e . log >/dev/null
        rotated "$directive" --format=json "$redirected"
        assert_equal "$(xstat --report log --format=csv | grep -c faults)" 3
        cat log.1 log | xstat --report - --format=html >/dev/null
    done
}

@test "a deleted log is made again with its header, or the run fails" {
    xstat "${STEPPED[@]}" --format=csv -o log -e faults sh -c "$(steps 'step; step; rm log; step; step')"
    assert_regex "$(head -1 log)" '^time,'
    assert_equal "$(grep -c faults log)" 3
    mkdir logs
    run -125 xstat "${STEPPED[@]}" --format=csv -o logs/log -e faults sh -c "$(steps 'step; rm -r logs; touch finished')"
    assert_output --regexp 'logs/log.*No such file or directory'
    assert [ -e finished ]
}

@test "a log that is emptied at any moment starts with its header, and holds only whole rows" {
    cat >truncating.py <<'END'
import os
control, ack = open("control", "wb", 0), open("ack", "rb")
for turn in range(1000):
    control.write(b"enable\n" * 3)
    sum(range(turn * 10))
    os.truncate("log", 0)
    ack.read(5 * 3)
    lines = open("log").read().splitlines(True)
    assert [line.startswith("time,") for line in lines] in ([], [True] + [False] * (len(lines) - 1)), lines
    assert all(line.count(",") == 10 and line.endswith("\n") and "\0" not in line for line in lines), lines
END
    mkfifo control ack
    run -0 xstat "${STEPPED[@]}" --format=csv -o log -e faults,cs python3 truncating.py
}

# stays_flat PROGRAM ARGUMENT...: the least that a leak can be, 16 bytes in each interval, would come to 39 KiB.
stays_flat() {
    [[ -p control ]] || mkfifo control ack
    rm -f growth
    run xstat "${STEPPED[@]}" -o out --summary "${@:2}" python3 "$TOP/tests/checks/many_intervals.py" 2500 ${1:+"$1"}
    output="${*:2}"
    assert_between -1000 "$(<growth)" 28
}

# bats test_tags=slow
@test "memory stays flat over many intervals, in every layout" {
    needs_plain_build "the sanitizers keep freed memory"
    for layout in --no-big-num '-x,' -j --format={csv,json,markdown,html,prometheus}; do
        stays_flat '' "$layout" -e task-clock,faults,cycles
    done
}

# bats test_tags=slow
@test "memory stays flat for each CPU and thread, and while the command forks" {
    needs_plain_build "the sanitizers keep freed memory"
    needs_root
    start work idle 3 ready 0 sleep 900000
    stays_flat '' -a -A -e cs
    stays_flat '' --per-thread -p "$pid" -e cs
    stays_flat true -e faults,user_time
    # Counting stops at its exec, which each interval is told for as long as it lives.
    cp /bin/cat privileged
    chown 65534 privileged
    chmod u+s privileged
    stays_flat '' -e faults bash -c 'exec "$@" > >(./privileged)' -
}
