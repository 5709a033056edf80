"""TRACE_SLOW_STEPS: which steps the archive keeps, their arrows, the profile and the disk."""
import re

import pytest

from harness import BIN
from selecting import SKIPPING, arrows, built, outline, profiled, step_marks

SMALL_RING = {"TRACE_BUFFER_SIZE": "32K"}


def run(job, words, where="MPI_Allreduce", **settings):
    return job.mpirun(2, built("selecting/slow.c"), *words.split(), TRACE_SLOW_STEPS=where, **SKIPPING, **settings).stderr


def around(*late):
    """Rank 0 sees the delay a step after rank 1."""
    return [step for number in late for step in range(number - 1, number + 3)]


def check_kept(job, said, steps):
    """Both ranks have these steps and the usual one, with every message whose ends lie in them."""
    steps = sorted([*steps, int(re.search(r"usual: (\d+)", said)[1])])
    assert step_marks(job, 0) == step_marks(job, 1) == steps
    sizes = [2 * (step % 1000) for step in steps] + [2 * (step % 1000) + 1 for step in steps if step - 1 in steps]
    found = job.archive()
    assert sorted(arrows(found, 0)) == sorted(arrows(found, 1)) == sorted(sizes)


@pytest.mark.parametrize("where, settings", [("MPI_Allreduce", {}), ("take_step:30min", SMALL_RING), ("step:5x", SMALL_RING)])
def test_slow_steps_are_kept_with_their_neighbours_and_a_usual_one(job, where, settings):
    said = run(job, "steps=1500 late=2 late=437 late=441 late=1496", where, **settings)
    assert "kept 17 of 1,500 steps; slow: 2-3,437-438,441-442,1496-1497; usual: " in said
    assert said.count("TRACE_SLOW_STEPS") == 1 and "dropped" not in said and "order" not in said
    check_kept(job, said, around(2, 437, 441, 1496))
    assert profiled(job) == {"MPI_Init_thread": 2, "MPI_Comm_rank": 2, "MPI_Barrier": 2, "MPI_Finalize": 2, "MPI_Irecv": 3002,
                             "MPI_Send": 3002, "MPI_Wait": 3002, "MPI_Allreduce": 3000, "MPI_Sendrecv": 3000}
    assert {row["bytes"] for row in job.report("summary")["functions"] if row["name"] in ("MPI_Send", "MPI_Irecv")} == {
        2 * sum(2 * (step % 1000) + 1 for step in range(1, 1501))}


def test_a_stretch_lies_in_the_regions_that_were_open_and_waits_says_what_the_trace_is(job):
    run(job, "steps=600 late=300", "step", **SMALL_RING)
    step = "step(Allreduce Sendrecv Send Wait Irecv)"
    assert sorted(outline(job).split(" | ")) == sorted([f"run({step})", f"run({' '.join(4 * [step])})"])
    assert "only the slow steps" in job.tool("waits").stdout


def test_a_rank_just_under_the_limit_has_the_step_too(job):
    said = run(job, "steps=600 near=200", "MPI_Allreduce:1h", **SMALL_RING)
    check_kept(job, said, [199, 200, 201])


def test_a_step_that_is_only_nearly_slow_is_left_out(job):
    said = run(job, "steps=600 near=200", "MPI_Allreduce:70min", **SMALL_RING)
    assert "kept 1 of 600 steps; slow: none" in said
    check_kept(job, said, [])


def test_a_rank_that_was_not_slow_says_what_it_lacks(job):
    said = run(job, "steps=600 split=200", "MPI_Allreduce:50min", **SMALL_RING)
    assert "rank 0: TRACE_SLOW_STEPS: the trace lacks steps 199-201, since only other ranks were slow" in said
    assert (step_marks(job, 0)[1:], set(step_marks(job, 1)) - set(step_marks(job, 0))) == ([], {199, 200, 201})
    assert len(job.archive().pairs) == 2


def test_the_usual_step_follows_a_drift(job):
    check_kept(job, run(job, "steps=1000 drift=50 late=900", **SMALL_RING), around(900))


