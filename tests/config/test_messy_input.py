import json

import pytest
import yaml
from hypothesis import given, settings
from hypothesis import strategies as st

from ciwait.config import limits, sources
from ciwait.model.errors import InputError
from tests.config.planning import objects_of, plan_of, printed, problem_of, problems_of, wait_of

CLEAN = """\
defaults:
  namespace: shop
waits:
  - resource: deployment/api
    name: café 🚀
    min-ready: 2
    check-generation: false
  - resource: pods
    selectors: [app=api, tier=web]
    condition: Ready=True
"""
ANCHORED = """\
x-shop: &shop {namespace: shop, min-ready: 9}
.other: &other {namespace: other}
waits:
  - {min-ready: 2, <<: [*shop, *other], resource: deploy/api, name: café 🚀, check-generation: no}
  - {<<: *other, namespace: shop, resource: po, selectors: {tier: web, app: api}, condition: Ready}
"""
SAVED = {
    "crlf": CLEAN.replace("\n", "\r\n"),
    "cr": CLEAN.replace("\n", "\r"),
    "bom": "\ufeff" + CLEAN,
    "joined files": "# first\n\ufeff" + CLEAN,
    "utf-16": CLEAN.encode("utf-16"),
    "utf-16 without a mark": CLEAN.encode("utf-16-be"),
    "utf-32": CLEAN.encode("utf-32"),
    "latin-1 comment": b"# \xe9t\xe9\n" + CLEAN.encode(),
    "empty documents": f"---\n# nothing\n---\n{CLEAN}...\n---\n{{}}\n---\n",
    "json": json.dumps(yaml.safe_load(CLEAN), indent="\t").replace("/", "\\/"),
    "other spellings": CLEAN.replace("min-ready", "minReady").replace("k-g", "k_g"),
    "quoted": CLEAN.replace("2", '"2"').replace("false", "'No'"),
    "spaces": CLEAN.replace("=", " = "),
    "anchors": ANCHORED,
}
MARKER = "hunter2"
SECRET = f"""\
apiVersion: v1
kind: Secret
metadata:
  name: db
  annotations:
    kubectl.kubernetes.io/last-applied-configuration: '{{"data": "{MARKER}"}}'
stringData:
  password: {MARKER}
  config: |
    name: {MARKER}
    {MARKER}/{MARKER}
"""


@pytest.fixture(params=["libyaml", "python"])
def _either_parser(request, monkeypatch):
    if request.param == "python":
        monkeypatch.delattr(yaml, "CBaseLoader", raising=False)


@pytest.mark.usefixtures("_either_parser")
@pytest.mark.parametrize("how", SAVED)
def test_however_a_file_was_saved_the_plan_is_the_same(how):
    assert printed(plan_of(SAVED[how])) == printed(plan_of(CLEAN))


def test_scalars_stay_as_written():
    wait = wait_of("""
        resource: {kind: hr, namespace: 010}
        name: no
        selectors: {version: 1.10, canary: yes, day: 2024-01-02, build: 1e3}
        revision: 1.10
    """)
    assert (wait.namespace, wait.name, wait.revision) == ("010", "no", "1.10")
    assert wait.selectors == ("build=1e3,canary=yes,day=2024-01-02,version=1.10",)
    assert wait_of("{apiVersion: v1, kind: Pod, metadata: {name: on}}").resource.name == "on"


@pytest.mark.usefixtures("_either_parser")
@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("resource: job/b", "duplicate key 'resource', first on line 1"),
        ("\ttimeout: 5m", "tab"),
        ("namespace: {{ .Release.Namespace }}", "unrendered template"),
        ("{{- if .Values.x }}\ntimeout: 5m", "unrendered template"),
        ('name: "{{ include "x" . }}"', "unrendered template"),
        ("image: api:${{ github.sha }}", "unrendered"),
        ("namespace: *", "quote it"),
        ("jsonpath: {.status.phase}=Bound", "quote it"),
        ("cel: ! status.paused", "quote a value that starts with !"),
        ("selectors: [a=${X}]", "needs quotes"),
        ("name: \u201ca\u201d", "curly quotes"),
        ("name: 'open\ntimeout: 5m", "not valid YAML"),
        ("name: \x1b[31mred", "control character"),
        ("<<<<<<< HEAD\ntimeout: 5m", "merge conflict"),
        ("name: &a [*a]", "alias"),
        (r'name: "\U99999999"', "escape"),
        ("Error: release: not found", "an error message"),
    ],
)
def test_what_is_wrong_is_named_with_its_line(line, cause):
    problem = problem_of(f"resource: job/a\n{line}\n")
    assert problem.startswith("stdin:2: ")
    assert cause in problem


def test_json_keeps_its_lines():
    assert problem_of('{\n"resource": "job/a",\n"count": 0\n}').startswith("stdin:3: count")
    assert "stdin:2: not valid JSON" in problem_of('{"resource": "job/a"}\n{"resource": "jo')


@pytest.mark.parametrize(
    "text", ["", "\n", "# only a comment\n---\n", "null", "kind: List\nitems: []"]
)
def test_empty_input_is_refused_even_beside_other_input(text):
    assert "empty input" in problem_of(text, "job/a")


@pytest.mark.parametrize(
    "text", ["[" * 101 + "]" * 101, "[" * 200_000, "- " * 200_000, '{"a":' * 5000]
)
def test_deep_nesting_is_refused(text):
    assert "more than 100 levels" in problem_of(text)


