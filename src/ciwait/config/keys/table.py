"""The keys of a wait. Flags, annotations, the schema and the printed plan all come from here.

A new key needs a row in `KEYS` and a field of the same name on `Wait`.
"""

from typing import NamedTuple

from ciwait.config.keys import values
from ciwait.config.keys.fail_on import FAIL_ON, LOG_LINE
from ciwait.config.keys.http import HTTP
from ciwait.config.keys.logs import LOGS
from ciwait.config.keys.resources import NAMESPACE, RELEASE, RESOURCE
from ciwait.config.keys.values import BOOLEAN, DURATION, ValueType


class Key(NamedTuple):
    name: str
    type: ValueType
    example: str
    help: str
    live: bool = True  # may be set by an annotation on an object that was already matched

    @property
    def field(self) -> str:
        return self.name.replace("-", "_")


# fmt: off
KEYS = {key.name: key for key in (
    Key("resource", RESOURCE, "deployment/api",
        "what to wait for", live=False),
    Key("release", RELEASE, "shop",
        "a Helm release to wait for, in place of a resource", live=False),
    Key("name", values.LABEL, "schema migrated",
        "the wait's label in reports", live=False),
    Key("selectors", values.SELECTORS, "app=api",
        "labels that the objects must have", live=False),
    Key("field-selector", values.FIELD_SELECTOR, "spec.nodeName=node-1",
        "fields that the objects must have", live=False),
    Key("namespace", NAMESPACE, "shop",
        "the namespace, or * for all", live=False),
    Key("context", values.CONTEXTS, "staging",
        "the kubeconfig context", live=False),
    Key("condition", values.checks("condition", "TYPE[=VALUE]"), "Ready=True",
        "a status condition that must hold"),
    Key("jsonpath", values.checks("jsonpath", "{PATH}[=VALUE]"), "'{.status.phase}=Bound'",
        "a field that must be set, or have a value"),
    Key("cel", values.checks("cel", "EXPRESSION"), "status.readyReplicas >= 2",
        "a CEL expression that must be true"),
    Key("state", values.choice("ready", "exists", "deleted"), "exists",
        "the state to reach (ready, if nothing else is asked)"),
    Key("http", HTTP, "/healthz",
        "a GET that the app must answer", live=False),
    Key("log-line", LOG_LINE, "consumer joined",
        "a regex that each pod must have logged"),
    Key("fail-on", FAIL_ON, "condition=Degraded",
        "a check that fails the wait when it holds"),
    Key("ignore-errors", LOG_LINE, "cache miss",
        "a regex for errors that a release may log"),
    Key("timeout", DURATION, "10m",
        "how long from the run's start; 0 checks once (5m)"),
    Key("creation-timeout", DURATION, "2m",
        "how long the object may take to appear (60s)"),
    Key("optional", BOOLEAN, "true",
        "skip the wait if nothing is found"),
    Key("count", values.whole_number(1), "3",
        "fewest objects that a selector must match (1)", live=False),
    Key("min-ready", values.MIN_READY, "75%",
        "how many replicas or matches are enough (all)"),
    Key("generation", values.whole_number(1), "7",
        "pass only from this generation on"),
    Key("image", values.IMAGE, "shop/api:1.4.2",
        "pass only once this image is rolled out"),
    Key("revision", values.REVISION, "9fceb02",
        "pass only once Argo CD, Flux or Helm has applied this"),
    Key("check-generation", BOOLEAN, "false",
        "ignore a status older than the spec (true)"),
    Key("stable-for", DURATION, "30s",
        "how long it must hold without a restart"),
    Key("drain", BOOLEAN, "true",
        "also wait until old pods are gone"),
    Key("fail-mode", values.choice("hope", "immediate", "ignore"), "immediate",
        "when a fault ends the wait (hope)"),
    Key("failures-allowed", values.whole_number(0), "5",
        "how often one container may die (by cause)"),
    Key("grace", DURATION, "2m",
        "how long a fault may take to heal (by cause)"),
    Key("blocking", BOOLEAN, "false",
        "false: report it, but never hold or fail the run (true)"),
    Key("no-activity-timeout", values.DURATION_OR_OFF, "4m",
        "time out when nothing changes for this long (off)"),
    Key("logs", LOGS, "follow",
        "when to show container logs (on-failure)"),
    Key("events", BOOLEAN, "true",
        "print the object's events as they come"),
)}
# fmt: on

GOAL_KEYS = frozenset(("state", "http", "log-line", *values.LANGUAGES))
