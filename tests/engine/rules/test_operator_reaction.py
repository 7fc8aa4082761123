"""Custom resources whose status may be from before the change."""

import pytest

from tests.support.deploys import target, vendor_kind
from tests.support.manifests import conditions, crd, custom
from tests.support.pods import timestamp

SPEC, STATUS = {"f:spec": {"f:size": {}}}, {"f:status": {"f:conditions": {}}}
FINALIZER = {"f:metadata": {"f:finalizers": {".": {}}}}
READY = conditions(Ready=True)


def wrote(cluster, manager, fields, ago):
    return {"manager": manager, "fieldsV1": fields, "time": timestamp(cluster.time() - ago)}


def put(cluster, definition, name, *writes, generation=2, labels=None, **body):
    obj = custom(definition, name, **body)
    entries = [wrote(cluster, *write) for write in writes]
    obj["metadata"] |= {"generation": generation, "managedFields": entries, "labels": labels}
    return cluster.put(obj)


@pytest.fixture
def widget(cluster):
    definition = cluster.install_crd(crd())

    def build(*writes, status=READY, **options):
        writes = [("operator", STATUS, 600), *writes]
        return put(cluster, definition, "one", *writes, spec={"size": 2}, status=status, **options)

    return build


@pytest.mark.parametrize("flags", [(), ("--condition=Ready",)])
@pytest.mark.parametrize("old", ["Ready", "Stalled"])
def test_only_the_operators_reaction_counts(ciwait, cluster, widget, old, flags):
    obj = widget(("kubectl", SPEC, 1), status=conditions(**{old: True}))
    cluster.at(3, cluster.patch_status, obj, conditions(Ready=False))
    cluster.at(50, cluster.patch_status, obj, READY)
    run = ciwait(target(obj), *flags).finish(0)
    assert (run.seconds, run.wait.notes) == (pytest.approx(50, abs=0.1), ())


@pytest.mark.parametrize(("flags", "seconds"), [((), 20), (("--timeout=5s",), 5)])
def test_without_a_reaction_it_passes_with_a_note(ciwait, widget, flags, seconds):
    run = ciwait(target(widget(("kubectl", SPEC, 10))), *flags).finish(0)
    assert run.seconds == pytest.approx(seconds, abs=1)
    assert "may not have reacted" in run.wait.notes[0]


def test_a_change_during_the_run_is_held_too(ciwait, cluster, widget):
    obj = widget(("kubectl", SPEC, 700))
    cluster.at(2, cluster.patch, obj, {"spec": {"size": 3}})
    assert ciwait(target(obj), "--stable-for=5s").finish(0).seconds == pytest.approx(37, abs=1)


@pytest.mark.parametrize(
    ("write", "options"),
    [
        (("labeller", {"f:metadata": {"f:labels": {}}}, 1), {}),
        (("operator", SPEC | FINALIZER, 1), {}),
        (("kubectl", SPEC, 40), {}),
        (("kubectl", SPEC, 1), {"generation": 1}),
        (("kubectl", SPEC, 1), {"status": READY | {"observedGeneration": 2}}),
    ],
    ids=["a label", "its own defaults", "long ago", "never changed", "observed"],
)
def test_what_needs_no_reaction_is_not_held(ciwait, widget, write, options):
    run = ciwait(target(widget(("creator", SPEC, 700), write, **options))).finish(0)
    assert run.seconds < 1
    assert not run.wait.notes


def test_the_hold_can_be_turned_off(ciwait, widget):
    obj = widget(("kubectl", SPEC, 1))
    assert ciwait(target(obj), "--check-generation=false").finish(0).seconds < 1


class TestNodePool:
    @pytest.fixture
    def pool(self, cluster):
        definition = vendor_kind(cluster, "KafkaNodePool", "kafka.strimzi.io")
        writes = ("kubectl", SPEC, 1), ("strimzi", STATUS, 0)
        status = {"nodeIds": [0, 1], "observedGeneration": 2}
        labels = {"strimzi.io/cluster": "main"}
        return put(
            cluster, definition, "a", *writes, labels=labels, spec={"replicas": 2}, status=status
        )

    @pytest.fixture
    def pod_set(self, cluster):
        definition = vendor_kind(cluster, "StrimziPodSet", "core.strimzi.io")

        def write(ago, current, ready):
            counts = {"pods": 2, "currentPods": current, "readyPods": ready}
            writes = ("strimzi", SPEC, ago), ("strimzi", STATUS, ago)
            body = {"spec": {"pods": [{}, {}]}, "status": counts | {"observedGeneration": 2}}
            put(cluster, definition, "main-a", *writes, **body)

        write(600, 2, 2)
        return write

    def test_it_passes_once_every_node_has_rolled(self, ciwait, cluster, pool, pod_set):
        for moment, current, ready in ((4, 0, 2), (35, 2, 1), (45, 2, 2)):
            cluster.at(moment, pod_set, 0, current, ready)
        assert ciwait(target(pool)).finish(0).seconds == pytest.approx(45, abs=0.1)

    def test_a_change_that_rolls_nothing_passes(self, ciwait, pool, pod_set):
        assert ciwait(target(pool)).finish(0).seconds == pytest.approx(30, abs=1)

    def test_without_the_pod_set_it_says_what_it_does_not_know(self, ciwait, pool):
        assert "StrimziPodSet" in ciwait(target(pool)).finish(0).wait.notes[0]
