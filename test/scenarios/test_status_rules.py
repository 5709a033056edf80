"""The rules and the layout of mpitrace status, on generated journals."""
import os

import pytest

import journals
from journals import (ALLREDUCE, ANY, BARRIER, BCAST, COLLECTIVE, IRECV, ISEND, NOBODY, RECV, RECV_DONE, REDUCE, SEND,
                      Rank, part)

pytestmark = pytest.mark.tools


def receives(peer, tag=0, rank=None):
    return (rank or Rank()).inside("MPI_Recv", part(RECV, peer, tag, 50))


def sends(peer, tag=0, rank=None):
    return (rank or Rank()).inside("MPI_Send", part(SEND, peer, tag, 50))


def sent(peer, *tags):
    rank = Rank()
    for post, tag in enumerate(tags, 1):
        rank.made("MPI_Send", part(SEND, peer, tag, post))
    return rank


def waits(function, *requests):
    """Posts the requests, each (kind, peer, tag), and waits for them."""
    rank, parts = Rank(), [part(*request, post) for post, request in enumerate(requests, 1)]
    for request, posted in zip(requests, parts):
        rank.made("MPI_Isend" if request[0] == ISEND else "MPI_Irecv", posted)
    return rank.inside(function, *parts)


def meets(function, operation, root=NOBODY, count=1, rank=None):
    return (rank or Rank()).inside(function, part(COLLECTIVE, root, operation, count))


def passed(function, operation, root):
    return Rank().made(function, part(COLLECTIVE, root, operation, 1))


# The ranks, those in a deadlock, those in a possible one, and whom rank 0 waits for.
CASES = {
    "a rank waits for itself": ([receives(0)], [0], [], [0]),
    "tags differ": ([receives(1, 1), receives(0, 0, sent(0, 2))], [0, 1], [], [1]),
    "a message is under way": ([receives(1), receives(0, 0, sent(0, 0))], [], [], []),
    "both ends are in their calls": ([receives(1), sends(0)], [], [], []),
    "the message was received before": (
        [receives(1, 0, Rank().made("MPI_Recv", part(RECV, 1, 0, 1))), receives(0, 0, sent(0, 0))], [0, 1], [], [1]),
    "an earlier receive takes the message": (
        [receives(1, 0, Rank().made("MPI_Irecv", part(IRECV, 1, 0, 1))), receives(0, 0, sent(0, 0))], [0, 1], [], [1]),
    "an earlier wildcard took another message": (
        [receives(1, 0, Rank().made("MPI_Irecv", part(IRECV, ANY, 0, 1)).made("MPI_Waitall", part(RECV_DONE, 2, 0, 1))),
         receives(0, 0, sent(0, 0)), sent(0, 0)], [], [], []),
    "an earlier wildcard may take the message": (
        [receives(1, 0, Rank().made("MPI_Irecv", part(IRECV, ANY, 0, 1))), receives(0, 0, sent(0, 0))], [], [0, 1], [1]),
    "nobody is left to serve a wildcard": ([receives(ANY), receives(0), Rank().made("MPI_Finalize")], [0, 1, 2], [], [1]),
    "a wildcard has a message": ([receives(ANY, ANY), receives(0), receives(0, 0, sent(0, 4))], [], [], []),
    "a rank without a journal could serve a wildcard": ([receives(ANY), receives(0), None], [], [], [1, 2]),
    "a wildcard waits behind a deadlock": ([receives(ANY), receives(2), receives(1)], [1, 2], [], [1, 2]),
    "one request of all is never served": (
        [waits("MPI_Waitall", (IRECV, 1, 0), (IRECV, 2, 0)), receives(0), Rank()], [0, 1], [], [1, 2]),
    "one request of any could be served": (
        [waits("MPI_Waitany", (IRECV, 1, 0), (IRECV, 2, 0)), receives(0), Rank()], [], [], [1, 2]),
    "no request of any can be served": (
        [waits("MPI_Waitany", (IRECV, 1, 0), (IRECV, 2, 0)), receives(0), receives(1)], [0, 1, 2], [], [1, 2]),
    "a request of any has no peer": ([waits("MPI_Waitany", (IRECV, 1, 0), (IRECV, NOBODY, 0)), receives(0)], [], [], [1]),
    "a send may have been buffered": (
        [waits("MPI_Waitall", (ISEND, 1, 5), (IRECV, 2, 0)), receives(0), Rank()], [], [], [1, 2]),
    "a send or a long transfer holds it up": (
        [waits("MPI_Waitall", (ISEND, 1, 5), (IRECV, 1, 0)), receives(0, 0, sent(0, 0))], [], [0, 1], [1]),
    "only the second send lacks its receive": (
        [waits("MPI_Waitany", (ISEND, 1, 5), (ISEND, 1, 5)),
         receives(0, 0, Rank().made("MPI_Irecv", part(IRECV, 0, 5, 1)))], [], [], [1]),
    "unseen threads may end it": ([receives(1, 0, Rank(threaded=True)), receives(0)], [], [0, 1], [1]),
    "a member has passed a reduction": (
        [meets("MPI_Reduce", REDUCE, 0), receives(0, 0, passed("MPI_Reduce", REDUCE, 0)), Rank()], [], [], [2]),
    "a broadcast needs only its root": ([meets("MPI_Bcast", BCAST, 2), receives(0), Rank()], [], [], [1, 2]),
    "the root of a broadcast waits for a member": ([meets("MPI_Bcast", BCAST, 1), receives(0), Rank()], [0, 1], [], [1, 2]),
    "collectives differ": ([meets("MPI_Barrier", BARRIER), meets("MPI_Allreduce", ALLREDUCE)], [0, 1], [], [1]),
    "all are in the collective": ([meets("MPI_Barrier", BARRIER), meets("MPI_Barrier", BARRIER)], [], [], []),
}


