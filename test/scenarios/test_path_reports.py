"""What the reports make of call paths: grouping, --library, the call tree and the exports."""
import csv
import io
import json
import re

import pytest
from pytest import approx

from archives import collective
from path_runs import (ADVECT, CHEMISTRY, CUT, NORM, PRESSURE, REACT, RECEIVE, SEND_B, VEC_NORM, PathArchive, in_library,
                       layers, own, write_path_profile)
from profile_files import Row, rank, write_profile

pytestmark = pytest.mark.tools

ROWS = [("MPI_Allreduce", ADVECT, 40, 1), ("MPI_Allreduce", REACT, 40, 9), ("MPI_Allreduce", CHEMISTRY, 2, 20),
        ("MPI_Allreduce", PRESSURE, 2, 5), ("MPI_Recv", RECEIVE, 3, 3)]


def frames(path):
    return [frame._asdict() for frame in path if frame != CUT]


def text_of(job, *arguments):
    return re.sub(" +", " ", job.tool(*arguments).stdout)


@pytest.fixture
def run(job):
    return layers(job.folder)


@pytest.fixture
def profile(job):
    return write_path_profile(job.folder / "profile", ROWS)


@pytest.mark.parametrize("options, seconds", [
    ((), [20, 10, 5, 3]), (("--by", "site"), [25, 10, 3]), (("--by", "path"), [20, 9, 5, 3, 1]),
    *((("--library", pattern), [20, 9, 5, 3, 1]) for pattern in ("norm", "n*m", "layer", "layer.c", "src/layer.c", "/src/l*")),
    (("--library", "chemistry", "--library", "norm"), [20, 9, 5, 3, 1]), (("--library", "/src/"), [25, 10, 3]),
    (("--library", "app"), [25, 10, 3])])
def test_summary_and_waits_group_calls_alike(job, profile, run, options, seconds):
    assert [row["seconds"] for row in job.report("summary", profile, *options)["sites"]] == seconds
    if options != ("--library", "app"):  # the archive names no objects
        # One of the sends' two paths has two thirds of the receiver's waiting.
        expected = sorted(seconds if "path" not in options else [*seconds[:3], 2, 1, 1], reverse=True)
        assert [100 * row["seconds"] for row in job.report("waits", run, *options)["waits"]] == approx(expected)


def test_a_pattern_that_matches_nothing_is_named(job, profile):
    done = job.tool("summary", profile, "--library", "ayer.c", "--library", "libvec")
    assert done.stderr.count("matches no") == 1 and "'ayer.c'" in done.stderr


@pytest.mark.parametrize("command", ["summary", "waits", "messages", "diff", "view"])
def test_an_unknown_grouping_is_refused(job, command):
    done = job.tool(command, "--by", "line", check=False)
    assert done.returncode == 2 and "site, caller, path" in done.stderr


def test_summary_leads_with_the_own_line_and_keeps_the_site(job, profile):
    text = text_of(job, "summary", profile)
    assert re.search(r"^app.c:9 MPI_Allreduce 2 .* VecNorm, from chemistry$", text, re.M)
    assert re.search(r"^layer.c:17 MPI_Allreduce 80 .* norm, 90% from react \(app.c:33\), 10% from advect \(app.c:26\)$", text, re.M)
    assert re.search(r"^app.c:60 MPI_Recv .* listen \(path cut\)$", text, re.M)
    report = job.report("summary", profile)
    assert [report["sites"][0][key] for key in ("site", "caller")] == frames(CHEMISTRY[::2])
    assert sorted((row["seconds"], row["call"], row["calls"], row["bytes"], row["path_cut"], row["path"]) for row in report["paths"]) == \
        sorted((seconds, name, calls, 8 * calls, CUT in path, frames(path)) for name, path, calls, seconds in ROWS)


def test_one_line_that_reaches_several_sites_of_a_library_names_them(job):
    solve = (in_library("KSPSolve", 0x300), own("main", 5))
    folder = write_path_profile(job.folder / "run", [("MPI_Allreduce", (*VEC_NORM, *solve), 1, 2),
                                                     ("MPI_Allreduce", (in_library("dot", 0x90), *solve), 1, 1)])
    assert re.findall(r"\w+ < .*", text_of(job, "summary", folder, "-t", "sites")) == \
        ["reduce < KSPSolve, from main", "dot < KSPSolve, from main"]


