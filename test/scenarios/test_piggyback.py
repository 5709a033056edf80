"""TRACE_PIGGYBACK."""
import re

import pytest

from harness import SANITIZERS, SOURCE, line_of
from selecting import built

# The answers that are right, and those that are unknown.
SOUND = {"reversed": (40, 0), "arrays": (40, 0), "tags": (6, 0), "persistent": (6, 0), "matched": (3, 0),
         "cancelled": (2, 1), "sendrecv": (2, 1), "failing": (2, 0), "probed": (1, 0), "late": (2, 0)}


@pytest.fixture
def senders(job):
    def check(expected, **settings):
        result = job.mpirun(3, built("selecting/senders.c"), *expected, TRACE_PIGGYBACK="yes", **settings)
        assert result.stdout.splitlines() == [f"{name} {right} 0 {unknown}" for name, (right, unknown) in expected.items()]
        return result.stderr
    return check


def test_every_kind_of_receive_knows_its_sender(job, senders):
    senders(SOUND)
    assert len(job.archive().pairs) > 100


def test_one_thread_under_thread_multiple_and_ranks_that_are_not_traced(senders):
    senders(SOUND, MULTIPLE=1, TRACE_RANKS=0)


def test_a_standalone_sender_is_unknown(senders):
    senders({name: (0, sum(counts)) for name, counts in SOUND.items()}, TRACE_STANDALONE="yes")


def test_a_rank_whose_threads_send_is_unknown_but_others_are_not(senders):
    assert senders({"threads": (3, 80), "tags": (3, 3)}, MULTIPLE=1).count("a second thread") == 1


def test_what_cannot_be_followed_is_unknown_and_reported(senders):
    errors = senders({"unwrapped": (0, 3), "tags": (3, 3), "freed": (0, 1), "reversed": (0, 40)})
    assert "rank 2 came without a label" in errors and "a pending receive was freed" in errors


@pytest.mark.skipif(bool(SANITIZERS), reason="the sanitizer holds on to freed memory")
def test_memory_is_bounded_when_nobody_asks(senders):
    growth = re.findall(r"grew by (\d+) KiB", senders({"flood": (0, 0)}, MAX_TRACE_RANK=0))
    assert len(growth) == 2 and max(map(int, growth)) < 2500


def test_the_example_names_the_senders_line(job):
    source = SOURCE / "examples/piggyback.c"
    program = job.compile(source)
    assert sorted(job.mpirun(3, program, TRACE_PIGGYBACK="yes").stdout.splitlines()) == [
        f"rank {rank} attached {100 + rank} at {source}:{line_of(source, 'MPI_Send')}" for rank in (1, 2)]
    assert job.mpirun(2, program).stdout == "unknown sender\n"
