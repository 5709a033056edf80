"""Which cause of death the journals prove, and the file that keeps it, on generated journals."""
import json
import re
import shutil

import pytest

import journals
from journals import ALLREDUCE, ANY, BARRIER, BCAST, COLLECTIVE, IRECV, ISEND, NOBODY, RECV, SEND, Rank, part

pytestmark = pytest.mark.tools


def sized(kind, peer, tag, post, size):
    return part(kind, peer, tag, post)[:20] + size.to_bytes(4, "little")


def sent(peer, *messages):
    """Each is a tag and a size."""
    rank = Rank()
    for post, (tag, size) in enumerate(messages, 1):
        rank.made("MPI_Send", sized(SEND, peer, tag, post, size))
    return rank


def receives(peer, tag, room=-1, rank=None):
    return (rank or Rank()).inside("MPI_Recv", sized(RECV, peer, tag, 50, room + 1))


def meets(function, operation, root=NOBODY):
    return Rank().inside(function, part(COLLECTIVE, root, operation, 1))


def posted(*tags):
    rank = Rank()
    for post, tag in enumerate(tags, 1):
        rank.made("MPI_Irecv", part(IRECV, 1, tag, post))
    return rank


UNKNOWN = (None, "unknown", "the journal does not show")
CASES = {
    "the message fits": ([receives(1, 7, 80), sent(0, (7, 80))], *UNKNOWN),
    "it is one byte too large": ([receives(1, 7, 80), sent(0, (7, 81))], 0, "truncate",
                                 "81 bytes from rank 1 at app.c:10 met a buffer of 80"),
    "the buffer is empty": ([receives(1, 7, 0), sent(0, (7, 4))], 0, "truncate", "met a buffer of 0"),
    "the buffer's size is not recorded": ([receives(1, 7), sent(0, (7, 800))], *UNKNOWN),
    "only a later message is too large": ([receives(1, 7, 80), sent(0, (7, 8), (7, 800))], *UNKNOWN),
    "the large one was received before": (
        [receives(1, 7, 80, Rank().made("MPI_Recv", part(RECV, 1, 7, 1))), sent(0, (7, 800), (7, 8))], *UNKNOWN),
    "an earlier receive takes the large one": ([receives(1, 7, 80, posted(7)), sent(0, (7, 800), (7, 8))], *UNKNOWN),
    "an earlier receive takes the small one": (
        [receives(1, 7, 80, posted(7)), sent(0, (7, 8), (7, 900))], 0, "truncate", "900 bytes"),
    "any tag takes the oldest": ([receives(1, ANY, 80), sent(0, (9, 8), (7, 800))], *UNKNOWN),
    "any source may take one that fits": ([receives(ANY, 7, 80), sent(0, (7, 800)), sent(0, (7, 8))], *UNKNOWN),
    "the sender is still in its call": (
        [receives(1, 7, 80), Rank().inside("MPI_Ssend", sized(SEND, 0, 7, 1, 801))], 0, "truncate",
        "800 bytes from rank 1 at app.c:11"),
    "the call hangs on another request": (
        [posted(7, 8).inside("MPI_Waitall", sized(IRECV, 1, 7, 1, 81), sized(IRECV, 1, 8, 2, 81)), sent(0, (7, 800))], *UNKNOWN),
    "a send has any tag": ([Rank().inside("MPI_Isend", part(ISEND, 1, ANY, 1)), Rank()], 0, "bad_argument", "with tag -1"),
    "tags differ": ([receives(1, 8), receives(0, 0, rank=sent(0, (7, 8), (7, 8)))], 0, "tag",
                    "rank 1's message with tag 7 from app.c:10 lies unreceived, and 1 more; the job hung for at least 60.0 s"),
    "the other tag has its receive": (
        [receives(1, 8, rank=posted(7)), receives(0, 0, rank=sent(0, (7, 8)))], None, "deadlock", "of ranks 0-1"),
    "the sender may yet send the right tag": ([receives(1, 8), sent(0, (7, 8))], *UNKNOWN),
    "one of three collectives differs": (
        [meets("MPI_Allreduce", ALLREDUCE), meets("MPI_Allreduce", ALLREDUCE), meets("MPI_Barrier", BARRIER)], 2, "mismatch",
        "rank 2 is in MPI_Barrier at app.c:17 where ranks 0-1 are in MPI_Allreduce at app.c:20"),
    "a member has left the other collective": (
        [meets("MPI_Barrier", BARRIER), Rank().made("MPI_Bcast", part(COLLECTIVE, 1, BCAST, 1))], None, "mismatch",
        "where rank 1 called MPI_Bcast at app.c:18"),
    "roots differ": ([meets("MPI_Bcast", BCAST, 1), meets("MPI_Bcast", BCAST, 0)], None, "mismatch",
                     "rank 0 is in MPI_Bcast at app.c:18 with root 1 where rank 1 is in MPI_Bcast at app.c:18 with root 0"),
    "a slow rank is no culprit": ([meets("MPI_Barrier", BARRIER), Rank()], None, "unknown",
                                  "for up to 60.0 s, others had been waiting for rank 1, outside MPI"),
    "tags differ, and another thread might have sent": (
        [receives(1, 8, rank=Rank(threaded=True)), receives(0, 0, rank=sent(0, (7, 8)))], 0, "tag", "waits for tag 8"),
    "a deadlock is only possible": ([receives(1, 8, rank=Rank(threaded=True)), receives(0, 0)], None, "unknown",
                                    "for up to 60.0 s, ranks 0-1 had been waiting for each other"),
}


