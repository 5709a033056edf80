# Each step has two reductions, and the last rank is slow before the second.
#
#     mpirun -np 2 mpitrace run python3 late_rank.py
import time

from mpi4py import MPI

world = MPI.COMM_WORLD


def total(value):
    return world.allreduce(value)


def count_particles():
    return total(1000)


def energy():
    time.sleep(0.045 if world.rank == world.size - 1 else 0.005)
    return total(2.5)


for _ in range(20):
    count_particles()
    energy()
