"""TRACE_KEEP_LAST and TRACE_MAX_SIZE: a run of any length in bounded room."""
import time

import pytest

import journals
from faults import await_keepers, disk_bytes, told
from harness import SANITIZERS

pytestmark = pytest.mark.tools


@pytest.mark.parametrize("pattern", [{"alone": 100, "steps": 4000}, {"alone": 100, "steps": 100000, "new_tags": 1},
                                     {"steps": 2500, "new_comms": 1, "ranks": 1},
                                     {"steps": 3, "threads": 4, "waves": 100, "ranks": 1}],
                         ids=["one tag", "new tags", "new communicators", "new threads"])
def test_a_longer_run_takes_no_more_room(rig, pattern):
    ranks, length = pattern.get("ranks", 2), "waves" if "waves" in pattern else "steps"
    sizes, peaks = [], []
    for factor in 1, 5:
        result = rig.work(**pattern | {length: pattern[length] * factor}, TRACE_KEEP_LAST="yes",
                          TRACE_BUFFER_SIZE="256K" if "new_tags" in pattern else "16K",
                          TRACE_STANDALONE="yes")
        assert result.returncode == 0
        await_keepers(rig.folder)
        state = journals.State(rig.latest)
        sizes.append(sum(piece.size for rank in range(ranks) for piece in state.pieces(rank, *range(1, 9))))
        # Beside the last save lie the two before it, and gaps.
        assert disk_bytes(rig.latest) < 8 * sizes[-1] + (1 << 19)
        peaks.append(rig.sends(0).peak_kib)
    # Definitions are compacted, and channels counted, in batches.
    assert sizes[1] < 1.2 * sizes[0] + 65536
    assert SANITIZERS or peaks[1] < peaks[0] + 2048
    result = rig.tool("recover")
    found, summary = rig.check_sends(ranks)
    assert summary["dropped"] == sum(row["calls"] for row in summary["functions"]) - len(found.calls) > 0
    assert sum(rank["dropped"] for rank in summary["ranks"]) == summary["dropped"]
    assert f"{summary['dropped']} older calls dropped" in result.stderr
    # What a seldom used ring keeps lies among the dropped messages of the others, and cannot be numbered.
    sends = sum(name == "MPI_Send" for _, name, *_ in found.calls)
    assert len(found.pairs) > 0.8 * sends / pattern.get("threads", 1) > 0
    assert [0, "MPI_Finalize"] in [call[:2] for call in found.calls]


@pytest.mark.parametrize("pattern", [{}, {"new_tags": 1, "brackets": 90}, {"threads": 6}], ids=str)
def test_journal_and_archive_together_keep_to_the_budget(rig, pattern):
    process = rig.start(rig.command(steps=20000, alone=200, TRACE_MAX_SIZE="1M", TRACE_ALL_EVENTS="yes", **pattern,
                                    **rig.trip("rename */.spent-journal", "du -sb mpitrace-latest/ >size")))
    most = 0
    while process.poll() is None:
        most = max(most, disk_bytes(rig.latest))
        time.sleep(0.02)
    assert process.returncode == 0
    assert process.communicate()[1].count("disk budget (raise TRACE_MAX_SIZE)") == 1
    assert 1 << 17 < max(most, int((rig.folder / "size").read_text().split()[0])) <= 1 << 20
    found, summary = rig.check_sends()
    assert summary["dropped"] and found.pairs


def test_a_budget_that_drops_nothing_is_no_news(rig):
    assert len(told(rig.work(steps=900, TRACE_MAX_SIZE="1500K"))) == 2
    assert rig.check_sends()[1]["dropped"] == 0
