"""Runs with planted contents, for the tests and the benchmark of `view` and `export`.

usage: viewer_runs.py NAME FOLDER [NUMBER...]    writes FOLDER/run, and its source beside it
"""
import json
import sys
from pathlib import Path

import path_runs
from archives import Archive, collective, number_in, posted, recv, send

NS = 1e-6
HOSTILE = "=1+1</script><!--<script>alert(1)</script><img src=x onerror=alert(2)>\"'&amp;\\,\x1b[31m\u2028"


def with_source(folder, archive):
    """Line N of the source reads `line_N();`."""
    archive.source, archive.function = str(folder / "app.c"), "solve"
    Path(archive.source).write_text("".join(f"line_{number}();\n" for number in range(1, 201)))
    return archive


def enter_region(archive, rank, ms, name, line):
    archive.enter(rank, ms, name, SOURCE_CODE_LOCATION=number_in(archive.sites, line))


def write_status(run, rank_count, ending, **lists):
    lists = dict.fromkeys(["deadlock", "cycles", "stuck", "possible_deadlock", "verdict", "rows", "notes", "evidence"], []) | lists
    (run / "status.json").write_text(json.dumps(
        {"version": 1, "program": "app", "rank_count": rank_count, "more_rows": 0, "ending": ending} | lists))


def everything(folder):
    """Ten seconds with one of each thing that a timeline shows. Rank 3 is not traced."""
    archive = with_source(folder, Archive(4, CLOCK_ERROR_NS=0))
    archive.markers = {"checkpoint"}
    enter_region(archive, 0, 0, "time step", 10)
    archive.call(0, "Send", 20, 3000, 3001, send(1, 7, 4096))
    enter_region(archive, 0, 4000, "checkpoint", 25)
    archive.leave(0, 4000, "checkpoint")
    archive.leave(0, 5000, "time step")
    archive.gap(0, 5000, 7000)
    archive.call(0, "Send", 30, 8000, 8000 + 40 * NS, send(1, 7))
    archive.call(1, "Recv", 120, 1000, 3500, recv(0, 7, 4096))
    archive.call(1, "Recv", 130, 8000 + 100 * NS, 8000 + 160 * NS, recv(0, 7))
    archive.call(1, "Recv", 140, 9000, 10_000, unfinished=1, peer=2, tag=9, communicator=0)
    archive.call(1, "Test", 150, 2000, 4000, thread=1, calls=500, time_in_calls=archive.ticks(100))
    for step, name in enumerate(["File_write", "Put", "Barrier", "Comm_size"]):
        archive.call(2, name, 160 + step, 4000 + 1000 * step, 4900 + 1000 * step)
    archive.location_properties += [(2, "dropped_calls", 1234), (2, "dropped_until", archive.ticks(4000))]
    archive.recorded(0, 10_000, [0, 1, 2, 1 << 32 | 1])
    return archive.write(folder / "run")


def hostile(folder):
    """Every name, and the source, tries to become code."""
    source = folder / "=<b onclick=\"x\">&\x1b[1m.c"
    source.write_bytes(b"\xef\xbb\xbfcaf\xe9\r\n" + HOSTILE.encode() + b"\r\n")
    archive = Archive(2, hosts=[HOSTILE] * 2)
    archive.source, archive.function, archive.comms = str(source), HOSTILE, [(HOSTILE, [[0, 1]])]
    enter_region(archive, 0, 0, f"{HOSTILE}@@", 1)
    archive.call(0, "Send", 2, 5, 6, send(1))
    archive.leave(0, 9, f"{HOSTILE}@@")
    archive.call(1, "Recv", 2, 0, 7, recv(0))
    run = archive.write(folder / "run")
    write_status(run, 2, {"rank": 1, "kind": "abort", "site": None, "text": HOSTILE})
    # OTF2's Python cannot write a byte that is not UTF-8.
    (run / "traces.def").write_bytes((run / "traces.def").read_bytes().replace(b"@@\0", b"\xff\xfe\0"))
    return run


