"""What the recorded calls of kubectl, oc and Helm deployed, going by their requests."""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import lru_cache
from typing import NamedTuple
from urllib.parse import parse_qsl, unquote

from ciwait.release.members import Effect, HelmReleaseName, Member, ObjectPath
from ciwait.release.recorder import PRINT_NAMES, own_arguments, subcommand_of

_URL = re.compile(
    r"(?P<server>https?://[^?]+?)/(?:api|apis/(?P<group>[^/?]+))/v\d[^/?]*"
    r"(?:/namespaces/(?P<namespace>[^/?]+))?/(?P<plural>[^/?]+)"
    r"(?:/(?P<name>[^/?]+)(?:/scale|/status)?)?(?:\?(?P<query>.*))?"
)
_QUESTIONS = ("authentication.k8s.io", "authorization.k8s.io")  # a POST that stores nothing
_HELM_RECORD = re.compile(r"sh\.helm\.release\.v1\.(.+)\.v\d+")
_HELM_HISTORY = re.compile(r"name=([^,]+),owner=helm")
_PRINTED_NAME = re.compile(r"^([a-z0-9]+)\.?([^/\s]*)/(\S+)(?: \w+)?$", re.MULTILINE)
_NAME_IN_A_DOCUMENT = re.compile(r'^ +"?name"?: "?([^\s",]+)', re.MULTILINE)
# If one of these fails, something has not shipped.
_MUST_WORK = ("apply", "replace", "patch", "set", "install", "upgrade")
_REMOVES = ("delete", "del", "un", "uninstall")
_HELMS_UNDOING = {
    "has been rolled back": "Helm has rolled the release back",
    "has been uninstalled": "Helm has uninstalled the release",
    "while rolling back": "Helm tried to roll the release back, and that failed too",
}
_INVALID = (400, 422)
_NAME_IN_USE = re.compile(r"cannot re-?use a name that is still in use")
_KIND_NOT_SERVED_YET = "no matches for kind"


class ApiRequest(NamedTuple):
    verb: str
    url: str
    status: int  # zero: there was no answer
    at: float


@dataclass(slots=True, eq=False, repr=False)
class Call:
    """Its arguments, environment and output can hold secrets."""

    tool: str
    arguments: Sequence[str]
    folder: str = ""
    environ: Mapping[str, str] = field(default_factory=dict)
    kubeconfigs: Sequence[tuple[str, str]] = ()  # each path, and what it held
    began_at: float = 0
    requests: list[ApiRequest] = field(default_factory=list)
    exit_code: int | None = None
    errors: str = ""
    output: str = ""

    def end(self, exit_code: int, errors: str = "", output: str = "") -> None:
        self.exit_code, self.errors, self.output = exit_code, errors, output

    @property
    def verb(self) -> str:
        return subcommand_of(self.arguments)[0]

    @property
    def title(self) -> str:
        """Such as `kubectl apply`, with nothing that the user chose."""
        undo = " undo" if self.verb == "rollout" and self.rolls_back else ""
        return f"{self.tool} {self.verb}{undo}"

    @property
    def rolls_back(self) -> bool:
        return self.verb == "rollback" or subcommand_of(self.arguments) == ("rollout", "undo")

    @property
    def server(self) -> str | None:
        """None until it has asked about an object."""
        return next((target.server for _, target in _about_objects(self)), None)


class _Target(NamedTuple):
    server: str
    path: ObjectPath
    query: Mapping[str, str]


@lru_cache(maxsize=1 << 14)
def _target_of(url: str) -> _Target | None:
    found = _URL.fullmatch(url)
    if not found or found["group"] in _QUESTIONS:
        return None
    path = ObjectPath(*(unquote(found[part] or "") for part in ObjectPath._fields))
    query = dict(parse_qsl(found["query"] or ""))
    return None if "dryRun" in query else _Target(found["server"], path, query)


def _about_objects(call: Call) -> Iterator[tuple[ApiRequest, _Target]]:
    return ((request, target) for request in call.requests if (target := _target_of(request.url)))


def _worked(request: ApiRequest) -> bool:
    return 200 <= request.status < 300


def members_of(call: Call) -> Iterator[Member]:
    """In the order of its requests. One object can come several times."""
    for member in _of_helm(call) if call.tool == "helm" else _of_kubectl(call):
        # Until the call has ended, what it has only read may yet be written.
        if member.effect is not Effect.UNCHANGED or call.exit_code is not None:
            yield replace(member, verb=call.verb, call_began_at=call.began_at)


def _of_kubectl(call: Call) -> Iterator[Member]:
    verb, printed = call.verb, _PRINTED_NAME.findall(call.output)
    absent: defaultdict[ObjectPath, dict[str, None]] = defaultdict(dict)
    explaining_a_404 = None
    for request, (_, path, query) in _about_objects(call):
        collection, at = path._replace(name=""), request.at
        if request.verb == "POST" and verb in PRINT_NAMES:
            if _worked(request) and call.exit_code is not None:
                name = _take_name(path, printed)
                unnamed = Member(path, Effect.WRITTEN, at, made_by=query.get("fieldManager", ""))
                among = frozenset(_NAME_IN_A_DOCUMENT.findall(call.output))
                named = Member(path._replace(name=name), Effect.WRITTEN, at)
                yield named if name else replace(unnamed, among=among)
        elif request.verb == "POST" and (name := next(iter(absent[collection]), "")):
            del absent[collection][name]
            if _worked(request):
                yield Member(path._replace(name=name), Effect.WRITTEN, at)
        elif request.status == 404 and request.verb in ("GET", "DELETE"):
            absent[collection][path.name] = None
            explaining_a_404 = ObjectPath("", "namespaces", "", path.namespace)
            if verb in _REMOVES:
                yield Member(path, Effect.DELETED, at)
            continue
        elif _worked(request) and request.verb != "GET" and path.name:
            yield Member(path, Effect.DELETED if request.verb == "DELETE" else Effect.WRITTEN, at)
        elif _worked(request) and path != explaining_a_404 and _means_what_it_reads(call, path):
            yield Member(path, Effect.UNCHANGED, at, labels=query.get("labelSelector", ""))
        explaining_a_404 = None


