"""How real jobs die, from status before and after recover, and from summary."""
import pytest

import harness
from hanging import Hang


@pytest.fixture(scope="module")
def program(tmp_path_factory):
    return harness.Job(tmp_path_factory.mktemp("endings")).compile("endings.c")


def line(mark):
    return harness.line_of("endings.c", f"/* {mark} */")


def at(mark):
    return f"at endings.c:{line(mark)}"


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


@pytest.mark.parametrize("how, kind, mark, words", [
    ("rank", "bad_argument", "bad rank", f"died in MPI_Send {at('bad rank')}, with destination 7 of 3 ranks"),
    ("root", "bad_argument", "bad root", f"died in MPI_Bcast {at('bad root')}, with root 5 of 3 ranks"),
    ("truncate", "truncate", "receive",
     f"died in MPI_Recv {at('receive')}: 800 bytes from rank 0 {at('send')} met a buffer of 80"),
    ("truncate_later", "truncate", "wait",
     f"died in MPI_Wait {at('wait')}: 800 bytes from rank 0 {at('send')} met a buffer of 80"),
    ("abort", "abort", "abort", f"called MPI_Abort with code 42 {at('abort')}"),
])
def test_the_rank_that_ended_the_job_is_named(job, program, how, kind, mark, words):
    with Hang(job, program, how, TRACE_ALL_EVENTS="yes") as run:
        run.process.wait()
    ending = lasting_ending(job, run.folder)
    assert (ending["rank"], ending["kind"], ending["site"]["line"]) == (1, kind, line(mark))
    assert ending["text"] == f"rank 1 {words}"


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
