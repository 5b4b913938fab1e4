#!/usr/bin/env bats
# --suite --against: two builds in temporary trees, and the user's own left alone.
# shellcheck disable=SC2016,SC2119,SC2030,SC2031
RUNS_ANYWHERE=1
# shellcheck source=tests/helper.bash
source "$BATS_TEST_DIRNAME/helper.bash"
# shellcheck source=tests/project.bash
source "$BATS_TEST_DIRNAME/project.bash"

against() {
    mkdir -p "$BATS_TEST_TMPDIR/tmp"
    TMPDIR=$BATS_TEST_TMPDIR/tmp xstat --suite bench.yaml --against main "$@"
}

# Every file's name, mode, times and bytes, those in .git too.
fingerprint() {
    find . -printf '%p %m %T@ %C@\n' | sort
    find . -type f -print0 | sort -z | xargs -0 cksum
}

@test "an uncommitted rise of 5% breaks its benchmark alone, and nothing of the user's is touched" {
    needs_builtin
    make_project
    echo stashed >>app.c
    git -c user.name=test -c user.email=test@example.org stash -q
    set_share 102
    git add share.h
    set_share 105
    before=$(fingerprint)
    run -1 --separate-stderr against --format=csv
    assert_between 4.8 "$(value instructions.change scope=emit)" 5
    assert_value 0 instructions.change scope=scan
    assert_equal "$(fingerprint)" "$before"
    assert_equal "$(ls -A ../tmp)" ""
    run -1 against
    assert_line --regexp '^ BROKEN +emit .* \+4\.9% +\+1%$'
    assert_line " Unchanged: scan"
    assert_output --regexp 'emit: where instructions changed.* \+300 K .* emit in app'
    assert_line " BROKEN  2 benchmarks: 1 broken, 1 unchanged"
}

@test "the two paths give equal counts, however long the user's own is" {
    needs_builtin
    make_project "a long name, as a runner's folder has"
    cat >bench.yaml <<'END'
benchmarks:
  - name: paths
    run: sh -c 'echo $PWD | tr a-z A-Z | wc -c; realpath app.c'
END
    commit
    run -0 --separate-stderr against --simulate --deterministic --format=csv
    assert_between -0.01 "$(value instructions.change)" 0.01
}

@test "a path into the user's tree leads into each side's own" {
    needs_builtin
    make_project
    cc -O1 app.c -o app
    cat >bench.yaml <<END
build: cd \$WORKSPACE && cc -O1 app.c -o app
options: --simulate
benchmarks:
  - {name: absolute, run: $PWD/app emit 1000000}
  - {name: variable, run: \$WORKSPACE/app emit 1000000}
  - {name: path, run: app emit 1000000}
  - {name: ignored, run: test -x \$XSTAT_ORIGIN/app}
END
    commit
    set_share 110
    before=$(fingerprint)
    WORKSPACE=$PWD PATH=$PWD:$PATH run -1 against
    assert_line " BROKEN  4 benchmarks: 3 broken, 1 unchanged"
    assert_equal "$(fingerprint)" "$before"
}

@test "benchmarks that fail, are new or have gone are rows" {
    make_project
    cat >bench.yaml <<'END'
options: -r 6 -e faults:u --max faults:u=+50%
benchmarks:
  - {name: stays, run: "true"}
  - {name: goes, run: "true"}
  - {name: was broken, run: test -e mended}
END
    commit
    sed -i s/goes/comes/ bench.yaml
    touch mended
    run -3 --separate-stderr against --format=json
    assert_equal "$(jq -r '.benchmarks[] | "\(.name): \(.standing)"' <<<"$output" | paste -sd,)" \
        "stays: compared,comes: new,was broken: failed,goes: gone"
    assert_remark "was broken: in main, run 1 of 'was broken' exited with status 1"
    run -0 against stays comes
    run -3 against comes
    assert_output --partial "none of these benchmarks is in main"
}

