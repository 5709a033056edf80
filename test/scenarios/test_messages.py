"""mpitrace messages, and the refusal of bad archives, on archives with chosen contents."""
import os
import random

import pytest
from archives import Archive, pipeline, posted, recv, send

pytestmark = pytest.mark.tools


@pytest.fixture
def run(job):
    """Rank 1 completes its two receives in the opposite order to that in which it posted them."""
    archive = Archive(3)
    reverse = archive.comm("reverse", [2, 1, 0])
    archive.call(0, "Send", 10, 1, 2, send(1, size=100))
    archive.call(0, "Send", 11, 3, 4, send(1, size=200))
    archive.call(0, "Recv", 12, 5, 22, recv(0, tag=7, size=400, comm=reverse))
    archive.call(1, "Irecv", 20, 0, 0, posted(1))
    archive.call(1, "Irecv", 21, 0, 0, posted(2))
    archive.call(1, "Wait", 22, 6, 7, recv(0, size=200, request=2))
    archive.call(1, "Wait", 23, 8, 9, recv(0, size=100, request=1))
    archive.call(2, "Send", 30, 20, 21, send(2, tag=7, size=400, comm=reverse))
    return archive.write(job.folder / "run")


def test_receives_pair_in_the_order_posted(job, run):
    report = job.report("messages", run)
    assert [(*(pair[end]["line"] for end in ("send", "recv", "completion")), pair["messages"], pair["bytes"],
             pair["mean_latency_s"], pair["mean_transfer_s"]) for pair in report["pairs"]] == [
        (30, 12, 12, 1, 400, 0.002, 0.002), (11, 21, 22, 1, 200, 0.004, 0.001), (10, 20, 23, 1, 100, 0.008, 0.001)]
    assert report["matrix"] == [{"from": 0, "to": 1, "messages": 2, "bytes": 300},
                                {"from": 2, "to": 0, "messages": 1, "bytes": 400}]


@pytest.mark.parametrize("sender", [0, 1])
def test_tags_received_out_of_order_pair_first_in_first_out(job, sender):
    """Each message's line is its number at both ends. Sender 1 is read after its receiver."""
    generator = random.Random(2)
    archive = Archive(2)
    tags = [generator.randrange(5) for _ in range(300)]
    order = [number for start in range(0, 300, 30) for number in
             sorted(range(start, start + 30), key=lambda number: tags[number] if start % 60 else 0)]
    for number, received in enumerate(order):
        archive.call(sender, "Send", number, number, number, send(1 - sender, tags[number]))
        archive.call(1 - sender, "Recv", received, 300 + number, 300 + number, recv(sender, tags[received]))
    messages = job.report("messages", archive.write(job.folder / "run"), "--list")
    assert [(message["send"]["line"], message["recv"]["line"]) for message in messages] == [(n, n) for n in range(300)]


@pytest.mark.parametrize("options, sizes", [
    ("", [100, 200, 400]), ("--rank 1", [100, 200]), ("--sender 2", [400]), ("--receiver 0", [400]),
    ("--tag 5-9", [400]), ("--comm reverse", [400]), ("--comm 0", [100, 200]), ("--line app.c:11", [200]),
    ("--line src/app.c:20", [100]), ("--line ./app.c:22", [200]), ("--line app.c", [100, 200, 400]),
    ("--from 2ms --to 20ms", [200]), ("--rank 1 --tag 7", [])])
def test_filters_choose_single_messages(job, run, options, sizes):
    assert [message["bytes"] for message in job.report("messages", run, "--list", *options.split())] == sizes


@pytest.mark.parametrize("options", ["--line pp.c", "--line app.c:13", "--comm absent", "--sender 3"])
def test_a_filter_that_names_nothing_is_refused(job, run, options):
    result = job.tool("messages", run, *options.split(), check=False)
    assert result.returncode == 1 and "there is no" in result.stderr


def test_the_matrix_comes_as_csv_and_as_a_heat_map(job, run):
    assert job.tool("messages", run, "--matrix", "--csv").stdout.split() == [
        "from,to,messages,bytes", "0,1,2,300", "2,0,1,400"]
    assert "     0  .▓▓ .\n     1  . . .\n     2 ██ . .\n" in job.tool("messages", run, "--heat-map").stdout
    assert "     0  .██ .\n" in job.tool("messages", run, "--heat-map", "--by", "messages").stdout


