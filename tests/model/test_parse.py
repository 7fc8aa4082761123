"""What is kept of a pod."""

from ciwait.model.parse import parse_object
from ciwait.model.pods import Port
from tests.support.statuses import container, pod, running

PORTS = [{"name": "http", "containerPort": 8080}]


def spec_of(**fields):
    return parse_object(pod(container(running(), **fields)), whole=False).containers[0].spec


def test_a_probes_port_is_the_same_by_name_and_by_number():
    spec = spec_of(
        ports=PORTS,
        readinessProbe={"httpGet": {"port": "http", "path": "/up"}},
        livenessProbe={"httpGet": {"path": "/up", "port": 8080}},
        startupProbe={"httpGet": {"path": "/up", "port": "htpp"}},
    )
    assert spec.ports == (Port("http", 8080, "TCP"),)
    assert spec.readiness.request == spec.liveness.request
    assert spec.startup.request.port == "htpp"


def test_only_an_init_container_keeps_the_hosts_that_it_names():
    fields = {
        "command": ["nc"],
        "args": ["db"],
        "env": [{"name": "A", "value": "b"}, {"name": "C"}],
    }
    both = pod(container(running(), **fields), init=[container(running(), "wait", **fields)])
    init, main = parse_object(both, whole=False).containers
    assert (init.spec.hosts, main.spec.hosts) == ({"db"}, set())
