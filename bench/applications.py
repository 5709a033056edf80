"""What the tracer adds to the main loop of real programs, as Debian packages them."""
import re
import shutil
from math import log
from pathlib import Path
from statistics import mean, stdev
from typing import Callable

import jobs

MELT = Path("/usr/share/lammps/examples/melt/in.melt")
WATER_TOPOLOGY = """#include "oplsaa.ff/forcefield.itp"
#include "oplsaa.ff/spce.itp"
[ system ]
water
[ molecules ]
"""
MELT_STEPS, WATER_STEPS = 250, 300
WATER_SETTINGS = "dt = 0.001\ncoulombtype = PME\n"


def mean_and_margin(values: list[float], trimmed_share: float) -> str:
    """Without that share of the values at each end. The margin is Tukey and McLaughlin's, for 95% confidence."""
    cut = int(trimmed_share * len(values))
    kept = sorted(values)[cut:len(values) - cut]
    winsorized = [kept[0]] * cut + kept + [kept[-1]] * cut
    return f"{mean(kept):+.2f}% +- {2 * stdev(winsorized) * len(values)**0.5 / len(kept):.2f}%"


def compare(title: str, pairs: int, loop_s: Callable[[list[str]], float]) -> None:
    changes = []
    for pair in range(pairs):
        # Which goes first alternates, so that a drift of the machine cancels out.
        if pair % 2:
            bare, traced = loop_s([]), loop_s(jobs.PRELOAD)
        else:
            traced, bare = loop_s(jobs.PRELOAD), loop_s([])
        # A plain ratio would be biased upwards by the noise.
        changes.append(100 * (log(traced) - log(bare)))
    # A shared host now and then slows one run of a pair by far more than the tracer does.
    print(f"\n{title} on 2 ranks, {pairs} pairs: loop time {mean_and_margin(changes, 0)}, "
          f"and {mean_and_margin(changes, 0.2)} in the middle 60% of pairs", flush=True)


def lammps(pairs: int, length: int, folder: str) -> None:
    if not shutil.which("lmp") or not MELT.exists():
        print("\nLAMMPS is not installed (Debian packages lammps and lammps-examples)")
        return
    steps, script = length * MELT_STEPS, Path(folder, "in.melt")
    script.write_text(re.sub(r"(?m)^run\s.*", f"run {steps}", MELT.read_text()))
    compare(f"LAMMPS melt, {steps} steps", pairs,
            lambda before: jobs.job(2, [*before, "lmp", "-log", "none", "-in", script]).figure("Loop time of"))


def gromacs(pairs: int, length: int, folder: str) -> None:
    if not shutil.which("gmx_mpi"):
        print("\nGROMACS is not installed (Debian package gromacs)")
        return
    Path(folder, "topol.top").write_text(WATER_TOPOLOGY)
    steps = length * WATER_STEPS
    Path(folder, "grompp.mdp").write_text(f"nsteps = {steps}\n{WATER_SETTINGS}")
    jobs.run(["gmx", "solvate", "-cs", "spc216", "-box", 3, "-o", "conf.gro", "-p", "topol.top"], folder)
    jobs.run(["gmx", "grompp"], folder)
    # It prints its speed on standard error, and its time with too few digits.
    both_streams = ["sh", "-c", 'exec "$@" 2>&1', "sh"]
    mdrun = ["gmx_mpi", "mdrun", "-s", f"{folder}/topol.tpr", "-ntomp", "1", "-notunepme", "-dlb", "no", "-noconfout"]
    compare(f"GROMACS, 884 waters with PME, {steps} steps", pairs,
            lambda before: 1 / jobs.job(2, [*both_streams, *before, *mdrun]).figure("Performance:"))
