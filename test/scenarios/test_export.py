"""`mpitrace export`. test_view.py has the refusals that it shares with `view`."""
import csv
import io
import json
import os
import pty
from decimal import Decimal

import otf2
import pytest

import viewer_runs
from archives import Archive, posted, recv, send

pytestmark = pytest.mark.tools


def events_of(job, *arguments):
    return json.loads(job.tool("export", *arguments).stdout, parse_float=Decimal)["traceEvents"]


def rows_of(job, *arguments):
    return list(csv.DictReader(io.StringIO(job.tool("export", "--csv", *arguments).stdout)))


def flows_of(events):
    """Binds flows to slices by the rules of Perfetto's importer: in order of time, with longer
    complete events first and then the file's order, to the innermost slice of the thread."""
    stacks, starts, flows = {}, {}, []
    for event in sorted(events, key=lambda event: (event["ts"], -event.get("dur", 0))):
        stack = stacks.setdefault(event["tid"], [])
        if event["ph"] in "Xi":
            while stack and stack[-1]["ts"] + stack[-1].get("dur", 0) <= event["ts"]:
                stack.pop()
            assert not stack or event["ts"] + event.get("dur", 0) <= stack[-1]["ts"] + stack[-1]["dur"], "slices must nest"
            stack.append(event)
        elif event["ph"] == "s":
            starts[event["id"]] = stack[-1]
        elif event["ph"] == "f":
            assert event["bp"] == "e" and starts[event["id"]]["ts"] <= stack[-1]["ts"], "the arrow must point forwards"
            flows.append((starts.pop(event["id"])["args"]["line"], stack[-2]["args"]["line"], stack[-1]["args"]["bytes"]))
    assert not starts
    return flows


def test_both_formats_hold_what_otf2_reads(job):
    run = viewer_runs.ring(job.folder, 4, 5)
    expected, entered = [], {}
    with otf2.reader.open(str(run / "traces.otf2")) as trace:
        for location, event in trace.events:
            if isinstance(event, otf2.events.Enter):
                entered.setdefault(location, []).append(event)
            elif isinstance(event, otf2.events.Leave):
                enter = entered[location].pop()
                [site] = enter.attributes.values()
                expected.append((int(location.group.name.split()[-1]), enter.time, event.time, event.region.name, site.line_number))
    assert len(expected) == 80
    assert sorted(expected) == sorted(
        (int(row["rank"]), Decimal(row["begin_s"]) * 10**9, Decimal(row["end_s"]) * 10**9, row["name"], int(row["site_line"]))
        for row in rows_of(job, run))
    events = events_of(job, run)
    rank_of = {event["pid"]: int(event["args"]["name"].split()[1]) for event in events if event["name"] == "process_name"}
    assert sorted(expected) == sorted(
        (rank_of[event["pid"]], event["ts"] * 1000, (event["ts"] + event["dur"]) * 1000, event["name"], event["args"]["line"])
        for event in events if event["ph"] == "X")


def test_perfetto_has_a_track_for_each_thread_and_shows_what_is_missing(job):
    events = events_of(job, viewer_runs.everything(job.folder))
    assert [(event["pid"], event["tid"], event["args"]["name"]) for event in events if event["name"] == "thread_name"] == [
        (1, 1, "thread 0"), (2, 2, "thread 0"), (2, 3, "thread 1"), (4, 4, "thread 0"), (5, 5, "thread 0")]
    by_line = {event.get("args", {}).get("line"): event for event in events}
    assert by_line[140]["args"] == {"file": str(job.folder / "app.c"), "line": 140, "function": "solve", "peer": 2, "tag": 9,
                                    "communicator": 0, "unfinished": 1}
    assert by_line[150]["args"]["calls"] == 500
    assert [(event["tid"], event["ts"], event["dur"]) for event in events if event["name"] == "not recorded"] == [
        (1, 5 * 10**6, 2 * 10**6), (4, 0, 4 * 10**6)]
    assert [event["args"] for event in events if "dropped" in event["name"]] == [{"calls": 1234}]
    assert flows_of(events) == [(20, 120, 4096), (30, 130, 8)]