def test_the_tree_adds_up_from_the_outermost_frame(job, profile):
    rows = job.report("summary", profile, "--table", "tree")
    tree = [(row["depth"], row["call"] or row["frame"] and row["frame"]["function"], row["seconds"]) for row in rows]
    assert tree[:8] == [(0, "main", 20), (1, "chemistry", 20), (2, "VecNorm", 20), (3, "MPI_Allreduce", 20),
                        (0, "main", 9), (1, "react", 9), (2, "norm", 9), (3, "MPI_Allreduce", 9)]
    assert tree[12:15] == [(0, None, 3), (1, "listen", 3), (2, "MPI_Recv", 3)]
    assert sum(row["seconds"] for row in rows if row["call"]) == 38
    assert "reduce" in [row["frame"] and row["frame"]["function"] for row in job.report("summary", profile, "-t", "tree", "--by", "path")]
    assert "  VecNorm\n" in job.tool("summary", profile).stdout


def test_a_function_without_lines_is_one_caller_and_one_node(job):
    def path(offset, phase):
        return in_library("sum", 8), in_library("step", offset), in_library(phase, 0x900)
    folder = write_path_profile(job.folder / "run", [("MPI_Allreduce", path(0x20, "run"), 1, 5), ("MPI_Allreduce", path(0x30, "run"), 1, 4),
                                                     ("MPI_Allreduce", path(0x30, "setup"), 1, 1)])
    assert " 90% from run, 10% from setup\n" in text_of(job, "summary", folder)
    step = job.report("summary", folder, "--table", "tree")[1]
    assert (step["frame"], step["seconds"]) == ({"file": "libvec.so.3.1", "line": 0, "function": "step"}, 9)


def test_direct_calls_read_as_they_do_without_paths(job):
    path = (own("halo", 50), own("main", 45))
    with_paths = write_path_profile(job.folder / "a", [("MPI_Send", path, 3, 2)])
    write_profile(job.folder / "b", [rank(Row("MPI_Send", 3, 2, 7, path[0]), elapsed=100)])
    texts = [text_of(job, "summary", folder) for folder in (with_paths, job.folder / "b")]
    assert "Call tree" not in texts[0] and "halo\n" in texts[0]
    assert len({re.sub(r"\d+ B", "", text[text.index("Call site"):]) for text in texts}) == 1


def test_a_call_from_python_is_shown_under_its_callers(job):
    folder = write_path_profile(job.folder / "run", [("MPI_Bcast", (own("energy", 17, "/src/a.py"), own("<module>", 23, "/src/a.py")), 1, 1)])
    assert re.search(r"<module> \(a.py:23\)\n.* energy \(a.py:17\)\n", text_of(job, "summary", folder))


def test_waits_name_the_own_line_and_the_chief_callers(job, run):
    text = text_of(job, "waits", run)
    assert "1. rank 0 waited 200 ms at app.c:9 for rank 1 at app.c:9\n" in text
    assert " MPI_Allreduce in VecNorm, from chemistry (app.c:9) < main (app.c:43)\n" in text
    assert " MPI_Allreduce in norm (layer.c:17) < react (app.c:33) < main (app.c:42): 90%\n" in text
    assert "between layer.c:17 from advect (app.c:26) and layer.c:17 from react (app.c:33)" in text
    assert " MPI_Recv in listen (app.c:60) < (path cut)\n" in text
    assert " for MPI_Send in VecScatter, from halo (app.c:50) < main (app.c:46): 67%\n" in text
    chemistry, norm, _, receive = job.report("waits", run)["waits"]
    assert [chemistry["site"], chemistry["caller"]] == frames(CHEMISTRY[::2])
    assert norm["path"] == norm["cause_path"] == norm["origin"]["to_path"] == frames(REACT)
    assert (receive["path_cut"], receive["cause_path_cut"], receive["cause_path"]) == (True, False, frames(SEND_B))


def test_messages_are_grouped_and_found_by_any_line_of_their_path(job, run):
    assert "app.c:50 MPI_Send in VecScatter, 67% from main (app.c:46), 33% from main (app.c:45) app.c:60 MPI_Recv (path cut) 3 " \
        in text_of(job, "messages", run)
    pairs = job.report("messages", run, "--by", "path", "--by", "messages")["pairs"]
    assert [pair["messages"] for pair in pairs] == [2, 1] and pairs[0]["send_path"] == frames(SEND_B)
    found = {line: job.report("messages", run, "--line", f"app.c:{line}")["messages"] for line in (45, 46, 50, 60, 41)}
    assert found == {45: 1, 46: 2, 50: 3, 60: 3, 41: 0}


