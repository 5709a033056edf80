"""Calls that the compiler leaves without a line of their own: generic, merged and tail calls."""
import csv
import io
import os
import random

import pytest

from harness import MPICC, MPIFC, PROGRAMS, line_of

CHOOSE = "#include <stdlib.h>\nint choose_(void) { return rand() % 4; }\n"
WITHOUT_OWN_LINE = "call MPI_Sendrecv_replace(total, zero, kind, zero, tags({line}), zero, tags({line}), comm, status, e)"
WITH_OWN_LINE = "call MPI_Sendrecv_replace(total, 0, MPI_INTEGER, 0, {line}, 0, {line}, comm, status, e)"
FORTRAN = {
    "head": "module state\nuse mpi\ninteger, external :: choose\ninteger :: total = 0, zero = 0, tags(9999)\n"
            "integer :: kind = MPI_INTEGER, comm = MPI_COMM_WORLD, status(MPI_STATUS_SIZE)\nend module",
    "open": "subroutine part{n}()\nuse state\ninteger :: i0, i1, i2, e", "close": "end subroutine",
    "calls": [WITHOUT_OWN_LINE, WITH_OWN_LINE], "guard": "if (choose() == 0) ",
    "work": ["total = total * 3 + choose()", "total = total + 1", "! call MPI_Barrier(comm, e)\ntotal = total / 2"],
    "blocks": [["if (choose() == 1) then", "end if"], ["if (choose() < 2) then", "else", "end if"],
               ["do i{depth} = 1, choose()", "end do"], ["do while (choose() == 2)", "end do"],
               ["select case (choose())\ncase (0)", "case (1)", "case (2)", "case (3)", "end select"]],
    "main": "program random\nuse state\ninteger :: i, e\ntags = [(i, i = 1, 9999)]\ncall MPI_Init(e)\ndo i = 1, 40\n"
            "{parts}\nend do\ncall MPI_Finalize(e)\nend program", "part": "call part{n}()",
}
C = {
    "head": "#include <mpi.h>\nint choose_(void);\nunsigned total;",
    "open": "__attribute__((noinline)) void part{n}(void)\n{{", "close": "total += choose_();\n}}",
    "calls": ["MPI_Sendrecv_replace(&total, 0, MPI_INT, 0, {line}, 0, {line}, MPI_COMM_WORLD, MPI_STATUS_IGNORE);"],
    "guard": "if (!choose_()) ", "work": ["total = total * 3 + choose_();", "total++;"],
    "blocks": [["if (choose_() == 1) {{", "}}"], ["if (choose_() < 2) {{", "}} else {{", "}}"],
               ["for (int i{depth} = choose_(); i{depth}; i{depth}--) {{", "}}"]],
    "main": "int main(void) {{ MPI_Init(0, 0); for (int i = 0; i < 40; i++) {{\n{parts}\n}} MPI_Finalize(); }}",
    "part": "part{n}();",
}


def random_program(language, seed, parts=12):
    """Every call has its own line as its tag."""
    chance, lines = random.Random(seed), []

    def add(text, **fields):
        lines.extend(text.format(line=len(lines) + 1, **fields).split("\n"))

    def statements(depth):
        for _ in range(chance.randint(1, 3)):
            kind = chance.choice(["calls", "calls", "work", "guard"] + ["blocks"] * (3 - depth))
            if kind == "guard":
                add(language["guard"] + chance.choice(language["calls"]))
            elif kind != "blocks":
                add(chance.choice(language[kind]))
            else:
                *openers, closer = chance.choice(language["blocks"])
                for opener in openers:
                    add(opener, depth=depth)
                    statements(depth + 1)
                add(closer)

    add(language["head"])
    for n in range(parts):
        add(language["open"], n=n)
        statements(0)
        add(language["close"])
    add(language["main"], parts="\n".join(language["part"].format(n=n) for n in range(parts)))
    return "\n".join(lines) + "\n"


def build(job, compiler, *words):
    wrapper = MPIFC if compiler == "gfortran" else MPICC
    if not wrapper:
        pytest.skip("built without Fortran")
    job.run([wrapper, "-g", *words], env={} if wrapper == MPIFC else {"OMPI_CC": compiler, "MPICH_CC": compiler})


