"""Very many polls, threads and tags, and very large messages. FULL_SIZE=yes runs them at the sizes
that docs/coverage.md names, which takes minutes and 5 GiB of memory."""
import os
import re
from collections import Counter

import pytest

import archive
from harness import REQUIRE_ALL, SANITIZERS, Job

FULL_SIZE = os.environ.get("FULL_SIZE") == "yes"
MIB = 1 << 20


@pytest.fixture(scope="module")
def program(tmp_path_factory):
    return Job(tmp_path_factory.mktemp("extremes")).compile("calls/extremes.c", "-pthread")


def largest(name, done):
    return max(map(int, re.findall(rf"{name} (-?\d+)", done.stdout)))


def profile(job, column):
    return {row["name"]: row[column] for row in job.report("summary")["functions"]}


def test_a_loop_of_polls_is_one_event_for_each_site(job, program):
    count = 3_400_000 if FULL_SIZE else 20_000
    job.mpirun(2, program, "polls", count, timeout=600, OMPI_MCA_mpi_yield_when_idle=0)
    found, polls = job.archive(), ["MPI_Test", "MPI_Iprobe", "MPI_Improbe"]
    assert [(call[1], attributes["calls"]) for call, attributes in zip(found.calls, found.attributes)
            if call[1] in polls] == [(name, count) for name in polls]
    assert len(found.pairs) == 2
    assert [profile(job, "calls")[name] for name in polls] == [count] * 3
    assert sum(path.stat().st_size for path in job.latest.rglob("*")) < 64 << 10


def test_short_lived_threads_share_locations_and_leak_nothing(job, program):
    count = 4000 if FULL_SIZE else 200
    done = job.mpirun(2, program, "brief_threads", count, timeout=600)
    assert largest("descriptors", done) <= 4
    assert job.report("summary")["paired_messages"] == count + 2
    locations = [line for line in archive.otf2_print("-G", job.latest / "traces.otf2") if line.startswith("LOCATION ")]
    assert 4 <= len(locations) <= 5 and len(list((job.latest / "traces").iterdir())) == 2 * len(locations)
    assert len(job.archive().pairs) == count + 2 and "not recorded" not in job.tool("waits").stdout
    if not SANITIZERS:
        assert largest("peak_kib", done) - largest("peak_kib", job.mpirun(2, program, "brief_threads", 0)) < 16 << 10


def test_finishing_takes_little_memory_for_a_communicator(job, program):
    count = 30000
    done = job.mpirun(2, program, "communicators", count)
    assert f"{2 * 3 * count} in the trace" in done.stderr
    assert SANITIZERS or largest("finalize_kib", done) * 1024 < 400 * count + (14 << 20)


def test_threads_that_race_on_one_channel_get_no_wrong_arrow(job, program):
    job.mpirun(2, program, "racing_threads", 100)
    found = job.archive()
    assert (0, 1, 0) in found.pairs
    ambiguous = Counter()
    for call, attributes in zip(found.calls, found.attributes):
        ambiguous[call[1]] += attributes.get("ambiguous", 0)
    assert ambiguous["MPI_Ssend"] == ambiguous["MPI_Recv"] == 101 - len(found.pairs)


@pytest.mark.parametrize("scenario", ["tags", "tags_outside"])
def test_a_new_tag_for_every_message_does_not_grow_memory(job, program, scenario):
    # Buffers of fixed size are full by the first count, so what is left is growth.
    first, count = 500_000, 10_000_000 if FULL_SIZE else 2_500_000

    def peak_bytes(messages):
        return 1024 * largest("peak_kib", job.mpirun(2, program, scenario, messages, timeout=900))

    limit = peak_bytes(first) + 4 * (count - first)
    # A rank also holds what a busy disk has not yet taken, so one run within the limit is enough.
    assert any(peak_bytes(count) < limit or SANITIZERS for _ in range(3))
    summary = job.report("summary")
    assert (summary["paired_messages"], summary["outside_messages"]) == ((count - 1, 1) if scenario == "tags" else (2, 0))


def test_a_collective_over_4_gib_has_its_size(job, program):
    job.mpirun(2, program, "large_collective", 5000)
    assert profile(job, "bytes")["MPI_Bcast"] == 2 * 5000 * MIB
    assert sum(f"Sent: {5000 * MIB}," in text for records in job.archive().inside for _, text in records) == 2


@pytest.mark.skipif(not (FULL_SIZE or REQUIRE_ALL), reason="needs 5 GiB of memory, and FULL_SIZE=yes")
def test_a_message_over_4_gib_has_its_size(job, program):
    job.mpirun(2, program, "large_message", 4100, timeout=900)
    assert job.archive().pairs == [(0, 1, 4100 * MIB)]
    sizes = profile(job, "bytes")
    assert sizes["MPI_Send"] == sizes["MPI_Irecv"] == 4100 * MIB
