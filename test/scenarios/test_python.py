"""Python's frames on call paths, and the module. TEST_PYTHON names another interpreter to try."""
import json
import os
import sys
import sysconfig
from collections import Counter
from pathlib import Path

import pytest

from harness import BIN, LIB, MPI_NAME, PROGRAMS, SANITIZERS, line_of

PYTHON = os.environ.get("TEST_PYTHON", sys.executable)
MODULE = LIB / "mpitrace/python"

pytestmark = pytest.mark.skipif(bool(SANITIZERS), reason="Python is not built with the sanitizers")
with_mpi4py = pytest.mark.skipif(PYTHON == sys.executable and not MPI_NAME.startswith("Open MPI 4"),
                                 reason="only for the MPI that the distribution's mpi4py is built for")


def trace(job, ranks, script, *arguments, **settings):
    return job.mpirun(ranks, BIN / "mpitrace", "run", PYTHON, PROGRAMS / "python" / script, *arguments, **settings)


def layer(job):
    return job.compile("python/layer.c", "-shared", "-fPIC", "-pthread", link=False, output="layer.so")


def rows_of(job, name):
    return [row for row in job.report("summary", "--by", "path", "--top", "100000")["sites"] if row["name"] == name]


def lines(row):
    return [(frame["function"], frame["line"]) for frame in row["path"]]


def functions(row):
    return [frame["function"] for frame in row["path"]]


def test_paths_equal_those_that_python_itself_sees(job):
    expected = json.loads(trace(job, 1, "frames.py", layer(job)).stdout)
    found = Counter()
    for row in rows_of(job, "MPI_Barrier"):
        assert not row["path_cut"]
        found[tuple((frame["function"],) if frame["file"].endswith("layer.c") else
                    (frame["function"], frame["file"], frame["line"]) for frame in row["path"])] += row["calls"]
    assert len(found) > 100
    assert found == Counter(tuple(map(tuple, path)) for path in expected)


def test_foreign_threads_handlers_deep_recursion_and_the_exit(job):
    done = trace(job, 1, "edges.py", layer(job))
    foreign, handler, deep, shallow = (
        next(row for row in rows_of(job, "MPI_Barrier") if functions(row)[1:len(callers) + 1] == callers)
        for callers in (["in_foreign_thread"], ["in_handler"], ["descend"] * 3, ["descend", "descend", "<module>"]))
    assert len(foreign["path"]) == 2
    assert "use_handler" in functions(handler) and "<module>" not in functions(handler)
    assert deep["path_cut"] and functions(deep) == ["barrier"] + ["descend"] * 255 and "256" in done.stderr
    assert not shallow["path_cut"]
    assert {any(frame["file"].endswith(".py") for frame in row["path"]) for row in rows_of(job, "MPI_Iprobe")} == {True, False}
    [finalize] = rows_of(job, "MPI_Finalize")
    assert finalize["path"][-1]["line"] == line_of("python/edges.py", "torn down")


@with_mpi4py
def test_each_call_of_mpi4py_is_at_its_line_of_the_script(job):
    def at(text):
        return line_of("python/steps.py", text)

    done = trace(job, 2, "steps.py")
    assert done.stdout == "4 2\n" and "-g" not in done.stderr
    assert [0, "MPI_Allreduce", "steps.py", at("Allreduce")] in job.archive().calls
    assert [lines(row) for row in rows_of(job, "MPI_Allreduce")] == [[("energy", at("Allreduce")), ("<module>", at("first ="))]]
    assert [lines(row) for row in rows_of(job, "MPI_Barrier")] == [[("add", at("Barrier")), ("<module>", at("second ="))]]
    assert [lines(row) for row in rows_of(job, "MPI_Init_thread")] == [[("<module>", at("import MPI"))]]
    assert [row["site"]["file"] for row in rows_of(job, "MPI_Finalize")] == ["<Python's exit>"]


def test_an_unknown_python_gets_native_frames_and_one_line(job):
    done = job.mpirun(2, job.compile("python/future.c", "-rdynamic"))
    assert done.stderr.count("Python, 3.110.0, is unknown") == 1
    assert [0, "MPI_Barrier", "future.c", line_of("python/future.c", "MPI_Barrier")] in job.archive().calls


