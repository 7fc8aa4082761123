"""`http`: which requests a wait makes, and what their answers add up to."""

from collections.abc import Sequence
from dataclasses import replace

from ciwait.model.assessment import Assessment, Finding
from ciwait.model.causes import Cause
from ciwait.model.kinds import DAEMON_SET, DEPLOYMENT, POD, SERVICE, STATEFUL_SET
from ciwait.model.objects import Obj
from ciwait.model.plan import Url, Wait
from ciwait.model.pods import Pod, is_workload
from ciwait.model.text import some
from ciwait.rules.app_checks.answers import AnswerVerdict, as_one_value, exchange_of, judge_answer
from ciwait.rules.app_checks.requests import (
    INTERVAL,
    AppRequest,
    NoPort,
    ask_again,
    for_pod,
    for_service,
    for_url,
    is_since,
    pointing_to_a_log,
    rejected_for_good,
    serves_http,
)
from ciwait.rules.kinds.replicas import updates_on_delete
from ciwait.rules.kinds.service import pods_behind
from ciwait.rules.kinds.table import pods_of, replicas_of
from ciwait.rules.objects.owners import by_owner, workload_of
from ciwait.rules.pods.faults.attempts import grace_for
from ciwait.rules.pods.stability import not_held_long_enough
from ciwait.rules.scene import Scene, Stretch

SAMPLE = 10  # pods of one workload, or of one set
_ROLE = '{apiGroups: [""], resources: [services/proxy, pods/proxy, pods/portforward], verbs: [get]}'
_WRONG_ANSWERS = (Cause.HTTP_STATUS, Cause.HTTP_CONTENT, Cause.HTTP_NO_ANSWER)

_WRONG_STATUS = Stretch()
_REPLACING = Stretch()


def assess_url(url: Url, wait: Wait, scene: Scene) -> Assessment:
    requests = [for_url(check, url) for check in wait.http]
    assessment = _answered(
        Assessment("ready", ""), requests, wait, scene, scene.started, may_fail=False
    )
    if assessment.state != "ready" or not wait.stable_for:
        return assessment
    if hold := not_held_long_enough((), wait.stable_for, scene):
        message = f"{assessment.message}; {hold}"
        return replace(assessment, state="waiting", message=message, cause=Cause.NOT_STABLE)
    return assessment


def with_answers(ready: Assessment, wait: Wait, scene: Scene) -> Assessment:
    findings = [finding for finding in ready.findings if finding.verdict.state == "ready"]
    if "http" not in wait.own_keys and not any(check.port for check in wait.http):
        findings = [finding for finding in findings if _is_meant(finding.obj, scene)]
        if not findings:
            return replace(ready, notes=(*ready.notes, "not asked, as it seems to serve no HTTP"))
    services = {
        f.obj: pods_behind(f.obj, scene) or [] for f in findings if f.obj.kind == SERVICE.name
    }
    pods, total = _sample(findings)
    try:
        requests = [for_pod(check, pod) for check in wait.http for pod in pods]
        requests += [
            for_service(check, service, _oldest_ready(behind))
            for check in wait.http
            for service, behind in services.items()
        ]
    except NoPort as error:
        return replace(ready, state="failed", message=str(error), cause=Cause.HTTP_PORT)
    if not requests:
        return _nobody_to_ask(ready, findings, scene)
    rolling = _rolling_out([pod for behind in services.values() for pod in behind], scene)
    if len(pods) < total:
        ready = replace(ready, notes=(*ready.notes, f"asked {len(pods)} of {total} pods"))
    is_replacing = any(_is_replacing_pods(workload, scene) for workload in rolling)
    since = scene.since(_REPLACING, is_replacing) if services else scene.started
    assessment = _answered(ready, requests, wait, scene, since, may_fail=not rolling)
    if assessment.cause in _WRONG_ANSWERS and assessment.exchange:
        behind = (pod for each in services.values() for pod in _oldest_ready(each))
        return _with_the_log(assessment, requests, [*pods, *behind])
    if not rolling or assessment.state != "ready":
        return assessment
    names = some([workload.ref for workload in rolling])
    doubt = f"{names} has not rolled out, so an old pod may have answered"
    if is_replacing:
        return replace(assessment, state="waiting", message=doubt, cause=Cause.VERSION_NOT_ARRIVED)
    return replace(assessment, warnings=(*assessment.warnings, doubt))


