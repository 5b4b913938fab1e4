#!/usr/bin/env bats
# --get-tables, from folders and from a server on loopback. Every call names its source, so none reaches the network.
RUNS_ANYWHERE=1
# shellcheck source=tests/helper.bash
source "$BATS_TEST_DIRNAME/helper.bash"

setup_file() {
    cd "$BATS_FILE_TMPDIR" || return
    local key=(-newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -days 2) name
    for name in authority stranger; do
        openssl req -x509 "${key[@]}" -subj "/CN=$name" -keyout "$name.key" -out "$name.pem" 2>/dev/null
    done
    for name in 127.0.0.1 127.0.0.2; do
        openssl req -x509 "${key[@]}" -CA authority.pem -CAkey authority.key -subj /CN=mirror -keyout "$name.key" \
            -addext "subjectAltName=IP:$name" -addext basicConstraints=CA:FALSE -out "$name.pem" 2>/dev/null
    done
}

put() {
    mkdir -p "$(dirname "$1")"
    printf '%s\n' "${@:2}" >"$1"
}

event() {
    echo "[{\"EventName\": \"$1\", \"EventCode\": \"$2\"}]"
}

# Invented tables in the makers' layouts, and a data folder of the test's own.
make_source() {
    export XDG_DATA_HOME=$PWD/data
    TABLES=$XDG_DATA_HOME/xstat/tables CORE=source/perfmon/SPR/events/spr_core.json
    put source/perfmon/mapfile.csv Family-model,Version,Filename,EventType \
        GenuineIntel-6-8F,V1,/SPR/{events/spr_core.json\,core,metrics/spr_metrics.json\,metrics} \
        GenuineIntel-6-97,V1,/ADL/events/adl_core.json,hybridcore,0x40,0x1,Core
    put "$CORE" "{\"Events\": $(event SPR.ONE 0x11)}"
    put source/perfmon/SPR/metrics/spr_metrics.json '{"Metrics": []}'
    put source/perfmon/SPR/metrics/perf/spr_metrics_perf.json '[{"MetricName": "twice", "MetricExpr": "2 * SPR.ONE"}]'
    put source/perfmon/ADL/events/adl_core.json "{\"Events\": $(event ADL.ONE 0x12)}"
    put source/linux/arch/x86/mapfile.csv 'AuthenticAMD-25-[[:xdigit:]],v1,amdzen3,core' \
        'AuthenticAMD-25-[[:xdigit:]]+,v1,amdzen4,core' GenuineIntel-6-8F,v1,spr,core
    put source/linux/arch/x86/amdzen3/core.json "$(event zen3_one 0x13)"
    put source/linux/arch/x86/amdzen4/core.json "$(event zen4_one 0x14)"
    put source/linux/arch/x86/amdzen4/cache.json "$(event zen4_two 0x15)"
    put source/linux/arch/x86/spr/core.json "$(event spr.kernel 0x16)"
    put source/linux/arch/arm64/mapfile.csv 0x00000000410fd400,v1,arm/v1,core
    put source/linux/arch/arm64/common.json "$(event SHARED 0x17)"
    put source/linux/arch/arm64/arm/v1/core.json '[{"ArchStdEvent": "SHARED"}]'
    put source/arm/cpus.json '{"cpus": [{"name": "Neoverse N1", "cpuid": "0x41d0c"}, {"name": "Neoverse V1", "cpuid": "0x41d40"}]}'
    put source/arm/pmu/neoverse-n1.json '{"cpuid": "0x41d0c", "events": []}'
    put source/arm/pmu/neoverse-v1.json '{"cpuid": "0x41d40", "events": [{"name": "ARM_ONE", "code": 24}]}'
}

# serve [ADDRESS]: serves ./source at $MIRROR, with a certificate for that address.
serve() {
    unset {https,all}_proxy {HTTPS,ALL}_PROXY SSL_CERT_FILE
    export CURL_CA_BUNDLE=$BATS_FILE_TMPDIR/authority.pem
    start "$TOP/tests/checks/mirror.py" source "$BATS_FILE_TMPDIR/${1:-127.0.0.1}".{pem,key}
    MIRROR=https://127.0.0.1:$(<ready)
}

# get MACHINE SOURCE [OPTION]...
get() {
    make_machine "$1"
    xstat --sysroot "$1" --get-tables "${2:?}" "${@:3}"
}

installed() {
    find "$TABLES" ! -type d -printf '%P\n' | sort | xargs
}

assert_encodes() {
    run -0 xstat --sysroot "$1" --explain -e "$2"
    assert_output --regexp "config=$3( |$)"
}

# keeps_all MESSAGE MACHINE SOURCE [OPTION]...: it fails so, and the data folder stays as it was.
keeps_all() {
    rm -rf before && mkdir -p "$TABLES" && cp -a "$TABLES" before
    run -125 get "${@:2}"
    assert_output --partial "$1"
    diff -r --no-dereference before "$TABLES"
}

