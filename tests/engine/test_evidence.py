"""`--evidence`."""

import json
import re

import pytest

from tests.support.deploys import STRICT, documents
from tests.support.manifests import container, deployment, job, resource
from tests.support.virtual.scripts import crashes


@pytest.fixture
def folder(tmp_path):
    return tmp_path / "evidence"


def contents(folder):
    return {path.name: path.read_text() for path in folder.rglob("*") if path.is_file()}


def test_logs_events_and_objects_are_saved_without_secrets(ciwait, site, pods, folder):
    secret = resource("v1", "Secret", "db", stringData={"key": "Zq9-long-enough"})
    copied = {"annotations": {"example.com/original": '{"value": "Zq9env"}'}}
    app = container(env=[{"name": "MODE", "value": "Zq9env"}])
    web = deployment("web", containers=[app], metadata=copied)
    site.apply(secret)
    site.settled(name="fine")
    pod = site.launch(web)
    pods.event(pod, "Pulled", "image is present", type="Normal")
    log = [*map("line {}".format, range(3000)), "no Zq9-long-enough"]
    run = ciwait.start(
        "deploy/fine", "-f-", STRICT, f"--evidence={folder}", stdin=documents(secret, web)
    )
    run.keeps_waiting()
    pods.crash(pod, *log)
    run.finish(1)
    saved, name = contents(folder), pod["metadata"]["name"]
    assert saved[f"{name}.app.log"].splitlines() == [*log[:-1], "no [redacted]"]
    assert "image is present" in saved["events.txt"]
    assert (
        json.loads(saved[f"Pod-{name}.json"])["spec"]["containers"][0]["env"][0]["name"] == "MODE"
    )
    links = re.findall(r"\]\((.*)\)", saved["index.md"])
    assert [(folder / link).is_file() for link in links] == [True] * (len(saved) - 1)
    assert "Deployment-web.json" in saved
    assert not re.search("Zq9|fine", str(saved))


def test_a_failed_wait_on_a_secret_or_a_custom_resource_saves_no_values(ciwait, cluster, folder):
    cluster.put(resource("v1", "Secret", "db", data={"key": "Zq9"}))
    spec = {"values": {"db": {"url": "Zq9"}}, "extraEnv": ["A=Zq9"], "chart": "shop"}
    cluster.put(resource("example.com/v1", "Widget", "one", spec=spec))
    ciwait(
        "secret/db", "widget/one", "--for=jsonpath={.x}", "--timeout=1s", f"--evidence={folder}"
    ).finish(3)
    saved = contents(folder)
    assert {"Secret-db.json", "Widget-one.json"} <= saved.keys()
    assert '"chart": "shop"' in saved["Widget-one.json"]
    assert "Zq9" not in str(saved)


def test_a_huge_log_keeps_both_ends(ciwait, site, folder):
    site.apply(job("seed", play=crashes(log=["first", *["." * 100_000] * 25, "last"])))
    ciwait("job/seed", f"--evidence={folder}").finish(1)
    (log,) = (text for name, text in contents(folder).items() if name.endswith(".log"))
    assert re.fullmatch(r"first\n[.\n]+\[[\d,]+ characters cut]\n[.\n]+last\n", log)
    assert len(log) < 2_100_000


def test_logs_none_is_obeyed(ciwait, site, folder):
    site.apply(job("seed", play=crashes(log="private")))
    ciwait("job/seed", "--logs=none", f"--evidence={folder}").finish(1)
    assert [name for name in contents(folder) if name.endswith(".log")] == []


def test_slow_reads_and_a_bad_folder_do_not_touch_the_verdict(ciwait, site, cluster, folder):
    site.apply(job("seed", play=crashes()))
    cluster.faults.delay("logs", by=600)
    assert ciwait("job/seed", f"--evidence={folder}").finish(1).seconds < 6
    assert "could not be read in time" in contents(folder)["index.md"]
    run = ciwait("job/seed", f"--evidence={folder}/index.md").finish(1)
    assert "cannot write --evidence" in run.log
