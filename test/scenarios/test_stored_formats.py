"""Today's tools open what each version wrote: runs of programs/every_slot.c, and of hangs.c's ring."""
import shutil

import pytest

from harness import TESTS

pytestmark = pytest.mark.tools


def copy_of(job, name, version=1):
    return shutil.copytree(TESTS / f"data/version{version}" / name, job.folder / name)


def assert_whole(job, folder):
    """Each of two ranks recorded 71 calls, and nine steps with two messages each."""
    functions = {row["name"]: (row["calls"], row["bytes"]) for row in job.report("summary", folder)["functions"]}
    traced = [call for call in job.archive(folder).calls if call[1] != "step"]
    assert sum(calls for calls, _ in functions.values()) == len(traced) == 142
    assert (functions["MPI_Isend"], functions["MPI_Put"]) == ((18, 18 * 16), (2, 8))
    assert sorted((row["from"], row["to"], row["messages"], row["bytes"])
                  for row in job.report("messages", folder)["matrix"]) == [(0, 1, 18, 180), (1, 0, 18, 180)]
    assert len(job.report("waits", folder)["ranks"]) == 2


@pytest.mark.parametrize("version", [1, 2])
def test_a_stored_journal_is_shown_and_recovered(job, version):
    folder = copy_of(job, "unfinished", version)
    assert [(rank["call"], rank["host"]) for rank in job.report("status", folder)["ranks"]] == [
        ("MPI_Finalize", "node1")] * 2
    job.tool("recover", folder)
    assert_whole(job, folder)


@pytest.mark.parametrize("name", ["deadlock", "flight_recorder"])
def test_a_stored_hang_is_named_and_recovered(job, name):
    folder = copy_of(job, name)
    status = job.report("status", folder, "--stall", "1ms")
    assert [rank["call"] for rank in status["ranks"]] == ["MPI_Recv", "MPI_Ssend", "MPI_Barrier"]
    assert status["deadlock"] == [0, 1, 2]
    job.tool("recover", folder)
    summary = job.report("summary", folder)
    assert {row["name"]: row["calls"] for row in summary["functions"]}["MPI_Send"] == 600
    assert bool(summary["dropped"]) == (name == "flight_recorder") and job.archive(folder).pairs


def test_a_stored_profile_and_archive_are_read(job):
    folder = copy_of(job, "finished")
    assert_whole(job, folder)
    assert [0, "MPI_Isend", "every_slot.c", 11] in job.archive(folder).calls
    job.tool("diff", "--threshold", "0", "--metric", "calls", folder, folder)
    job.tool("view", folder)