@test "a build that fails gives 3, and its last words are in the report" {
    make_project
    echo 'not C' >>app.c
    run -3 --separate-stderr against --format=markdown
    assert_line --regexp '^### CANNOT JUDGE'
    assert_line --partial "the build of the working tree failed with status 1"
    assert_line --regexp '^    app.c:.*error'
    assert_line --regexp 'FAILED.* emit'
    assert_equal "$(ls -A ../tmp)" ""
}

@test "both sides read the working tree's input" {
    needs_builtin
    make_project
    seq 1000 >numbers
    echo 'benchmarks: [{name: sort, run: sort, input: numbers, options: --simulate}]' >bench.yaml
    commit
    seq 5000 >numbers
    run -0 against
}

@test "submodules, links, deleted files, a suite in a folder and a build that asks git all work" {
    make_project library
    cd ..
    make_project
    git -c protocol.file.allow=always submodule -q add ../library library
    mkdir bench
    ln -s ../library/share.h bench/link
    touch deleted
    cat >bench/bench.yaml <<'END'
build:
  - git describe --tags >>"$LOG"
  - cat link >>"$LOG"
  - ls .. | grep -c deleted >>"$LOG" || true
benchmarks: [{name: nothing, run: "true", options: "-r 8 -e faults:u --max faults:u=+50%"}]
END
    commit
    git tag v1
    rm deleted
    (cd library && set_share 7)
    cd bench
    LOG=$BATS_TEST_TMPDIR/log run -0 against
    assert_equal "$(paste -sd, "$BATS_TEST_TMPDIR/log")" "v1,#define SHARE 7,0,v1,#define SHARE 100,1"
}

@test "inside a hook of git's, a build cannot reach the user's index" {
    make_project
    sed -i 's/^build:.*/build: touch made; git add made; cc -O1 app.c -o app/' bench.yaml
    before=$(fingerprint)
    GIT_DIR=$PWD/.git GIT_INDEX_FILE=$PWD/.git/index run -0 against
    assert_equal "$(fingerprint)" "$before"
}

@test "a signal during the build or the runs leaves no process and no file behind" {
    make_project
    mkdir ../tmp
    for stage in build run; do
        wait="sh -c 'sleep 20 & echo \$! >$BATS_TEST_TMPDIR/$stage; wait'"
        [[ $stage == build ]] || wait="sh -c 'echo \$\$ >$BATS_TEST_TMPDIR/$stage; exec sleep 20'"
        jq -n --arg stage $stage --arg wait "$wait" '{build: "true", benchmarks: [{name: "a", run: "true"}, {name: "b", run: "true"}]} |
            if $stage == "build" then .build = $wait else .benchmarks[0].run = $wait end' >bench.yaml
        commit
        before=$(fingerprint)
        TMPDIR=$BATS_TEST_TMPDIR/tmp xstat --suite bench.yaml --against main >../report 2>&1 3>&- &
        started+=($!)
        eventually test -s ../$stage
        kill -TERM $!
        wait $! || assert_equal $? 143
        eventually is_gone "$(<../$stage)"
        assert_equal "$(ls -A ../tmp)" ""
        assert_equal "$(fingerprint)" "$before"
    done
    assert grep -q 'CANNOT JUDGE  2 benchmarks: 2 failed' ../report
    assert_ended_early
}

@test "a revision or a repository that is not there is named" {
    echo 'benchmarks: [{name: a, run: "true"}]' >bench.yaml
    GIT_CEILING_DIRECTORIES=$BATS_RUN_TMPDIR run -125 against
    assert_output --partial "needs the suite to be in a git repository"
    make_project
    run -125 against --against origin/mian
    assert_output --partial "has no commit 'origin/mian'"
    run -125 xstat --against main true
    assert_output --partial "go with --suite"
}

