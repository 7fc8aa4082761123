"""Real objects with parts swapped for nonsense: nothing raises, and nothing stale passes."""

import copy

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from ciwait.model.kinds import BUILT_IN
from ciwait.model.parse import parse_object
from ciwait.model.plan import Check, MinReady
from ciwait.rules.kinds.table import RULES
from ciwait.rules.objects.readiness import judge_offline
from tests.support.virtual.recordings import CASES, recorded_lines
from tests.support.world import Watcher, World

SEEDED = settings(derandomize=True, deadline=None, database=None, max_examples=150)
ODD = [[None], [[]], [{}], {"a": None}, "9999-12-31T23:59:59Z", "0001-01-01T00:00:00+23:00"]
JUNK = st.sampled_from(
    [
        None,
        True,
        False,
        0,
        -1,
        10**30,
        1.5,
        float("nan"),
        "",
        "True",
        "9" * 30,
        "a b=(",
        [],
        {},
        *ODD,
    ]
)
GOALS = st.sampled_from(
    [
        {},
        {"min_ready": MinReady(50, percent=True), "drain": True, "stable_for": 3},
        {"checks": (Check("condition", "Available=True"),), "failures_allowed": 0},
        {"image": ":1", "generation": 1, "probe_patience": (("app", 1),)},
        {"state": "deleted"},
    ]
)
VERSIONS = {(kind.group, kind.name): kind.api_version for kind in BUILT_IN}
FIELDS = (
    "conditions type status reason phase replicas observedGeneration loadBalancer ingress ip"
    " clientConfig service caBundle name template selector updateStrategy storageClassName"
)
ANY_JSON = st.recursive(
    JUNK,
    lambda inner: (
        st.lists(inner, max_size=2)
        | st.dictionaries(st.sampled_from(FIELDS.split()), inner, max_size=4)
    ),
    max_leaves=10,
)


def states(case):
    """The recording's objects after each change."""
    objects = {}
    for line in recorded_lines(case):
        objects[line["object"]["metadata"]["uid"]] = line["object"]
        yield list(objects.values())


STATES = [state for case in CASES for state in list(states(case))[3::5]]


def slots(value):
    if isinstance(value, dict | list):
        for key in list(value) if isinstance(value, dict) else range(len(value)):
            yield value, key
            yield from slots(value[key])


@SEEDED
@given(
    st.integers(0, len(STATES) - 1),
    st.randoms(use_true_random=False),
    st.lists(JUNK, min_size=8),
    GOALS,
)
def test_no_damaged_cluster_state_raises(index, random, junk, goal):
    objects = copy.deepcopy(STATES[index])
    places = [
        slot for obj in objects for slot in slots(obj) if slot[0] is not obj or slot[1] == "status"
    ]
    for value in junk:
        holder, key = random.choice(places)
        holder[key] = value
    world = World(*objects)
    for kind in ("Deployment", "StatefulSet", "Job", "Pod"):
        watcher = Watcher(world, kind, **goal)
        assert watcher.at(1) in ("waiting", "passed", "failed")
        if watcher.at(300) != "passed":
            assert watcher.diagnosis().cause


@SEEDED
@given(st.sampled_from(sorted(RULES)), ANY_JSON, ANY_JSON, ANY_JSON)
def test_no_saved_object_of_any_shape_raises(kind, metadata, spec, status):
    raw = {"apiVersion": VERSIONS[kind], "kind": kind[1], "webhooks": spec}
    verdict = judge_offline(
        parse_object(raw | {"metadata": metadata, "spec": spec, "status": status})
    )
    assert verdict.state in ("ready", "waiting", "failed")
    assert verdict.message


@SEEDED
@given(st.integers(0, len(STATES) - 1), st.integers(1, 5))
def test_a_workload_whose_spec_has_moved_on_never_passes(index, ahead):
    objects = copy.deepcopy(STATES[index])
    kinds = {obj["kind"] for obj in objects} & {"Deployment", "StatefulSet"}
    for obj in objects:
        if obj["kind"] in kinds:
            obj["metadata"]["generation"] += ahead
    for kind in kinds:
        assert Watcher(World(*objects), kind, "web").at(200) == "waiting"
        assert Watcher(World(*objects), "Pod", selectors=("app=web",)).at(200) == "waiting"


@pytest.mark.parametrize(
    "kind",
    [
        kind
        for kind in RULES
        if not kind[1].endswith(("Configuration", "Service")) or kind[1] == "APIService"
    ],
)
@pytest.mark.parametrize("status", [None, {}, {"conditions": None}, {"conditions": []}])
def test_an_empty_status_never_passes(kind, status):
    raw = {"apiVersion": VERSIONS[kind], "kind": kind[1], "metadata": {"generation": 1}}
    assert judge_offline(parse_object(raw | {"status": status})).state == "waiting"
