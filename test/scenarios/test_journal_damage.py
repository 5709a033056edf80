"""Status and recover refuse cut, damaged and newer journals, and change nothing."""
import os
import shutil
import struct

import pytest

import harness
import journals
from faults import await_keepers
from hanging import Hang

pytestmark = pytest.mark.tools

HEAD, RING_COUNT = 24, 200


@pytest.fixture(scope="module")
def killed(tmp_path_factory):
    """Journals of a deadlock: with a spool, and of a flight recorder."""
    job = harness.Job(tmp_path_factory.mktemp("killed"))
    program, folders = job.compile("hangs.c", "-pthread"), {}
    for keep_last in "no", "yes":
        with Hang(job, program, "ring", TRACE_BUFFER_SIZE="8K", TRACE_KEEP_LAST=keep_last) as hang:
            hang.settled()
        await_keepers(job.folder)
        folders[keep_last] = shutil.move(hang.folder, job.folder / keep_last)
        shutil.rmtree(hang.parent)
    return folders


def cut(size):
    return lambda path: os.truncate(path, size(path.read_bytes()))


def put(offset, data):
    def damage(path):
        with open(path, "r+b") as file:
            file.seek(offset)
            file.write(data)
    return damage


def lower_head(path):
    put(HEAD, struct.pack("<Q", struct.unpack_from("<Q", path.read_bytes(), HEAD)[0] - 24))(path)


def endless(path):
    path.unlink()
    path.symlink_to("/dev/zero")


def flip(*kinds):
    def damage(path):
        state = journals.State(path.parent.parent)
        state.damage({journals.DIRECTORY: state.directory, journals.INDEX: state.indexes[1]}.get(kinds[0])
                     or state.pieces(1, *kinds)[0])
    return damage


NEWER, NOISE = put(12, b"\3"), put(100, b"\xa5" * 4)
DAMAGE = {
    "newer state": ("*.state", NEWER, "needs a newer mpitrace"),
    "newer log": ("*.log", NEWER, "needs a newer mpitrace"),
    "foreign state": ("*.state", put(0, b"PK"), "is not a file of an mpitrace journal"),
    "damaged root": ("*.state", NOISE, ".state is damaged"),
    "damaged directory": ("*.state", flip(journals.DIRECTORY), ".state is damaged"),
    "damaged index": ("*.state", flip(journals.INDEX), ".state is damaged"),
    "damaged definitions": ("*.state", flip(journals.DEFINITIONS), ".state is damaged"),
    "damaged residue": ("*.state", flip(journals.RESIDUE), ".state is damaged"),
    "damaged header": ("*.state", flip(journals.HEADER), ".state is damaged"),
    "damaged slots": ("*.state", flip(journals.SLOTS), ".state is damaged"),
    "damaged chunk": ("*.log", put(30, b"\xa5"), ".log is damaged"),
    "damaged block": ("*.log", NOISE, ".log is damaged"),
    "cut state": ("*.state", cut(lambda data: 600), ".state is cut short"),
    "empty state": ("*.state", cut(lambda data: 0), ".state is cut short"),
    "endless state": ("*.state", endless, "is not a file of an mpitrace journal"),
    "cut log": ("*.log", cut(lambda data: len(data) - 1), ".log is cut short"),
    "no state": ("*.state", os.unlink, ".state: No such file"),
    "no log": ("*.log", os.unlink, ".log: No such file"),
}
DAMAGE_OF_VERSION_1 = {
    "newer definitions": ("1.definitions", NEWER, "needs a newer mpitrace"),
    "newer spool": ("1.spool", NEWER, "needs a newer mpitrace"),
    "newer ring": ("1.ring0", NEWER, "needs a newer mpitrace"),
    "newer residue": ("1.residue?", NEWER, "needs a newer mpitrace"),
    "foreign ring": ("1.ring0", put(0, b"PK"), "is not a file of an mpitrace journal"),
    "damaged definitions": ("1.definitions", NOISE, "is damaged"),
    "damaged rank count": ("0.definitions", put(29, b"\xff\xff\xff\7"), "is damaged"),
    "damaged spool": ("1.spool", NOISE, "is damaged"),
    "damaged residue": ("1.residue?", NOISE, "residue beside it is missing"),
    "damaged ring count": ("1.ring0", put(RING_COUNT, struct.pack("<Q", 65000)), "is damaged"),
    "damaged head": ("1.ring0", lower_head, "is damaged"),
    "a ring's pages never reached the disk": ("1.ring0", put(4096, bytes(8192)), "is damaged"),
    "definitions cut early": ("1.definitions", cut(lambda data: 200), "is cut short"),
    "definitions cut late": ("1.definitions", cut(lambda data: data.index(b"MPI_COMM_WORLD")), "cut short"),
    "endless definitions": ("1.definitions", endless, "is cut short"),
    "cut spool": ("1.spool", cut(lambda data: 100), "is cut short"),
    "empty spool": ("1.spool", cut(lambda data: 0), "is cut short"),
    "cut ring": ("1.ring0", cut(lambda data: len(data) - 1), "is cut short"),
    "cut ring header": ("1.ring0", cut(lambda data: 100), "is cut short"),
    "cut residue": ("1.residue?", cut(lambda data: 60), "residue beside it is missing"),
}


def assert_refused(job, folder, words):
    before = sorted(folder.rglob("*"))
    for command in "status", "recover":
        result = job.tool(command, folder, check=False)
        assert (result.returncode, result.stdout) == (1, "")
        assert words in result.stderr and str(folder) in result.stderr
    assert sorted(folder.rglob("*")) == before


@pytest.mark.parametrize("case", DAMAGE)
def test_it_is_refused(job, killed, case):
    pattern, damage, words = DAMAGE[case]
    folder = shutil.copytree(killed["yes" if "residue" in case else "no"], job.folder / "run")
    damage(next((folder / "journal").glob(pattern)))
    assert_refused(job, folder, words)


@pytest.mark.parametrize("case", DAMAGE_OF_VERSION_1)
def test_version_1_is_refused(job, case):
    pattern, damage, words = DAMAGE_OF_VERSION_1[case]
    sample = "flight_recorder" if "residue" in case else "deadlock"
    folder = shutil.copytree(harness.TESTS / "data/version1" / sample, job.folder / "run")
    for path in (folder / "journal").glob(pattern):
        damage(path)
    assert_refused(job, folder, words)


def test_millions_of_ranks_without_journals_are_refused(job):
    assert_refused(job, journals.write(job.folder / "run", [journals.Rank()], size=1 << 24), "only 1 of 16777216 ranks")


def test_a_ring_is_found_though_the_count_leaves_it_out(job):
    journals.write(job.folder, [journals.Rank()])
    shutil.copy(job.folder / "journal/0.ring0", job.folder / "journal/0.ring1")
    assert len(job.report("status", job.folder)["ranks"][0]["threads"]) == 2
