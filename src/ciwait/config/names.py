"""Names for waits: unique in a plan, and the same from run to run."""

from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from dataclasses import replace

from ciwait.model.plan import EVERY_NAMESPACE, Url, Wait


def default_name(wait: Wait) -> str:
    if isinstance(wait.resource, Url):
        return wait.resource.name or ""
    if wait.resource.name:
        return f"{wait.resource.kind}/{wait.resource.name}"
    selector = ",".join(filter(None, (*wait.selectors, wait.field_selector)))
    return f"{wait.resource.kind}[{selector}]" if selector else f"{wait.resource.kind}/*"


def _namespace(wait: Wait) -> str:
    return "all namespaces" if wait.namespace == EVERY_NAMESPACE else wait.namespace or ""


def _goal(wait: Wait) -> str:
    # Only conditions are spelt out: other expressions often hold a version or a commit.
    checks = [c.text if c.language == "condition" else c.language for c in wait.checks]
    checks += [key for key, asks in (("http", wait.http), ("log-line", wait.log_line)) if asks]
    return " ".join(dict.fromkeys(checks)) or wait.goal


_ASPECTS: tuple[Callable[[Wait], str], ...] = (
    lambda wait: wait.context or "",
    _namespace,
    default_name,
    lambda wait: wait.resource.group or "",
    _goal,
)


def uniquely_named(waits: Sequence[Wait]) -> tuple[Wait, ...]:
    """Waits with equal names get what tells them apart, and a number if nothing does."""
    details: list[tuple[str, ...]] = [() for _ in waits]
    for aspect in _ASPECTS:
        groups = defaultdict(list)
        for index, wait in enumerate(waits):
            groups[wait.name, details[index]].append(index)
        for group in groups.values():
            texts = [aspect(waits[index]) for index in group] if len(group) > 1 else []
            if len(set(texts)) > 1:
                for index, text in zip(group, texts, strict=True):
                    details[index] += (text,) if text else ()
    names = [
        f"{wait.name} ({', '.join(detail)})" if detail else wait.name
        for wait, detail in zip(waits, details, strict=True)
    ]
    return tuple(
        wait if wait.name == name else replace(wait, name=name)
        for wait, name in zip(waits, _numbered(names), strict=True)
    )


def _numbered(names: list[str]) -> list[str]:
    taken, numbered = set(names), []
    uses: Counter[str] = Counter()
    for name in names:
        uses[name] += 1
        unique = name
        if uses[name] > 1:
            while (unique := f"{name} #{uses[name]}") in taken:
                uses[name] += 1
            taken.add(unique)
        numbered.append(unique)
    return numbered
