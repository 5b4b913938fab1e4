#!/usr/bin/env bats
# --suite: the file, its baseline and its reports; and the same keys as options.
# shellcheck disable=SC2016,SC2119
RUNS_ANYWHERE=1
# shellcheck source=tests/helper.bash
source "$BATS_TEST_DIRNAME/helper.bash"
# shellcheck source=tests/project.bash
source "$BATS_TEST_DIRNAME/project.bash"

suite() {
    xstat --suite bench.yaml "$@"
}

# mistake MESSAGE LINE...: a file of these lines, after a build and a good benchmark, is refused before anything runs.
mistake() {
    printf '%s\n' 'build: touch ran' 'benchmarks:' '  - {name: good, run: touch ran}' "${@:2}" >bench.yaml
    run -125 suite
    assert_output --regexp "$1"
    assert [ ! -e ran ]
}

@test "each key does what it says, relative to the file" {
    mkdir -p project/sub
    echo hay >project/sub/stack
    cat >project/bench.yaml <<'END'
build: echo build >>log
options: -r 2 -n --env OUTER=outer --pre 'echo outer pre >>$LOG'
benchmarks:
  - name: all {size}
    parameters: {size: [small], speed: [fast]}
    run: echo run {size} $(cat) $OUTER $INNER ${PWD##*/} >>$LOG; exit 3
    cwd: sub
    input: stack
    env: {INNER: "{speed}"}
    setup: echo setup >>$LOG
    pre: echo pre >>$LOG
    post: echo post >>$LOG
    status: 3
END
    LOG=$PWD/project/log csv --suite project/bench.yaml
    assert_success
    assert_cells scope "all small speed=fast" duration_time
    each="outer pre,pre,run small hay outer fast sub,post"
    assert_equal "$(paste -sd, project/log)" "build,setup,$each,$each"
}

@test "the same keys are options, for one command and under --compare" {
    mkdir a b
    echo 1 >a/in
    echo 2 >b/in
    run -0 xstat --quiet --cwd a --input in --env X=y --status 3 --setup 'echo set up' sh -c 'echo $(cat) $X; exit 3'
    assert_output $'set up\n1 y'
    run -1 xstat -n --status 3 true
    assert_output --partial "exited with status 0, not 3"
    run -0 --separate-stderr xstat --compare -n -r 2 --warmup 0 --show-output --format=csv --parameter n=5,6 --name 'A{n}' --name B \
        --cwd a --cwd b --input in "V=first sh -c 'echo \$V {n} \$(cat)'" "sh -c 'echo \$V \$(cat)'"
    assert_cells scope "A5 A6 B" duration_time
    assert_equal "$(grep -v '^ [A-Z]' <<<"$stderr" | sort -u | paste -sd,)" "2,first 5 1,first 6 1"
    refused "cannot read the input missing" --input missing
    refused "cannot enter the folder missing" --cwd missing
    run -125 xstat --compare --parameter n=1,2 true false
    assert_output --partial "no command holds {n}"
}

@test "a function is looked up in the command's own folder" {
    needs_builtin
    mkdir sub
    cp "$WORKLOADS/work" sub/own
    csv --simulate --cwd sub -e calls:main ./own faults 1
    assert_value 1 calls:main
}

@test "a baseline of another exit status or input is not judged" {
    echo a >in
    xstat --quiet -r 2 -e faults:u --status 1 --input in --save base.json grep -q b
    run -3 xstat -r 2 --baseline base.json --input in grep -q a
    assert_output --partial "exit status"
    echo c >in
    run -3 xstat -r 2 --baseline base.json --status 1 --input in grep -q b
    assert_output --partial "standard input"
}

@test "a mistake gets its line, and nothing runs" {
    mistake "bench.yaml:6: unknown key 'inptu'.*did you mean 'input'" '  - name: a' '    run: b' '    inptu: c'
    mistake "bench.yaml:4: unknown key 'Run'.*did you mean 'run'" '  - Run: b'
    mistake "bench.yaml:4: unknown key 'input'.*belongs to a benchmark" 'input: c'
    mistake "bench.yaml:4: 'a' has no run" '  - name: a'
    mistake "bench.yaml:4: the name 'good' is taken, on line 3" '  - {name: good, run: b}'
    mistake "bench.yaml:5: the key 'run' comes twice" '  - run: a' '    run: b'
    mistake "bench.yaml:5: not valid YAML.*tabs" '  - name: a' $'\trun: b'
    mistake "bench.yaml:4: name takes a text.*quotes" '  - name: {size}'
    mistake "bench.yaml:4: nothing .* holds \{size\}" '  - {name: a, run: "b {szie}", parameters: {size: [1, 2]}}'
    mistake "bench.yaml:4: status takes a whole number" '  - {name: a, run: b, status: 256}'
    mistake "bench.yaml:4: unknown option --simulat3.*--simulate" '  - {name: a, run: b, options: --simulat3}'
    mistake "bench.yaml:4: .*fualts.*faults" 'options: -e fualts'
    mistake "bench.yaml:4: .*instrucions.*instructions" 'options: --simulate --max instrucions=+1%'
    mistake "bench.yaml:4: --save is not for one benchmark" 'options: --save f'
    mistake "bench.yaml:4: --deterministic goes with --simulate" 'options: --deterministic'
    mistake "bench.yaml:5: a second document" '---' 'build: a'
    mistake "bench.yaml:4: nested deeper" "options: $(printf '[%.0s' {1..10000})"
    values="[$(seq -s, 100)]"
    mistake "bench.yaml:4: more than the limit of 100000" "  - {name: a, run: '{a}{b}{c}', parameters: {a: $values, b: $values, c: $values}}"
    echo 'benchmarks: [{name: parse, run: "true"}]' >bench.yaml
    run -125 suite prase
    assert_output --partial "did you mean 'parse'"
}

@test "a file as Windows saves it, or with anchors, means the same" {
    printf '%s\n' 'benchmarks:' '  - &first' '    name: a' '    run: work faults 1000' '    options: -r 2 -e faults:u' \
        '  - {<<: *first, name: b}' >plain
    for convert in cat "sed 's/$/\r/; 1s/^/\xef\xbb\xbf/'" 'iconv -t utf-16'; do
        sh -c "$convert" <plain >bench.yaml
        csv --suite bench.yaml
        assert_between 1000 "$(value faults:u scope=a)" 1200
        assert_between 1000 "$(value faults:u scope=b)" 1200
    done
}

@test "a benchmark's limit replaces the file's, and the command line's replaces both" {
    needs_builtin
    make_project
    suite --quiet --save base.json
    set_share 105
    run -1 suite --baseline base.json
    echo '    options: --max instructions=+10%' >>bench.yaml
    run -0 suite --baseline base.json
    assert_line --regexp '^ PASS +emit .* \+4\.9% +\+10%$'
    run -1 suite --baseline base.json --max instructions=+2%
    run -0 suite --baseline base.json --max instructions=+2% 's*'
}

@test "one baseline file holds all, moves only to the better, and survives a failure" {
    needs_builtin
    stored() {
        jq -r '.benchmarks | sort_by(.name)[] | "\(.name) \(.rows[0].value / 6e5 | round)"' base.json | paste -sd,
    }
    make_project
    run -0 suite --baseline base.json --save base.json
    assert_output --partial "did not exist"
    assert_equal "$(stored)" "emit 10,scan 10"
    set_share 110
    run -1 suite --baseline base.json --save base.json
    assert_equal "$(stored)" "emit 10,scan 10"
    set_share 80
    run -0 suite --baseline base.json --save base.json
    assert_equal "$(stored)" "emit 8,scan 10"
    set_share 200
    run -0 suite --save base.json emit
    assert_equal "$(stored)" "emit 20,scan 10"
    set_share 100
    echo '  - {name: fails, run: "false"}' >>bench.yaml
    run -3 suite --save base.json
    assert_equal "$(stored)" "emit 20,scan 10"
    run -125 xstat --baseline base.json true
    assert_output --partial "holds a suite's results"
}

@test "simulated benchmarks run side by side, and timed ones or those with hooks never do" {
    needs_builtin
    cat >meet <<'END'
#!/bin/sh
touch "$1"
for _ in $(seq "$3"); do [ -e "$2" ] && exit 0; sleep 0.05; done
rm "$1"
exit 1
END
    chmod +x meet
    pair() {
        rm -f a b
        printf '%s\n' 'benchmarks:' "- {name: a, run: ./meet a b $1, $2}" "- {name: b, run: ./meet b a $1, $3}" >bench.yaml
    }
    pair 400 'options: --simulate' 'options: --simulate'
    run -0 suite -r 1 --jobs 2
    pair 6 'options: --simulate' 'options: -n'
    run -3 suite -r 1 --jobs 2
    assert_output --partial "2 failed"
    pair 6 'setup: "true"' 'pre: "true"'
    run -3 suite -r 1 --jobs 2 --simulate
    assert_output --partial "2 failed"
}

@test "trackers get one document, with each benchmark's name" {
    printf '%s\n' 'options: -r 2 -e faults:u' 'benchmarks:' '- {name: "touch {n}", run: "work faults {n}", parameters: {n: [1000, 3000]}}' >bench.yaml
    run -0 --separate-stderr suite --format=bencher
    assert_between 3000 "$(jq '."touch 3000"[0].measures."faults:u".value' <<<"$output")" 3200
    run -0 --separate-stderr suite --format=github-benchmark
    assert_between 1000 "$(jq '.[] | select(.name == "touch 1000: faults:u").value' <<<"$output")" 1200
}

@test "a comment puts the worst first, folds the unchanged, and stays short" {
    jq -n '{options: "-r 5 -e faults:u --max faults:u=+50%", benchmarks: [range(150) | {name: "same \(.)", run: "true"}]} | .benchmarks +=
        [{name: "a|*b* <c>", run: "work faults $SOME"}, {name: "worst", run: "work faults $MORE"}]' >bench.yaml
    SOME=1000 MORE=1000 suite --quiet --save base.json
    SOME=2000 MORE=9000 run -1 --separate-stderr suite --baseline base.json --format=markdown
    assert_line --index 4 --regexp '^\| \*\*BROKEN\*\* \| worst \|'
    assert_line --index 5 --partial '| a\|\*b\* \<c\> |'
    assert_output --partial "<details>"
    assert_output --partial "52 more benchmarks"
    assert [ "${#output}" -lt 65536 ]
}

@test "stored suites are compared, followed over time, and shown again" {
    needs_builtin
    make_project
    for share in 100 110 110; do
        set_share $share
        suite --quiet --save "$((++count)).json"
    done
    run -1 xstat --diff 1.json 2.json
    assert_line --regexp '^ BROKEN +emit .* \+9\.[89]%'
    assert_line " Unchanged: scan"
    run -0 xstat --diff 2.json 3.json
    run -1 xstat --diff 1.json 2.json 3.json
    assert_line --regexp '^ BROKEN +emit .* at 2.json$'
    csv --report 3.json
    assert_near 6.6e6 "$(value instructions scope=emit)" 3
}

@test "a terminal gets a progress bar" {
    echo 'benchmarks: [{name: "{n}", run: "true {n}", parameters: {n: [1, 2]}, options: -r 2 -n}]' >bench.yaml
    on_terminal 'xstat --suite bench.yaml'
    assert_output --partial "1 of 2 benchmarks"
}

@test "no step of a script fails unseen" {
    echo 'benchmarks: [{name: a, run: "true", pre: ["false", "true"]}]' >bench.yaml
    run -3 suite -n -r 2 --pre true
    echo '{build: ["false && true", "true"], benchmarks: [{name: a, run: "true"}]}' >bench.yaml
    run -3 suite -n -r 2
}

@test "another suite's baseline is neither passed nor replaced" {
    echo '{options: --simulate -r 2, benchmarks: [{name: a, run: "true"}]}' >bench.yaml
    suite --quiet --save base.json
    cp base.json before
    sed -i 's/name: a/name: b/' bench.yaml
    run -3 suite --baseline base.json --save base.json
    assert cmp base.json before
}

@test "commands that take turns each get their own set-up's files" {
    csv --compare -r 3 -e faults:u --parameter n=1000,3000 --setup 'echo {n} >in' --name '{n}' "sh -c 'exec work faults \$(cat in)'"
    assert_between 1000 "$(value faults:u scope=1000)" 1500
    assert_between 3000 "$(value faults:u scope=3000)" 3500
    run -125 xstat --compare --env A=1 --env A=2 true true
    assert_output --partial "names A twice"
}
