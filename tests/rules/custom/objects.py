"""Short ways to write custom resources."""

from datetime import UTC, datetime

from ciwait.model.parse import parse_object


def at(seconds):
    return datetime.fromtimestamp(seconds, UTC).isoformat()


def condition(text, **extra):
    """From `Type`, `Type=Status` or `Type=Status:Reason`."""
    type_, _, rest = text.partition("=")
    status, _, reason = rest.partition(":")
    return {"type": type_, "status": status or "True", "reason": reason, **extra}


def having(*conditions, **fields):
    items = [condition(item) if isinstance(item, str) else item for item in conditions]
    return {"conditions": items, **fields}


def make(kind, status=None, spec=None, *, version="v1", annotations=None, **top):
    """An object at generation 2, of a kind given as `Kind.group`."""
    name, _, group = kind.partition(".")
    metadata = {"name": "x", "namespace": "shop", "generation": 2, "annotations": annotations}
    raw = {"apiVersion": f"{group or 'example.com'}/{version}", "kind": name, "metadata": metadata}
    return parse_object({**raw, "spec": spec, "status": status, **top})


def outcome(verdict):
    """The state, made more exact by finality or a cause."""
    cause = (verdict.cause or "").removeprefix("resource-").removeprefix("status-unknown")
    return "done" if verdict.final else cause or verdict.state
