"""The file that `mpitrace view` writes. test/viewer has the tests that open it in a browser."""
import base64
import json
import os
import re
import shutil
import time
from collections import Counter
from html.parser import HTMLParser
from pathlib import Path

import pytest

import harness
import viewer_runs
from archives import Archive, collective, recv, send

pytestmark = pytest.mark.tools
MS = 10**6


def numbers_in(packed):
    number = shift = 0
    for byte in base64.b64decode(packed, validate=True):
        number, shift = number | (byte & 127) << shift, shift + 7
        if byte < 128:
            yield number
            number = shift = 0


def unpack(packed, paths):
    numbers, previous = numbers_in(packed), Counter()
    steps = [step for code in numbers for step in ([code >> 1 ^ -(code & 1)] if code else [0] * next(numbers))]
    for path, step in zip(paths, steps, strict=True):
        previous[path] += step
        yield previous[path]


class Page(HTMLParser):
    def __init__(self, text):
        super().__init__()
        self.tags, self.texts = [], []
        self.feed(text)
        [self.run] = [json.loads(text) for text in self.texts if text.startswith('\n{"')]

    def handle_starttag(self, tag, attrs):
        self.tags.append((tag, dict(attrs)))

    def handle_data(self, data):
        self.texts.append(data)

    def rows(self, table):
        packed = self.run["tables"][table]
        columns = {name: list(unpack(text, [0] * packed["rows"])) for name, text in packed["columns"].items()}
        columns |= {name: unpack(text, columns["path"]) for name, text in packed.get("byPath", {}).items()}
        return [dict(zip(columns, row)) for row in zip(*columns.values())]

    def paths(self):
        """The name and the line of each."""
        frames, sites = self.rows("frames"), [self.run["sites"][path["site"]] for path in self.rows("paths")]
        return [{"name": site["name"], "line": self.run["places"][frames[site["frame"]]["place"]]["line"]} for site in sites]

    def spans(self):
        paths = self.paths()
        return [row | paths[row["path"]] for row in self.rows("spans")]


def view(job, *arguments):
    result = job.tool("view", *arguments, "-o", "-")
    page = Page(result.stdout)
    page.said = result.stderr
    return page


def test_every_call_is_there_to_the_nanosecond(job):
    page = view(job, viewer_runs.everything(job.folder))
    spans = {span["line"]: span for span in page.spans()}
    assert sorted(spans) == [10, 20, 25, 30, 120, 130, 140, 150, 160, 161, 162, 163]
    assert (spans[130]["begin"], spans[130]["length"], spans[130]["peer"], spans[130]["tag"]) == (8000 * MS + 100, 60, 0, 7)
    assert (spans[150]["count"], spans[150]["idle"]) == (500, 1900 * MS)
    assert [line for line, span in spans.items() if span["unfinished"]] == [140]
    assert [(row["left"], row["recvEnd"], row["bytes"]) for row in page.rows("messages")] == [
        (3000 * MS, 500 * MS, 4096), (8000 * MS, 160, 8)]
    assert [(row["rank"], row["traced"], row["dropped"]) for row in page.rows("threads")] == [
        (0, 1, 0), (1, 1, 0), (1, 1, 0), (2, 1, 1234), (3, 0, 0)]
    assert "1,234" in " ".join(page.run["notes"])


def test_the_waits_and_the_matrix_of_a_part_are_those_of_the_reports(job):
    run = viewer_runs.ring(job.folder)
    part = ["--ranks", "2-6", "--from", "13.5ms", "--to", "57ms"]
    page, waits, messages = view(job, run, *part), job.report("waits", run, *part), job.report("messages", run, *part)
    waited = Counter()
    for row in page.rows("waits"):
        waited[row["thread"]] += min(row["begin"] + row["length"], 57 * MS) - max(row["begin"], 13.5 * MS)
    assert waited == Counter({row["rank"]: round(row["wait_s"] * 1e9) for row in waits["ranks"]})
    assert sorted(page.rows("matrix"), key=lambda cell: cell["from"]) == messages["matrix"]


def test_the_costs_are_the_causes_of_waits_and_lose_their_ranks_last(job):
    def costs(limit):
        rows, sums = view(job, run, "--max-calls", limit).rows("costs"), Counter()
        for row in rows:
            sums[row["cause"], row["rank"]] += row["ns"]
        return sums, len(rows)
    archive = Archive(4)
    for step in range(100):
        for rank in range(4):
            archive.call(rank, "Barrier", 1, 10 * step + (9 if rank == step % 4 else 1), 10 * step + 10, collective("BARRIER"))
    run = archive.write(job.folder / "run")
    (whole, _), (merged, merged_rows), (least, least_rows) = map(costs, [2_000_000, 100, 1])
    explained = sorted((ns for (cause, _), ns in whole.items() if cause >= 0), reverse=True)
    assert explained == [round(cause["seconds"] * 1e9) for cause in job.report("waits", run)["causes"]]
    assert merged == whole and least.total() == whole.total()
    assert least_rows <= 8 < merged_rows <= 50 and -1 in [rank for _, rank in least]


