"""Random programs, whose archives must pair exactly the messages that their payloads say belong
together. PAIRING_SEEDS=100-400 runs other seeds."""
import os
import random
from collections import Counter

import pytest

from harness import OPEN_MPI, Job
from random_plans import Plan

FIRST, _, LAST = os.environ.get("PAIRING_SEEDS", "0-7").partition("-")
SLOT_BYTES = 24


@pytest.fixture(scope="module")
def programs(tmp_path_factory):
    builder = Job(tmp_path_factory.mktemp("planned"))
    wrappers = builder.compile("calls/wrappers.c", "-shared", "-fPIC", link=False, output="libwrappers.so")
    return builder.compile("calls/planned.c"), builder.compile("calls/planned.c", "-DHIDES", wrappers, output="hiding")


def bracketed_steps(rank):
    on = False
    for number, step in enumerate(rank.steps):
        if step.name in ("on", "off"):
            on = step.name == "on"
        elif on and not step.name.startswith("P"):
            yield number


@pytest.mark.parametrize("seed", range(int(FIRST), int(LAST or FIRST) + 1))
def test_the_pairs_of_a_random_program_are_the_true_ones(job, programs, seed):
    choose = random.Random(seed)
    size = choose.randint(2, 4) if OPEN_MPI else 2 + (seed % 4 == 0)
    traced = set(choose.sample(range(size), size - (seed % 5 == 3)))
    keep_last = seed % 3 == 2
    hides = seed % 2 == 1 and not keep_last
    settings = {"TRACE_RANKS": ",".join(map(str, traced)), "TRACE_KEEP_LAST": keep_last}
    if seed % 3:
        ring_bytes = settings["TRACE_BUFFER_SIZE"] = choose.choice([4096, 8192])
    # With MPICH 4.0.2 some plans hang in a persistent request, untraced too.
    plan = Plan(seed, size, persistent=OPEN_MPI, hides=hides)
    for number, rank in enumerate(plan.ranks):
        (job.folder / f"plan.{number}").write_text("".join(f"{step}\n" for step in rank.steps))
    job.mpirun(size, programs[hides], **settings)
    found = job.archive()

    step_of = {}
    for number, rank in enumerate(plan.ranks):
        calls = [index for index, call in enumerate(found.calls) if call[0] == number]
        steps = list(bracketed_steps(rank)) if number in traced else []
        if keep_last:
            # Of a ring's 8 segments, 7 are always kept. A step here takes fewer than 4 slots on average.
            assert len(calls) >= min(len(steps), ring_bytes * 7 // 8 // (4 * SLOT_BYTES))
            steps = steps[len(steps) - len(calls):]
        assert [found.calls[index][1] for index in calls] == [
            "MPI_" + rank.steps[step].name.removesuffix("_if_cancelled").removesuffix("_failing")
            for step in steps]
        step_of |= {index: (number, step) for index, step in zip(calls, steps)}
    recorded = set(step_of.values())

    messages = [(rank, *map(int, line.split())) for rank in range(size)
                for line in (job.folder / f"truth.{rank}").read_text().splitlines()]
    assert len(messages) > 100
    true_pairs = Counter(((sender, sent), (receiver, posted)) for receiver, sender, sent, posted, completed in messages
                         if {(sender, sent), (receiver, posted), (receiver, completed)} <= recorded)
    pairs = Counter((step_of[send], step_of[receive]) for send, receive in found.links)
    assert pairs == true_pairs and pairs

    def steps_of(members):
        for rank, begun, slot in members:
            yield rank, begun
            yield from ((rank, n) for n, step in enumerate(plan.ranks[rank].steps) if slot in step.slots)

    assert {step_of[index] for index, records in enumerate(found.inside) for kind, _ in records
            if kind in ("MPI_COLLECTIVE_END", "NON_BLOCKING_COLLECTIVE_REQUEST")} == {
        member[:2] for members in plan.collectives if set(steps_of(members)) <= recorded for member in members}

    summary = job.report("summary")
    assert summary["ambiguous_messages"] == 0
    assert sum(row["calls"] for row in summary["functions"]) == sum(
        len(list(bracketed_steps(rank))) for rank in plan.ranks)