def traced_calls(job, ranks=1, **settings):
    """Runs ./program. Each row of the export also gets its first and last line."""
    job.mpirun(ranks, "./program", preload=True, **settings)
    rows = list(csv.DictReader(io.StringIO(job.tool("export", "--csv").stdout)))
    for row in rows:
        first, _, last = (row["site_line"] or "0").partition("..")
        row["lines"] = (int(first), int(last or first))
    return rows


def sites_of(rows, name):
    return sorted({(row["site_function"], *row["lines"]) for row in rows if row["name"] == name})


@pytest.mark.tools
@pytest.mark.parametrize("seed", range(int(os.environ.get("LINE_SEEDS", 1))))
@pytest.mark.parametrize("compiler, level, least_exact", [
    ("gfortran", "-O0", 0.3), ("gfortran", "-O2", 0.3), ("gcc", "-O2", 0.8), ("gcc", "-Os", 0.5), ("clang", "-O2", 0.5)])
def test_the_lines_given_hold_every_call_of_a_random_program(job, compiler, level, least_exact, seed):
    source = job.folder / ("random.f90" if compiler == "gfortran" else "random.c")
    source.write_text(random_program(FORTRAN if compiler == "gfortran" else C, seed))
    (job.folder / "choose.c").write_text(CHOOSE)
    build(job, compiler, level, source, "choose.c", "-o", "program")
    calls = {(int(row["tag"]), *row["lines"]) for row in traced_calls(job) if row["name"] == "MPI_Sendrecv_replace"}
    assert len(calls) > 20
    assert not sorted(call for call in calls if not call[1] <= call[0] <= call[2])
    assert sum(first == last for _, first, last in calls) >= least_exact * len(calls)


@pytest.mark.parametrize("level", ["-O0", "-O2"])
def test_two_generic_waits_are_two_sites_and_either_can_count_steps(job, level):
    build(job, "gfortran", level, PROGRAMS / "generic_calls.f90", "-o", "program")
    lines = [line_of("generic_calls.f90", f"MPI_Wait(requests({n})") for n in (1, 2)]
    assert [site[1:] for site in sites_of(traced_calls(job, 2), "MPI_Wait")] == [(line, line) for line in lines]
    for line in lines:
        rows = traced_calls(job, 2, TRACE_STEPS=f"generic_calls.f90:{line}:1")
        assert (rows[0]["name"], rows[0]["lines"]) == ("MPI_Wait", (line, line))


def test_without_the_source_a_generic_call_gets_lines_that_hold_it(job):
    source = job.folder / "generic_calls.f90"
    source.write_text((PROGRAMS / source.name).read_text())
    build(job, "gfortran", source, "-o", "program")
    source.unlink()
    lines = [line_of(source.name, f"MPI_Wait(requests({n})") for n in (1, 2)]
    found = sites_of(traced_calls(job, 2), "MPI_Wait")
    assert len(found) == 2 and all(first <= line <= last <= first + 1 for line, (_, first, last) in zip(lines, found))


@pytest.mark.parametrize("compiler, level", [("gcc", "-O2"), ("gcc", "-Os"), ("clang", "-O2")])
def test_a_tail_call_has_its_line_and_merged_calls_a_range(job, compiler, level):
    build(job, compiler, level, PROGRAMS / "optimised_calls.c", "-o", "program")
    rows = traced_calls(job, 3)
    barrier = line_of("optimised_calls.c", "MPI_Barrier(")
    assert sites_of(rows, "MPI_Barrier") == [("meet", barrier, barrier)]
    sends = [row for row in rows if row["name"] == "MPI_Send"]
    assert len(sends) == 2
    for row in sends:
        line = line_of("optimised_calls.c", f"MPI_INT, 2, {row['tag']},")
        assert row["site_function"] == "main" and row["site_file"] == str(PROGRAMS / "optimised_calls.c")
        assert row["lines"][0] <= line <= row["lines"][1]
    first, last = sends[0]["lines"]
    if first != last:
        label = f"optimised_calls.c:{first}-{last}"
        assert label in job.tool("summary").stdout and label in job.tool("messages", "--line", label).stdout
        assert f'"last_line": {last}' in job.tool("summary", "--json").stdout
        assert len(sites_of(traced_calls(job, 3, TRACE_STEPS=f"{label}:1"), "MPI_Send")) == 1


