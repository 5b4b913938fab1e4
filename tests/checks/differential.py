"""Runs the same command lines through xstat and perf stat, and compares attrs, exact counts and fields.

$PERF chooses the perf. perf 7 shows no metric beside an event of -e, so there the metrics' fields are left out.
"""
import json
import os
import re
import subprocess

CALL = "syscalls:sys_enter_getppid"
WORK = ["taskset", "-c", "0", "work", "syscalls", "100", "threads", "25"]
PERF = os.environ.get("PERF", "perf")
IS_NEW = int(re.search(r"\d+", subprocess.check_output([PERF, "--version"], text=True))[0]) >= 7


def stat(tool, *arguments):
    """perf 6.12 adds the PMU to some names under -A."""
    command = ["xstat"] if tool == "xstat" else [PERF, "stat"]
    return subprocess.run([*command, *arguments], capture_output=True, text=True, stdin=subprocess.DEVNULL).stderr.replace(" [software]", "")


def shape(field):
    """A field with its digits blurred; decimals are kept."""
    return re.sub(r"\d", "9", re.sub(r"(?<![.\d])\d+", "9", field.strip())).replace("K/", "/").replace("M/", "/")


def compare_fields(options, exact):
    ours, theirs = ([line.split(";")[:-2 if IS_NEW else None] for line in stat(tool, "-x;", *options.split(), *WORK).splitlines()]
                    for tool in ("xstat", "perf"))
    assert ours and [list(map(shape, row)) for row in ours] == [list(map(shape, row)) for row in theirs], (options, ours, theirs)
    for mine, other in zip(ours, theirs):
        if exact and CALL in mine:
            assert mine[mine.index(CALL) - 2] == other[other.index(CALL) - 2] == exact, (options, mine, other)


def keys(line):
    """perf 7 has renamed one."""
    found = list(json.loads(line))
    return [key.replace("aggregate-number", "counters") for key in found if not key.startswith("metric-")] if IS_NEW else found


def compare_json(options):
    ours, theirs = ([keys(line) for line in stat(tool, "-j", *options.split(), *WORK).splitlines()]
                    for tool in ("xstat", "perf"))
    assert ours and ours == theirs, (options, ours, theirs)


def compare_attr(event):
    fields = ["type", "config", "config1", "config2", "bp_type", "exclude_user", "exclude_kernel", "exclude_hv",
              "exclude_host", "exclude_idle", "pinned", "exclusive"]
    dump = stat("perf", "-vv", "-e", event, "true").split("perf_event_attr:")[1].split("-----")[0]
    theirs = {key: int(number, 0) for key, number in re.findall(r"(\w+)(?: \})? +(0x[0-9a-f]+|\d+)", dump)}
    plan = subprocess.run(["xstat", "--explain", "-e", event], capture_output=True, text=True, check=True).stdout
    line = re.search(r" type=.*", plan)[0].replace("bp_addr", "config1").replace("bp_len", "config2")
    ours = {key: int(number, 0) for key, number in re.findall(r"(\w+)=(\w+)", line)}
    assert [ours.get(key, 0) for key in fields] == [theirs.get(key, 0) for key in fields], (event, ours, theirs)


def compare_values(options):
    """For events whose values are the same in every run: what stands before the run time."""
    ours, theirs = ([line.split(";")[:-4] for line in stat(tool, "-x;", *options.split(), *WORK).splitlines()]
                    for tool in ("xstat", "perf"))
    assert ours and ours == theirs, (options, ours, theirs)


def compare_options():
    """xstat knows each option of perf stat, if only to refuse it by name."""
    usage = subprocess.run([PERF, "stat", "-h"], stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True).stdout
    options = re.findall(r"^ {4}(?:(-\w), | {4})(--[\w-]+)", usage, re.MULTILINE)
    assert len(options) > 50, usage
    for option in filter(None, sum(options, ())):
        answer = subprocess.run(["xstat", "--version", option], capture_output=True, text=True).stderr
        assert "unknown option" not in answer, answer


compare_options()
if IS_NEW:
    compare_values("-e num_cpus,tool/num_cpus_online/,num_cores,num_dies,num_packages,smt_on,has_pmem,target_cpu")
    compare_fields("-e faults/cpu=0/,cs/cpu=software/,faults -a -A", None)
compare_fields(f"-e {CALL}", "200")
compare_fields(f"-e task-clock,{CALL},faults", "200")
compare_fields(f"-e {{{CALL},syscalls:sys_exit_getppid}} -r 3", "200")
compare_fields(f"-e {CALL} -i", "100")
compare_fields(f"-e {CALL} --summary", "200")
compare_fields(f"-e {CALL} --summary --no-csv-summary", "200")
compare_fields(f"-e {CALL} -I 5000", "200")
compare_fields("-e software/config=999/,faults/name=mine/,faults:u", None)
for aggregation in ("-a", "-C 0", "-a -A", "-a --per-core", "-a --per-socket", "-a --per-die", "-a --per-node"):
    compare_fields(f"-e cpu-clock,faults {aggregation}", None)
    compare_json(f"-e cpu-clock,faults {aggregation}")
compare_json("-e task-clock,faults -r 2")
compare_json("-e task-clock -I 5000")

for name in """cycles cpu-cycles instructions cache-references cache-misses branches branch-instructions branch-misses
    bus-cycles ref-cycles stalled-cycles-frontend idle-cycles-backend cpu-clock task-clock faults cs migrations
    minor-faults major-faults alignment-faults emulation-faults dummy cgroup-switches L1-dcache-loads l1d-store-miss
    L1-dcache-prefetch-misses L1-icache-load-misses LLC-stores L2-misses dTLB-misses-store iTLB-loads branch-load-misses
    node-prefetches r1a8 rffffffffffffffff cycles:u cycles:k cycles:h cycles:uk cycles:G cycles:H cycles:GH cycles:I
    cycles:D cycles:e cycles:S cycles:P faults:kD {faults:k,cs}:u {cycles,cs}:D software/config=2,config1=5,config2=0x10/
    software/config=3/k faults/period=10/u sched:sched_switch sched:sched_switch:k mem:0x1000 mem:0x1000:w mem:4096/8:rw:u
    mem:0x1000:x""".split():
    if not (IS_NEW and name == "dTLB-misses-store"):  # perf 7 wants the operation before the result
        compare_attr(name)