@test "no link leads a side into the user's tree" {
    needs_builtin
    make_project
    mkdir bin moved ../bin
    touch bin/.keep moved/file
    ln -s "$PWD/bin" absolute
    ln -s project ../alias
    cat >bench.yaml <<'END'
build: cc -O1 app.c -o absolute/app; touch $ALIAS/stamp
options: --simulate
benchmarks:
  - {name: link, run: absolute/app emit 1000000}
  - {name: alias, run: $ALIAS/bin/app emit 1000000}
  - {name: installed, run: installed emit 1000000}
END
    commit
    cc -O1 app.c -o bin/app
    ln -s "$PWD/bin/app" ../bin/installed
    mv moved elsewhere
    ln -s elsewhere moved
    set_share 110
    before=$(fingerprint)
    ALIAS=$BATS_TEST_TMPDIR/alias PATH=$BATS_TEST_TMPDIR/bin:$PATH run -1 against
    assert_line " BROKEN  3 benchmarks: 2 broken, 1 failed"
    assert_output --partial "both sides would run one program"
    assert_equal "$(fingerprint)" "$before"
}

@test "what a hook makes is there for its own side" {
    make_project
    cat >bench.yaml <<'END'
options: -r 8 -e faults:u --max faults:u=+50%
benchmarks:
  - {name: input, run: cat, pre: seq 9 >in, post: rm in, input: in}
  - {name: glob, run: cat *.dat, pre: touch a.dat}
  - {name: default, run: "echo ${N:=5} ${M:=6}"}
END
    commit
    run -0 against
}

@test "a program that the builds put in one place is not compared with itself" {
    make_project
    sed -i "s|-o app|-o $BATS_TEST_TMPDIR/app|; s|./app {|$BATS_TEST_TMPDIR/app {|" bench.yaml
    run -3 against
    assert_output --partial "both sides would run one program"
}

@test "make sees which file is newer, a TMPDIR may be in the tree, and a moved submodule is found" {
    needs_builtin
    make_project library
    cd ..
    make_project
    git -c protocol.file.allow=always submodule -q add ../library library
    cp share.h share.def
    printf '%s\n' 'app: share.h; cc -O1 app.c -o app; cat lib*/share.h' 'share.h: share.def; cp share.def share.h' >Makefile
    sed -i 's/^build:.*/build: make/' bench.yaml
    commit
    git mv library library2
    touch -d '1 minute ago' share.h
    echo '#define SHARE 110' >share.def
    mkdir scratch
    TMPDIR=$PWD/scratch run -1 xstat --suite bench.yaml --against main
    assert_line --partial "1 broken, 1 unchanged"
}

@test "a second signal kills a benchmark that ignores the first" {
    make_project
    jq -n --arg run "trap '' TERM; echo \$\$ >$BATS_TEST_TMPDIR/pid; sleep 20" '{benchmarks: [{name: "scan", $run}]}' >bench.yaml
    xstat --suite bench.yaml --against main >../report 2>&1 3>&- &
    started+=($!)
    eventually test -s ../pid
    is_killed() {
        kill -TERM "$1"
        is_gone "$(<../pid)"
    }
    eventually is_killed $!
    assert_ended_early
}

# A package that is installed as editable in an ignored venv, and does twice the work in the working tree.
make_python_project() {
    needs_builtin
    make_project
    mkdir -p "$1/pk" bench
    echo 'for i in range(100000): pass' >"$1/pk/__init__.py"
    printf '%s\n' 'try: import absent' 'except ImportError: import pk' >bench/b.py
    printf '%s\n' .venv __pycache__ >.gitignore
    /usr/bin/python3 -m venv --without-pip .venv
    realpath "$1" >"$(echo .venv/lib/*/site-packages)/pk.pth"
    cat >bench.yaml <<'END'
build: ln -s $XSTAT_ORIGIN/.venv .venv
options: --simulate --deterministic --max instructions=+1%
benchmarks:
  - name: py
    run: .venv/bin/python bench/b.py
END
    commit
    echo 'for i in range(200000): pass' >"$1/pk/__init__.py"
}

