"""Runs and measures MPI jobs for the benchmarks. `make bench` sets the environment that it reads."""
import ctypes
import os
import re
import subprocess
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path
from typing import Sequence

HERE = Path(__file__).resolve().parent
LIBRARY = Path(os.environ["MPITRACE_LIBDIR"]) / "libmpitrace.so"
PRELOAD = ["env", f"LD_PRELOAD={LIBRARY}"]
MPICC, MPIFC, MPIEXEC = (os.environ[name] for name in ("MPICC", "MPIFC", "MPIEXEC"))

# The keeper's parent ends at once, so it becomes our child, and its CPU time can be counted.
PR_SET_CHILD_SUBREAPER = 36
ctypes.CDLL(None).prctl(PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)


@dataclass
class Result:
    output: str
    wall_s: float
    keeper_cpu_s: float
    bytes_written: int

    def figure(self, name: str) -> float:
        found = re.search(rf"{name} +([\d.]+)", self.output)
        if not found:
            raise SystemExit(f"no {name} in:\n{self.output}")
        return float(found[1])


def with_timeout(command: Sequence[object]) -> list[str]:
    return ["timeout", "-k", "5", "1200", *map(str, command)]


def run(command: Sequence[object], folder: str) -> str:
    done = subprocess.run(with_timeout(command), cwd=folder, text=True, stdin=subprocess.DEVNULL,
                          capture_output=True, errors="replace")
    if done.returncode:
        raise SystemExit(f"{' '.join(map(str, command))} exited {done.returncode}:\n{done.stderr[-2000:]}")
    return done.stdout


def build(source: str, folder: str, *flags: str, suffix: str = "") -> str:
    program = f"{folder}/{source.replace('.', '-')}{suffix}"
    run([MPIFC if source.endswith(".f90") else MPICC, "-O2", "-g", *flags, HERE / source, "-o", program], folder)
    return program


def orphans_cpu_s() -> float:
    seconds = 0.0
    while True:
        try:
            usage = os.wait3(0)[2]
        except ChildProcessError:
            return seconds
        seconds += usage.ru_utime + usage.ru_stime


def job(ranks: int, command: Sequence[object]) -> Result:
    """Runs in a new folder, and counts all that the job leaves there."""
    with tempfile.TemporaryDirectory() as folder:
        begin = time.perf_counter()
        output = run([MPIEXEC, "-np", ranks, *command], folder)
        wall_s = time.perf_counter() - begin
        keeper_cpu_s = orphans_cpu_s()
        files = [path for path in Path(folder).rglob("*") if path.is_file() and not path.is_symlink()]
        return Result(output, wall_s, keeper_cpu_s, sum(path.stat().st_size for path in files))
