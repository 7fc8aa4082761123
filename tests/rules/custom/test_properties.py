import ast
from pathlib import Path

from hypothesis import given, settings
from hypothesis import strategies as st

from ciwait.rules import custom
from ciwait.rules.custom.families import CONFIGURATION, FAMILIES
from ciwait.rules.objects.readiness import judge_offline
from tests.rules.custom import test_charts, test_families
from tests.rules.custom.objects import at, condition, having, make

# Random keys would never reach a rule, so the rules' own strings are the alphabet.
WORDS = sorted(
    {
        node.value
        for path in Path(custom.__file__).parent.glob("*.py")
        for node in ast.walk(ast.parse(path.read_text(encoding="utf-8")))
        if isinstance(node, ast.Constant) and isinstance(node.value, str) and len(node.value) < 36
    }
)


def kinds_of(lines):
    names = [f"{kind}.{group}" for group, kinds, _ in lines for kind in kinds.split()]
    return [name.replace("*", "x") for name in names]


ALL_KINDS = ["Widget", "WidgetJob", *kinds_of(FAMILIES), *kinds_of(CONFIGURATION)]
WITH_A_STATUS = ["Widget", "CronWidget", *kinds_of(FAMILIES)]
CASES = test_families.CASES | test_charts.CASES
SEEDS = [(kind, *case[1:]) for kind, cases in CASES.items() for case in cases]

words = st.sampled_from(WORDS)
scalars = st.one_of(
    words,
    st.sampled_from([None, True, False, 0, 1, -1, 10**30, 0.5, float("nan"), "", "50%", at(5)]),
    st.text(max_size=5),
)
values = st.recursive(
    scalars,
    lambda inner: (
        st.lists(inner, max_size=3) | st.dictionaries(words | st.integers(), inner, max_size=4)
    ),
    max_leaves=8,
)
blocks = st.dictionaries(words, values, max_size=4)
quick = settings(derandomize=True, deadline=None, database=None, max_examples=100)


def ask_everything(obj):
    for known in (custom.Known(), custom.Known(True, 1, 2, obj, obj), custom.Known(True, 1, 999)):
        custom.settles_at(obj, known)
        for verdict in (custom.judge_family(obj, known), custom.judge_general(obj, known)):
            assert verdict is None or verdict.message
    custom.related(obj)
    custom.applied_revision(obj, "1234567")


@quick
@given(st.lists(st.sampled_from(ALL_KINDS), min_size=5, max_size=5), values, values)
def test_no_object_of_any_shape_raises(kinds, status, spec):
    for kind in kinds:
        ask_everything(make(kind, status, spec))


def damaged(value, junk):
    """Copies of a value with one place replaced, for every place in it."""
    yield junk
    if isinstance(value, dict):
        for key, item in value.items():
            yield from ({**value, key: new} for new in damaged(item, junk))
    if isinstance(value, list):
        for index, item in enumerate(value):
            yield from ([*value[:index], new, *value[index + 1 :]] for new in damaged(item, junk))


@quick
@given(st.sampled_from(SEEDS), values)
def test_no_real_status_raises_whichever_field_has_the_wrong_type(seed, junk):
    kind, *body = seed
    for copy in list(damaged(body, junk))[1:]:
        ask_everything(make(kind, *copy))


@quick
@given(st.sampled_from([None, {}, [], "Ready", {"conditions": None}, {"conditions": []}]), blocks)
def test_an_empty_status_never_passes(status, spec):
    for kind in WITH_A_STATUS:
        assert judge_offline(make(kind, status, spec)).state == "waiting", kind


@quick
@given(st.sampled_from(SEEDS), blocks, st.sampled_from([1, "1", 0]))
def test_a_stale_status_never_passes_or_fails(seed, extra, observed):
    kind, status, *spec = seed
    obj = make(kind, {**extra, **status, "observedGeneration": observed}, *spec)
    assert judge_offline(obj).state == "waiting"


@quick
@given(blocks, blocks, st.sampled_from(["Ready", "Available", "Synced", "Accepted"]))
def test_nothing_outweighs_conditions_that_are_all_stale(extra, spec, type_):
    status = {**extra, **having(condition(type_, observedGeneration=1))}
    assert custom.judge_general(make("Widget", status, spec), custom.Known()).state == "waiting"