def _means_what_it_reads(call: Call, path: ObjectPath) -> bool:
    """`expose` and its like read their source, and `apply --prune` lists what it may remove."""
    if call.verb in (*PRINT_NAMES, *_REMOVES) or "--force" in call.arguments:
        return call.verb == "apply" and bool(path.name)
    return bool(path.name) or call.verb == "set"


def _take_name(collection: ObjectPath, printed: list[tuple[str, str, str]]) -> str:
    """Takes its line out of `printed`. With `-o yaml` there is none."""
    for line in printed:
        kind, group, name = line
        if group == collection.group and collection.plural.startswith(kind[:-1]):
            printed.remove(line)
            return name
    return ""


def _of_helm(call: Call) -> Iterator[Member]:
    """Helm asks for each object by name before it creates it, or watches a hook by name after."""
    release = helm_release_in(call) or HelmReleaseName("", "")
    absent: defaultdict[ObjectPath, dict[ObjectPath, None]] = defaultdict(dict)
    deleted, created_in = set(), set()
    for request, (_, path, query) in _about_objects(call):
        collection, at = path._replace(name=""), request.at
        watched = query.get("fieldSelector", "").partition("metadata.name=")[2]
        if _HELM_RECORD.fullmatch(path.name) or not (_worked(request) or request.status == 404):
            continue
        if request.verb == "POST":
            created_in.add(collection)
            for each in absent[collection]:
                yield Member(each, Effect.WRITTEN, at, only_if_of=release)
        elif watched and collection in created_in:
            yield Member(path._replace(name=watched), Effect.WRITTEN, at, only_if_of=release)
        elif path.name and (request.status == 404 or request.verb == "DELETE"):
            absent[collection][path] = None
            if _worked(request):
                deleted.add(path)
                yield Member(path, Effect.DELETED, at)
        elif path.name and request.verb != "GET":
            absent[collection].pop(path, None)
            yield Member(path, Effect.WRITTEN, at)
        elif path.name and path not in deleted and path not in absent[collection]:
            yield Member(path, Effect.UNCHANGED, at, only_if_of=release)


def helm_release_in(call: Call) -> HelmReleaseName | None:
    for _, (_, path, query) in _about_objects(call) if call.tool == "helm" else ():
        history = _HELM_HISTORY.match(query.get("labelSelector", ""))
        if found := history or _HELM_RECORD.fullmatch(path.name):
            return HelmReleaseName(path.namespace, found[1])
    return None


class Setback(NamedTuple):
    call: Call
    what: str  # follows the call's title


def hidden_setback(calls: Sequence[Call]) -> Setback | None:
    """Why the release has not shipped, whatever the script's exit code says."""
    for position, call in enumerate(calls):
        mending = [c for c in calls[position + 1 :] if c.exit_code == 0 and not _takes_back(c)]
        if call.exit_code and _was_needed(call) and not _is_made_up_for(call, mending):
            return Setback(call, "failed")
        if call.exit_code == 0 and call.rolls_back:
            deployed = (c for c in calls[:position] if not _takes_back(c))
            undone = _written(call) & {path for c in deployed for path in _written(c)}
            if undone and not _is_made_up_for(call, mending):
                return Setback(call, "undid the release")
    return None


def _takes_back(call: Call) -> bool:
    return call.rolls_back or call.verb in _REMOVES


def _written(call: Call) -> set[ObjectPath]:
    return {member.path for member in members_of(call) if member.effect is Effect.WRITTEN}


def _was_needed(call: Call) -> bool:
    """Scripts try things, and count on "already exists" and "not found"."""
    refusals = {request.status for request, _ in _about_objects(call) if not _worked(request)}
    if call.verb not in _MUST_WORK:
        return call.verb == "create" and not refusals.isdisjoint(_INVALID)
    if call.verb in ("patch", "set", "replace"):
        return refusals != {404}
    return not _NAME_IN_USE.search(call.errors)


def _is_made_up_for(failed: Call, later: Sequence[Call]) -> bool:
    later = [call for call in later if failed.server in (None, call.server)]
    if release := helm_release_in(failed):
        return any(helm_release_in(call) == release for call in later)
    is_repeated = any((c.arguments, c.folder) == (failed.arguments, failed.folder) for c in later)
    if is_repeated and not any(w.endswith("-") for w in own_arguments(failed.arguments)):
        return True
    if asked := {target.path for _, target in _about_objects(failed) if target.path.name}:
        wanted = {path for path in asked if path.plural != "namespaces"} or asked
        return wanted <= {member.path for call in later for member in members_of(call)}
    # The same arguments may have had other input, so only a retry's usual reasons count.
    had_no_answer = any(not _worked(request) for request in failed.requests)
    return is_repeated and (had_no_answer or _KIND_NOT_SERVED_YET in failed.errors)


def how_it_was_undone(calls: Sequence[Call]) -> str | None:
    """If the last thing that the command did was to take its own release back."""
    writing = [call for call in calls if any(r.verb != "GET" for r, _ in _about_objects(call))]
    if not writing or writing[-1].exit_code is None:
        return None
    last = writing[-1]
    if last.rolls_back:
        return f"{last.title} has rolled the release back" if not last.exit_code else None
    said = (what for words, what in _HELMS_UNDOING.items() if words in last.errors)
    return next(said, None) if last.tool == "helm" and last.exit_code else None
