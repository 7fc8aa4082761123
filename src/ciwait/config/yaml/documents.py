"""Parse YAML or JSON text into documents. No error quotes the text, which may hold a Secret."""

import json
import re
from collections.abc import Iterator
from typing import Any

import yaml

from ciwait.config.problems import refusal, too_deep
from ciwait.config.yaml.tree import RENDER_FIRST, Document, Items, Map, Quoted, TreeBuilder, is_null
from ciwait.model.errors import InputError, Location

_SPACE = re.compile(r"\s*")
_JSON_TOKEN = re.compile(r'"[^"\\]*+(?:\\.[^"\\]*+)*+"|[{}\[\]]|\n\s*+|[^\s,:{}\[\]]+')
_CONTROL = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\x7f-\x84\x86-\x9f\ud800-\udfff\ufffe\uffff]")
_CORE_TAG = "tag:yaml.org,2002:"
_TYPED_TAGS = frozenset(_CORE_TAG + name for name in ("int", "float", "bool", "null", "merge"))

# What a line that YAML stumbled on usually means.
_LIKELY_CAUSES = (
    (r"^ *\t|^ *- *\t", "a tab is used for indentation", "indent with spaces"),
    (r"^[^#'\"]*(\{\{|\{%)|\{\{-? *\w+ +\"", "an unrendered template", RENDER_FIRST),
    (r"^```", "a Markdown code fence", "remove the line"),
    (r"^ *//", "a // comment", "start a comment with #"),
    (r"^(<{7}|={7}|>{7})", "a merge conflict marker", "resolve the conflict"),
    (r"(^ *|[:-])[\xa0\u2000-\u200b\u3000]", "a no-break or special space", "use plain spaces"),
    (r"[\[{,].*\$\{", "${...} needs quotes inside [...] or {...}", 'write "${NAME}"'),
    (r"(:|^ *-) +([*@%`]|\{\.)", "a value starts with a character that YAML reserves", "quote it"),
)


def parse_documents(text: str, file: str) -> Iterator[Document]:
    """Each document that is not empty, one at a time."""
    parse = _parse_json if _is_json(text, file) else _parse_yaml
    return (document for document in parse(text, file) if not is_null(document.root))


def _is_json(text: str, file: str) -> bool:
    """One JSON value or several in a row. YAML rejects the latter, and some of JSON's escapes."""
    start = position = _skip_space(text, 0)
    decoder = json.JSONDecoder(object_pairs_hook=len, parse_int=len, parse_float=len)
    while text.startswith(("{", "["), position):
        try:
            position = _skip_space(text, decoder.raw_decode(text, position)[1])
        except RecursionError:
            return False
        except json.JSONDecodeError as error:
            if position == start:
                return False
            place = Location(file, error.lineno)
            raise refusal(f"not valid JSON: {error.msg}", place, "is it cut short?") from None
    return position == len(text)


def _skip_space(text: str, position: int) -> int:
    space = _SPACE.match(text, position)
    return space.end() if space else position


def _parse_json(text: str, file: str) -> Iterator[Document]:
    tree, line = TreeBuilder(file), 1
    for match in _JSON_TOKEN.finditer(text):
        token = match[0]
        if token[0] == '"':
            tree.scalar(Quoted(json.loads(token) if "\\" in token else token[1:-1]), line)
        elif token[0] == "\n":
            line += token.count("\n")
        elif token in ("{", "["):
            tree.open(Map() if token == "{" else Items(), line)
        elif token in ("}", "]"):
            tree.close()
            if document := tree.take():
                yield document
        else:
            tree.scalar(token, line)


def _parse_yaml(text: str, file: str) -> Iterator[Document]:
    if control := _CONTROL.search(text):
        place = Location(file, text.count("\n", 0, control.start()) + 1)
        raise refusal("a control character", place, "pass plain text, without colour codes")
    # Only events are asked for: the C composer recurses, and deep nesting would crash it.
    parser = getattr(yaml, "CBaseLoader", yaml.BaseLoader)(text)
    tree, line = TreeBuilder(file), 1
    try:
        while event := parser.get_event():
            kind, line = type(event), event.start_mark.line + 1
            if kind is yaml.ScalarEvent:
                plain = _is_typed(event, file) if event.tag else not event.style
                tree.scalar(event.value if plain else Quoted(event.value), line, event.anchor)
            elif kind is yaml.MappingStartEvent or kind is yaml.SequenceStartEvent:
                if event.tag:
                    _is_typed(event, file)
                tree.open(Map() if kind is yaml.MappingStartEvent else Items(), line, event.anchor)
            elif kind is yaml.MappingEndEvent or kind is yaml.SequenceEndEvent:
                tree.close()
            elif kind is yaml.AliasEvent:
                tree.alias(event.anchor, line)
            elif kind is yaml.DocumentEndEvent and (document := tree.take()):
                yield document
    except yaml.MarkedYAMLError as error:
        raise _syntax_error(error, text, file) from None
    except (ValueError, OverflowError):  # PyYAML's own parser, on an escape beyond Unicode
        raise refusal(
            "not valid YAML: a bad escape", Location(file, line), "use single quotes"
        ) from None


def _is_typed(event: Any, file: str) -> bool:
    """Whether the tag asks for something other than text. Other tags would swallow a `!`."""
    if not event.tag.startswith(_CORE_TAG) or event.tag.startswith(_CORE_TAG + "python"):
        place = Location(file, event.start_mark.line + 1)
        raise refusal("a YAML tag is not supported", place, "quote a value that starts with !")
    return event.tag in _TYPED_TAGS


def _syntax_error(error: Any, text: str, file: str) -> InputError:
    marks = [mark.line for mark in (error.problem_mark, error.context_mark) if mark] or [0]
    lines = text.split("\n", marks[0] + 1)
    if "nesting depth" in error.problem:  # libyaml reads ahead, and may meet its own limit first
        return too_deep(Location(file, marks[0] + 1))
    # A line that was misread often only shows as a fault further on.
    suspects = [*marks, max(marks[0] - 1, 0), 0]
    for pattern, cause, suggestion in _LIKELY_CAUSES:
        for index in suspects:
            if index < len(lines) and re.search(pattern, lines[index][:500]):
                return refusal(cause, Location(file, index + 1), suggestion)
    # PyYAML's own parser quotes what it found, unlike libyaml.
    problem = re.sub(
        r"(?s)(, but|(?<=character)|(?<=handle)) ?(found|got)? ?['\"].*", "", error.problem
    )
    # An unclosed quote or a missing colon is noticed lines after the place to mend.
    index = marks[-1] if "scanning" in (error.context or "") else marks[0]
    hint = "check the indentation and brackets, and quote a value that holds ': '"
    return refusal(f"not valid YAML: {problem}", Location(file, index + 1), hint)
