"""Times a method of mpi4py below some Python frames. usage: percall.py Barrier|Allreduce FRAMES CALLS

Barrier is one MPI call. Allreduce is three, since mpi4py asks about the communicator and the type.
"""
import sys
import time
from array import array

from mpi4py import MPI

method, frames, calls = sys.argv[1], int(sys.argv[2]), int(sys.argv[3])


def measure() -> None:
    call = getattr(MPI.COMM_WORLD, method)
    arguments = (MPI.IN_PLACE, array("d", [0.0])) if method == "Allreduce" else ()
    begin = time.perf_counter()
    for _ in range(calls):
        call(*arguments)
    print("percall_ns", (time.perf_counter() - begin) * 1e9 / calls)


def descend(levels: int) -> None:
    descend(levels - 1) if levels > 1 else measure()


descend(frames - 2)
