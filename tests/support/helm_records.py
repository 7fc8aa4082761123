"""Helm's records, for the virtual cluster. tests/cluster/test_helm.py has the real Helm's."""

import base64
import gzip
import json

import yaml

from tests.support.manifests import resource

SECRET_VALUE = "only-the-record-knows-this"


def hook(obj, phase, event="pre-upgrade"):
    name = obj["metadata"]["name"]
    return {
        "kind": obj["kind"],
        "name": name,
        "path": f"shop/templates/{name}.yaml",
        "events": [event],
        "manifest": yaml.safe_dump(obj),
        "last_run": {"phase": phase},
    }


def record(number, status, *objects, hooks=(), description=SECRET_VALUE, manifest=None):
    sources = (
        f"---\n# Source: shop/templates/{obj['metadata']['name']}.yaml\n{yaml.safe_dump(obj)}"
        for obj in objects
    )
    release = {
        "version": number,
        "info": {"status": status, "description": description, "notes": SECRET_VALUE},
        "config": {"password": SECRET_VALUE},
        "manifest": manifest or "".join(sources),
        "hooks": list(hooks),
    }
    return stored(number, gzip.compress(json.dumps(release).encode()))


def stored(number, packed):
    labels = {"owner": "helm", "name": "shop", "version": str(number)}
    data = {"release": base64.b64encode(base64.b64encode(packed)).decode()}
    return resource("v1", "Secret", f"sh.helm.release.v1.shop.v{number}", labels=labels, data=data)
