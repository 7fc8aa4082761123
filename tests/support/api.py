"""A small JSON client for the API server, independent of the code under test."""

import json
import time
from urllib.parse import urlencode

import urllib3

MERGE_PATCH = "application/merge-patch+json"
# Tests share a cluster, and `ciwait run` would take a stranger tool's changes for its command's.
MANAGER = "kubectl"
PATIENCE = 60  # generous, since only a broken test on a busy machine ever waits this long


class Refused(Exception):
    def __init__(self, method, path, response):
        super().__init__(f"{method} {path}: {response.status} {response.data[:600].decode()}")
        self.status = response.status


def eventually(probe, what="the condition", timeout=PATIENCE):
    """The first truthy result of `probe()`."""
    deadline = time.monotonic() + timeout
    while not (result := probe()):
        assert time.monotonic() < deadline, f"waited {timeout}s for {what}"
        time.sleep(0.05)
    return result


class Api:
    """Wherever a method takes a `target`, that is an object or its URL path."""

    def __init__(self, server, ca_file, token):
        self.server = server
        self._headers = {"Authorization": f"Bearer {token}", "User-Agent": MANAGER}
        self._pool = urllib3.PoolManager(ca_certs=str(ca_file), maxsize=32, timeout=PATIENCE)
        self._resources = {}

    def request(self, method, path, body=None, *, content_type="application/json", **query):
        """The parsed reply, or its text if it is not JSON."""
        response = self._send(method, path, query, body, content_type)
        is_json = "json" in response.headers.get("Content-Type", "")
        return response.json() if is_json else response.data.decode(errors="replace")

    def get(self, target, **query):
        return self.request("GET", self.path(target), **query)

    def find(self, target):
        """The object, or None."""
        try:
            return self.get(target)
        except Refused as error:
            if error.status != 404:
                raise
            return None

    def list(self, api_version, kind, namespace=None, **query):
        items = self.get(self.collection(api_version, kind, namespace), **query)["items"]
        return [{"apiVersion": api_version, "kind": kind, **item} for item in items]

    def create(self, obj, namespace=None):
        """Create an object, and give it the `status` that it carries."""
        namespace = obj["metadata"].get("namespace") or namespace
        path = self.collection(obj["apiVersion"], obj["kind"], namespace)
        created = self.request("POST", path, obj)
        if obj.get("status") and created.get("status") != obj["status"]:
            return self.patch_status(created, obj["status"])
        return created

    def apply(self, obj, namespace=None):
        """Create or update an object by server-side apply."""
        path, form = self.path(obj, namespace), "application/apply-patch+yaml"
        return self.request(
            "PATCH", path, obj, content_type=form, fieldManager=MANAGER, force="true"
        )

    def patch(self, target, changes):
        return self.request("PATCH", self.path(target), changes, content_type=MERGE_PATCH)

    def patch_status(self, target, status):
        return self.patch(f"{self.path(target)}/status", {"status": status})

    def delete(self, target, **options):
        options = {"propagationPolicy": "Background", **options}
        return self.request("DELETE", self.path(target), options)

    def watch(self, path, **query):
        """Yield a collection's events until the server ends the watch."""
        query |= {"watch": "true", "timeoutSeconds": PATIENCE // 2}
        response = self._send("GET", path, query, preload_content=False)
        try:
            rest = b""
            for chunk in response.stream():
                *lines, rest = (rest + chunk).split(b"\n")
                yield from map(json.loads, lines)
        finally:
            response.close()

    def path(self, target, namespace=None):
        if isinstance(target, str):
            return target
        metadata = target["metadata"]
        namespace = metadata.get("namespace") or namespace
        collection = self.collection(target["apiVersion"], target["kind"], namespace)
        return f"{collection}/{metadata['name']}"

    def collection(self, api_version, kind, namespace=None):
        root = "/api/v1" if api_version == "v1" else f"/apis/{api_version}"
        if (api_version, kind) not in self._resources:
            # A kind that was just defined takes a moment to be listed.
            found = eventually(lambda: self._discover(root, kind), f"{kind} in {api_version}")
            self._resources[api_version, kind] = found
        resource = self._resources[api_version, kind]
        scope = f"/namespaces/{namespace}" if namespace and resource["namespaced"] else ""
        return f"{root}{scope}/{resource['name']}"

    def _discover(self, root, kind):
        resources = (self.find(root) or {}).get("resources", ())
        return next((r for r in resources if r["kind"] == kind and "/" not in r["name"]), None)

    def _send(self, method, path, query, body=None, content_type="application/json", **options):
        response = self._pool.request(
            method,
            self.server + path + (f"?{urlencode(query)}" if query else ""),
            body=None if body is None else json.dumps(body),
            headers=self._headers | {"Content-Type": content_type},
            # Pooled connections die with a restarted server; a starting one answers 429.
            retries=urllib3.Retry(3, allowed_methods=None, raise_on_status=False),
            **options,
        )
        if response.status >= 400:
            raise Refused(method, path, response)
        return response
