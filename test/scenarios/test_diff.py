"""mpitrace diff, on profiles with known figures."""
import csv
import io
import json

import otf2
import pytest

from archives import Archive, collective
from harness import BIN, TESTS
from profile_files import REGION, Row, rank, write_profile

pytestmark = pytest.mark.tools
HPCT = TESTS / "scenarios" / "text_profiles" / "hpct"


def diff(job, *arguments):
    return job.run([BIN / "mpitrace-diff", *arguments], check=False)


def report(job, *arguments):
    return json.loads(diff(job, "--json", *arguments).stdout)


def two_runs(job, before, after):
    return write_profile(job.folder / "a", [rank(*before)]), write_profile(job.folder / "b", [rank(*after)])


@pytest.mark.parametrize("before, change", [(0.2, "+400.0%"), (0.04, "25x"), (2e-6, ">1000x")])
def test_a_large_change_is_a_factor(job, before, change):
    result = diff(job, *two_runs(job, [Row("MPI_Send", 1, before)], [Row("MPI_Send", 1, 1)]))
    assert [line.split().count(change) for line in result.stdout.splitlines() if "MPI" in line] == [1, 1, 1]


def test_changes_by_function_largest_first(job):
    runs = two_runs(job, [Row("MPI_Send", 10, 1, 8), Row("MPI_Bcast", 1, 0.25)],
                    [Row("MPI_Send", 30, 3, 8), Row("MPI_Reduce", 1, 0.5)])
    assert [(row["name"], row["seconds_change"], row["calls_b"], row["status"])
            for row in report(job, *runs)["functions"]] == [
        ("MPI_Send", 2, 30, ""), ("MPI_Reduce", None, 1, "new"), ("MPI_Bcast", -1, 0, "gone")]
    result = diff(job, *runs)
    assert result.returncode == 0
    assert "app.c:10 MPI_Send 1.00 s 3.00 s +2.00 s +200.0% 30 +20 240 B +160 B" in " ".join(result.stdout.split())
    row = next(csv.DictReader(io.StringIO(diff(job, "--csv", "--table", "sites", *runs).stdout)))
    assert (row["site_a_line"], row["bytes_a"], row["bytes_b"]) == ("10", "80", "240")


OTHER = ("/src/app.c", "main", 20)


@pytest.mark.parametrize("before, after, options, status", [
    ([Row("MPI_Send", 1, 1)], [Row("MPI_Send", 1, 1.3)], ["--threshold", "29%"], 3),
    ([Row("MPI_Send", 1, 1)], [Row("MPI_Send", 1, 1.3)], ["--threshold", "30"], 0),
    ([Row("MPI_Send", 1, 1)], [Row("MPI_Send", 1, 0.1)], ["--threshold", "0"], 0),
    ([Row("MPI_Send", 1, 1e-6)], [Row("MPI_Send", 1, 9e-6)], ["--threshold", "10"], 0),
    ([Row("MPI_Send", 1, 1e-6)], [Row("MPI_Send", 1, 9e-6)], ["--threshold", "10", "--noise", "1us"], 3),
    ([Row("MPI_Init", 1, 1)], [Row("MPI_Init", 1, 2)], ["--threshold", "10"], 0),
    ([Row("MPI_Send", 1, 9)], [Row("MPI_Send", 1, 9), Row("MPI_Recv", 1, 0.2)], ["--threshold", "10"], 3),
    ([Row("MPI_Send", 1, 1), Row("MPI_Send", 1, 2, site=OTHER)],
     [Row("MPI_Send", 1, 2), Row("MPI_Send", 1, 1, site=OTHER)], ["--threshold", "10"], 3),
    ([Row("MPI_Send", 1, 1)], [Row("MPI_Send", 1, 1, site=("other.c", "g", 5))], ["--threshold", "10"], 0),
    ([Row("MPI_Send", 100)], [Row("MPI_Send", 101)], ["--threshold", "0", "--metric", "calls", "--csv"], 3),
    ([Row("MPI_Send", 1, 0, 8)], [Row("MPI_Send", 1, 0, 16)], ["--threshold", "50", "--metric", "bytes", "--json"], 3),
    ([Row("MPI_Send", 1, 1)], [Row("MPI_Send", 1, 2)], ["--threshold", "0", "--metric", "elapsed"], 0),
])
def test_the_threshold_sets_the_exit_code(job, before, after, options, status):
    assert diff(job, *options, *two_runs(job, before, after)).returncode == status


