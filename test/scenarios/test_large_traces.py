"""What lets a command read any trace: several processes, scratch files, and estimated causes."""
import ctypes
import os
import re
import resource
import signal
from pathlib import Path

import pytest

from archives import Archive, collective, pipeline
from faults import wait_until
from harness import BIN
from random_archives import random_archive

pytestmark = pytest.mark.tools

COMMANDS = [["waits", "--json"], ["waits", "--json", "--max-waits=1", "--from=20ms", "--ranks=1-6"],
            ["messages", "--json"], ["messages", "--list", "--csv"], ["steps", "--json", "--step=MPI_Waitall"],
            ["export"], ["export", "--from=20ms", "--to=30ms"], ["view", "-o", "-", "--max-calls=200"]]
SPILLING = "--memory=16K"


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    return random_archive(5, actions=300).write(tmp_path_factory.mktemp("random") / "run")


@pytest.mark.parametrize("seed, options", [(0, ["--jobs=2"]), (3, ["--jobs=3", SPILLING]), (6, ["--jobs=1", SPILLING])])
def test_neither_processes_nor_memory_change_any_output(job, seed, options):
    run = random_archive(seed).write(job.folder / "run")
    for command in COMMANDS:
        usual, other = job.tool(*command, run), job.tool(*command, run, *options)
        assert (other.stdout, other.stderr) == (usual.stdout, usual.stderr), command


def test_there_may_be_more_processes_than_ranks(job):
    run = pipeline(2).write(job.folder / "run")
    assert job.tool("view", run, "-o", "-", "--jobs=4").stdout == job.tool("view", run, "-o", "-").stdout


def test_waiting_is_passed_on_through_a_thousand_ranks(job):
    report = job.report("waits", pipeline(1100).write(job.folder / "run"), "--jobs=3")
    assert report["causes"][0]["rank"] == 0 and report["causes"][0]["seconds"] == pytest.approx(1099, rel=0.001)


@pytest.mark.parametrize("jobs", [1, 3])
def test_without_room_for_scratch_there_is_one_message_and_nothing_is_left(job, run, jobs):
    done = job.tool("view", run, SPILLING, f"--jobs={jobs}", "-o", "page.html", env={"TMPDIR": str(job.folder)}, check=False,
                    preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (4096, 4096)))
    assert done.returncode == 1 and not list(job.folder.iterdir())
    assert re.fullmatch(f"mpitrace: cannot write scratch files in {job.folder}: File too large; set TMPDIR .*\n", done.stderr)


def test_a_small_trace_needs_no_scratch(job, run):
    nowhere = {"TMPDIR": str(job.folder / "missing")}
    assert job.tool("waits", run, env=nowhere).stdout
    assert "scratch files in" in job.tool("waits", run, SPILLING, env=nowhere, check=False).stderr


def children_of(pid):
    return [int(child) for child in Path(f"/proc/{pid}/task/{pid}/children").read_text().split()]


def test_a_process_that_is_killed_ends_the_command(job, run):
    """The first cannot end before its output is read, and the other waits for it."""
    process = job.start([BIN / "mpitrace", "export", run, "--jobs=2"])
    wait_until(lambda: any(map(children_of, children_of(process.pid))))
    os.kill(children_of(children_of(process.pid)[0])[0], signal.SIGKILL)
    said = process.communicate()[1]
    assert process.returncode == 1 and said == "mpitrace: one of the command's processes has died: Killed\n"


@pytest.mark.parametrize("command", [["view", "-o", "-"], ["export"], ["steps"]])
def test_the_events_are_read_once(job, run, command):
    """Each file is opened once to check its end, and once to be read."""
    libc, in_open, in_close = ctypes.CDLL(None), 0x20, 0x18
    with open(libc.inotify_init1(os.O_NONBLOCK), "rb", buffering=0) as watcher:
        assert libc.inotify_add_watch(watcher.fileno(), bytes(run / "traces"), in_open | in_close) >= 0
        job.tool(*command, run, "--jobs=2")
        events = re.findall(rb"(\d+)\.evt", watcher.read(1 << 16))
    assert sorted(map(int, events)) == sorted(2 * 2 * list(range(9)))


def test_estimated_causes_add_up_and_are_close_to_the_exact_ones(job):
    """Rank 0 is late by 0.3 ms in two steps of three, and rank 1 by 0.1 ms in the third, but once by 50 ms."""
    archive, now = Archive(3), 0
    for step in range(900):
        late, delay = (1, 50) if step == 452 else (1, 0.1) if step % 3 == 2 else (0, 0.3)
        for rank in range(3):
            archive.call(rank, "Allreduce", 1, now + 1 + delay * (rank == late), now + 1.01 + delay, collective("ALLREDUCE"))
        now += 1.01 + delay
    run = archive.write(job.folder / "run")
    exact, estimated = (job.report("waits", run, f"--max-waits={limit}") for limit in (0, 600))
    assert exact["estimated_s"] == 0 and "estimated" not in str(exact["notes"])
    waiting = sum(rank["wait_s"] for rank in exact["ranks"])
    assert estimated["estimated_s"] == pytest.approx(waiting - 0.1) and "80.8% of the waiting" in str(estimated["notes"])
    costs = [{cause["rank"]: cause["seconds"] for cause in report["causes"]} for report in (exact, estimated)]
    assert costs[1] == pytest.approx(costs[0], rel=0.1)
    assert sum(costs[1].values()) + estimated["unexplained_s"] == pytest.approx(waiting)
