"""The analysis of real runs. Waits are compared with the times that the program itself measured."""
import collections
from pathlib import Path

import pytest

import harness

MELT = Path("/usr/share/lammps/examples/melt/in.melt")
KINDS = {
    "late_sender": ["probe", "mprobe", "iprobe", "sendrecv", "test", "sleeping_test", "waitall", "chain_1", "chain_3"],
    "late_receiver": ["large", "issend", "chain_2"],
    "barrier": ["barrier"], "all_to_all": ["allgather", "iallreduce"], "late_root": ["bcast"],
    "early_root": ["reduce"], "scan": ["scan"],
}
Stamp = collections.namedtuple("Stamp", "seconds rank line")


def waits_at(report, line):
    return [wait for wait in report["waits"] if wait["site"]["line"] == line]


def check_wait(report, kind, waiters, cause):
    assert waiters
    for waiter in waiters:
        found = [(wait["kind"], wait["cause"]["line"], wait["cause_rank"], rank["seconds"])
                 for wait in waits_at(report, waiter.line) for rank in wait["ranks"] if rank["rank"] == waiter.rank]
        assert found == [(kind, cause.line, cause.rank, pytest.approx(cause.seconds - waiter.seconds, rel=0.1))]


def run_planted(job, *arguments):
    stamps = collections.defaultdict(list)
    for row in job.mpirun(4, job.compile("planted.c"), *arguments).stdout.splitlines():
        name, role, rank, line, seconds = row.split()
        stamps[name, role].append(Stamp(float(seconds), int(rank), int(line)))
    # On a busy machine a short sleep can take long.
    return stamps, job.report("waits", "--poll-gap", "150ms")


def test_one_sided_waits(job):
    stamps, report = run_planted(job, "one-sided")
    for name in "fence", "post", "complete", "lock":
        check_wait(report, "one_sided", stamps[name, "waits"], max(stamps[name, "causes"]))


def test_every_other_kind_of_wait_and_a_chain_over_four_ranks(job):
    stamps, report = run_planted(job)
    for kind, names in KINDS.items():
        for name in names:
            check_wait(report, kind, stamps[name, "waits"], max(stamps[name, "causes"]))
    assert waits_at(report, stamps["eager", "waits"][0].line) == []

    [last] = waits_at(report, stamps["chain_3", "waits"][0].line)
    assert [(link["rank"], link["kind"], link["site"]["line"]) for link in last["chain"]] == [
        (2, "late_receiver", stamps["chain_2", "waits"][0].line), (1, "late_sender", stamps["chain_1", "waits"][0].line)]
    start = 0, harness.line_of("planted.c", "the chain's start"), stamps["chain_1", "causes"][0].line
    longest_code = next(stretch for stretch in report["critical_path"]["stretches"] if stretch["in"] == "code")
    for stretch in last["origin"], longest_code:
        assert (stretch["rank"], stretch["from"]["line"], stretch["to"]["line"]) == start


@pytest.mark.tools
def test_lammps_melt_has_its_known_matrix(job):
    if not MELT.exists() or not harness.OPEN_MPI:
        pytest.skip("only for Debian's LAMMPS, which is built for Open MPI")
    job.mpirun(4, "lmp", "-in", MELT, "-log", "none", preload=True)
    matrix = job.report("messages")["matrix"]
    assert [edge["messages"] for edge in matrix] == [1056] * 8
    assert matrix[0] == {"from": 0, "to": 1, "messages": 1056, "bytes": 18_868_124}