def test_a_longer_run_exceeds_on_elapsed_time(job):
    runs = [write_profile(job.folder / str(seconds), [rank(elapsed=seconds)]) for seconds in (10, 12)]
    assert diff(job, "--threshold", "10", "--metric", "elapsed", *runs).returncode == 3


def test_errors_have_other_codes(job):
    before, _ = two_runs(job, [], [])
    result = diff(job, "--threshold", "10", before, "missing")
    assert result.returncode == 1 and "missing" in result.stderr
    assert diff(job, before).returncode == diff(job, "--threshold", "x", before, before).returncode == 2


@pytest.mark.parametrize("before, after, pairs", [
    # Another folder, and an edit that moves one call onto the other's old line.
    ([("/a/x.c", "f", 10), ("/a/x.c", "f", 20)], [("/b/x.c", "f", 20), ("/b/x.c", "f", 30)], {(1, 1), (2, 2)}),
    # A call is added, so only an unchanged line is certain.
    ([("x.c", "f", 10), ("x.c", "f", 20)], [("x.c", "f", 10), ("x.c", "f", 22), ("x.c", "f", 24)],
     {(1, 1), (2, 0), (0, 2), (0, 3)}),
    # Files of one name are told apart by their folders, or not at all.
    ([("/a/p/x.c", "f", 1), ("/a/q/x.c", "f", 1)], [("/b/q/x.c", "f", 1), ("/b/p/x.c", "f", 1)], {(1, 2), (2, 1)}),
    ([("/a/p/x.c", "f", 1), ("/a/q/x.c", "f", 1)], [("/b/r/x.c", "f", 1)], {(1, 0), (2, 0), (0, 1)}),
    ([("x.c", "old_name", 7)], [("x.c", "new_name", 7)], {(1, 1)}),
    ([("app+0xf0", "f", 0), ("app+0x100", "f", 0)], [("app+0x210", "f", 0), ("app+0x220", "f", 0)], {(1, 1), (2, 2)}),
])
def test_sites_are_paired_only_where_one_candidate_fits(job, before, after, pairs):
    runs = two_runs(job, *([Row("MPI_Send", n, site=site) for n, site in enumerate(sites, 1)]
                           for sites in (before, after)))
    assert {(row["calls_a"], row["calls_b"]) for row in report(job, *runs)["sites"]} == pairs


def test_an_old_run_is_compared_on_the_ranks_that_it_covers(job):
    new = write_profile(job.folder / "new", 4 * [rank(Row("MPI_Send", 300, 0.25))])
    found = report(job, "--threshold", "0", "--metric", "calls", HPCT, new)
    [send] = [row for row in found["functions"] if row["name"] == "MPI_Send"]
    assert (send["calls_a"], send["calls_b"], found["exceeded"], found["sites"]) == (600, 600, False, [])
    assert "ranks 0,2" in found["notes"][0]


def test_the_rounding_of_a_text_is_no_growth(job):
    (job.folder / "mpi_profile.0").write_text(
        "MPI Routine #calls avg. bytes time(sec)\n---\nMPI_Barrier 1 0.0 0.000\n---\n"
        "total communication time = 0.000 seconds.\ntotal elapsed time = 0.000 seconds.\nMessage size distributions:\n")
    for seconds, status in (0.0004, 0), (0.002, 3):
        new = write_profile(job.folder / "new", [rank(Row("MPI_Barrier", 1, seconds))])
        assert diff(job, "--threshold", "10", "mpi_profile.0", new).returncode == status


