"""Usage: perfmon.py XSTAT_STANDIN PERFMON, in a folder that holds the sysroot spr.

Checks the table's core events against libpfm4. Checks its metrics against Python's arithmetic, both as Intel writes them
in perf's language and, for the top-down tree, as it writes them in Python.
"""
import json
import math
import os
import re
import subprocess
import sys

xstat, perfmon = sys.argv[1:]


def run(*arguments, **environment):
    return subprocess.run([xstat, "--sysroot", "spr", *arguments], capture_output=True, text=True,
                          env=os.environ | {"STANDIN": "spr"} | environment)


def encodings(names, *options, **environment):
    plan = run("--explain", *options, "-e", ",".join(names), **environment)
    assert plan.returncode == 0, plan.stderr
    found = re.findall(r"^  (\S+) +type=4 config=(\w+)(?: config1=(\w+))?", plan.stdout, re.M)
    return {name: (int(config, 16), int(config1 or "0", 16)) for name, config, config1 in found}


def by_the_manual(event):
    """The layout of IA32_PERFEVTSELx; the two fixed counters go by their architectural codes."""
    field = {key: int(event[key].split(",")[0], 0) for key in ("EventCode", "UMask", "EdgeDetect", "Invert", "CounterMask", "MSRValue")}
    config = field["EventCode"] | field["UMask"] << 8 | field["EdgeDetect"] << 18 | field["Invert"] << 23 | field["CounterMask"] << 24
    return {"INST_RETIRED.ANY": 0xC0, "CPU_CLK_UNHALTED.THREAD": 0x3C}.get(event["EventName"], config), field["MSRValue"]


# Where libpfm4 4.13 departs from Intel's table.
DIFFERENCES = {
    r"ARITH\.(IDIV|INT_DIVIDER)_ACTIVE": "it leaves out the table's counter mask of 1",
    r"CPU_CLK_UNHALTED\.THREAD|INST_RETIRED\.ANY": "it gives the fixed counter a pseudo code, not the architectural one",
    r"EXE\.AMX_BUSY": "it takes code 0xb7 for the off-core event that it was on earlier cores, and fills config1",
    r"INT_MISC\.UNKNOWN_BRANCH_CYCLES|UOPS_RETIRED\.MS": "it puts the frontend register's value in the unit mask",
    r"MEM_TRANS_RETIRED\.STORE_SAMPLE": "it adds the unit mask of load latency",
    r"TOPDOWN\.\w+_SLOTS": "it drops the event code 0xa4",
}


events = {event["EventName"]: event for event in json.load(open(f"{perfmon}/SPR/events/sapphirerapids_core.json"))["Events"]}
from_table = encodings(events, "--tables", perfmon)
assert len(events) == 411 and all(from_table[name] == by_the_manual(event) for name, event in events.items())

listed = json.loads(run("--list", "libpfm4", "--format=json", LIBPFM_FORCE_PMU="spr").stdout)
shared = sorted(set(events) & {entry["name"].replace(":", ".") for entry in listed})
from_libpfm = encodings(shared, LIBPFM_FORCE_PMU="spr")
assert len(shared) > 250, len(shared)
unexplained = [(name, [hex(n) for n in from_table[name] + from_libpfm[name]]) for name in shared
               if from_table[name] != from_libpfm[name] and not any(re.fullmatch(known, name) for known in DIFFERENCES)]
assert not unexplained, unexplained

