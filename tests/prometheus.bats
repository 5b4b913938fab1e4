#!/usr/bin/env bats
# --format=prometheus. The truth is promtool's, a real Prometheus', and that of workloads with known counts.
# shellcheck disable=SC2016,SC2154 # scripts are for the command's shell, and bats sets $stderr
UNPACKED=${XDG_CACHE_HOME:-$HOME/.cache}/xstat/tools/debian/usr/bin
load helper
load stepping
PATH=$PATH:$UNPACKED

needs_prometheus() {
    command -v promtool prometheus-node-exporter >/dev/null || skip "needs Debian's prometheus and prometheus-node-exporter"
}

# promtool lets a repeated series and a split family pass.
assert_valid() {
    needs_prometheus
    promtool check metrics <"$1"
    iconv -f UTF-8 -t UTF-8 "$1" >/dev/null
    assert_equal "$(grep -av '^#' "$1" | sed 's/ [^ ]*$//' | sort | uniq -d)" ""
    assert_equal "$(grep -av '^#' "$1" | sed 's/[{ ].*//' | uniq)" "$(awk '$2 == "TYPE" { print $3 }' "$1")"
    assert_equal "$(awk '$2 == "TYPE" { print $3 }' "$1" | sort | uniq -d)" ""
}

# samples FILE FAMILY [TEXT]: the values of that family's samples whose labels hold the text.
samples() {
    grep -a "^$2[{ ]" "$1" | grep -aF -- "${3-}" | awk '{ print $NF }' | xargs
}

# exported MACHINE ARGUMENTS...: a stand-in's result, in the file `m.prom`.
exported() {
    standin "$1" --format=prometheus -o m.prom "${@:2}"
    assert_valid m.prom
}

@test "a run's counts are in base units, with their contexts and the labels" {
    xstat --format=prometheus --label team=db -e mem:counter:w:u,task-clock,faults:u,faults:k work-fixed writes 1234 spin 20 >out
    assert_valid out
    assert_equal "$(samples out xstat_memcounter_w_total 'team="db",event="mem:counter:w:u",context="user",status="counted"')" 1234
    assert_between 0.015 "$(samples out xstat_task_clock_seconds_total)" 10
    assert_between 1 "$(samples out xstat_faults_total 'context="user"')" 1000
    assert_between 0 "$(samples out xstat_faults_total 'context="kernel"')" 1000
    grep -qx '# TYPE xstat_peak_memory_bytes gauge' out
    assert_equal "$(samples out xstat_command_failed)" 0
    run -3 xstat --format=prometheus -o out -e faults sh -c 'exit 3'
    assert_equal "$(samples out xstat_command_failed)" 1
}

@test "whatever things are called, names are valid and no series is there twice" {
    events=cs,cs
    for name in a.b a-b A_B m unc_m_cas k_b x_count x_total counter kilobytes minutes 9 runs uncounted; do
        events+=",software/config=2,name='$name'/,tool/num_cpus,name='$name'/"
    done
    labels=(--label 'event=1' --label 'a.b=2' --label 'a-b=3' --label '__name__=4' --label '9=5' --label 'le=6'
        --label 'é=7' --label camelCase=8 --label $'text=q"b\\n\n\xff\e')
    for runs in 1 2; do
        xstat --format=prometheus -r $runs "${labels[@]}" -e "$events" --metric 'x_sum=cs' --metric 'runs=cs' true >out
        assert_valid out
        assert_equal "$(grep -c 'event="cs"' <(grep -v '^xstat_noise' out))" 2
    done
    grep -qF 'label_event="1",a_b="2",label_a_b="3",label_name="4",label_9="5",label_le="6",label_="7",camelcase="8",text="q\"b\\n\n\\xff\\x1b"' out
}

