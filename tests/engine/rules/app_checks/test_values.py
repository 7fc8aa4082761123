"""The values that `jsonpath` checks hand on."""

import json

from tests.support.deploys import everything
from tests.support.manifests import config_map, resource
from tests.support.virtual.apps import says


def test_a_load_balancers_address_reaches_the_report_and_the_output(ciwait, cluster, tmp_path):
    service = resource("v1", "Service", "web", spec={"type": "LoadBalancer"})
    cluster.put(service)
    cluster.at(5, cluster.put, service | {"status": {"loadBalancer": {"ingress": [{"ip": "::1"}]}}})
    output = tmp_path / "output"
    waits = [{"name": "lb", "resource": "svc/web", "jsonpath": "{.status..ip}"}]
    run = ciwait(waits=waits, env={"CIWAIT_ACTION": "runner", "GITHUB_OUTPUT": str(output)})
    assert run.finish(0).report["waits"][0]["values"] == ["::1"]
    assert 'values={"lb": ["::1"]}\n' in output.read_text()


def test_each_check_has_one_value(ciwait, cluster):
    for name in "ba":
        cluster.put(config_map(name, data={"name": name}))
    run = ciwait("configmaps", "--jsonpath={.data.name}", "--jsonpath={.data.no}", "--timeout=0")
    assert run.finish(3).report["waits"][0]["values"] == [["a", "b"], None]


def test_a_secret_gives_none(ciwait, cluster):
    cluster.put(resource("v1", "Secret", "db", data={"password": "c2VzYW1l"}))
    run = ciwait("secret/db", "--jsonpath={.data.password}").finish(0)
    assert run.report["waits"][0]["values"] == []
    assert "c2VzYW1l" not in everything(run)


def test_an_answers_values(ciwait, cluster):
    cluster.app = lambda get: says(body='{"build": 7, "load": NaN, "ok": false}')
    check = {"jsonpath": ["{.build}", "{.load}", "{.ok}=false"]}
    run = ciwait(waits=[{"resource": "http://shop.example.com", "http": check}]).finish(0)
    assert json.dumps(run.report["waits"][0]["values"]) == '[7, "NaN", false]'
