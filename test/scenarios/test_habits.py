"""Whatever a program's habits, it ends with the exit code that it has untraced."""
import pytest

from faults import PROMPT, told
from harness import BIN, SANITIZERS, Job, line_of

no_sanitizers = pytest.mark.skipif(bool(SANITIZERS), reason="the sanitizers need memory and stack of their own")


@pytest.fixture(scope="module")
def habits(tmp_path_factory):
    return Job(tmp_path_factory.mktemp("habits")).compile("habits.c", "-pthread", link=False)


def traced(job, *command, **settings):
    return job.run(job.launcher(2, BIN / "mpitrace", "run", *command, **settings), check=False, env=PROMPT, timeout=60)


def untraced(job, *command):
    return job.run(job.launcher(2, *command), check=False, env=PROMPT, timeout=60)


@pytest.mark.parametrize("habit", ["child", "reap"])
def test_the_program_sees_no_child_of_ours(job, habits, habit):
    assert traced(job, habits, habit).returncode == 0
    assert all(call[2] == "habits.c" for call in job.archive().calls)


@no_sanitizers
def test_a_signal_handler_may_exit_inside_malloc(job, habits):
    done = job.run(job.launcher(1, BIN / "mpitrace", "run", habits, "exit"), check=False, env=PROMPT, timeout=60)
    assert done.returncode == 7
    [line] = told(done)
    assert "exits and has not called MPI_Finalize" in line


@no_sanitizers
def test_a_program_that_leaves_little_memory_runs_to_its_end(job, habits):
    assert traced(job, habits, "memory").returncode == 0


@no_sanitizers
def test_a_rank_without_memory_stops_recording_and_says_so(job, habits):
    done = traced(job, habits, "starve")
    assert done.returncode == 0
    assert sum("rank 1: memory ran out" in line for line in told(done)) == 1
    found = job.archive()
    assert found.pairs == [(0, 1, 4), (1, 0, 4)]
    assert sum(call[:2] == [0, "MPI_Send_init"] for call in found.calls) == 2000
    assert "memory ran out" in job.tool("summary").stdout


@no_sanitizers
@pytest.mark.parametrize("habit", ["stack", "stack-init"])
@pytest.mark.parametrize("settings", [{"TRACE_BUFFER_SIZE": "16K"},
                                      {"TRACE_BUFFER_SIZE": "16K", "TRACE_KEEP_LAST": "yes", "TRACEBACK_LEVEL": 1},
                                      {"TRACE_STEPS": f"habits.c:{line_of('habits.c', 'each step')}:5-6"}],
                         ids=["spilling", "flight recorder", "steps"])
def test_a_stack_that_is_enough_for_mpi_is_enough(job, habits, habit, settings):
    kib = next(kib for kib in (16, 24, 32, 64, 128, 256, 1024) if untraced(job, habits, habit, kib).returncode == 0)
    assert traced(job, habits, habit, kib, **settings).returncode == 0
    assert job.archive().pairs