def two_of_many(folder):
    """One message among sixteen ranks, in a library without debug information."""
    archive = Archive(16)
    archive.source, archive.function = "libapp.so+0x1234", "app::Grid::exchange(std::vector<int>&)"
    archive.call(4, "Send", 0, 5, 6, send(8))
    archive.call(8, "Recv", 0, 0, 7, recv(4))
    return archive.write(folder / "run")


def listener(folder):
    """100 ms, for 99 of which each rank's second thread awaits a message."""
    archive = with_source(folder, Archive(2))
    archive.recorded(0, 100)
    for rank in range(2):
        archive.call(rank, "Recv", 1, 1, 100, recv(1 - rank), thread=1)
        archive.call(rank, "Comm_rank", 2, 0, 4)
        archive.call(rank, "Send", 3, 100, 100, send(1 - rank))
    return archive.write(folder / "run")


def layers(folder):
    """The call paths of path_runs.layers, with their source in the folder."""
    for name in "app", "layer":
        (folder / f"{name}.c").write_text("".join(f"{name}_{number}();\n" for number in range(1, 100)))
    return path_runs.layers(folder)


def exchanges(folder):
    """100 ms: a Waitall for four tags, a Sendrecv, a send whose Irecv is late, one that is lost, and four threads on rank 0."""
    archive = with_source(folder, Archive(3))
    for tag in range(4):
        archive.call(0, "Irecv", 10, tag, tag + 0.5, posted(tag))
        archive.call(1 + tag % 2, "Send", 20 + tag, 20 + tag, 20.5 + tag, send(0, tag, 1000 + tag))
    archive.call(0, "Waitall", 11, 10, 30, *(recv(1 + tag % 2, tag, 1000 + tag, request=tag) for tag in range(4)))
    for rank in 0, 1:
        archive.call(rank, "Sendrecv", 30, 40, 50, send(1 - rank, 5, 4097 << rank), recv(1 - rank, 5, 8194 >> rank))
    archive.call(0, "Send", 40, 60, 80, send(1, 6, 70001))
    archive.call(1, "Irecv", 41, 75, 76, posted(9))
    archive.call(1, "Wait", 42, 77, 81, recv(0, 6, 70001, request=9))
    archive.call(2, "Send", 45, 60, 70, unpaired=1, lost=1, peer=0, tag=3, bytes=16, communicator=0)
    for thread in 1, 2, 3:
        archive.call(0, "Comm_size", 50, 90, 95, thread=thread)
    archive.recorded(0, 100, [0, 1, 2, *(thread << 32 for thread in (1, 2, 3))])
    return archive.write(folder / "run")


def deadlock(folder):
    """Rank 0 is in a barrier with rank 3, rank 1 receives from rank 2, and that from rank 0. All began as the job ended."""
    archive = with_source(folder, Archive(4))
    for rank in range(4):
        archive.call(rank, "Allreduce", 10, rank, 10, collective("ALLREDUCE"))
    for rank in 3, 0:
        archive.call(rank, "Barrier", 20, 20, 20, unfinished=1, communicator=0)
    for rank in 1, 2:
        archive.call(rank, "Recv", 20 + 10 * rank, 20, 20, unfinished=1, peer=(rank + 1) % 3, tag=0, communicator=0)
    run = archive.write(folder / "run")
    write_status(run, 4, {"rank": None, "kind": "deadlock", "site": None, "text": "it was killed in a deadlock"}, cycles=[[2, 0, 1]])
    return run


def edges(folder):
    """Start-up, a loop that sleeps between its polls, and idling at the end."""
    archive = with_source(folder, Archive(3))
    for rank in range(3):
        archive.call(rank, "Init", 1, 0, 10 + 7 * rank)
        archive.call(rank, "Barrier", 2, 11 + 8 * rank, 28, collective("BARRIER"))
    archive.call(0, "Irecv", 3, 30, 31, posted(1))
    archive.call(0, "Test", 4, 32, 70, calls=40, time_in_calls=archive.ticks(1), idle_between_calls=archive.ticks(37))
    archive.call(0, "Test", 4, 70, 71, recv(1, request=1))
    archive.call(1, "Send", 5, 67, 68, send(0))
    for rank in range(3):
        archive.call(rank, "Finalize", 6, 80 + 6 * rank, 100)
    return archive.write(folder / "run")


