#!/usr/bin/env python3
"""Takes made-up journals through finishing and analysis, as `mpirun -np N mpitrace recover` and then
`waits`, and counts the memory and the messages of the largest process.

journals.c describes the job. The build must be staged. Set TMPDIR to a disk for the large sizes."""
import argparse
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

LAUNCHER_SETTINGS = {"OMPI_ALLOW_RUN_AS_ROOT": "1", "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM": "1",
                     "OMPI_MCA_rmaps_base_oversubscribe": "1", "PRTE_MCA_rmaps_default_mapping_policy": ":oversubscribe"}


def configured(build: Path, variable: str) -> list[str]:
    lines = (build / "GNUmakefile").read_text().splitlines()
    return next(line.split()[2:] for line in lines if line.startswith(f"{variable} ="))


def launch(build: Path, scratch: Path, processes: int, command: str) -> str:
    """Returns what the command said."""
    counts = scratch / f"{command}.counts"
    begin = time.monotonic()
    done = subprocess.run(["timeout", "7200", *configured(build, "MPIEXEC"), "-np", str(processes), "env",
                           f"LD_PRELOAD={scratch}/counter.so", f"COUNTS={counts}",
                           next((build / "stage").rglob(f"mpitrace-{command}")), scratch / "run"],
                          env=LAUNCHER_SETTINGS | os.environ, capture_output=True, text=True)
    seconds = time.monotonic() - begin
    if done.returncode:
        sys.exit(done.stderr)
    kib, messages, size = map(max, zip(*(map(int, line.split()) for line in counts.read_text().splitlines())))
    print(f"  {command} on {processes} processes, {seconds:.1f} s; the most in one: {kib / 1024:.0f} MiB of memory, "
          f"{messages} messages taken, with {size >> 10} KiB", flush=True)
    return done.stderr


def measure(build: Path, scratch: Path, ranks: int, processes: int) -> None:
    subprocess.run([*configured(build, "MPICC"), "-D_GNU_SOURCE", "-shared", "-fPIC",
                    Path(__file__).with_name("messages_taken.c"), "-o", scratch / "counter.so", "-ldl"], check=True)
    subprocess.run([build / "bench/journals", scratch / "run", str(ranks)], check=True)
    print(f"{ranks:,} ranks", flush=True)
    said = launch(build, scratch, processes, "recover")
    print(f"  {said.splitlines()[0].removeprefix('mpitrace: ')}", flush=True)
    launch(build, scratch, processes, "waits")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("build", type=Path)
    parser.add_argument("ranks", type=int, nargs="*", default=[1024, 4096, 65536], help="multiples of 32")
    parser.add_argument("--processes", type=int, default=8)
    chosen = parser.parse_args()
    for ranks in chosen.ranks:
        with tempfile.TemporaryDirectory() as scratch:
            measure(chosen.build.resolve(), Path(scratch), ranks, chosen.processes)


if __name__ == "__main__":
    main()
