#!/usr/bin/env bats
# --report with several files: totals, spreads, the rank that lags, and what cannot be merged.
# shellcheck disable=SC2016,SC2154 # the ranks' shells and jq expand their own variables; bats sets $stderr
load helper

# On this host alone, and through no network but loopback.
mpi() {
    command -v mpirun >/dev/null || skip "needs mpirun, from openmpi-bin"
    local session
    session=$(mktemp -d) # a socket's path must be short
    TMPDIR=$session mpirun --allow-run-as-root --oversubscribe --bind-to none --host localhost --mca plm isolated \
        --mca oob_tcp_if_include lo --mca orte_abort_on_non_zero_status 0 -n "$@" 3>&- || true
    rm -r "$session"
}

# as_rank NUMBER SIZE COMMAND...
as_rank() {
    OMPI_COMM_WORLD_RANK=$1 OMPI_COMM_WORLD_SIZE=$2 "${@:3}"
}

# place FILE HOST FROM TO: says where and when it was measured.
place() {
    edit_json "$1" ".host = \"$2\" | .period = {from: (1e9 + $3), to: (1e9 + $4)}"
}

# timed ELAPSED:CPU[:START]...: the files of a job whose ranks had these times, in seconds.
timed() {
    rm -f rank.*.json
    xstat --format=json -o template -e task-clock true
    python3 - "$@" <<'END'
import json, sys
document = json.load(open("template"))
for rank, times in enumerate(sys.argv[1:]):
    elapsed, cpu, start, *_ = *map(float, times.split(":")), 0
    values = {"task-clock": cpu * 1e3, "duration_time": elapsed * 1e9, "cpus_utilized": cpu / elapsed}
    document.update(host=f"node{rank}", rank={"number": rank, "size": len(sys.argv) - 1},
                    period={"from": 1e9 + start, "to": 1e9 + start + elapsed})
    for row in document["rows"]:
        row["value"] = values.get(row["name"], row["value"])
        if "recipe" in row:
            row["recipe"]["inputs"][0]["value"], row["recipe"]["inputs"][1]["value"] = cpu * 1e3, elapsed
    json.dump(document, open(f"rank.{rank}.json", "w"))
END
}

lagging() {
    timed "$@"
    xstat --report --format=json rank.*.json | jq -r .merged.lagging
}

# not_merged MESSAGE FILE...
not_merged() {
    run -125 --separate-stderr xstat --report "${@:2}"
    assert_output ''
    assert_remark "$1"
}

@test "under mpirun each rank gets a file, and --report merges their known counts" {
    mpi 4 sh -c 'exec xstat --simulate -o "rank.%q{OMPI_COMM_WORLD_RANK}.json" -e calls:ten,calls:loop \
        --metric "each=calls:loop / calls:ten" work split 1 $(yes loop 10 | head -$((OMPI_COMM_WORLD_RANK * 20)))'
    csv --report rank.*.json
    assert_success
    assert_value 120 calls:loop scope=all
    assert_value 80 calls:ten scope=all
    assert_value 1.5 each scope=all
    assert_value 40 calls:loop scope="$(uname -n):2"
    assert_value 0 calls:loop scope=least
    assert_value 30 calls:loop scope=mean
    assert_value 60 calls:loop scope=most
    assert_status simulated each scope=all
    run -0 xstat --report rank.*.json
    assert_line --partial "4 ranks on 1 host:"
    assert_line --regexp "^ calls:loop +120 +0 +30 +60  $(uname -n):3 +\(simulated\)$"
}

@test "under mpirun real counts add up, and a failed rank is named" {
    mpi 3 xstat -o 'rank.%q{OMPI_COMM_WORLD_RANK}.json' -e "$GETPPID" \
        bash -c 'exec work syscalls $((1000 * OMPI_COMM_WORLD_RANK)) exit $((OMPI_COMM_WORLD_RANK == 1 ? 7 : 0))'
    csv --report rank.*.json
    assert_failure 3
    # bash asks once, for $PPID.
    assert_value $((3000 + 3 * $(value "$GETPPID" scope=least))) "$GETPPID" scope=all
    assert_remark "rank 1 on $(uname -n) failed (the command exited with status 7)"
    run -3 --separate-stderr xstat --report rank.*.json
    assert_line --partial "NOT A WHOLE JOB  rank 1 on"
    for layout in -j --format={markdown,html,json,bencher}; do
        run -3 xstat --report "$layout" rank.*.json
        assert_output --partial "xstat: not a whole job: rank 1"
    done
}

