"""Usage: xstat -I LONG --control fifo:control,ack python3 many_intervals.py COUNT [PROGRAM]

Ends 500 intervals and then COUNT more, and prints by how many KiB xstat grew during those. PROGRAM is run
after every tenth.
"""
import os
import re
import sys

control, ack = open("control", "wb", 0), open("ack", "rb")


def size_after(count):
    for _ in range(count // 10):
        control.write(b"enable\n" * 10)
        ack.read(5 * 10)
        if sys.argv[2:]:
            os.waitpid(os.posix_spawnp(sys.argv[2], sys.argv[2:], os.environ), 0)
    with open(f"/proc/{os.getppid()}/smaps_rollup") as sizes:
        return int(re.search(r"Anonymous: *(\d+)", sizes.read())[1])


before = size_after(500)
with open("growth", "w") as growth:
    print(size_after(int(sys.argv[1])) - before, file=growth)