@pytest.mark.parametrize("variety, settings", [("tags=1", {"TRACE_MAX_SIZE": "4M"}), ("comms=1", {})])
def test_channels_that_never_repeat_keep_their_arrows(job, variety, settings):
    said = run(job, f"steps=2800 {variety} late=1290 late=2500", **SMALL_RING, **settings)
    assert ("forgot" in said) == (variety == "tags=1")
    check_kept(job, said, around(1290, 2500))


def test_other_threads_keep_the_same_steps(job):
    said = run(job, "steps=500 thread=1 late=100 late=200", **SMALL_RING)
    check_kept(job, said, around(100, 200))
    assert profiled(job)["MPI_Sendrecv"] == 1000


def test_a_step_that_is_too_long_for_the_ring_is_told(job):
    said = run(job, "steps=600 late=200 long=200", **SMALL_RING)
    assert "lacks some or all of steps 199-200 (raise TRACE_BUFFER_SIZE)" in said
    assert [size for size in arrows(job.archive()) if size in range(390, 410)] == [402, 404, 405]
    assert profiled(job)["MPI_Comm_rank"] == 10002


def test_past_the_disk_budget_the_newest_slow_steps_are_kept(job):
    late = " ".join(f"late={step}" for step in range(20, 1000, 10))
    said = run(job, f"steps=1000 {late}", TRACE_MAX_SIZE="400K")
    assert "reached its disk budget" in said and "order" not in said
    assert {40, 41, 1980, 1981} <= set(arrows(job.archive()))
    assert profiled(job)["MPI_Sendrecv"] == 2000


def test_only_steps_inside_brackets_are_judged_and_all_are_counted(job):
    said = run(job, "steps=900 start=500 late=200 late=700", TRACE_ALL_EVENTS="no", **SMALL_RING)
    assert "kept 5 of 900 steps; slow: 700-701;" in said
    check_kept(job, said, around(700))


def test_a_place_that_is_never_visited_is_named(job):
    said = run(job, "steps=600", "MPI_Scan", **SMALL_RING)
    assert said.count("TRACE_SLOW_STEPS: no MPI call was made at MPI_Scan") == 1
    assert (job.archive().calls, profiled(job)["MPI_Allreduce"]) == ([], 1200)


def crash(job, words):
    """Returns the bytes of the journal, and what recover said."""
    run(job, words, check=False, **SMALL_RING)
    assert ("MPI_Barrier" if words == "crash=0" else "MPI_Irecv") in job.tool("status").stdout
    size = sum(path.stat().st_size for path in (job.latest / "journal").glob("*.log"))
    return size, job.tool("recover").stderr


def test_a_crash_keeps_the_steps_before_it_and_the_journal_does_not_grow_with_the_run(job):
    sizes = []
    for last in 1000, 4000:
        size, said = crash(job, f"late=500 crash={last}")
        sizes.append(size)
        assert f"all from step {last - 2} on is kept" in said
        assert [step for step in step_marks(job, 1) if step % 10 != 3] == [*around(500), last - 2, last - 1, last]
        assert {1000, 1002, 1996, 1998} <= set(arrows(job.archive()))
        assert profiled(job, "--rank", 1)["MPI_Sendrecv"] == last
    assert 0 < sizes[1] < 1.5 * sizes[0]


def test_a_crash_in_the_set_up_keeps_that(job):
    crash(job, "crash=0")
    assert outline(job, 1) == "Init_thread Comm_rank run(Irecv Barrier)"


@pytest.mark.parametrize("options, reason", [
    (["MPI_Allreduce:100"], "a limit needs its unit"), (["a.c:3:1x"], "above 1"), (["f:0ms"], "above 0"),
    (["f:3parsecs"], "such as 100ms"), (["MPI_Nothing"], "no recorded MPI function"),
    (["f", "--keep-last"], "cannot be combined with TRACE_KEEP_LAST"), (["f", "--steps", "f:3"], "with TRACE_STEPS")])
def test_bad_values_and_combinations_are_refused(job, options, reason):
    result = job.run([BIN / "mpitrace", "run", "--slow-steps", *options, "true"], check=False)
    assert result.returncode == 2 and reason in result.stderr
