"""How real jobs die, from status before and after recover, and from summary."""
import os
import re
import shutil
import signal
import time
from contextlib import contextmanager
from pathlib import Path

import pytest

import harness
import journals
from faults import await_keepers, keepers
from hanging import Hang


@pytest.fixture(scope="module")
def program(tmp_path_factory):
    return harness.Job(tmp_path_factory.mktemp("endings")).compile("endings.c")


def line(mark):
    return harness.line_of("endings.c", f"/* {mark} */")


def at(mark):
    return f"at endings.c:{line(mark)}"


def need_wait_status():
    if [int(number) for number in re.findall(r"\d+", os.uname().release)[:2]] < [6, 15]:
        pytest.skip("before Linux 6.15, the keeper may not learn how a rank ended")


@contextmanager
def held(*pids):
    for pid in pids:
        os.kill(pid, signal.SIGSTOP)
    try:
        yield
    finally:
        for pid in pids:
            os.kill(pid, signal.SIGCONT)


def parent_of(pid):
    return int(Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[1])


def lasting_ending(job, folder):
    """The ending, which must be the same everywhere, and come first."""
    before = job.report("status", folder)
    ending = before["ending"]
    assert ending["text"] in job.tool("recover", folder).stderr
    after = job.report("status", folder)
    assert (after["ending"], after["verdict"], after["rows"]) == (ending, before["verdict"], before["rows"])
    assert job.report("summary", folder)["ending"] == ending
    for command in "status", "summary":
        assert job.tool(command, folder).stdout.split("\n\n")[1] == f"How it ended: {ending['text']}."
    return ending


def check_unreceived(job, folder, expected):
    text = " ".join(job.tool("summary", folder).stdout.split())
    assert ("they were never received" in text) == expected and "outside the trace" not in text


@pytest.mark.parametrize("how, kind, mark, words", [
    ("rank", "bad_argument", "bad rank", f"died in MPI_Send {at('bad rank')}, with destination 7 of 3 ranks"),
    ("root", "bad_argument", "bad root", f"died in MPI_Bcast {at('bad root')}, with root 5 of 3 ranks"),
    ("count", "bad_argument", "bad count", f"died in MPI_Send {at('bad count')}, with count -4"),
    ("truncate", "truncate", "receive",
     f"died in MPI_Recv {at('receive')}: 800 bytes from rank 0 {at('send')} met a buffer of 80"),
    ("truncate_later", "truncate", "wait",
     f"died in MPI_Wait {at('wait')}: 800 bytes from rank 0 {at('send')} met a buffer of 80"),
    ("abort", "abort", "abort", f"called MPI_Abort with code 42 {at('abort')}"),
    ("exit", "exit", "allreduce",
     f"exited without calling MPI_Finalize, outside MPI, after MPI_Allreduce {at('allreduce')}, with exit code 3"),
    ("crash", "crash", "allreduce",
     f"ended first, outside MPI, after MPI_Allreduce {at('allreduce')}, by signal 11 (Segmentation fault)"),
])
def test_the_rank_that_ended_the_job_is_named(job, program, how, kind, mark, words):
    if how in ("exit", "crash"):
        need_wait_status()
    with Hang(job, program, how, TRACE_ALL_EVENTS="yes") as run:
        run.process.wait()
    ending = lasting_ending(job, run.folder)
    assert (ending["rank"], ending["kind"], ending["site"]["line"]) == (1, kind, line(mark))
    assert ending["text"] == f"rank 1 {words}"
    # The sender may have been killed before its call returned, and then there is no message.
    still_sending = "send to rank 1" in job.tool("status", run.folder).stdout
    check_unreceived(job, run.folder, kind == "truncate" and not still_sending)


