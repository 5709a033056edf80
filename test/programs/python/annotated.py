"""A script that uses the module."""
import mpitrace

with mpitrace.region("set-up"):
    from mpi4py import MPI


@mpitrace.region("solve")
def solve(value):
    MPI.COMM_SELF.Barrier()
    return 1 / value


mpitrace.start()
with mpitrace.region("step"):
    mpitrace.marker("größe")
    try:
        solve(0)
    except ZeroDivisionError:
        print(solve.__name__)
mpitrace.stop()
MPI.COMM_WORLD.Barrier()
