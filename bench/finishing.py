#!/usr/bin/env python3
"""Times the finishing path on made-up journals, with GNU time: bench/finishing.py BUILD [RANKS...]

journals.c describes the job. The largest size needs 3 GiB in the temporary folder."""
import subprocess
import sys
import tempfile
from pathlib import Path


def main(build: Path, sizes: list[str]) -> None:
    subprocess.run(["make", "-s", "-C", build, "bench/journals", "mpitrace-keeper", "mpitrace-recover"], check=True)
    for ranks in sizes:
        with tempfile.TemporaryDirectory() as parent:
            folder = Path(parent, "run")
            subprocess.run([build / "bench/journals", folder, ranks], check=True)
            done = subprocess.run(["/usr/bin/time", "-f", "%e s (%U user, %S system), %M KiB",
                                   build / "mpitrace-recover", folder], stderr=subprocess.PIPE, text=True)
            if done.returncode:
                sys.exit(done.stderr)
            counts, *_, cost = done.stderr.splitlines()
            print(f"{cost}: {counts.removeprefix('mpitrace: ')}", flush=True)


if __name__ == "__main__":
    main(Path(sys.argv[1]), sys.argv[2:] or ["1024", "4096", "16384"]) if sys.argv[1:] else sys.exit(__doc__)