def test_nesting_through_aliases_counts():
    chain = "".join(f"x-{n + 1}: &a{n + 1} [*a{n}]\n" for n in range(100))
    assert "more than 100 levels" in problem_of("x-0: &a0 []\n" + chain)


def test_a_hundred_levels_are_taken():
    (obj,), _ = objects_of("kind: Deep\nspec: " + "[" * 99 + "]" * 99)
    assert json.dumps(obj).count("[") == 99


def test_alias_expansion_is_refused():
    laughs = "".join(f"x-{n + 1}: &a{n + 1} [{f'*a{n},' * 9}]\n" for n in range(30))
    assert "aliases expand" in problem_of("x-0: &a0 ha\n" + laughs)


@pytest.mark.parametrize(
    "text",
    [
        "- job/a\n" * (limits.MAX_WAITS + 1),
        f"defaults: {{context: {list(range(7000))}}}\nwaits: [job/a, job/b, job/c]",
    ],
    ids=["listed", "by context"],
)
def test_too_many_waits_are_refused(text):
    assert "more than 20,000 waits" in problem_of(text)


def _config_map(name, values):
    return {"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": name}, "x": [0] * values}


def test_an_object_of_too_many_values_is_refused(monkeypatch):
    monkeypatch.setattr(limits, "MAX_OBJECT_VALUES", 100)
    assert "more than 100 values in one object" in problem_of(json.dumps(_config_map("a", 100)))


@pytest.mark.parametrize("wrappings", [1, 2])
def test_a_list_s_objects_are_counted_one_by_one(monkeypatch, wrappings):
    monkeypatch.setattr(limits, "MAX_OBJECT_VALUES", 100)
    items = [_config_map(name, 60) for name in "abc"]
    for _ in range(wrappings):
        items = [{"kind": "List", "items": items}]
    assert len(plan_of(json.dumps(items[0])).waits) == 3
    monkeypatch.setattr(limits, "MAX_VALUES", 200)
    assert "more than 200 values in one file" in problem_of(json.dumps(items[0]))
    monkeypatch.setattr(limits, "MAX_COLLECTIONS", 4)
    assert "more than 4 lists and mappings" in problem_of(json.dumps(items[0]))


def test_helm_s_notices_are_passed_over_after_any_length_of_comments():
    comments = ("#" * 1023 + "\n") * 1100
    assert wait_of(f"{comments}Pulled: a\nDigest: b\nresource: job/a").location.line == 1103


def test_too_many_empty_documents_are_refused():
    assert "more than 100,000 documents" in problem_of("---\n" * (limits.MAX_DOCUMENTS + 1))


def test_an_overlong_value_is_refused_before_it_is_parsed():
    selector = "a=b," * (limits.MAX_SETTING_LENGTH // 4) + "a=b"
    assert "longer than 256 KiB" in problem_of(f"resource: pods\nselectors: {selector}")


def test_too_much_input_is_refused_across_files(tmp_path, monkeypatch):
    monkeypatch.setattr(sources, "MAX_BYTES", 2**20)
    (tmp_path / "a.yaml").write_text("#" * 2**19)
    assert "more than 1 MiB" in problem_of("#" * 2**19 + "\n", "-f", str(tmp_path))


def test_a_flood_of_problems_is_cut_short():
    problems = problems_of("- 1\n" * 5000)
    assert len(problems) == limits.MAX_PROBLEMS + 1
    assert "stopped after" in problems[-1].message


def _outputs(text):
    for read in (lambda: printed(plan_of(text), "text"), lambda: str(objects_of(text))):
        try:
            yield read()
        except InputError as error:
            yield str(error)


@pytest.mark.usefixtures("_either_parser")
@pytest.mark.parametrize(
    "slip",
    [
        "*{}",
        "!{} x",
        "!{}!x y",
        '"\\{}"',
        "@{}",
        "{0}: {0}",
        "[{}",
        "x\n  {0}: a\n  {0}: b",
        "x\n---\nresources: {}",
    ],
)
def test_a_broken_secret_is_never_quoted(slip):
    broken = SECRET.partition("  password")[0] + "  password: " + slip.format(MARKER)
    outputs = list(_outputs(broken))
    assert "duplicate key" in "".join(outputs) or problems_of(broken)
    assert not any(MARKER in output for output in outputs)


_EDITS = st.lists(
    st.tuples(
        st.integers(0, 400),
        st.integers(0, 3),
        st.sampled_from(
            [*"\n\t :-[]{}&*!|>'\"#%,?$/\\\0é", "", "\n---\n", "<<: ", "{{", "${", "null"]
        ),
    ),
    min_size=1,
    max_size=4,
)


def _edited(text, edits, start=0):
    for at, length, insert in edits:
        at = start + at % (len(text) - start)
        text = text[:at] + insert + text[at + length :]
    return text.encode()


@settings(derandomize=True, deadline=None, max_examples=200)
@given(st.sampled_from([CLEAN, ANCHORED, SAVED["json"], SECRET]), _EDITS)
def test_a_damaged_file_gives_a_plan_or_a_clear_error(text, edits):
    assert all(_outputs(_edited(text, edits)))


@settings(derandomize=True, deadline=None, max_examples=150)
@given(_EDITS)
def test_no_damage_to_its_data_shows_a_secret(edits):
    damaged = _edited(SECRET, edits, start=SECRET.index("stringData"))
    assert not any(MARKER in output for output in _outputs(damaged))
