"""mpitrace summary, on profiles with known figures."""
import csv
import io
import json
import os
import re
import shutil

import pytest

from harness import BIN, TESTS
from profile_files import ABSENT, CUT_SHORT, MARKER, REGION, Row, rank, write_profile

pytestmark = pytest.mark.tools
TEXTS = TESTS / "scenarios" / "text_profiles"
SOLVER = ("/src/solver.f90", "solve", 212)


def summary(job, *arguments, **options):
    return job.run([BIN / "mpitrace-summary", *arguments], **options)


def report(job, *arguments, **options):
    return json.loads(summary(job, "--json", *arguments, **options).stdout)


def refusal(job, *arguments, status=1):
    result = summary(job, *arguments, check=False)
    assert (result.returncode, result.stdout) == (status, "")
    return result.stderr


def figures(rows, *keys):
    return [tuple(row[key] for key in keys) for row in rows]


def words(text):
    return " ".join(text.split())


@pytest.fixture
def run(job):
    job.latest.symlink_to(write_profile(job.folder / "run", [
        rank(Row("MPI_Send", 3, 6e-6, 8), Row("MPI_Barrier", 1, 4, site=SOLVER), peers=[(2, 3, 24)]),
        rank(Row("MPI_Barrier", 1, 1, site=SOLVER)),
        rank(Row("MPI_Irecv", 3, 0.5), Row("MPI_Irecv", 0, 0, 24), Row("MPI_Barrier", 1, 2, site=SOLVER)),
    ]))
    return job.folder / "run"


def test_the_job_at_a_glance(job, run):
    text = words(summary(job).stdout)
    assert "In MPI 25.0% of the time: 7.50 s of 30.0 s" in text
    assert re.findall(r"(least|median|most) (\d)", text) == [("least", "1"), ("median", "2"), ("most", "0")]
    assert "solver.f90:212 MPI_Barrier 3 0 B 7.00 s 93.3% 2.33 s - - 3 solve" in text
    assert "MPI_Send 3 24 B 6.00 us <0.1% 2.00 us" in text
    assert "Note" not in text


def test_the_share_leaves_out_start_up(job):
    write_profile(job.latest, [rank(Row("MPI_Init", 1, 6), Row("MPI_Send", 1, 1))])
    text, report = words(summary(job).stdout), job.report("summary")
    assert "Start-up 6.00 s in MPI_Init; left out of the shares In MPI 25.0% of the time: 1.00 s of 4.00 s" in text
    assert (report["startup_s"], report["mpi_share"], report["ranks"][0]["mpi_share"]) == (6, 0.25, 0.25)
    assert [row["share_of_mpi"] for row in report["functions"]] == [None, 1]


def test_json_and_csv_give_plain_figures(job, run):
    found = report(job)
    expected = [("MPI_Barrier", 3, 0, 7), ("MPI_Irecv", 3, 24, 0.5), ("MPI_Send", 3, 24, 6e-6)]
    assert figures(found["functions"], "name", "calls", "bytes", "seconds") == expected
    assert found["sites"][0]["site"] == {"file": "/src/solver.f90", "line": 212, "function": "solve"}
    assert ("MPI_Send", 8, 16, 3) in figures(found["sizes"], "name", "from_bytes", "below_bytes", "calls")
    rows = csv.DictReader(io.StringIO(summary(job, "--csv").stdout))
    assert [(r["name"], int(r["calls"]), int(r["bytes"]), float(r["seconds"])) for r in rows] == expected
    rows = csv.DictReader(io.StringIO(summary(job, "--csv", "--table", "ranks").stdout))
    assert [float(row["mpi_s"]) for row in rows] == [4.000006, 1, 2.5]


def test_one_rank(job, run):
    assert figures(report(job, "--rank", 1)["functions"], "name", "seconds") == [("MPI_Barrier", 1)]
    assert "Sent to rank Messages Bytes 2 3 24 B" in words(summary(job, "--rank", 0).stdout)
    assert "no rank 3" in refusal(job, "--rank", 3)


def test_every_way_to_name_a_run(job, run):
    (run / "traces.otf2").touch()
    shutil.copy(run / "profile.mpt", job.folder / "copy")
    for operand in "run", "run/", ".", "mpitrace-latest", "run/profile.mpt", "run/traces.otf2", "copy":
        assert report(job, operand)["calls"] == 9
    write_profile(job.folder / "out" / "mpitrace-latest", [rank(Row("MPI_Send"))])
    assert report(job, env={"TRACE_DIR": " out "})["calls"] == 1


