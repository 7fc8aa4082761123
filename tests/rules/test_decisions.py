"""The small decisions, as tables."""

import re
from math import inf
from pathlib import Path

import pytest

import ciwait
from ciwait.kube.clock import ServerClock
from ciwait.model.assessment import Assessment, Fault, Finding
from ciwait.model.causes import Cause, Severity
from ciwait.model.images import image_matches
from ciwait.model.kinds import Kind
from ciwait.model.parse import parse_object
from ciwait.model.plan import Check, Resource, Wait
from ciwait.model.verdict import waiting
from ciwait.rules.pods.faults.images import classify_pull_error
from ciwait.rules.policy.deadlines import Limits, conclude, creation_window, result_of
from ciwait.rules.policy.patience import retries_soon, standing
from ciwait.rules.wait.explicit_checks import seeks_health
from ciwait.rules.wait.kind_names import Catalog, candidates, status_schema_in, unknown_kind

POD = parse_object({"apiVersion": "v1", "kind": "Pod"})
DOCS = Path(__file__).parents[2] / "docs" / "causes.md"


def wait(resource=None, **keys):
    return Wait("w", resource or Resource("Pod"), **keys)


@pytest.mark.parametrize(
    ("wanted", "actual", "matches"),
    [
        ("shop/api:2", "registry.example:5000/shop/api:2", True),
        ("registry.example/shop/api:2", "other.example/shop/api:2", False),
        ("api:2", "registry.example/shop/api:2", False),
        ("api:2", "api:20", False),
        (":2", "localhost:5000/api:2", True),
        (":5000", "localhost:5000/api", False),
        ("@sha256:ab", "api:2@sha256:ab", True),
        ("api:2", "api:2@sha256:ab", True),
        ("api:2@sha256:cd", "api:2@sha256:ab", False),
        ("docker.io/library/nginx:1", "nginx:1", True),
        ("nginx", "nginx:latest", True),
        ("nginx", "nginx:1", False),
    ],
)
def test_an_image_matches_by_repository_and_version(wanted, actual, matches):
    assert image_matches(wanted, actual) == matches


@pytest.mark.parametrize(
    ("error", "cause"),
    [
        ("manifest for x not found: manifest unknown", "image-not-found"),
        ("no match for platform in manifest: not found", "image-not-found"),
        ("unexpected status from HEAD request: 404 Not Found", "image-not-found"),
        (
            "pull access denied, repository does not exist or may require login",
            "image-unauthorized",
        ),
        ("failed to fetch anonymous token: unexpected status: 403 Forbidden", "image-unauthorized"),
        ("unexpected status from HEAD request: 503 Service Unavailable", "registry-unreachable"),
        ("failed to authorize: unexpected status: 502 Bad Gateway", "registry-unreachable"),
        ("429 Too Many Requests - toomanyrequests: rate limit", "registry-unreachable"),
        ("dial tcp: lookup r.example: no such host", "registry-unreachable"),
        ("r.example/forbidden/not-found:500: unexpected EOF", "registry-unreachable"),
        ("r.example/forbidden/not-found:500: not found", "image-not-found"),
    ],
)
def test_a_pull_error_is_classified_by_its_words_not_the_images(error, cause):
    assert classify_pull_error(error, "r.example/forbidden/not-found:500") == cause


@pytest.mark.parametrize(
    ("language", "text", "seeks"),
    [
        ("condition", "Ready=True", True),
        ("condition", "Ready=False", False),
        ("condition", "PodScheduled=True", False),
        ("condition", "Failed=True", False),
        ("jsonpath", "{.status.phase}=Running", True),
        ("jsonpath", "{.status.phase}=Failed", False),
        ("jsonpath", "{.status.readyReplicas}=0", False),
        ("jsonpath", "{.metadata.labels.ready}=yes", False),
        ("cel", "status.readyReplicas >= 2", True),
    ],
)
def test_only_a_check_that_asks_for_health_is_failed_by_a_fault(language, text, seeks):
    assert seeks_health(Check(language, text), POD) == seeks


@pytest.mark.parametrize(
    ("cause", "mode", "others_starting", "attempt_began", "expected"),
    [
        ("crash-loop", "hope", False, 70, "fails"),
        ("crash-loop", "hope", True, 70, "put off"),
        ("crash-loop", "hope", False, 50, "put off"),
        ("crash-loop", "immediate", True, 50, "fails"),
        ("crash-loop", "ignore", False, 70, "carries on"),
        ("missing-config", "hope", True, 70, "put off"),
        ("image-not-found", "hope", True, 50, "fails"),
        ("invalid-image-name", "hope", True, 0, "fails"),
    ],
)
def test_hope_gives_one_more_attempt_after_the_others_pass(
    cause, mode, others_starting, attempt_began, expected
):
    fault = Fault(Cause(cause), POD, "", "", due=True, attempt_began=attempt_began)
    faults = [(Finding(POD, wait(fail_mode=mode), waiting("")), fault)]
    assert standing(faults, others_starting=others_starting, last_other_passed=60) == expected


