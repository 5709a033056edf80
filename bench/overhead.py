"""What the tracer adds to a program, beside the floor and other tracers. Run it with `make bench`.

Tools take turns within each round, and a figure is the median of its rounds less that of the
bare run. "in run" is what the program feels, spills included; "whole job" adds start-up, writing
the trace and the keeper's CPU time. The floor only reads the cycle counter twice. eztrace is measured
if it is installed.
"""
import argparse
import os
import random
import shlex
import shutil
import tempfile
from dataclasses import dataclass, field
from statistics import median

import applications
import jobs

PARTS = "c", "fortran", "pingpong", "unusual", "pauses", "lammps", "gromacs", "growth"
PATTERNS = "allreduce", "sendrecv", "halo"
NO_BUDGET = "TRACE_MAX_SIZE=100G"  # on a small disk the default would drop calls


@dataclass
class Tool:
    before: list[str] = field(default_factory=list)  # the words before the program
    after: list[str] = field(default_factory=list)


def cost_s(result: jobs.Result) -> float:
    return result.wall_s + result.keeper_cpu_s


def per_call(title: str, ranks: int, program: list[object], calls: int, tools: dict[str, Tool], rounds: int) -> None:
    # A job's cost depends on the free pages that the one before it left, so the order is shuffled.
    results: dict[str, list[jobs.Result]] = {name: [] for name in tools}
    for _ in range(rounds):
        for name in random.sample(list(tools), len(tools)):
            results[name].append(jobs.job(ranks, [*tools[name].before, *program, calls, *tools[name].after]))
    in_run_ns = {name: median(result.figure("percall_ns") for result in results[name]) for name in tools}
    whole_ns = {name: median(map(cost_s, results[name])) * 1e9 / calls for name in tools}
    heading = f"{title}, bare {in_run_ns['bare']:.0f} ns"
    print(f"\n{heading:34}{'in run':>8}{'whole job':>11}{'bytes':>8}")
    for name in list(tools)[1:]:
        size = median(result.bytes_written for result in results[name]) / calls / ranks
        print(f"  {name:32}{in_run_ns[name] - in_run_ns['bare']:8.1f}{whole_ns[name] - whole_ns['bare']:11.1f}{size:8.1f}",
              flush=True)


def pauses(program: str, calls: int, rounds: int) -> None:
    print(f"\ncalls over 5 us, of {calls}{'number':>12}{'median us':>11}{'longest us':>12}{'in any round':>14}")
    for name, before in ("bare", []), ("trace", jobs.PRELOAD):
        results = [jobs.job(1, [*before, program, "pauses", calls]) for _ in range(rounds)]
        figures = [median(result.figure(key) for result in results) for key in ("pauses", "median_us", "longest_us")]
        worst = max(result.figure("longest_us") for result in results)
        print(f"  {name:27}{figures[0]:10.0f}{figures[1]:11.0f}{figures[2]:12.0f}{worst:14.0f}", flush=True)


def unusual(folder: str, calls: int, tools: dict[str, Tool], rounds: int) -> None:
    program = jobs.build("unusual.c", folder, "-pthread")
    jobs.build("unusual.c", folder, "-shared", "-fPIC", suffix=".so")
    ours = {name: tools[name] for name in ("bare", "trace", "gate shut")}
    ours["flight recorder"] = Tool(jobs.PRELOAD + ["TRACE_KEEP_LAST=yes"])
    ours["flight recorder of 64 KiB"] = Tool(jobs.PRELOAD + ["TRACE_KEEP_LAST=yes", "TRACE_BUFFER_SIZE=64K"])
    for pattern in "swap", "bcast", "gather", "testall", "multiple", "threads", "plugin", "regions", "tags", "sizes":
        # Its threads must not share the core that the launcher binds it to.
        free = ["taskset", "-c", ",".join(map(str, os.sched_getaffinity(0)))] if pattern == "threads" else []
        per_call(pattern, 1, [*free, program, pattern], calls // 100 if pattern == "testall" else calls, ours, rounds)
    del ours["gate shut"]
    per_call("bracket", 1, [program, "bracket"], calls, ours, rounds)


def growth(program: str) -> None:
    print(f"\n{'halo, calls':>12}{'added MiB':>11}{'added s':>9}{'ns a call':>11}")
    for calls in 10_000_000, 100_000_000:
        bare, traced = (jobs.job(1, [*before, program, "halo", calls]) for before in ([], jobs.PRELOAD + [NO_BUDGET]))
        seconds = cost_s(traced) - cost_s(bare)
        added_mib = (traced.figure("peak_kib") - bare.figure("peak_kib")) / 1024
        print(f"{calls:12}{added_mib:11.1f}{seconds:9.2f}{seconds * 1e9 / calls:11.0f}", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--only", default=",".join(PARTS), help="parts to run (default: %(default)s)")
    parser.add_argument("--peer", action="append", default=[], metavar="NAME=WORDS",
                        help="another tracer, by the words to put before the program: 'x=env LD_PRELOAD=...'")
    parser.add_argument("--calls", type=int, default=3_000_000)
    parser.add_argument("--rounds", type=int, default=5)
    parser.add_argument("--pairs", type=int, default=5, help="of LAMMPS and GROMACS runs (default: %(default)s)")
    args = parser.parse_args()
    parts = args.only.split(",")
    if unknown := set(parts) - set(PARTS):
        parser.error(f"there is no part {min(unknown)}; use {', '.join(PARTS)}")
    with tempfile.TemporaryDirectory() as folder:
        floor = jobs.build("floor.c", folder, "-shared", "-fPIC")
        program = jobs.build("percall.c", folder)
        tools = {"bare": Tool(), "floor": Tool(["env", f"LD_PRELOAD={floor}"]), "trace": Tool(jobs.PRELOAD),
                 "trace without paths": Tool(jobs.PRELOAD + ["TRACE_CALL_PATHS=no"]),
                 "profile only": Tool(jobs.PRELOAD + ["TRACE_ALL_EVENTS=no"]), "gate shut": Tool(jobs.PRELOAD, ["shut"])}
        if shutil.which("eztrace"):
            tools["eztrace"] = Tool(["eztrace", "-t", "mpich" if "mpich" in jobs.MPICC else "openmpi"])
        for peer in args.peer:
            name, _, words = peer.partition("=")
            tools[name] = Tool(shlex.split(words))
        print("Added nanoseconds, and bytes written, per call")
        for pattern in (*PATTERNS, "deep") if "c" in parts else ():
            per_call(f"C {pattern}", 1, [program, pattern], args.calls, tools, args.rounds)
        for pattern in PATTERNS if "fortran" in parts and jobs.MPIFC else ():
            per_call(f"Fortran {pattern}", 1, [jobs.build("percall.f90", folder), pattern], args.calls, tools, args.rounds)
        if "pingpong" in parts:
            with_notes = tools | {"trace and piggyback": Tool(jobs.PRELOAD + ["TRACE_PIGGYBACK=yes"])}
            per_call("ping-pong", 2, [program, "pingpong"], args.calls // 3, with_notes, args.rounds)
        if "unusual" in parts:
            unusual(folder, args.calls, tools, args.rounds)
        if "pauses" in parts:
            pauses(program, args.calls, args.rounds)
        if "lammps" in parts:
            applications.lammps(args.pairs, folder)
        if "gromacs" in parts:
            applications.gromacs(args.pairs, folder)
        if "growth" in parts:
            growth(program)


if __name__ == "__main__":
    main()
