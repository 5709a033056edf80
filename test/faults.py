"""What the tests of crashes and disk faults share: programs/busy.c, and the ways to harm it."""
import contextlib
import fcntl
import os
import struct
import subprocess
import time
from collections import Counter, namedtuple
from pathlib import Path

import pytest

import archive
from harness import Job, line_of

KILLED, TERMINATED, SEGFAULT, ABORT, EXIT, HANG = range(1, 7)
# Open MPI otherwise lingers for seconds after a rank has failed.
PROMPT = {"OMPI_MCA_odls_base_sigkill_timeout": "0"}
KILL = "kill -KILL $PPID"
# The moment at which a result moves into the run folder. A draft's files have the same names, but lie deeper.
PUBLISHED = "rename */mpitrace-busy-????????-??????/"
Sends = namedtuple("Sends", "begun finished peak_kib pid")


class Rig(Job):
    """A job of busy.c. Every command runs after `prefix`, which may enter a namespace."""

    def __init__(self, folder, programs):
        super().__init__(folder)
        self.busy, self.tripwire = programs / "busy", programs / "tripwire.so"
        self.prefix = []

    def start(self, command, timeout=60, env=None, **options):
        return super().start([*self.prefix, *command], timeout, PROMPT | (env or {}), **options)

    def command(self, ranks=2, **words):
        """Upper-case keywords are environment variables, and the others are options of busy.c."""
        return self.launcher(ranks, self.busy, *(f"{k}={v}" for k, v in words.items() if k.islower()),
                             **{k: v for k, v in words.items() if k.isupper()})

    def work(self, ranks=2, **words):
        return self.run(self.command(ranks, **words), check=False)

    def trip(self, pattern, command, count=1):
        return {"LD_PRELOAD": str(self.tripwire), "TRIP_ON": pattern, "TRIP_COMMAND": command,
                "TRIP_COUNT": str(count)}

    def at_step(self, step, command):
        """Options for work: the last rank runs the command, in which $KEEPER is the pid of this job's keeper."""
        find = f"KEEPER=$(grep -lzx '{self.folder}/.*/journa[l]' /proc/[0-9]*/cmdline 2>/dev/null | cut -d/ -f3)"
        return {"command_step": step, "BUSY_COMMAND": f"{find}; {command}"}

    def sends(self, rank):
        return Sends(*struct.unpack("4q", (self.folder / f"sends.{rank}").read_bytes()))

    def check_sends(self, ranks=2, folder=None):
        """The profile has every finished send, and the archive too unless it says what it dropped."""
        folder = folder or self.latest
        found, summary = self.archive(folder), self.report("summary", folder)
        counts = [self.sends(rank) for rank in range(ranks)]
        profiled = sum(row["calls"] for row in summary["functions"] if row["name"] == "MPI_Send")
        assert sum(c.finished for c in counts) <= profiled <= sum(c.begun for c in counts)
        send = ["MPI_Send", "busy.c", line_of("busy.c", "/* the send */")]
        traced = Counter(rank for rank, *call in found.calls if call == send)
        for rank, count in enumerate(counts):
            assert traced[rank] <= count.begun
            assert summary["dropped"] or traced[rank] >= count.finished
        return found, summary


def build(folder):
    folder.mkdir(exist_ok=True)
    with open(folder / "lock", "w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not (folder / "tripwire.so").exists():
            Job(folder).compile("busy.c", "-pthread")
            Job(folder).compile("tripwire.c", "-shared", "-fPIC", "-fno-sanitize=all", link=False,
                                output="tripwire.so")
    return folder


def keepers(folder):
    """The pids of the keepers that write below a folder."""
    found = []
    for path in Path("/proc").glob("[0-9]*/cmdline"):
        with contextlib.suppress(OSError):
            program, _, arguments = path.read_bytes().partition(b"\0")
            if program.endswith(b"/mpitrace-keeper") and arguments.startswith(bytes(folder) + b"/"):
                found.append(int(path.parent.name))
    return found


def await_keepers(folder):
    wait_until(lambda: not keepers(folder))


def told(result):
    return [line.split("mpitrace: ", 1)[1] for line in result.stderr.splitlines() if "mpitrace: " in line]


def events(folder):
    return archive.otf2_print(folder / "traces.otf2")


def disk_bytes(folder):
    total = 0
    for parent, _, names in os.walk(folder):
        for name in names:
            try:
                total += os.lstat(Path(parent, name)).st_size
            except FileNotFoundError:
                pass
    return total


def wait_until(condition, seconds=60, pause=0.05):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(pause)


def need_namespaces(*command):
    if subprocess.run(["unshare", *command], capture_output=True).returncode:
        pytest.skip("needs the right to make namespaces")
