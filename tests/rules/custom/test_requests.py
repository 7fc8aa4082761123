"""What a status has not caught up with, and what is paused on purpose or only informs."""

import json
from pathlib import Path

import pytest

from ciwait.model.parse import parse_object
from ciwait.rules.custom import Known, judge_family
from ciwait.rules.objects.readiness import judge_offline
from tests.rules.custom.objects import having, make, outcome

# Model-written and model-labelled, from the operators' sources and public reports.
LINES = Path(__file__).with_name("statuses.jsonl").read_text(encoding="utf-8").splitlines()

READY = having("Ready")
ASKED = {"reconcile.fluxcd.io/requestedAt": "b"}
HANDLED = having("Ready", lastHandledReconcileAt="b")
PAUSE, PIN = {"autoscaling.keda.sh/paused": "true"}, {"autoscaling.keda.sh/paused-replicas": "2"}
POSTGRES = {"phase": "Cluster in healthy state", "instances": 3, "readyInstances": 3}
SYNCED = {"sync": {"status": "Synced"}, "health": {"status": "Healthy"}}
HYDRATOR = {"sourceHydrator": {"drySource": {"path": "new"}}}


def connector(state):
    return having("Ready", connectorStatus={"connector": {"state": state}})


def hydration(phase, path="new"):
    operation = {"phase": phase, "sourceHydrator": {"drySource": {"path": path}}}
    return {**SYNCED, "sourceHydrator": {"currentOperation": operation}}


def compared(**destination):
    return {**SYNCED, "sync": {"status": "Synced", "comparedTo": {"destination": destination}}}