@test "Intel: this CPU's files arrive unchanged, with their licence, and are found" {
    make_source && serve
    run -0 get spr "$MIRROR/"
    assert_output --partial "4 files of Intel's perfmon, under the licence BSD-3-Clause"
    assert_equal "$(installed)" "$(echo perfmon/{SPR/{events/spr_core,metrics/{perf/spr_metrics_perf,spr_metrics}}.json,mapfile.csv})"
    diff -r source/perfmon/SPR "$TABLES/perfmon/SPR"
    assert_encodes spr SPR.ONE 0x11
    run -1 grep -E 'ADL|linux' requests
}

@test "AMD: the first row's folder comes from the kernel, listed as a page or as GitHub does" {
    make_source && serve
    run -0 get zen3 "$MIRROR"
    assert_output --partial GPL-2.0
    assert_equal "$(installed)" "$(echo linux/arch/x86/{amdzen3/core.json,mapfile.csv})"
    touch source/json-listings
    get zen4 "$MIRROR"
    assert_encodes zen4 zen4_two 0x15
    assert_encodes zen3 zen3_one 0x13
}

@test "Arm: its own data, and the kernel's with the shared entries" {
    make_source
    run -0 get hisilicon source
    assert_output --partial Apache-2.0
    assert_equal "$(installed)" "$(echo arm/{cpus,pmu/neoverse-v1}.json linux/arch/arm64/{arm/v1/core.json,common.json,mapfile.csv})"
    assert_encodes hisilicon ARM_ONE 0x18
    assert_encodes hisilicon SHARED 0x17
}

@test "a source may be one repository, a kernel's tree, or another data folder" {
    make_source
    mkdir -p tree/tools/perf && cp -r source/linux tree/tools/perf/pmu-events
    get hybrid source/perfmon
    get spr tree
    assert_encodes spr spr.kernel 0x16
    XDG_DATA_HOME=$PWD/second get hybrid "$TABLES" --quiet
    XDG_DATA_HOME=$PWD/second assert_encodes hybrid ADL.ONE 0x12
}

@test "an update replaces files, drops those that the CPU's folder has lost, and keeps the user's" {
    make_source
    get zen4 source
    put "$TABLES/team.json" "$(event ours 0x19)"
    rm source/linux/arch/x86/amdzen4/cache.json
    put source/linux/arch/x86/amdzen4/core.json "$(event zen4_one 0x24)"
    get zen4 source
    assert_equal "$(installed)" "$(echo linux/arch/x86/{amdzen4/core.json,mapfile.csv} team.json)"
    assert_encodes zen4 zen4_one 0x24
    assert_encodes zen4 ours 0x19
}

@test "damaged tables can be replaced" {
    make_source
    get spr source
    echo '[' >"$TABLES/${CORE#source/}"
    get spr source
    assert_encodes spr SPR.ONE 0x11
}

@test "nothing is replaced unless all arrives and parses" {
    make_source && serve
    get spr "$MIRROR"
    put "$CORE" "{\"Events\": $(event SPR.ONE 0x21)}"
    last=source/perfmon/SPR/metrics/spr_metrics.json
    put "$last.status" 500
    keeps_all "status 500" spr "$MIRROR"
    put "$last.status" 404
    keeps_all "lacks SPR/metrics/spr_metrics.json" spr "$MIRROR"
    rm "$last.status" && put "$last.fault" cut
    keeps_all "cannot get $MIRROR/perfmon/SPR/metrics/spr_metrics.json" spr "$MIRROR"
    put "$last" '<html>Sign in</html>'
    keeps_all "xstat: perfmon/SPR/metrics/spr_metrics.json:1:1: not valid JSON" spr source
    put "$last" '{"Metrics": []}' && put "$CORE" '{"message": "moved"}'
    keeps_all "spr_core.json: expected" spr source
    keeps_all "has no tables for this CPU, whose id is 'AuthenticAMD-26-2-8'" zen5 source
}

@test "an event file with no events replaces nothing" {
    make_source
    for damage in spr:perfmon/SPR/events/spr_core zen4:linux/arch/x86/amdzen4/cache hisilicon:linux/arch/arm64/common; do
        get "${damage%:*}" source
        put "source/${damage#*:}.json" '[]'
        keeps_all "${damage#*:}.json holds no events" "${damage%:*}" source
    done
    put source/linux/arch/x86/amdzen4/cache.json '[{"Unit": "core", "CountersNumGeneric": "6"}]'
    get zen4 source
}

