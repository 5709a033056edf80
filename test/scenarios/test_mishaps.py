"""Rare turns of a program, after which the archive must still be right."""


def test_a_receive_that_is_left_by_longjmp_shifts_no_arrow_and_swallows_no_call(job):
    job.mpirun(2, job.compile("mishaps.c"), "abandon")
    assert job.archive().pairs == [(0, 1, 1)]
    printed = job.run(["otf2-print", "-L", 1, job.latest / "traces.otf2"]).stdout.splitlines()
    assert [line.split()[0] for line in printed if line.startswith(("ENTER", "LEAVE"))][1:-1] == ["ENTER", "LEAVE"] * 5


def test_a_collective_that_is_truncated_on_one_rank_keeps_its_place(job):
    job.mpirun(2, job.compile("mishaps.c"), "truncate")
    assert job.archive().records["MPI_COLLECTIVE_END"] == 2


def test_flushes_do_not_use_up_the_disk_budget(job):
    job.mpirun(2, job.compile("mishaps.c"), "flush", TRACE_MAX_SIZE="20M")
    assert len(job.archive().pairs) == 300


def test_a_request_that_outlives_its_communicator_is_recovered(job):
    job.mpirun(2, job.compile("mishaps.c"), "outlive", TRACE_STANDALONE="yes")
    job.tool("recover")
    assert [call[1] for call in job.archive().calls] == ["MPI_Waitall"] * 2


def test_a_rebuild_before_the_bracket_gives_no_wrong_lines_even_without_a_build_id(job):
    program = job.compile("mishaps.c", "-Wl,--build-id=none")
    job.compile("mishaps.c", "-O2", "-Wl,--build-id=none", output="newer")
    assert "has been rebuilt" in job.mpirun(2, program, "rebuild").stderr
    assert [call[3] for call in job.archive().calls] == [0, 0]
    assert (job.latest / "journal").exists()