def _is_meant(obj: Obj, scene: Scene) -> bool:
    """By a flag or default. If nothing in the run looks like a web server, everything is."""
    if serves_http(obj):
        return True
    kinds = (SERVICE, POD, DEPLOYMENT, STATEFUL_SET, DAEMON_SET)
    return not any(map(serves_http, scene.snapshot.at_hand(kinds.__contains__, obj.namespace)))


def _with_the_log(
    assessment: Assessment, requests: Sequence[AppRequest], pods: Sequence[Pod]
) -> Assessment:
    routes = [request.get.route for request in requests if request.get.route]
    blamed = [route for route in routes if route.pod in assessment.message] or routes
    for pod in (pod for pod in pods if pod.name == blamed[0].pod):
        main = [each.spec for each in pod.containers if each.spec.role == "main"]
        listening = (c for c in main if any(p.number == blamed[0].pod_port for p in c.ports))
        return pointing_to_a_log(assessment, pod, next(listening, main[0]).name, "was asked")
    return assessment


def _answered(
    ready: Assessment,
    requests: Sequence[AppRequest],
    wait: Wait,
    scene: Scene,
    since: float,
    *,
    may_fail: bool,
) -> Assessment:
    """No answer counts that is older than `since`, or than the end of the run's rollouts."""
    rolled_out_at = scene.rolled_out_at()
    verdicts, unanswered = [], []
    for request in requests:
        answer = scene.snapshot.answer(request.get)
        if answer:
            verdicts.append(judge_answer(request, answer))
        if not (answer and is_since(answer.at, max(rolled_out_at or since, since), scene)):
            unanswered.append(request)
            scene.snapshot.ask(request.get)
    if refused := rejected_for_good((verdict.answer for verdict in verdicts), wait, scene):
        return refused
    wrong = [verdict for verdict in verdicts if verdict.cause]
    # All are asked again, since they must hold together.
    for verdict in verdicts if wrong or wait.stable_for else ():
        ask_again(verdict.request.get, verdict.answer.at + INTERVAL, scene)
    ready = replace(ready, http_values=_values(verdicts, wait), awaits_answer=bool(unanswered))
    if wrong:
        counts = may_fail and rolled_out_at is not None and wait.fail_mode != "ignore"
        overdue = [verdict for verdict in wrong if counts and _is_overdue(verdict, wait, scene)]
        return _wrong(ready, overdue or wrong, has_failed=bool(overdue))
    if unanswered:
        message = f"asking: {unanswered[0].brief}"
        return replace(ready, state="waiting", message=message, cause=Cause.HTTP_NO_ANSWER)
    said = "; ".join(dict.fromkeys(verdict.message for verdict in verdicts))
    # At its own deadline it passes for now, and is asked again all the same.
    if rolled_out_at is None and not scene.reached(scene.deadline(wait)):
        message = f"{said}; to be asked again once the run's workloads have rolled out"
        return replace(ready, state="waiting", message=message, cause=None)
    ways = {f"by a port-forward, as {v.answer.forwarded}" for v in verdicts if v.answer.forwarded}
    message = "; ".join(filter(None, (ready.message, said)))
    return replace(ready, message=message, notes=(*ready.notes, *sorted(ways)))


def _is_overdue(verdict: AnswerVerdict, wait: Wait, scene: Scene) -> bool:
    """Only an answer that was asked for after the grace can fail the wait."""
    if verdict.cause != Cause.HTTP_STATUS:
        return False
    grace = grace_for(Cause.HTTP_STATUS, wait)
    end = scene.since(_WRONG_STATUS, (verdict.request.target, verdict.request.check)) + grace
    return is_since(verdict.answer.at, end, scene) and scene.reached(end)


