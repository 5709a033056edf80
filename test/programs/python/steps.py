"""A script that knows nothing of the tracer."""
from array import array

from mpi4py import MPI


def energy():
    total = array("d", [2.0])
    MPI.COMM_WORLD.Allreduce(MPI.IN_PLACE, total)
    return total[0]


def add(a, b):
    MPI.COMM_SELF.Barrier()
    return a + b


first = energy()
second = MPI.COMM_WORLD.reduce(1, op=add)
if second:
    print("%g %d" % (first, second))
