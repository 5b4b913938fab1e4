"""Gives threads and events hostile names, and reads every layout back with independent readers."""
import csv
import io
import json
import os
import re
import subprocess

NAMES = [b'a,b"c', b"new\nline\ttab", b"\xff\xfebad", b"=cmd()", b"\x1b[31mred|*x*", b'"quoted"', b"@everyone", "ünï".encode()]
EVENT = "software/config=1,period=1000/"
ENVIRONMENT = os.environ | {"LC_ALL": "de_DE.UTF-8"}


def xstat(pid, *options):
    done = subprocess.run(["xstat", "--per-thread", "-p", str(pid), "-e", EVENT, *options, "true"], check=True,
                          stdout=subprocess.PIPE, stderr=subprocess.STDOUT, env=ENVIRONMENT)
    text = done.stdout.decode("utf-8")
    assert not re.search(r"[\x00-\x08\x0b-\x1f\x7f]", text), repr(text)
    return text


for name in NAMES:
    with subprocess.Popen(["work", "name", "0", "ready", "0", "spin", "20000"], stdout=subprocess.PIPE,
                          env=os.environb | {b"NAME": name}) as target:
        try:
            target.stdout.readline()
            exact = f"{name.decode(errors='replace')}-{target.pid}"

            (row,) = csv.reader(io.StringIO(xstat(target.pid, "-x,")))
            assert len(row) == 8 and row[3] == EVENT and float(row[1]) >= 0 and row[0][0] not in "=+-@", row
            assert json.loads(xstat(target.pid, "-j"))["thread"] == exact
            assert json.loads(xstat(target.pid, "--format=json"))["rows"][0]["scope"] == exact

            for layout, dialect in (("csv", "excel"), ("tsv", "excel-tab")):
                rows = list(csv.DictReader(io.StringIO(xstat(target.pid, f"--format={layout}")), dialect=dialect))
                assert all(len(row) == 11 and float(row["value"]) >= 0 for row in rows), rows
                assert rows[0]["name"] == EVENT and rows[0]["scope"][0] not in "=+-@", rows
                if layout == "csv" and name[:1].isalpha():
                    assert rows[0]["scope"] == exact, rows

            for line in xstat(target.pid, "--format=markdown").splitlines():
                assert len(re.findall(r"(?<!\\)\|", line)) == 12 and "*x*" not in line and "@everyone" not in line, line
            xstat(target.pid)
        finally:
            target.kill()
