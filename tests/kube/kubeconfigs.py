"""Builds kubeconfigs, and checks the errors that they lead to."""

import base64
import json
import sys
import traceback
from contextlib import contextmanager

import pytest
import yaml

from ciwait.kube.auth.login import connect
from ciwait.model.errors import CredentialsError
from ciwait.model.plan import Connection

MARKER = "M4RK3R"
SECRET = f"{MARKER}-s3cr3t"
V1 = "client.authentication.k8s.io/v1"
NOWHERE = "https://api.cluster.invalid"  # for tests that send nothing, or only through a proxy


def data(path):
    return base64.b64encode(path.read_bytes()).decode()


def document(cluster, user, name="test", **context):
    return {
        "apiVersion": "v1",
        "kind": "Config",
        "current-context": name,
        "clusters": [{"name": name, "cluster": cluster}],
        "users": [{"name": name, "user": user}],
        "contexts": [{"name": name, "context": {"cluster": name, "user": name, **context}}],
    }


def save(path, content):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(content if isinstance(content, str) else yaml.safe_dump(content))
    return str(path)


def open_transport(cluster, user, environ=None, **flags):
    text = json.dumps(document(cluster, user))
    return connect(Connection(kubeconfig_text=text, **flags), None, environ or {})


def credential(version=V1, **status):
    return json.dumps({"apiVersion": version, "kind": "ExecCredential", "status": status})


def plugin(script, *arguments, **settings):
    """A user whose exec plugin is a shell script."""
    if sys.platform == "win32":
        pytest.skip("needs sh")
    spec = {"apiVersion": V1, "interactiveMode": "Never", "command": "/bin/sh"}
    return {"exec": spec | {"args": ["-c", script, "sh", *map(str, arguments)]} | settings}


@contextmanager
def refusal(words, kind=CredentialsError):
    """Expects an error that says `words`, with the marker nowhere in it or in its causes."""
    with pytest.raises(kind) as caught:
        yield caught
    assert words in str(caught.value)
    assert MARKER not in "".join(traceback.format_exception(caught.value, limit=0))