@test "only a pattern's extension chooses a format, and a file of text gets the remedy" {
    R=1 xstat -o 'a.%q{R}.json' true
    jq -e .rows a.1.json
    for start in 'jsonl {' 'csv time,' $'tsv time\t' 'prom # HELP' 'html <!' 'md | time'; do
        R=1 xstat -o "a.%q{R}.${start%% *}" -e faults true
        [[ $(<"a.1.${start%% *}") == "${start#* }"* ]]
    done
    R=1 xstat -o 'b.%q{R}.json' -x, true
    R=1 xstat -o 'c.%q{R}.txt' true
    xstat -o d.json true
    xstat -o 'e%%.json' true
    for file in b.1.json c.1.txt d.json e%.json; do
        not_merged "$file holds a report in text" a.1.json "$file"
        assert_remark "--format=json"
    done
    not_merged "d.json holds a report in text" d.json
}

@test "the rank comes from the innermost launcher, and not from a batch script" {
    rank() { env "$@" xstat --format=json -n true | jq -c .rank; }
    local slurm=(SLURM_PROCID=5 SLURM_STEP_NUM_TASKS=8 SLURM_JOB_ID=77 SLURM_STEP_ID=0)
    assert_equal "$(rank "${slurm[@]}")" '{"number":5,"size":8,"job":"77.0"}'
    assert_equal "$(rank "${slurm[@]}" PMI_RANK=1 PMI_SIZE=2)" '{"number":1,"size":2}'
    assert_equal "$(rank "${slurm[@]}" OMPI_COMM_WORLD_RANK=0 OMPI_COMM_WORLD_SIZE=3)" '{"number":0,"size":3}'
    assert_equal "$(rank SLURM_PROCID=0 SLURM_JOB_ID=77)" null
    assert_equal "$(rank PMI_RANK=0 PMI_SIZE=1)" null
    assert_equal "$(rank PMI_RANK=x)" null
}

@test "a metric comes from the totals, even of events that have no row, or that divided by zero" {
    tell spr 'rate cpu 0x1 1000' 'rate cpu 0 1000' 'rate cpu 0x5 1'
    standin spr --format=json -o a.json -e instructions,cycles -M branch_mpki --metric 'odd=1 / (cycles - 1000)' true
    tell spr 'rate cpu 0x1 9000' 'rate cpu 0 3000' 'rate cpu 0x5 49'
    standin spr --format=json -o b.json -e instructions,cycles -M branch_mpki --metric 'odd=6000 / (cycles - 1000)' true
    csv --report a.json b.json
    assert_value 2.5 ipc scope=all
    assert_value 2 ipc scope=mean
    assert_value 5 branch_mpki scope=all
    assert_status not-counted odd scope=all
    assert_remark "No total for odd: the definition differs between a.json and b.json"
    edit_json a.json '.rows |= map(select(.kind == "metric"))'
    tell spr 'rate cpu 0 3000'
    standin spr --format=json -o c.json -e instructions,cycles -M branch_mpki --metric 'odd=1 / (cycles - 1000)' true
    csv --report a.json c.json
    assert_value 5 branch_mpki scope=all
    assert_near 1/3000 "$(value odd scope=all)" 0.001
    assert_status not-counted odd scope=mean
    assert_status not-counted cycles scope=all
    assert_remark "a.json has no value"
}

@test "elapsed time is the longest; peaks, constants and formulas of one machine have no total" {
    timed 2:1 4:4 3:1
    csv --report rank.*.json
    assert_value 4000000000 duration_time scope=all
    assert_value 1.5 cpus_utilized scope=all
    assert_status not-counted peak_memory scope=all
    assert_status counted peak_memory scope=most
    timed 2:1 2:1:60
    csv --report rank.*.json
    assert_value 2000 task-clock scope=all
    assert_status not-counted cpus_utilized scope=all
    assert_remark "not measured at the same time"
    for file in a b; do
        xstat --format=json -o $file.json -e num_cpus,faults --metric 'each=faults / #num_cpus' \
            --metric 'ratio=#num_cpus * faults / (2 * faults) / #num_cpus' true
    done
    csv --report a.json b.json
    assert_status not-counted num_cpus scope=all
    assert_status not-counted each scope=all
    assert_value 0.5 ratio scope=all
    assert_remark "No total for each: the formula holds for the counts of one machine"
}

