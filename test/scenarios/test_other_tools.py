"""The tracer shares PMPI with other tools, and where it sees nothing it says so."""
import subprocess
from pathlib import Path

import pytest

from faults import told
from harness import BIN, LIB, PROGRAMS, SANITIZERS, Job, configured, line_of

pytestmark = pytest.mark.skipif(bool(SANITIZERS), reason="the sanitizers' runtime changes the order of libraries")
RUN = [BIN / "mpitrace", "run"]
TRACER = LIB / "libmpitrace.so"
SOURCE = "calls/two_sends.c"
CALLS = ["MPI_Init", "MPI_Comm_rank", "MPI_Ssend", "MPI_Send", "MPI_Finalize"]


@pytest.fixture(scope="module")
def program(tmp_path_factory):
    return Job(tmp_path_factory.mktemp("two_sends")).compile(SOURCE, "-Wl,-z,now", link=False)


def tool(job, *flags):
    return job.compile("calls/tool.c", "-shared", "-fPIC", *flags, link=False, output="tool.so")


def check_both_saw_it(job, done, source=SOURCE, calls=CALLS):
    assert done.stdout == "tool: 1 start, 1 send, 4 bytes\n"
    assert "directly" not in done.stderr
    found = job.archive()
    assert found.pairs == [(0, 1, 4), (0, 1, 8)]
    assert [call[1] for call in found.calls if call[0] == 0] == calls
    if source:
        assert [0, "MPI_Ssend", Path(source).name, line_of(source, "the wrapped one")] in found.calls


@pytest.mark.parametrize("kind", ["-DPLAIN", "-DBOTH_NAMES", "-DIN_PIECES"])
def test_run_keeps_a_preloaded_tool_at_work(job, program, kind):
    check_both_saw_it(job, job.mpirun(2, *RUN, program, LD_PRELOAD=tool(job, kind)))


@pytest.mark.parametrize("kind", ["-DPLAIN", "-DBOTH_NAMES", "-DNEXT"])
def test_a_tool_may_be_preloaded_first(job, program, kind):
    check_both_saw_it(job, job.mpirun(2, program, LD_PRELOAD=f"{tool(job, kind, '-Wl,-z,now')}:{TRACER}"))


@pytest.mark.parametrize("first", [True, False])
def test_a_tool_with_fortran_wrappers(job, first):
    source, libraries = "calls/two_sends.f90", [tool(job, "-DFORTRAN"), TRACER]
    preload = ":".join(map(str, libraries if first else libraries[::-1]))
    check_both_saw_it(job, job.mpirun(2, job.compile(source, link=False), LD_PRELOAD=preload), not first and source)


def test_a_program_may_wrap_calls_itself(job):
    check_both_saw_it(job, job.mpirun(2, *RUN, job.compile(SOURCE, PROGRAMS / "calls/tool.c", link=False)))


def test_a_wrapper_may_carry_out_a_call_by_others(job):
    program = job.compile(SOURCE, PROGRAMS / "calls/tool.c", "-DIN_PIECES", "-no-pie")
    check_both_saw_it(job, job.mpirun(2, program), None, [*CALLS[:2], "MPI_Issend", "MPI_Wait", *CALLS[3:]])


def test_a_program_with_the_static_library_is_traced_once_under_run(job):
    if not (LIB / "libmpitrace.a").exists():
        pytest.skip("built without the static library")
    done = job.mpirun(2, *RUN, job.compile(SOURCE, LIB / "libmpitrace.a", *configured("OTF2_LIBS"), link=False))
    assert "nothing was recorded" not in done.stderr and len(list(job.folder.glob("mpitrace-two_sends-*"))) == 1
    assert job.archive().pairs == [(0, 1, 4), (0, 1, 8)]


def check_nothing_was_recorded(job, earlier, command, cause):
    job.mpirun(2, *RUN, earlier)
    [line] = told(job.mpirun(2, *command))
    assert line.startswith("nothing was recorded") and cause in line
    summary = job.tool("summary", check=False)
    assert summary.returncode and not summary.stdout and "recorded nothing" in summary.stderr


