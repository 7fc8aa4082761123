"""What changed since the last ready revision."""

import pytest

from tests.support.deploys import STRICT, V1, V2, blames, everything, owned_by
from tests.support.manifests import (
    config_map,
    container,
    daemon_set,
    deployment,
    resource,
    stateful_set,
)
from tests.support.pods import timestamp
from tests.support.virtual.scripts import crashes

RECREATE = {"strategy": {"type": "Recreate"}}


def app(image=V1, **env):
    return [container(image=image, env=[{"name": k, "value": v} for k, v in env.items()])]


def changed(run):
    details = run.finish(1).wait.diagnoses[0].details
    return [line for d in details if d.label == "changed" for line in (d.text, *d.quoted)]


def test_a_silent_crash_shows_the_new_image_and_the_renamed_variable(ciwait, site):
    site.settled(containers=app(DATABASE_URL="Zq9a", MODE="Zq9b"))
    site.apply(
        deployment("web", containers=app(V2, DATABASE_ULR="Zq9a", MODE="Zq9c"), play=crashes())
    )
    run = ciwait("deploy/web", STRICT)
    blames(run, 1, "crash-loop", f"{V1} -> {V2}", "- DATABASE_URL, + DATABASE_ULR, MODE changed")
    assert changed(run)[0] == "since revision 1, which was ready"
    assert "Zq9" not in everything(run)


def test_a_first_install_has_only_its_image(ciwait, site):
    site.apply(deployment("web", play=crashes()))
    assert changed(blames(ciwait("deploy/web", STRICT), 1, "crash-loop", V1)) == []


@pytest.mark.parametrize(
    ("spec", "since"),
    [({}, "1, which was ready"), (RECREATE, "2, which has no ready pod now")],
)
def test_a_revision_is_called_ready_only_on_evidence(ciwait, site, cluster, spec, since):
    site.settled(spec=spec)
    for image in (V2, "registry.example/app:3"):
        cluster.sleep(5)
        site.apply(deployment("web", image=image, spec=spec, play=crashes()))
    assert changed(ciwait("deploy/web", STRICT))[0] == f"since revision {since}"


def test_last_weeks_rollout_is_not_blamed(ciwait, site, cluster, pods):
    site.settled()
    site.settled(image=V2)
    cluster.sleep(4000)
    run = ciwait.start("deploy/web", STRICT, "--stable-for=20s")
    run.keeps_waiting()
    pods.crash(site.running(V2)[0])
    assert changed(run) == []


@pytest.mark.parametrize("build", [stateful_set, daemon_set])
def test_controller_revisions_are_compared(ciwait, site, cluster, build):
    cluster.nodes, count = 2, (2,) if build is stateful_set else ()
    old = site.apply(build("web", *count, play="settled"))
    labels = site.running()[0]["metadata"]["labels"]
    new = site.apply(build("web", *count, image=V2, play=crashes()))
    for number, each in enumerate((old, new), 1):
        fields = {"revision": number, "data": {"spec": {"template": each["spec"]["template"]}}}
        fields |= {"labels": labels if each is old else {"app": "web"}, **owned_by(each)}
        cluster.put(resource("apps/v1", "ControllerRevision", f"web-{number}", **fields))
    lines = changed(ciwait(f"{new['kind']}/web", STRICT))
    assert lines[0] == "since revision 1, which was ready"
    assert lines[1].endswith(f"{V1} -> {V2}")


@pytest.mark.parametrize("denied", [False, True])
def test_config_that_was_written_since_is_named(ciwait, site, cluster, denied):
    def write(name):
        writer = {"time": timestamp(cluster.time()), "fieldsV1": {"f:data": {}}}
        cluster.put(config_map(name, metadata={"managedFields": [writer]}))
        cluster.put(resource("v1", "Secret", name, metadata={"managedFields": [writer]}))

    refs = [{key: {"name": n}} for key in ("configMapRef", "secretRef") for n in ("same", "edited")]
    write("same")
    site.settled(containers=[container(envFrom=refs)])
    cluster.sleep(10)
    write("edited")
    site.apply(deployment("web", containers=[container(image=V2, envFrom=refs)], play=crashes()))
    if denied:
        cluster.faults.deny("Secret")
    run = ciwait("deploy/web", STRICT)
    written = [line.split()[:2] for line in changed(run) if "was written" in line]
    assert written == [["ConfigMap", "edited"], ["Secret", "edited"]][: 1 if denied else 2]
    assert "Role" not in everything(run)


def test_a_revision_that_works_is_not_blamed_for_another_wait(ciwait, site):
    site.settled()
    site.settled(image=V2)
    run = ciwait("deploy/web", "--image=registry.example/app:3", "--timeout=2s").finish(3)
    assert "changed" not in [detail.label for detail in run.wait.diagnoses[0].details]


def test_after_a_rollback_the_undone_revision_is_the_one_compared(ciwait, site):
    site.settled()
    site.apply(deployment("web", image=V2, play=crashes()))
    run = ciwait.start("deploy/web")
    run.keeps_waiting(5)
    site.settled()
    assert changed(run)[1].endswith(f"{V1} -> {V2}")