def test_what_is_missing_is_said(job):
    write_profile(job.latest, [
        rank(Row("MPI_Wtick", 900, site=SOLVER, throttled=True), Row("MPI_Wtick", 100, site=SOLVER), outside=3),
        rank(dropped=1200, traced=50, ambiguous=2),
        rank(ending=CUT_SHORT, unfinished=1, dropped=34),
        rank(ending=ABSENT, elapsed=0),
    ], notes=["app needs -g."])
    text = words(summary(job).stdout)
    for phrase in ("no data from rank 3", "MPI_Finalize did not finish on rank 2", "1 call never returned, on rank 2",
                   "1,234 calls did not fit in the trace, on ranks 1-2", "3 messages had an end outside",
                   "2 ambiguous message ends on rank 1", "app needs -g.", "solver.f90:212 MPI_Wtick 1,000 900",
                   "1 50 1,200 0 2 0 34 1"):
        assert phrase in text
    found = report(job)
    assert (found["dropped"], [row["dropped"] for row in found["ranks"]]) == (1234, [0, 1200, 34, None])
    assert "no data from rank 3" in summary(job, "--csv").stderr


def test_regions_and_markers(job):
    write_profile(job.latest, 2 * [rank(
        Row("step", 5, 8, kind=REGION), Row("halo", 10, 3, kind=REGION), Row("saved", 2, kind=MARKER),
        Row("MPI_Send", 4, 2, 8, region="halo"), Row("MPI_Bcast", 1, 1, region="open"), Row("MPI_Barrier", 1, 0.5))])
    found = report(job)
    assert figures(found["regions"], "name", "visits", "seconds", "calls", "mpi_s") == [
        ("step", 10, 16, 0, 0), ("halo", 20, 6, 8, 4), ("open", 0, 0, 2, 2)]
    assert figures(found["region_functions"], "region", "name") == [
        ("halo", "MPI_Send"), ("open", "MPI_Bcast"), (None, "MPI_Barrier")]
    assert (figures(found["markers"], "name", "count"), found["calls"]) == ([("saved", 4)], 12)


def test_16384_ranks_fit_a_screen(job):
    write_profile(job.latest, [
        rank(Row(f"MPI_F{n % 40}", 1, n / 1e4, 1 << n % 40, ("a.c", "f", n)), dropped=n % 2) for n in range(16384)])
    lines = summary(job).stdout.splitlines()
    assert len(lines) <= 60 and max(map(len, lines[2:])) <= 100
    assert "most 16383" in words(" ".join(lines))


def test_names_stay_text(job):
    name = '=1+"2",\x1b[2J\n' + os.fsdecode(b"\xff") + "é"
    write_profile(job.latest, [rank(Row(name, site=(name, name, 1), region=name))], program=name, notes=[name])
    shown = r'=1+"2",\x1b[2J\x0a\xffé'
    text = summary(job).stdout
    assert text.count(shown) == 7 and "\x1b" not in text
    assert report(job)["program"] == '=1+"2",\x1b[2J\n\\xffé'
    [row] = csv.DictReader(io.StringIO(summary(job, "--csv", "--table", "sites").stdout))
    assert row["name"] == row["site_file"] == row["site_function"] == "'" + shown


@pytest.mark.parametrize("change, reason", [
    (lambda data: data[:-1], "is cut short"),
    (lambda data: b"", "is cut short"),
    (lambda data: data[:40] + b"?" + data[41:], "checksum is wrong"),
    (lambda data: data + b"\n", "is damaged"),
    (lambda data: data[:12] + b"\3" + data[13:], "needs a newer mpitrace"),
    (lambda data: b"%PDF-1.4\n" * 9, "is not a profile"),
])
def test_a_bad_file_is_named(job, run, change, reason):
    file = run / "profile.mpt"
    file.write_bytes(change(file.read_bytes()))
    message = refusal(job, "--rank", 2)
    assert str(file) in message and reason in message


