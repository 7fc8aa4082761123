"""The fixtures of tests/conftest.py, on a virtual cluster: `pods` and `site` follow these."""

import pytest

from tests.support.virtual.cluster import VirtualCluster
from tests.support.virtual.objects import NAMESPACE
from tests.support.virtual.runs import VirtualRunner


@pytest.fixture
def cluster():
    return VirtualCluster()


@pytest.fixture
def namespace():
    return NAMESPACE


@pytest.fixture
def ciwait(cluster, mode, tmp_path):
    runner = VirtualRunner(tmp_path, cluster, mode)
    yield runner
    runner.close()
