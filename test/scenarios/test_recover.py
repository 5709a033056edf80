"""mpitrace recover, after every way in which a job can die."""
import json
import os
import random
import shutil
from collections import Counter

import pytest

import journals
from faults import ABORT, EXIT, KILL, KILLED, PUBLISHED, SEGFAULT, TERMINATED, await_keepers, events, told
from harness import BIN, BUILD, line_of

STUCK = [0, "MPI_Recv", "busy.c", line_of("busy.c", "/* stuck */")]


def unfinished(folder):
    return sum('"unfinished"' in line for line in events(folder))


@pytest.mark.parametrize("ending, advice", [(KILLED, None), (TERMINATED, None), (SEGFAULT, None),
                                            (ABORT, "calls MPI_Abort"), (EXIT, "exits and has not called MPI_Finalize")])
def test_every_call_survives_the_end_of_a_rank(rig, ending, advice):
    result = rig.work(ending=ending, steps=300, TRACE_BUFFER_SIZE="16K")
    assert result.returncode not in (0, 124)
    name = rig.latest.resolve().name
    assert told(result) == [f"rank 1 {advice}; for the trace so far: mpitrace recover {name}"] * bool(advice)
    assert "mpitrace recover" in rig.tool("summary", check=False).stderr
    rig.tool("recover")
    found, _ = rig.check_sends()
    assert len(found.pairs) == 600 and STUCK in found.calls
    assert unfinished(rig.latest) == 1 + (ending == ABORT)
    assert not (rig.latest / "journal").exists() and (rig.folder / "mpi_profile.0").exists()
    assert "complete already" in rig.tool("recover").stderr


# KILLS=200 makes this a long test.
@pytest.mark.parametrize("seed", range(int(os.environ.get("KILLS", 3))))
def test_a_kill_at_any_moment_loses_no_finished_call(rig, seed):
    pick = random.Random(seed).choice
    threads, alone = pick([0, 2, 3]), pick([0, 100, 300, 300])
    step = pick(range(20 + 6 * alone))
    rig.work(steps=step + 2000, kill_step=step, kill_ns=pick(range(5000, 200000)), threads=threads, alone=alone,
             polls=pick([0, 1]), brackets=pick([0, 0, 7, 50]), shared=pick([0, 1]),
             new_tags=not threads and pick([0, 1]) or 0, TRACE_ALL_EVENTS="yes",
             TRACE_KEEP_LAST=pick(["yes", "no"]), TRACE_BUFFER_SIZE=pick(["8K", "8K", "32K", "1M"]))
    assert max(rig.sends(rank).begun for rank in range(2)) >= step
    rig.tool("recover")
    rig.check_sends()
    assert not (rig.latest / "journal").exists()


@pytest.mark.tools
def test_a_kill_in_mpi_init_leaves_nothing_to_recover(rig):
    # The first time is before the journal is made, and the second while the clocks are aligned.
    rig.work(1, **rig.trip("open /proc/self/timens_offsets", KILL, 2))
    refusal = rig.tool("recover", check=False)
    assert refusal.returncode == 1 and "rank 0 has not got through MPI_Init" in refusal.stderr


def test_recover_makes_the_archive_that_finalize_makes(rig):
    rig.work(3, steps=400, brackets=7, polls=1, TRACE_ALL_EVENTS="yes", TRACE_BUFFER_SIZE="16K",
             **rig.trip("rename */.spent-journal", KILL))
    await_keepers(rig.folder)
    first = shutil.copytree(rig.latest, rig.folder / "first")
    rig.tool("recover")
    assert "RECOVERED" in (rig.latest / "traces.otf2").read_text(errors="replace")
    assert events(rig.latest) == events(first)
    assert (rig.latest / "traces.def").read_bytes() == (first / "traces.def").read_bytes()
    assert 0 < len(rig.check_sends(3)[0].pairs) < 1200


