"""`make demo`: gate a good release and two bad ones, and check each verdict."""

import contextlib
import os
import shutil
import subprocess
import sys
from pathlib import Path

import yaml

from tests.support import binaries, manifests
from tests.support.cluster import unique
from tests.support.own_cluster import own_cluster
from tests.support.servers.control_plane import ControlPlane
from tests.support.servers.node import Node

REPORTS = Path("reports")
SPEED = 3
SERVES = "echo listening on 8080; echo ok > /tmp/healthz; exec httpd -f -p 8080 -h /tmp"
LAST_WORDS = "FATAL: cannot connect to database"
CRASHES = f"echo starting; echo '{LAST_WORDS}' >&2; exit 1"
BOTH_SIDES = "selects app=wbe; Deployment/web has app=web"
SIMULATED = f"""\
Starting a throwaway cluster: real etcd, kube-apiserver and kube-controller-manager.
Its node is simulated: it runs no containers, and replays the statuses, events and logs
that a real kubelet gave for the same pods, {SPEED} times as fast."""


def release(script, recording, simulated, selects="web"):
    """A migration, a Deployment that runs `script`, and its Service."""

    def pods(script, play, probe):
        image = os.environ.get("DEMO_IMAGE", "busybox:1.37")
        app = manifests.container(image=image, probe=probe, command=["sh", "-c", script])
        real = {"schedulerName": "default-scheduler", "terminationGracePeriodSeconds": 1}
        return {"containers": [app]} | ({"play": play, "speed": SPEED} if simulated else real)

    service = {"selector": {"app": selects}, "ports": [{"port": 8080}]}
    return [
        manifests.job("migrate", **pods("echo done", "succeed", probe=False)),
        manifests.deployment("web", 2, **pods(script, recording, probe=True)),
        manifests.resource("v1", "Service", "web", spec=service),
    ]


def gate(cluster, namespace, name, objects):
    """Apply a release and run ciwait on it. Returns the exit code and the JUnit report."""
    folder = REPORTS / name
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir(parents=True)
    manifest, junit = folder / "release.yaml", folder / "junit.xml"
    manifest.write_text(yaml.safe_dump_all(objects, sort_keys=False))
    what = ["-n", namespace, "-f", str(manifest)]
    reports = ["--junit", str(junit), "--summary", str(folder / "summary.md")]
    # A replay is too quick for the default patience, which takes the clock into account.
    options = ["--failures-allowed=3"] if cluster.throwaway else []
    print(f"\n=== The {name} release\n\n$ kubectl apply", *what)
    print(cluster.kubectl("apply", *what).stdout)
    print("$ ciwait", *what, *options, *reports, flush=True)
    # The failure is expected, so it must not annotate a CI job that runs the demo.
    environ = {k: v for k, v in os.environ.items() if not k.startswith(("GITHUB_", "GITLAB_"))}
    environ["KUBECONFIG"] = str(cluster.kubeconfig)
    environ.pop("KUBE_CONTEXT", None)
    command = [sys.executable, "-m", "ciwait", *what, *options, *reports]
    code = subprocess.call(command, env=environ)
    print(f"\nciwait exited with {code}.")
    return code, junit.read_text(encoding="utf-8") if junit.exists() else ""


def main():
    with contextlib.ExitStack() as stack:
        if kubeconfig := binaries.own_kubeconfig():
            print(f"Running real pods on the cluster in {kubeconfig} (DEMO_IMAGE names a busybox).")
            cluster = stack.enter_context(own_cluster(kubeconfig))
            namespace = cluster.create_namespace(unique("ciwait-demo"))
        else:
            binaries.find("kube-apiserver")
            print(SIMULATED, flush=True)
            cluster = stack.enter_context(ControlPlane()).cluster
            stack.enter_context(Node(cluster))
            namespace = cluster.create_namespace("shop")
        simulated = cluster.throwaway
        good, _ = gate(cluster, namespace, "good", release(SERVES, "healthy", simulated))
        objects = release(SERVES, "healthy", simulated, selects="wbe")
        miswired, typo_junit = gate(cluster, namespace, "miswired", objects)
        objects = release(CRASHES, "rolling-update-crash", simulated)
        broken, junit = gate(cluster, namespace, "broken", objects)
    print(f"\nCleaned up. The JUnit reports and job summaries are in {REPORTS.resolve()}:")
    for name in ("good", "miswired", "broken"):
        print(f"  {name}/junit.xml  {name}/summary.md")
    if (good, miswired, broken) != (0, 1, 1):
        sys.exit("Unexpected: the good release must pass, and the other two fail.")
    if BOTH_SIDES not in typo_junit or LAST_WORDS not in junit:
        sys.exit("Unexpected: the reports must show the selector's typo and the crash's log line.")
    print("As expected: the good release passed; the selector's typo and the crash were caught.")


if __name__ == "__main__":
    try:
        main()
    except binaries.Unavailable as error:
        sys.exit(str(error))
    except KeyboardInterrupt:
        sys.exit(130)
