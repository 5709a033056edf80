"""From recorded paths to frames: inlined and tail calls, one's own code, status, other tracers' paths."""
import shutil
from collections import namedtuple
from pathlib import Path

import _otf2
import otf2
import pytest

from archives import NONE, Archive, collective, number_in
from hanging import Hang
from harness import MPICC, PROGRAMS, line_of

Frame = namedtuple("Frame", "function line is_own")


def at(text):
    return line_of("frames/app.c", text)


IN_SOLVER = ("solver_norm", line_of("frames/solver.c", "MPI_Allreduce"))
BY_ADVECT = [IN_SOLVER, ("inlined", at("in inlined")), ("advect", at("in advect")), ("main", at("first phase"))]
BY_REACT = [IN_SOLVER, ("chemistry", at("jump out")), ("react", at("jump within")), ("main", at("second phase"))]


def build(job, library="solver", debug="-g", library_debug="-g", program="app/app", static=False):
    """Lays out the sources in app/ and the library's folder, and builds each where it lies."""
    app, library = job.folder / "app", job.folder / library
    for folder, names in (app, ["app.c"]), (library, ["solver.c", "solver.h"]), ((job.folder / program).parent, []):
        folder.mkdir(parents=True, exist_ok=True)
        for name in names:
            shutil.copy(PROGRAMS / "frames" / name, folder)
    built = library / ("solver.o" if static else "libsolver.so")
    job.run([MPICC, "-O2", library_debug, "-c" if static else "-shared", "-fPIC", library / "solver.c", "-o", built])
    return job.compile(app / "app.c", "-O2", f"-I{library}", built, debug=debug, output=program)


def archived_paths(job, call):
    """The path of each such call, as OTF2's own reader gives it."""
    with otf2.reader.open(str(job.latest / "traces.otf2")) as trace:
        contexts = {context.source_code_location: context for context in trace.definitions.calling_contexts}
        libraries = {each.calling_context for each in trace.definitions.calling_context_properties
                     if each.name == "MPITRACE::LIBRARY"}

        def path(context):
            return [Frame(context.region.name, context.source_code_location.line_number, context not in libraries),
                    *path(context.parent)] if context else []
        return [path(contexts[site]) for _, event in trace.events
                if isinstance(event, otf2.events.Enter) and event.region.name == call
                for site in event.attributes.values()]


def places(paths):
    return [[frame[:2] for frame in path] for path in paths]


def reported(path):
    return [(frame["function"], frame["line"]) for frame in path]


def profiled_paths(job, call, folder=None):
    return sorted(reported(row["path"]) for row in job.report("summary", folder or job.latest)["paths"]
                  if row["call"] == call)


def callers(job):
    """The innermost function of the user's own, for the two reductions and the barrier."""
    return [next((frame.function for frame in path if frame.is_own), None)
            for call in ("MPI_Allreduce", "MPI_Barrier") for path in archived_paths(job, call)]


def test_paths_have_the_frames_of_inlined_calls_and_tail_calls(job):
    job.mpirun(1, build(job))
    assert places(archived_paths(job, "MPI_Allreduce")) == [BY_ADVECT, BY_REACT]
    assert profiled_paths(job, "MPI_Allreduce") == sorted([BY_ADVECT, BY_REACT])
    assert [call[2:] for call in job.archive().calls if call[1] == "MPI_Allreduce"] == [["solver.c", IN_SOLVER[1]]] * 2
    assert callers(job) == ["inlined", "chemistry", "main"]
    [text] = job.latest.glob("mpi_profile.*")
    [row] = [line.split() for line in text.read_text().splitlines() if line.startswith("site MPI_Allreduce")]
    assert row[2] == "2"


def test_traceback_level_moves_the_site_along_the_path(job):
    job.mpirun(1, build(job), TRACEBACK_LEVEL=2)
    assert places(archived_paths(job, "MPI_Allreduce")) == [BY_ADVECT[2:], BY_REACT[2:]]


@pytest.mark.parametrize("layout, expected, advised", [
    (dict(static=True), ["inlined", "chemistry", "main"], []),
    (dict(library="app/third_party/solver"), ["inlined", "chemistry", "main"], []),
    (dict(library="app/solver"), ["solver_norm", "solver_norm", "wrapped_barrier"], []),
    (dict(library_debug="-g0"), ["inlined", "chemistry", "main"], []),
    (dict(library="app/solver", library_debug="-g0"), ["inlined", "chemistry", "wrapped_barrier"], ["libsolver.so"]),
    (dict(debug="-g0", library_debug="-g0"), ["advect", "react", "main"], ["app"]),
    (dict(debug="-g0", library_debug="-g0", program="prefix/bin/app", library="prefix/lib"),
     ["solver_norm", "solver_norm", "main"], ["app", "libsolver.so"]),
], ids=["linked in", "vendored", "own library", "bare library", "own bare library", "bare program", "program in a library"])
def test_own_code_and_advice_follow_the_layout(job, layout, expected, advised):
    result = job.mpirun(1, build(job, **layout))
    assert callers(job) == expected
    assert sorted(Path(line.split(" has no debug")[0].split()[-1]).name for line in result.stderr.splitlines()
                  if "build it with -g" in line) == advised