def test_the_steps_are_those_of_steps(job):
    run = viewer_runs.sampled(job.folder)
    page, report = view(job, run), job.report("steps", run)
    assert [(row["number"], row["length"]) for row in page.rows("steps")] == [
        (step["number"], round(step["seconds"] * 1e9)) for step in report["steps"]]
    assert [(step["number"], step["rank"]) for step in page.run["steps"]["slow"]] == [
        (step["number"], step["rank"]) for step in report["slow"]] != []


def test_a_real_run_has_its_source_until_that_is_edited(job):
    source = Path(shutil.copy(harness.PROGRAMS / "uneven.c", job.folder))
    job.mpirun(2, job.compile(source), TRACE_SAMPLE_RATE=0)  # a sample may add the C library's source
    page = view(job)
    assert Counter(span["name"] for span in page.spans()) == {"MPI_Irecv": 12, "MPI_Send": 12, "MPI_Wait": 12, "MPI_Allreduce": 4}
    [embedded] = page.run["sources"]
    assert all(f"{site['name']}(" in embedded["lines"][str(site["line"])] for site in page.paths())
    assert embedded["problem"] == ""
    os.utime(source, (time.time() + 2,) * 2)
    assert "newer than the run" in view(job).run["sources"][0]["problem"]


def test_a_part_holds_the_calls_that_touch_it(job):
    page = view(job, viewer_runs.everything(job.folder), "--ranks", "1", "--from", "3.2", "--to", "8.5")
    assert sorted(span["line"] for span in page.spans()) == [120, 130, 150]
    assert (page.run["begin"], page.run["end"]) == (3200 * MS, 8500 * MS)
    assert [page.paths()[row["sendPath"]]["line"] for row in page.rows("messages")] == [20, 30]


@pytest.mark.parametrize("limit", [1, 100, 1000, 3199])
def test_an_aggregate_says_so_and_loses_no_call_and_no_time(job, limit):
    def totals(page, table):
        sums = Counter()
        for row in page.rows(table):
            key = row["thread"], row["path"]
            sums.update({(key, "count"): row["count"], (key, "ns"): row["length"] - row["idle"]})
        return sums
    run = viewer_runs.ring(job.folder, 8, 100)
    whole, aggregate = view(job, run, "--max-calls", "3200"), view(job, run, "--max-calls", limit)
    assert len(whole.spans()) == 3200 and "aggregate" not in " ".join(whole.run["notes"])
    assert len(aggregate.spans()) <= max(limit, 8 * 4)
    for table in ("spans", "waits", "criticalPath"):
        assert totals(aggregate, table) == totals(whole, table)
    if limit >= 1000:
        cells = {(row["thread"], row["path"], row["begin"]): row["count"] for row in aggregate.spans()}
        assert all(cells[row["thread"], row["path"], row["begin"]] == row["count"] for row in aggregate.rows("waits"))
    assert aggregate.rows("matrix") == whole.rows("matrix") and aggregate.run["sites"] == whole.run["sites"]
    assert len(aggregate.rows("messages")) == (800 if limit >= 800 else 0)
    for text in (aggregate.said, aggregate.run["notes"][0]):
        assert "aggregate: 3,200 calls" in text and "--ranks" in text and ("arrows" in text) == (limit < 800)


def test_an_aggregate_keeps_long_and_unfinished_calls(job):
    archive = Archive(1)
    for begin, end in [(ms, ms + 0.5) for ms in range(1000)] + [(1000, 2000), (2000, 2001)]:
        archive.call(0, "Probe", 1, begin, end)
    archive.call(0, "Probe", 1, 2001, 2002, unfinished=1)
    spans = view(job, archive.write(job.folder / "run"), "--max-calls", "50").spans()
    assert [(span["length"], span["merged"], span["unfinished"]) for span in spans[-3:]] == [
        (1000 * MS, 0, 0), (MS, 0, 0), (MS, 0, 1)]


def test_only_the_lines_around_call_sites_are_embedded(job):
    page = view(job, viewer_runs.ring(job.folder, 2, 1))
    wanted = [*range(2, 30), *range(52, 69)]
    assert page.run["sources"] == [{"path": str(job.folder / "app.c"), "problem": "",
                                    "lines": {str(number): f"line_{number}();" for number in wanted}}]
    assert "holds source code from 1 file" in page.said


def test_every_frame_of_a_path_has_its_source(job):
    page = view(job, viewer_runs.layers(job.folder), "--source-dir", job.folder)
    lines = {place["label"]: page.run["sources"][place["source"]]["lines"][str(place["line"])]
             for place in page.run["places"] if place["line"]}
    assert len(lines) == 13 and (lines["main (app.c:42)"], lines["norm (layer.c:17)"]) == ("app_42();", "layer_17();")


