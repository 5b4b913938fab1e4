#!/usr/bin/env bats
# Standard input under repeats: every run gets the same bytes, and nobody else loses any.
# shellcheck disable=SC2016,SC2094
# shellcheck source=tests/helper.bash
source "$BATS_TEST_DIRNAME/helper.bash"

# assert_sums COUNT FILE: `sums` has that many lines, each the checksum of the file.
assert_sums() {
    assert_equal "$(uniq -c sums | xargs)" "$1 $(cksum <"$2")"
    rm sums
}

# on_socket FILE COMMAND...: the file's bytes come from a socket.
on_socket() {
    python3 -c '
import socket, subprocess, sys
ours, theirs = socket.socketpair()
child = subprocess.Popen(sys.argv[2:], stdin=theirs)
ours.sendall(open(sys.argv[1], "rb").read())
ours.close()
sys.exit(child.wait())' "$@"
}

@test "each run reads the whole of a file, a pipe or a socket, of any size" {
    for size in 0 1 4096 4097 12289 65536 65537 3000001; do
        head -c "$size" /dev/urandom >data
        {
            xstat --quiet -r 3 cksum <data
            xstat --quiet -r 3 cksum < <(cat data)
            on_socket data xstat --quiet -r 3 cksum
        } >sums
        assert_sums 9 data
    done
}

@test "so does each run of a warm-up, a comparison, a baseline, a pass, a trace and a simulation" {
    seq 100000 >data
    job='cksum >>sums'
    seq 100000 | xstat --quiet --warmup 2 sh -c "$job"
    assert_sums 3 data
    seq 100000 | xstat --quiet --compare --shell -r 2 "$job" "$job"
    assert_sums 6 data
    seq 100000 | xstat --quiet --save base.json -e faults -r 3 sh -c "$job"
    seq 100000 | xstat --quiet --baseline base.json --max faults=+50% -r 3 sh -c "$job"
    assert_sums 6 data
    seq 100000 | standin zen4 --quiet --no-multiplex -e r1,r2,r3,r4,r5,r6,r7,r8 sh -c "$job"
    assert_sums 2 data
    seq 100000 | xstat --quiet -r 2 -e calls:malloc sh -c "$job"
    seq 100000 | xstat --quiet -r 2 --simulate sh -c "$job"
    assert_sums 4 data
}

@test "a run may read further than the one before, from a slow or an endless stream, or from a device" {
    run xstat --quiet -r 3 sh -c 'echo >>runs; head -n "$(wc -l <runs)" | xargs' < <(for i in 1 2 3; do echo $i; sleep 0.1; done)
    assert_output $'1\n1 2\n1 2 3'
    run xstat --quiet -r 2 head -n 1 < <(yes)
    assert_output $'y\ny'
    run xstat --quiet -r 3 sh -c 'head -c 200000 | cksum' </dev/urandom
    assert_equal "$(uniq -c <<<"$output" | awk '{ print $1, $3 }')" "3 200000"
}

@test "a pipe that the command does not read neither blocks nor loses anything" {
    mkfifo open
    run -0 timeout 20 xstat -r 3 true <>open
    assert_equal "$(seq 100000 | { xstat --quiet -r 3 sleep 0.01; cksum; })" "$(seq 100000 | cksum)"
    seq 3 >data
    run on_socket data sh -c 'xstat --quiet -r 3 sleep 0.01; cat'
    assert_output "$(seq 3)"
}

@test "a file that changes between runs stops them, unless a hook puts it back" {
    echo aaa >data
    run -125 xstat -r 3 sh -c 'cat; sleep 0.02; echo bbb >data' <data
    assert_output --partial "run 2 of 3: the file on standard input has changed"
    run -0 xstat --quiet -r 2 --pre 'echo ccc >data' sh -c 'cat; echo longer >data' <data
    assert_output $'ccc\nccc'
}

@test "a hook takes nothing from the runs" {
    run xstat --quiet -r 2 --pre 'cat >/dev/null' cat < <(echo line)
    assert_output $'line\nline'
}

@test "a single run, and any run on a terminal, has xstat's own input" {
    run sh -c 'echo | { readlink /proc/self/fd/0; xstat --quiet readlink /proc/self/fd/0; }'
    assert_equal "${lines[0]}" "${lines[1]}"
    on_terminal 'xstat -r 2 test -t 0'
    assert_success
}

# bats test_tags=slow
@test "past 1 GiB the run still gets it all, and there is no further run" {
    run -125 --separate-stderr xstat --quiet -r 2 wc -c < <(head -c 1100M /dev/zero)
    assert_output $((1100 << 20))
    assert_remark "longer than the 1 GiB"
}

@test "a baseline is not compared with a run on other input" {
    gate=(xstat --baseline base.json --max faults=+900% -r 3)
    seq 1000 | xstat --save base.json -e faults -r 3 cksum
    seq 1000 >same
    run -0 "${gate[@]}" cksum <same
    run -3 "${gate[@]}" cksum < <(seq 5000)
    assert_output --partial "'3893 bytes, checksum"
    run -3 "${gate[@]}" cksum < <(tac same)
    run -3 "${gate[@]}" cksum </dev/null
    # Input that is meant for another reader is no part of the job.
    xstat --save base.json -e faults -r 3 true </dev/null
    { read -r && run -0 "${gate[@]}" true; } <same
    run -0 "${gate[@]}" true < <(seq 3)
}

@test "a pipe on another descriptor is never read by one run alone" {
    run -125 xstat -r 2 -e faults wc -l <(seq 9)
    assert_output --partial "only one run can read"
    run -125 xstat -r 2 -e faults sh -c 'wc -l <&7' 7< <(seq 9)
    assert_line 9
    refute_line 0
    run -0 xstat -e faults wc -l <(seq 9)
}

@test "a file that is read as /dev/stdin must match the baseline's too" {
    seq 9 >few
    seq 99 >many
    xstat --quiet -r 2 -e faults --save base.json sort -o /dev/null /dev/stdin <few
    run -3 xstat -r 2 --baseline base.json sort -o /dev/null /dev/stdin <many
}
