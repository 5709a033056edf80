"""Mounts that fail or stall, keepers and nodes that die, and finishers on several nodes."""
from collections import Counter

import pytest

from faults import ABORT, SEGFAULT, await_keepers, told, wait_until
from harness import BIN
from nodes import LEISURELY, NODE_OF_RANK, RANKS, finished_sends


@pytest.mark.parametrize("fault", ["cut", "stall"])
@pytest.mark.parametrize("ending", [0, SEGFAULT])
def test_a_job_runs_through_a_fault_of_a_mount_and_loses_nothing(rig, fault, ending):
    job = rig.launch(until_told=LEISURELY, ending=ending)
    rig.await_steps(20)
    rig.control(fault, "n1")
    rig.let_run(seconds=2)
    rig.control("mend", "n1")
    if ending:
        rig.stop()
        rig.await_death(job)
        rig.tool("recover")
    else:
        rig.await_success(job)
    rig.check_whole()


def test_rings_that_fill_during_a_stall_hold_no_call_up(rig):
    job = rig.launch(until_told=1, TRACE_BUFFER_SIZE="8K")
    rig.await_steps(20)
    rig.control("stall", "n2")
    rig.await_steps(500)
    rig.control("mend", "n2")
    rig.await_success(job)
    rig.check_sends(RANKS)


def test_a_crash_during_a_stall_is_recovered_whole_once_the_mount_is_back(rig):
    job = rig.launch(until_told=LEISURELY, ending=SEGFAULT)
    rig.await_saved_steps("n2")
    rig.control("stall", "n2")
    rig.await_steps(20)
    rig.stop()
    rig.await_death(job)
    assert "the journal is kept" in rig.tool("recover").stderr
    rig.archive()
    rig.control("mend", "n2")
    wait_until(lambda: "the journal is kept" not in rig.tool("recover").stderr)
    rig.check_whole()


def test_a_node_that_has_never_reached_the_run_folder_is_recovered_once_it_does(rig):
    rig.control("stall", "n2")
    rig.await_death(rig.launch(ending=SEGFAULT))
    assert "the journal is kept" in rig.tool("recover").stderr
    rig.control("mend", "n2")
    wait_until(lambda: "the journal is kept" not in rig.tool("recover").stderr)
    rig.check_whole()


def test_a_stall_does_not_keep_a_rank_from_ending_the_job(rig):
    job = rig.launch(until_told=LEISURELY, ending=ABORT)
    rig.await_steps(20)
    rig.control("stall", NODE_OF_RANK[-1])
    rig.stop()
    wait_until(lambda: job.poll() is not None, seconds=30)
    rig.await_death(job)
    rig.control("mend", NODE_OF_RANK[-1])
    await_keepers(rig.scratch)
    rig.tool("recover")
    rig.check_whole()


def test_a_job_outlives_its_keeper(rig):
    job = rig.launch(until_told=LEISURELY, TRACE_BUFFER_SIZE="64K")
    rig.await_steps(50)
    rig.kill_on("n1", rig.keeper_on("n1"))
    rig.await_steps(50)
    rig.await_success(job)
    rig.check_whole()


def test_a_node_that_dies_loses_only_its_last_moments_and_the_result_says_so(rig):
    job = rig.launch(until_told=LEISURELY, TRACE_BUFFER_SIZE="8K")
    rig.await_steps(100)  # so that the logs have some calls
    # Saves begin fast. Once they have settled, none is the newest for over 2 s, unless the machine is busy just then.
    wait_until(lambda: all(0.9 < rig.await_next_save("n2") <= 2 for _ in range(2)))
    earlier = rig.await_saved_steps("n2")
    rig.kill_on("n2", rig.keeper_on("n2"), rig.sends(NODE_OF_RANK.index("n2")).pid)
    rig.await_death(job)
    assert any("did not see the rank end" in line for line in told(rig.tool("recover")))
    assert "did not see the rank end" in str(rig.report("summary")["notes"])
    traced = Counter(rank for rank, name, *_ in rig.archive().calls if name == "MPI_Send")
    for rank, last in enumerate(finished_sends(rig)):
        assert traced[rank] >= (earlier[rank] if NODE_OF_RANK[rank] == "n2" else last)


@pytest.mark.parametrize("moment", ["open */2.evt", "rename */publishing"])
def test_recover_on_the_login_node_does_not_spoil_finalize(rig, moment):
    job = rig.launch(**rig.trip(moment, "touch paused; until [ -e resume ]; do sleep 0.05; done"))
    wait_until((rig.folder / "paused").exists)
    refusal = rig.tool("recover", check=False)
    assert refusal.returncode == 1 and "still running" in refusal.stderr
    assert "the journal is kept" in rig.tool("recover", "--force").stderr
    rig.archive()
    (rig.folder / "resume").touch()
    assert "mpitrace: wrote" in rig.await_success(job)
    assert len(rig.check_whole()[0].pairs) == RANKS * 100


def test_recovers_on_several_nodes_at_once_leave_one_whole_result(rig):
    rig.await_death(rig.launch(ending=SEGFAULT))
    for process in [rig.start([BIN / "mpitrace", "recover"], node=node) for node in ("login", "n1", "n2", "n3")]:
        said = process.communicate()[1]
        assert process.returncode == 0, said
    assert len(rig.check_whole()[0].pairs) == RANKS * 100
    assert not list(rig.latest.glob("draft*"))


def test_an_old_listing_in_the_login_nodes_cache_hides_no_node(rig):
    rig.await_death(rig.launch(ending=SEGFAULT))
    await_keepers(rig.scratch)
    files = list(rig.latest.glob("journal/n2-*"))
    hidden = [file.rename(rig.scratch / file.name) for file in files]
    assert len(rig.run(["ls", rig.latest / "journal"]).stdout.split()) == 4
    for file, place in zip(hidden, files):
        file.rename(place)
    rig.tool("recover")
    rig.check_whole()


def test_the_login_node_finds_a_new_run_at_once(rig):
    for _ in range(2):
        rig.await_success(rig.launch(until_told=LEISURELY))
        assert rig.latest.resolve().name in rig.tool("status").stdout
