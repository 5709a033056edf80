"""The keeper: what it saves, and what it costs when it is slow, killed or missing."""
import os
import shutil
import signal
from pathlib import Path

import pytest

import journals
from faults import HANG, KILLED, SEGFAULT, await_keepers, keepers, need_namespaces, told, wait_until
from harness import BIN

END_UNSEEN = "the keeper did not see the rank end"


class Hanging:
    """A job that has made 300 steps and hangs, as its state shows."""

    def __init__(self, rig, **words):
        self.rig, self.process = rig, rig.start(rig.command(ending=HANG, steps=300, **words))

    def __enter__(self):
        try:
            wait_until(lambda: (self.rig.latest / "journal").exists() and
                       [(rank["call"], (rank["seconds"] or 0) > 0.1) for rank in self.ranks()] == [("MPI_Recv", True)] * 2)
        except BaseException:
            self.__exit__()
            raise
        self.pids = [rank["pid"] for rank in self.ranks()]
        self.keeper, = keepers(self.rig.folder)
        return self

    def __exit__(self, *exception):
        self.process.terminate()
        self.process.communicate()

    def ranks(self):
        return self.rig.report("status")["ranks"]


def shared_memory_of(pids):
    rows = [line.split() for line in Path("/proc/sysvipc/shm").read_text().splitlines()[1:]]
    return [row for row in rows if int(row[4]) in pids]


def written_bytes(pid):
    return int(dict(line.split() for line in Path(f"/proc/{pid}/io").read_text().splitlines())["wchar:"])


def heartbeat(rig):
    return journals.heartbeat_ns(next(rig.latest.glob("journal/*.state")))


def test_a_hung_job_has_two_files_does_not_write_its_calls_again_and_leaves_nothing(rig):
    with Hanging(rig, TRACE_KEEP_LAST="yes", TRACE_SAMPLE_RATE=0) as job:
        assert sorted(path.suffix for path in (rig.latest / "journal").iterdir()) == [".log", ".state"]
        for pid in job.pids:
            held = [os.readlink(fd) for fd in Path(f"/proc/{pid}/fd").iterdir()]
            assert str(rig.latest.resolve()) not in " ".join(held) + Path(f"/proc/{pid}/maps").read_text()
        assert shared_memory_of(job.pids) and os.getsid(job.keeper) == job.keeper
        before, beat = written_bytes(job.keeper), heartbeat(rig)
        refusal = rig.tool("recover", check=False)
        assert refusal.returncode == 1 and "still running" in refusal.stderr
        # A save has the heartbeat, the machine figures and what leads to them.
        seconds = (heartbeat(rig) - beat) / 1e9
        assert seconds > 0 and written_bytes(job.keeper) - before < 4096 * (seconds + 3)
    assert END_UNSEEN not in rig.tool("recover").stderr
    assert len(rig.check_sends()[0].pairs) == 600
    await_keepers(rig.folder)
    wait_until(lambda: not shared_memory_of([*job.pids, job.keeper]))


def test_a_flight_recorder_that_segfaults_keeps_every_call_of_every_thread(rig):
    rig.work(ending=SEGFAULT, steps=20, threads=6, TRACE_KEEP_LAST="yes")
    rig.tool("recover")
    found, summary = rig.check_sends()
    assert len(found.pairs) == 240 and not summary["dropped"]


@pytest.mark.tools
def test_a_save_writes_only_the_calls_since_the_last(rig):
    rig.work(1, ending=KILLED, steps=20100, flush_step=20000, TRACE_KEEP_LAST="yes")
    await_keepers(rig.folder)
    pieces = journals.State(rig.latest).pieces(0, journals.SLOTS)
    newest = [pieces.pop()]
    while pieces and pieces[-1].offset + pieces[-1].size == newest[-1].offset:
        newest.append(pieces.pop())
    assert sum(piece.size for piece in newest) < sum(piece.size for piece in pieces) / 10


def test_a_killed_keeper_is_replaced_and_nothing_is_lost(rig):
    with Hanging(rig, TRACE_BUFFER_SIZE="16K") as job:
        os.kill(job.keeper, signal.SIGKILL)
        wait_until(lambda: keepers(rig.folder) not in ([], [job.keeper]))
        beat = heartbeat(rig)
        wait_until(lambda: heartbeat(rig) != beat and all(row[6] == "2" for row in shared_memory_of(job.pids)))
    assert END_UNSEEN not in rig.tool("recover").stderr
    assert len(rig.check_sends()[0].pairs) == 600 and not (rig.latest / "journal").exists()