@pytest.mark.parametrize("how, mark, words", [
    ("mismatch", "barrier", f"rank 1 is in MPI_Barrier {at('barrier')} where ranks 0,2 are in MPI_Allreduce {at('allreduce')}"),
    ("tag", "receive", f"rank 1 waits for tag 8 in MPI_Recv {at('receive')}, while rank 0's message with tag 7 "
                       f"from endings.c:{line('send')} lies unreceived"),
])
def test_the_mistake_behind_a_hang_is_named(job, program, how, mark, words):
    with Hang(job, program, how, TRACE_ALL_EVENTS="yes") as hang:
        status = hang.until(lambda: (found := hang.settled())["deadlock"] and found)
        assert status["ending"] is None and words in status["verdict"][0]
    ending = lasting_ending(job, hang.folder)
    assert (ending["rank"], ending["kind"], ending["site"]["line"]) == (1, how, line(mark))
    assert ending["text"].startswith(words)
    check_unreceived(job, hang.folder, how == "tag")
    lasted = [rank["seconds"] for rank in status["ranks"]]
    hung = [row["seconds"] for row in job.report("summary", hang.folder)["functions"] if row["name"] != "MPI_Init"]
    assert sum(hung) >= sum(lasted) > 1.2


@pytest.mark.skipif(not harness.OPEN_MPI, reason="MPICH has all ranks killed at once")
def test_the_call_in_which_mpi_gave_up_is_named(job, program):
    need_wait_status()
    job.mpirun(3, program, "type", check=False, TRACE_ALL_EVENTS="yes")
    await_keepers(job.folder)
    status = job.report("status")
    assert (status["ending"]["rank"], status["ending"]["site"]["line"], status["verdict"]) == (1, line("bad type"), [])


def test_a_suspended_job_is_not_dead_and_a_dead_rank_cannot_go_on(job, program):
    with Hang(job, program, "slow", TRACE_ALL_EVENTS="yes") as hang:
        pids = [rank["pid"] for rank in hang.settled()["ranks"]]
        assert "rank 1, which can still go on" in hang.text()
        with held(*pids):
            status = hang.until(lambda: (found := hang.status())["suspended"] and found)
            assert (status["job"], status["ending"]) == ("running", None) and "3 ranks: suspended" in hang.text()
        # The launcher would end the others at once.
        with held(parent_of(pids[1])):
            os.kill(pids[1], signal.SIGKILL)
            status = hang.until(lambda: (found := hang.status())["ending"] and found)
            assert (status["job"], status["stuck"], status["ending"]["rank"]) == ("running", [0, 2], 1)
            assert "can still go on" not in hang.text()
    assert lasting_ending(job, hang.folder)["text"] == (
        f"rank 1 ended first, outside MPI, after MPI_Allreduce {at('allreduce')}, by signal 9 (Killed)")


def copy_of_running_job(job, program):
    with Hang(job, program, "slow", TRACE_ALL_EVENTS="yes") as hang:
        hang.settled()
        with held(*keepers(job.folder)):
            return shutil.copytree(hang.folder, job.folder / "copy")


@pytest.mark.tools
def test_one_slow_save_does_not_show_that_a_job_lives(job, program):
    folder = copy_of_running_job(job, program)
    state = journals.State(folder)
    state.move_away(0)
    recovery = job.start([harness.BIN / "mpitrace", "recover", folder])
    time.sleep(1)
    state.change_root(journals.HEARTBEAT_AT, 3 * journals.SECOND)
    said = recovery.communicate()[1]
    assert recovery.returncode == 0 and (folder / "traces.otf2").exists(), said


def test_a_job_that_is_not_heard_from_is_neither_running_nor_dead(job, program):
    folder = copy_of_running_job(job, program)
    journals.State(folder).move_away(60 * journals.SECOND)
    status, text = job.report("status", folder), job.tool("status", folder).stdout
    assert (status["job"], status["ending"]["rank"], status["ending"]["kind"]) == ("silent", None, "unknown")
    assert "3 ranks: silent for" in text and "last seen: MPI_Allreduce" in text and "can still go on" not in text
    assert status["notes"] == ["the end of ranks 0-2 was not seen; shown is what was last saved"]
