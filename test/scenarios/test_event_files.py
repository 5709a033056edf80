"""Our encoder, with its short cut for plain calls, gives a journal the very files that OTF2's writer gives it."""
import re
import shutil

import pytest

from faults import await_keepers
from harness import BUILD

pytestmark = pytest.mark.tools


def ends_that_otf2_wrote(job, folder):
    """Recovers the run both ways, and compares."""
    # It differs only for tags that no program here has, which is enough to make us distrust it.
    other = job.compile("other_otf2.c", "-D_GNU_SOURCE", "-DLEAST_TAG=100000000", "-shared", "-fPIC",
                        "-fno-sanitize=all", link=False, output="other.so")
    await_keepers(job.folder)
    copy = shutil.copytree(folder, job.folder / "copy")
    job.tool("recover", folder)
    said = job.tool("recover", copy, env={"LD_PRELOAD": str(other)}).stdout
    ours, theirs = ({path.name: path.read_bytes() for path in run.glob("traces/*.evt")} for run in (folder, copy))
    assert ours and ours.keys() == theirs.keys()
    assert [name for name in ours if ours[name] != theirs[name]] == []
    assert job.report("summary", folder)["ranks"] == job.report("summary", copy)["ranks"]
    return int(re.search(r"OTF2 wrote (\d+) ends", said)[1])


@pytest.mark.parametrize("options", [
    {"steps": 30000}, {"new_tags": 1}, {"brackets": 7}, {"polls": 1, "alone": 2}, {"threads": 2, "shared": 1},
    {"new_comms": 1}, {"TRACE_RANKS": 0, "alone": 1}, {"TRACE_KEEP_LAST": "yes", "TRACE_BUFFER_SIZE": "256K"}],
    ids=str)
def test_a_ring_of_messages(rig, options):
    assert rig.work(**{"steps": 2000, "TRACE_STANDALONE": "yes"} | options).returncode == 0
    assert ends_that_otf2_wrote(rig, rig.latest) > 100


def test_every_kind_of_slot(job):
    job.mpirun(2, job.compile("every_slot.c"), TRACE_STANDALONE="yes")
    # Beside the program's 36, the trial of the library has 14.
    assert ends_that_otf2_wrote(job, job.latest) == 50


def test_many_ranks_and_communicators(job):
    job.run([BUILD / "bench/journals", job.folder / "run", 32])
    assert ends_that_otf2_wrote(job, job.folder / "run")