def test_a_missing_or_unfinished_run_is_explained(job):
    assert "cannot open mpitrace-latest" in refusal(job)
    assert "cannot open no/where" in refusal(job, "no/where")
    os.mkfifo(job.folder / "pipe")
    assert "pipe is not an MPI profile" in refusal(job, "pipe")
    (job.latest / "journal").mkdir(parents=True)
    assert f"`mpitrace recover {job.latest}`" in refusal(job)


def test_usage_and_write_errors(job, run):
    for arguments in ["--nonsense"], ["--rank"], ["--rank", "x"], ["--json", "--csv"], ["--table", "x"], ["--csv=1"]:
        assert "mpitrace summary --help" in refusal(job, *arguments, status=2)
    with open("/dev/full", "w") as full:
        result = summary(job, stdout=full, check=False)
    assert result.returncode == 1 and "No space left" in result.stderr


def test_it_needs_neither_mpi_nor_otf2(job):
    libraries = job.run(["ldd", BIN / "mpitrace-summary"]).stdout
    assert "libc.so" in libraries and not re.search("libmpi|otf2|trace-format", libraries)


def test_hpct_files_say_which_ranks_they_cover(job):
    found = report(job, TEXTS / "hpct")
    assert figures(found["functions"], "name", "calls", "bytes", "seconds") == [
        ("MPI_Barrier", 10, 0, 2.25), ("MPI_Send", 600, 1640000, 0.5), ("MPI_Comm_size", 2, 0, 0)]
    assert figures(found["ranks"], "mpi_s", "calls") == [(0.75, 306), (0.5, None), (2, 306), (1, None)]
    assert "only 2 of 4 ranks (ranks 0,2)" in found["notes"][0]
    assert found["mpi_share"] == 2.75 / 8
    assert "cover rank 2, and do not say how many" in report(job, TEXTS / "hpct" / "mpi_profile.2")["notes"][0]


def test_ibm_files_by_folder_list_or_job(job):
    for operands in [TEXTS / "ibm"], sorted((TEXTS / "ibm").iterdir()) * 2, [TEXTS / "ibm" / "mpi_profile.4711"]:
        found = report(job, *operands)
        assert (found["calls"], found["notes"]) == (612, [])
        assert figures(found["ranks"], "host", "elapsed_s") == [("node0", 2.5), ("node1", 2.5)]


@pytest.mark.parametrize("sample", ["hpct/mpi_profile.0", "ibm/mpi_profile.4711.0"])
def test_how_a_text_was_saved_makes_no_difference(job, sample):
    clean = (TEXTS / sample).read_text()
    results = []
    for text in (clean, clean.replace("\n", "\r\n"), clean.replace("\n", "\r"), "\ufeff" + clean, clean.rstrip(),
                 "\n" + clean.replace("\n", " \n\n"), re.sub(" +", "\t", clean), re.sub(r"(\d)\.", r"\1,", clean)):
        (job.folder / "saved.txt").write_bytes(text.encode())
        results.append(report(job, "saved.txt"))
    assert results[0]["calls"] == 306 and all(result == results[0] for result in results)


@pytest.mark.parametrize("ending", ["MPI Routine", "MPI_Send     ", "total elapsed", "8.0          0.010\n",
                                    "0.500        1.00\n", "sorted by communication time:\ntaskid"])
def test_a_cut_text_is_refused(job, ending):
    before, found, _ = (TEXTS / "ibm" / "mpi_profile.4711.0").read_text().partition(ending)
    if not found:
        before, found, _ = (TEXTS / "hpct" / "mpi_profile.0").read_text().rpartition(ending)
    (job.folder / "mpi_profile.0").write_text(before + found)
    assert found and "mpitrace: mpi_profile.0" in refusal(job, "mpi_profile.0")


def test_texts_of_different_jobs_are_not_mixed(job):
    assert "not of one job" in refusal(job, TEXTS / "hpct", TEXTS / "ibm")
    shutil.copytree(TEXTS / "hpct", job.folder / "old", copy_function=shutil.copyfile)
    (job.folder / "old").chmod(0o700)
    shutil.copy(job.folder / "old" / "mpi_profile.2", job.folder / "old" / "mpi_profile.3")
    assert "their communication times differ" in refusal(job, "old")
    (job.folder / "both").write_text(2 * (TEXTS / "ibm" / "mpi_profile.4711.1").read_text())
    assert "a second profile" in refusal(job, "both")