@pytest.mark.parametrize("case", CASES)
def test_the_verdict(job, case):
    ranks, *expected = CASES[case]
    status = job.report("status", journals.write(job.folder, ranks))
    assert [status["deadlock"], status["possible_deadlock"], status["ranks"][0]["waits_for"]] == expected


def test_sends_that_may_have_just_begun_prove_nothing(job):
    status = job.report("status", journals.write(job.folder, [sends(1), sends(0)], lasted_ns=0))
    assert (status["deadlock"], status["possible_deadlock"]) == ([], [0, 1])
    assert "Not proven: the calls may have been brief" in job.tool("status", job.folder).stdout


def test_a_large_journal_is_not_read_and_that_is_said(job):
    for name, lasted_ns in ("brief", 0), ("long", 60 * journals.SECOND):
        folder = journals.write(job.folder / name, [receives(1), receives(0)], lasted_ns)
        os.truncate(folder / "journal/1.spool", 50 << 30)
    assert "neither can all messages of rank 1." in job.tool("status", "brief").stdout
    status = job.report("status", "long")
    assert (status["deadlock"], status["possible_deadlock"]) == ([], [0, 1])
    assert status["notes"] == ["the messages of rank 1 cannot be counted: their journals are larger than --max-read"]


def rows(job, ranks, *options):
    text = job.tool("status", journals.write(job.folder, ranks), *options).stdout
    return [" ".join(line.split()) for line in text.splitlines()]


def test_a_thousand_ranks_in_a_ring_are_one_row(job):
    lines = rows(job, [receives((rank + 1) % 1000) for rank in range(1000)])
    assert lines[5:8] == ["0-999 MPI_Recv app.c:12 60.0 s receive from rank+1, tag 0, MPI_COMM_WORLD", "",
                          "Deadlock of ranks 0-999:"]
    assert len(lines) < 17
    assert job.report("status", job.folder, "--ranks", "7")["cycles"] == [list(range(1000))]


def test_a_slow_rank_stands_out_from_a_thousand(job):
    lines = rows(job, [meets("MPI_Allreduce", ALLREDUCE) if rank != 617 else sent(0, 1) for rank in range(1000)])
    assert lines[5:10] == ["0-616,618-999 MPI_Allreduce app.c:20 60.0 s rank 617 not arrived, MPI_COMM_WORLD",
                          "617 outside MPI after MPI_Send app.c:10 60.0 s", "", "No deadlock was found.",
                          "The waiting led to rank 617."]


def test_a_thousand_ranks_that_all_differ_fit_a_screen(job):
    lines = rows(job, [receives(rank ^ 1, rank) for rank in range(1000)])
    assert lines[5] == "0-999 MPI_Recv app.c:12 60.0 s varies; for rank 0: receive from rank 1, tag 0, MPI_COMM_WORLD"
    assert "... and 498 more such cycles" in lines and len(lines) < 17
    assert job.tool("status", job.folder, "--all", "--ranks", "10-49").stdout.count("receive from") == 40
