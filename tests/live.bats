#!/usr/bin/env bats
# --live, in a tmux of its own. The shell there is dash, which leaves the terminal's modes as it finds them.
# shellcheck disable=SC2016,SC2154,SC2030,SC2031 # tmux's shell expands these; the helper has $pid and $started
load helper

eval "common_$(declare -f teardown)"

teardown() {
    tm kill-server 2>/dev/null || true
    common_teardown
}

tm() {
    LC_ALL=C.UTF-8 tmux -S socket -f /dev/null "$@"
}

# terminal [COLUMNS ROWS]
terminal() {
    tm new-session -d -x "${1:-80}" -y "${2:-24}" 'ulimit -c 0; exec env -u ENV LC_ALL=C PS1="ready> " dash -i'
    eventually shows 'ready>'
    modes=$(modes)
}

modes() {
    stty -g -F "$(tm display-message -p '#{pane_tty}')"
}

# Its status ends up in the file "status".
enter() {
    tm send-keys -l -- "$1"'; echo $? >status'
    tm send-keys Enter
}

press() {
    tm send-keys "$@"
}

# shows REGEX: a line of the screen, or of what has scrolled off it, matches.
shows() {
    tm capture-pane -p -J -S - >screen
    LC_ALL=C.UTF-8 grep -Eq -- "$1" screen
}

lacks() {
    ! shows "$1"
}

sees() {
    eventually shows "$1" || fail "$(cat screen)"
}

# The first words of the lines that match, in their order on the screen.
lists() {
    shows "$1" && [[ $(grep -E "$1" screen | cut -d' ' -f1 | xargs) == "$2" ]]
}

state_is() {
    [[ $(tm display-message -p '#{alternate_on} #{cursor_flag} #{keypad_cursor_flag}') == "$1" ]]
}

is_up() {
    state_is '1 0 1' && shows '^q (quit|leave)'
}

is_restored() {
    state_is '0 1 0' && [[ $(modes) == "$modes" ]]
}

ends_with() {
    eventually test -s status
    assert_equal "$(<status)" "$1"
    eventually is_restored
    rm status
}

# Watches ARGUMENTS..., and sets $watcher to its process.
watch() {
    enter "sh -c 'echo \$\$ >watcher; exec xstat \"\$@\"' - --live -I 50 $*"
    eventually is_up
    watcher=$(<watcher)
}

watch_standin() {
    make_machine "$1"
    enter "STANDIN=$1 $(dirname "$XSTAT")/tests/xstat-standin --sysroot $1 --live -I 50 ${*:2}"
    eventually is_up
}

# A command that runs until the file "go" exists, and then runs the script.
gated() {
    printf '%s\n' "${2-}" 'touch begun' 'until [ -e go ] || [ ! -e script ]; do sleep 0.02; done' "$1" >script
}

@test "--live is refused without a terminal that can show it, before anything runs" {
    refused "--live needs a terminal" --live --setup 'touch ran'
    for term in '' dumb no-such-terminal; do
        on_terminal "TERM=$term xstat --live --setup 'touch ran' touch ran"
        assert_failure 125
        assert_output --regexp "xstat: --live .*TERM.*$term"
    done
    on_terminal "xstat --live --format=csv touch ran"
    assert_failure 125
    assert_output --partial "add -o FILE"
    assert [ ! -e ran ]
    refused "--live watches one run" --live -r 2
    refused "--live watches one count" --live --save file
}

@test "each CPU has a row, and the total's metrics come from the total's counts" {
    terminal 100 24
    # CPU n counts n + 1 times the rate, so with four CPUs the total of x / 1000 is 1 + 2 + 3 + 4.
    tell cpus51 'rate cpu 0x1 1000'
    watch_standin cpus51 "-A -C 0-3 -e r1 --metric 'load=r1 / 1000' --metric 'square=r1 * r1 / 1e6'"
    sees '^total +[0-9.K]+ +10\.0 +100 '
    sees '^CPU2 +[0-9.K]+ +3\.00 +9\.00 +[.:=+*#-]+ *$'
    sees '^ +/s '
    eventually lists '^CPU[0-9]' 'CPU0 CPU1 CPU2 CPU3'
    press Right
    eventually lists '^CPU[0-9]' 'CPU3 CPU2 CPU1 CPU0'
    press r
    eventually lists '^CPU[0-9]' 'CPU0 CPU1 CPU2 CPU3'
    press e
    sees '^square +100 +100 +100 +#+ *$'
    press q
    ends_with 0
    sees "Performance counter stats for 'CPU"
}

