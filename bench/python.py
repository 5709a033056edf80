"""What the tracer adds to a call from Python. It needs mpi4py: make bench-python"""
import argparse
import sys

import jobs
from overhead import Tool, per_call


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--python", default=sys.executable, help="the interpreter (default: %(default)s)")
    parser.add_argument("--calls", type=int, default=1_000_000)
    parser.add_argument("--rounds", type=int, default=5)
    args = parser.parse_args()
    tools = {"bare": Tool(), "trace": Tool(jobs.PRELOAD), "without paths": Tool(jobs.PRELOAD + ["TRACE_CALL_PATHS=no"])}
    print("Added nanoseconds, and bytes written, per call of a method")
    for method in "Barrier", "Allreduce":
        for depth in 3, 20:
            per_call(f"{method}, {depth} frames", 1, [args.python, jobs.HERE / "percall.py", method, depth],
                     args.calls, tools, args.rounds)


if __name__ == "__main__":
    main()