@test "CPUs, sockets and core types are labels, and sum() counts nothing twice" {
    exported spr -C 0,1 -A -e cycles true
    assert_equal "$(samples m.prom xstat_cycles_total 'cpu="0"') $(samples m.prom xstat_cycles_total 'cpu="1"')" "1000 2000"
    exported spr -a --per-socket -e cycles,instructions true
    assert_equal "$(samples m.prom xstat_cycles_total 'socket="S1"') $(samples m.prom xstat_ipc)" "22000 2 2"
    tell hybrid 'rate cpu_core 0x1 80000000' 'rate cpu_atom 0x1 80000000'
    exported hybrid -e instructions true
    assert_equal "$(samples m.prom xstat_instructions_total)" "20000000 60000000"
    assert_equal "$(samples m.prom xstat_instructions_total 'pmu="cpu_atom"')" 60000000
    exported spr --topdown true
}

@test "threads, processes and cgroups are labels" {
    start work name 0 ready 0 sleep 900000
    xstat --format=prometheus --per-thread -p "$pid" -e cs true >out
    assert_valid out
    grep -q "^xstat_thread_cs_total{.*,tid=\"$pid\"," out
    xstat --format=prometheus --per-process -e faults:u sh -c 'work faults 3000; true' >out
    assert_valid out
    assert_between 3000 "$(samples out xstat_process_faults_total 'process="work",pid="')" 3500
    assert_between 3000 "$(samples out xstat_faults_total)" 4000
    needs_root
    xstat --format=prometheus -a -e cs -G / true >out
    grep -q '^xstat_cs_total{.*,cgroup="/",' out
}

@test "estimates are told apart, what was not counted has only a reason, and a mean is no counter" {
    exported zen4 -e r1,r1,r1,r1,r1,r1,r1,r2 true
    assert_equal "$(samples m.prom xstat_r2_total 'status="scaled"') $(samples m.prom xstat_running_ratio '"r2"')" "3000 0.75"
    tell spr 'paranoid 2'
    exported spr -e cycles:k,cycles:u true
    assert_equal "$(samples m.prom xstat_cycles_total)" 750
    assert_equal "$(samples m.prom xstat_uncounted 'event="cycles:k",context="kernel",status="denied"')" 1
    exported spr -r 3 -e cycles:u true
    assert_equal "$(samples m.prom xstat_cycles_mean) $(samples m.prom xstat_runs)" "750 3"
    refute grep -q ' counter$' m.prom
}

@test "under -I counts add up, levels do not, and a gap is told" {
    # Each reading of the stand-in is one second later. The third interval is not counted.
    exported spr "${STEPPED[@]}" --summary -C 0 -e cycles,num_cpus_online,power/level/,power/energy-pkg/ \
        sh -c "$(steps 'step; cp m.prom 1; step disable; cp m.prom 2; step; cp m.prom 3')"
    assert_valid 3
    assert_equal "$(for file in 1 2 3 m.prom; do echo "[$(samples $file xstat_cycles_total)]"; done | xargs)" "[1000] [2000] [] [3000]"
    assert_equal "$(samples 3 xstat_uncounted '"cycles"')/$(samples m.prom xstat_uncounted '"cycles"')" 1/
    assert_equal "$(samples 2 xstat_uncounted_seconds_total '"cycles"')" 0
    assert_equal "$(samples m.prom xstat_uncounted_seconds_total '"cycles"')" "$(samples 3 xstat_interval_seconds)"
    assert_equal "$(samples m.prom xstat_num_cpus_online)" 7
    assert_near "3 * 3000 / 1024" "$(samples m.prom xstat_power_energy_pkg_joules_total)" 0.0001
    grep -qx '# TYPE xstat_power_level gauge' m.prom
    grep -q '^xstat_duration_time_seconds_total' m.prom
}

@test "a total stays while its zeros are hidden" {
    start work ready 0 sleep 900000
    eventually grep -q '^State:.S' "/proc/$pid/status"
    xstat "${STEPPED[@]}" --format=prometheus -o m.prom --hide-zero-events -p "$pid" -e task-clock sh -c \
        "$(steps "kill -STOP $pid; until grep -q ^State:.T /proc/$pid/status; do :; done; step; step; cp m.prom early; step")"
    assert_between "$(samples early xstat_task_clock_seconds_total)" "$(samples m.prom xstat_task_clock_seconds_total)" 10
}