@test "many rows scroll, and the screen follows the window down to nothing and back" {
    terminal
    watch_standin cpus51 -e r1
    sees '^rows 1-18 of 51'
    press End
    sees '^CPU50 '
    press PPage Up
    sees '^rows 15-32 of 51'
    tm resize-window -x 1 -y 1
    tm resize-window -x 2 -y 1
    sees '^to$'
    tm resize-window -x 20 -y 4
    sees '^too small'
    tm resize-window -x 200 -y 60
    sees '^CPU0 '
    sees '^CPU50 '
    sees '^xstat .{180,}[0-9]$'
    press q
    ends_with 0
}

@test "--sort gives the first order, and --top the number of rows" {
    terminal
    watch_standin cpus51 --sort ipc --top 2 -e cycles,instructions
    sees ' ipc- '
    press Left
    sees 'instructions-'
    eventually lists '^CPU[0-9]' 'CPU50 CPU49'
}

@test "estimates, and what cannot be counted, look so" {
    terminal
    tell cpus51 'counters cpu 1'
    watch_standin cpus51 -e r1,r2
    sees '^CPU0 +~[0-9.K]+ +~[0-9.K]+ '
    sees '^~ estimate'
    press q
    ends_with 0
    gated true
    watch -D -1 --control fd:9 -e faults sh script '9</dev/null'
    sees '^faults +/s +- *$'
    sees '^- not counted'
    touch go
    ends_with 0
}

@test "without permission, it says what can be watched" {
    terminal 200 24
    tell cpus51 'paranoid 2'
    enter "STANDIN=cpus51 $(dirname "$XSTAT")/tests/xstat-standin --sysroot cpus51 --live"
    ends_with 125
    sees 'Denied: '
    sees 'can watch a command, or -p'
}

@test "names stay text, in UTF-8 and in ASCII, and the view ends with its target" {
    NAME=$'日本\e[2J\n\xff' start work name 0 ready 0 sleep 100000
    terminal
    watch -p "$pid" --per-thread -e faults
    sees '^\\xe6\\x97\\xa5\\xe6\\x9c\\xac\\x1b\[2J\\x0a\\xff-[0-9]+ +0 +_+ *$'
    press q
    ends_with 0
    enter "clear; LC_ALL=C.UTF-8 xstat --live -I 50 -p $pid --per-thread -e faults"
    sees "^日本\\\\x1b\\[2J\\\\x0a\\\\xff-$pid +0 +_+ *\$"
    sees '^thread +faults▼'
    kill "$pid"
    ends_with 0
    sees 'Performance counter stats for process id'
}

@test "a command's processes get rows as they are born, and lose them when they end" {
    gated 'work sleep 100000 & echo $! >child; wait; until [ -e end ] || [ ! -e script ]; do sleep 0.2; done'
    terminal 80 60
    watch --per-process -e task-clock sh script
    sees '^sh-[0-9]+ '
    touch go
    eventually test -s child
    started+=("$(<child)")
    sees "^work-$(<child) +0 "
    kill "$(<child)"
    eventually lacks '^work-'
    touch end
    ends_with 0
    sees '^ *work +1 '
}

has_grown() {
    (($(wc -l <log) > $1))
}

@test "a pause holds the screen while the log goes on" {
    start work ready 0 sleep 100000
    terminal
    watch -p "$pid" -e faults --format=csv -o log
    sees '^faults '
    press p
    sees 'p resume'
    cp screen paused
    eventually has_grown $(($(wc -l <log) + 3))
    sees PAUSED
    assert_equal "$(<screen)" "$(<paused)"
    press p
    sees 'p pause'
    press q
    ends_with 0
    sees '^ +[0-9]+ +faults'
    assert_regex "$(tail -1 log)" '^[0-9.]+,all,,event,faults,all,[0-9]+,'
}

