"""How many values a huge document has at least, found far sooner than by building it."""

import re
from collections.abc import Iterator
from itertools import accumulate

_PIECE = 1 << 18
_NO_SPACE = dict.fromkeys(map(ord, " \t\n\r"))
_FIRST_ITEM = re.compile(r"^items:(\n *+- )|\A(?:---\n)?- ", re.MULTILINE)
# Each block collection but the outermost follows one of these, and so does a pair in `[a: b]`.
_MAY_OPEN = (
    re.compile(r":(?=[ \t]*+[\n#&!\x85\u2028\u2029]|[ \t]++[-?])"),
    re.compile(r"-(?=\s)(?![ \t]++[\w.\"'/]++\n|[ \t]++[\[{][^\n]*+(?<=[\]}])\n)"),
    re.compile(r"\n *+:"),
)
_IN_BRACKETS = re.compile(r"[\[\]}][^\[\]{}:]*+:[^\[\]{}]*+(?=[\[\]{])")
_SIMPLE_LIST = re.compile(r"\[(?:(?<=: \[)|(?<=\n- \[))([\w., -]*\w)\]")
_MAPPING_AS_ITEM = re.compile(r"\n *+- \w++:(?=\s)")
_EVENTS_AROUND = 6  # the starts and ends of the stream, the document and its root


def json_has_more_than(most: int, text: str) -> bool:
    """For one valid JSON value. Every value but the first follows one of `,:[{`."""
    if len(text) < most or sum(map(text.count, ",:[{")) < most:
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
    """For one YAML document. In doubt, no."""
    signs = accumulate(text.count(sign) for sign in ":,-?[{" if sign in text)
    if not any(2 * so_far >= most for so_far in signs):
        return False
    counts = (_by_punctuation(text), _by_events(text))  # the quicker first
    return any(so_far > most for each in counts for so_far in accumulate(each))


def _by_punctuation(text: str) -> Iterator[int]:
    """Until a quote, comment or block of text, these signs can mean nothing else."""
    for piece in _runs_of_items(text):
        if any(sign in piece for sign in "\"'#|>"):
            return
        pairs = piece.count(": ") + piece.count(":\n")
        listed = sum(found.count(",") + 1 for found in _SIMPLE_LIST.findall(piece))
        yield 2 * pairs + listed + len(_MAPPING_AS_ITEM.findall("\n" + piece))


def _by_events(text: str) -> Iterator[int]:
    """libyaml counts them quickly. Each value is one, and each collection's end is another."""
    import yaml

    for piece in _runs_of_items(text) if yaml.__with_libyaml__ else ():
        try:
            events = yaml.CBaseLoader(piece).raw_parse()
        except (yaml.YAMLError, ValueError):  # cut in the wrong place, or not valid
            return
        yield events - _EVENTS_AROUND - _most_collections(piece)


def _most_collections(text: str) -> int:
    in_brackets = _IN_BRACKETS.findall(text) if "[" in text else ()
    pairs = sum(found.count(":") for found in in_brackets if _is_list(found))
    return sum(map(text.count, "[{?")) + sum(len(sign.findall(text)) for sign in _MAY_OPEN) + pairs


def _is_list(after_a_bracket: str) -> bool:
    return after_a_bracket[0] == "[" or after_a_bracket[1:].lstrip().startswith(",")


def _runs_of_items(text: str) -> Iterator[str]:
    """Cut between a List's items, so that counting can stop early."""
    first = _FIRST_ITEM.search(text, 0, _PIECE)
    if first is None:
        yield text
        return
    # The header stands alone. So a run that goes on past an indented list's end does not parse.
    start, dash = first.start(1) + 1, first[1] or "\n- "
    yield text[:start]
    while (end := text.find(dash, start + _PIECE)) > 0:
        yield text[start : end + 1]
        start = end + 1
    yield text[start:]