@test "an editable install is caught before it writes, and the remedy gives the verdict" {
    make_python_project src
    before=$(fingerprint)
    run -3 against
    assert_output --regexp "opened $PWD/src,"
    assert_output --partial "PYTHONPATH"
    assert_equal "$(fingerprint)" "$before"
    echo '    env: {PYTHONPATH: src}' >>bench.yaml
    run -1 against
    assert [ ! -e src/pk/__pycache__ ]
}

@test "an editable install of the top folder is caught, though only its cache is read" {
    make_python_project .
    env -u PYTHONDONTWRITEBYTECODE .venv/bin/python bench/b.py
    run -3 against
    assert_output --partial "$PWD/pk/__init__.py"
    echo '    env: {PYTHONPATH: .}' >>bench.yaml
    run -1 against
}

@test "a library or a program in the user's tree is caught, whatever measures" {
    needs_builtin
    make_project
    echo 'int f(void) { return 0; }' >f.c
    echo 'int f(void); int main(void) { return f(); }' >main.c
    echo '*.so' >>.gitignore
    echo "cc -shared -fPIC f.c -o libf.so && cc main.c -L. -lf -Wl,-rpath,$PWD -o app" >make.sh
    sh make.sh
    cat >bench.yaml <<'END'
build: sh make.sh
benchmarks:
  - {name: library, run: ./app}
  - {name: program, run: [sh, -c, $XSTAT_ORIGIN/app]}
END
    commit
    engines=(--simulate "-r 8 -e faults:u --max faults:u=+50%")
    ! command -v valgrind || engines+=("--simulate=valgrind -r 1")
    for options in "${engines[@]}"; do
        # shellcheck disable=SC2086
        run -3 against $options
        assert_output --partial "opened $PWD/libf.so,"
        assert_output --partial "opened $PWD/app,"
    done
}

@test "ignored data, the top folder and a TMPDIR in the tree may be read" {
    needs_builtin
    make_project
    mkdir data scratch
    touch data/big scratch/.keep
    echo data >>.gitignore
    cat >bench.yaml <<'END'
build: ln -s $XSTAT_ORIGIN/data data
options: --simulate --max instructions=+50%
benchmarks:
  - {name: read, run: cat data/big $XSTAT_ORIGIN/data/big app.c}
  - {name: list, run: ls . data $XSTAT_ORIGIN $TMPDIR}
END
    commit
    TMPDIR=$PWD/scratch run -0 xstat --suite bench.yaml --against main
}

@test "an ignored folder of PATH does not give way to another program" {
    needs_builtin
    make_project
    mkdir -p .venv/bin
    ln -s /bin/true .venv/bin/uname
    echo .venv >>.gitignore
    cat >bench.yaml <<'END'
options: --simulate --max instructions=+50%
benchmarks:
  - {name: direct, run: uname}
  - {name: shell, run: "true; uname"}
  - {name: env, run: env uname}
  - {name: other, run: env id}
END
    commit
    PATH=$PWD/.venv/bin:$PATH run -3 against
    assert_line --partial "3 failed, 1 unchanged"
    assert_equal "$(grep -c "$PWD/.venv/bin/uname" <<<"$output")" 3
    echo 'build: ln -s $XSTAT_ORIGIN/.venv .venv' >>bench.yaml
    PATH=$PWD/.venv/bin:$PATH run -0 against
}

@test "a timed benchmark that the builtin engine cannot check says so" {
    make_project
    cat >bench.yaml <<'END'
options: -r 6 -e faults:u --max faults:u=+50%
benchmarks: [{name: native, run: [sh, -c, "! grep -q xstat-ledger /proc/self/maps"]}]
END
    commit
    run -0 against
    assert_output --partial "Not checked: whether a side reads your own tree"
}