def test_a_script_that_resets_the_preload_is_told_of(job, program):
    check_nothing_was_recorded(job, program, [*RUN, "sh", "-c", f"LD_PRELOAD= exec {program}"], "LD_PRELOAD")


def test_a_script_that_keeps_the_preload_gets_no_such_line(job, program):
    assert "nothing was recorded" not in job.mpirun(2, *RUN, "sh", "-c", f"/bin/true; {program}; exit").stderr
    assert job.archive().pairs


def test_without_a_launcher_too(job):
    [line] = told(job.run([*RUN, "sh", "-c", "LD_PRELOAD= exec true"]))
    assert line.startswith("nothing was recorded on this node") and "LD_PRELOAD" in line


@pytest.mark.parametrize("inner", [[], RUN])
def test_a_launcher_under_run_gets_no_such_line(job, program, inner):
    assert "nothing was recorded" not in job.run([*RUN, *job.launcher(2, *inner, program)]).stderr
    assert job.archive().pairs


def test_a_program_that_holds_its_own_mpi_is_told_of(job, program):
    """Debian has no static Open MPI, so one function stands in for it."""
    (job.folder / "own.c").write_text("int MPI_Init(void) { return 0; } int main(void) { return MPI_Init(); }")
    subprocess.run(["cc", "own.c", "-o", "own"], cwd=job.folder, check=True)
    check_nothing_was_recorded(job, program, [*RUN, "./own"], "MPI must be a shared library")


def test_a_start_by_pmpi_is_told_of(job, program):
    direct = job.compile(SOURCE, "-DSTART=PMPI_Init", link=False)
    check_nothing_was_recorded(job, program, [f"LD_PRELOAD={TRACER}", direct], "PMPI_Init")


@pytest.fixture(scope="module")
def deep(tmp_path_factory):
    job = Job(tmp_path_factory.mktemp("deep"))
    return [job.compile("calls/deep_host.c", "-ldl", link=False),
            job.compile(SOURCE, "-shared", "-fPIC", link=False, output="deep.so")]


def test_a_deeply_bound_plug_in_that_starts_mpi_is_told_of(job, program, deep):
    check_nothing_was_recorded(job, program, [*RUN, *deep], "deep.so calls MPI directly")


@pytest.mark.parametrize("end", ["stay", "close"])
def test_the_result_names_a_plug_in_whose_calls_it_lacks(job, deep, end):
    assert sum("deep.so calls MPI directly" in line for line in told(job.mpirun(2, *RUN, *deep, "init", end))) == 1
    assert "deep.so calls MPI directly" in job.tool("summary").stdout


def test_an_otf2_that_writes_otherwise_writes_the_events_itself(job, program):
    other = job.compile("other_otf2.c", "-D_GNU_SOURCE", "-shared", "-fPIC", link=False, output="other.so")
    job.mpirun(2, *RUN, program, LD_PRELOAD=other)
    assert job.archive().pairs == [(0, 1, 32), (0, 1, 64)]


def test_a_plugins_exit_handlers_run_when_the_c_library_comes_before_us(job):
    (job.folder / "plug.c").write_text("""#include <stdio.h>
        #include <stdlib.h>
        static void leave(void) { puts("left"); }
        __attribute__((constructor)) static void come(void) { atexit(leave); }""")
    (job.folder / "host.c").write_text("""#include <dlfcn.h>
        #include <stdio.h>
        int main(void) { dlclose(dlopen("./plug.so", RTLD_NOW | RTLD_DEEPBIND)); return puts("closed") < 0; }""")
    job.compile(job.folder / "plug.c", "-shared", "-fPIC", "-Wl,--no-as-needed", output="plug.so")
    host = job.compile(job.folder / "host.c", "-D_GNU_SOURCE", "-Wl,--no-as-needed", "-ldl", "-lc")
    assert job.run([host]).stdout.split() == ["left", "closed"]