def lopsided(folder):
    """Each millisecond, rank 0 spends 0.9 in a Send and next to nothing in a Wait."""
    archive = with_source(folder, Archive(2))
    for ms in range(1000):
        archive.call(0, "Send", 20, ms, ms + 0.9, send(1))
        archive.call(0, "Wait", 21, ms + 0.95, ms + 0.951)
        archive.call(1, "Recv", 30, ms, ms + 0.9, recv(0))
    return archive.write(folder / "run")


def sampled(folder):
    """400 steps of 10 ms, in which rank 1 spends 4 ms longer in chemistry. In step 301 it also sleeps for 300 ms,
    and in step 101 rank 0 is descheduled for 500 ms."""
    archive = with_source(folder, Archive(2))
    now = 0
    for step in range(1, 401):
        asleep, descheduled = 300 * (step == 301), 500 * (step == 101)
        ready = [now + 5 + descheduled, now + 9 + asleep]
        for rank in 0, 1:
            archive.running(rank, now, now + 4, ("advect", 70))
            archive.running(rank, now + 4, now + 5 + 4 * rank, ("chemistry", 90))
        if descheduled:
            archive.off_cpu(0, now + 5, ready[0], "preempted")
        if asleep:
            archive.off_cpu(1, now + 9, ready[1], "asleep")
        now = max(ready) + 1
        for rank in 0, 1:
            archive.call(rank, "Allreduce", 60, ready[rank], now, collective("ALLREDUCE"))
    archive.recorded(0, now)
    return archive.write(folder / "run")


def ring(folder, ranks=8, steps=10):
    """Steps of 10 ms: send to the right, receive from the left, reduce. The ranks at five eighths are slow."""
    def ready(rank):
        return (7 if 0 <= rank - 5 * ranks // 8 <= ranks // 64 else 3 + rank * 2 / ranks) + rank * 7919 % 300 / 1000
    archive = with_source(folder, Archive(ranks))
    reduced = max(map(ready, range(ranks))) + 1
    for rank in range(ranks):
        left, right = (rank - 1) % ranks, (rank + 1) % ranks
        sent, received = ready(rank), max(ready(rank), ready(left)) + 0.5
        for start in range(0, steps * 10, 10):
            enter_region(archive, rank, start, "step", 10)
            archive.call(rank, "Send", 20, start + sent, start + sent + 0.09, send(right, size=1024 * (1 + rank % 4)))
            archive.call(rank, "Recv", 21, start + sent + 0.1, start + received, recv(left, size=1024 * (1 + left % 4)))
            archive.call(rank, "Allreduce", 60, start + received + 0.1, start + reduced, collective("ALLREDUCE"))
            archive.leave(rank, start + 10, "step")
    return archive.write(folder / "run")


def uneven(folder):
    """A real run of test/programs/uneven.c. Like the next, it needs the environment of the tests."""
    from harness import Job
    job = Job(folder)
    job.mpirun(4, job.compile("uneven.c"))
    (folder / "run").symlink_to(job.latest.resolve())
    return folder / "run"


def truncated(folder):
    """A real run of test/programs/endings.c, which dies and is recovered."""
    from harness import Job
    job = Job(folder)
    job.mpirun(3, job.compile("endings.c"), "truncate", check=False, TRACE_ALL_EVENTS="yes")
    job.tool("recover")
    (folder / "run").symlink_to(job.latest.resolve())
    return folder / "run"


if __name__ == "__main__":
    globals()[sys.argv[1]](Path(sys.argv[2]).absolute(), *map(int, sys.argv[3:]))
