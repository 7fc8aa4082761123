"""Real etcd, kube-apiserver and kube-controller-manager on loopback.

with ControlPlane() as plane, Node(plane.cluster):
    plane.cluster.kubectl("get", "nodes")
"""

import contextlib
import json
import random
import secrets
import shutil
import socket
import subprocess
import tempfile
from pathlib import Path

import urllib3

from tests.support import binaries
from tests.support.api import Refused, eventually
from tests.support.cluster import Cluster, NeedsThrowawayCluster
from tests.support.servers.pki import Authority

# Leads the servers' process group. Its input closes however this process ends, SIGKILL included.
JANITOR = 'trap "" TERM HUP; read _; kill -TERM 0; sleep 1; rm -rf "$0"; kill -KILL 0'
# The others cost CPU for nothing, or would evict the pods of a node that sends no heartbeat.
CONTROLLERS = (
    "deployment,replicaset,replicationcontroller,statefulset,daemonset,job,cronjob,"
    "ttl-after-finished,garbagecollector,namespace,resourcequota,disruption,endpoint,endpointslice,"
    "serviceaccount,persistentvolume-binder,pvc-protection,pv-protection,horizontalpodautoscaling"
)
AUDIT_POLICY = {
    "apiVersion": "audit.k8s.io/v1",
    "kind": "Policy",
    # A request is on file before it is answered.
    "omitStages": ["ResponseStarted", "ResponseComplete"],
    "rules": [{"level": "None", "users": ["support", "system:apiserver"]}, {"level": "Metadata"}],
}


def free_port():
    """A port below the ephemeral range, so that no outgoing connection takes it meanwhile."""
    while True:
        port = random.SystemRandom().randrange(10000, 32000)
        with socket.socket() as probe, contextlib.suppress(OSError):
            probe.bind(("127.0.0.1", port))
            return port


def _listens(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


class ControlPlane:
    """`tokens` maps extra bearer tokens to user names, which have no rights until granted."""

    def __init__(self, *, controllers=True, tokens=None, apiserver_flags=()):
        self._controllers = controllers
        self._tokens = tokens or {}
        self._extra_flags = apiserver_flags
        self._processes = {}

    def __enter__(self):
        if binaries.own_kubeconfig():
            raise NeedsThrowawayCluster(f"needs its own API server: unset {binaries.OWN_CLUSTER}")
        binaries.find("kube-apiserver")
        self.folder = Path(tempfile.mkdtemp(prefix="ciwait-cluster-"))
        self._janitor = subprocess.Popen(
            ["sh", "-c", JANITOR, self.folder],
            stdin=subprocess.PIPE,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            process_group=0,
        )
        try:
            self._write_credentials()
            self._start_etcd()
            self.start_apiserver()
            if self._controllers:
                self._start_controllers()
        except BaseException:
            self.__exit__()
            raise
        return self

    def __exit__(self, *_):
        for process in self._processes.values():
            process.kill()
            process.wait()
        shutil.rmtree(self.folder, ignore_errors=True)
        self._janitor.kill()
        self._janitor.communicate()

    def kill_apiserver(self):
        self._kill("kube-apiserver")

    def restart_controllers(self):
        """After each outage they back off for longer, until they miss all the time in between."""
        self._kill("kube-controller-manager")
        self._start_controllers()

    def start_apiserver(self):
        """Start it, on the same port and data each time, and wait until it is ready."""
        self._spawn(
            "kube-apiserver",
            f"--etcd-servers={self._etcd}",
            f"--secure-port={self._port}",
            "--bind-address=127.0.0.1",
            "--advertise-address=127.0.0.1",
            "--endpoint-reconciler-type=none",
            "--tls-cert-file=server.crt",
            "--tls-private-key-file=server.key",
            "--client-ca-file=ca.crt",
            "--token-auth-file=tokens.csv",
            "--authorization-mode=RBAC",
            "--service-account-issuer=https://kubernetes.default.svc",
            "--service-account-key-file=accounts.key",
            "--service-account-signing-key-file=accounts.key",
            "--service-cluster-ip-range=10.96.0.0/16",
            "--kubelet-preferred-address-types=InternalIP",
            "--disable-admission-plugins=TaintNodesByCondition",
            "--audit-policy-file=audit-policy.json",
            "--audit-log-path=audit.jsonl",
            "--audit-log-maxsize=10000",
            *self._extra_flags,
        )
        self._await(lambda: _listens(self._port) and self.cluster.get("/readyz"), "kube-apiserver")

    def _kill(self, program):
        process = self._processes.pop(program)
        process.kill()
        process.wait()

    def _write_credentials(self):
        authority = Authority(self.folder)
        authority.issue(self.folder / "server", "server", hosts=("localhost", "kubernetes"))
        authority.issue(self.folder / "accounts", "accounts")
        admin, support = secrets.token_hex(16), secrets.token_hex(16)
        rows = [f"{admin},admin,admin,system:masters", f"{support},support,support,system:masters"]
        rows += [f"{token},{user},{user}" for token, user in self._tokens.items()]
        (self.folder / "tokens.csv").write_text("\n".join(rows))
        (self.folder / "audit-policy.json").write_text(json.dumps(AUDIT_POLICY))
        self._port = free_port()
        self.cluster = Cluster.describe(
            self.folder,
            server=f"https://127.0.0.1:{self._port}",
            token=admin,
            support_token=support,
            throwaway=True,
        )
        self._controllers_kubeconfig = self.cluster.write_kubeconfig(token=support)

    def _start_etcd(self):
        port = free_port()
        self._etcd, peer = f"http://127.0.0.1:{port}", f"http://127.0.0.1:{free_port()}"
        self._spawn(
            "etcd",
            "--data-dir=etcd",
            f"--listen-client-urls={self._etcd}",
            f"--advertise-client-urls={self._etcd}",
            f"--listen-peer-urls={peer}",
            f"--initial-advertise-peer-urls={peer}",
            f"--initial-cluster=default={peer}",
            "--heartbeat-interval=50",
            "--election-timeout=250",
            "--unsafe-no-fsync",
        )
        self._await(lambda: _listens(port), "etcd")

    def _start_controllers(self):
        self._spawn(
            "kube-controller-manager",
            f"--kubeconfig={self._controllers_kubeconfig}",
            f"--controllers={CONTROLLERS}",
            "--leader-elect=false",
            "--secure-port=0",
            "--kube-api-qps=500",
            "--kube-api-burst=1000",
        )
        first_work = "/api/v1/namespaces/default/serviceaccounts/default"
        self._await(lambda: self.cluster.get(first_work), "kube-controller-manager")

    def _spawn(self, program, *flags):
        with (self.folder / f"{program}.log").open("ab") as log:
            self._processes[program] = subprocess.Popen(
                [binaries.find(program), *flags],
                cwd=self.folder,
                # etcd 3.4 refuses to start on Arm without the first. The second trades memory
                # for less garbage collection.
                env={"ETCD_UNSUPPORTED_ARCH": "arm64", "GOGC": "300"},
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                process_group=self._janitor.pid,
            )

    def _await(self, answers, program):
        def ready():
            if self._processes[program].poll() is not None:
                log = (self.folder / f"{program}.log").read_text()
                raise RuntimeError(f"{program} stopped:\n{log[-2000:]}")
            with contextlib.suppress(Refused, urllib3.exceptions.HTTPError):
                return answers()

        eventually(ready, f"{program} to start", timeout=180)
