import json
from dataclasses import replace

import pytest

from ciwait.config.annotations import annotate
from ciwait.model.errors import InputError, Location
from ciwait.model.plan import Logs
from tests.config.planning import plan_of, problem_of, texts, wait_of

PLACE = Location("Deployment/api")


def manifest(annotations):
    metadata = {"name": "api", "annotations": annotations}
    return json.dumps(
        {"apiVersion": "apps/v1", "kind": "Deployment", "metadata": metadata}, indent=1
    )


def live(annotations, text="resource: deploy/api", *argv):
    return annotate(wait_of(text, *argv), annotations, PLACE)


@pytest.mark.parametrize(
    ("annotation", "value", "field", "expected"),
    [
        ("ciwait/timeout", "10m", "timeout", 600),
        ("ciwait/failMode", "ignore", "fail_mode", "ignore"),
        ("ciwait/logs", "mode: follow\ntail: 3", "logs", Logs("follow", tail=3, by_content=False)),
        ("werf.io/track-termination-mode", "NonBlocking", "blocking", False),
        ("werf.io/fail-mode", "FailWholeDeployProcessImmediately", "fail_mode", "immediate"),
        ("werf.io/fail-mode", "IgnoreAndContinueDeployProcess", "fail_mode", "ignore"),
        ("werf.io/failures-allowed-per-replica", "0", "failures_allowed", 0),
        ("werf.io/no-activity-timeout", "8m30s", "no_activity_timeout", 510),
        ("werf.io/ignore-readiness-probe-fails-for-db", "20s", "probe_patience", (("db", 20),)),
        ("werf.io/skip-logs", "T", "logs", Logs("none")),
        ("werf.io/skip-logs", "false", "logs", Logs()),
        ("werf.io/skip-logs-for-containers", "a, b", "logs", Logs(skip_containers=("a", "b"))),
        ("werf.io/show-logs-only-for-containers", "a", "logs", Logs(containers=("a",))),
        ("werf.io/log-regex", r"(?<x>a)\z", "logs", Logs(regex=r"(?P<x>a)\Z")),
        ("werf.io/log-regex-for-db", "^E", "logs", Logs(container_regex=(("db", "^E"),))),
        ("werf.io/show-service-messages", "true", "events", True),
        ("werf.io/log-regex-skip", "^D", "logs", Logs(skip_regex="^D")),
        ("werf.io/log-regex-skip-for-db", "^D", "logs", Logs(container_skip_regex=(("db", "^D"),))),
        ("werf.io/show-logs-only-for-number-of-replicas", "2", "logs", Logs(replicas=2)),
        ("kapp.k14s.io/disable-wait", "", "blocking", False),
        ("kapp.k14s.io/disable-wait", "false", "blocking", False),
        ("kapp.k14s.io/disable-waiting", "", "blocking", True),
        ("pulumi.com/skipAwait", "true", "blocking", False),
        ("pulumi.com/skipAwait", "false", "blocking", True),
        ("krane.shopify.io/required-rollout", "none", "blocking", False),
        ("krane.shopify.io/required-rollout", "90%", "blocking", True),
    ],
)
def test_an_annotation_means_the_same_in_a_manifest_and_live(annotation, value, field, expected):
    assert getattr(wait_of(manifest({annotation: value})), field) == expected
    assert getattr(live({annotation: value})[0], field) == expected


@pytest.mark.parametrize(
    ("annotation", "value"),
    [
        ("ciwait/timeout", "soon"),
        ("ciwait/timout", "5m"),
        ("ciwait/skip", "maybe"),
        ("ciwait/jsonpath", "{.a["),
        ("werf.io/fail-mode", "Ignore"),
        ("werf.io/failures-allowed-per-replica", "-1"),
        ("werf.io/no-activity-timeout", "500ms"),
        ("werf.io/no-activity-timeout", "30"),
        ("werf.io/skip-logs", "yes"),
        ("werf.io/skip-logs-for-containers", "a,,b"),
        ("werf.io/log-regex", "("),
        ("werf.io/log-regex-skip", "("),
        ("werf.io/show-logs-only-for-number-of-replicas", "all"),
    ],
)
def test_an_invalid_annotation_is_bad_input(annotation, value):
    assert problem_of(manifest({annotation: value})).startswith(f"stdin:7: {annotation}: ")
    with pytest.raises(InputError, match=f"Deployment/api: {annotation}: "):
        live({annotation: value})


def test_an_annotation_may_hold_a_list():
    wait, _ = live({"ciwait/condition": "[A, B=False]", "ciwait/cel": "[1, 2].all(n, n > 0)"})
    assert texts(wait.checks) == ["A=True", "B=False", "[1, 2].all(n, n > 0)"]


def test_an_annotation_beats_a_flag_but_not_the_waits_own_key():
    annotations = {
        "ciwait/timeout": "1",
        "ciwait/grace": "1",
        "ciwait/logs": "{mode: none, tail: 1}",
    }
    wait, _ = live(annotations, "{resource: deploy/api, timeout: 2, logs: follow}", "--grace=2")
    assert (wait.timeout, wait.grace, wait.logs) == (2, 1, Logs("follow", tail=1, by_content=False))
    assert wait_of(manifest(annotations), "--grace=2").grace == 1


def test_ciwaits_annotation_beats_werfs():
    both = {"ciwait/blocking": "true", "werf.io/track-termination-mode": "NonBlocking"}
    assert live(both)[0].blocking


def test_an_annotation_replaces_an_inherited_goal_but_not_a_chosen_one():
    exists = {"ciwait/state": "exists"}
    assert live(exists, "resource: deploy/api", "--condition=Available")[0].checks == ()
    assert live(exists, None, "deploy/api", "--for=condition=Available")[0].checks
    assert live({"ciwait/condition": "A"}, "{resource: deploy/api, state: exists}")[0].checks == ()


@pytest.mark.parametrize("key", ["namespace", "selectors", "resource", "name", "revision"])
def test_a_live_annotation_that_cannot_apply_is_ignored_with_a_warning(key):
    wait = wait_of("resource: deploy/api") if key != "resource" else wait_of(None, "deploy/api")
    annotated, (warning,) = annotate(wait, {f"ciwait/{key}": "other"}, PLACE)
    assert annotated is wait
    assert key in warning


def test_a_manifests_own_annotations_are_not_warned_of_again_live():
    annotations = {"ciwait/name": "the API", "ciwait/namespace": "shop"}
    wait = wait_of(manifest(annotations))
    assert (wait.name, wait.namespace) == ("the API", "shop")
    assert annotate(wait, annotations, PLACE) == (wait, ())


def test_skip_leaves_a_live_object_out():
    wait = wait_of("resource: deploy/api")
    assert annotate(wait, {"ciwait/skip": "true"}, PLACE)[0] == replace(
        wait, skip="left out by ciwait/skip"
    )
    assert annotate(wait, {"ciwait/skip": "false", "other/timeout": "x"}, PLACE)[0] is wait


def test_no_annotation_excuses_an_object_from_being_deleted():
    annotations = {"ciwait/blocking": "false", "ciwait/condition": "Available"}
    for wait in (
        live(annotations, None, "deploy/api", "--for=delete")[0],
        wait_of(manifest(annotations), "--for=delete"),
    ):
        assert (wait.goal, wait.blocking, wait.checks) == ("deleted", True, ())


def test_only_werf_annotations_about_tracking_are_warned_of():
    annotations = {
        "werf.io/show-logs-until": "PodIsReady",
        "werf.io/weight": "1",
        "werf.io/version": "2",
    }
    (warning,) = plan_of(manifest(annotations)).warnings
    assert "show-logs-until" in warning
