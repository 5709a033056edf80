"""Selecting without recompiling: triggers, ranks, the disable list and TRACEBACK_LEVEL."""
import re
import shutil
from collections import Counter
from pathlib import Path

import pytest

from harness import BIN, OPEN_MPI, SANITIZERS, line_of
from selecting import SCRIPT, SKIPPING, STEP, arrows, built, outline, profiled, script, step_marks, traced

MELT = Path("/usr/share/lammps/examples/melt/in.melt")


@pytest.mark.parametrize("place", ["MPI_Barrier", f"selecting/script.c:{line_of(SCRIPT, 'MPI_Barrier')}"])
def test_steps_run_from_one_entry_to_another(job, place):
    script(job, "steps=9", TRACE_STEPS=f"{place}:4-6")
    found = job.archive()
    assert (traced(found), traced(found, 1), arrows(found)) == (3 * STEP, 3 * STEP, [4, 5, 6])
    assert profiled(job) == dict.fromkeys(STEP, 6)
    assert step_marks(job) == [4, 5, 6]


@pytest.mark.parametrize("name, where", [("solve", "solve"), ("a.b:1", "region=a.b:1")])
def test_steps_are_the_visits_to_a_named_region(job, name, where):
    script(job, f"begin=all repeat=begin={name},steps=1,end={name} end=all", TRACE_STEPS=f"{where}:7-8")
    assert (arrows(job.archive()), step_marks(job)) == ([7, 8], [7, 8])
    assert outline(job) == f"all({name}(Barrier Irecv Send Wait) {name}(Barrier Irecv Send Wait))"


def test_an_open_range_of_steps_runs_to_the_end(job):
    script(job, "steps=9", TRACE_STEPS="MPI_Barrier:7-")
    assert arrows(job.archive()) == step_marks(job) == [7, 8, 9]


@pytest.mark.parametrize("debug", ["-g", "-g0"])
def test_steps_take_a_site_as_it_is_printed_or_its_function(job, debug):
    source = "selecting/solver.cpp"
    program = job.compile(source, "-lstdc++", debug=debug)
    job.mpirun(1, program)
    [row] = [line for line in job.tool("summary").stdout.splitlines() if "MPI_Barrier" in line and "solver" in line]
    places = [re.search(r"(\S+ \()?solver\S+", row)[0], "Grid::advance", "ADVANCE"]
    for place in places:
        job.mpirun(1, program, TRACE_STEPS=f"{place}:8-")
        assert traced(job.archive()) == ["MPI_Barrier", "MPI_Allreduce"] * 2 + ["MPI_Finalize"], place


def test_steps_that_cut_a_request_leave_true_arrows(job):
    script(job, "steps=9", TRACE_STEPS="send:4-6")
    assert arrows(job.archive()) == [5, 6]


@pytest.mark.parametrize("settings, reason", [({"TRACE_STEPS": "MPI_Barrier:4-6"}, "there were only 2"),
                                              ({"TRACE_STEPS": "script.c:1:1"}, "no MPI call was made at script.c:1"),
                                              ({"TRACE_STEPS": "absent:1"}, "no MPI call was made at absent;"),
                                              ({"TRACE_BEGIN_TIME": "1h"}, "before TRACE_BEGIN_TIME")])
def test_a_trigger_that_never_fires_is_named_once(job, settings, reason):
    assert script(job, "steps=2", **settings).stderr.count(reason) == 1
    assert profiled(job) == {}


def test_a_window_of_time(job):
    script(job, "steps=1 skip=2 steps=2 skip=2 steps=1", TRACE_BEGIN_TIME="1h", TRACE_END_TIME=10800.5, **SKIPPING)
    assert arrows(job.archive()) == [2, 3]


def test_an_end_time_alone_records_until_then_and_keeps_a_call_that_crosses_it_whole(job):
    script(job, "callback=skip=2 steps=2", TRACE_END_TIME="1h", **SKIPPING)
    assert traced(job.archive()) == ["MPI_Init_thread", "MPI_Comm_delete_attr"]
    figures = job.report("summary")["ranks"][0]
    assert 7199 < figures["mpi_s"] <= figures["elapsed_s"]


