"""Named regions, markers, throttling, the hooks and getters, GASP, and the examples."""
import re

import pytest

from harness import SOURCE, line_of
from selecting import BRACKETS, SKIPPING, outline, profiled, script, traced

EXAMPLES = SOURCE / "examples"


def regions(job, *options):
    return {row["name"]: row for row in job.report("summary", *options)["regions"]}


def test_regions_span_brackets_and_count_only_recorded_time(job):
    script(job, "begin=all init begin=a skip=1 start begin=b local mark=m stop end=b begin=c start local end=c end=a local "
           "finalize end=all begin=late mark=late", BRACKETS, ranks=1, **SKIPPING)
    job.archive()
    assert outline(job) == "all(a(b(Comm_size m))) | all(a(c(Comm_size)) Comm_size Finalize)"
    found = regions(job)
    assert {name: (row["visits"], row["calls"]) for name, row in found.items()} == {
        "all": (1, 2), "a": (1, 0), "b": (1, 1), "c": (1, 1)}
    assert found["a"]["seconds"] < 1800


def test_a_region_that_is_open_in_finalize_lasts_as_long_as_that(job):
    script(job, "begin=all init start begin=done end=done begin=all begin=inner 1/sleep=100 finalize", BRACKETS)
    found, summary = regions(job, "--rank", 0), job.report("summary", "--rank", 0)
    [finalize_s] = [row["seconds"] for row in summary["functions"] if row["name"] == "MPI_Finalize"]
    assert [found[name]["visits"] for name in ("all", "inner", "done")] == [2, 1, 1]
    assert finalize_s <= found["inner"]["seconds"] <= found["all"]["seconds"] - found["done"]["seconds"]
    assert found["all"]["seconds"] <= summary["ranks"][0]["elapsed_s"]


def test_each_thread_has_its_own_regions(job):
    script(job, "start begin=main thread=begin=first,local thread=local,begin=second,mark=m,end=second end=main stop", BRACKETS, ranks=1)
    job.archive()
    assert [outline(job, thread << 32) for thread in range(2)] == ["main", "first(Comm_size) | Comm_size second(m)"]
    assert {region["share_of_run"] for region in job.report("summary")["regions"]} == {None}


def test_regions_nest_in_callbacks(job):
    script(job, "start begin=a callback=begin=b,local,end=b,mark=m local callback=begin=open local end=open "
           "callback=end=a local stop", BRACKETS, ranks=1)
    job.archive()
    assert outline(job) == ("a(Comm_delete_attr(b(Comm_size) m) Comm_size Comm_delete_attr(open) open(Comm_size) "
                            "Comm_delete_attr) Comm_size")


def test_a_callback_may_switch_the_gate(job):
    script(job, "callback=start,local local callback=local,stop local start callback=stop,start,local local stop", BRACKETS, ranks=1)
    job.archive()
    assert profiled(job) == {"MPI_Comm_size": 5, "MPI_Comm_delete_attr": 2}
    assert traced(job.archive()).count("MPI_Comm_size") == 5


@pytest.mark.parametrize("words, expected, message", [
    ("begin=a end=x end=y local end=a end=a", "a(Comm_size)", '"x" was ignored'),
    ("begin=a begin=b end=a local end=b", "a(b) Comm_size", '"a" was ended before "b"'),
])
def test_an_unbalanced_end_is_reported_once(job, words, expected, message):
    errors = script(job, f"start {words} stop", BRACKETS).stderr
    assert errors.count("unbalanced") == errors.count(message) == 1
    job.archive()
    assert outline(job) == expected


def test_throttling_keeps_nesting_and_the_profile_and_spares_messages(job):
    script(job, "start begin=a repeat=begin=b,local,mark=m,end=b repeat=steps=1 end=a stop", BRACKETS, TRACE_THROTTLE=5)
    found = job.archive()
    names = traced(found)
    assert all(5 <= names.count(name) < 50 for name in ("b", "m", "MPI_Comm_size")) and len(found.pairs) == 100
    assert re.fullmatch(r"a\(((b\((Comm_size)? ?m?\)|b|Comm_size|m) )+(Barrier Irecv Send Wait ?){50}\)", outline(job))
    report = job.report("summary", "--rank", 0)
    assert {row["name"]: row["throttled_calls"] for row in report["throttled"]} == {
        name: 50 - names.count(name) for name in ("b", "m", "MPI_Comm_size")}
    assert [(row["visits"], row["calls"]) for row in report["regions"] if row["name"] == "b"] == [(50, 50)]
    assert [row["count"] for row in report["markers"]] == [50]


