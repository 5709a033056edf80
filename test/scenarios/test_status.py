"""mpitrace status on real jobs."""
import os
import shutil
import signal

import pytest

import harness
from hanging import Hang


@pytest.fixture(scope="module")
def program(tmp_path_factory):
    return harness.Job(tmp_path_factory.mktemp("hangs")).compile("hangs.c", "-pthread")


def line(mark):
    return harness.line_of("hangs.c", f"/* {mark} */")


def places(status):
    return [(rank["call"], rank["site"] and rank["site"]["line"], rank["waits_for"]) for rank in status["ranks"]]


def awaited(status):
    return [rank["waits_for"] for rank in status["ranks"]]


RING = [("MPI_Recv", line("receive"), [1]), ("MPI_Ssend", line("ring ssend"), [2]),
        ("MPI_Barrier", line("ring barrier"), [0, 1])]


def test_a_deadlock_is_named_with_its_lines_then_killed_and_recovered(job, program):
    with Hang(job, program, "ring", TRACE_BUFFER_SIZE="8K") as hang:
        status = hang.settled()
        assert (status["job"], status["deadlock"], status["cycles"]) == ("running", [0, 1, 2], [[0, 1, 2]])
        assert places(status) == RING
        assert status["ranks"][1]["requests"] == [
            {"kind": "send", "peer": 2, "tag": 8, "communicator": "MPI_COMM_WORLD", "served": False}]
        hang.until(lambda: hang.status()["ranks"][0]["seconds"] > status["ranks"][0]["seconds"])
        assert f"rank 1 in MPI_Ssend at hangs.c:{line('ring ssend')} waits for rank 2\n" in hang.text()
        assert hang.status("--stall", "1h")["deadlock"] == []
        hang.kill_ranks()
    status = hang.status()
    assert (status["job"], status["deadlock"], places(status)) == ("dead", [0, 1, 2], RING)
    assert "mpitrace recover" in hang.text()
    assert "3 calls unfinished" in job.tool("recover", hang.folder).stderr
    calls = job.archive(hang.folder).calls
    assert sum(call[1:] == ["MPI_Send", "hangs.c", line("send")] for call in calls) == 600
    assert [1, "MPI_Ssend", "hangs.c", line("ring ssend")] in calls
    assert hang.status()["job"] == "finished" and "has ended" in hang.text()


def test_the_run_folder_alone_shows_a_flight_recorders_hang_but_no_lines_of_a_rebuilt_program(job, program):
    own = shutil.copy(program, job.folder)
    with Hang(job, own, "ring", TRACE_KEEP_LAST="yes", TRACE_BUFFER_SIZE="8K") as hang:
        status = hang.settled()
        assert places(status) == RING and status["deadlock"] == [0, 1, 2]
    job.compile("hangs.c", "-pthread", "-O1")
    status = hang.status()
    assert status["deadlock"] == [0, 1, 2] and [rank["site"]["line"] for rank in status["ranks"]] == [0, 0, 0]
    assert "has been rebuilt" in " ".join(hang.text().split())


@pytest.mark.parametrize("case, deadlock, stuck, waits, words", [
    ("served", [], [], [[2], [0], []], "The waiting leads to rank 2"),
    ("wildcard", [], [], [[1, 2], [0], []], "receive from any rank, any tag"),
    ("arrived", [], [], [[2], [0], []], "rank 2 not arrived"),
    ("polls", [], [], [[1], [0], [0]], f"polling MPI_Test  hangs.c:{line('poll')}"),
    ("threads", [], [], [[1], [2], [0]], "receive from rank+1"),
    ("constructor", [0, 1, 2], [0, 1, 2], [[2], [2], [0, 1]], "rank 0 in MPI_Comm_split"),
    ("bracket", [0, 1], [0, 1], [[1], [0], []], "outside its bracket"),
    ("early_end", [0, 1], [0, 1, 2], [[1], [0], [0]], f"rank 1 in MPI_Finalize at hangs.c:{line('finalize')}"),
])
def test_the_verdict(job, program, case, deadlock, stuck, waits, words):
    with Hang(job, program, case) as hang:
        status = hang.settled()
        assert (status["deadlock"], status["stuck"], status["possible_deadlock"]) == (deadlock, stuck, [])
        assert awaited(status) == waits
        assert words in hang.text()


def test_sends_are_a_deadlock_unless_a_rank_is_merely_stopped(job, program):
    with Hang(job, program, "sends") as hang:
        status = hang.settled()
        assert (status["deadlock"], status["stuck"]) == ([0, 1], [0, 1, 2])
        os.kill(status["ranks"][1]["pid"], signal.SIGSTOP)
        try:
            status = hang.until(lambda: (found := hang.status())["ranks"][1]["stopped"] and found)
        finally:
            os.kill(status["ranks"][1]["pid"], signal.SIGCONT)
        assert status["deadlock"] == status["possible_deadlock"] == []


def test_a_busy_job_has_no_deadlock_and_finishes_undisturbed(job, program):
    with Hang(job, program, "busy", TRACE_BUFFER_SIZE="8K") as hang:
        hang.until(lambda: [rank["pid"] is not None for rank in hang.status()["ranks"]] == [True] * 3)
        for _ in range(20):
            status = hang.status("--stall", "1ms")
            assert (status["job"], status["deadlock"]) == ("running", [])
            for rank in status["ranks"]:
                if rank["call"] == "MPI_Recv":
                    assert rank["site"]["line"] == line("receive")
                    assert [request["peer"] for request in rank["requests"]] in ([], [(rank["rank"] + 1) % 3])
        (job.folder / "stop").touch()
        hang.until(lambda: hang.status()["job"] == "finished")
        assert hang.process.wait() == 0
