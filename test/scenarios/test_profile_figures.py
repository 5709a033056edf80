"""The profile's files of MPI-IO, and the shortest and longest times of its sites and regions."""
import csv
import io

import pytest

from harness import TESTS
from profile_files import Row, rank, write_profile
from selecting import BRACKETS, SKIPPING, built, script

HOUR = 3600
NO_TRACE = {"TRACE_ALL_EVENTS": "no"}
SMALL_RING = {"TRACE_KEEP_LAST": "yes", "TRACE_BUFFER_SIZE": "1K"}


@pytest.mark.parametrize("settings", [{}, NO_TRACE | SMALL_RING])
def test_a_file_has_the_bytes_of_all_kinds_of_transfer(job, settings):
    name = '=a,"b"\x1b[0m'
    job.mpirun(2, built("files.c"), name, **settings)
    report = job.report("summary")
    [file] = report["files"]
    assert {key: file[key] for key in ("name", "ranks", "reads", "read_bytes", "writes", "written_bytes")} == {
        "name": name, "ranks": 2, "reads": 6, "read_bytes": 650, "writes": 20, "written_bytes": 2216}
    assert [(row["operation"], row["from_bytes"], row["count"]) for row in report["file_sizes"]] == [
        ("read", 4, 2), ("read", 16, 2), ("read", 256, 2), ("write", 1, 16), ("write", 64, 2), ("write", 512, 2)]
    assert file["rank_bytes_per_s"] == pytest.approx(2866 / file["seconds"])
    assert file["max_bytes_per_s"] == pytest.approx(2866 / file["max_seconds"])
    assert "\x1b" not in job.tool("summary").stdout
    [row] = csv.DictReader(io.StringIO(job.tool("summary", "--csv", "--table", "files").stdout))
    assert (row["name"][:7], row["written_bytes"]) == ("'=a,\"b\"", "2216")
    job.archive()


def test_transfers_last_until_they_are_completed_and_overlaps_count_once(job):
    pending_s = sum(map(float, job.mpirun(2, built("files.c"), "data").stdout.split()))
    [overlapping] = [row for row in job.report("summary")["file_sizes"] if row["from_bytes"] == 1]
    assert 0.1 <= overlapping["seconds"] <= 1.01 * pending_s


def test_files_beyond_the_limit_share_a_row(job):
    job.mpirun(1, built("files.c"), 4100, **NO_TRACE)
    written = {row["name"]: row["written_bytes"] for row in job.report("summary")["files"]}
    assert written == {f"part{number}": 1 for number in range(4096)} | {"(other files)": 4}


def test_a_profile_of_version_1_does_not_know_files_or_extremes(job):
    report = job.report("summary", write_profile(job.folder / "old", [rank(Row("MPI_File_write", 3, 1, 8))]))
    assert report["files"] == [] and "which files" in report["notes"][0]
    sites = report["sites"] + job.report("summary", TESTS / "data/version1/finished")["sites"]
    assert {(row["shortest_s"], row["longest_s"]) for row in sites} == {(None, None)}


def hours(row):
    return round(row["shortest_s"] / HOUR), round(row["longest_s"] / HOUR)


@pytest.mark.parametrize("settings", [{}, NO_TRACE, SMALL_RING, {"TRACE_THROTTLE": 1}])
def test_sites_and_regions_have_their_shortest_and_longest_time(job, settings):
    visits = " ".join(f"begin=a callback=skip={length} end=a" for length in (2, 1, 5, 3))
    recursion = "begin=b skip=1 begin=b skip=2 end=b end=b"
    script(job, f"repeat=begin=c,end=c begin=c skip=4 end=c {visits} {recursion} steps=200", ranks=1,
           **SKIPPING, **settings)
    report = job.report("summary", "--by", "site")
    assert {row["name"]: hours(row) for row in report["regions"]} == {"a": (1, 5), "b": (2, 3), "c": (0, 4)}
    sites = {row["name"]: row for row in report["sites"]}
    assert hours(sites["MPI_Comm_delete_attr"]) == (1, 5)
    assert all(0 < row["shortest_s"] <= row["seconds"] / row["calls"] <= row["longest_s"] for row in sites.values())


def test_a_visit_that_the_gate_cuts_is_not_the_shortest(job):
    script(job, "begin=a skip=1 start end=a begin=a skip=2 end=a stop", BRACKETS, ranks=1, **SKIPPING)
    assert [(row["visits"], hours(row)) for row in job.report("summary")["regions"]] == [(2, (2, 2))]
