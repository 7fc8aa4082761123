"""Resources on the command line, in the forms that kubectl takes."""

import os
from collections.abc import Sequence

from ciwait.config.keys.resources import is_url, named, parse_kind, parse_resource
from ciwait.config.problems import Findings, quoted, refusal
from ciwait.config.sources import SUFFIXES
from ciwait.model.errors import BadValue, Location, Problem
from ciwait.model.kinds import built_in
from ciwait.model.plan import Resource

COMMAND_LINE = Location("command line")

_ALL_CATEGORY = "pods,rc,services,daemonsets,deployments,replicasets,statefulsets,hpa,cronjobs,jobs"


def without_rollout_status(words: list[str], *, has_files: bool) -> list[str]:
    """kubectl's command. Unless a resource or a file follows, the words name Argo Rollouts."""
    rest = words[2:]
    has_target = ("/" in rest[0] or built_in(rest[0].partition(".")[0])) if rest else has_files
    return rest if words[:2] == ["rollout", "status"] and has_target else words


def read_resources(words: Sequence[str], findings: Findings, *, deleting: bool) -> list[Resource]:
    """`kind/name...`, or `kind[,kind...] [name...]`; and URLs."""
    pairs = _objects([word for word in words if not is_url(word)], deleting)
    pairs += [(word, None) for word in words if is_url(word)]
    resources = []
    for kind, name in pairs:
        try:
            resources.append(
                parse_resource(kind) if name is None else named(parse_kind(kind), name)
            )
        except BadValue as error:
            findings.add(Problem(str(error), COMMAND_LINE, error.suggestion))
    return list(dict.fromkeys(resources))


def _objects(words: Sequence[str], deleting: bool) -> list[tuple[str, str | None]]:
    for word in words:
        in_place_of_kind = word == words[0] and "/" not in word
        if word.lower().endswith(SUFFIXES) and (in_place_of_kind or os.path.lexists(word)):
            hint = "put -f before each file, and quote a glob"
            raise refusal(f"{quoted(word)} looks like a file", COMMAND_LINE, hint)
    if words and not any("/" in word for word in words):
        return _kinds_and_names(words, deleting)
    if bare := [word for word in words if "/" not in word and not built_in(word)]:
        hint = "write KIND/NAME for each, or one KIND and then names"
        raise refusal(f"{quoted(bare[0])} has no kind", COMMAND_LINE, hint)
    return [(word, None) for word in words]


def _kinds_and_names(words: Sequence[str], deleting: bool) -> list[tuple[str, str | None]]:
    kinds, *names = words
    if kinds == "all":
        if not deleting:
            message = "the category 'all' can only be waited for with --for=delete"
            raise refusal(message, COMMAND_LINE, "use --all for every workload")
        kinds = _ALL_CATEGORY
    if not names:
        return [(kind, None) for kind in kinds.split(",")]
    return [(kind, name) for kind in kinds.split(",") for name in names]