def test_a_kill_in_finishing_or_in_recover_can_be_recovered(rig):
    rig.work(**rig.trip("open */1.evt", KILL))
    assert not (rig.latest / "traces.otf2").exists()
    await_keepers(rig.folder)
    whole = shutil.copytree(rig.latest, rig.folder / "whole")
    rig.tool("recover", whole)
    assert len(rig.check_sends(folder=whole)[0].pairs) == 200
    expected = events(whole)
    for moment in ["open */1.evt", "rename */publishing", PUBLISHED + "traces.def", PUBLISHED + "traces.otf2",
                   "rename */.spent-journal", "remove */replaced.traces/0.evt", "remove */.spent-journal/*"]:
        assert rig.tool("recover", check=False, env=rig.trip(moment, KILL)).returncode in (-9, 137), moment
        assert not (rig.latest / "traces.otf2").exists() or events(rig.latest) == expected
    rig.tool("recover")
    assert events(rig.latest) == expected
    assert sorted(os.listdir(rig.latest)) == sorted(os.listdir(whole))


@pytest.mark.tools
def test_a_rebuilt_program_gives_no_lines_until_the_old_one_is_back(rig):
    original, rig.busy = rig.busy, shutil.copy(rig.busy, rig.folder)
    rig.work(ending=KILLED)
    rig.compile("busy.c", "-pthread", "-O1")
    assert "has been rebuilt" in rig.tool("recover").stderr
    assert not any(line for *_, line in rig.archive().calls)
    shutil.copy(original, rig.folder)
    rig.tool("recover")
    assert STUCK in rig.check_sends()[0].calls


@pytest.mark.tools
def test_a_damaged_rank_is_refused_or_salvaged(rig):
    rig.work(ending=KILLED, steps=300, TRACE_BUFFER_SIZE="16K")
    await_keepers(rig.folder)
    state = journals.State(rig.latest)
    state.damage(state.pieces(1, journals.DEFINITIONS)[0])
    refusal = rig.tool("recover", check=False)
    assert refusal.returncode == 1 and ".state is damaged" in refusal.stderr and "--salvage" in refusal.stderr
    assert set(os.listdir(rig.latest)) <= {"journal", "status.json"}
    rig.tool("recover", "--salvage")
    assert Counter(rank for rank, name, *_ in rig.archive().calls if name == "MPI_Send") == {0: 300}
    assert (rig.latest / "journal").exists()


def results_of(job, folder):
    printed = job.run(["otf2-print", "--show-all", folder / "traces.otf2"]).stdout
    profile = job.report("summary", folder)
    return ([line for line in printed.splitlines() if "identifier" not in line.lower()],
            json.dumps(profile).replace(folder.name, ""), sorted(path.name for path in folder.iterdir()))


def test_several_processes_recover_what_one_does(job):
    """With 32 ranks in three blocks, reports pass through a rank that is not the first of its block."""
    alone, shared, damaged = (job.folder / name for name in ("alone", "shared", "damaged"))
    job.run([BUILD / "bench/journals", alone, 32])
    shutil.copytree(alone, shared)
    shutil.copytree(alone, damaged)
    said = job.tool("recover", alone).stderr
    assert job.mpirun(3, BIN / "mpitrace", "recover", shared).stderr == said.replace("alone", "shared")
    assert results_of(job, shared) == results_of(job, alone)

    [log] = (damaged / "journal").glob("*.log")
    size = log.stat().st_size
    log.write_bytes(log.read_bytes()[:size // 2] + bytes(size - size // 2))
    refusal = job.mpirun(3, BIN / "mpitrace", "recover", damaged, check=False)
    assert refusal.returncode and told(refusal) == told(job.tool("recover", damaged, check=False))


def test_recover_may_have_more_processes_than_the_job_had(rig):
    rig.work(ending=KILLED, steps=300)
    rig.mpirun(3, BIN / "mpitrace", "recover")
    assert len(rig.check_sends()[0].pairs) == 600 and not (rig.latest / "journal").exists()
