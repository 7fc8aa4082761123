"""Listens: something accepts connections on each port that a Service sends traffic to."""

from collections.abc import Iterator
from math import inf
from typing import NamedTuple

from ciwait.model.causes import Cause
from ciwait.model.kinds import SERVICE, Query, built_in
from ciwait.model.objects import Obj
from ciwait.model.pods import Pod, Port
from ciwait.model.questions import PortQuestion, PortState, Route
from ciwait.model.shapes import Json, as_maps, as_number
from ciwait.model.text import some
from ciwait.rules.pods.faults.attempts import grace_for
from ciwait.rules.release_checks.checked import Checked, ready_since
from ciwait.rules.release_checks.stays_up import proven_at
from ciwait.rules.scene import FirstValue, Scene
from ciwait.rules.wiring.backends import routes_to
from ciwait.rules.wiring.flaws import Breakage, Flaw, Oddity, Shortfall, Unchecked

_MOST_PORTS = 6
_BETWEEN_TRIES, _TO_ANSWER = 2, 15
_ONCE_IT_LISTENS_ELSEWHERE = 10  # as a grace: it has finished starting
_WAS_REFUSED = FirstValue[bool]()
_FIRST_ASKED = FirstValue[float]()


class _ServicePort(NamedTuple):
    service: Obj
    port: Json  # of the Service

    def number_in(self, pod: Pod) -> int | None:
        target = self.port.get("targetPort") or self.port.get("port")
        declared = (port.number for port in _declared(pod) if port.name == target)
        return as_number(target) or next(declared, None)


def check(checked: Checked) -> Iterator[Flaw]:
    if not checked.is_watched or not checked.all_pods:
        return
    targets = [
        _ServicePort(service, port)
        for service in checked.services
        for port in as_maps(service.spec.get("ports"))
        if port.get("protocol", "TCP") == "TCP"
        and (not checked.wait.is_bystander or checked.was_changed(SERVICE, service))
    ][:_MOST_PORTS]
    live = {pod.uid for pod in checked.all_pods if not pod.deleting}
    for old in checked.old_pods[:1]:
        for target in targets if old.uid in live else ():
            _state(old, target.number_in(old), checked)
    pods = [pod for pod in checked.new_pods or checked.finding.pods if pod.ready]
    if pods:
        flaws = [flaw for target in targets for flaw in _of_a_port(target, pods[0], checked)]
        # Until it is ready, it is only asked, to see when it begins to listen.
        yield from dict.fromkeys(flaws) if checked.is_ready else ()


def _of_a_port(target: _ServicePort, pod: Pod, checked: Checked) -> Iterator[Flaw]:
    scene, number = checked.scene, target.number_in(pod)
    if number is None:  # the Service's own wait says that no container has that name
        return
    key, state = (pod.uid, number), _state(pod, number, checked, until_it_accepts=True)
    if state is None:
        if not checked.has_passed(scene.first(_FIRST_ASKED, key, scene.now) + _TO_ANSWER):
            yield Shortfall(f"ready; making sure that it listens on {number}", Cause.NOT_STABLE)
    elif state.accepts is None:
        yield Unchecked(f"whether it listens was not checked: {state.problem}")
    elif scene.first(_WAS_REFUSED, key, not state.accepts) and state.accepts:
        text = (
            f"its pod was Ready before it listened on port {number}; a readiness probe would wait"
        )
        yield Oddity(text, may_be_mended=False)
    elif not state.accepts:
        yield from _of_a_refusal(target, pod, number, state, checked)


