"""How many values a huge document has at least, found far sooner than by building it."""

import re
from collections.abc import Iterator

_PIECE = 1 << 18
_NO_SPACE = dict.fromkeys(map(ord, " \t\n\r"))
_FIRST_ITEM = re.compile(r"\n *+- ")
# Each block collection but the outermost follows one of these, and so does a pair in `[a: b]`.
_MAY_OPEN = (
    re.compile(r":(?=[ \t]*+[\n#&!\x85\u2028\u2029]|[ \t]++[-?])"),
    re.compile(r"-(?=\s)(?![ \t]++[\w.\"'/]++\n|[ \t]++[\[{][^\n]*+(?<=[\]}])\n)"),
    re.compile(r"\n *+:"),
)
_IN_BRACKETS = re.compile(r"[\[\]}][^\[\]{}:]*+:[^\[\]{}]*+(?=[\[\]{])")
_EVENTS_AROUND = 6  # the starts and ends of the stream, the document and its root


def json_has_more_than(most: int, text: str) -> bool:
    """For one valid JSON value. Every value but the first follows one of `,:[{`."""
    if sum(map(text.count, ",:[{")) < most:
        return False
    text = text.replace("\\\\", "").replace('\\"', "")
    count, in_string, last = 1, 0, ""
    for start in range(0, len(text), _PIECE):
        parts = text[start : start + _PIECE].split('"')
        marked = ("0" if in_string else "") + "0".join(parts[in_string::2])
        bare = marked.translate(_NO_SPACE)
        in_string = (in_string + len(parts) - 1) % 2
        count += sum(map(bare.count, ",:]}")) - sum(map((last + bare).count, ("[]", "{}")))
        last = bare[-1:] or last
        if count > most:
            return True
    return False


def yaml_has_more_than(most: int, text: str) -> bool:
    """For one YAML document. In doubt, no.

    libyaml counts events quickly. Each value is one, and each collection's end is another.
    """
    import yaml

    if not yaml.__with_libyaml__ or 2 * sum(map(text.count, ",:-?[{")) < most:
        return False
    count = 0
    for piece in _runs_of_items(text):
        try:
            count += yaml.CBaseLoader(piece).raw_parse() - _EVENTS_AROUND
        except (yaml.YAMLError, ValueError):  # cut in the wrong place, or not valid
            return False
        count -= _most_collections(piece)
        if count > most:
            return True
    return False


def _most_collections(text: str) -> int:
    pairs = sum(found.count(":") for found in _IN_BRACKETS.findall(text) if _is_list(found))
    return sum(map(text.count, "[{?")) + sum(len(sign.findall(text)) for sign in _MAY_OPEN) + pairs


def _is_list(after_a_bracket: str) -> bool:
    return after_a_bracket[0] == "[" or after_a_bracket[1:].lstrip().startswith(",")


def _runs_of_items(text: str) -> Iterator[str]:
    """Cut before items of the first list, so that counting can stop early."""
    first, start = _FIRST_ITEM.search(text), 0
    while first and (end := text.find(first[0], start + _PIECE)) > 0:
        yield text[start : end + 1]
        start = end + 1
    yield text[start:]
