"""Jobs on several nodes that finish or die, under each launcher."""
import re

import pytest

import archive
from faults import ABORT, SEGFAULT, wait_until
from nodes import LAUNCHERS, LEISURELY, NODES, RANKS
from random_archives import random_archive


@pytest.mark.parametrize("launcher", LAUNCHERS)
def test_a_job_finishes_and_leaves_nothing_on_its_nodes(rig, launcher):
    rig.await_success(rig.launch(launcher, steps=300, TRACE_BUFFER_SIZE="16K"))
    assert len(rig.check_whole()[0].pairs) == RANKS * 300
    assert len(set(archive.read_definitions(rig.latest / "traces.otf2")[1].values())) == len(NODES)
    assert {path.name for path in rig.latest.iterdir() if not path.name.startswith("mpi_profile.")} == {
        "traces", "traces.def", "traces.otf2", "profile.mpt"}
    for node in NODES:
        wait_until(lambda: not rig.run(["sh", "-c", "ls -A /tmp /dev/shm | grep mpitrace; ipcs -m | grep ^0x"],
                                       node=node, check=False).stdout)


@pytest.mark.parametrize("launcher", LAUNCHERS)
@pytest.mark.parametrize("ending, kind, keep_last", [(SEGFAULT, "crash", "no"), (ABORT, "abort", "no"),
                                                     (SEGFAULT, "crash", "yes")])
def test_every_call_of_a_crashed_job_outlives_its_nodes(rig, launcher, ending, kind, keep_last):
    rig.await_death(rig.launch(launcher, steps=200, ending=ending, TRACE_KEEP_LAST=keep_last))
    assert rig.report("status")["ending"]["rank"] == RANKS - 1
    rig.tool("recover")
    found, summary = rig.check_whole()
    assert len(found.pairs) == RANKS * 200
    assert summary["ending"]["rank"] == RANKS - 1 and summary["ending"]["kind"] == kind


def test_a_running_job_has_two_files_a_node_and_is_seen_to_live(rig):
    job = rig.launch(until_told=LEISURELY, TRACE_BUFFER_SIZE="16K")
    for _ in range(5):
        rig.await_steps(50)
        assert 0 < sum(path.is_file() for path in rig.latest.resolve().rglob("*")) <= 2 * len(NODES)
        status = rig.report("status")
        assert status["job"] == "running" and not status["ending"] and not re.search("cut short", str(status))
    refusal = rig.tool("recover", check=False)
    assert refusal.returncode == 1 and "still running" in refusal.stderr
    rig.await_success(job)
    rig.check_whole()


@pytest.mark.parametrize("launcher", LAUNCHERS)
def test_an_analysis_across_the_nodes_gives_what_one_process_does(rig, launcher):
    run = random_archive(5).write(rig.scratch / "random")
    process = rig.start_on_nodes(launcher, ["mpitrace", "waits", run, "--json", "--memory=64K"])
    printed, said = process.communicate()
    assert process.returncode == 0, said
    assert printed == rig.tool("waits", run, "--json").stdout


def test_a_batch_script_and_a_step_of_one_task_analyse_alone(rig):
    run = random_archive(0).write(rig.scratch / "random")
    rig.submit(f"#!/bin/bash\nsrun -N1 -n1 mpitrace waits {run} >step.txt\nexec mpitrace waits {run} >script.txt\n",
               f"--ntasks={RANKS}")
    rig.await_slurm()
    assert {(rig.folder / name).read_text() for name in ("step.txt", "script.txt")} == {rig.tool("waits", run).stdout}
