"""What was denied, and the Role that would allow it."""

from collections.abc import Iterable

from ciwait.model.kinds import (
    POD_LOGS,
    Kind,
    Query,
)
from ciwait.model.records import Detail
from ciwait.rules.kinds.table import rules_of_kind

__all__ = ["POD_LOGS", "denial", "roles_for"]


def _rule(kind: Kind) -> str:
    verbs = "get" if kind == POD_LOGS else "get, list, watch"
    group, plural = kind.group, kind.plural
    return f'{{apiGroups: ["{group}"], resources: [{plural}], verbs: [{verbs}]}}'


def _what(query: Query) -> str:
    if query.namespace:
        return f"{query.kind.qualified} in namespace {query.namespace}"
    return query.kind.qualified + (" across the cluster" if query.kind.namespaced else "")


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
                _metadata(namespace),
                "rules:",
                *(f"- {_rule(kind)}" for kind in _with_what_comes_next(queries)),
            ),
        )
        for namespace, queries in by_namespace.items()
    ]


def _metadata(namespace: str) -> str:
    place = f', namespace: "{namespace}"' if namespace else ""
    return f"metadata: {{name: ciwait{place}}}"


def _with_what_comes_next(denied: Iterable[Query]) -> Iterable[Kind]:
    """A run that is let one step further would be denied the step after."""
    kinds: list[Kind] = []
    for query in denied:
        kinds += (query.kind, *rules_of_kind(query.kind).also_reads)
    return dict.fromkeys(kinds)
