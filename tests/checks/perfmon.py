"""Usage: perfmon.py XSTAT_STANDIN PERFMON, in a folder that holds the sysroot spr.

Checks the table's core events against libpfm4, and its metrics against Python's arithmetic.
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


def explain_difference(event, ours, theirs):
    return None


events = {event["EventName"]: event for event in json.load(open(f"{perfmon}/SPR/events/sapphirerapids_core.json"))["Events"]}
from_table = encodings(events, "--tables", perfmon)
assert len(events) == 411 and set(events) <= set(from_table)

listed = json.loads(run("--list", "libpfm4", "--format=json", LIBPFM_FORCE_PMU="spr").stdout)
shared = sorted(set(events) & {entry["name"].replace(":", ".") for entry in listed})
from_libpfm = encodings(shared, LIBPFM_FORCE_PMU="spr")
assert len(shared) > 250, len(shared)
unexplained = [(name, [hex(n) for n in from_table[name] + from_libpfm[name]]) for name in shared
               if from_table[name] != from_libpfm[name] and not explain_difference(events[name], from_table[name], from_libpfm[name])]
assert not unexplained, unexplained

metrics = json.load(open(f"{perfmon}/SPR/metrics/perf/sapphirerapids_metrics_perf.json"))
assert len(metrics) == 58
everything = run("--tables", perfmon, "--format=json", "-a", "-M", ",".join(metric["MetricName"] for metric in metrics), "true")
rows = json.loads(everything.stdout)["rows"]
known = {row["name"].upper(): row["value"] for row in rows}
known |= {"#SYSTEM_TSC_FREQ": 2e9, "#NUM_PACKAGES": 2, "DURATION_TIME": known["DURATION_TIME"] / 1e9}
assert known["INST_RETIRED.ANY"] == 1000 * (0xC0 + 1) * 30, "the online CPUs count 1+2+3+4+5+7+8 times the rate"
for metric in metrics:
    formula = re.sub(r"source_count\(UNC_CHA[^)]*\)", "2", metric["MetricExpr"])
    formula = re.sub(r"#?[A-Za-z_][\w.]*", lambda name: repr(known[name[0].upper()]), formula)
    expected = eval(formula) * float(re.match(r"[\d.]*", metric.get("ScaleUnit", ""))[0] or 1)
    assert math.isclose(known[metric["MetricName"].upper()], expected, rel_tol=1e-3), (metric, expected)
