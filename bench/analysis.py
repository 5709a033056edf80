#!/usr/bin/python3
"""Times `mpitrace waits` beside `otf2-print --silent`, on traced runs and on many ranks.

The targets, at the larger size: on two cores at most 1.5 times otf2-print's time, and 1.6 times
faster than on one; under 300 MiB in all; ten times the calls in about ten times as long; 65,536
ranks with 1,024 descriptors. Exits with 1 if one is missed. TMPDIR needs 25 GB on a disk.
"""
import argparse
import os
import resource
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path

BENCH = Path(__file__).resolve().parent
PATTERNS = ["ping_pong", "halo", "new_tags", "swapped_tags", "sendrecv", "allreduce"]
MAX_RATIO, LEAST_SPEEDUP, MAX_MIB, MAX_GROWTH, DESCRIPTORS = 1.5, 1.6, 300, 13.0, 1024
Command = list[str | Path]


def measure(command: Command) -> tuple[float, float]:
    """Seconds, and the peak MiB of its largest process."""
    begin = time.monotonic()
    process = subprocess.Popen(command, stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit(f"{command} failed")
    return time.monotonic() - begin, usage.ru_maxrss / 1024


def best_of(repeats: int, *commands: Command) -> list[tuple[float, float]]:
    """The commands take turns, so that a busy moment does not favour one."""
    rounds = [[measure(command) for command in commands] for _ in range(repeats)]
    return [min(results) for results in zip(*rounds)]


def time_pattern(options: argparse.Namespace, program: Path, pattern: str) -> bool:
    seconds, run, cores = [], program.parent / "run", sorted(os.sched_getaffinity(0))
    for calls in options.calls // 10, options.calls:
        subprocess.run(["timeout", "600", options.mpiexec, "-np", "2", "env", f"TRACE_DIR={run}", "TRACE_MAX_SIZE=100G",
                        options.mpitrace, "run", program, pattern, str(calls)], check=True, capture_output=True)
        anchor = run / "mpitrace-latest/traces.otf2"
        waits = [["taskset", "-c", ",".join(map(str, cores[:count])), options.mpitrace, "waits", anchor] for count in (1, 2)]
        (floor, _), (one, one_mib), (two, two_mib) = best_of(options.repeats, ["otf2-print", "--silent", anchor], *waits)
        shutil.rmtree(run)
        seconds.append(two)
        mib = max(one_mib, 2 * two_mib)
        growth = f"{two / seconds[0]:7.1f}" if len(seconds) > 1 else ""
        print(f"{pattern:12} {calls:11,} {floor:12.2f} {one:9.2f} {two:10.2f} {two / floor:6.2f} {one / two:9.2f} {mib:5.0f}{growth}",
              flush=True)
    return two <= MAX_RATIO * floor and one >= LEAST_SPEEDUP * two and mib < MAX_MIB and two <= MAX_GROWTH * seconds[0]


def time_ranks(options: argparse.Namespace, folder: Path) -> None:
    """No small machine runs this many, so the archives are written directly."""
    sys.dont_write_bytecode = True
    sys.path.append(str(BENCH.parent / "test/scenarios"))
    from archives import pipeline
    resource.setrlimit(resource.RLIMIT_NOFILE, (DESCRIPTORS, DESCRIPTORS))
    for ranks in options.ranks // 8, options.ranks:
        run = pipeline(ranks).write(folder / f"ranks-{ranks}")
        [(seconds, mib)] = best_of(options.repeats, [options.mpitrace, "waits", run])
        print(f"{ranks:,} ranks with {DESCRIPTORS:,} descriptors: {seconds:.2f} s, {mib:.0f} MiB in the largest process")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("mpitrace", type=lambda path: Path(path).resolve(), help="the installed program")
    parser.add_argument("--calls", type=int, default=100_000_000)
    parser.add_argument("--ranks", type=int, default=65536)
    parser.add_argument("--repeats", type=int, default=3)
    parser.add_argument("--patterns", nargs="+", choices=PATTERNS, default=PATTERNS)
    parser.add_argument("--mpicc", default="mpicc")
    parser.add_argument("--mpiexec", default="mpirun")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as name:
        program = Path(name) / "patterns"
        subprocess.run([options.mpicc, "-g", "-O2", BENCH / "patterns.c", "-o", program], check=True)
        print("pattern            calls otf2-print s  1 core s  2 cores s  ratio  speed-up   MiB growth")
        missed = [pattern for pattern in options.patterns if not time_pattern(options, program, pattern)]
        time_ranks(options, Path(name))
    if missed:
        sys.exit(f"a target was missed on: {', '.join(missed)}")


if __name__ == "__main__":
    main()