def test_flows_bind_to_the_right_calls_when_calls_touch(job):
    archive = Archive(2)
    archive.call(0, "Send", 1, 5, 6, send(1, size=1))
    archive.call(0, "Send", 2, 6, 7, send(1, size=2))
    archive.call(1, "Irecv", 3, 0, 1, posted(1))
    archive.call(1, "Irecv", 4, 1, 2, posted(2))
    archive.call(1, "Waitall", 5, 2, 8, recv(0, size=1, request=1), recv(0, size=2, request=2))
    archive.call(1, "Comm_rank", 6, 8, 9)
    assert sorted(flows_of(events_of(job, archive.write(job.folder / "run")))) == [(1, 5, 1), (2, 5, 2)]


def test_the_arrivals_in_one_call_do_not_share_a_time(job):
    archive, requests = Archive(2), range(600)
    for request in requests:
        archive.call(0, "Send", 1, 1 + request / 1000, 1 + (request + 1) / 1000, send(1))
        archive.call(1, "Irecv", 2, 0, 0, posted(request))
    archive.call(1, "Waitall", 3, 0, 2, *(recv(0, request=request) for request in requests))
    events = events_of(job, archive.write(job.folder / "run"))
    assert len({event["ts"] for event in events if event["ph"] == "i"}) == 600
    assert flows_of(events) == [(1, 3, 8)] * 600


@pytest.mark.parametrize("part, lines, flows", [
    (["--ranks", "1"], [120, 130, 140, 150], []),
    (["--ranks", "0-1", "--from", "7.5"], [30, 130, 140], [(30, 130, 8)]),
    (["--ranks", "0-1", "--from", "3.2", "--to", "3.3"], [10, 120, 150], []),
])
def test_a_part_has_its_calls_and_no_half_flow(job, part, lines, flows):
    run = viewer_runs.everything(job.folder)
    events = events_of(job, run, *part)
    assert sorted(event["args"]["line"] for event in events if event["ph"] == "X") == lines
    assert flows_of(events) == flows
    assert sorted(int(row["site_line"]) for row in rows_of(job, run, *part)) == lines


def test_csv_tells_polls_gaps_and_dropped_calls(job):
    run = viewer_runs.everything(job.folder)
    rows = rows_of(job, run)
    assert [(row["thread"], row["calls"], row["seconds"]) for row in rows if row["name"] == "MPI_Test"] == [("1", "500", "0.100000000")]
    assert [(row["rank"], row["calls"], row["seconds"]) for row in rows if row["kind"] == "gap"] == [
        ("0", "0", "2.000000000"), ("2", "0", "4.000000000")]
    assert "1,234" in job.tool("export", "--csv", run).stderr


def test_names_stay_text(job):
    run = viewer_runs.hostile(job.folder)
    assert viewer_runs.HOSTILE + "\\xff\\xfe" in [event["name"] for event in events_of(job, run)]
    [region] = [row for row in rows_of(job, run) if row["kind"] == "region"]
    assert region["name"].startswith("'=1+1</script>") and "\"'&amp;\\,\\x1b[31m" in region["name"]
    assert region["name"].endswith("\\xff\\xfe") and region["site_function"].startswith("'=") and region["site_line"] == "1"


def test_a_terminal_gets_a_file_and_not_a_flood(job):
    run = viewer_runs.ring(job.folder, 2, 1)
    reader, terminal = pty.openpty()
    assert "wrote run.perfetto.json" in job.tool("export", run, stdout=terminal).stderr
    os.close(terminal)
    os.close(reader)
    assert (job.folder / "run.perfetto.json").read_text() == job.tool("export", run).stdout
