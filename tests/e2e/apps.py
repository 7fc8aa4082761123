"""Real programs under steady traffic, and `ciwait run` in front of their upgrades."""

import contextlib
import os
import time
from pathlib import Path

from tests.e2e.stage import Stage
from tests.e2e.workloads import probe, workload
from tests.support import binaries
from tests.support.deploys import documents
from tests.support.manifests import resource
from tests.support.runner import Runner

PYTHON = os.environ.get("E2E_PYTHON_IMAGE") or "python:3.12-alpine"
NGINX = os.environ.get("E2E_NGINX_IMAGE") or "nginx:1.27-alpine"
REDIS = os.environ.get("E2E_REDIS_IMAGE") or "redis:7-alpine"
PROGRAMS = Path(__file__).with_name("programs")
PORTS = [{"containerPort": 8080}]
PASSWORD = {"name": "PASSWORD", "valueFrom": {"secretKeyRef": {"name": "db", "key": "password"}}}
_PATIENCE = 330


def api(version=1, name="web", *, env=None, kind="Deployment", **options):
    """`env` is for programs/api.py."""
    variables = [{"name": key, "value": str(value)} for key, value in (env or {}).items()]
    variables += [PASSWORD] if "DATABASE" in (env or {}) else []
    command = ["python", "-c", (PROGRAMS / "api.py").read_text(encoding="utf-8")]
    options = {"image": PYTHON, "command": command, "env": variables, "ports": PORTS} | options
    return workload(kind, name, version=str(version), **options)


def nginx(version=1, name="web", upstream=None, **options):
    serves = f"proxy_pass http://{upstream}" if upstream else "root /usr/share/nginx/html"
    health = "location = /healthz { return 200; }"
    site = f"server {{ listen 8080; {health} location / {{ {serves}; }} }}"
    script = f"echo '{site}' > /etc/nginx/conf.d/default.conf; exec nginx -g 'daemon off;'"
    options |= {"image": NGINX, "ports": PORTS}
    return workload("Deployment", name, script, version=str(version), **options)


def redis(version=1):
    script = 'exec redis-server --protected-mode no --requirepass "$PASSWORD"'
    tcp = {"tcpSocket": {"port": 6379}, "periodSeconds": 2}
    options = {"image": REDIS, "env": [PASSWORD], "readinessProbe": tcp}
    return workload("StatefulSet", "db", script, version=str(version), **options)


def service(name="web", target=8080, app=None, port=80, **spec):
    spec |= {"selector": {"app": app or name}, "ports": [{"port": port, "targetPort": target}]}
    return resource("v1", "Service", name, spec=spec)


def database(version=1, password="first-s3cret-word"):
    secret = resource("v1", "Secret", "db", stringData={"password": password})
    return [secret, redis(version), service("db", 6379, port=6379)]


def customer():
    command = ["python", "-c", (PROGRAMS / "customer.py").read_text(encoding="utf-8"), "http://web"]
    pod = workload("Deployment", "customer", image=PYTHON, command=command, probed=False)
    return resource("v1", "Pod", "customer", spec=pod["spec"]["template"]["spec"])


def slow_liveness():
    return probe(periodSeconds=3, failureThreshold=3)


class Shop:
    def __init__(self, stage, ciwait, folder):
        self.stage, self._ciwait, self._file = stage, ciwait, folder / "release.yaml"

    def kubectl(self, *arguments):
        self.stage.cluster.kubectl(*arguments, kubeconfig=self.stage.kubeconfig).check_returncode()

    def apply_command(self, objects):
        self._file.write_text(documents(*objects), encoding="utf-8")
        return "apply", "-f", self._file

    def open_with(self, objects, seconds=15):
        self.kubectl(*self.apply_command([*objects, customer()]))
        self.stage.wait_until(_is_rolled_out)
        time.sleep(seconds)

    def gate(self, *arguments):
        command = [binaries.find("kubectl"), *arguments]
        run = self._ciwait(command=command, process=True, within=_PATIENCE)
        (run.folder / "log.txt").write_text(run.log, encoding="utf-8")
        return run


def _is_rolled_out(stage):
    kinds = {"Deployment": "readyReplicas", "StatefulSet": "readyReplicas"}
    return all(
        obj.get("status", {}).get(ready, 0) == obj["spec"]["replicas"]
        for kind, ready in kinds.items()
        for obj in stage.list("apps/v1", kind)
    )


@contextlib.contextmanager
def shop(cluster, folder):
    folder.mkdir(parents=True)
    with Stage(cluster) as stage, contextlib.closing(Runner(folder, stage.kubeconfig)) as ciwait:
        yield Shop(stage, ciwait, folder)