def test_a_job_finishes_whole_after_its_keeper_was_killed(rig):
    result = rig.work(steps=3000, alone=30, flush_step=500, TRACE_BUFFER_SIZE="16K",
                      **rig.at_step(1000, "kill -KILL $KEEPER && touch killed"))
    assert result.returncode == 0 and len(told(result)) == 2 and (rig.folder / "killed").exists(), result.stderr
    assert len(rig.check_sends()[0].pairs) == 6000


def test_when_the_keeper_dies_with_its_ranks_the_last_save_is_recovered_and_told(rig):
    with Hanging(rig, TRACE_BUFFER_SIZE="16K") as job:
        os.kill(job.keeper, signal.SIGSTOP)
        for pid in job.pids:
            os.kill(pid, signal.SIGSTOP)
        os.kill(job.keeper, signal.SIGKILL)
        for pid in job.pids:
            os.kill(pid, signal.SIGKILL)
    wait_until(lambda: rig.report("status")["job"] != "running")
    assert END_UNSEEN in rig.tool("recover").stderr
    assert len(rig.check_sends()[0].pairs) == 600


@pytest.mark.tools
def test_a_rank_runs_on_while_its_keeper_stands_still(rig):
    try:
        result = rig.work(1, steps=3000, TRACE_BUFFER_SIZE="16K", **rig.at_step(1000, "kill -STOP $KEEPER"))
        assert keepers(rig.folder)
    finally:
        for pid in keepers(rig.folder):
            os.kill(pid, signal.SIGCONT)
    assert result.returncode == 0 and len(told(result)) == 2
    assert len(rig.check_sends(1)[0].pairs) == 3000
    await_keepers(rig.folder)


@pytest.mark.tools
def test_without_a_keeper_a_job_that_finishes_is_whole_and_says_so(rig):
    installed = shutil.copytree(BIN.parent, rig.folder / "installed", symlinks=True)
    (installed / "bin/mpitrace-keeper").write_text("not a program")
    result = rig.work(steps=300, TRACE_BUFFER_SIZE="16K", LD_PRELOAD=next(installed.glob("**/libmpitrace.so")))
    assert result.returncode == 0 and sum("cannot start" in line for line in told(result)) == 1
    assert len(rig.check_sends()[0].pairs) == 600


def limit_shared_memory(rig, name, value):
    """Each command then has System V memory of its own, under that limit."""
    limited = ["--ipc", "sh", "-c", f'echo {value} >/proc/sys/kernel/{name} && exec "$@"', "sh"]
    need_namespaces(*limited, "true")
    rig.prefix = ["unshare", *limited]


@pytest.mark.tools
def test_without_shared_memory_a_job_says_at_its_start_what_a_crash_would_lose(rig):
    limit_shared_memory(rig, "shmmni", 0)
    [line] = told(rig.work(1, ending=SEGFAULT))
    assert "has no keeper" in line and "a crash would lose its calls" in line
    assert "no keeper has saved one" in rig.tool("recover", check=False).stderr


@pytest.mark.tools
def test_scarce_shared_memory_is_left_to_the_program(rig):
    total_bytes = 256 << 20
    limit_shared_memory(rig, "shmall", total_bytes // os.sysconf("SC_PAGESIZE"))
    rig.work(ending=SEGFAULT, **rig.at_step(50, "cat /proc/sysvipc/shm >areas"))
    sizes = [int(row.split()[3]) for row in (rig.folder / "areas").read_text().splitlines()[1:]]
    assert 0 < sum(sizes) < total_bytes / 2
    rig.tool("recover")
    assert len(rig.check_sends()[0].pairs) == 200


@pytest.mark.tools
def test_more_ranks_than_the_sockets_queue_holds_wait_for_a_keeper_that_is_slow_to_load(rig):
    crowded = ["--net", "sh", "-c", 'ip link set lo up && echo 0 >/proc/sys/net/core/somaxconn && exec "$@"', "sh"]
    need_namespaces(*crowded, "true")
    installed = shutil.copytree(BIN.parent, rig.folder / "installed", symlinks=True)
    (installed / "bin/mpitrace-keeper").write_text(f'#!/bin/sh\nsleep 2\nexec {BIN}/mpitrace-keeper "$@"\n')
    rig.prefix = ["unshare", *crowded]
    assert not told(rig.work(ending=SEGFAULT, LD_PRELOAD=next(installed.glob("**/libmpitrace.so"))))
    rig.tool("recover")
    assert len(rig.check_sends()[0].pairs) == 200


@pytest.mark.tools
def test_a_person_cannot_start_a_keeper(job):
    result = job.run([BIN / "mpitrace-keeper", job.folder, "node"], check=False)
    assert result.returncode == 2 and "only libmpitrace starts" in result.stderr and not os.listdir(job.folder)
