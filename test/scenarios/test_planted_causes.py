"""The causes of waiting in real runs. On a loaded machine being descheduled is rightly a cause too,
so these look only at the program's own."""
import random

import pytest

import harness

sampled = pytest.mark.skipif(not harness.SAMPLING, reason="the kernel gives no samples")


def own_causes(report):
    return [cause for cause in report["causes"] if cause["kind"] in ("function", "code")]


@sampled
def test_the_function_with_the_extra_work_is_named(job):
    job.mpirun(2, job.compile("phases.c", "-O1"))
    causes = own_causes(job.report("waits"))
    assert (causes[0]["rank"], causes[0]["site"]["function"]) == (1, "chemistry")
    assert causes[0]["site"]["line"] == harness.line_of("phases.c", "rank == 1")
    assert "transport" not in [cause["site"]["function"] for cause in causes if cause["site"]]


def test_without_samples_its_stretch_is_named(job):
    job.mpirun(2, job.compile("phases.c", "-O1"), TRACE_SAMPLE_RATE=0)
    cause = own_causes(job.report("waits"))[0]
    assert (cause["rank"], cause["from_path"][1]["function"], cause["to_path"][1]["function"]) == (1, "advect", "react")


@sampled
@pytest.mark.parametrize("seed", [1, 2])
def test_a_delay_in_a_random_function_rank_and_step_is_found(job, seed):
    chance = random.Random(seed)
    functions = ["forces", "neighbours", "integrate"]
    function, rank, step = chance.randrange(3), chance.randrange(2), chance.randrange(8)
    job.mpirun(2, job.compile("delays.c"), function, rank, step, 300)
    cause = own_causes(job.report("waits"))[0]
    assert (cause["rank"], cause["site"]["function"]) == (rank, functions[function])