@test "what counts a whole host is taken once for each host and time" {
    tell gnr "rate power 0x2 $((90 << 32))" 'rate cpu 0x1 1000'
    standin gnr --format=json -o a.json -e power/energy-pkg/,instructions true
    joules=$(jq '.rows[0].value' a.json)
    cp a.json b.json && cp a.json c.json
    place a.json one 0 10 && place b.json one 0.1 9.9 && place c.json two 0 10
    csv --report {a,b,c}.json
    assert_value $((2 * joules)) power/energy-pkg/ scope=all
    assert_value 3000 instructions scope=all
    assert_remark "totals take only the longest"
    place b.json one 20 30
    csv --report {a,b,c}.json
    assert_value $((3 * joules)) power/energy-pkg/ scope=all
    place b.json one 5 15
    csv --report {a,b,c}.json
    assert_status not-counted power/energy-pkg/ scope=all
    assert_remark "a.json and b.json counted one host for partly the same time"

    tell skylake-smt 'rate cpu 0x1 1000'
    standin skylake-smt --format=json -o a.json -C 0 -e instructions true
    cp a.json b.json
    standin skylake-smt --format=json -o c.json -C 1 -e instructions true
    place a.json one 0 10 && place b.json one 0 9 && place c.json one 0 10
    csv --report a.json b.json
    assert_value 1000 instructions scope=all
    csv --report a.json c.json
    assert_status not-counted instructions scope=all
    place c.json two 0 10
    csv --report a.json c.json
    assert_value 3000 instructions scope=all
}

@test "an estimate stays one, and unlike CPUs or contexts do not mix" {
    standin spr --format=json -o a.json -e r1,r2,instructions true
    tell spr 'counters cpu 1'
    standin spr --format=json -o b.json -e r1,r2,instructions true
    csv --report a.json b.json
    assert_status 'scaled' r1 scope=all
    assert_between 1 "$(cell running_percent r1 scope=all)" 99
    run -0 xstat --report a.json b.json
    assert_line --regexp '^ r1 .*\(scaled, [0-9.]+%\)$'
    standin turin --format=json -o c.json -e r1,r2,instructions true
    csv --report a.json c.json
    assert_status 'not-counted' r1 scope=all
    assert_status 'not-counted' r1 scope=mean
    assert_status counted instructions scope=all
    assert_remark "different CPU models"
    standin spr --format=json -o d.json --all-user -e r1,r2,instructions true
    csv --report a.json d.json
    assert_status not-counted instructions scope=all
    assert_remark "the context differs between a.json and d.json"
}

@test "a rank lags if it ends late or has the most to do, and not by noise" {
    assert_equal "$(lagging 10:9 10.1:9 13:9 10:9)" node2:2
    run -0 xstat --report rank.*.json
    assert_line " Lagging: rank 2 on node2 took 13.000 s; the others' median is 10.000 s."
    assert_equal "$(lagging 10:5 10:9.9 10:5.1 10:5)" node1:1
    assert_equal "$(lagging 1:1 2:1 3:1 4:1)" node3:3
    assert_equal "$(lagging 10:9.9 10.2:9.7 10.4:10.3 10:9.8)" null
    assert_equal "$(lagging 0.01:0.01 0.01:0.01 0.04:0.04)" null
    assert_equal "$(lagging 10:8 10:8.5 10:7.5 10:9.3 10:7)" null
    # It started early, and waited.
    assert_equal "$(lagging 13:9 10:9:3 10:9:3)" null
}

@test "a gap in the ranks is said, and files of another job or the same rank are refused" {
    timed 1:1 1:1 1:1 1:1 1:1 1:1
    run -3 --separate-stderr xstat --report rank.{0,3,4}.json
    assert_line --partial "3 of 6 ranks on 3 hosts:"
    assert_line --partial "there is no file for ranks 1-2, 5"
    not_merged "rank.0.json and ./rank.0.json hold the same measurement" rank.0.json ./rank.0.json
    as_rank 1 6 xstat --format=json -o again.json -e task-clock true
    not_merged "rank.1.json and again.json are both rank 1" rank.*.json again.json
    as_rank 6 8 xstat --format=json -o stale.json -e task-clock true
    not_merged "'a job with 8 ranks' in stale.json" rank.*.json stale.json
    edit_json rank.5.json '.rank.job = "yesterday"'
    not_merged "'yesterday with 6 ranks' in rank.5.json" rank.*.json
}

