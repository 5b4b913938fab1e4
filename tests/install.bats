#!/usr/bin/env bats
# Installing, the manual, completions, and the examples in the docs.
RUNS_ANYWHERE=1
# shellcheck source=tests/helper.bash
source "$BATS_TEST_DIRNAME/helper.bash"

runs_the_main_job() {
    run "$1" -x, -e page-faults:u,cycles:k,cycles:u work faults 1000
    assert_success
    assert_line --regexp '^1[01][0-9][0-9],,page-faults:u,'
}

plain_make() {
    env -u MAKEFLAGS -u MAKELEVEL make --no-print-directory "$@"
}

# bats test_tags=slow
@test "a clone builds with clang, installs, runs and uninstalls" {
    git -C "$TOP" rev-parse HEAD >/dev/null || skip "this is not a git checkout"
    git clone -q "file://$(git -C "$TOP" rev-parse --absolute-git-dir)" clone
    plain_make -C clone install CC=clang PREFIX=/opt/x "DESTDIR=$PWD/a root"
    runs_the_main_job "$PWD/a root/opt/x/bin/xstat"
    assert_equal "$(find "a root" -type f | wc -l)" 5
    plain_make -C clone uninstall PREFIX=/opt/x "DESTDIR=$PWD/a root"
    assert_equal "$(find "a root" -type f)" ''
}

# bats test_tags=slow
@test "the Debian package is lintian-clean, installs and runs" {
    command -v dpkg >/dev/null || skip "needs dpkg"
    plain_make -C "$TOP" deb
    mkdir -p root/var/lib/dpkg
    dpkg --root=root --force-depends,not-root --log=/dev/null --install "$TOP"/build/deb/xstat_*.deb
    runs_the_main_job root/usr/bin/xstat
    assert_equal "xstat $(dpkg-deb -f "$TOP"/build/deb/xstat_*.deb Version)" "$(xstat --version)"
    dpkg-deb --fsys-tarfile "$TOP"/build/deb/xstat_*.deb | tar -xO ./usr/share/doc/xstat/changelog.gz | zcmp - "$TOP/CHANGELOG.md"
    run readelf -hd root/usr/bin/xstat
    assert_output --regexp 'DYN.*NOW'
}

# bats test_tags=slow
@test "make demo shows a real count" {
    run plain_make -C "$TOP" demo
    assert_success
    assert_line --regexp '^ +[0-9]+ +instructions'
}

@test "the man page is clean, and has exactly the options of --help" {
    run mandoc -Tlint -Wstyle "$TOP/man/xstat.1"
    assert_output ''
    assert_equal "$(grep -A1 '^\.TP' "$TOP/man/xstat.1" | sed 's/\\-/-/g' | grep '^\.B.* "\?--\?[a-zA-Z]' | grep -oE -- '--[a-z-]+' | sort -u)" \
        "$(xstat --help | grep -oE '^  (-., |    )--[a-z-]+' | grep -oE -- '--.*' | sort -u)"
}

@test "bash, zsh and fish complete options and event names" {
    complete_bash() {
        bash -c 'eval "$(xstat --completion bash)"; COMP_LINE=$1 COMP_POINT=${#1}; _xstat; echo "${COMPREPLY[*]}"' - "$1"
    }
    assert_equal "$(complete_bash 'xstat -e cs,page-f')" cs,page-faults
    assert_equal "$(complete_bash 'xstat --per-so')" --per-socket
    assert_equal "$(complete_bash 'xstat --format=mark')" markdown
    assert_equal "$(complete_bash 'xstat --simulate=v')" valgrind
    assert_equal "$(complete_bash 'xstat --simulate --determ')" --deterministic
    run fish -c 'xstat --completion fish | source; complete -C "xstat --simulate=v"'
    assert_line --index 0 --partial -- --simulate=valgrind
    run fish -c 'xstat --completion fish | source; complete -C "xstat -e cs,page-f"; complete -C "xstat --per-so"'
    assert_line --index 0 --partial cs,page-faults
    assert_line --index 1 --partial --per-socket
    xstat --completion zsh >_xstat
    run zsh -fc 'zmodload zsh/zpty; zpty shell zsh -fi
        zpty -w shell "fpath=($PWD \$fpath); autoload -U compinit; compinit -u -D"
        zpty -w shell "$(printf "xstat --expl\\t -e cs,page-f\\t")"
        zpty -w shell exit; zpty -r shell'
    assert_output --regexp 'page-faults.* type=1 config=0x2'
}

# bats test_tags=alone,slow
@test "the examples in the docs run" {
    needs_root
    for page in "$TOP"/README.md "$TOP"/docs/*.md; do
        awk '/^```/ { inside = $0 == "```sh"; next } inside' "$page" >example
        ! grep -e --get-tables example || fail "$page: no test may use the network, so indent that example"
        run bash -eo pipefail example
        assert_success
        cat example >>examples
    done
    assert grep -q xstat examples
}
