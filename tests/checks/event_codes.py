"""Usage: event_codes.py XSTAT perfmon|kernel|arm|perf PATH, in an empty folder.

Compares each event code in the built-in formulas with a published table: a clone of intel/perfmon, the kernel's
tools/perf/pmu-events, Arm's data repository, or the tables inside a perf. It prints a line for each CPU that it checked.
"""
import csv
import functools
import json
import operator
import os
import pathlib
import re
import subprocess
import sys

xstat, kind, source = sys.argv[1], sys.argv[2], pathlib.Path(sys.argv[3])
MACHINE = pathlib.Path(__file__).parent.parent / "standin/machine"

# Names for several of a table's events at once: the code must be the union of all that match and have one mask bit.
FILLS = r"ls_(dmnd_fills|refills)_from_sys\.(?!all$)"
L2, L3 = r"(?!.*(lcl|local)_l2$)", r"(?!(local_ccx|int_cache|ls_mabresp_lcl_cache)$)"
UNIONS = {
    "demand_fills": FILLS + ".*",
    "demand_fills_beyond_l2": FILLS + L2 + ".*",
    "demand_fills_beyond_l3": FILLS + L2 + L3 + ".*",
    "ls_l1_d_tlb_miss.all_l2_miss": r"ls_l1_d_tlb_miss\.tlb_reload_(.*_l2|coalesced_page)_miss",
    "fp_arith_inst_retired.scalar": r"fp_arith_inst_retired\.scalar_(single|double)",
    "fp_arith_inst_retired.4_flops": r"fp_arith_inst_retired\.(128b_packed_single|256b_packed_double)",
    # Skylake-SP's own entry of this name repeats the mask of 4_flops.
    "fp_arith_inst_retired.8_flops": r"fp_arith_inst_retired\.(256b_packed_single|512b_packed_double)",
}


def config(event, umask=0):
    """The layout of x86's event-select registers."""
    return event & 0xFF | umask << 8 | event >> 8 << 32


def code_of(entry):
    event, umask = (int(entry.get(key, "0").split(",")[0], 0) for key in ("EventCode", "UMask"))
    return config(event, umask) | int(entry.get("CounterMask", "0"), 0) << 24 | int(entry.get("UMaskExt", "0"), 0) << 40


def sysroot(name, x86=None):
    if not os.path.isdir(name):
        subprocess.run([MACHINE, name, name], check=True)
    if x86:
        pathlib.Path(name, "proc/cpuinfo").write_text("vendor_id\t: {}\ncpu family\t: {}\nmodel\t\t: {}\n".format(*x86))
    return name


def our_codes(root, pmu=None):
    listed = subprocess.run([xstat, "--sysroot", root, "--format=json", "--list", "metric"], capture_output=True, check=True)
    text = " ".join(m["definition"] for m in json.loads(listed.stdout) if m.get("pmu") == pmu).replace("\\", "")
    codes = {(name, int(code, 16)) for code, name in re.findall(r"\br(0x\w+)@name=([\w.]+)@", text)}
    for event, umask, name in re.findall(r"@event=(\w+)(?:,umask=(\w+))?,name=([\w.]+)@", text):
        codes.add((name, config(int(event, 0), int(umask or "0", 0))))
    return codes


def published(name, table, width):
    if name == "no_ops_from_frontend_in_any_slot":
        return table["de_no_dispatch_per_slot.no_ops_from_frontend"] | width << 24
    if name in UNIONS:
        return functools.reduce(operator.or_, (code for part, code in table.items()
                                               if re.fullmatch(UNIONS[name], part) and (code >> 8).bit_count() == 1))
    return table.get(name)


def check(label, codes, table, width=0):
    assert codes, f"{label} has no codes"
    for name, code in sorted(codes):
        expected = published(name, table, width)
        assert code == expected, f"{label}: {name} is {code:#x}, and the table has {expected and hex(expected)}"
    print(f"{label}: {len(codes)} codes")


