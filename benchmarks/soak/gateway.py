"""A relay that can also be slow, checks tokens that expire, and answers in the app's place."""

import json
import secrets
import time

from tests.support.servers.relay import Fault, Relay, status_object

APP = "/app"  # a URL check asks here; the simulated node has no app for the proxy to reach
VERSION = "client.authentication.k8s.io/v1"


class Gateway(Relay):
    def __init__(self, cluster, folder):
        super().__init__(cluster)
        self.app = (503, "starting")  # its status and body
        self._token_file, self._credential_file = folder / "token", folder / "credential"
        self._delay, self._slow_until = 0, 0
        self.replace_token()

    def kubeconfig(self, namespace, login):
        """`login` is `exec` or `tokenFile`. Both give the newest token when they are asked."""
        path = self.cluster.write_kubeconfig(namespace=namespace, via=self)
        plugin = {"apiVersion": VERSION, "command": "cat", "args": [str(self._credential_file)]}
        config = json.loads(path.read_text())
        config["users"][0]["user"] = {login: plugin if login == "exec" else str(self._token_file)}
        path.write_text(json.dumps(config))
        return path

    def replace_token(self):
        """The one before is refused from now on. Open watches go on, as on a real server."""
        token = secrets.token_hex(16)
        credential = {"apiVersion": VERSION, "kind": "ExecCredential", "status": {"token": token}}
        with self._lock:
            self.token = token
            _replace(self._token_file, token)
            _replace(self._credential_file, json.dumps(credential))

    def slow_down(self, delay, seconds):
        self._delay, self._slow_until = delay, time.monotonic() + seconds

    def _admit(self, request):
        if fault := super()._admit(request):
            return fault
        sent = request.headers.get("Authorization")
        with self._lock:
            is_accepted = sent == (None if request.path == APP else f"Bearer {self.token}")
        if request.at < self._slow_until:
            time.sleep(self._delay)
        if not is_accepted:
            return _answer(401, json.dumps(status_object(401, "Unauthorized")), "application/json")
        if request.path == APP or "/proxy/" in request.path:
            return _answer(*self.app, "text/plain")
        request.headers["Authorization"] = f"Bearer {self.cluster.token}"
        return None


def _answer(status, body, content_type):
    return Fault(status, body.encode(), {"Content-Type": content_type}, bool, times=1, until=0)


def _replace(path, text):
    (draft := path.with_suffix(".new")).write_text(text)
    draft.replace(path)
