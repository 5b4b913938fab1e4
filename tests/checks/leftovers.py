"""Usage: leftovers.py COMMAND...

Runs the command with its output in a pipe, and prints that output, which must fit in the pipe. Fails if the command
does, if it leaves a process behind, or if anything still holds the pipe open when it has ended.
"""
import ctypes
import os
import subprocess
import sys

PR_SET_CHILD_SUBREAPER = 36

# Orphans now become children of this process, where even one that has already ended can be seen.
if ctypes.CDLL(None).prctl(PR_SET_CHILD_SUBREAPER, ctypes.c_ulong(1)) != 0:
    sys.exit("cannot become a subreaper")

reader, writer = os.pipe()
status = subprocess.run(sys.argv[1:], stdout=writer, stderr=writer).returncode
os.close(writer)
problems = [f"the command's status is {status}"] if status else []

os.set_blocking(reader, False)
try:
    while chunk := os.read(reader, 65536):
        sys.stdout.buffer.write(chunk)
except BlockingIOError:
    problems.append("the pipe is still held open")

try:
    os.waitpid(-1, os.WNOHANG)
    problems.append("a process was left behind")
except ChildProcessError:
    pass

sys.exit("; ".join(problems) or None)
