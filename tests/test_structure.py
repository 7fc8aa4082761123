"""The source is easy to search."""

import ast
from collections import Counter, defaultdict
from pathlib import Path

import ciwait

PACKAGE = Path(ciwait.__file__).parent


def test_no_two_classes_share_a_name():
    places = defaultdict(list)
    for path in PACKAGE.rglob("*.py"):
        for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
            if isinstance(node, ast.ClassDef):
                places[node.name].append(f"{path.relative_to(PACKAGE)}:{node.lineno}")
    assert "Run" in places
    assert {name: found for name, found in places.items() if len(found) > 1} == {}


def test_no_package_has_more_than_20_files():
    sizes = Counter(path.parent for path in PACKAGE.rglob("*.py"))
    assert [folder for folder, size in sizes.items() if size > 20] == []