@pytest.mark.parametrize("case", CASES)
def test_the_ending(job, case):
    ranks, rank, kind, words = CASES[case]
    ending = job.report("status", journals.write(job.folder, ranks))["ending"]
    assert (ending["rank"], ending["kind"]) == (rank, kind) and words in ending["text"]


def test_a_mismatch_is_a_verdict_however_brief(job):
    status = job.report("status", journals.write(job.folder, CASES["one of three collectives differs"][0], lasted_ns=0))
    assert (status["ending"]["kind"], status["deadlock"], status["possible_deadlock"]) == ("mismatch", [0, 1, 2], [])


def test_a_call_that_never_returned_counts_as_time_in_mpi(job):
    folder = journals.write(job.folder / "run", [receives(1, 0), receives(0, 0)])
    job.tool("recover", folder)
    summary = job.report("summary", folder)
    assert (summary["calls"], summary["unfinished"], summary["mpi_s"]) == (0, 2, pytest.approx(120))
    assert [(row["name"], row["seconds"]) for row in summary["functions"]] == [("MPI_Recv", pytest.approx(120))]


def test_a_call_that_never_returned_is_left_out_of_the_time_per_call(job):
    folder = journals.write(job.folder / "run", [receives(1, 0, rank=Rank().made("MPI_Recv", part(RECV, 1, 7, 1))), sent(0, (7, 0))])
    job.tool("recover", folder)
    assert re.search(r"MPI_Recv +1 +0 B +60.0 s +100.0% +5(.00)? ns", job.tool("summary", folder).stdout)


def test_only_an_unfinished_send_has_a_size_in_the_archive(job):
    folder = journals.write(job.folder / "run", CASES["the sender is still in its call"][0])
    job.tool("recover", folder)
    assert re.findall(r'"bytes" <\d+>; UINT64; (\d+)', job.run(["otf2-print", folder / "traces.otf2"]).stdout) == ["800"]


def test_a_second_recover_keeps_the_fuller_findings(job):
    ranks = CASES["it is one byte too large"][0]
    full, poor = journals.write(job.folder / "full", ranks), journals.write(job.folder / "poor", [ranks[0], None])
    again = shutil.copytree(full, job.folder / "again")
    job.tool("recover", full)
    shutil.copy(full / "status.json", poor)
    assert job.report("status", poor)["ending"]["kind"] == "truncate"
    job.tool("recover", poor)
    assert (poor / "status.json").read_text() == (full / "status.json").read_text()
    findings = json.loads((full / "status.json").read_text())
    (again / "status.json").write_text(json.dumps(findings | {"evidence": [1, 0, 0, 0]}))
    job.tool("recover", again)
    assert json.loads((again / "status.json").read_text()) == findings


@pytest.mark.parametrize("change, complaint", [
    (lambda text: text[:len(text) // 2], "is damaged"), (lambda text: text.replace('"kind"', '"sort"'), "is damaged"),
    (lambda text: text.replace('"version": 1', '"version": 2'), "is from a later version")])
def test_findings_that_cannot_be_used_are_reported_and_cost_nothing_else(job, change, complaint):
    folder = journals.write(job.folder / "run", [receives(1, 0), receives(0, 0)])
    job.tool("recover", folder)
    (folder / "status.json").write_text(change((folder / "status.json").read_text()))
    for command in "status", "summary":
        result = job.tool(command, folder, "--json")
        assert complaint in result.stderr and json.loads(result.stdout)["ending"] is None


def test_stored_texts_cannot_steer_a_terminal(job):
    folder = journals.write(job.folder / "run", [receives(1, 0), receives(0, 0)])
    job.tool("recover", folder)
    (folder / "status.json").write_text((folder / "status.json").read_text().replace("rank", "\\u001b[1m").replace('"\\u001b[1m', '"rank'))
    for command in "status", "summary":
        text = job.tool(command, folder).stdout
        assert "a deadlock of \\x1b[1ms 0-1" in text and "\x1b" not in text