def _wrong(ready: Assessment, wrong: Sequence[AnswerVerdict], *, has_failed: bool) -> Assessment:
    if denied := next((verdict for verdict in wrong if verdict.answer.denied), None):
        why = f"may not ask {denied.request.target}: {denied.answer.problem}"
        return Assessment("denied", f"{why}; a Role allows it with {_ROLE}", Cause.FORBIDDEN)
    lead = wrong[0]
    alike = sorted({verdict.request.target for verdict in wrong if verdict.message == lead.message})
    is_the_waits_own = len(ready.findings) <= 1 and all(
        finding.obj.ref == lead.request.target for finding in ready.findings
    )
    return replace(
        ready,
        state="failed" if has_failed else "waiting",
        message=lead.message if is_the_waits_own else f"{some(alike)}: {lead.message}",
        cause=lead.cause,
        exchange=tuple(exchange_of(lead)),
    )


def _values(verdicts: Sequence[AnswerVerdict], wait: Wait) -> tuple[object, ...]:
    """Pods that agree give one value."""
    values = []
    for check in wait.http:
        answers = [verdict.values for verdict in verdicts if verdict.request.check == check]
        for position in range(len(check.jsonpath)):
            found = [each[position] for each in answers if each]
            distinct = [each for index, each in enumerate(found) if each not in found[:index]]
            values.append(as_one_value([value for each in distinct for value in each]))
    return tuple(values)


def _sample(findings: Sequence[Finding]) -> tuple[list[Pod], int]:
    """And how many there are. The oldest are taken, so that scaling does not change the sample."""
    groups = [_oldest_ready(finding.pods) for finding in findings if is_workload(finding.obj)]
    matched = _oldest_ready([f.obj for f in findings if isinstance(f.obj, Pod)])
    # A set's pods may be of several workloads, and each must be heard.
    groups += [*by_owner(matched), [pod for pod in matched if not pod.owner]]
    return [pod for group in groups for pod in group[:SAMPLE]], sum(map(len, groups))


def _oldest_ready(pods: Sequence[Pod]) -> list[Pod]:
    ready = (pod for pod in pods if pod.ready and not pod.deleting)
    return sorted(ready, key=lambda pod: (pod.created or 0, pod.name))


def _nobody_to_ask(ready: Assessment, findings: Sequence[Finding], scene: Scene) -> Assessment:
    if not any(is_workload(f.obj) or isinstance(f.obj, Pod) for f in findings):
        return ready  # as for a Job that --all found
    expected = [f.obj for f in findings if is_workload(f.obj) and replicas_of(f.obj).desired]
    if ready.final:
        message = "it has finished, so it cannot answer"
        return replace(ready, state="failed", message=message, cause=Cause.ALREADY_FINISHED)
    if not expected:
        return replace(ready, warnings=(*ready.warnings, "http was not checked: no pod is running"))
    if pods_of(expected[0], scene) is None:
        return Assessment("denied", "may not read pods, which http needs", Cause.FORBIDDEN)
    message = "no ready pod to ask"
    return replace(ready, state="waiting", message=message, cause=Cause.HTTP_NO_ANSWER)


def _rolling_out(pods: Sequence[Pod], scene: Scene) -> list[Obj]:
    """The workloads of these pods that have not rolled out, in the run or not."""
    workloads = filter(None, (workload_of(group[0], scene) for group in by_owner(pods)))
    by_name = {each.ref: each for each in workloads if not replicas_of(each).rolled_out}
    return [by_name[name] for name in sorted(by_name)]


def _is_replacing_pods(workload: Obj, scene: Scene) -> bool:
    """It has old pods, and nobody has chosen to keep them."""
    replicas = replicas_of(workload)
    is_held = workload.spec.get("paused") is True or updates_on_delete(workload)
    return replicas.updated < replicas.total and not is_held and not scene.is_excused(workload)