@test "what cannot be merged is refused by name" {
    xstat --format=json -o a.json -e faults true
    xstat --format=json -o b.json -e faults true
    : >empty.json
    head -c 900 a.json >cut.json
    not_merged "cut.json:" a.json empty.json cut.json absent.json
    assert_remark "also unreadable: absent.json"
    cat a.json b.json >two.json
    not_merged "two.json holds several results" a.json two.json
    xstat --format=json -o intervals.json -I 10 -e faults sleep 0.05
    not_merged "intervals.json holds intervals" a.json intervals.json
    assert_remark "| xstat --report -"
    standin spr --format=json -o cpus.json -a -A -e cycles true
    not_merged "cpus.json has rows for each cpu" a.json cpus.json
    xstat --diff --format=json -o diff.json a.json b.json || true
    not_merged "diff.json holds a comparison" a.json diff.json
    jq '{version, suite: "s", benchmarks: [. + {name: "n"}]}' b.json >suite.json
    not_merged "suite.json holds a suite's results" a.json suite.json
    jq '.machine.simulator = "builtin"' b.json >simulated.json
    not_merged "'real counters' in a.json, 'builtin' in simulated.json" a.json simulated.json
    xstat --report --format=json -o merged.json a.json b.json
    not_merged "merged.json is a merged result already" a.json merged.json
    cp b.json before
    not_merged "would overwrite b.json" -o b.json a.json b.json
    cmp b.json before
    edit_json b.json '.rows[1].recipe = {steps: "div,0,0", inputs: []} | .rows[1].kind = "metric"'
    jq '.host = "other"' b.json >c.json
    run -0 xstat --report b.json c.json
    assert_output --partial "the formula in b.json is damaged"
}

@test "files of several runs count with their means, and a profile is left out" {
    xstat --format=json -o a.json --simulate -r 2 -e calls:ten work split 1
    xstat --format=json -o b.json --simulate --profile -e calls:ten,instructions work split 1 split 1
    csv --report a.json b.json
    assert_value 60 calls:ten scope=all
    refute_output --partial ,function,
    assert_remark "counts with its means"
    assert_remark "Profiles and function tables are not merged"
}

@test "results of the first release merge, with the metrics that their events bear out" {
    cp "$TOP/tests/stored/version-1.json" a.json
    jq '(.rows[] | select(.name | startswith("page-faults")) | .value) *= 3' a.json >b.json
    csv --report a.json b.json
    assert_success
    assert_value 4004 page-faults scope=all
    assert_value 5 task-clock scope=all
    assert_value 800800 page-faults_per_second scope=all
    assert_status not-supported cycles scope=all
    edit_json b.json '(.rows[] | select(.name == "page-faults_per_second") | .value) = 7'
    for file in a.json b.json; do edit_json $file '.rows += [.rows[0] | .name = "cas_count_read"]'; done
    csv --report a.json b.json
    assert_status not-counted page-faults_per_second scope=all
    assert_status not-counted cas_count_read scope=all
}

@test "the merged JSON opens again in every layout, and names stay text" {
    timed 1:1 2:2 1:1
    edit_json rank.1.json '.host = "<b>\u001b[2J|"'
    xstat --report --format=json -o merged.json rank.*.json
    for layout in --no-big-num '-x,' -j --format={csv,tsv,json,markdown,html,prometheus,bencher,github-benchmark}; do
        xstat --report "$layout" -o shown rank.*.json 2>notes
        mv shown direct
        xstat --report "$layout" -o shown merged.json 2>notes
        diff direct shown
        run -1 grep -c $'\e' direct
    done
    run -0 xstat --report --format=html merged.json
    refute_output --partial '<b>\x1b'
    assert_output --partial '&#60;b&#62;'
    run -0 xstat --report -x, merged.json
    assert_line --regexp '^all,4000.00,msec,task-clock,'
    assert_line --regexp '^node2:2,1000000000,ns,duration_time,'
    run -0 xstat --report --format=prometheus merged.json
    assert_line --regexp '^xstat_task_clock_seconds_total\{.*\} 4$'
    assert_equal "$(grep -c '^xstat_task_clock_seconds_total' <<<"$output")" 1
    assert_line --regexp '^xstat_most_task_clock_seconds\{'
    run -0 xstat --report --format=bencher merged.json
    refute_output --partial node2
    run -3 xstat --diff rank.0.json merged.json --max task-clock=+1%
}

