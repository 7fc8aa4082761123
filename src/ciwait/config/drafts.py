"""From a wait as written to a `Wait`, with flags and defaults filled in."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, field, replace

from ciwait.config.keys.applicability import (
    CONDITIONAL,
    is_inherited,
    why_it_cannot_apply,
    with_what_can_be_asked,
)
from ciwait.config.keys.resources import known_kind
from ciwait.config.keys.settings import Setting, Settings, layered, value_of, with_settings
from ciwait.config.keys.table import KEYS
from ciwait.config.names import default_name
from ciwait.config.problems import Findings, refusal
from ciwait.expr.selectors import parse_selector
from ciwait.model.errors import Problem
from ciwait.model.plan import EVERY_NAMESPACE, NO_CLUSTER, Resource, Wait

BLANK = Wait("", Resource(""))
# Setting a key to one of these asks for nothing, so it fits any wait.
_UNSET = {name: value_of(BLANK, KEYS[name]) for name in CONDITIONAL} | {"stable-for": 0}


@dataclass(slots=True)
class Draft:
    base: Wait  # what does not come from keys: its place, its origin, a manifest's facts
    own: Settings
    defaults: Settings = field(default_factory=dict)
    labels: Mapping[str, str] | None = None  # a manifest's, which selectors filter on


class Resolver:
    """`insisted` flags apply as if each wait had set them. Others reach the waits that they fit."""

    def __init__(
        self,
        flags: Settings,
        shared: Settings,
        findings: Findings,
        drafts: Collection[Draft],
        insisted: Collection[str] = (),
    ) -> None:
        self._flags, self._shared, self._findings = flags, shared, findings
        self._insisted = insisted
        self._images = frozenset(image for each in drafts for _, image in each.base.manifest_images)
        self.unused_flags = {
            name for name in CONDITIONAL.intersection(flags) if flags[name].value != _UNSET[name]
        }

    def resolve(self, draft: Draft) -> list[Wait]:
        """One wait for each of its contexts."""
        settings = layered(draft.own, self._flags, draft.defaults, self._shared)
        # A flag that the wait overrides has had its say.
        self.unused_flags -= {
            name for name in self.unused_flags if settings.get(name) is not self._flags[name]
        }
        if "resource" not in settings and not draft.base.resource.kind:
            hint = "add resource: KIND/NAME, as in deployment/api"
            raise refusal("the wait has no resource", draft.base.location, hint)
        if draft.labels is not None and not self._selects(draft, settings):
            return []
        wait = with_settings(draft.base, settings)
        if inapplicable := [
            name for name in settings if not self._keeps(name, settings, wait, draft)
        ]:
            wait = with_settings(
                draft.base, {k: v for k, v in settings.items() if k not in inapplicable}
            )
        wait = _finished(with_what_can_be_asked(wait, draft.own), wait.own_keys.union(draft.own))
        if wait.context == NO_CLUSTER:
            return [wait]
        contexts = settings["context"].value if "context" in settings else ()
        return [replace(wait, context=context) for context in contexts] or [wait]

    def _selects(self, draft: Draft, settings: Settings) -> bool:
        """As in kubectl, -l picks among manifests, and -A leaves them where they are."""
        if "namespace" not in draft.own and _is(settings.get("namespace"), EVERY_NAMESPACE):
            del settings["namespace"]
        if "selectors" not in self._flags or "selectors" in draft.own:
            return True
        self.unused_flags.discard("selectors")
        selector = parse_selector(",".join(settings.pop("selectors").value))
        return selector.matches(draft.labels or {})

    def _keeps(self, name: str, settings: Settings, wait: Wait, draft: Draft) -> bool:
        if name not in CONDITIONAL or settings[name].value == _UNSET[name]:
            return True
        if wait.skip:
            return False
        if name in draft.own or name in draft.base.own_keys or name in self._insisted:
            why = why_it_cannot_apply(name, wait)
            if why and name in draft.own:
                message = f"{name} cannot apply: {why}"
                self._findings.add(Problem(message, settings[name].place, f"remove {name}"))
        else:
            why = None if is_inherited(name, wait, self._images) else "unfit"
        if not why:
            self.unused_flags.discard(name)
        return not why


def _is(setting: Setting | None, value: object) -> bool:
    return setting is not None and setting.value == value


def _finished(wait: Wait, own_keys: frozenset[str]) -> Wait:
    resource, namespace, field_selector = wait.resource, wait.namespace, wait.field_selector
    name = wait.name or default_name(wait)
    if kind := known_kind(resource):
        namespace = namespace if kind.namespaced else None
        # Only an expression can depend on the version, and any other might not be served.
        if resource.version and all(c.language == "condition" for c in wait.checks + wait.fail_on):
            resource = replace(resource, version=None)
    if resource.name and namespace == EVERY_NAMESPACE:
        field_selector = ",".join(filter(None, (f"metadata.name={resource.name}", field_selector)))
        resource = replace(resource, name=None)
    return replace(
        wait,
        name=name,
        resource=resource,
        namespace=namespace,
        field_selector=field_selector,
        own_keys=own_keys,
    )
