#!/usr/bin/env bats
# Names with patterns, and logs that last.
load helper

@test "a file's name takes the host, xstat's process id and variables" {
    # shellcheck disable=SC2016 # the command's shell expands it
    RANK='7 %p' xstat -o 'f.%h.%p.%q{RANK}.%%' --save 's.%q{RANK}' -r 2 -e faults sh -c 'echo $PPID >pid'
    assert [ -s "f.$(uname -n).$(<pid).7 %p.%" ]
    assert [ -s 's.7 %p' ]
    RANK='7 %p' xstat --baseline 's.%q{RANK}' --max faults=+500% -r 2 sh -c :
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
