# shellcheck shell=bash
# A small project in git, whose benchmarks have known costs.

commit() {
    git add -A
    git -c user.name=test -c user.email=test@example.org commit -q --allow-empty -m change
}

# shellcheck disable=SC2120 # the folder is optional
# `app scan N` and `app emit N` each loop N times; emit does so SHARE percent as often.
make_project() {
    git init -q -b main "${1-project}"
    cd "${1-project}" || return
    cat >app.c <<'END'
#include <stdlib.h>
#include "share.h"
volatile long sink;
__attribute__((noinline)) void scan(long n) { while (n--) sink++; }
__attribute__((noinline)) void emit(long n) { for (n = n * SHARE / 100; n--;) sink--; }
int main(int count, char **words) { (words[1][0] == 's' ? scan : emit)(atol(words[2])); }
END
    set_share 100
    echo app >.gitignore
    cat >bench.yaml <<'END'
build: cc -O1 app.c -o app
options: --simulate --max instructions=+1%
benchmarks:
  - name: "{verb}"
    run: ./app {verb} 1000000
    parameters: {verb: [scan, emit]}
END
    commit
}

set_share() {
    echo "#define SHARE $1" >share.h
}

needs_builtin() {
    [[ $(uname -m) == x86_64 ]] || skip "needs the builtin engine"
}
