"""What the failing pod's spec asks for, to set beside the cluster's complaint."""

from collections.abc import Iterator

from ciwait.masking.specs import shown_words
from ciwait.model.causes import Cause
from ciwait.model.kinds import POD, Query
from ciwait.model.objects import containers_of
from ciwait.model.pods import Pod
from ciwait.model.records import Detail
from ciwait.model.shapes import Json, as_count, as_map, as_maps, as_text
from ciwait.rules.diagnosis.case import AboutFault
from ciwait.rules.diagnosis.template_diff import words_of

_PROBES = {
    Cause.READINESS_PROBE: ("startup", "readiness"),
    Cause.LIVENESS_PROBE: ("liveness",),
    Cause.STARTUP_PROBE: ("startup",),
}


def spec_of(about: AboutFault) -> Json:
    """The pod's own, since admission can change it. Its template's, once the pod has gone."""
    pod, owner = about.fault.obj, about.finding.obj
    found = about.case.lookups.find(Query(POD, pod.namespace, pod.name, whole=True)) or ()
    template = as_map(owner.spec.get("template"))
    return next((each.spec for each in found if each.uid == pod.uid), as_map(template.get("spec")))


def image(about: AboutFault) -> Iterator[Detail]:
    fault = about.fault
    for container in fault.obj.containers if isinstance(fault.obj, Pod) else ():
        name = container.spec.image
        if container.spec.name == fault.container and name not in fault.summary + fault.evidence:
            yield Detail("image", name)


def probe(about: AboutFault) -> Iterator[Detail]:
    if not (names := _PROBES.get(about.fault.cause)):
        return
    for container in containers_of(spec_of(about)):
        if container.get("name") != about.fault.container:
            continue
        probes = {name: as_map(container.get(f"{name}Probe")) for name in names}
        for name, each in probes.items():
            if each:
                yield Detail("probe", f"{name}: {_request(each)}, {_timing(each)}")
        if any(each and "exec" not in each for each in probes.values()):
            ports = map(_port, as_maps(container.get("ports")))
            yield Detail("ports", f"the container declares {', '.join(ports) or 'none'}")


def _request(probe: Json) -> str:
    if get := as_map(probe.get("httpGet")):
        path = as_text(get.get("path")).partition("?")[0] or "/"
        scheme = as_text(get.get("scheme")) or "HTTP"
        return f"{scheme} GET {path} on port {as_text(get.get('port'))}"
    for key, name in (("tcpSocket", "TCP"), ("grpc", "gRPC")):
        if key in probe:
            return f"{name} on port {as_text(as_map(probe[key]).get('port'))}"
    # Its arguments may hold a password, and its output is quoted already.
    program = words_of(as_map(probe.get("exec")).get("command"))[:1]
    return f"runs {''.join(shown_words(program, begins_with_a_program=True))}"


def _timing(probe: Json) -> str:
    return (
        f"every {as_count(probe.get('periodSeconds'), 10)}s"
        f" after {as_count(probe.get('initialDelaySeconds'))}s,"
        f" timeout {as_count(probe.get('timeoutSeconds'), 1)}s,"
        f" failureThreshold {as_count(probe.get('failureThreshold'), 3)}"
    )


def _port(port: Json) -> str:
    number, name = as_text(port.get("containerPort")), as_text(port.get("name"))
    return f"{number} ({name})" if name else number
