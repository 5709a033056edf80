"""A disk that fails never harms the program, and never leaves a cut archive."""
import contextlib
import os
import re
import signal
import subprocess
from pathlib import Path

import pytest

from faults import KILLED, keepers, need_namespaces, told

FILL = "cat /dev/zero >>disk/filler 2>/dev/null"
PROTECT = "mount --bind -o ro disk disk"
DELETE = "rm -rf disk/mpitrace-busy*"
MOMENTS = ["start", "mid-run", "finishing"]
RUN = {"code": 7, "steps": 3000, "alone": 30, "TRACE_DIR": "disk", "TRACE_BUFFER_SIZE": "64K"}


@pytest.fixture
def small(rig):
    """The rig, in a mount namespace where disk/ is a file system of 16 MiB."""
    disk = rig.folder / "disk"
    disk.mkdir()
    mount = ["-m", "mount", "-t", "tmpfs", "-o", "size=16M", "tmpfs", disk]
    need_namespaces(*mount)
    with subprocess.Popen(["unshare", "-m", "sh", "-c", '"$@" && echo && cat', "sh", *mount[1:]],
                          stdin=subprocess.PIPE, stdout=subprocess.PIPE) as holder:
        holder.stdout.readline()
        rig.prefix = ["nsenter", "-m", "-t", holder.pid, "env", "-C", rig.folder]
        rig.latest = Path(f"/proc/{holder.pid}/root{disk}/mpitrace-latest")
        yield rig
        # One whose disk stays full would try for two more minutes.
        for pid in keepers(rig.folder):
            with contextlib.suppress(ProcessLookupError):
                os.kill(pid, signal.SIGKILL)


def harm(rig, moment, command, **words):
    if moment == "mid-run":
        return rig.work(**RUN | words, **rig.at_step(1000, command))
    # A rank asks for its clock's identity just before it looks for its keeper.
    pattern = "open /proc/self/timens_offsets" if moment == "start" else "open */0.evt"
    return rig.work(**RUN | words, **rig.trip(pattern, command))


def assert_one_message(result, cause):
    assert result.returncode == 7, result.stderr
    assert sum(cause in line for line in told(result)) == 1, result.stderr


def copy_out(rig):
    rig.run(["cp", "-rH", "disk/mpitrace-latest", "copy"])
    return rig.folder / "copy"


@pytest.mark.parametrize("moment", MOMENTS)
def test_a_full_disk(small, moment):
    result = harm(small, moment, FILL)
    assert_one_message(result, "No space left on device")
    assert not (small.latest / "traces.otf2").exists()
    if moment == "start":
        assert "only a part of the journal could be kept" in result.stderr
        return
    assert "the journal is kept" in result.stderr
    again = small.tool("recover", "disk", check=False)
    assert again.returncode == 1 and again.stderr.count("No space left on device") == 1
    small.run(["rm", "disk/filler"])
    small.tool("recover", "disk")
    assert small.check_sends(folder=copy_out(small))[0].pairs


@pytest.mark.tools
def test_a_disk_that_is_full_only_for_a_while(small):
    small.run(["sh", "-c", FILL], check=False)
    result = small.work(**RUN, **small.trip("open */0.probe*", "rm disk/filler"))
    assert_one_message(result, "No space left on device")
    assert small.check_sends(folder=copy_out(small))[0].pairs


@pytest.mark.tools
def test_a_full_disk_and_then_a_kill(small):
    """The first flush finds the disk full, and the rest of the run is a flight recorder's."""
    harm(small, "mid-run", FILL, ending=KILLED, flush_step=2000, steps=6000)
    small.run(["rm", "disk/filler"])
    # The keeper learns it from a write or from measuring, whichever comes first.
    assert re.search("No space left on device|only enough room left", small.tool("recover", "disk").stderr)
    found, summary = small.check_sends(folder=copy_out(small))
    assert found.pairs and summary["dropped"]


