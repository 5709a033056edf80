"""Whatever a program's habits, it ends with the exit code that it has untraced."""
import shutil

import pytest

from faults import PROMPT, told
from harness import BIN, OPEN_MPI, SANITIZERS, Job, line_of
from selecting import profiled

no_sanitizers = pytest.mark.skipif(bool(SANITIZERS), reason="the sanitizers need memory and stack of their own")


@pytest.fixture(scope="module")
def habits(tmp_path_factory):
    return Job(tmp_path_factory.mktemp("habits")).compile("habits.c", "-pthread", "-lm", link=False)


def traced(job, *command, **settings):
    return job.run(job.launcher(2, BIN / "mpitrace", "run", *command, **settings), check=False, env=PROMPT, timeout=60)


def untraced(job, *command):
    return job.run(job.launcher(2, *command), check=False, env=PROMPT, timeout=60)


@pytest.mark.parametrize("habit", ["child", "reap"])
def test_the_program_sees_no_child_of_ours(job, habits, habit):
    assert traced(job, habits, habit).returncode == 0
    assert all(call[2] == "habits.c" for call in job.archive().calls)


def test_the_program_may_take_over_every_descriptor_of_a_file(job, habits):
    # UCX closes two of the descriptors itself, and then the program fails untraced too.
    expected = 0 if OPEN_MPI else untraced(job, habits, "files").returncode
    assert traced(job, habits, "files").returncode == expected
    assert {path.read_text() for path in job.folder.glob("result.*")} == {"mine\n"}
    assert {"MPI_Barrier": 600000}.items() <= profiled(job).items()


def test_a_thread_may_free_the_datatype_of_a_blocking_send(job, habits):
    assert traced(job, habits, "free").returncode == 0
    assert job.archive().pairs == [(0, 1, 400)]


@pytest.mark.skipif(not OPEN_MPI, reason="MPICH's handles are uneven untraced too")
def test_mpi_holds_as_many_communicators_on_one_rank_as_on_another(job, habits):
    assert traced(job, habits, "even").returncode == 0


def test_a_program_may_trap_floating_point_faults(job, habits):
    done = job.mpirun(2, habits, "traps", preload=True, TRACE_MAX_SIZE="1e9999", TRACE_BEGIN_TIME="nan")
    assert done.stderr.count("using the default") == 2
    assert job.archive().calls


@no_sanitizers
def test_a_program_may_be_built_with_the_address_sanitizer(job):
    program = job.compile("habits.c", "-pthread", "-lm", "-fsanitize=address", link=False)
    assert traced(job, program, "child", ASAN_OPTIONS="detect_leaks=0").returncode == 0
    assert job.archive().calls


@no_sanitizers
@pytest.mark.skipif(not shutil.which("valgrind"), reason="needs valgrind")
def test_a_program_may_run_under_valgrind(job, habits):
    assert traced(job, "valgrind", "--tool=none", habits, "child").returncode == 0
    assert {call[2] for call in job.archive().calls} == {"habits.c"}


@no_sanitizers
@pytest.mark.skipif(not OPEN_MPI, reason="UCX frees memory at exit, and so hangs untraced too")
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
def test_a_program_that_takes_all_memory_again_and_again_ends_and_is_recovered(job, habits):
    done = traced(job, habits, "greed", TRACE_BUFFER_SIZE="16M")  # a segment is larger than what the reserve gives up
    assert done.returncode == 0
    assert sum("rank 1 ran out of memory while finishing" in line for line in told(done)) == 1
    assert "rank 1: memory ran out" in job.tool("recover").stderr
    assert {"MPI_Barrier": 100000, "MPI_Sendrecv_replace": 2}.items() <= profiled(job).items()


@no_sanitizers
@pytest.mark.parametrize("habit", ["stack", "stack-init"])
def test_a_stack_that_is_enough_for_mpi_is_enough(job, habits, habit):
    kib = next(kib for kib in (16, 24, 32, 64, 128, 256, 1024) if untraced(job, habits, habit, kib).returncode == 0)
    step = f"habits.c:{line_of('habits.c', 'each step')}:5-6"
    for settings in ({}, {"TRACE_KEEP_LAST": "yes", "TRACEBACK_LEVEL": 1}, {"TRACE_STEPS": step}):
        assert traced(job, habits, habit, kib, TRACE_BUFFER_SIZE="16K", **settings).returncode == 0, settings
        assert job.archive().pairs


@no_sanitizers
def test_a_callback_of_mpi_finalize_on_a_small_stack_keeps_its_callers(job, habits):
    assert traced(job, habits, "stack", 200).returncode == 0
    [row] = [row for row in job.report("summary", "--by", "path")["sites"] if row["name"] == "MPI_Barrier"]
    assert [frame["function"] for frame in row["path"]] == ["meet_at_the_end", "use_little_stack"] and not row["path_cut"]
    assert [call[1] for call in job.archive().calls if call[0] == 0][-2:] == ["MPI_Finalize", "MPI_Barrier"]


@pytest.mark.tools
def test_a_thread_that_begins_by_polling_keeps_its_times(job, habits):
    assert traced(job, habits, "poll").returncode == 0
    rows = [line.split() for line in job.run(["otf2-print", job.latest / "traces.otf2"]).stdout.splitlines()]
    entered = [row[4] for row in rows if row[:1] == ["ENTER"] and int(row[1]) % 2**32 == 0]
    assert entered.index('"MPI_Iprobe"') < entered.index('"MPI_Finalize"')
