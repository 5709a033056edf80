"""Builds and runs MPI programs and the tools against the staged installation."""
import ctypes
import json
import os
import platform
import struct
import subprocess
import tempfile
from pathlib import Path

import pytest

import archive

TESTS = Path(__file__).resolve().parent
SOURCE = TESTS.parent
PROGRAMS = TESTS / "programs"
BUILD = Path(os.environ["MPITRACE_BUILD"])
BIN = Path(os.environ["MPITRACE_BINDIR"])
LIB = Path(os.environ["MPITRACE_LIBDIR"])
INCLUDE = Path(os.environ["MPITRACE_INCLUDEDIR"])
MPICC, MPIFC, MPIEXEC = (os.environ[name] for name in ("MPICC", "MPIFC", "MPIEXEC"))
MPI_NAME = os.environ["MPI_NAME"]
OPEN_MPI = MPI_NAME.startswith("Open MPI")
SANITIZERS = os.environ["SANITIZERS"].split()
# A program that was built without the sanitizers has to load their runtime before the C library.
SANITIZER_RUNTIME = subprocess.getoutput("gcc -print-file-name=libasan.so") + ":" if SANITIZERS else ""
REQUIRE_ALL = os.environ.get("REQUIRE_ALL") == "yes"

# Two of Open MPI's launchers that run together race to make and remove one session folder, so each gets its own.
SESSIONS = tempfile.TemporaryDirectory(prefix="mpi-", ignore_cleanup_errors=True)

ENVIRONMENT = {name: value for name, value in os.environ.items() if not name.startswith("TRACE_")} | {
    # Open MPI as root, past the core count and in shared memory.
    "OMPI_ALLOW_RUN_AS_ROOT": "1", "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM": "1",
    "OMPI_MCA_rmaps_base_oversubscribe": "1", "PRTE_MCA_rmaps_default_mapping_policy": ":oversubscribe",
    "OMPI_MCA_hwloc_base_binding_policy": "none", "OMPI_MCA_mpi_yield_when_idle": "1",
    "OMPI_MCA_btl": "self,vader", "OMPI_MCA_pml": "ob1", "OMPI_MCA_oob_tcp_if_include": "lo",
    "UCX_TLS": "self,sm",
    # MPI libraries leak by design, and a preloaded library comes before the sanitizer's runtime.
    # Programs that are meant to crash must die by their signal.
    "ASAN_OPTIONS": "detect_leaks=0:verify_asan_link_order=0:handle_segv=0",
}


def may_sample():
    """Whether the kernel lets a process sample itself."""
    task_clock = struct.pack("IIQQQQQ", 1, 128, 1, 10**9, 0, 0, 0b1100001).ljust(128, b"\0")
    perf_event_open = {"x86_64": 298, "aarch64": 241}[platform.machine()]
    event = ctypes.CDLL(None).syscall(perf_event_open, task_clock, 0, -1, -1, ctypes.c_ulong(0))
    return event >= 0 and not os.close(event)


SAMPLING = may_sample()
if not SAMPLING:
    # Or every job would say so.
    ENVIRONMENT["TRACE_SAMPLE_RATE"] = "0"


def configured(variable):
    """The words that configure gave a variable of the build."""
    lines = (BUILD / "GNUmakefile").read_text().splitlines()
    return next(line.split()[2:] for line in lines if line.startswith(f"{variable} ="))


def line_of(source, text):
    """The number of the one line of a test program that holds this text."""
    lines = (PROGRAMS / source).read_text().splitlines()
    [number] = [number for number, line in enumerate(lines, 1) if text in line]
    return number


class Job:
    """One test's scratch folder, and the commands that run in it."""

    def __init__(self, folder):
        self.folder = folder
        self.latest = folder / "mpitrace-latest"

    def start(self, command, timeout=120, env=None, **options):
        """Starts a command under timeout(1) and returns its Popen."""
        options = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE} | options
        session = {"OMPI_MCA_orte_tmpdir_base": tempfile.mkdtemp(dir=SESSIONS.name)}
        return subprocess.Popen(["timeout", "-k", "5", str(timeout), *map(str, command)], cwd=self.folder,
                                env=ENVIRONMENT | session | (env or {}), text=True, errors="replace", **options)

    def run(self, command, check=True, **options):
        process = self.start(command, **options)
        out, err = process.communicate()
        assert not check or process.returncode == 0, f"{command} exited {process.returncode}:\n{out}{err}"
        return subprocess.CompletedProcess(command, process.returncode, out, err)

    def compile(self, source, *flags, link=True, output=None, debug="-g"):
        """Compiles a file of test/programs, or any absolute path, and returns the program."""
        source = PROGRAMS / source
        fortran = source.suffix.lower() in (".f", ".f90")
        if fortran and not MPIFC:
            pytest.skip("built without Fortran")
        program = self.folder / (output or source.stem)
        library = [f"-L{LIB}", f"-Wl,-rpath,{LIB}", "-lmpitrace"] if link else []
        self.run([MPIFC if fortran else MPICC, debug, *SANITIZERS, f"-I{INCLUDE}", source, "-o", program,
                  *flags, *library])
        return program

    def launcher(self, ranks, *command, preload=False, **settings):
        """The mpirun command line. Keyword arguments are the ranks' environment variables."""
        words = [f"{name}={value}" for name, value in settings.items()]
        words += [f"LD_PRELOAD={SANITIZER_RUNTIME}{LIB}/libmpitrace.so"] * preload
        return [MPIEXEC, "-np", ranks, "env", *words, *command]

    def mpirun(self, ranks, *command, check=True, timeout=120, **settings):
        return self.run(self.launcher(ranks, *command, **settings), check=check, timeout=timeout)

    def tool(self, *arguments, **options):
        return self.run([BIN / "mpitrace", *arguments], **options)

    def report(self, *arguments):
        return json.loads(self.tool(*arguments, "--json").stdout)

    def archive(self, folder=None):
        """The archive of the latest run, which must be sound."""
        found = archive.read((folder or self.latest) / "traces.otf2")
        assert found.faults == []
        return found
