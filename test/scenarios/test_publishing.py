"""Finishers that meet in one run folder, and results that must last before the journal goes."""
import os
import shutil

import pytest

from faults import KILL, KILLED, PUBLISHED, await_keepers, events, told, wait_until
from harness import BIN

pytestmark = pytest.mark.tools

RESULTS = {"traces", "traces.def", "traces.otf2", "profile.mpt", "mpi_profile.0", "mpi_profile.1"}


def second_recover(*options):
    return f"{BIN}/mpitrace recover {' '.join(options)} 2>second.err; echo $? >second.code"


def second_said(rig):
    return int((rig.folder / "second.code").read_text()), (rig.folder / "second.err").read_text()


def only_on_rank(rank, trip):
    return trip | {"TRIP_COMMAND": f'[ "$OMPI_COMM_WORLD_RANK$PMI_RANK" != {rank} ] || {{ {trip["TRIP_COMMAND"]}; }}'}


def assert_whole_and_tidy(rig, *more):
    assert len(rig.check_sends()[0].pairs) == 200
    assert set(os.listdir(rig.latest)) == RESULTS | set(more)


@pytest.mark.parametrize("moment", ["open */1.evt", "rename */publishing"])
def test_recover_leaves_a_job_in_finalize_alone(rig, moment):
    assert rig.work(**rig.trip(moment, second_recover())).returncode == 0
    code, text = second_said(rig)
    assert code == 1 and "still running" in text
    assert_whole_and_tidy(rig)


def test_a_forced_recover_does_not_spoil_finalize(rig):
    result = rig.work(**rig.trip("open */1.evt", second_recover("--force")))
    code, text = second_said(rig)
    assert code == 0 and "the journal is kept" in text
    assert result.returncode == 0 and told(result)[-1].startswith("wrote")
    assert_whole_and_tidy(rig)
    assert "RECOVERED" not in (rig.latest / "traces.otf2").read_text(errors="replace")


@pytest.mark.parametrize("moment", ["open */0.evt", "fopen */traces.def", "rename */publishing"])
def test_a_recover_that_is_overtaken_changes_nothing(rig, moment):
    rig.work(ending=KILLED)
    first = rig.tool("recover", env=rig.trip(moment, second_recover()) | {"TRIP_NO_LOCKS": "1"})
    assert second_said(rig)[0] == 0 and len(told(first)) == 2 and "has completed" in told(first)[1]
    assert_whole_and_tidy(rig, "status.json")


def test_a_recover_that_stalls_in_its_turn_is_relieved(rig):
    rig.work(ending=KILLED)
    rig.tool("recover", env=rig.trip(PUBLISHED + "traces.def", second_recover()) | {"TRIP_NO_LOCKS": "1"})
    assert second_said(rig)[0] == 0
    assert_whole_and_tidy(rig, "status.json")


@pytest.fixture
def recovered(rig):
    """A run that has whole results and still its journal. Without its program, a recover finds no source lines."""
    rig.busy = shutil.copy(rig.busy, rig.folder)
    rig.work(ending=KILLED)
    await_keepers(rig.folder)
    shutil.copytree(rig.latest, rig.folder / "saved")
    rig.tool("recover")
    shutil.copytree(rig.folder / "saved/journal", rig.latest / "journal")
    rig.expected = events(rig.latest)
    return rig


def test_a_poorer_result_replaces_nothing(recovered):
    os.unlink(recovered.busy)
    profile = (recovered.latest / "profile.mpt").read_bytes()
    assert "already has fuller results" in recovered.tool("recover").stderr
    assert events(recovered.latest) == recovered.expected and (recovered.latest / "profile.mpt").read_bytes() == profile
    assert set(os.listdir(recovered.latest)) == RESULTS | {"journal", "status.json"}


@pytest.mark.parametrize("name", ["traces", "traces.def", "profile.mpt", "traces.otf2"])
def test_a_result_that_was_half_moved_is_completed_by_a_poorer_finisher(recovered, name):
    assert recovered.tool("recover", check=False, env=recovered.trip(PUBLISHED + name, KILL)).returncode in (-9, 137)
    assert not (recovered.latest / "traces.otf2").exists()
    os.unlink(recovered.busy)
    assert "already has fuller results" in recovered.tool("recover").stderr
    assert events(recovered.latest) == recovered.expected
    recovered.check_sends()


def test_a_profile_with_more_calls_is_set_aside_for_an_archive(rig):
    rig.work(ending=KILLED)
    short = rig.latest.resolve()
    rig.work(steps=200)
    shutil.copy(rig.latest / "profile.mpt", short)
    assert f"{short}/earlier" in rig.tool("recover", short).stderr
    assert len(rig.archive(short).pairs) == 200
    assert rig.report("summary", short / "earlier")["functions"] == rig.report("summary")["functions"]


@pytest.mark.parametrize("path", ["*/1.evt", "*/traces/1.def", "*/traces", "*/traces.def", "*/traces.otf2",
                                  "*/profile.mpt", "*/mpitrace-busy-????????-??????"])
def test_a_failed_sync_keeps_the_journal(rig, path):
    result = rig.work(code=7, LD_PRELOAD=rig.tripwire, TRIP_UNSYNCED=path)
    assert result.returncode == 7 and result.stderr.count("Input/output error") == 1
    assert "the journal is kept" in result.stderr and (rig.latest / "journal").exists()
    rig.tool("recover")
    assert_whole_and_tidy(rig)


def test_each_rank_syncs_its_own_events(rig):
    rig.work(threads=2, **only_on_rank(1, rig.trip(f"fsync */{2 << 32 | 1}.evt", "ls mpitrace-latest/ >seen")))
    assert "journal" in (rig.folder / "seen").read_text().split()


@pytest.mark.parametrize("processes", [1, 2])
def test_a_forced_recover_reads_one_moment_of_a_busy_job(rig, processes):
    job = rig.start(rig.command(until_told=2000, TRACE_BUFFER_SIZE="16K"))
    try:
        wait_until(lambda: (rig.folder / "sends.1").exists())
        # The keeper saves again between the reading of the calls and their writing.
        rig.mpirun(processes, BIN / "mpitrace", "recover", "--force", **rig.trip("open */0.evt", "sleep 1.5"))
        found, summary = rig.archive(), rig.report("summary")
    finally:
        (rig.folder / "stop").touch()
        job.communicate()
    [profiled] = [row["calls"] for row in summary["functions"] if row["name"] == "MPI_Send"]
    traced = sum(name == "MPI_Send" for _, name, *_ in found.calls)
    assert 0 < profiled <= traced <= profiled + 2
    assert job.returncode == 0 and not rig.check_sends()[1]["ending"]
