"""A test's handle on a running cluster."""

import base64
import contextlib
import json
import os
import re
import secrets
import subprocess
import time
from pathlib import Path

from tests.support import binaries
from tests.support.api import Api, Refused, eventually
from tests.support.servers.container_logs import append_log
from tests.support.servers.pki import Authority

RBAC = "rbac.authorization.k8s.io"


class NeedsThrowawayCluster(Exception):
    """The developer's own cluster cannot do this. Under pytest, the test is skipped."""


def unique(prefix):
    return f"{prefix}-{secrets.token_hex(4)}"


class Cluster(Api):
    """Everything is kept in `folder`, so that several processes can share one cluster.

    `kubeconfig` is an administrator's, with the context `test` and the bearer `token`.
    """

    # `Pods` and `Site` go through these, so that they also work on a virtual cluster.
    eventually, sleep, time = map(staticmethod, (eventually, time.sleep, time.time))
    append_log = append_log

    def __init__(self, folder):
        self.folder = Path(folder)
        settings = json.loads((self.folder / "cluster.json").read_text())
        self.token, self.throwaway = settings["token"], settings["throwaway"]
        self.ca_file = self.folder / "ca.crt"
        self.kubeconfig = self.folder / "kubeconfig"
        super().__init__(settings["server"], self.ca_file, settings["support_token"])

    @classmethod
    def describe(cls, folder, **settings):
        """Write the files that a handle is made from, beside `ca.crt`."""
        Path(folder, "cluster.json").write_text(json.dumps(settings))
        cluster = cls(folder)
        cluster.write_kubeconfig().rename(cluster.kubeconfig)
        return cluster

    def require_throwaway(self, what):
        if not self.throwaway:
            raise NeedsThrowawayCluster(f"needs {what}, which {binaries.OWN_CLUSTER} cannot give")

    @property
    def authority(self):
        """Signs the server's certificate, and client certificates that the server accepts."""
        self.require_throwaway("the cluster's CA key")
        return Authority(self.folder)

    def kubectl(self, *args, input=None, check=True, kubeconfig=None, env=None):
        """Run the real kubectl as the administrator. Returns the CompletedProcess, as text."""
        base = {"KUBECONFIG": str(kubeconfig or self.kubeconfig)}
        base["KUBECACHEDIR"] = str(self.folder / "kubectl-cache")
        done = subprocess.run(
            [binaries.find("kubectl"), *map(str, args)],
            input=input or "",
            env=os.environ | base | (env or {}),
            capture_output=True,
            text=True,
            timeout=120,
        )
        assert not check or done.returncode == 0, f"kubectl {args}: {done.stderr}"
        return done

    def apply(self, obj, namespace=None):
        self._require_node_for(obj)
        return super().apply(obj, namespace)

    def create(self, obj, namespace=None):
        self._require_node_for(obj)
        created = super().create(obj, namespace)
        if not self.throwaway and "namespace" not in created["metadata"]:
            with (self.folder / "created").open("a") as ledger:
                ledger.write(f"{self.path(created)}\n")
        return created

    def replace_status(self, pod, status):
        """Unlike a merge patch, this drops what is left out, and never hits a pod's namesake."""
        status = status | {"qosClass": pod["status"]["qosClass"]}
        patch = [
            {"op": "test", "path": "/metadata/uid", "value": pod["metadata"]["uid"]},
            {"op": "replace", "path": "/status", "value": status},
        ]
        path = f"{self.path(pod)}/status"
        return self.request("PATCH", path, patch, content_type="application/json-patch+json")

    def delete_created(self):
        """Delete the namespaces and other cluster-wide objects made on a developer's cluster."""
        ledger = self.folder / "created"
        for path in ledger.read_text().splitlines() if ledger.exists() else ():
            with contextlib.suppress(Refused):  # it may be gone, or going
                self.delete(path)

    def create_namespace(self, name=None):
        name = name or unique("test")
        self.create({"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": name}})
        try:  # Pods need it, and the controller that makes it may be late or absent.
            self._create_service_account(name, "default")
        except Refused as error:
            if error.status != 409:
                raise
        return name

    def install_crd(self, crd):
        """Create a CustomResourceDefinition, and wait until its kind is served and listed."""
        created, spec = self.create(crd), crd["spec"]
        api_version = f"{spec['group']}/{spec['versions'][0]['name']}"
        path = self.collection(api_version, spec["names"]["kind"])
        eventually(lambda: self.find(path), path)
        return created

    def write_kubeconfig(self, *, token=None, namespace=None, via=None):
        """A new kubeconfig. `via` is a relay to connect through."""
        endpoint = via or self
        ca = base64.b64encode(endpoint.ca_file.read_bytes()).decode()
        cluster = {"server": endpoint.server, "certificate-authority-data": ca}
        context = {"cluster": "test", "user": "test", "namespace": namespace or "default"}
        config = {
            "apiVersion": "v1",
            "kind": "Config",
            "current-context": "test",
            "clusters": [{"name": "test", "cluster": cluster}],
            "users": [{"name": "test", "user": {"token": token or self.token}}],
            "contexts": [{"name": "test", "context": context}],
        }
        path = self.folder / unique("kubeconfig")
        path.write_text(json.dumps(config))
        return path

    def token_for(self, namespace, rules=(), *, cluster_rules=(), name=None):
        """The token of a new service account with just these RBAC rules, once they apply."""
        name = name or unique("role")
        account = self._create_service_account(namespace, name)
        for kind, granted in (("Role", rules), ("ClusterRole", cluster_rules)):
            if granted:
                self._grant(kind, list(granted), namespace, name)
        request = {"spec": {"expirationSeconds": 3600}}
        return self.request("POST", f"{self.path(account)}/token", request)["status"]["token"]

    def kubeconfig_for(self, namespace, rules=(), *, cluster_rules=(), name=None, via=None):
        """A kubeconfig for `namespace` with just these rules: see `manifests.allow`."""
        token = self.token_for(namespace, rules, cluster_rules=cluster_rules, name=name)
        return self.write_kubeconfig(token=token, namespace=namespace, via=via)

    def audit(self, user=""):
        """Audit events (`verb`, `requestURI`, `userAgent`) of users whose name ends in `user`.

        Requests of the controllers and of this class are left out.
        """
        self.require_throwaway("the audit log")
        log = self.folder / "audit.jsonl"
        lines = log.read_text().split("\n")[:-1] if log.exists() else ()
        events = (json.loads(line) for line in lines if user in line)
        return [event for event in events if event["user"].get("username", "").endswith(user)]

    def _require_node_for(self, obj):
        """A developer's cluster leaves pods unbound: they have no logs, and stop at once."""
        if self.throwaway:
            return
        text = json.dumps(obj)
        prints = re.search(r'"stand-in/play": "(?!(ready|settled|succeed)?")', text)
        if (
            prints
            or re.search(r'"stand-in/linger": "(?!0")', text)
            or (obj["kind"] == "DaemonSet" and '"stand-in/' in text)
        ):
            self.require_throwaway("pods bound to the stand-in node")

    def _create_service_account(self, namespace, name):
        account = {"apiVersion": "v1", "kind": "ServiceAccount", "metadata": {"name": name}}
        return self.create(account, namespace)

    def _grant(self, kind, rules, namespace, name):
        common = {"apiVersion": f"{RBAC}/v1", "metadata": {"name": f"{namespace}-{name}"}}
        role = self.create({**common, "kind": kind, "rules": rules}, namespace)
        binding = {
            "kind": f"{kind}Binding",
            "roleRef": {"apiGroup": RBAC, "kind": kind, "name": role["metadata"]["name"]},
            "subjects": [{"kind": "ServiceAccount", "name": name, "namespace": namespace}],
        }
        self.create(common | binding, namespace)
        # The authorizer reads from a cache.
        rule = rules[0]
        attributes = {
            "namespace": namespace if kind == "Role" else "",
            "verb": rule["verbs"][0],
            "group": rule["apiGroups"][0],
            "resource": rule["resources"][0],
            "name": rule.get("resourceNames", [""])[0],
        }
        user = f"system:serviceaccount:{namespace}:{name}"
        review = {"spec": {"user": user, "resourceAttributes": attributes}}
        path = "/apis/authorization.k8s.io/v1/subjectaccessreviews"
        eventually(lambda: self.request("POST", path, review)["status"]["allowed"], kind)
