"""Fixtures for tests that need a cluster. tests/support has the parts."""

import gc

import pytest

from tests.support.cluster import NeedsThrowawayCluster
from tests.support.deploys import Site
from tests.support.pods import Pods
from tests.support.runner import Runner
from tests.support.servers.control_plane import ControlPlane
from tests.support.servers.node import Node
from tests.support.servers.relay import Relay
from tests.support.sharing import ClusterHost, borrow_cluster

HOST = pytest.StashKey[ClusterHost]()


def pytest_configure(config):
    gc.set_threshold(50_000, 20, 100)  # by default, it keeps scanning the collected tests
    if not hasattr(config, "workerinput"):
        config.stash[HOST] = ClusterHost()
        config.add_cleanup(config.stash[HOST].close)


@pytest.hookimpl(optionalhook=True)
def pytest_configure_node(node):
    node.workerinput["cluster_host"] = node.config.stash[HOST].address


def pytest_sessionfinish(session):
    """Whatever the tests made it do, ciwait only read from the shared cluster."""
    host = session.config.stash.get(HOST, None)
    if host and host.cluster and host.cluster.throwaway:
        for event in host.cluster.audit():
            is_read = event["verb"] in ("get", "list", "watch")
            if event.get("userAgent", "").startswith("ciwait") and not is_read:
                pytest.exit(f"ciwait sent a write: {event['verb']} {event['requestURI']}", 1)


@pytest.hookimpl(wrapper=True)
def pytest_runtest_call():
    try:
        return (yield)
    except NeedsThrowawayCluster as reason:
        pytest.skip(str(reason))


pytest_runtest_setup = pytest_runtest_call


@pytest.fixture(scope="session")
def cluster(pytestconfig):
    """The cluster that all tests share: give cluster-wide objects unique names."""
    if hasattr(pytestconfig, "workerinput"):
        return borrow_cluster(pytestconfig.workerinput["cluster_host"])
    return borrow_cluster(pytestconfig.stash[HOST].address)


@pytest.fixture
def namespace(cluster):
    """The name of a new namespace. It stays, since deleting one costs more than most tests."""
    return cluster.create_namespace()


@pytest.fixture
def pods(cluster, namespace):
    """Drives the namespace's pods by hand."""
    return Pods(cluster, namespace)


@pytest.fixture
def site(cluster, namespace):
    """Deploys to the test's namespace."""
    return Site(cluster, namespace)


@pytest.fixture
def relay(cluster):
    """Injects faults into what connects with `cluster.write_kubeconfig(via=relay)`."""
    with Relay(cluster) as started:
        yield started


@pytest.fixture
def control_plane():
    """A private cluster with a node, for a test that kills and restarts the API server."""
    with ControlPlane() as plane, Node(plane.cluster):
        yield plane


@pytest.fixture
def mode():
    """Arguments for every run of `ciwait`. A module's own fixture can override this."""
    return ()


@pytest.fixture
def ciwait(cluster, namespace, mode, tmp_path):
    """Runs ciwait as the administrator, with the test's namespace as the kubeconfig's."""
    runner = Runner(tmp_path, cluster.write_kubeconfig(namespace=namespace), mode)
    yield runner
    runner.close()
