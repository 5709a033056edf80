"""Makes the fuzzers' first inputs from real runs. usage: seeds.py FOLDER, as `make fuzz-seeds` does."""
import shutil
import sys
import tempfile
from pathlib import Path

from faults import await_keepers
from hanging import Hang
from harness import TESTS, Job
from journals import number

# As in journal.c.
FILE_NAMES = ["definitions", "spool", "residue0", "residue1", "ring0", "ring1", "copy0", "copy1", "log", "state"]
SKIP_FINISHING = 4
SMALL = {"TRACE_BUFFER_SIZE": "8K"}


def bundle(journal, seed):
    packed = b""
    for path in sorted(journal.iterdir()):
        rank, _, name = path.name.partition(".")
        if name in FILE_NAMES:
            owner, contents = int(rank) if rank.isdigit() else 0, path.read_bytes()
            packed += number(owner * len(FILE_NAMES) + FILE_NAMES.index(name)) + number(len(contents)) + contents
    for flags in 0, SKIP_FINISHING:
        seed.with_suffix(f".{flags}").write_bytes(bytes([flags]) + packed)


def main(seeds):
    for target in "journal", "profile_file", "profile_text":
        (seeds / target).mkdir(parents=True, exist_ok=True)
    for journal in TESTS.glob("data/version1/*/journal"):
        bundle(journal, seeds / "journal" / f"version1-{journal.parent.name}")
    with tempfile.TemporaryDirectory() as scratch:
        job = Job(Path(scratch))
        hangs = job.compile("hangs.c", "-pthread")
        for case, settings in [("ring", {"TRACE_KEEP_LAST": "yes"}), ("served", {}), ("arrived", {}), ("polls", {}),
                               ("bracket", {}), ("threads", {})]:
            with Hang(job, hangs, case, **SMALL, **settings) as hang:
                hang.settled()
            await_keepers(job.folder)
            bundle(hang.folder / "journal", seeds / "journal" / case)
        # A standalone run leaves its journal behind.
        job.mpirun(2, job.compile("every_slot.c"), TRACE_STANDALONE="yes", TRACEBACK_LEVEL=1, **SMALL)
        bundle(job.latest / "journal", seeds / "journal/every_slot")
        job.tool("recover")
        shutil.copy(job.latest / "profile.mpt", seeds / "profile_file")
        shutil.copy(job.latest / "mpi_profile.0", seeds / "profile_text")


main(Path(sys.argv[1]))