@pytest.mark.tools
def test_a_disk_that_fills_under_large_event_files(small):
    small.run(["mount", "-o", "remount,size=64M", "disk"])
    result = harm(small, "finishing", f"{FILL}; truncate -s -5M disk/filler", ranks=1, steps=120000,
                  TRACE_MAX_SIZE="64M")
    assert_one_message(result, "No space left on device")
    assert not (small.latest / "traces.otf2").exists() and "the journal is kept" in result.stderr


@pytest.mark.tools
@pytest.mark.parametrize("budget, cause", [("", "disk budget"), ("1G", "only enough room left to finish")])
def test_the_tracer_leaves_room_to_finish(small, budget, cause):
    small.run(["mount", "-o", "remount,size=3M", "disk"])
    assert_one_message(small.work(**RUN | {"steps": 20000, "alone": 200}, TRACE_MAX_SIZE=budget), cause)
    assert small.check_sends(folder=copy_out(small))[1]["dropped"]


@pytest.mark.parametrize("moment", ["mid-run", "finishing"])
@pytest.mark.tools
def test_a_folder_that_turns_read_only(small, moment):
    assert_one_message(harm(small, moment, PROTECT), "Read-only file system")
    assert not (small.latest / "traces.otf2").exists()
    small.run(["sh", "-c", "while [ ! -w disk ]; do umount disk; done"])
    small.tool("recover", "disk")
    assert len(small.check_sends(folder=copy_out(small))[0].pairs) == 6000


@pytest.mark.tools
def test_a_folder_that_no_rank_can_write(small):
    small.run(PROTECT.split())
    result = small.work(**RUN)
    assert_one_message(result, "Read-only file system")
    assert len(told(result)) == 1


@pytest.mark.parametrize("moment", ["before", "mid-run"])
def test_a_folder_that_one_rank_cannot_write(small, moment):
    trip = small.trip("open /proc/self/timens_offsets", PROTECT) if moment == "before" else small.at_step(1000, PROTECT)
    first, second = small.command(1, **RUN), small.command(1, **RUN, **trip)
    result = small.run([*first, ":", *second[1:3], "unshare", "-m", *second[3:]], check=False)
    assert_one_message(result, "Read-only file system")
    if moment == "mid-run":
        small.tool("recover", "disk")
        assert len(small.check_sends(folder=copy_out(small))[0].pairs) == 6000
        return
    copy = copy_out(small)
    assert {rank for rank, *_ in small.archive(copy).calls} == {0}
    assert {row["name"]: row["calls"] for row in small.report("summary", copy)["functions"]}["MPI_Send"] == 6000


@pytest.mark.parametrize("moment", MOMENTS)
def test_a_folder_that_is_deleted(rig, moment):
    result = harm(rig, moment, DELETE)
    assert_one_message(result, "No such file" if moment == "finishing" else "was deleted")
    rig.tool("recover", "disk")
    assert rig.check_sends(folder=rig.folder / "disk" / "mpitrace-latest")[0].pairs


@pytest.mark.tools
def test_a_file_size_limit_from_the_start(rig):
    # MPI's own files in shared memory need a few megabytes.
    command = rig.command(1, **RUN | {"steps": 60000})
    assert_one_message(rig.run([*command[:3], "prlimit", "--fsize=5000000", *command[3:]], check=False), "ulimit -f")
    assert rig.report("summary", "disk")["dropped"] and (rig.folder / "disk/mpitrace-latest/traces.otf2").exists()


@pytest.mark.parametrize("moment", ["mid-run", "finishing"])
@pytest.mark.tools
def test_a_file_size_limit_that_comes_later(rig, moment):
    assert_one_message(harm(rig, moment, "prlimit -p $PPID --fsize=30000"), "too large")
    folder = rig.folder / "disk" / "mpitrace-latest"
    assert not (folder / "traces.otf2").exists()
    rig.tool("recover", "disk")
    assert rig.check_sends(folder=folder)[0].pairs


@pytest.mark.tools
def test_a_quota_that_runs_out_while_finishing_is_named(rig):
    assert_one_message(rig.work(code=7, LD_PRELOAD=rig.tripwire, TRIP_OVER_QUOTA="*/1.evt"), "Disk quota exceeded")
    assert not (rig.latest / "traces.otf2").exists()
    rig.tool("recover")
    rig.check_sends()