@pytest.mark.parametrize("by, pairs", [("caller", [(20, 20), (10, 19), (5, 5), (3, 3)]), ("site", [(25, 25), (10, 19), (3, 3)]),
                                       ("path", [(20, 20), (9, 18), (5, 5), (3, 3), (1, 1)])])
def test_diff_pairs_groups_after_an_edit_and_an_upgrade(job, profile, by, pairs):
    def moved(frame):
        return frame._replace(line=frame.line + 7) if frame.line else frame._replace(file=frame.file and frame.file + "0")
    after = write_path_profile(job.folder / "after", [(name, tuple(map(moved, path)), calls, seconds * (1 + (path == REACT)))
                                                      for name, path, calls, seconds in ROWS])
    rows = job.report("diff", profile, after, "--by", by)["sites"]
    assert sorted(((row["seconds_a"], row["seconds_b"]) for row in rows), reverse=True) == pairs
    assert rows[0]["site_a"] == frames(NORM)[0] and rows[0]["path_a"] == frames(REACT)


def test_diff_compares_by_site_with_a_run_that_has_no_paths(job, profile):
    before = write_profile(job.folder / "before", [rank(Row("MPI_Allreduce", 4, 24, 8, VEC_NORM[0]))])
    report = job.report("diff", before, profile)
    assert any("run A has no call paths" in note for note in report["notes"])
    assert [row["seconds_b"] for row in report["sites"] if row["site_a"]] == [25]


def test_exports_have_each_call_s_own_path(job, run):
    path = "reduce < VecNorm < chemistry (app.c:9) < main (app.c:43)"
    rows = list(csv.DictReader(io.StringIO(job.tool("export", "--csv", run).stdout)))
    assert [rows[2][key] for key in ("site_function", "caller_line", "path")] == ["reduce", "9", path]
    assert rows[-1]["path"] == "listen (app.c:60) < (path cut)"
    slices = [event["args"] for event in json.loads(job.tool("export", run).stdout)["traceEvents"] if event["ph"] == "X"]
    assert [slices[2][key] for key in ("function", "caller", "path")] == ["reduce", "chemistry (app.c:9)", path]


def test_folded_stacks_hold_the_selected_time(job, run):
    assert job.tool("export", "--folded", run, "--from", "5ms").stdout.splitlines() == [
        "main;advect;norm;MPI_Allreduce 7000000", "main;react;norm;MPI_Allreduce 92000000",
        "main;chemistry;VecNorm;reduce;MPI_Allreduce 202000000", "main;pressure;VecNorm;reduce;MPI_Allreduce 52000000",
        "main;halo;VecScatter;libvec.so.3.1+0x200;MPI_Send 3000000", "(path cut);listen;MPI_Recv 33000000"]


def test_folded_stacks_count_a_nested_call_once_and_keep_names_in_their_frames(job):
    names = {"a;b 5\nc": "a\\x3bb 5\\x0ac", "<module>": "<module>", "solve.<locals>.step": "solve.<locals>.step",
             "app::(anonymous namespace)::Grid<std::pair<int, int> >::operator()(int) const": "app::Grid::operator()",
             "operator<<(std::ostream&, Grid const&)": "operator<<", "f(int)::{lambda(int)#1}::run(": "f::{lambda#1}::run("}
    outer = tuple(own(name, 1) for name in reversed(names))
    archive = PathArchive(1, [outer, REACT])
    archive.enter(0, 0, "MPI_Comm_free", SOURCE_CODE_LOCATION=archive.tree[outer])
    archive.call(0, "Barrier", REACT, 1, 4, collective("BARRIER"))
    archive.leave(0, 10, "MPI_Comm_free")
    assert job.tool("export", "--folded", archive.write(job.folder / "run")).stdout.splitlines() == [
        "main;react;norm;MPI_Barrier 3000000", ";".join(names.values()) + ";MPI_Comm_free 7000000"]


def test_folded_stacks_replace_only_their_own_kind(job, run):
    for _ in range(2):
        job.tool("export", "--folded", run, "-o", "out")
    (job.folder / "notes").write_text("see;MPI_Send 3 times\n")
    assert "left alone" in job.tool("export", "--folded", run, "-o", "notes", check=False).stderr