def test_another_tracers_archive(job):
    with otf2.writer.open(str(job.folder / "other"), timer_resolution=1000) as trace:
        definitions = trace.definitions
        process = definitions.location_group("MPI Rank 0", system_tree_parent=definitions.system_tree_node("node"))
        thread = definitions.location("thread", group=process)
        definitions.group("", group_type=otf2.GroupType.COMM_LOCATIONS, paradigm=otf2.Paradigm.MPI, members=[thread])
        main, barrier = definitions.region("main"), definitions.region("MPI_Barrier", paradigm=otf2.Paradigm.MPI)
        events = trace.event_writer_from_location(thread)
        events.enter(0, main)
        for begin_ms in 1000, 2000:
            events.enter(begin_ms, barrier)
            events.leave(begin_ms + 250, barrier)
        events.leave(4000, main)
    ours = write_profile(job.folder / "ours", [rank(Row("MPI_Barrier", 3, 1))])
    for archive in "other", "other/traces.otf2":
        found = report(job, archive, ours)
        [row] = found["functions"]
        assert (row["calls_a"], row["seconds_a"], row["bytes_a"], found["a"]["elapsed_s"]) == (2, 0.5, None, 4)
    assert diff(job, "--metric", "bytes", "other", ours).returncode == 1


def test_a_tenfold_cut_of_a_region_leads_and_mpi_init_does_not(job):
    def run(name, init, chemistry):
        def rows(own, waiting):
            return rank(Row("MPI_Init", 1, init), Row("step", 1, chemistry + 2, kind=REGION),
                        Row("chemistry", 1, own, kind=REGION), Row("sum", 1, waiting, kind=REGION),
                        Row("MPI_Allreduce", 1, waiting, region="sum"), elapsed=init + chemistry + 2)
        return write_profile(job.folder / name, [rows(chemistry, 0)] + 3 * [rows(0, chemistry)])

    runs = run("a", 50, 10), run("b", 1, 1)
    found = report(job, *runs)
    assert [row["name"] for row in found["regions"]] == ["chemistry", "step", "sum"]
    assert [row["name"] for row in found["functions"]] == ["MPI_Allreduce", "MPI_Init"]
    assert [(run["run_s"], run["speedup"], run["computing_s"], run["load_balance"], run["wait_s"])
            for run in found["runs"]] == [(12, 1, 18, 0.375, None), (3, 4, 9, 0.75, None)]
    assert diff(job, *runs).stdout.splitlines()[3].startswith("Region chemistry went from 10.0 s in A to 1.00 s in B")


def test_a_scaling_study_gives_the_speed_up_and_the_calls_that_grow(job):
    runs = [write_profile(job.folder / str(ranks), ranks * [
        rank(Row("MPI_Send", 10, 8 / ranks), Row("MPI_Alltoall", 10, ranks / 4, site=OTHER), elapsed=elapsed)])
        for ranks, elapsed in ((2, 40), (4, 20), (8, 16))]
    found = report(job, *runs)
    assert [(run["speedup"], run["scaling_efficiency"]) for run in found["runs"]] == [(1, 1), (2, 1), (2.5, 0.625)]
    assert [(row["run"], row["name"], row["seconds_per_rank_b"]) for row in found["growing"]] == [
        ("B", "MPI_Alltoall", 1), ("C", "MPI_Alltoall", 2)]
    assert "From A to C" in diff(job, *runs).stdout
    assert diff(job, "--threshold", "1000", *runs[:2]).returncode == 0
    assert diff(job, "--threshold", "1000", *runs).returncode == 3


def test_archives_give_the_waiting_its_causes_and_a_part_of_the_run(job):
    def run(name, extra_ms):
        archive, period = Archive(2), 11 + extra_ms
        for step in range(10):
            begin = step * period
            for number, busy in enumerate((10, 10 + extra_ms)):
                archive.call(number, "Barrier", 5, begin, begin + 0.5, collective("BARRIER"))
                archive.running(number, begin + 0.5, begin + 10.5, ("main", 6), ("flow", 50))
                archive.running(number, begin + 10.5, begin + 0.5 + busy, ("main", 7), ("chemistry", 60 + extra_ms))
                archive.call(number, "Allreduce", 8, begin + 0.5 + busy, begin + period - 0.1, collective("ALLREDUCE"))
        return archive.write(job.folder / name)

    runs = run("a", 40), run("b", 20)
    for part, steps in ((), 10), (("--from", "step:3", "--to", "step:7"), 5):
        found = report(job, *runs, *part)
        [cause] = found["causes"]
        assert (cause["name"], cause["ranks_b"], cause["seconds_change"]) == ("chemistry (app.c:80)", "rank 1", -0.5)
        assert (found["a"]["wait_s"], found["b"]["calls"]) == (pytest.approx(0.04 * steps), 4 * steps)
    assert report(job, *runs, "--no-waits")["causes"] == []
