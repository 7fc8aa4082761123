"""Wired objects with parts swapped for nonsense: nothing raises."""

import copy
import random

import pytest

from ciwait.model.assessment import Finding, ready
from ciwait.model.plan import Resource, Wait
from ciwait.rules.scene import RunFacts, Scene
from ciwait.rules.wiring.check import with_wiring
from tests.rules.test_any_shape import ODD, slots
from tests.support import wiring
from tests.support.manifests import container, deployment, pod, template
from tests.support.world import World

APP = container(
    ports=[{"name": "http", "containerPort": 8080}],
    envFrom=[{"configMapRef": {"name": "app"}}],
    volumeMounts=[{"name": "files", "subPath": "a"}],
)
SPEC = {"containers": [APP], "volumes": [{"name": "files", "secret": {"secretName": "files"}}]}
RELEASE = [
    deployment("web", **SPEC),
    pod("web", **SPEC),
    wiring.service(ports=[{"port": 80, "targetPort": "htpp"}, {"port": 81}]),
    wiring.service("front", {"app": "wbe"}, type="LoadBalancer"),
    wiring.ingress(tls=[{"secretName": "tls"}], ingressClassName="nginx"),
    wiring.http_route(),
    wiring.autoscaler(),
    wiring.disruption_budget("none"),
    wiring.cron_job(template({"app": "report"}, **SPEC)),
]


@pytest.mark.parametrize("seed", range(3))
def test_no_damaged_spec_raises(seed):
    chance, states = random.Random(seed), set()
    for _ in range(20):
        objects = copy.deepcopy(RELEASE)
        places = [slot for obj in objects for slot in slots(obj["spec"])]
        for holder, key in chance.sample(places, 12):
            holder[key] = chance.choice([None, True, -1, "", "x", [], {}, *ODD[:4]])
        world = World(*objects)
        for obj in world.objects.values():
            finding = Finding(obj, Wait(obj.ref, Resource(obj.kind, name=obj.name)), ready(""))
            states.add(with_wiring(finding, Scene(world, 0, RunFacts())).verdict.state)
    assert states == {"ready", "waiting"}