def check_perfmon():
    roles = {"Core": "cpu_core", "Atom": "cpu_atom"}
    for row in csv.DictReader(open(source / "mapfile.csv")):
        path, role = source / row["Filename"].lstrip("/"), roles.get(row["Core Role Name"])
        _, family, model = row["Family-model"].split("-")[:3]
        if not (row["EventType"] == "core" or (row["EventType"] == "hybridcore" and role)) or not path.exists():
            continue
        # Only the first generations have top-down from bubbles, and with it two more codes.
        plain = "skylake-smt" if path.parts[-3] in ("SKL", "SKX", "CLX") else "intel-guest"
        codes = our_codes(sysroot("hybrid" if role else plain, ("GenuineIntel", family, int(model, 16))), role)
        if codes:
            table = {entry["EventName"].lower(): code_of(entry) for entry in json.loads(path.read_text())["Events"]}
            check(f"{row['Family-model']} {path.stem}", codes, table)


def kernel_entries(folder):
    return [entry for path in folder.glob("*.json") for entry in json.loads(path.read_text()) if "EventName" in entry]


def check_kernel():
    rows = [row for row in csv.reader(open(source / "arch/x86/mapfile.csv")) if row[0].startswith("AuthenticAMD")]
    for family in (23, 25, 26):
        for model in range(1, 256, 8):
            cpu = f"AuthenticAMD-{family}-{model:X}"
            folder = next(row[2] for row in rows if re.fullmatch(row[0].replace("[:xdigit:]", "0-9A-F"), cpu))
            if family == 25 and model >> 4 == 3:  # Zen 3 by the kernel's CPU code; the mapfile's catch-all says Zen 4
                folder = "amdzen3"
            codes = our_codes(sysroot("turin", ("AuthenticAMD", family, model)))
            if codes:
                table = {entry["EventName"]: code_of(entry) for entry in kernel_entries(source / "arch/x86" / folder)}
                check(f"{cpu} {folder}", codes, table, width={"amdzen4": 6, "amdzen5": 8}.get(folder))
    table = {entry["EventName"].lower(): int(entry["EventCode"], 0) for entry in kernel_entries(source / "arch/powerpc/power10")}
    check("power10", our_codes(sysroot("p10")), table)


def check_arm():
    """The architected events go by the kernel's names, so for those this checks the stand-in's codes."""
    for core in ("neoverse-n1", "neoverse-n2", "neoverse-v1", "neoverse-v2"):
        events = json.loads((source / f"pmu/{core}.json").read_text())["events"]
        aliases = pathlib.Path(sysroot(core), "sys/bus/event_source/devices/armv8_pmuv3_0/events").iterdir()
        codes = our_codes(core) | {(path.name, int(path.read_text().split("=")[1], 0)) for path in aliases}
        check(core, codes, {event["name"].lower(): event["code"] for event in events if "name" in event and "code" in event})


def check_perf():
    """An older perf would give an earlier core's table for Zen 4 and 5."""
    version = tuple(map(int, re.findall(r"\d+", subprocess.check_output([source, "--version"], text=True))[:2]))
    cpus = [("GenuineIntel", 6, model) for model in (0x5E, 0x55, 0x6A, 0x8C)] + [("AuthenticAMD", 23, 0x71), ("AuthenticAMD", 25, 0x21)]
    if version >= (6, 12):
        cpus += [("GenuineIntel", 6, model) for model in (0xCF, 0xAD, 0xAF)] + [("AuthenticAMD", 25, 0x11), ("AuthenticAMD", 26, 0x02)]
    for vendor, family, model in cpus:
        root, cpu = sysroot("intel-guest", (vendor, family, model)), f"{vendor}-{family}-{model:X}-4"
        listed = subprocess.run([source, "list", "--details", "pmu"], capture_output=True, text=True,
                                env=os.environ | {"SYSFS_PATH": f"{root}/sys", "PERF_CPUID": cpu}).stdout
        table = {}
        for name, terms in re.findall(r"^  (\S+) *\n(?:\s{3,}.*\n)*?\s+\w+/(.*)/", listed, re.M):
            fields = dict(re.findall(r"(\w+)=(\w+)", terms))
            table[name] = config(int(fields.get("event", "0"), 0), int(fields.get("umask", "0"), 0))
        if table:
            check(cpu, our_codes(root), table, width={25: 6, 26: 8}.get(family))


{"perfmon": check_perfmon, "kernel": check_kernel, "arm": check_arm, "perf": check_perf}[kind]()
