"""However a program is linked, loaded or started, it runs as it would untraced."""
import shutil
import sys
from collections import Counter

import pytest

from harness import LIB, MPI_NAME, OPEN_MPI, PROGRAMS, SANITIZERS, Job, configured

PRELOAD = f"LD_PRELOAD={LIB}/libmpitrace.so"
debians_mpi = pytest.mark.skipif(not MPI_NAME.startswith("Open MPI 4") or bool(SANITIZERS),
                                 reason="only for the MPI that the distribution's programs are built for")


def calls_of(found, rank=0):
    return [call[1] for call in found.calls if call[0] == rank]


def check_sentinels(job):
    found = job.archive()
    assert calls_of(found) == ["MPI_Init", "MPI_Comm_rank", "MPI_Allreduce", "MPI_Sendrecv_replace", "MPI_Finalize"]
    assert found.pairs == [(0, 1, 4), (1, 0, 4)]
    assert sum("Sent: 4, Received: 4" in text for records in found.inside for _, text in records) == 2
    assert all(call[2].startswith("sentinels") for call in found.calls if call[1] == "MPI_Allreduce")


@pytest.mark.parametrize("binding", ["-DMPIF_H", "-DF08"])
@pytest.mark.parametrize("way", ["linked", "static", "preloaded", "plug-in, preloaded", "plug-in, linked"])
def test_fortran_keeps_its_sentinels_and_may_finalize_without_ierror(job, binding, way):
    flags = ["-DPLUG_IN", "-shared", "-fPIC"] if "plug-in" in way else ["-O2"]
    if way == "static":
        if not (LIB / "libmpitrace.a").exists():
            pytest.skip("built without the static library")
        flags += [LIB / "libmpitrace.a", *configured("OTF2_LIBS")]
    program = job.compile("calls/sentinels.F90", binding, "-Wl,--as-needed", *flags, link="linked" in way)
    host = [job.compile("calls/host.c", "-Wl,--as-needed", link=False)] if "plug-in" in way else []
    job.mpirun(2, *host, program, preload="preloaded" in way)
    check_sentinels(job)


def test_exceptions_pass_through_and_a_tail_call_is_recorded(job):
    job.mpirun(2, job.compile("calls/exceptions.cpp", "-O2", "-lstdc++"))
    assert calls_of(job.archive()) == ["MPI_Init", *["MPI_Send"] * 3, "MPI_Comm_delete_attr", "MPI_Barrier",
                                       "MPI_Finalize"]


@pytest.mark.parametrize("binding", ["LD_BIND_NOW=", "LD_BIND_NOW=1"])
def test_a_shell_does_not_notice_the_library(job, binding):
    done = job.run(["env", PRELOAD, binding, "sh", "-c", "echo one | cat; exit 3"], check=False)
    assert (done.returncode, done.stdout, done.stderr) == (3, "one\n", "")
    assert list(job.folder.iterdir()) == []


@pytest.fixture(scope="module")
def dynamic(tmp_path_factory):
    return Job(tmp_path_factory.mktemp("dynamic")).compile("calls/dynamic.c")


@pytest.mark.skipif(bool(SANITIZERS), reason="the sanitizers' runtime cannot be taken out of a process")
def test_a_program_of_another_mpi_runs_untraced_and_is_told_why(job):
    other = "mpich" if OPEN_MPI else "openmpi"
    if not shutil.which(f"mpicc.{other}"):
        pytest.skip(f"needs {other}")
    job.run([f"mpicc.{other}", PROGRAMS / "cases/children.c", "-o", "program"])
    done = job.run([f"mpirun.{other}", "-np", 2, "env", PRELOAD, "./program"])
    assert done.stdout.count("child") == 8
    assert done.stderr.count(f"this library is built for {MPI_NAME}") == 1
    assert not job.latest.exists()


@pytest.mark.skipif(not OPEN_MPI, reason="untraced too, MPICH over UCX fails or hangs when it spawns")
def test_a_spawned_job_has_its_own_run_and_messages_to_it_are_attributes(job, dynamic):
    # Open MPI does not share memory between jobs.
    loopback = {"OMPI_MCA_btl": "self,tcp", "OMPI_MCA_btl_tcp_if_include": "lo"}
    done = job.run(job.launcher(1, dynamic, "spawn"), env=loopback)
    assert Counter(done.stdout.splitlines()) == {"sum 1": 4, "sum 2": 2}
    runs = [path for path in job.folder.glob("mpitrace-*") if not path.is_symlink()]
    assert len(runs) == 2
    for run in runs:
        found = job.archive(run)
        assert found.pairs == [(0, 0, 4)]
        assert [(attributes.get("unpaired"), attributes.get("tag"), attributes.get("bytes"))
                for call, attributes in zip(found.calls, found.attributes)
                if call[1] == "MPI_Sendrecv_replace"] == [(2, 3, 4), (2, 3, 4), (None, None, None)]
        assert {"MPI_Allreduce": 3}.items() <= {
            row["name"]: row["calls"] for row in job.report("summary", run)["functions"]}.items()


def test_sessions_run_unharmed(job, dynamic):
    done = job.mpirun(2, dynamic, "session")
    if "no sessions" in done.stdout:
        pytest.skip("this MPI has no sessions")
    assert done.stdout == "sum 2\n" * 2
    assert done.stderr.count("nothing was recorded") == 1
    assert job.mpirun(2, dynamic, "both").stdout == "sum 2\n" * 4
    found = job.archive()
    assert calls_of(found).count("MPI_Sendrecv_replace") == 2
    assert found.pairs == [(0, 1, 4), (1, 0, 4)]


@pytest.mark.skipif(OPEN_MPI, reason="only MPICH puts off the end of MPI_Finalize")
def test_a_session_that_outlives_mpi_finalize_does_not_hold_back_the_archive(job, dynamic):
    done = job.mpirun(2, dynamic, "outlive")
    assert done.stdout == "sum 2\n" * 6
    assert done.stderr.count("a session was still open") == 1 and "has not called" not in done.stderr
    assert job.archive().pairs == [(0, 1, 4), (1, 0, 4)]


@debians_mpi
def test_an_mpi4py_script_is_traced(job):
    pytest.importorskip("mpi4py")
    assert job.mpirun(3, sys.executable, PROGRAMS / "calls/ring.py", preload=True).stdout == "6.0\n"
    assert [pair[:2] for pair in job.archive().pairs if pair[2] == 80] == [(0, 1), (1, 2), (2, 0)]
