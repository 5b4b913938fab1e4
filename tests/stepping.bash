# shellcheck shell=bash disable=SC2034,SC2016 # the tests use these, and the command's shell expands them
# Intervals that end when a test says so, and not by the clock: each word to --control ends one.
STEPPED=(-I 1000000 --control 'fifo:control,ack')

# Prints a script for `sh -c`, in which `step [disable]` returns once an interval has been written.
steps() {
    [[ -p control ]] || mkfifo control ack
    echo 'exec 7>control 8<ack; step() { echo "${1:-enable}" >&7; head -c 5 <&8 >/dev/null; };' "$1"
}
