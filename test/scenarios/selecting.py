"""What the tests of the gate, the settings and the programming interface share."""
import functools
import re
import shlex
import tempfile
from pathlib import Path

import archive
from harness import BUILD, LIB, Job

SCRIPT = "selecting/script.c"
BRACKETS = ("-DSTART=MT_trace_start", "-DSTOP=MT_trace_stop")
SKIPPING = {"TRACE_CYCLE_COUNTER": "no"}
STEP = ["MPI_Barrier", "MPI_Irecv", "MPI_Send", "MPI_Wait"]
BUILT = tempfile.TemporaryDirectory(prefix="built-")


@functools.cache
def built(*arguments, **options):
    """Job.compile, done once for each set of arguments."""
    return Job(Path(tempfile.mkdtemp(dir=BUILT.name))).compile(*arguments, **options)


def script(job, words, flags=(), ranks=2, **settings):
    """Runs script.c. The words are put between init and finalize, unless they have their own."""
    words = words.split() if "init" in words.split() else ["init", *words.split(), "finalize"]
    return job.mpirun(ranks, built(SCRIPT, *flags), *words, **settings)


@functools.cache
def static_library():
    otf2 = re.search(r"^OTF2_LIBS = (.*)", (BUILD / "GNUmakefile").read_text(), re.MULTILINE)[1]
    return (LIB / "libmpitrace.a", *shlex.split(otf2), "-lm")


def traced(found, rank=0):
    return [name for own, name, _, _ in found.calls if own == rank]


def profiled(job, *options):
    return {row["name"]: row["calls"] for row in job.report("summary", *options)["functions"]}


def arrows(found, sender=0):
    """The sizes of a rank's paired messages, which script.c makes the numbers of their steps."""
    return [size for source, _, size in found.pairs if source == sender]


def step_marks(job, location=0):
    """The numbers of the steps that begin on a location."""
    lines = "\n".join(archive.otf2_print("-L", location, job.latest / "traces.otf2"))
    return [int(number) for number in re.findall(r'"step" <\d+>; UINT64; (\d+)', lines)]


def outline(job, location=0):
    """A location's events as "outer(inner Barrier)", with | for the gap between brackets."""
    words = []
    for line in archive.otf2_print("-L", location, job.latest / "traces.otf2"):
        if re.match(r"(ENTER|LEAVE) .* <0>$", line):
            continue  # the program's own region
        if line.startswith("ENTER"):
            words.append(re.search(r'Region: "(?:MPI_)?(.*)" <', line)[1] + "(")
        elif line.startswith("LEAVE"):
            words.append(") ")
        elif line.startswith("MEASUREMENT_ON_OFF") and "Mode: OFF" in line:
            words.append("| ")
    return "".join(words).replace("()", "").replace(" )", ")").strip()