@pytest.mark.parametrize("settings, ranks", [
    ({"MAX_TRACE_RANK": 2}, {0, 1}), ({"TRACE_MIN_RANK": 1, "TRACE_MAX_RANK": 1}, {1}), ({"TRACE_RANKS": "0,2-9"}, {0, 2}),
])
def test_rank_limits_narrow_the_trace_but_not_the_profile(job, settings, ranks):
    script(job, "steps=2", ranks=3, **settings)
    found = job.archive()
    assert {call[0] for call in found.calls} == ranks
    assert found.pairs == [(rank, (rank + 1) % 3, size) for rank in sorted(ranks) for size in (1, 2) if (rank + 1) % 3 in ranks]
    assert profiled(job)["MPI_Send"] == 6


@pytest.mark.tools
@pytest.mark.parametrize("settings", [{"SAVE_LIST": "1, 2-4,700"}, {"OUTPUT_ALL_RANKS": "yes"}, {"SAVE_ALL_TASKS": "y"}])
def test_more_text_profiles_than_the_usual_four(job, settings):
    script(job, "local", ranks=5, **settings)
    assert sorted(path.name for path in job.latest.glob("mpi_profile.*")) == [f"mpi_profile.{rank}" for rank in range(5)]


@pytest.mark.parametrize("disabled, left, expected", [
    ("environment,Collective comm_size", ["MPI_Irecv", "MPI_Send", "MPI_Wait"], [1, 2]),
    ("environment,local,MPI_Wait", ["MPI_Barrier", "MPI_Irecv", "MPI_Send"], []),
    ("environment,local,MPI_Irecv", ["MPI_Barrier", "MPI_Send", "MPI_Wait"], []),
])
def test_disabled_calls_are_only_profiled(job, disabled, left, expected):
    script(job, "local steps=2", TRACE_DISABLE_LIST=disabled)
    found = job.archive()
    assert (traced(found), arrows(found)) == (2 * left, expected)
    rows = {row["name"]: (row["calls"], row["bytes"]) for row in job.report("summary")["functions"]}
    assert (rows["MPI_Irecv"], rows["MPI_Wait"], rows["MPI_Barrier"], rows["MPI_Comm_size"]) == ((4, 6), (4, 0), (4, 0), (2, 0))


@pytest.mark.parametrize("level, expected", [(1, 1), (2, 2), (3, 3), (32, 3)])
def test_traceback_counts_inlined_callers_and_stops_at_main(job, level, expected):
    source = "selecting/layers.c"
    job.mpirun(1, built(source, "-O2", "-fomit-frame-pointer"), TRACEBACK_LEVEL=level)
    assert [call[2:] for call in job.archive().calls] == [
        ["layers.c", line_of(source, text)] for text in ("MPI_Init", f"level {expected}", "MPI_Finalize")]


def test_a_line_and_a_level_in_fortran(job):
    source = "selecting/layers.f90"
    job.mpirun(1, job.compile(source), TRACEBACK_LEVEL=1, TRACE_STEPS=f"layers.f90:{line_of(source, 'MPI_Barrier')}:2-3")
    assert job.archive().calls == 2 * [[0, "MPI_Barrier", "layers.f90", line_of(source, "call exchange")]]


@pytest.mark.skipif(not (OPEN_MPI and shutil.which("lmp") and MELT.exists()) or bool(SANITIZERS),
                    reason="only for Debian's LAMMPS and its examples, which use Open MPI")
def test_ten_steps_from_the_middle_of_lammps(job):
    def record(*options, steps=250):
        (job.folder / "in.melt").write_text(MELT.read_text().replace("run\t\t250", f"run {steps}"))
        job.mpirun(4, BIN / "mpitrace", "run", *options, "lmp", "-in", "in.melt", "-log", "none")
        return job.report("summary")

    def sends(report):
        [row] = [row for row in report["functions"] if row["name"] == "MPI_Send"]
        return row["calls"], row["bytes"]

    before, after = (sends(record("--all-events=no", steps=steps)) for steps in (120, 130))
    middle = sends(record("--steps", "MPI_Irecv:983-1062"))
    assert middle == (after[0] - before[0], after[1] - before[1])
    found = job.archive()
    assert Counter(sender for sender, _, _ in found.pairs) == dict.fromkeys(range(4), 80)
    assert len(found.calls) == 960