metrics = json.load(open(f"{perfmon}/SPR/metrics/perf/sapphirerapids_metrics_perf.json"))
assert len(metrics) == 58
everything = run("--tables", perfmon, "--format=json", "-a", "-M", ",".join(metric["MetricName"] for metric in metrics), "true")
rows = json.loads(everything.stdout)["rows"]
known = {row["name"].upper(): row["value"] for row in rows}
known |= {"#SYSTEM_TSC_FREQ": 2e9, "#NUM_PACKAGES": 2, "DURATION_TIME": known["DURATION_TIME"] / 1e9}
assert math.isclose(known["INST_RETIRED.ANY"], 1000 * (0xC0 + 1) * 30, rel_tol=1e-4), "the online CPUs count 1+2+3+4+5+7+8 times the rate"
for metric in metrics:
    formula = re.sub(r"source_count\(UNC_CHA[^)]*\)", "2", metric["MetricExpr"])
    formula = re.sub(r"#?[A-Za-z_][\w.]*", lambda name: repr(known[name[0].upper()]), formula)
    expected = eval(formula) * float(re.match(r"[\d.]*", metric.get("ScaleUnit", ""))[0] or 1)
    assert math.isclose(known[metric["MetricName"].upper()], expected, rel_tol=1e-3), (metric, expected)


def config_of(name):
    """An event of a main metric file, with its suffixes, by the manual's layout."""
    fields = "RETIRING BAD_SPECULATION FRONTEND_BOUND BACKEND_BOUND HEAVY_OPERATIONS BRANCH_MISPREDICTS FETCH_LATENCY MEMORY_BOUND"
    stem, *suffixes = name.split(":")
    if stem.startswith("PERF_METRICS."):
        return 0x8000 + 0x100 * fields.split().index(stem.split(".")[1])
    keys = dict(c="CounterMask", e="EdgeDetect", i="Invert", u="UMask")
    changes = {keys[suffix[0]]: suffix[1:] for suffix in suffixes if re.fullmatch(r"[ceiu]\d\w*", suffix)}
    return by_the_manual(events[stem] | changes)[0]


def is_node(metric):
    return "ParentCategory" in metric or metric["MetricName"] in ("Frontend_Bound", "Bad_Speculation", "Backend_Bound", "Retiring")


# Each event counts its own rate, from a range that keeps level 1 a true breakdown.
nodes = list(filter(is_node, json.load(open(f"{perfmon}/SPR/metrics/sapphirerapids_metrics.json"))["Metrics"]))
configs = sorted({config_of(event["Name"]) for node in nodes for event in node["Events"]})
rates = {config: 10**8 + 997_000 * rank for rank, config in enumerate(configs)} | {0x400: 6 * 10**10, 0x3C: 10**10}
with open("spr/standin", "r+") as settings:
    rest = settings.read()
    settings.seek(0)
    settings.write("".join(f"rate cpu {config:#x} {rate}\n" for config, rate in rates.items()) + rest)
rows = json.loads(run("--tables", perfmon, "--format=json", "--topdown", "--td-level", "6", "true").stdout)["rows"]
shown = {row["name"]: row for row in rows}
seconds = shown["duration_time"]["value"] / 1e9
constants = {"HYPERTHREADING_ON": 1, "THREADS_PER_CORE": 2, "20": 20, "DURATIONTIMEINMILLISECONDS": 1000 * seconds,
             "SYSTEM_TSC_FREQ": 2e9 * seconds}
values, compared = {}, 0
for node in nodes:
    operands = {event["Alias"]: rates[config_of(event["Name"])] for event in node["Events"]}
    operands |= {constant["Alias"]: constants[constant["Name"]] for constant in node["Constants"]}
    values[node["LegacyName"]] = eval(node["Formula"], operands)
for node in nodes:
    row, expected, threshold = shown["tma_" + node["MetricName"].lower()], values[node["LegacyName"]], node["Threshold"]
    assert row["traits"]["topdown_level"] == node["Level"], row
    if not 0 <= expected <= 100:
        continue
    compared += 1
    assert math.isclose(row["value"], expected, rel_tol=1e-3, abs_tol=1e-6), (row, expected)
    is_over = eval(threshold["Formula"], {other["Alias"]: values[other["Value"]] for other in threshold["ThresholdMetrics"]})
    assert row["display"].get("alarm") == ("high" if is_over else "good"), (row, threshold)
assert len(nodes) > 110 and compared > 80, (len(nodes), compared)
