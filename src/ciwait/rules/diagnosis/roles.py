"""What was denied, and the Role that would allow it."""

from collections.abc import Iterable

from ciwait.model.kinds import (
    DAEMON_SET,
    DEPLOYMENT,
    EVENT,
    JOB,
    POD,
    REPLICA_SET,
    STATEFUL_SET,
    Kind,
)
from ciwait.model.query import Query
from ciwait.model.records import Detail

POD_LOGS = POD._replace(plural="pods/log")


def _rule(kind: Kind) -> str:
    verbs = "get" if kind == POD_LOGS else "get, list, watch"
    group, plural = kind.group, kind.plural
    return f'{{apiGroups: ["{group}"], resources: [{plural}], verbs: [{verbs}]}}'


def _what(query: Query) -> str:
    if query.namespace:
        return f"{query.kind.qualified} in namespace {query.namespace}"
    return query.kind.qualified + " across the cluster" * query.kind.namespaced


def denial(query: Query, verbs: str, consequence: str) -> str:
    role = "Role" if query.namespace else "ClusterRole"
    remedy = f"a {role} allows it with {_rule(query.kind)}"
    return f"may not {verbs} {_what(query)}, {consequence}; {remedy}"


def roles_for(denied: Iterable[Query]) -> list[Detail]:
    by_namespace: dict[str, list[Query]] = {}
    for query in sorted(denied):
        by_namespace.setdefault(query.namespace, []).append(query)
    return [
        Detail(
            "denied",
            f"{', '.join(map(_what, queries))}; bind this role to allow it",
            (
                "apiVersion: rbac.authorization.k8s.io/v1",
                f"kind: {'Role' if namespace else 'ClusterRole'}",
                "metadata: {name: ciwait" + f', namespace: "{namespace}"' * bool(namespace) + "}",
                "rules:",
                *(f"- {_rule(kind)}" for kind in _with_what_comes_next(queries)),
            ),
        )
        for namespace, queries in by_namespace.items()
    ]


def _with_what_comes_next(denied: Iterable[Query]) -> Iterable[Kind]:
    """A run that is let one step further would be denied the step after."""
    kinds = []
    for query in denied:
        kinds.append(query.kind)
        if query.kind == DEPLOYMENT:
            kinds.append(REPLICA_SET)
        if query.kind in (DEPLOYMENT, REPLICA_SET, STATEFUL_SET, DAEMON_SET, JOB, POD):
            kinds += (POD, EVENT, POD_LOGS)
    return dict.fromkeys(kinds)