@test "the file is replaced whole, through a link, with its mode, and nothing is left beside it" {
    mkdir folder elsewhere
    ln -s folder/m.prom link.prom
    umask 022
    xstat -I 1 --format=prometheus -o link.prom --cwd elsewhere -e faults python3 -c '
import os
seen, last = set(), 0
while len(seen) < 100:
    text = open("../link.prom").read()
    if text or seen:
        assert text.splitlines()[-1].startswith("xstat_interval_seconds") and text.endswith("\n"), text
        total = int(text.split("xstat_faults_total{")[1].split()[1])
        assert total >= last
        last = total
        seen.add(text)
        assert [name for name in os.listdir("../folder") if name.endswith(".prom")] == ["m.prom"]'
    assert [ -L link.prom ]
    assert_equal "$(find folder elsewhere -type f -printf "%p %m")" "folder/m.prom 644"
    chmod 640 folder/m.prom
    xstat --format=prometheus -o link.prom -e faults true
    assert_equal "$(stat -c %a folder/m.prom)" 640
}

@test "a link that takes the file's place while xstat runs is replaced, and its target left alone" {
    echo precious >other
    xstat -I 10 --format=prometheus -o m.prom -e faults sh -c 'until [ -s m.prom ]; do :; done
        ln -s other link && mv link m.prom
        while [ -L m.prom ] && grep -q precious other; do :; done'
    assert_equal "$(cat other)" precious
    assert [ ! -L m.prom ]
}

@test "a link that takes the folder's place while xstat runs is not followed, for a snapshot or a log" {
    mkdir other
    echo precious >other/out
    for row in prometheus:125 json:0; do
        mkdir folder
        run "-${row#*:}" xstat "${STEPPED[@]}" --format="${row%:*}" -o folder/out -e faults \
            sh -c "$(steps 'step; mv folder moved; ln -s other folder; step; step')"
        assert_equal "$(cat other/*)" precious
        assert [ -s moved/out ]
        rm -r folder moved
    done
}

@test "on a full disk the last whole file stays, the command goes on, and no count is lost" {
    unshare --mount true || skip "needs a mount namespace"
    mkdir small
    on_small_disk() {
        rm -f finished
        unshare --mount sh -c 'mount -t tmpfs -o size=256k none small && "$@"; status=$?; cp -r small/. after; exit $status' - \
            xstat "${STEPPED[@]}" --format=prometheus -o small/m.prom -e faults sh -c "$(steps "$1; touch finished")"
    }
    fill='step; cp small/m.prom before; cat /dev/zero >small/filler; work faults 5000; step; step'
    run -125 on_small_disk "$fill"
    assert_line --partial "xstat: cannot write to small/m.prom: No space left on device"
    assert [ -e finished ]
    cmp before after/m.prom
    assert_equal "$(cd after && echo *)" "filler m.prom"
    run -0 on_small_disk "$fill; rm small/filler"
    assert_equal "$(grep -c 'Trying again' <<<"$output")" 1
    assert_between 5000 "$(samples after/m.prom xstat_faults_total)" 9000
}