def _of_a_refusal(
    target: _ServicePort, pod: Pod, number: int, state: PortState, checked: Checked
) -> Iterator[Flaw]:
    old = next(iter(checked.old_pods), None)
    before = old and _state(old, target.number_in(old), checked, may_ask=False)
    is_changed = checked.was_changed(SERVICE, target.service)
    others = sorted({port.number for port in _declared(pod)} - {number})[:_MOST_PORTS]
    open_ports = [n for n in others if (other := _state(pod, n, checked)) and other.accepts]
    is_contradicted = bool(open_ports) and all(port.number != number for port in _declared(pod))
    is_as_before = bool(before and before.accepts is False and not is_changed)
    reasons = ["the old pods accepted connections there"] if before and before.accepts else []
    # A failed deploy must not turn green by being run again.
    is_dead = not any(_accepts_any(target.service, pod, checked))
    if (not is_as_before or is_dead) and (is_contradicted or _is_confirmed(state, checked)):
        reasons += _uses(target, checked.scene)
        if is_contradicted and len(as_maps(target.service.spec.get("ports"))) == 1:
            reasons.append("it is the Service's only port")
    where = f"port {number}, where {target.service.ref} sends traffic"
    what = "listens only on 127.0.0.1 at" if state.on_loopback else "does not listen on"
    text = f"{what} {where}" + (
        f"; it listens on {some([*map(str, open_ports)])}" if open_ports else ""
    )
    if not reasons:
        if not is_as_before and checked.has_passed(proven_at(checked)):
            yield Oddity(text, may_be_mended=False)
        return
    grace = grace_for(Cause.NOT_LISTENING, checked.wait)
    if checked.wait.grace is None and (state.on_loopback or is_contradicted):
        grace = _ONCE_IT_LISTENS_ELSEWHERE
    since = max(ready_since(pod, checked.scene), checked.scene.started)
    if checked.time_of(state.at) < since + grace and not checked.has_passed(inf):
        yield Shortfall(f"ready, but it {text}", Cause.NOT_LISTENING)
        return
    main = next(each.spec.name for each in pod.containers if each.spec.role == "main")
    yield Breakage(
        Cause.NOT_LISTENING,
        f"{what} {where}",
        text,
        tuple(reasons),
        is_due=True,
        pod=pod,
        container=main,
    )


def _state(
    pod: Pod,
    number: int | None,
    checked: Checked,
    *,
    until_it_accepts: bool = False,
    may_ask: bool = True,
) -> PortState | None:
    if number is None:
        return None
    scene = checked.scene
    question = PortQuestion(Route(pod.namespace, "", pod.name, number, (pod.uid, pod.restarts)))
    state = scene.snapshot.answer(question)
    is_stale = state and state.accepts is False and until_it_accepts
    if may_ask and (
        not state or (is_stale and scene.reached(checked.time_of(state.at) + _BETWEEN_TRIES))
    ):
        scene.snapshot.ask(question)
    return state


def _accepts_any(service: Obj, pod: Pod, checked: Checked) -> Iterator[bool]:
    for port in as_maps(service.spec.get("ports"))[:_MOST_PORTS]:
        state = _state(pod, _ServicePort(service, port).number_in(pod), checked)
        yield not state or state.accepts is not False


def _is_confirmed(state: PortState, checked: Checked) -> bool:
    """An app may listen on its own address alone, and a NetworkPolicy may refuse only the proxy."""
    if state.on_its_address is not False:
        return False
    policies = built_in("NetworkPolicy")
    assert policies
    query = Query(policies, checked.obj.namespace)
    return state.on_loopback is False or checked.scene.snapshot.find_if_allowed(query) == []


def _uses(target: _ServicePort, scene: Scene) -> list[str]:
    if (type_ := target.service.spec.get("type")) in ("LoadBalancer", "NodePort"):
        return [f"the Service is a {type_}"]
    routed = (each for each in routes_to(target.service, scene) if each.is_to(target.port))
    return sorted({f"{each.route.ref} routes to that port" for each in routed})


def _declared(pod: Pod) -> list[Port]:
    specs = (container.spec for container in pod.containers if container.spec.role != "init")
    return [port for spec in specs for port in spec.ports if port.protocol == "TCP"]
