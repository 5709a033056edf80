"""Text profiles as HPCT and IBM's mpitrace leave them."""
import re

import pytest

from harness import TESTS

pytestmark = pytest.mark.tools
TEXTS = TESTS / "scenarios" / "text_profiles"


def test_files_named_by_world_and_rank_are_read_beside_their_viz_files(job):
    for rank in 0, 2:
        (job.folder / f"mpi_profile_0_{rank}").write_text((TEXTS / "hpct" / f"mpi_profile.{rank}").read_text())
        (job.folder / f"mpi_profile_0_{rank}.viz").write_text("<?xml version='1.0'?>")
    expected = job.report("summary", TEXTS / "hpct")
    for operands in ["."], ["mpi_profile_0"], sorted(path.name for path in job.folder.iterdir()):
        found = job.report("summary", *operands)
        assert (found["functions"], found["ranks"]) == (expected["functions"], expected["ranks"])
    assert [row["rank"] for row in job.report("summary", "mpi_profile_0_2")["ranks"]] == [2]
    assert "is for PeekPerf" in job.tool("summary", "mpi_profile_0_2.viz", check=False).stderr


def test_the_notable_ranks_are_those_that_the_file_names_and_not_those_of_its_rounded_table(job):
    text = (TEXTS / "ibm" / "mpi_profile.4711.0").read_text().replace("rank 0 of 2", "rank 0 of 5")
    text = text.replace("minimum communication time = 0.500 sec for task 1", """minimum communication time = 0.496 sec for task 4
  median  communication time = 0.504 sec for task 1
  maximum communication time = 0.754 sec for task 2""")
    text = text.rstrip() + "".join(f"\n {rank} node1 0 {seconds} 9.00 2.40 0.00 50.00 12"
                                   for rank, seconds in [(2, "0.75"), (3, "0.50"), (4, "0.50")])
    (job.folder / "mpi_profile.4711.0").write_text(text)
    assert re.findall(r"(least|median|most) +(\d)", job.tool("summary", ".").stdout) == [
        ("least", "4"), ("median", "1"), ("most", "2")]
    assert [row["mpi_s"] for row in job.report("summary", ".")["ranks"]] == [0.75, 0.504, 0.754, 0.5, 0.496]