@test "the terminal is restored whichever signal ends xstat" {
    start work ready 0 sleep 100000
    terminal
    for signal in TERM HUP USR1 ABRT SEGV KILL; do
        [[ $XSTAT != */sanitized/* || $signal != @(ABRT|SEGV) ]] || continue
        watch -p "$pid" -e faults
        kill "-$signal" "$watcher"
        ends_with $((128 + $(kill -l "$signal")))
    done
    watch -p "$pid" -e faults
    press C-c
    eventually is_gone "$watcher"
    eventually is_restored
}

@test "Ctrl-Z gives the terminal back with the output so far, and fg takes it again" {
    gated 'exit 7' 'echo early'
    terminal
    watch -e faults sh script
    eventually test -e begun
    press C-z
    ends_with 148
    sees '^early$'
    enter bg
    ends_with 0
    enter fg
    eventually is_up
    touch go
    ends_with 7
}

@test "a command's output is held, then shown whole and in order before the totals" {
    gated 'echo last; exit 3' 'cat; seq 1500; echo error >/dev/stderr; [ -t 1 ] && echo terminal'
    terminal
    watch -e faults sh script
    eventually test -e begun
    sees 'KiB of output held'
    lacks '^1500'
    touch go
    ends_with 3
    sees 'seconds time elapsed'
    assert_equal "$(grep -Ex '[0-9]+|[a-z]+| Perf.*' screen | cut -c-8)" "$(seq 1500 && printf '%s\n' error terminal last ' Perform')"
}

@test "redirected streams reach the command untouched" {
    terminal
    enter 'echo text | xstat --live cat >copy'
    ends_with 0
    assert_equal "$(<copy)" text
    enter 'xstat --live no-such-command'
    ends_with 127
    sees 'command not found'
}

@test "q, and even SIGKILL, leave the command running and its output flowing" {
    gated 'echo after; exit 5' 'echo before'
    terminal
    watch -e faults sh script
    eventually test -e begun
    press q
    sees 'the command goes on'
    sees '^before$'
    eventually is_restored
    touch go
    ends_with 5
    rm go begun
    gated 'echo survived' 'echo held'
    watch -e faults sh script
    eventually test -e begun
    kill -KILL "$watcher"
    ends_with 137
    sees 'held$'
    touch go
    sees 'survived$'
}

@test "xstat ends when its terminal does, even if it ignores SIGHUP" {
    start work ready 0 sleep 100000
    terminal
    enter "trap '' HUP"
    ends_with 0
    watch -p "$pid" -e faults
    started+=("$watcher")
    tm kill-server
    eventually is_gone "$watcher"
}

# bats test_tags=alone
@test "a CPU that spins is busy" {
    needs_root
    cpu=$(awk '/^Cpus_allowed_list/ { print $2 + 0 }' /proc/self/status)
    terminal
    start taskset -c "$cpu" work ready 0 spin 900000
    watch -I 300 -C "$cpu" -A
    sees '^CPU\+ +busy '
    sees "^CPU$cpu +100 "
}

@test "n shows the notes in full" {
    terminal 70 24
    tell cpus51 'paranoid 2'
    gated true
    watch_standin cpus51 -e r1 sh script
    sees '^Counted in user space only.*\.\.\.$'
    sees 'n notes$'
    press n
    sees 'n table$'
    lacks '\.\.\.$'
    press n
    sees '^event +now'
}

@test "the closing totals fit the screen" {
    terminal 100 30
    for i in {1..40}; do ln -s "$(type -P true)" "program$i"; done
    gated true 'for program in program*; do ./$program; done'
    watch --per-process -e faults sh script
    eventually test -e begun
    touch go
    ends_with 0
    tm capture-pane -p >visible
    grep 'Performance counter stats' visible
    grep -E 'No room for another [0-9]+ programs' visible
}

@test "the closing totals explain only rows that they have" {
    gated 'sh script2; touch ended; exec sleep 900'
    printf '%s\n' 'until [ -e end ] || [ ! -e script ]; do :; done' >script2
    start sh -c 'echo ready; exec sh script'
    terminal 100 100
    watch -p "$pid" --per-thread -e task-clock
    touch go
    sees '^\[unattributed\] has'
    touch end
    eventually test -e ended
    kill "$pid"
    ends_with 0
    sees 'Performance counter stats'
    shows '^ *\[unattributed\] +[0-9]' || lacks unattributed
}