@pytest.mark.parametrize(
    ("failures", "attempt_began", "now", "expected"),
    [(3, 15, 45, True), (3, 35, 45, False), (3, 15, 90, False), (8, 15, 45, False)],
    ids=["not tried since", "has tried", "overdue", "in a long back-off"],
)
def test_hope_waits_a_while_for_another_waits_next_attempt(failures, attempt_began, now, expected):
    fault = Fault(Cause.CRASH_LOOP, POD, "", "", failures=failures, attempt_began=attempt_began)
    other = Assessment("waiting", "", findings=[Finding(POD, wait(), waiting(""), [fault])])
    assert retries_soon(other, most=4, last_passed=30, now=now) == expected


def test_a_fault_that_was_put_off_fails_at_the_deadline():
    held, limits = Assessment("waiting", ""), Limits(300, inf, inf)
    assert conclude(held, wait(), "put off", limits, 299) is None
    assert conclude(held, wait(), "put off", limits, 300).status == "failed"
    assert conclude(held, wait(), "carries on", limits, 300).status == "timed-out"


@pytest.mark.parametrize(
    ("keys", "window"),
    [
        ({}, None),
        ({"optional": True}, 0),
        ({"optional": True, "creation_timeout": 9}, 9),
        ({"state": "exists"}, 300),
        ({"image": ":2"}, 300),
        ({"checks": (Check("condition", "Ready=True"),)}, None),
    ],
)
def test_the_creation_window_follows_the_goal(keys, window):
    assert creation_window(wait(**keys)) == window


def test_a_failure_outranks_an_error_and_an_error_a_timeout():
    assert result_of(["timed-out", "error", "failed"]) == "failed"
    assert result_of(["timed-out", "error", "passed"]) == "error"
    assert result_of(["skipped", "passed"]) == "passed"


KINDS = (
    Kind("Certificate", "cert-manager.io", "v1", "certificates", aliases=("cert",)),
    Kind("Certificate", "knative.dev", "v1alpha1", "certificates"),
    Kind("Cert", "v1.example.com", "v2", "certs"),
)


@pytest.mark.parametrize(
    ("resource", "group"),
    [
        (Resource("CERTIFICATES"), "cert-manager.io"),
        (Resource("certificate", "knative.dev"), "knative.dev"),
        (Resource("certificate", "knative"), "knative.dev"),
        (Resource("cert"), "v1.example.com"),
        (Resource("certs", "example.com", "v1"), "v1.example.com"),
        (Resource("certificate", "cert-manager.io", "v2"), None),
    ],
)
def test_a_kind_resolves_as_for_kubectl(resource, group):
    assert next((kind.group for kind in candidates(resource, KINDS)), None) == group


@pytest.mark.parametrize(
    ("resource", "state"),
    [
        (Resource("Widget", "example.com"), "ready"),
        (Resource("widget"), "absent"),
        (Resource("certifcate", "cert-manager.io"), "absent"),
        (Resource("Widget", "broken.example"), "waiting"),
    ],
)
def test_a_kind_that_may_be_a_typo_never_passes_for_deleted(resource, state):
    catalog = Catalog(KINDS, frozenset({"broken.example"}))
    assert unknown_kind(wait(resource, state="deleted"), catalog, was_served=False).state == state


@pytest.mark.parametrize(
    ("schema", "declares"),
    [
        ({"properties": {"status": {"properties": {"phase": {}}}}}, "named fields"),
        ({"properties": {"status": {"x-kubernetes-preserve-unknown-fields": True}}}, "anything"),
        ({"x-kubernetes-preserve-unknown-fields": True}, "anything"),
        ({"properties": {"status": {"type": "object"}}}, "nothing"),
        ({"x-kubernetes-group-version-kind": []}, None),
    ],
)
def test_the_schema_tells_what_a_status_can_hold(schema, declares):
    named = [{"group": "cert-manager.io", "version": "v1", "kind": "Certificate"}]
    document = {
        "components": {"schemas": {"a": {"x-kubernetes-group-version-kind": named} | schema}}
    }
    assert status_schema_in(document, KINDS[0]) == declares


@pytest.mark.parametrize("skew", [-3600, -2, 2, 3600])
def test_the_servers_clock_is_never_overestimated(skew):
    clock = ServerClock()
    offset = clock._local + skew
    for sent in (10.0, 10.3, 10.6, 10.9):
        clock.observe(int(sent + 0.01 + offset), sent, sent + 0.02)
    assert offset - 0.5 < clock.offset <= offset


def test_every_cause_is_documented_with_its_grace():
    entries = dict(re.findall(r"^### (\S+)\n(.*)", DOCS.read_text(encoding="utf-8"), re.M))
    assert entries.keys() == set(Cause)
    for cause in Cause:
        if cause.severity is Severity.MAY_HEAL:
            assert entries[cause].startswith(f"Grace: {cause.grace}s.")


def test_every_cause_is_used():
    package = Path(ciwait.__file__).parent
    sources = (path for path in package.rglob("*.py") if path.name != "causes.py")
    text = "".join(path.read_text(encoding="utf-8") for path in sources)
    assert [cause for cause in Cause if f"Cause.{cause.name}" not in text] == []
