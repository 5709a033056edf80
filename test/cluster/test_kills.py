"""Kills at random moments. KILL_SEEDS=0-199 runs those seeds in place of the first few."""
import os
import random
import signal
import warnings

import pytest

from nodes import RANKS

FIRST_SEED, _, LAST_SEED = os.environ.get("KILL_SEEDS", "0-7").partition("-")


@pytest.mark.parametrize("seed", range(int(FIRST_SEED), int(LAST_SEED or FIRST_SEED) + 1))
def test_a_kill_at_any_moment_loses_no_finished_call(rig, seed):
    pick = random.Random(seed).choice
    threads, alone, in_finalize = pick([0, 0, 2]), pick([0, 0, 10, 40]), pick([False] * 4 + [True])
    step = pick(range(1, 80 + 6 * alone))
    keep_last = pick(["yes", "no", "no"])
    how = dict(launcher=pick(["mpirun", "mpirun", "srun"]), victim=pick([-1, *range(RANKS)]),
               kill_signal=pick([signal.SIGKILL, signal.SIGKILL, signal.SIGSEGV, signal.SIGTERM]).value,
               steps=step if in_finalize else step + 200, kill_step=step,
               kill_ns=pick(range(5000, 200_000_000 if in_finalize else 500_000)),
               threads=threads, alone=alone, polls=pick([0, 1]), brackets=pick([0, 0, 7, 50]),
               shared=pick([0, 1]), new_tags=0 if threads else pick([0, 1]), TRACE_ALL_EVENTS="yes",
               TRACE_KEEP_LAST=keep_last, TRACE_BUFFER_SIZE=pick(["8K", "32K", "1M"]))
    # Open MPI itself sometimes crashes under srun, before MPI_Init returns.
    for _ in range(3):
        said = rig.await_death(rig.launch(**how))
        if rig.latest.exists() or how["launcher"] != "srun":
            break
        warnings.warn(f"the job died before it made a run folder:\n{said}")
    assert max(rig.sends(rank).begun for rank in range(RANKS)) >= step
    rig.tool("recover")
    _, summary = rig.check_sends(RANKS)
    assert keep_last == "yes" or not summary["dropped"]
    assert not (rig.latest / "journal").exists()