def test_many_ranks_fit_a_screen(job):
    lines = job.tool("messages", pipeline(100).write(job.folder / "run")).stdout.splitlines()
    assert "in blocks of 4 ranks" in "".join(lines) and len(lines) < 40


def test_a_send_without_its_receive_is_counted_and_named(job):
    archive = Archive(2, ours=False)
    archive.call(0, "Send", 0, 1, 2, send(1, size=5))
    archive.call(0, "Send", 0, 3, 4, send(1, size=6))
    archive.call(1, "Irecv", 0, 0, 1, posted(1))
    archive.call(1, "Wait", 0, 1, 3)
    archive.call(1, "Sendrecv", 0, 3, 4)
    report = job.report("messages", archive.write(job.folder / "run"))
    assert report["matrix"] == [{"from": 0, "to": 1, "messages": 2, "bytes": 11}]
    assert [(pair["recv"], pair["mean_latency_s"]) for pair in report["pairs"]] == [(None, None)]
    assert "partners are missing: 3" in report["notes"][0] and "no record of a message: 1" in report["notes"][1]


def test_a_failed_write_is_an_error(job, run):
    with open("/dev/full", "w") as full:
        for tool in "messages", "waits":
            assert job.tool(tool, run, check=False, stdout=full).returncode == 1


def refusal(job, folder):
    result = job.tool("waits", folder, check=False, timeout=20)
    assert (result.returncode, result.stdout) == (1, "")
    [line] = result.stderr.splitlines()
    return line


@pytest.mark.parametrize("name", ["traces.otf2", "traces.def", "traces/1.evt", "traces/1.def"])
def test_a_cut_file_is_refused_by_name(job, run, name):
    size = (run / name).stat().st_size
    for length in size - 3, size // 2, 1, 0:
        os.truncate(run / name, length)
        assert f"{name} is cut short" in refusal(job, run)


def test_a_cut_file_that_ends_like_a_whole_one_is_refused(job, run):
    events = run / "traces/1.evt"
    whole = events.read_bytes()
    for length in range(0, len(whole) - 20, 7):
        events.write_bytes(whole[:length] + whole[-2:])
        assert "traces/1.evt is damaged" in refusal(job, run)


def test_a_missing_file_or_archive_is_refused_by_name(job, run):
    (run / "traces/2.evt").unlink()
    assert "traces/2.evt: No such file" in refusal(job, run)
    (run / "traces.otf2").unlink()
    assert "holds no OTF2 archive" in refusal(job, run)
    (run / "journal").mkdir()
    assert "mpitrace recover" in refusal(job, run)


def test_a_newer_archive_is_refused(job):
    assert "format version 3" in refusal(job, Archive(1, FORMAT_VERSION=3).write(job.folder / "run"))


@pytest.mark.parametrize("offset, value, message", [(9, 99, "written by OTF2 99"), (52, 127, "fewer properties")])
def test_an_anchor_that_otf2_would_trust_is_refused(job, run, offset, value, message):
    anchor = bytearray((run / "traces.otf2").read_bytes())
    anchor[offset] = value
    (run / "traces.otf2").write_bytes(anchor)
    assert message in refusal(job, run)


def test_damage_ends_in_a_report_or_a_message_and_never_a_crash(job, run):
    generator = random.Random(1)
    files = sorted(path for path in run.rglob("*") if path.is_file())
    for _ in range(200):
        path = generator.choice(files)
        whole = path.read_bytes()
        damaged = bytearray(whole)
        for _ in range(generator.randint(1, 4)):
            damaged[generator.randrange(len(whole))] = generator.choice([0, 1, 8, 255, generator.randrange(256)])
        path.write_bytes(damaged)
        result = job.tool("waits", run, check=False, timeout=20)
        assert result.returncode == 0 or (result.returncode == 1 and "traces" in result.stderr), (path, damaged)
        path.write_bytes(whole)