@test "--sort and --top rank the files, and keep the totals" {
    timed 1:1 2:3 1:2
    csv --report --sort task-clock --top 2 rank.*.json
    assert_value '3000 2000 6000 1000 2000 3000' task-clock
    run -0 xstat --report --top 1 rank.*.json
    assert_line --regexp '^   node1:1 +3 s$'
    assert_line " --top 1 leaves out 2 files."
    not_merged "did you mean 'task-clock'" --sort task-clok rank.*.json
}

@test "one rank's file says that it is one" {
    as_rank 1 4 xstat --format=json -o one.json -e faults true
    for layout in --no-big-num --format={markdown,html,bencher,github-benchmark}; do
        run -0 xstat --report "$layout" one.json
        assert_output --partial "rank 1 of 4"
    done
    run -0 xstat --report --format=prometheus one.json
    assert_line --partial 'xstat_faults_total{rank="1",ranks="4",'
}

@test "a pattern that ranks would share is refused, and a plain name that they do share is warned of" {
    export OMPI_COMM_WORLD_LOCAL_SIZE=2 PMIX_NAMESPACE=job
    for name in '-o%h.json' '--save=%h.%q{PMIX_NAMESPACE}'; do
        run -125 as_rank 0 4 xstat "$name" touch ran
        assert_output --partial 'add %q{OMPI_COMM_WORLD_RANK}'
    done
    run -125 env SLURM_PROCID=0 SLURM_STEP_ID=0 SLURM_STEP_NUM_TASKS=3 SLURM_STEP_NUM_NODES=2 xstat -o %h touch ran
    assert [ ! -e ran ]
    as_rank 0 4 xstat -o %h.%p true
    as_rank 0 4 xstat -o %h --append true
    OMPI_COMM_WORLD_LOCAL_SIZE=1 as_rank 0 4 xstat -o %h true
    run -0 as_rank 0 4 xstat -o one true
    assert_output ''
    run -0 as_rank 0 4 xstat -o one env OMPI_COMM_WORLD_RANK=1 xstat -o one true
    assert_output --partial "Another xstat is writing to one"
    run -0 xstat -o 'a.%h.%d.json' true
    assert_output --partial "is taken as it is, because %d"
    assert [ -s 'a.%h.%d.json' ]
}

@test "a job that is not whole stays so when stored, and trackers get only a whole job's totals" {
    timed 1:1 2:2 1:1
    assert_equal "$(xstat --report --format=github-benchmark rank.*.json | jq -c '[.[] | select(.name | test("task-clock")).value]')" '[4000]'
    run -3 xstat --report --format=json -o part.json rank.[02].json
    for files in part.json 'rank.[02].json'; do
        # shellcheck disable=SC2086 # a glob
        for layout in bencher github-benchmark; do
            run -3 --separate-stderr xstat --report --format=$layout $files
            assert_equal "$(jq length <<<"$output")" 0
            assert_remark "not a whole job: there is no file for rank 1"
        done
    done
}

@test "ranks that failed by themselves come first, and an empty file is a rank without a result" {
    timed 1:1 1:1 1:1 1:1 1:1
    for rank in 0 4; do edit_json rank.$rank.json '.failure = "the runs were interrupted"'; done
    edit_json rank.1.json '.failure = "one cause"'
    edit_json rank.2.json '.failure = "another"'
    : >rank.3.json
    run -3 xstat --report rank.*.json
    assert_line "xstat: not a whole job: rank 1 on node1 failed (one cause); rank 2 on node2 failed (another); there is no \
result for rank 3; rank.3.json is empty; rank 0 on node0, rank 4 on node4 were interrupted"
    : >rank.4.json
    run -3 xstat --report rank.[34].json
    assert_output "xstat: not a whole job: rank.3.json, rank.4.json are empty"
}

@test "on a terminal long host names lose their domain, and then give way to the rank" {
    timed 1:1 2:2
    for rank in 0 1; do edit_json rank.$rank.json ".host = \"ip-10-120-33-10$rank.eu-central-1.compute.internal\""; done
    run -0 script -qec 'stty cols 80; xstat --report rank.*.json' /dev/null
    assert_line --regexp '^ task-clock .*  ip-10-120-33-101:1.$'
    run -0 script -qec 'stty cols 66; xstat --report rank.*.json' /dev/null
    assert_line --regexp '^ task-clock .*  rank 1.$'
}
