"""The part of the summary that says what a deploy changed."""

from collections import Counter
from collections.abc import Iterator, Sequence

from ciwait.model.records import Change, ImageChange, Shipped, WaitResult
from ciwait.model.text import counted
from ciwait.report.text import collapsed, inline, listed

_OPEN_ROWS, _MOST_ROWS, _MOST_NAMED = 10, 100, 20
_CATEGORIES = {
    "Workloads": "Deployment StatefulSet DaemonSet ReplicaSet ReplicationController Pod Rollout",
    "Jobs": "Job CronJob",
    "Networking": "Service Ingress IngressClass NetworkPolicy Gateway HTTPRoute GRPCRoute",
    "Configuration": "ConfigMap Secret",
    "Storage": "PersistentVolumeClaim PersistentVolume StorageClass",
    "Scaling": "HorizontalPodAutoscaler PodDisruptionBudget ScaledObject",
    "Access": "ServiceAccount Role RoleBinding ClusterRole ClusterRoleBinding",
    "Other": "",
}
_CATEGORY_OF = {kind: name for name, kinds in _CATEGORIES.items() for kind in kinds.split()}
_CHANGES: tuple[Change, ...] = ("created", "changed", "deleted", "unchanged")


def what_shipped(waits: Sequence[WaitResult]) -> str:
    members = [(wait, wait.shipped) for wait in waits if wait.shipped]
    if not members:
        return ""
    rows = [_row(wait, shipped) for wait, shipped in members if shipped.images][:_MOST_ROWS]
    rest = [(wait, shipped.change) for wait, shipped in members if not shipped.images]
    counts = Counter(change for _, change in rest)
    tally = ", ".join(f"{counts[change]:,} {change}" for change in _CHANGES if counts[change])
    label = f"{counted(len(rest), 'other object' if rows else 'object')}: {tally}"
    more = sum(bool(shipped.images) for _, shipped in members) - _OPEN_ROWS
    parts = (
        "### What shipped",
        _table(rows[:_OPEN_ROWS]),
        collapsed(f"{more:,} more workloads", _table(rows[_OPEN_ROWS:])),
        collapsed(label, "".join(_by_category(rest))),
    )
    return "\n\n".join(filter(None, parts))


def _row(wait: WaitResult, shipped: Shipped) -> str:
    def described(image: ImageChange) -> str:
        after = f"<b>{inline(image.after, 200)}</b>"
        if image.before == image.after:
            return f"{inline(image.after, 200)}, as before"
        return f"{inline(image.before, 200)} → {after}" if image.before else after

    images = "<br>".join(dict.fromkeys(map(described, shipped.images[:_OPEN_ROWS])))
    return f"| {inline(wait.name, 200)} | {shipped.change} | {images} |"


def _table(rows: Sequence[str]) -> str:
    return "\n".join(("| Workload | Was | Image |", "|:--|:--|:--|", *rows)) if rows else ""


def _by_category(members: Sequence[tuple[WaitResult, Change]]) -> Iterator[str]:
    for category in _CATEGORIES:
        own = [
            (w, change) for w, change in members if _CATEGORY_OF.get(w.kind, "Other") == category
        ]
        groups = ((change, [w.name for w, each in own if each == change]) for change in _CHANGES)
        texts = [f"{inline(listed(names, _MOST_NAMED))} ({c})" for c, names in groups if names]
        if texts:
            yield f"- **{category}**: {'; '.join(texts)}\n"
