"""Every kind of call has its exact records and bytes, in each of MPI's bindings."""
import csv
import io
import re
from collections import Counter

import pytest

import archive
from call_script import paragraphs
from harness import LIB, OPEN_MPI

FIELDS = re.compile(r"\b(?:Receiver|Sender|Tag|Length|Operation|Root|Sent|Received|Remote|Bytes|Type|Mode|"
                    r"Operation Flags|Bytes Request|Bytes Result): (\w+|\{.*?\})")
INTEGERS = ["-DCOUNT=4", "-DPLACE=4"]
# The source, its flags, and how the library's entry for a function ends.
BINDINGS = {
    "C": ("every_call.c", [], ""),
    "C, large counts": ("every_call.c", ["-DCOUNT=MPI_Count", "-DPLACE=MPI_Aint"], ""),
    "mpif.h": ("every_call.F90", [*INTEGERS, "-fallow-argument-mismatch"], "_"),
    "use mpi": ("every_call.F90", [*INTEGERS, "-DMODULE"], "_"),
    "use mpi_f08": ("every_call.F90", [*INTEGERS, "-DF08"], "_f08(?:ts)?_"),
    "use mpi_f08, large counts": ("every_call.F90", ["-DCOUNT=8", "-DPLACE=8", "-DF08"], "_f08(?:ts)?_"),
}


def in_short(kind, text):
    return " ".join([kind.removeprefix("MPI_"), *re.findall(r"\w+", " ".join(FIELDS.findall(text)))])


@pytest.mark.parametrize("binding", BINDINGS)
def test_every_kind_of_call_is_recorded_exactly(job, binding):
    source, flags, ending = BINDINGS[binding]
    in_c, large = not ending, "large" in binding
    exported = job.run(["nm", "-D", "--defined-only", LIB / "libmpitrace.so"]).stdout
    entries = {name.lower() for name in re.findall(
        r" MPI_(\w*[a-z]\w*)$" if in_c else rf" mpi_(\w+){ending}$", exported, re.M)}
    if OPEN_MPI and "f08" in binding:
        entries.discard("psend_init")  # Open MPI 5.0 declares its count with one size and reads another
    # MPICH's older bindings read only the low half of this count.
    flags = [*flags, f"-DWIDE={3 + (7 << 32) * (ending == '_' and not OPEN_MPI)}_8"]
    if large and " MPI_Send_c\n" not in exported:
        pytest.skip("this MPI has no large counts")
    calls = [call for paragraph in paragraphs() if all(call.name.lower() in entries for call in paragraph)
             for call in paragraph]

    def suffix(call):
        entry = f" MPI_{call.name}_c$" if in_c else rf" mpi_{call.name.lower()}(_c{ending}|{ending}large_)$"
        takes_counts = in_c or re.search("#|sizes", call.arguments)
        return "_c" if large and takes_counts and re.search(entry, exported, re.M) else ""

    (job.folder / "calls.inc").write_text("".join(
        (call.in_c(suffix(call)) if in_c else call.in_fortran(suffix(call))) + "\n" for call in calls))
    job.mpirun(2, job.compile("calls/" + source, *flags, "-I.", "-w", *["-ffree-line-length-none"] * (not in_c)))
    assert len(calls) > 200

    found, counts, sizes = job.archive(), Counter(), Counter()
    for me in range(2):
        expected = []
        for call in calls:
            if call.rank in ("", str(me)):
                name, (records, size) = f"MPI_{call.name}{suffix(call)}", call.expected(me)
                expected.append((name, records))
                counts[name] += 1
                sizes[name] += size
        recorded = []
        for (rank, name, *_), records, attributes in zip(found.calls, found.inside, found.attributes):
            if rank == me and "calls" in attributes:
                counts[name] += attributes["calls"]
            elif rank == me:
                recorded.append((name, [in_short(*record) for record in records]))
        assert not (wrong := [f"{one}, not {other}" for one, other in zip(recorded, expected, strict=True)
                              if one != other]), "\n".join(wrong)
    assert {row["name"]: (row["calls"], row["bytes"]) for row in job.report("summary")["functions"]} == {
        name: (counts[name], sizes[name]) for name in counts}
    collectives = {call[1] for call, records in zip(found.calls, found.inside)
                   if any(kind == "MPI_COLLECTIVE_END" for kind, _ in records)}
    exported_sizes = Counter()
    for row in csv.DictReader(io.StringIO(job.tool("export", "--csv").stdout)):
        exported_sizes[row["name"]] += int(row["bytes"] or 0)
    assert len(collectives) > 10
    assert {name: exported_sizes[name] for name in collectives} == {name: sizes[name] for name in collectives}
    definitions = "\n".join(archive.otf2_print("-G", job.latest / "traces.otf2"))
    for kind, name in ("COMM", "two nodes"), ("RMA_WIN", "the window"), ("IO_REGULAR_FILE", "data file"):
        assert re.search(rf'^{kind} .* Name: "{name}"', definitions, re.M)
