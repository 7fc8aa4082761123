"""Ways to deploy the same app with real tools. Each writes its files, and gives its command.

The kubeconfig's namespace is never the app's: only the tool's own files or flags name that.
"""

import contextlib
import json
import subprocess
from pathlib import Path
from typing import NamedTuple

import yaml

from tests.e2e.stage import Stage
from tests.e2e.workloads import template
from tests.support import binaries
from tests.support.manifests import allow, config_map, resource
from tests.support.virtual.objects import merged

DASK = "dask-kubernetes==2026.*"


class Job(NamedTuple):
    folder: Path
    stage: Stage  # where the app goes
    kubeconfig: Path
    app: dict

    def write(self, name, content):
        (path := self.folder / name).parent.mkdir(parents=True, exist_ok=True)
        path.write_text(content if isinstance(content, str) else yaml.safe_dump(content))
        return path

    @property
    def placed(self):
        return merged(self.app, {"metadata": {"namespace": self.stage.namespace}})

    def chart(self, name, obj):
        self.write(f"{name}/Chart.yaml", {"apiVersion": "v2", "name": name, "version": "1.0.0"})
        return self.write(f"{name}/templates/all.yaml", obj).parents[1]


def bash(script):
    return ["bash", "-e", "-o", "pipefail", "-c", script]


def kubectl_file(job):
    return ["kubectl", "apply", "-f", job.write("app.yaml", job.placed)]


def kubectl_kustomize(job):
    job.write("app.yaml", job.app)
    job.write("kustomization.yaml", {"namespace": job.stage.namespace, "resources": ["app.yaml"]})
    return ["kubectl", "apply", "-k", job.folder]


def kubectl_pipe(job):
    return bash(f"cd /; cat {job.write('app.yaml', job.placed)} | kubectl apply -f - | tail -n 20")


def helm_4(job):
    install = ["helm", "upgrade", "--install", "shop", job.chart("shop", job.app)]
    return ["env", f"HELM_NAMESPACE={job.stage.namespace}", *install]


def helm_3(job):
    chart = job.chart("shop", job.app)
    return [binaries.find("helm3"), "upgrade", "-i", "shop", chart, "-n", job.stage.namespace]


def helmfile(job):
    """Its first release goes to the kubeconfig's namespace."""
    settings = {"name": "settings", "chart": str(job.chart("settings", config_map("settings")))}
    shop = {"name": "shop", "chart": str(job.chart("shop", job.app))}
    releases = [settings, shop | {"namespace": job.stage.namespace}]
    path = job.write("helmfile.yaml", {"releases": releases})
    return [binaries.find("helmfile"), "sync", "--file", path]


def logs_in_first(job):
    login = f"export KUBECONFIG={job.folder}/own; cp {job.stage.kubeconfig} $KUBECONFIG"
    return bash(f"{login}; kubectl apply -f {job.write('app.yaml', job.app)}; rm $KUBECONFIG")


def two_contexts(job):
    config = json.loads(job.kubeconfig.read_text())
    context = config["contexts"][0]["context"] | {"namespace": job.stage.namespace}
    config["contexts"].append({"name": "second", "context": context})
    job.kubeconfig.write_text(json.dumps(config))
    second = f"kubectl config use-context second; kubectl apply -f {job.write('a.yaml', job.app)}"
    return bash(f"kubectl create configmap first; {second}")


def confined_role(job):
    rules = [allow("*", "*", group) for group in ("", "apps")]
    token = job.stage.cluster.token_for(job.stage.namespace, rules)
    config = json.loads(job.kubeconfig.read_text())
    config["users"][0]["user"] = {"token": token}
    job.kubeconfig.write_text(json.dumps(config))
    return bash(f"kubectl apply -f {job.write('app.yaml', job.placed)}")


def _tofu(job, provider, settings, resources):
    tofu = binaries.find("tofu")
    source = {provider: {"source": f"registry.terraform.io/hashicorp/{provider}"}}
    config = {"terraform": {"required_providers": source}, "provider": {provider: settings}}
    job.write("main.tf.json", json.dumps(config | {"resource": resources}))
    init = f"{tofu} init -plugin-dir={tofu.parents[1] / 'plugins'} >/dev/null"
    return bash(f"cd {job.folder}; {init}; {tofu} apply -auto-approve -no-color")


def tofu_kubernetes(job):
    resources = {"kubernetes_manifest": {"app": {"manifest": job.placed}}}
    return _tofu(job, "kubernetes", {"config_path": str(job.kubeconfig)}, resources)


def tofu_helm(job):
    release = {"name": "shop", "chart": str(job.chart("shop", job.app)), "wait": False}
    resources = {"helm_release": {"shop": release | {"namespace": job.stage.namespace}}}
    return _tofu(job, "helm", {"kubernetes": {"config_path": str(job.kubeconfig)}}, resources)


def ansible(job):
    tools = binaries.python_with("ansible==12.*", "kubernetes")
    play = {"hosts": "localhost", "gather_facts": False}
    play["tasks"] = [{"kubernetes.core.k8s": {"definition": job.placed}}]
    return ["env", "LC_ALL=C.UTF-8", tools / "ansible-playbook", job.write("play.yaml", [play])]


def dask_operator(job):
    """Its scheduler is well, and its worker is the app."""
    selector = {"dask.org/cluster-name": "web", "dask.org/component": "scheduler"}
    service = {"selector": selector, "ports": [{"name": "tcp-comm", "port": 8786}]}
    worker = job.app["spec"]["template"]["spec"]
    del worker["containers"][0]["readinessProbe"]  # its schema takes only named ports
    spec = {
        "scheduler": {"spec": template("scheduler", probed=False)["spec"], "service": service},
        "worker": {"replicas": 1, "spec": worker},
    }
    cluster = resource("kubernetes.dask.org/v1", "DaskCluster", "web", spec=spec)
    return ["kubectl", "apply", "-n", job.stage.namespace, "-f", job.write("dask.yaml", cluster)]


@contextlib.contextmanager
def running_dask_operator(cluster):
    tools = binaries.python_with(DASK)
    (definitions,) = tools.parent.glob("lib/*/site-packages/dask_kubernetes/operator/**/crds")
    cluster.kubectl("apply", "--server-side", "-f", definitions)
    command = [
        tools / "kopf",
        "run",
        "-A",
        "--standalone",
        "-m",
        "dask_kubernetes.operator.controller",
    ]
    with subprocess.Popen(command, env={"KUBECONFIG": cluster.kubeconfig}) as operator:
        try:
            yield
        finally:
            cluster.kubectl("delete", "--timeout=60s", "-f", definitions, check=False)
            operator.kill()


RECORDED = (
    *(kubectl_file, kubectl_kustomize, kubectl_pipe, helm_4, helm_3, helmfile),
    *(logs_in_first, two_contexts, confined_role, dask_operator),
)
OWN_CLIENTS = (tofu_kubernetes, tofu_helm, ansible)
