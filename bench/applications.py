"""What the tracer adds to the main loop of real programs, as Debian packages them."""
import re
import shutil
from math import log
from pathlib import Path
from statistics import mean, stdev
from typing import Callable

import jobs
from turns import run_in_turns

MELT = Path("/usr/share/lammps/examples/melt/in.melt")
WATER_TOPOLOGY = """#include "oplsaa.ff/forcefield.itp"
#include "oplsaa.ff/spce.itp"
[ system ]
water
[ molecules ]
"""
MELT_STEPS, WATER_STEPS = 12000, 6000
WATER_SETTINGS = "dt = 0.001\ncoulombtype = PME\n"


def compare(title: str, pairs: int, command: list[str], loop_s: Callable[[jobs.Result], float]) -> None:
    changes, keeper_shares = [], []
    for pair in range(pairs):
        order = 1 if pair % 2 else -1
        bare, traced = run_in_turns(2, [command, jobs.PRELOAD + command][::order])[::order]
        # The keeper is never stopped, so it delays both jobs alike, and the ratio lacks its cost.
        # Whichever rank it takes the core from, the other is taken to wait.
        keeper_shares.append(100 * traced.keeper_cpu_s / traced.wall_s)
        changes.append(100 * log(loop_s(traced) / loop_s(bare)) + keeper_shares[-1])
    margin = 2 * stdev(changes) / pairs**0.5
    print(f"\n{title} on 2 ranks, {pairs} pairs: loop time {mean(changes):+.2f}% +- {margin:.2f}% "
          f"(two standard errors), of which the keeper {mean(keeper_shares):.2f}%", flush=True)


def lammps(pairs: int, folder: str) -> None:
    if not shutil.which("lmp") or not MELT.exists():
        print("\nLAMMPS is not installed (Debian packages lammps and lammps-examples)")
        return
    script = Path(folder, "in.melt")
    script.write_text(re.sub(r"(?m)^run\s.*", f"run {MELT_STEPS}", MELT.read_text()))
    compare(f"LAMMPS melt, {MELT_STEPS} steps", pairs, ["lmp", "-log", "none", "-in", str(script)],
            lambda result: result.figure("Loop time of"))


def gromacs(pairs: int, folder: str) -> None:
    if not shutil.which("gmx_mpi"):
        print("\nGROMACS is not installed (Debian package gromacs)")
        return
    Path(folder, "topol.top").write_text(WATER_TOPOLOGY)
    Path(folder, "grompp.mdp").write_text(f"nsteps = {WATER_STEPS}\n{WATER_SETTINGS}")
    jobs.run(["gmx", "solvate", "-cs", "spc216", "-box", 3, "-o", "conf.gro", "-p", "topol.top"], folder)
    jobs.run(["gmx", "grompp"], folder)
    mdrun = ["gmx_mpi", "mdrun", "-s", f"{folder}/topol.tpr", "-ntomp", "1", "-notunepme", "-dlb", "no", "-noconfout"]
    # It prints its time with too few digits.
    compare(f"GROMACS, 884 waters with PME, {WATER_STEPS} steps", pairs, mdrun,
            lambda result: 1 / result.figure("Performance:"))
