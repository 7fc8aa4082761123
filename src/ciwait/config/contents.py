"""Sort the documents of the input into objects, wait files and things that are neither."""

from collections.abc import Iterator, Sequence
from pathlib import PurePath
from typing import NamedTuple

from ciwait.config.limits import MAX_WAITS
from ciwait.config.problems import Findings, quoted, refusal
from ciwait.config.sources import InputFile
from ciwait.config.waitfile import is_wait_file
from ciwait.config.yaml.documents import parse_documents
from ciwait.config.yaml.text import refuse_other_output, without_helm_lines
from ciwait.config.yaml.tree import Document, Items, Map, Node, find_text, is_null, too_many_waits
from ciwait.model.errors import Location, Problem

_OBJECT_FIELDS = ("apiVersion", "kind", "metadata", "spec", "status")
_BUILD_IT = "pipe in the output of kustomize build"
_NEITHER = "neither a manifest (apiVersion and kind) nor a wait file (waits or resource)"


class Manifest(NamedTuple):
    root: Map
    file: str


def read_contents(
    sources: Sequence[InputFile], findings: Findings, *, incomplete: bool
) -> Iterator[Manifest | Document]:
    """Objects and wait files, in order. With `incomplete`, part of an object will do."""
    objects = 0
    empty = dict.fromkeys(source.argument for source in sources)
    for source in sources:
        problems_before = len(findings.problems)
        with findings.collecting():
            for content in _read_source(source, findings, incomplete):
                empty.pop(source.argument, None)
                objects += isinstance(content, Manifest)
                if objects > MAX_WAITS:
                    raise too_many_waits(Location(source.name))
                yield content
        if len(findings.problems) > problems_before:
            empty.pop(source.argument, None)
    for argument in empty:
        hint = "if a command wrote it, check that the command succeeded"
        findings.add(Problem("empty input: no waits and no manifests", Location(argument), hint))


def _read_source(
    source: InputFile, findings: Findings, incomplete: bool
) -> Iterator[Manifest | Document]:
    if not source.named and PurePath(source.name).stem.lower() == "kustomization":
        message = f"ignored; if it changes names or namespaces, {_BUILD_IT}"
        findings.warn(message, Location(source.name))
        return
    guess = source.named
    text = without_helm_lines(source.text)
    if source.named:
        refuse_other_output(text, source.name)
    for document in parse_documents(text, source.name):
        root = document.root
        with findings.collecting():
            if _is_object(root, incomplete) or _lists_objects(root, incomplete):
                guess = False  # what follows may be the rest of a Secret, after a stray ---
                _check_repeats(document, findings, of_objects=True)
                yield from _objects(root, document.place, source, findings, incomplete)
            elif not _is_part_of_object(root) and is_wait_file(root, guess=guess):
                _check_repeats(document, findings, of_objects=False)
                yield document
            elif root:
                _refuse_or_ignore(root, document.place, source, findings)


def _is_object(node: Node, incomplete: bool) -> bool:
    if find_text(node, "apiVersion") and find_text(node, "kind"):
        return True
    return _is_list(node) or (incomplete and _is_part_of_object(node))


def _is_part_of_object(node: Node) -> bool:
    if not isinstance(node, Map) or "waits" in node or "resource" in node:
        return False
    return any(name in node for name in _OBJECT_FIELDS)


def _lists_objects(node: Node, incomplete: bool) -> bool:
    return isinstance(node, Items) and bool(node) and _is_object(node[0], incomplete)


def _is_list(node: Node) -> bool:
    """A kind such as `AccessList` is an object: it has a name."""
    if not isinstance(node, Map) or not find_text(node, "kind").endswith("List"):
        return False
    unnamed = not find_text(node, "metadata", "name")
    return (
        node["kind"] == "List"
        or isinstance(node.get("items"), Items)
        or (unnamed and "items" in node)
    )


def _objects(
    node: Node, place: Location, source: InputFile, findings: Findings, incomplete: bool
) -> Iterator[Manifest]:
    if isinstance(node, Map) and not _is_list(node):
        # Tools' own configuration, such as a kubeconfig, has a kind but no metadata.
        if find_text(node, "apiVersion").startswith("kustomize.config.k8s.io/") or not (
            source.named or incomplete or "metadata" in node
        ):
            _refuse_or_ignore(node, place, source, findings)
        else:
            yield Manifest(node, source.name)
        return
    items = node.get("items") if isinstance(node, Map) else node
    if not isinstance(items, Items):
        if not is_null(items):
            raise refusal("items is not a list", place, "start each item with -")
        return
    kind = find_text(node, "kind").removesuffix("List")
    for item, line in zip(items, items.lines, strict=True):
        if kind and isinstance(item, Map):  # the API leaves these out of a typed list's items
            item.setdefault("kind", kind)
            item.setdefault("apiVersion", find_text(node, "apiVersion"))
        with findings.collecting():
            if _is_object(item, incomplete):
                yield from _objects(item, Location(place.file, line), source, findings, incomplete)
            elif not is_null(item):
                hint = "give every item an apiVersion and a kind"
                raise refusal("the item is not an object", Location(place.file, line), hint)


def _refuse_or_ignore(root: Node, place: Location, source: InputFile, findings: Findings) -> None:
    if find_text(root, "metadata", "name") and not _is_object(root, incomplete=False):
        missing = " or ".join(key for key in ("apiVersion", "kind") if not find_text(root, key))
        raise refusal(f"the manifest has no {missing}", place, "add it, or look for a stray ---")
    if not source.named:
        findings.warn("ignored: neither a manifest nor a wait file", place)
    elif find_text(root, "apiVersion").startswith("kustomize.config.k8s.io/"):
        raise refusal("a kustomization is not a manifest", place, _BUILD_IT)
    elif isinstance(root, str):
        raise refusal(f"plain text, {_NEITHER}", place, "if it comes from kubectl, add -o yaml")
    else:
        raise refusal(_NEITHER, place, "start a wait file with waits:, or look for a stray ---")


def _check_repeats(document: Document, findings: Findings, *, of_objects: bool) -> None:
    """Within an object the last one counts, as for kubectl. At its top, a --- is missing."""
    has_secrets = of_objects and (
        "Secret" in find_text(document.root, "kind") or _is_list(document.root)
    )
    for repeat in document.repeats:
        # A Secret's value that is wrongly indented can look like a key.
        is_safe = not has_secrets or repeat.key in (*_OBJECT_FIELDS, "name", "namespace")
        key = f" {quoted(repeat.key)}" if is_safe else ""
        message = f"duplicate key{key}, first on line {repeat.first_line}"
        place = Location(document.place.file, repeat.line)
        if repeat.parent is None:
            findings.add(Problem(message, place, "keep one, or put --- between documents"))
        elif not of_objects:
            findings.add(Problem(message, place, "keep one"))
        elif not repeat.same_value:
            findings.warn(f"{message}; the last one counts, as with kubectl", place)