def test_no_source_embeds_none(job):
    result = job.tool("view", viewer_runs.ring(job.folder, 2, 1), "--no-source", "-o", "-")
    assert "line_20" not in result.stdout and "holds source" not in result.stderr
    assert Page(result.stdout).run["sources"] == []


def one_message(job, source, date_s=None):
    archive = Archive(2)
    archive.source, archive.date_s = str(source), date_s
    archive.call(0, "Send", 1, 0, 1, send(1))
    archive.call(1, "Recv", 3, 0, 2, recv(0))
    return archive.write(job.folder / "run")


def test_source_dir_prefers_the_longest_end_of_the_path(job):
    for name in ("flat/app.c", "tree/app.c", "tree/solver/app.c"):
        (job.folder / name).parent.mkdir(parents=True, exist_ok=True)
        (job.folder / name).write_text(f"{name}\n2\n3")
    page = view(job, one_message(job, "/gone/src/solver/app.c"), "--source-dir", "flat", "--source-dir", "tree/")
    assert (page.run["sources"][0]["lines"], page.run["sources"][0]["problem"]) == (
        {"1": "tree/solver/app.c", "2": "2", "3": "3"}, "")


@pytest.mark.parametrize("prepare, problem, said, shown", [
    (lambda path: None, "No such file", "could not be read", 0),
    (os.mkfifo, "not a regular file", "could not be read", 0),
    (lambda path: path.write_bytes(b"\x7fELF\0\n\n\n"), "not text", "could not be read", 0),
    (lambda path: path.write_text("1\n2\n"), "has no line 3", "changed since the run", 2),
    (lambda path: path.write_text("1\n2\n3\n"), "newer than the run", "changed since the run", 3),
])
def test_a_missing_or_changed_source_is_explained(job, prepare, problem, said, shown):
    prepare(job.folder / "app.c")
    page = view(job, one_message(job, job.folder / "app.c", date_s=10**9))
    [source] = page.run["sources"]
    assert problem in source["problem"] and "app.c" in source["problem"] and said in page.said
    assert len(source["lines"]) == shown


def test_a_source_older_than_the_run_is_unchanged(job):
    (job.folder / "app.c").write_text("1\n2\n3\n")
    os.utime(job.folder / "app.c", (10**9 - 1, 10**9 - 1))
    assert view(job, one_message(job, job.folder / "app.c", date_s=10**9)).run["sources"][0]["problem"] == ""


def test_names_and_source_stay_text(job):
    page = view(job, viewer_runs.hostile(job.folder))
    assert [tag for tag, _ in page.tags if tag in ("script", "img", "b")] == ["script", "script"]
    assert [value for _, attributes in page.tags for key, value in attributes.items() if key in ("src", "href")] == ["data:,"]
    assert page.run["sources"][0]["lines"] == {"1": "caf\\xe9", "2": viewer_runs.HOSTILE}
    assert viewer_runs.HOSTILE + "\\xff\\xfe" in [site["name"] for site in page.run["sites"]]


def test_the_page_is_named_after_the_run_and_replaces_only_a_page(job):
    run = viewer_runs.ring(job.folder, 2, 1).rename(job.folder / "run\x1b[31m")
    for _ in range(2):
        assert "\x1b" not in job.tool("view", run).stderr
    assert Page((job.folder / f"{run.name}.html").read_text()).run["title"] == run.name
    refused = job.tool("view", run, "-o", "app.c", check=False)
    assert refused.returncode == 1 and "app.c holds something else" in refused.stderr
    assert (job.folder / "app.c").read_text().startswith("line_1();")


@pytest.mark.parametrize("tool", ["view", "export"])
def test_a_damaged_archive_leaves_the_earlier_file(job, tool):
    run = viewer_runs.ring(job.folder, 2, 1)
    job.tool(tool, run, "-o", "out")
    before = (job.folder / "out").read_bytes()
    os.truncate(run / "traces/1.evt", 40)
    result = job.tool(tool, run, "-o", "out", check=False)
    assert result.returncode == 1 and "1.evt" in result.stderr
    assert (job.folder / "out").read_bytes() == before and not list(job.folder.glob("out?*"))


@pytest.mark.parametrize("tool", [["view"], ["export"], ["export", "--csv"]])
@pytest.mark.parametrize("arguments, status, reason", [
    (["-o", "/dev/full"], 1, "cannot write /dev/full: No space"),
    (["-o", "no/folder"], 1, "cannot write no/folder"),
    (["--ranks", "9"], 1, "no rank 9"),
    (["--from", "1h"], 1, "nothing was recorded at those times"),
    (["--to", "soon"], 2, "--to"),
])
def test_a_wrong_request_is_refused(job, tool, arguments, status, reason):
    result = job.tool(*tool, viewer_runs.ring(job.folder, 2, 1), *arguments, check=False)
    assert result.returncode == status and re.search(reason, result.stderr)
    assert sorted(path.name for path in job.folder.iterdir()) == ["app.c", "run"]