def test_a_program_that_is_linked_statically_with_python_keeps_its_own_frames(job):
    library = Path(*sysconfig.get_config_vars("LIBPL", "LIBRARY"))
    if not library.exists():
        pytest.skip("needs Python's static library")
    libraries = " ".join(sysconfig.get_config_vars("MODLIBS", "LIBS", "SYSLIBS")).split()
    job.mpirun(1, job.compile("python/embedder.c", "-rdynamic", "-no-pie", library, *(word for word in libraries if word[:2] == "-l")))
    [row] = rows_of(job, "MPI_Barrier")
    known = [frame["function"] for frame in row["path"] if frame["file"].endswith(("embedder.c", "<string>"))]
    assert known == ["meet", "exchange", "step", "<module>", "run_script", "main"] and not row["path_cut"]


@pytest.fixture
def old_python(job):
    """The rows of the calls that an imitation of Python 3.8 makes."""
    def run(case):
        job.mpirun(1, job.compile("python/past.c", "-rdynamic", "-pthread", output="python3.8"), layer(job), case)
        return rows_of(job, "MPI_Barrier")
    return run


def test_a_path_is_cut_where_native_frames_cannot_be_placed_among_pythons(old_python):
    rows = {(*functions(row), row["path_cut"]) for row in old_python("cold")}
    assert rows == {("barrier", "inner", "call_back", "outer", False), ("barrier", "inner", True)}


@pytest.mark.parametrize("case", ["overwritten", "unmapped"])
def test_a_daemon_threads_frame_may_be_freed_just_before_it_is_read(old_python, case):
    with_frames, without = sorted(old_python(case), key=lambda row: "inner" not in functions(row))
    assert functions(with_frames) == ["barrier", "inner"] and functions(without)[:2] == ["barrier", "_PyEval_EvalFrameDefault"]


@with_mpi4py
@pytest.mark.parametrize("paths", ["yes", "no"])
def test_the_modules_regions_and_markers_are_at_the_scripts_lines(job, paths):
    def at(text):
        return ["annotated.py", line_of("python/annotated.py", text)]

    assert trace(job, 1, "annotated.py", TRACE_ALL_EVENTS="no", TRACE_CALL_PATHS=paths).stdout == "solve\n"
    calls = [call[1:] for call in job.archive().calls]
    assert calls[:3] == [["step", *at('"step"')], ["größe", *at("marker")], ["solve", *at('"solve"')]]
    assert [call[0] for call in calls[3:]] == ["MPI_Barrier"]
    if paths == "yes":
        assert [functions(row) for row in rows_of(job, "MPI_Barrier")] == [["solve", "<module>"]]


@with_mpi4py
def test_a_region_that_began_before_mpi_init_has_its_line(job):
    trace(job, 1, "annotated.py")
    assert [0, "set-up", "annotated.py", line_of("python/annotated.py", "set-up")] in job.archive().calls


@with_mpi4py
def test_the_module_does_nothing_without_the_tracer(job):
    done = job.mpirun(1, PYTHON, PROGRAMS / "python/annotated.py", PYTHONPATH=MODULE)
    assert (done.stdout, done.stderr, list(job.folder.iterdir())) == ("solve\n", "", [])
    assert (MODULE / "mpitrace/py.typed").exists()


def test_the_module_refuses_to_decorate_what_returns_before_it_runs(job):
    script = "import mpitrace\n@mpitrace.region('r')\ndef steps(): yield"
    assert "TypeError: a call of a generator" in job.tool("run", PYTHON, "-c", script, check=False).stderr


@pytest.mark.parametrize("own, kept", [("", []), ("/a::b", ["/a", "", "b"])])
def test_run_leaves_the_users_python_path_in_front(job, own, kept):
    *first, last = job.tool("run", "printenv", "PYTHONPATH", env={"PYTHONPATH": own}).stdout.strip().split(":")
    assert first == kept and Path(last) == MODULE.resolve()
