"""Makes each system call of a run fail in turn, and checks what xstat then does."""
import collections
import csv
import os
import re
import signal
import subprocess
import sys

# The loader's and allocator's calls are not xstat's to handle, and some calls cannot fail.
EXEMPT = {"execve", "exit_group", "brk", "mmap", "munmap", "mprotect", "arch_prctl", "set_tid_address",
          "set_robust_list", "rseq", "getuid", "geteuid", "getgid", "getpid", "umask", "rt_sigreturn"}
MARK = f"424{os.getpid()}"
WORK = ["work", "faults", "2000", "loop", MARK]
MODES = [["-e", "faults:u,cs"], ["-r", "2", "-e", "faults:u", "--save", "saved.json"], ["-i", "-e", "faults:u"],
         ["--profile", "-e", "faults:u", "-c", "100"], ["-e", "faults:u,calls:faults"]]


def trace(options, mode):
    command = ["strace", "-o", "trace", *options, sys.argv[1], "--format=csv", *mode, "--", *WORK]
    with subprocess.Popen(command, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True,
                          start_new_session=True) as process:
        try:
            output, errors = process.communicate(timeout=10)
        except subprocess.TimeoutExpired:
            os.killpg(process.pid, signal.SIGKILL)
            raise
    return subprocess.CompletedProcess(command, process.returncode, output, errors)


def problem(done):
    for row in csv.DictReader(done.stdout.splitlines()):
        if row.get("name") == "faults:u" and row["value"] and not 2000 <= float(row["value"]) < 2200:
            return f"a false count, {row['value']}"
        if row.get("name") == "calls:faults" and row["value"] not in ("", "1"):
            return f"a false count of calls, {row['value']}"
    if subprocess.run(["pgrep", "-f", f"^work .* {MARK}$"], capture_output=True).stdout:
        return "an orphan"
    if done.returncode == 0:
        return None if re.search(r"faults:u,\w+,\d", done.stdout) or "calls:faults,user,1" in done.stdout else "no count"
    return None if done.returncode in (125, 127) and done.stderr else f"status {done.returncode}"


failures = tried = 0
for mode in MODES:
    trace([], mode)
    calls = [line.split("(")[0] for line in open("trace") if re.match(r"\w+\(", line)]
    own = calls.index("prlimit64") + 1  # the C library's last call before main
    seen = collections.Counter(calls[:own])
    for call in calls[own:]:
        seen[call] += 1
        if call in EXEMPT:
            continue
        tried += 1
        try:
            found = problem(trace(["-e", f"inject={call}:error=EIO:when={seen[call]}"], mode))
        except subprocess.TimeoutExpired:
            found = "a hang, or an orphan that holds its output open"
        if found:
            failures += 1
            print(f"{' '.join(mode)}: {call} number {seen[call]} failing gave {found}")
print(f"{tried} failures injected")
sys.exit(failures > 0 or tried < 100)
