"""Fixtures, and the closing line that CI adds up."""
import pytest

import harness

pytest.register_assert_rewrite("cases", "faults")
import faults  # noqa: E402


@pytest.fixture
def job(tmp_path):
    return harness.Job(tmp_path)


@pytest.fixture
def rig(tmp_path, tmp_path_factory, worker_id):
    shared = tmp_path_factory.getbasetemp()
    return faults.Rig(tmp_path, faults.build((shared if worker_id == "master" else shared.parent) / "faults"))


@pytest.hookimpl(hookwrapper=True)
def pytest_runtest_makereport():
    """A reason that starts with "needs" names something that the machine lacks, and CI must lack nothing."""
    report = (yield).get_result()
    if harness.REQUIRE_ALL and report.skipped and report.longrepr[2].startswith("Skipped: needs"):
        report.outcome, report.longrepr = "failed", f"with REQUIRE_ALL=yes no test may be skipped that {report.longrepr[2][9:]}"


def pytest_unconfigure(config):
    reporter = config.pluginmanager.get_plugin("terminalreporter")
    if reporter and not hasattr(config, "workerinput"):
        def count(*kinds):
            return sum(len(reporter.stats.get(kind, [])) for kind in kinds)
        print(f"{count('passed')} passed, {count('failed', 'error')} failed")
