import pytest

from ciwait.rules.diagnosis.template_diff import differences


def template(container=None, **spec):
    return {"spec": {"containers": [{"name": "app", **(container or {})}], **spec}}


def from_key(key):
    return [{"name": "DB", "valueFrom": {"secretKeyRef": {"name": "db", "key": key}}}]


def probe(token):
    return {"httpGet": {"httpHeaders": [{"name": "X-Key", "value": token}]}}


@pytest.mark.parametrize(
    ("field", "old", "new", "text"),
    [
        ("args", ["--port", "80", "-v"], ["--port", "81", "-v"], "--port 80 -> --port 81"),
        ("args", ["--password", "a"], ["--password", "b"], "--password … changed"),
        (
            "args",
            ["--pass=a", "--verbose"],
            ["--pass=b", "--verbsoe"],
            "--pass=… --verbose -> --pass=… --verbsoe",
        ),
        ("args", [], ["--licence=X", "-pX", "-u", "admin:X"], "+ --licence=… -p… -u …"),
        (
            "args",
            ["--config=/etc/a.yml"],
            ["--config=/etc/b.yml"],
            "--config=/etc/a.yml -> --config=/etc/b.yml",
        ),
        (
            "livenessProbe",
            {"httpGet": {"path": "/h"}},
            {"httpGet": {"path": "/h?key=X"}},
            "httpGet.path /h -> /h?key=[redacted]",
        ),
        ("command", ["sh", "-c", "run all"], ["sh", "-c", "run all --fast"], "+ --fast"),
        ("env", from_key("url"), from_key("uri"), "DB secretKeyRef.key url -> uri"),
        ("env", from_key("url"), [{"name": "DB", "value": "x"}], "DB changed"),
        ("resources", {"limits": {"cpu": "1"}}, {"limits": {"cpu": "2"}}, "limits.cpu 1 -> 2"),
        ("volumeMounts", [{"name": "tmp", "mountPath": "/tmp"}], None, "- tmp at /tmp"),
        ("livenessProbe", None, {"periodSeconds": 2, "timeoutSeconds": 1}, "+ periodSeconds 2"),
        ("readinessProbe", probe("a"), probe("b"), "httpGet.httpHeaders.X-Key.value changed"),
        ("securityContext", {}, {"runAsNonRoot": True}, "+ runAsNonRoot true"),
    ],
)
def test_a_containers_field(field, old, new, text):
    assert list(differences(template({field: old}), template({field: new}))) == [(field, text)]


def test_the_pods_own_fields_and_its_containers():
    new = template(nodeSelector={"disk": "ssd"}, initContainers=[{"name": "seed", "image": "s:1"}])
    new["metadata"] = {"annotations": {"token": "Zq9"}, "labels": {"pod-template-hash": "1"}}
    assert dict(differences(template(), new)) == {
        "container": "+ seed (s:1)",
        "nodeSelector": "+ disk ssd",
        "annotations": "+ token",
    }