@pytest.mark.tools
@pytest.mark.parametrize("compiler, dwarf", [("gcc", "-gdwarf-5"), ("gcc", "-gdwarf-4"), ("clang", "-gdwarf-5")])
def test_tail_calls_are_followed_as_far_as_they_can_be_told(job, compiler, dwarf):
    source = PROGRAMS / "tail_calls.c"
    build(job, compiler, "-O2", "-DLIBRARY", "-shared", "-fPIC", source, "-o", "libtail.so")
    build(job, compiler, "-O2", dwarf, source, job.folder / "libtail.so", "-o", "program")

    def at(function, text, last_text=None):
        return [(function, line_of(source.name, text), line_of(source.name, last_text or text))]

    rows = traced_calls(job)
    assert sites_of(rows, "MPI_Barrier") == at("innermost", "end of a chain")
    assert sites_of(rows, "MPI_Bcast") == at("release_or_meet", "beside a jump")
    assert sites_of(rows, "MPI_Allreduce") == sites_of(rows, "MPI_Scan") == at("either", "one of two", "other of two")
    assert sites_of(rows, "MPI_Exscan") == [("in_library", 0, 0)]
    assert sites_of(rows, "MPI_Reduce_local") == [("unknown function, called through a pointer", 0, 0)]
    rows = traced_calls(job, TRACEBACK_LEVEL=1)
    assert sites_of(rows, "MPI_Barrier") == at("outermost", "chain's link")
    assert sites_of(rows, "MPI_Reduce_local") == at("main", "the pointer's call")
    line = line_of(source.name, "beside a jump")
    assert traced_calls(job, TRACE_STEPS=f"{source.name}:{line}:1")[0]["name"] == "MPI_Bcast"


@pytest.mark.parametrize("flags", ["-O0", "-O0 -fno-plt", "-O2 -no-pie -fno-pie"])
def test_a_pointer_to_mpi_keeps_its_line_and_a_jump_in_a_library_is_noticed(job, flags):
    (job.folder / "pointer.c").write_text("""#include <mpi.h>
        int (*volatile meet)(MPI_Comm) = 0; void in_library(void);
        int main(void) { MPI_Init(0, 0); meet = MPI_Barrier;
            meet(MPI_COMM_WORLD);
            in_library(); return MPI_Finalize() != 0; }""")
    build(job, "gcc", "-O2", "-DLIBRARY", "-shared", "-fPIC", PROGRAMS / "tail_calls.c", "-o", "libtail.so")
    build(job, "gcc", *flags.split(), "pointer.c", job.folder / "libtail.so", "-o", "program")
    rows = traced_calls(job)
    assert sites_of(rows, "MPI_Barrier") == [("main", 4, 4)] and sites_of(rows, "MPI_Init") == [("main", 3, 3)]
    assert sites_of(rows, "MPI_Exscan") == [("in_library", 0, 0)]


@pytest.mark.parametrize("source, level", [("same_calls.c", "-O2"), ("same_calls.c", "-Os"), ("same_calls.f90", "-O2")])
def test_merged_calls_with_the_same_arguments_get_a_range_and_no_others_do(job, source, level):
    """Before each barrier the program sends itself a message, whose tag is the barrier's line."""
    build(job, "gcc" if source.endswith(".c") else "gfortran", level, PROGRAMS / source, "-o", "program")
    rows = [row for row in traced_calls(job) if row["name"] in ("MPI_Sendrecv_replace", "MPI_Barrier")]
    found = {int(told["tag"]): barrier["lines"] for told, barrier in zip(rows[::2], rows[1::2])}
    marked = {mark: [n for n, text in enumerate((PROGRAMS / source).read_text().split("\n"), 1) if text.rstrip(" */").endswith(mark)]
              for mark in ("merged", "alone")}
    assert found == {line: (marked["merged"][0], marked["merged"][-1]) for line in marked["merged"]} | {
        line: (line, line) for line in marked["alone"]}
