"""What a diagnosis and its evidence read from a real API server."""

from tests.support.deploys import STRICT, V1, V2, blames, everything, name_of, started
from tests.support.manifests import config_map, container, deployment, resource, stateful_set


def test_a_stateful_sets_change_and_its_evidence(ciwait, site, pods, tmp_path):
    site.settled(stateful_set)
    pod = site.launch(stateful_set("web", image=V2))
    pods.event(pod, "Pulled", "image is present", type="Normal")
    run = started(ciwait, "sts/web", STRICT, f"--evidence={tmp_path}/evidence")
    pods.crash(pod, "FATAL: no licence")
    blames(run, 1, "crash-loop", "since revision 1", f"{V1} -> {V2}")
    folder = tmp_path / "evidence" / "01-StatefulSet-web"
    assert (folder / f"{name_of(pod)}.app.log").read_text() == "FATAL: no licence\n"
    assert "image is present" in (folder / "events.txt").read_text()


def test_a_secrets_keys_are_known_from_its_metadata(ciwait, site, pods):
    site.create(resource("v1", "Secret", "db", stringData={"db-url": "Zq9"}))
    env = [{"name": "DB", "valueFrom": {"secretKeyRef": {"name": "db", "key": "db_url"}}}]
    pod = site.launch(deployment("web", containers=[container(env=env)]))
    pods.hold(pod, "CreateContainerConfigError", "couldn't find key db_url in Secret shop/db")
    run = blames(ciwait("deploy/web", "--timeout=0"), 3, "missing-config", "nearest is db-url")
    assert "Zq9" not in everything(run)


def test_the_object_that_holds_a_namespace(ciwait, cluster):
    name = cluster.create_namespace()
    held = cluster.create(config_map("held", metadata={"finalizers": ["example.com/keep"]}), name)
    path = f"/api/v1/namespaces/{name}"
    cluster.delete(path)
    cluster.eventually(lambda: "resource instances" in str(cluster.get(path)["status"]))
    run = ciwait(f"ns/{name}", "--for=delete", "--timeout=0")
    blames(run, 3, "not-deleted", "ConfigMap/held has the finalizer example.com/keep")
    cluster.patch(held, {"metadata": {"finalizers": None}})
