"""From what was asked for on the command line to a checked plan."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from typing import BinaryIO

from ciwait.config.contents import Manifest, read_contents
from ciwait.config.drafts import BLANK, Draft, Resolver
from ciwait.config.keys.applicability import DEMANDING, why_it_cannot_apply
from ciwait.config.keys.resources import check_releases
from ciwait.config.keys.settings import Setting, Settings, read_key
from ciwait.config.keys.table import GOAL_KEYS, KEYS
from ciwait.config.keys.user_value import UserValue
from ciwait.config.limits import MAX_WAITS
from ciwait.config.manifests import NOT_DEPLOYED, read_manifest
from ciwait.config.names import uniquely_named
from ciwait.config.positional import COMMAND_LINE, read_resources
from ciwait.config.problems import Findings, PastLimit, closest, quoted, refusal
from ciwait.config.skips import is_skipped
from ciwait.config.sources import InputFile, default_file, read_sources
from ciwait.config.waitfile import read_rules, read_wait_file
from ciwait.config.yaml.text import decode
from ciwait.config.yaml.tree import Quoted, too_many_waits
from ciwait.config.yaml.typed import typed_object
from ciwait.masking.values import secret_values
from ciwait.model.errors import InputError, Location, Problem
from ciwait.model.kinds import BUILT_IN
from ciwait.model.plan import (
    HELM_RELEASE,
    CommandOptions,
    KindRule,
    Plan,
    ReleaseOptions,
    Resource,
    Since,
    Wait,
)
from ciwait.model.shapes import Json

_INLINE = "waits input"
_SWEEP = replace(
    BLANK,
    name="--all",
    resource=Resource("Deployment", "apps"),
    location=Location("--all"),
    origin="all",
)

_RELEASE = replace(BLANK, location=Location("--release"))
_DEPLOYED = replace(BLANK, resource=HELM_RELEASE, release="any")  # so every key applies to it
_KIND_WORDS = [word for kind in BUILT_IN for word in (kind.name, kind.plural)]
_MOST_KINDS_CHECKED = 100


@dataclass(frozen=True, slots=True)
class Request:
    resources: tuple[str, ...] = ()
    releases: tuple[Settings, ...] = ()
    files: tuple[str, ...] = ()
    inline_waits: str | None = None
    flags: Settings = field(default_factory=dict)
    all: bool = False
    skips: tuple[str, ...] = ()
    recursive: bool = True
    warnings: tuple[str, ...] = ()
    command: CommandOptions | None = None
    only_named: bool = False
    since: Since | None = None

    @property
    def has_input(self) -> bool:
        return bool(self.resources or self.releases or self.files or self.inline_waits or self.all)

    @property
    def deleting(self) -> bool:
        return "state" in self.flags and self.flags["state"].value == "deleted"


class NothingToWaitFor(InputError):
    """No resource or file was given, and there is no ciwait.yaml."""


def build_plan(request: Request, environ: Mapping[str, str], stdin: BinaryIO) -> Plan:
    if not request.has_input:
        if file := default_file():
            request = replace(request, files=(file,))
        elif not (request.command or request.since) or request.only_named:
            hint = "name a resource, pass -f or --all, or write ./ciwait.yaml"
            raise NothingToWaitFor(Problem("nothing to wait for", None, hint))
    with _checked() as findings:
        sources = _sources(request, stdin, findings)
        drafts = _from_command_line(request, findings)
        drafts += (Draft(_RELEASE, own) for own in request.releases)
        shared: Settings = {}
        rules, secrets = [], []
        for content in read_contents(sources, findings, incomplete=False):
            with findings.collecting():
                if isinstance(content, Manifest):
                    skips, deleting = request.skips, request.deleting
                    drafts.append(read_manifest(*content, skips, findings, deleting=deleting))
                    if content.root.get("kind") == "Secret":
                        secrets.append(content.root)
                else:
                    wait_file = read_wait_file(content, environ, findings)
                    drafts += wait_file.drafts
                    shared |= wait_file.shared_defaults
                    rules += wait_file.rules
            if len(drafts) > MAX_WAITS:
                raise too_many_waits(drafts[MAX_WAITS].base.location)
        shared = _from_the_surroundings(environ) | shared
        waits = resolve_drafts(drafts, request.flags, shared, findings)
        sweeps = [wait for wait in waits if wait.origin == "all"]
        _check_sweeps(sweeps, findings)
        check_releases(waits, findings)
        release = _release_options(request, shared, findings, has_waits=bool(waits))
        if not waits and not findings.problems and (drafts or not release or release.only_named):
            why = "no manifest matches the selector" if drafts else "the input has no waits"
            place = Location(sources[0].argument)
            raise refusal(f"nothing to wait for: {why}", place, "check the input")
        warn_of_likely_mistakes(waits, () if release else request.skips, findings)
        return Plan(
            waits=uniquely_named(_distinct([wait for wait in waits if wait.origin != "all"])),
            rules=_one_per_kind(rules, findings),
            sweep=sweeps[0] if sweeps else None,
            command=request.command,
            release=release,
            skips=request.skips,
            sources=tuple(dict.fromkeys(source.argument for source in sources)),
            secrets=secret_values(*secrets),
            warnings=(*request.warnings, *findings.warnings),
        )


def read_objects(
    request: Request, environ: Mapping[str, str], stdin: BinaryIO
) -> tuple[list[Json], tuple[KindRule, ...]]:
    """The saved objects to judge, and the `rules:` of any wait file beside them."""
    hint = "pass saved objects with -f FILE, or -f - for stdin"
    with _checked() as findings:
        objects, rules = [], []
        for content in read_contents(_sources(request, stdin, findings), findings, incomplete=True):
            if isinstance(content, Manifest):
                objects.append(typed_object(content.root))
            else:
                rules += read_rules(content, environ, findings)
        if not objects and not findings.problems:
            raise refusal("nothing to judge", None, hint)
        return objects, _one_per_kind(rules, findings)


@contextmanager
def _checked() -> Iterator[Findings]:
    findings = Findings()
    try:
        yield findings
    except PastLimit as error:
        raise InputError(*dict.fromkeys(error.problems)) from None
    except MemoryError:
        raise refusal("the input does not fit in memory", None, "split the run") from None
    findings.check()


def _sources(request: Request, stdin: BinaryIO, findings: Findings) -> list[InputFile]:
    timeout = request.flags["timeout"].value if "timeout" in request.flags else None
    sources = read_sources(
        request.files, stdin, findings, recursive=request.recursive, timeout=timeout
    )
    if request.inline_waits:
        text = decode(request.inline_waits.encode(errors="surrogatepass"))
        sources.append(InputFile(_INLINE, text, _INLINE))
    return sources


def _from_the_surroundings(environ: Mapping[str, str]) -> Settings:
    """The weakest settings of all."""
    context = environ.get("KUBE_CONTEXT", "").strip()
    settings = {"context": Setting((context,), Location("KUBE_CONTEXT"))} if context else {}
    if timeout := environ.get("CIWAIT_TIMEOUT", "").strip():
        settings |= read_key(
            KEYS["timeout"], UserValue(Quoted(timeout), Location("CIWAIT_TIMEOUT"))
        )
    return settings


def _release_options(
    request: Request, shared: Settings, findings: Findings, *, has_waits: bool
) -> ReleaseOptions | None:
    if not (request.command or request.since):
        return None
    # What a flag demands is meant for the user's own waits, if there are any.
    theirs = (DEMANDING - {"selectors"}) | {"state", "optional"} if has_waits else set()
    flags, shared = (
        {k: v for k, v in each.items() if k not in theirs} for each in (request.flags, shared)
    )
    for name in flags.keys() & {"count", "field-selector"}:
        findings.add(Problem("needs a kind to select from", flags[name].place, "name one"))
    if request.deleting and not has_waits:
        findings.add(Problem("needs something to await the deletion of", flags["state"].place))
    draft = Draft(_DEPLOYED, {})
    templates = Resolver(flags, shared, findings, [draft], insisted=flags).resolve(draft)
    contexts = tuple(template.context for template in templates if template.context)
    return ReleaseOptions(
        replace(templates[0], release=None), contexts, request.only_named, request.since
    )


def _from_command_line(request: Request, findings: Findings) -> list[Draft]:
    if not request.resources:
        return [Draft(_SWEEP, {})] if request.all else []
    resources = []
    with findings.collecting():
        resources = read_resources(request.resources, findings, deleting=request.deleting)
    if request.all and any(resource.name for resource in resources):
        hint = "give a kind alone, or drop --all"
        findings.add(Problem("cannot be used with a name", _SWEEP.location, hint))
    # `--for` is what such a wait is, so no annotation may replace it.
    base = replace(BLANK, location=COMMAND_LINE, own_keys=GOAL_KEYS.intersection(request.flags))
    if len(request.resources) == 1 and len(resources) > 1:
        base = replace(base, one_of_several=True)
    return [Draft(replace(base, resource=resource), {}) for resource in resources]


def resolve_drafts(
    drafts: list[Draft], flags: Settings, shared: Settings, findings: Findings
) -> list[Wait]:
    def run(resolver: Resolver) -> list[Wait]:
        waits: list[Wait] = []
        for draft in drafts:
            with findings.collecting():
                waits += resolver.resolve(draft)
            if len(waits) > MAX_WAITS:
                raise too_many_waits(draft.base.location)
        return waits

    resolver = Resolver(flags, shared, findings, drafts)
    waits = run(resolver)
    if resolver.unused_flags:
        # It was meant for something, so it goes wherever it can.
        resolver = Resolver(flags, shared, findings, drafts, insisted=resolver.unused_flags)
        waits = run(resolver)
    running = [wait for wait in waits if not wait.skip]
    for name in sorted(resolver.unused_flags) if running else ():
        message = f"applies to no wait: {why_it_cannot_apply(name, running[0])}"
        if name in DEMANDING:
            findings.add(Problem(message, flags[name].place, "remove it"))
        else:
            findings.warn(message, flags[name].place)
    return waits


def _check_sweeps(sweeps: list[Wait], findings: Findings) -> None:
    if len(sweeps) > 1:
        findings.add(Problem("takes one context", _SWEEP.location, "pass --context"))
    if sweeps and (sweeps[0].goal == "deleted" or sweeps[0].count > 1):
        hint = "give one, as in: ciwait deployments --all"
        findings.add(Problem("needs a kind to count or await deletion", _SWEEP.location, hint))


def _distinct(waits: list[Wait]) -> list[Wait]:
    """An object that manifests repeat is waited for once, as it was last written."""
    distinct: dict[object, Wait] = {}
    for index, wait in enumerate(waits):
        resource = replace(wait.resource, version=None) if wait.origin == "manifest" else None
        key = (resource, wait.namespace, wait.context) if resource and resource.name else index
        if wait.skip != NOT_DEPLOYED or key not in distinct:
            distinct[key] = wait
    deployed = [wait for wait in distinct.values() if wait.skip != NOT_DEPLOYED]
    # With nothing else, the report should still say why nothing was waited for.
    return deployed or list(distinct.values())


def _one_per_kind(
    rules: Iterable[tuple[KindRule, Location]], findings: Findings
) -> tuple[KindRule, ...]:
    by_kind: dict[tuple[str, str], KindRule] = {}
    for rule, place in rules:
        if by_kind.setdefault((rule.group, rule.kind.lower()), rule) != rule:
            findings.add(Problem(f"a second rule for {rule.kind}", place, "keep one"))
    return tuple(by_kind.values())


def warn_of_likely_mistakes(
    waits: Sequence[Wait], skips: Sequence[str], findings: Findings
) -> None:
    unknown = {w.resource.kind: w.location for w in waits if w.resource.group is None}
    for kind, place in list(unknown.items())[:_MOST_KINDS_CHECKED]:
        if meant := closest(kind, _KIND_WORDS, 0.85):
            findings.warn(f"{quoted(kind)} is not a built-in kind (did you mean {meant}?)", place)
    for wait in waits:
        selects_all = not (wait.resource.name or wait.selectors or wait.field_selector)
        if selects_all and "name" in wait.own_keys and re.fullmatch(r"[-a-z0-9.]+", wait.name):
            kind = wait.resource.kind
            message = f"name is only a label, so this waits for every {kind}"
            findings.warn(f"{message} (for one, write resource: {kind}/{wait.name})", wait.location)
    if any(wait.origin == "all" or wait.is_for_a_release for wait in waits):
        return
    left_out = [wait.resource for wait in waits if wait.skip]
    for pattern in skips:
        if not any(is_skipped([pattern], r.kind, r.group or "", r.name or "") for r in left_out):
            findings.warn(f"{quoted(pattern)} matches no manifest", Location("--skip"))
