"""The analysis of real runs. Waits are compared with the times that the program itself measured."""
import collections
import csv
import io
import json
from pathlib import Path

import pytest

import archive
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
    # The stamps know nothing of preemptions, which samples would add to the waits.
    for row in job.mpirun(4, job.compile("planted.c"), *arguments, TRACE_SAMPLE_RATE=0).stdout.splitlines():
        name, role, rank, line, seconds = row.split()
        stamps[name, role].append(Stamp(float(seconds), int(rank), int(line)))
    return stamps, job.report("waits")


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


def mpi_share(rows):
    return sum(row["mpi_s"] for row in rows) / sum(row["elapsed_s"] for row in rows)


def test_work_sleep_constructors_files_and_the_end(job):
    job.mpirun(2, job.compile("shares.c", "-pthread"), TRACE_SAMPLE_RATE=0)
    report, summary = job.report("waits"), job.report("summary")
    assert waits_at(report, harness.line_of("shares.c", "between work")) == []
    [asleep] = waits_at(report, harness.line_of("shares.c", "between sleeps"))
    assert asleep["seconds"] > 0.05 and "MPI_Test" not in [row["call"] for row in report["unclassified"]]

    events = [line.split() for line in archive.otf2_print("-L", 0, job.latest / "traces.otf2") if '"MPI_Test"' in line]
    entered_ns = int(events[1][2]) - int(events[0][2])
    rows = list(csv.DictReader(io.StringIO(job.tool("export", "--csv").stdout)))
    worked = next(row for row in rows if row["name"] == "MPI_Test")
    assert float(worked["end_s"]) - float(worked["begin_s"]) > entered_ns / 1e9 + 0.01, "other tools see no work in the call"
    begins = {(row["name"], row["rank"]): float(row["begin_s"]) for row in rows}
    for call, kind in ("MPI_Comm_split", "all_to_all"), ("MPI_Finalize", "finalize"):
        assert [(wait["kind"], wait["seconds"]) for wait in report["waits"] if wait["call"] == call] == [
            (kind, pytest.approx(abs(begins[call, "1"] - begins[call, "0"]), abs=1e-8))]
    assert [wait for wait in report["waits"] if wait["kind"] == "file" and wait["call"] != "MPI_File_open"]
    assert len({row["end_s"] for row in rows if row["name"] == "MPI_Finalize"}) == 1

    slices = [event for event in json.loads(job.tool("export").stdout)["traceEvents"] if event["ph"] == "X"]
    expected = {"MPI_Bcast": 24, "MPI_Allreduce": 48, "MPI_Iallgather": 80, "MPI_File_iwrite_at": 32,
                "MPI_File_write_at_all": 6 * 8192}
    for row in summary["functions"]:
        name = row["name"]
        assert row["bytes"] == expected.get(name, 0)
        assert row["bytes"] == sum(int(call["bytes"]) for call in rows if call["name"] == name)
        assert row["bytes"] == sum(event["args"].get("bytes", 0) for event in slices if event["name"] == name)
    assert {row["io_file"] for row in rows if row["kind"] == "file"} == {"field.dat"}


def test_summary_and_waits_give_threads_the_same_share(job):
    job.mpirun(2, job.compile("shares.c", "-pthread"), "listen")
    report, summary = job.report("waits"), job.report("summary")
    assert [rank["threads"] for rank in report["ranks"]] == [2, 2]
    # Only `waits` sets apart the other rank's MPI_Init, and what follows the last entry into MPI_Finalize.
    whole_s = sum(2 * (rank["elapsed_s"] - rank["startup_s"]) for rank in summary["ranks"])
    mpi_s, elapsed_s = (sum(rank[key] for rank in report["ranks"]) for key in ("mpi_s", "elapsed_s"))
    apart_s = abs(whole_s - elapsed_s)
    assert summary["mpi_share"] == pytest.approx(mpi_s / whole_s, abs=0.01 + apart_s / whole_s)
    assert all(rank["mpi_share"] <= 1 for rank in summary["ranks"])


@pytest.mark.tools
def test_lammps_melt_has_its_known_matrix(job):
    if not MELT.exists() or not harness.OPEN_MPI:
        pytest.skip("only for Debian's LAMMPS, which is built for Open MPI")
    if harness.SANITIZERS:
        pytest.skip("a library of LAMMPS's deadlocks at exit under a preloaded AddressSanitizer")
    job.mpirun(4, "lmp", "-in", MELT, "-log", "none", preload=True)
    matrix = job.report("messages")["matrix"]
    assert [edge["messages"] for edge in matrix] == [1056] * 8
    assert matrix[0] == {"from": 0, "to": 1, "messages": 1056, "bytes": 18_868_124}