def test_a_build_file_above_the_program_takes_in_its_neighbours(job):
    (job.folder / "CMakeLists.txt").touch()
    job.mpirun(1, build(job))
    assert callers(job) == ["solver_norm", "solver_norm", "wrapped_barrier"]


def test_a_checkout_within_the_project_is_a_library(job):
    (job.folder / "app/solver/.git").mkdir(parents=True)
    job.mpirun(1, build(job, library="app/solver"))
    assert callers(job) == ["inlined", "chemistry", "main"]


def test_the_standard_library_that_is_inlined_is_not_ones_own(job):
    job.mpirun(1, job.compile("frames/algorithm.cpp", "-O2", "-DOMPI_SKIP_MPICXX", "-DMPICH_SKIP_MPICXX", "-lstdc++"))
    [path] = archived_paths(job, "MPI_Barrier")
    assert path[0].function.startswith("std::")
    assert [frame[:2] for frame in path if frame.is_own] == [("main", line_of("frames/algorithm.cpp", "for_each"))]


@pytest.mark.parametrize("level", [0, 5])
def test_a_fortran_path_ends_at_the_program(job, level):
    job.mpirun(1, job.compile("frames/program.f90", "-O2"), TRACEBACK_LEVEL=level)
    [path] = archived_paths(job, "MPI_Barrier")
    expected = ["call halo"] if level else ["MPI_Barrier", "call halo"]
    assert [frame.line for frame in path] == [line_of("frames/program.f90", text) for text in expected]


def test_status_and_recover_give_paths_and_a_lost_library_spoils_only_its_frames(job):
    early = [*BY_REACT[:3], ("main", at("// early"))]
    with Hang(job, build(job), "hang") as hang:
        hang.until(lambda: [rank["call"] for rank in hang.status()["ranks"][:2]] == ["MPI_Allreduce"] * 2)
        first, second, _ = hang.status()["ranks"]
        assert [reported(first["path"]), reported(second["path"])] == [BY_ADVECT, early]
        assert (first["site"]["function"], first["caller"]["function"]) == ("solver_norm", "inlined")
        line = f"solver_norm, from chemistry (app.c:{at('jump out')}) < react (app.c:{at('jump within')}) < main"
        assert line in hang.text()
    (job.folder / "solver/libsolver.so").unlink()
    assert "libsolver.so" in job.tool("recover", hang.folder, check=False).stderr
    assert [path[1:] for path in profiled_paths(job, "MPI_Allreduce", hang.folder)] == sorted([BY_ADVECT[1:], early[1:]])
    assert f"chemistry (app.c:{at('jump out')}) < react" in hang.text()


class Unwound(Archive):
    """As Score-P writes with unwinding: events name calling contexts, which share source locations."""

    def __init__(self):
        super().__init__(2, ours=False)
        self.contexts = {}

    def barrier(self, rank, begin, end, *frames):
        context = NONE
        for function, line in *frames, ("MPI_Barrier", 0):
            source = number_in(self.sites, line) if line else NONE
            context = number_in(self.contexts, (number_in(self.regions, function), source, context))
        self.event(rank, begin, "CallingContextEnter", context, len(frames) + 2)
        self.event(rank, end, *collective("BARRIER"))
        self.event(rank, end, "CallingContextLeave", context)

    def write_definitions(self, writer):
        super().write_definitions(writer)
        for fields, number in self.contexts.items():
            _otf2.GlobalDefWriter_WriteCallingContext(writer, number, *fields)


def waiting_paths(job, archive):
    return [reported(wait["path"]) for wait in job.report("waits", archive.write(job.folder / "foreign"))["waits"]]


def test_an_unwound_archive_gives_its_paths(job):
    archive = Unwound()
    for rank in 0, 1:
        archive.barrier(rank, 300 * rank, 300, ("main", 40), ("advect", 26), ("norm", 17), ("reduce", 0))
        archive.barrier(rank, 400 + 100 * rank, 500, ("main", 41), ("react", 33), ("reduce", 0))
    assert waiting_paths(job, archive) == [[("reduce", 0), ("norm", 17), ("advect", 26), ("main", 40)],
                                           [("reduce", 0), ("react", 33), ("main", 41)]]


def test_an_instrumented_archive_gives_the_nesting_of_its_functions(job):
    archive = Archive(2, ours=False)
    archive.roles = dict.fromkeys(["main", "advect", "react", "norm"], (_otf2.REGION_ROLE_FUNCTION, _otf2.PARADIGM_COMPILER))
    for rank in 0, 1:
        archive.enter(rank, 0, "main")
        for phase, begin, end in ("advect", 0, 300), ("react", 400, 500):
            archive.enter(rank, begin, phase)
            archive.enter(rank, begin, "norm")
            archive.call(rank, "Barrier", 0, end if rank else begin, end, collective("BARRIER"))
            archive.leave(rank, end, "norm")
            archive.leave(rank, end, phase)
        archive.leave(rank, 500, "main")
    rows = job.report("waits", "--by", "path", archive.write(job.folder / "foreign"))["waits"]
    assert [[frame["function"] for frame in row["path"]] for row in rows] == [["norm", "advect", "main"], ["norm", "react", "main"]]