@test "--report gives a stored run's figures, and a log's totals with the log's time" {
    standin spr "${STEPPED[@]}" --format=json -o log -C 0 -e cycles sh -c "$(steps 'step; step')"
    edit_json log '.ended = "2026-03-01T09:30:00.25Z"'
    xstat --report log --format=prometheus -o m.prom
    assert_valid m.prom
    assert_equal "$(samples m.prom xstat_cycles_total) $(samples m.prom xstat_update_time_seconds)" "3000 1772357400.250"
    run -125 xstat --report log --format=prometheus
    assert_output --partial -- "-o FILE.prom"
    standin spr --format=json -e cycles true >one
    xstat --report one --format=prometheus >out
    assert_equal "$(samples out xstat_cycles_total)/$(samples out xstat_update_time_seconds)" 1000/
    run -125 xstat --report <(cat one one) --format=prometheus
    assert_output --partial "holds several"
    for file in "$TOP"/tests/stored/*.json; do
        if xstat --report "$file" --format=prometheus -o m.prom; then
            assert_valid m.prom
        fi
    done
}

@test "what a log lacks is uncounted, and an interval is never counted twice" {
    standin spr "${STEPPED[@]}" --format=json -o log -C 0 -e cycles sh -c "$(steps 'step; step')"
    # interval END: one of two seconds, with 1000 cycles, from the middle of a log.
    interval() {
        head -1 log | jq -c ".display += {time: $1, continues: true} | .duration = 2 | .rows[0] |= (.value = 1000)"
    }
    { interval 6 && interval 8 && interval 13; } >pieces
    xstat --report pieces --format=prometheus -o m.prom
    assert_equal "$(samples m.prom xstat_cycles_total) $(samples m.prom xstat_uncounted_seconds_total)" "3000 7"
    run -125 xstat --report <(cat pieces pieces) --format=prometheus -o m.prom
    assert_output --partial ":4: the interval that ends at 6.000 s is repeated or out of order"
    run -125 xstat --report <(interval 2 && interval 4 | jq -c '.started = "2020-01-01T00:00:00Z"') --format=prometheus -o m.prom
    assert_output --partial "holds several"
}

@test "what the format cannot hold is refused, and a limit still gives its verdict" {
    refused "name one with -o FILE.prom" --format=prometheus -I 100
    refused "name one with -o FILE.prom" --format=prometheus -I 100 -o /dev/stdout
    refused "does not go with --append" --format=prometheus -o m.prom --append
    refused "the totals of one run" --format=prometheus -o m.prom -r 0
    refused "the totals of one run" --format=prometheus -o m.prom -I 100 -r 2
    refused "no layout for a comparison" --format=prometheus --compare
    refused "no layout for a comparison or a suite" --format=prometheus --suite file
    refused "topk()" --format=prometheus --top 3
    refused "cannot write to missing/m.prom" --format=prometheus -o missing/m.prom
    assert [ ! -e m.prom ]
    run -1 xstat --format=prometheus -o m.prom -r 5 --max faults=1 true
    assert_valid m.prom
}

# serve LOG COMMAND...: starts a server on a free port of loopback, and sets $address.
serve() {
    "${@:2}" --web.listen-address=127.0.0.1:0 2>"$1" >&2 3>&- &
    started+=($!)
    patiently grep -q 'Listening on' "$1"
    address=$(grep 'Listening on' "$1" | grep -o '127\.0\.0\.1:[0-9]*')
}

patiently() {
    while ((SECONDS < 120)); do
        "$@" && return
        sleep 0.1
    done
    fail "never happened: $*"
}

answers() {
    [[ $(promtool query instant "http://$address" "$1" 2>&1) == *"=> $2 @"* ]]
}

# bats test_tags=slow
@test "a known count reaches Prometheus through the node exporter, and a killed xstat's file is seen to be stale" {
    needs_prometheus
    mkdir files
    xstat --format=prometheus -o files/batch.prom --label $'note=a"\\\nb' -e mem:counter:w:u,faults work-fixed writes 4321
    make_machine spr
    STANDIN=spr "$(dirname "$XSTAT")/tests/xstat-standin" --sysroot spr --format=prometheus -o files/live.prom -I 50 \
        -a -e cycles,faults 3>&- &
    live=$!
    started+=("$live")
    serve exporter.log prometheus-node-exporter --collector.disable-defaults --collector.textfile \
        --collector.textfile.directory=files
    echo "scrape_configs: [{job_name: node, scrape_interval: 1s, static_configs: [{targets: ['$address']}]}]" >config
    serve prometheus.log prometheus --config.file=config --storage.tsdb.path=data --scrape.discovery-reload-interval=100ms
    patiently answers 'xstat_memcounter_w_total{name="batch",note="a\"\\\nb"}' 4321
    # The stand-in's CPUs count 30,000 in each interval.
    patiently answers '(xstat_cycles_total{name="live"} > 0) % 30000' 0
    patiently answers 'count(xstat_faults_total)' 2
    patiently answers 'resets(xstat_cycles_total[5m])' 0
    patiently answers node_textfile_scrape_error 0
    kill -KILL "$live"
    patiently answers 'count(time() - xstat_update_time_seconds{name="live"} > 1)' 1
    refute grep -i 'level=error' exporter.log
}