@test "Arm's telemetry alone is no source, and the error says what it lacks" {
    make_source
    put telemetry/data/pmu/cpu/neoverse/neoverse-v1.json '{"events": {"ONE": {"code": "0x1"}}}'
    keeps_all "telemetry is taken only together with Arm's data" hisilicon telemetry
}

@test "TLS is verified, and nothing else is spoken" {
    make_source && serve
    CURL_CA_BUNDLE=$BATS_FILE_TMPDIR/stranger.pem keeps_all CURL_CA_BUNDLE spr "$MIRROR"
    CURL_CA_BUNDLE='' keeps_all certificate spr "$MIRROR"
    assert [ ! -e requests ]
    keeps_all "neither an https:// address nor a folder" spr "${MIRROR/https/http}"
    for elsewhere in "${MIRROR/https/http}/moved.json" "file://$PWD/$CORE"; do
        put "$CORE.redirect" "$elsewhere"
        keeps_all "not https://" spr "$MIRROR"
    done
    put "$CORE.redirect" "/${CORE#source/}"
    keeps_all redirects spr "$MIRROR"
    mv "$CORE" source/moved.json && put "$CORE.redirect" /moved.json
    run -0 get spr "${MIRROR/\/\////user:hidden@}"
    refute_output --partial hidden
}

@test "a certificate for another host is refused" {
    make_source && serve 127.0.0.2
    keeps_all "127.0.0.1" spr "$MIRROR"
    assert [ ! -e requests ]
}

@test "sizes and time are bounded" {
    make_source && serve
    for fault in endless bomb; do
        put "$CORE.fault" "$fault"
        keeps_all "larger than the limit of 32 MiB" spr "$MIRROR"
    done
    put "$CORE.fault" stall
    keeps_all "longer --timeout" spr "$MIRROR" --timeout 500
    truncate -s 33M "$CORE"
    keeps_all "larger than the limit of 32 MiB" spr source
    rm "$CORE" && mkfifo "$CORE"
    keeps_all "not a regular file" spr source
    touch source/linux/arch/x86/amdzen4/{1..300}.json
    keeps_all "limit of 256 files" zen4 source
    truncate -s 30M source/linux/arch/x86/amdzen3/{1..5}.json
    keeps_all "limit of 128 MiB" zen3 source
}

@test "no mapfile, index or link leads out of the data folder" {
    make_source
    put outside/x.json "$(event OUT 0x1)"
    for path in /../../outside/x.json SPR/../../../outside/x.json /%2e%2e/x.json '/a?b.json' /.git/x.json; do
        put source/perfmon/mapfile.csv "GenuineIntel-6-8F,V1,$path,core"
        keeps_all "not a plain path" spr source
    done
    put source/linux/arch/x86/mapfile.csv 'AuthenticAMD-25-.*,v1,../../../../outside,core'
    keeps_all "not a plain path" zen4 source
    put source/arm/cpus.json '{"cpus": [{"name": "../../../outside/x", "cpuid": "0x41d40"}]}'
    keeps_all "not a plain path" hisilicon source
    make_source
    mkdir "$TABLES/perfmon" && ln -s "$PWD/outside" "$TABLES/perfmon/SPR"
    keeps_all "is in the way" spr source
    rm "$TABLES/perfmon/SPR" && ln -s "$PWD/outside/x.json" "$TABLES/perfmon/mapfile.csv"
    get spr source
    assert_equal "$(cat outside/*)" "$(event OUT 0x1)"
}

@test "a wrong call is refused" {
    make_source
    keeps_all "takes one source" spr source source
    keeps_all "does not go with --event" spr source -e cycles
    keeps_all "neither an https:// address nor a folder" spr missing
    HOME='' XDG_DATA_HOME='' keeps_all "set HOME" spr source
    XDG_DATA_HOME=$PWD/$CORE keeps_all "cannot write into" spr source
}

@test "an unknown vendor event points to --get-tables, until there are tables" {
    make_source && make_machine spr
    run -125 xstat --sysroot spr --explain -e L2_RQSTS.MISS
    assert_output --partial "xstat --get-tables"
    get spr source
    run -125 xstat --sysroot spr --explain -e L2_RQSTS.MISS
    refute_output --partial get-tables
}

@test "from Intel's own repository, --list is that of the whole clone" {
    needs_perfmon
    make_source
    # The copy may be a part of the repository, so the rows of the files that it lacks are dropped.
    mkdir clone && ln -s "$PERFMON/ADL" clone
    while IFS=, read -r cpu version file rest; do
        [[ ! -e clone$file ]] || echo "$cpu,$version,$file,$rest"
    done <"$PERFMON/mapfile.csv" >clone/mapfile.csv
    get hybrid clone
    assert_equal "$(xstat --sysroot hybrid --list | md5sum)" "$(XDG_DATA_HOME=/nonexistent xstat --sysroot hybrid --tables "$PERFMON" --list | md5sum)"
}
