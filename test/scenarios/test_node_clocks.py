"""Ranks under other host names, whose clocks are seconds apart and drift."""
import re
from pathlib import Path

import pytest

import archive
from faults import PROMPT, events, need_namespaces
from harness import SANITIZERS

FAKETIME = next(Path("/usr/lib").glob("*/faketime/libfaketimeMT.so.1"), None)
DRIFT = 0.01
ROUNDING_NS = 20000


def run_on_nodes(job, nodes, *arguments, **settings):
    """A node is the seconds by which its monotonic clock is ahead, and how libfaketime changes it."""
    need_namespaces("-u", "-T", "true")
    program, command = job.compile("clocks.c"), []
    for number, (ahead_s, fake) in enumerate(nodes):
        faking = [f"LD_PRELOAD={FAKETIME}", f"FAKETIME={fake}"] if fake else []
        launcher = job.launcher(1, "unshare", "-u", "-T", "--monotonic", ahead_s, "sh", "-c",
                                f'hostname node{number} && exec env "$@"', "sh", *faking, program, *arguments,
                                **settings)
        command += [":", *launcher[1:]] if command else launcher
    job.run(command, check=not arguments, env=PROMPT)


def worst_error_ns(job, count):
    """The least that the archive's times must be off between calls, given the truth around each."""
    lows, highs = [], []
    printed = events(job.latest)
    for rank in range(count):
        times = [int(m[1]) for line in printed if (m := re.match(rf'ENTER +{rank} +(\d+) .*"MPI_Comm_size"', line))]
        truth = [[int(word) for word in line.split()] for line in (job.folder / f"clocks.{rank}").open()]
        assert len(times) == len(truth) == 10
        lows += [before - ns for ns, (before, _) in zip(times, truth)]
        highs += [after - ns for ns, (_, after) in zip(times, truth)]
    return max(lows) - min(highs)


def stated_error_ns(job):
    anchor = "\n".join(archive.otf2_print("-I", job.latest / "traces.otf2"))
    stated = re.search(r"CLOCK_ERROR_NS\s+Property value\s+(\d+)", anchor)
    return stated and int(stated[1])


def test_clocks_that_are_seconds_apart(job):
    run_on_nodes(job, [(0, None), (1000, None), (-7, None)])
    job.archive()
    definitions = "\n".join(archive.otf2_print("-G", job.latest / "traces.otf2"))
    assert re.findall(r'SYSTEM_TREE_NODE .*Name: "(node\d)"', definitions) == ["node0", "node1", "node2"]
    assert worst_error_ns(job, 3) <= stated_error_ns(job) + ROUNDING_NS < 100e6


@pytest.mark.tools
@pytest.mark.skipif(not FAKETIME, reason="needs libfaketime")
@pytest.mark.skipif(bool(SANITIZERS), reason="libfaketime and the sanitizer both replace the clock")
@pytest.mark.parametrize("crash", [False, True])
def test_clocks_that_drift(job, crash):
    run_on_nodes(job, [(0, None), (5, f"+30 x{1 + DRIFT}")], *["crash"] * crash, TRACE_CYCLE_COUNTER="no")
    if crash:
        # Only the start was aligned: the offset is gone, the drift is not, and no bound is claimed.
        job.tool("recover")
        assert stated_error_ns(job) is None and 1e9 * DRIFT / 2 < worst_error_ns(job, 2) < 0.2e9
    else:
        assert worst_error_ns(job, 2) <= stated_error_ns(job) + ROUNDING_NS
