"""Jobs in which only some ranks load the library."""
import os

import pytest

from faults import KILLED, PROMPT, told


def mixed(job, traced, untraced, **settings):
    program = job.compile("newcomer.c", link=False)
    return [*job.launcher(traced, program, preload=True, **settings), ":", *job.launcher(untraced, program)[1:]]


def test_traced_and_untraced_ranks_share_a_job(job):
    result = job.run(mixed(job, 2, 1, TRACE_STANDALONE="yes"))
    assert result.stdout.split() == ["right"] * 6
    [advice] = told(result)
    assert advice.endswith(f"mpitrace recover {job.latest.resolve().name}")
    assert "1 rank without a journal" in job.tool("recover").stderr
    found = job.archive()
    assert found.pairs == [(0, 1, 4)] and {rank for rank, *_ in found.calls} == {0, 1}
    assert not any(name.startswith(".") for name in os.listdir(job.folder))


@pytest.mark.tools
def test_without_the_setting_the_job_ends_and_says_why(job):
    result = job.run(mixed(job, 1, 1), check=False, env=PROMPT)
    assert result.returncode not in (0, 124) and "right" not in result.stdout and "wrong" not in result.stdout
    [message] = told(result)
    assert "rank 1 and perhaps others have not loaded libmpitrace" in message and "TRACE_STANDALONE=yes" in message


@pytest.mark.tools
def test_a_rank_that_stalls_in_mpi_init_is_not_taken_for_untraced(job):
    stall = job.compile("calls/stall.c", "-shared", "-fPIC", "-fno-sanitize=all", link=False, output="stall.so")
    result = job.mpirun(2, job.compile("newcomer.c"), LD_PRELOAD=stall)
    assert result.stdout.split() == ["right"] * 4 and "libmpitrace" not in result.stderr
    assert job.archive().pairs


@pytest.mark.tools
def test_a_job_whose_rank_never_comes_is_warned_and_at_last_ended(job):
    stall = job.compile("calls/stall.c", "-shared", "-fPIC", "-fno-sanitize=all", link=False, output="stall.so")
    result = job.run(job.launcher(2, job.compile("newcomer.c"), LD_PRELOAD=stall, STALL_FOR_GOOD=1), check=False, env=PROMPT)
    warning, last = told(result)
    assert result.returncode not in (0, 124) and "rank 0 still waits" in warning and "waited 15 minutes" in last


@pytest.mark.parametrize("standalone", ["yes", "no"])
def test_two_jobs_at_once_get_a_folder_each(rig, standalone):
    processes = [rig.start(rig.command(steps=steps, TRACE_STANDALONE=standalone)) for steps in (10, 20)]
    for process in processes:
        _, errors = process.communicate()
        assert process.returncode == 0, errors
    folders = list(rig.folder.glob("mpitrace-busy-*"))
    for folder in folders:
        rig.tool("recover", folder)
    assert sorted(len(rig.archive(folder).pairs) for folder in folders) == [20, 40]
    assert rig.latest.resolve() in folders


def test_a_standalone_job_that_died_leaves_nothing_behind(rig):
    rig.work(ending=KILLED, TRACE_STANDALONE="yes")
    rig.tool("recover")
    assert len(rig.check_sends()[0].pairs) == 200
    assert not any(name.startswith(".") for name in os.listdir(rig.folder))