def test_the_getters_follow_the_profile_through_spills(job):
    result = script(job, "figures init steps=1 start repeat=steps=4 stop sleep=100 0/figures start steps=1 finalize 0/figures",
                    BRACKETS, ranks=1, TRACE_BUFFER_SIZE="8K")
    before, during, after = ([float(word) for word in line.split()] for line in result.stdout.splitlines())
    assert (before, during[:2], after[:2]) == ([0, 0, 0, 0], [200, sum(range(2, 202))], [201, sum(range(2, 203))])
    assert 0 < during[2] <= during[3] - 0.099


def test_the_fortran_module_and_hooks(job):
    source = "selecting/module.f90"
    result = job.mpirun(3, job.compile(source), TRACE_PIGGYBACK="yes")
    assert sorted(result.stdout.splitlines()) == [
        f"MPI_Recv 1 12 T T 0 12345678901 module.f90 {line_of(source, 'MPI_Send')}", *3 * ["own report"]]
    assert job.archive().pairs == [(0, 1, 12)]
    assert [outline(job, rank) for rank in range(3)] == ["halo exchange(Send) done", "halo exchange(Recv) done", ""]
    assert profiled(job) == {"MPI_Send": 1, "MPI_Recv": 1, "MPI_Barrier": 3, "MPI_Comm_rank": 3}


@pytest.mark.parametrize("source, pairs", [("bracket.c", [(0, 1, 8), (1, 0, 8)]), ("bracket.f90", [(0, 1, 800)])])
def test_the_examples_of_brackets(job, source, pairs):
    job.mpirun(2, job.compile(EXAMPLES / source))
    found = job.archive()
    assert (found.pairs, [call[2] for call in found.calls]) == (pairs, 2 * [source])


def test_summary_and_waits_break_down_by_region(job):
    job.mpirun(2, job.compile(EXAMPLES / "regions.c"))
    job.archive()
    found = regions(job)
    assert {name: (row["visits"], row["calls"]) for name, row in found.items()} == {
        "step": (6, 0), "compute": (6, 0), "converge": (6, 6)}
    assert found["step"]["seconds"] >= found["compute"]["seconds"] >= 0.15
    waiting = {row["region"]: row["wait_s"] for row in job.report("waits")["regions"]}
    assert waiting["converge"] > 0 == waiting["compute"]


def test_hooks_filter_calls_and_ranks_and_replace_the_text(job):
    result = job.mpirun(3, job.compile(EXAMPLES / "hooks.c"))
    assert re.fullmatch(r"MPI_Bcast: 10 calls, 40 bytes, [\d.]+ of [\d.]+ s\n", result.stdout)
    found = job.archive()
    assert [traced(found, rank) for rank in range(3)] == [3 * ["MPI_Bcast"], [], 3 * ["MPI_Bcast"]]
    assert profiled(job) == {"MPI_Init": 3, "MPI_Bcast": 30, "MPI_Finalize": 3}
    assert not list(job.latest.glob("mpi_profile.*"))


def test_calls_inside_a_hook_are_not_recorded_but_keep_the_arrows_true(job):
    job.mpirun(1, job.compile("selecting/talking_hook.c"))
    assert (job.archive().pairs, profiled(job)) == (3 * [(0, 0, 8)], {"MPI_Sendrecv": 3})


def test_gasp(job):
    source = EXAMPLES / "gasp.c"
    job.mpirun(1, job.compile(source))
    assert job.archive().calls[1:-1] == [[0, "solve", "model.upc", 40], [0, "MPI_Barrier", "gasp.c", line_of(source, "/* recorded")],
                                         [0, "done", "gasp.c", line_of(source, "GASP_ATOMIC")]]
    assert outline(job) == "Init | solve(Barrier) done Finalize"
