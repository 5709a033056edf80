"""Each of pytest's workers has an emulated cluster of its own."""
import os
import subprocess

import pytest

from faults import need_namespaces
from harness import BUILD, SOURCE, Job

pytest.register_assert_rewrite("nodes")
from nodes import SCRIPT, ClusterRig, build_programs  # noqa: E402


@pytest.fixture(scope="session")
def cluster(tmp_path_factory):
    need_namespaces("--net", "--pid", "--mount-proc", "--time", "--fork", "true")
    if not os.access("/dev/fuse", os.R_OK | os.W_OK):
        pytest.skip("needs /dev/fuse")
    folder = tmp_path_factory.mktemp("cluster")
    with subprocess.Popen([SCRIPT, "up", SOURCE, BUILD, tmp_path_factory.getbasetemp()], stdin=subprocess.PIPE,
                          stdout=subprocess.PIPE, env=os.environ | {"CLUSTER": str(folder)}, text=True) as head:
        build_programs(Job(folder))
        assert head.stdout.readline() == "ready\n", "the cluster did not start; try: make deps DEPS=ci"
        yield folder


@pytest.fixture
def rig(tmp_path, cluster):
    rig = ClusterRig(tmp_path, cluster)
    yield rig
    rig.clean_up()