# For each kind: the outcome, the status, the spec and the annotations.
CASES = {
    "GitRepository.source.toolkit.fluxcd.io": [
        ("stale-status", READY, {}, ASKED),
        ("ready", HANDLED, {}, ASKED),
        ("paused", READY, {"suspend": True}, ASKED),
    ],
    "HelmRepository.source.toolkit.fluxcd.io": [
        ("stale-status", READY, {}, ASKED),
        ("ready", {}, {"type": "oci"}, ASKED),
    ],
    "ImagePolicy.image.toolkit.fluxcd.io": [
        ("ready", READY, {}, ASKED),
        ("stale-status", having("Ready", lastHandledReconcileAt="a"), {}, ASKED),
    ],
    "HelmRelease.helm.toolkit.fluxcd.io": [
        ("warned", having("Ready", "Drifted"), {"driftDetection": {"mode": "warn"}}, {}),
        ("waiting", having("Ready", "Drifted"), {"driftDetection": {"mode": "enabled"}}, {}),
        ("stalled", having("Stalled", lastHandledReconcileAt="b"), {}, ASKED),
    ],
    "ScaledJob.keda.sh": [
        ("warned", having("Ready=Unknown", "Paused"), {}, PAUSE),
        ("stale-status", having("Ready", "Paused=False"), {}, PAUSE),
        ("waiting", having("Ready=False", "Paused"), {}, PAUSE),
        ("ready", having("Ready", "Paused=False"), {}, {"autoscaling.keda.sh/paused": "false"}),
    ],
    "ScaledObject.keda.sh": [
        ("warned", having("Ready", pausedReplicaCount=2), {}, PIN),
        ("stale-status", having("Ready", "Paused", pausedReplicaCount=0), {}, PIN),
        ("warned", having("Ready", "Paused"), {}, {"autoscaling.keda.sh/paused-scale-in": "true"}),
    ],
    "Function.pkg.crossplane.io": [
        ("waiting", having("Installed", "Healthy", currentIdentifier="a"), {"package": "b"}, {}),
        ("ready", having("Installed", "Healthy", currentIdentifier="b"), {"package": "b"}, {}),
    ],
    "ExternalSecret.external-secrets.io": [
        ("waiting", having("Ready=True:SecretDeleted"), {}, {}),
        ("waiting", having("Ready=True:ResourceMissing"), {}, {}),
    ],
    "PushSecret.external-secrets.io": [
        ("stale-status", having("Ready", syncedResourceVersion="1-a"), {}, {}),
        ("ready", having("Ready", syncedResourceVersion="2-a"), {}, {}),
    ],
    "Cluster.postgresql.cnpg.io": [
        ("ready", {**POSTGRES, "image": "pg:17"}, {"instances": 3, "imageName": "pg:17"}, {}),
        ("waiting", POSTGRES, {"instances": 2}, {}),
        ("waiting", {**POSTGRES, "currentPrimary": "a", "targetPrimary": "b"}, {}, {}),
        (
            "waiting",
            {**POSTGRES, "pgDataImageInfo": {"majorVersion": 16}},
            {"imageCatalogRef": {"major": 17}},
            {},
        ),
    ],
    "Pooler.postgresql.cnpg.io": [
        ("warned", {"instances": 1, "phase": "paused"}, {"pgbouncer": {"paused": True}}, {}),
        ("paused", {"instances": 1, "phase": "paused"}, {}, {}),
    ],
    "KafkaConnector.kafka.strimzi.io": [
        ("ready", connector("RUNNING"), {}, {}),
        ("warned", connector("STOPPED"), {"state": "stopped"}, {}),
        ("warned", connector("PAUSED"), {"pause": True}, {}),
        ("waiting", connector("RUNNING"), {"state": "paused"}, {}),
        ("stale-status", connector("RUNNING"), {}, {"strimzi.io/restart": "true"}),
    ],
    "KafkaRebalance.kafka.strimzi.io": [
        ("stale-status", READY, {}, {"strimzi.io/rebalance": "refresh"})
    ],
    "FlinkDeployment.flink.apache.org": [
        ("warned", {"lifecycleState": "SUSPENDED"}, {"job": {"state": "suspended"}}, {}),
        ("waiting", {"lifecycleState": "STABLE"}, {"job": {"state": "suspended"}}, {}),
        ("paused", {"lifecycleState": "SUSPENDED"}, {"job": {"state": "running"}}, {}),
    ],
    "KubeadmControlPlane.controlplane.cluster.x-k8s.io": [
        ("waiting", having("Available", version="v1.33.0"), {"version": "v1.34.0"}, {})
    ],
    "DeploymentConfig.apps.openshift.io": [("paused", READY, {"paused": True}, {})],
    "ApplicationSet.argoproj.io": [
        (
            "stale-status",
            having("ResourcesUpToDate"),
            {},
            {"argocd.argoproj.io/application-set-refresh": "true"},
        )
    ],
    "Application.argoproj.io": [
        ("ready", compared(name="prod", server="s"), {"destination": {"name": "prod"}}, {}),
        ("ready", hydration("Hydrated"), HYDRATOR, {}),
        ("ready", hydration("Failed"), {}, {}),
        ("waiting", hydration("Hydrating"), HYDRATOR, {}),
        ("stale-status", hydration("Hydrated", "old"), HYDRATOR, {}),
    ],
}


@pytest.mark.parametrize("row", list(map(json.loads, LINES)), ids=lambda row: row["why"])
def test_a_status_that_is_easy_to_misread(row):
    assert judge_offline(parse_object(row["object"])).state in row["right"].split(" or ")


@pytest.mark.parametrize(
    ("kind", "case"), [(kind, case) for kind, cases in CASES.items() for case in cases], ids=str
)
def test_its_siblings(kind, case):
    expected, status, spec, annotations = case
    obj = make(kind, status, spec, annotations=annotations)
    verdict = judge_offline(obj)
    assert (
        "warned" if outcome(verdict) == "ready" and verdict.warnings else outcome(verdict)
    ) == expected
    if expected == "stale-status":
        assert judge_family(obj, Known(check_generation=False)).state == "ready"
