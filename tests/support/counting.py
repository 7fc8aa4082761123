"""The survey of a text, held against what building it really counts. The fuzzer uses it too."""

from collections import Counter
from unittest.mock import patch

from ciwait.config import outline, survey
from ciwait.config.yaml.documents import parse_documents
from ciwait.config.yaml.tree import Items, Map, TreeBuilder, find_text
from ciwait.model.errors import InputError


def built(text):
    """The most that each of the builder's counters reached."""
    most = Counter()
    add = TreeBuilder._add

    def counting_add(tree, node, line):
        most["values"] = max(most["values"], tree._values + 1)
        most["object"] = max(most["object"], tree._object_values + 1)
        most["documents"] += not tree._open
        most["collections"] |= not isinstance(node, str)
        add(tree, node, line)
        if 0 < len(tree._open) <= 2 and not tree._object_values:
            most["listed"] = max(most["listed"], len(tree._open[-1].node))

    with patch.object(TreeBuilder, "_add", counting_add):
        for root, _, repeats in parse_documents(text, "f"):
            is_list = find_text(root, "kind").endswith("List")
            most["kinds"] += len(repeats) + (
                isinstance(root, Map) and "kind" in root and not is_list
            )
            most["collections"] |= isinstance(root, Map | Items)
    return most


def outlined(text, block):
    with patch.object(survey, "_BLOCK", block):
        marks = "".join(survey.outline_of(text))

    def longest(mark, reset):
        runs = marks.replace(reset, outline.DOCUMENT).split(outline.DOCUMENT)
        return max(run.count(mark) for run in runs)

    has_collections = outline.ROOT_COLLECTION in marks
    return Counter(
        values=longest(outline.VALUE, outline.DOCUMENT) + has_collections,
        object=longest(outline.VALUE, outline.OBJECT_END),
        documents=marks.count(outline.DOCUMENT),
        listed=longest(outline.LISTED, outline.TOP_KEY_END),
        kinds=marks.count(outline.KIND),
        collections=has_collections,
    )


def check_never_counted_too_high(text, block=8):
    try:
        try:
            guessed = outlined(text, block)
        except outline.CannotOutline:
            return
        real = built(text)
    except InputError:
        return
    assert guessed <= real, (text, guessed, real)
    assert guessed["collections"] == real["collections"], text
