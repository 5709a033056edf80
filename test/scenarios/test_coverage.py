"""What the library wraps and exports, against the installed MPI's own header and libraries."""
import re
from fnmatch import fnmatchcase

import pytest

from harness import BUILD, INCLUDE, LIB, MPICC, MPIFC, SOURCE, configured

TABLE = SOURCE / "lib/calls/calls.table"
UNWRAPPED = TABLE.read_text().split("[unwrapped]\n")[1].split("\n\n")[0].split()


def is_listed(stem):
    return any(fnmatchcase(stem.lower(), pattern.lower()) for pattern in UNWRAPPED)


def symbols(job, *libraries, kinds="TW"):
    lines = job.run(["nm", "-D", "--defined-only", *libraries]).stdout.splitlines()
    return {words[2] for words in map(str.split, lines) if len(words) == 3 and words[1] in kinds}


def test_every_declared_function_is_wrapped_or_listed(job):
    (job.folder / "header.c").write_text("#include <mpi.h>\n")
    header = job.run([MPICC, "-E", "header.c"]).stdout
    declared = set(re.findall(r"\b(MPI_\w+) *\(", header)) & symbols(job, *configured("MPI_LIBRARIES"))
    assert len(declared) > 350
    missing = declared - symbols(job, LIB / "libmpitrace.so")
    assert [name for name in missing if not is_listed(name[4:])] == []


@pytest.mark.skipif(not MPIFC, reason="built without Fortran")
def test_every_fortran_entry_is_wrapped_or_listed(job):
    defined = {name for name in symbols(job, *configured("MPI_FORTRAN_LIBRARIES"))
               if re.fullmatch(r"mpi_\w*[^_]_", name)}
    assert len(defined) > 600
    missing = defined - symbols(job, LIB / "libmpitrace.so")
    assert [name for name in missing if not is_listed(re.sub(r"(_f08(ts)?|_f90)?_$", "", name[4:]))] == []


def test_only_the_public_interface_and_the_entries_of_mpi_are_exported(job):
    def stem(name):
        return name.lower().rstrip("_").removeprefix("mpitrace_")

    headers = (INCLUDE / "mpt.h").read_text() + (INCLUDE / "gasp.h").read_text()
    allowed = set(re.findall(r"\b((?:MT|gasp|mpitrace)_\w+)\(", headers))
    allowed |= set(re.findall(r"_process\.(\w+)\(", (SOURCE / "python/mpitrace/__init__.py").read_text()))
    allowed |= symbols(job, *configured("MPI_LIBRARIES"), *configured("MPI_FORTRAN_LIBRARIES"))
    exported = symbols(job, LIB / "libmpitrace.so", kinds="TWDBRVi") - {"__cxa_finalize"}  # see record/plugins.h
    stems = set(map(stem, allowed))
    assert sorted(name for name in exported if stem(name) not in stems and not name.startswith("__odr_asan")) == []
    assert [name for name in exported if not re.match(r"(mpi|mt|gasp|mpitrace|trace|summary|_)_", name.lower())] == []


def test_the_manual_lists_what_is_not_wrapped():
    section = (SOURCE / "docs/coverage.md").read_text().split("## Not wrapped")[1].split("\n## ")[0]
    assert set(re.findall(r"`MPI_([\w*]+)`", section)) == set(UNWRAPPED)


def test_a_row_with_a_misplaced_parameter_stops_the_build(job):
    table = job.folder / "calls.table"
    table.write_text(TABLE.read_text().replace("_ count type root comm", "_ count root type comm").replace(
        "_ counts _ type in", "counts _ _ type in"))
    done = job.run(["awk", "-f", TABLE.with_name("read.awk"), "-f", TABLE.with_name("generate.awk"),
                    "input=table", table, "input=header", BUILD / "generated/mpi.i",
                    "input=symbols", BUILD / "generated/mpi.symbols", "output=c"], check=False)
    assert done.returncode == 1
    assert re.search(r"parameter \d of MPI_\w+ is .*, so it is not `(root|type|counts)`", done.stderr)
