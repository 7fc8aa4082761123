"""From a kind as it was typed to one that is served."""

import pytest

from ciwait.kube.discovery import status_schema_in
from ciwait.model.kinds import Catalog, Kind
from ciwait.model.plan import Resource, Wait
from ciwait.rules.wait.kind_names import candidates, unknown_kind

KINDS = (
    Kind("Certificate", "cert-manager.io", "v1", "certificates", aliases=("cert",)),
    Kind("Certificate", "knative.dev", "v1alpha1", "certificates"),
    Kind("Cert", "v1.example.com", "v2", "certs"),
)


def wait(resource=None, **keys):
    return Wait("w", resource or Resource("Pod"), **keys)


@pytest.mark.parametrize(
    ("resource", "group"),
    [
        (Resource("CERTIFICATES"), "cert-manager.io"),
        (Resource("certificate", "knative.dev"), "knative.dev"),
        (Resource("certificate", "knative"), "knative.dev"),
        (Resource("cert"), "v1.example.com"),
        (Resource("certs", "example.com", "v1"), "v1.example.com"),
        (Resource("certificate", "cert-manager.io", "v2"), None),
    ],
)
def test_a_kind_resolves_as_for_kubectl(resource, group):
    assert next((kind.group for kind in candidates(resource, KINDS)), None) == group


@pytest.mark.parametrize(
    ("resource", "state"),
    [
        (Resource("Widget", "example.com"), "ready"),
        (Resource("widget"), "absent"),
        (Resource("certifcate", "cert-manager.io"), "absent"),
        (Resource("Widget", "broken.example"), "waiting"),
    ],
)
def test_a_kind_that_may_be_a_typo_never_passes_for_deleted(resource, state):
    catalog = Catalog(KINDS, frozenset({"broken.example"}))
    assert unknown_kind(wait(resource, state="deleted"), catalog, was_served=False).state == state


@pytest.mark.parametrize(
    ("group", "state"), [(None, "waiting"), ("slow", "waiting"), ("example.com", "absent")]
)
def test_a_kind_is_not_absent_while_its_group_may_yet_answer(group, state):
    slow = frozenset({"slow.example"})
    catalog = Catalog(KINDS, slow, slow_groups=slow)
    assert unknown_kind(wait(Resource("widget", group)), catalog, was_served=False).state == state


@pytest.mark.parametrize(
    ("schema", "declares"),
    [
        ({"properties": {"status": {"properties": {"phase": {}}}}}, "named fields"),
        ({"properties": {"status": {"x-kubernetes-preserve-unknown-fields": True}}}, "anything"),
        ({"x-kubernetes-preserve-unknown-fields": True}, "anything"),
        ({"properties": {"status": {"type": "object"}}}, "nothing"),
        ({"x-kubernetes-group-version-kind": []}, None),
    ],
)
def test_the_schema_tells_what_a_status_can_hold(schema, declares):
    named = [{"group": "cert-manager.io", "version": "v1", "kind": "Certificate"}]
    document = {
        "components": {"schemas": {"a": {"x-kubernetes-group-version-kind": named} | schema}}
    }
    assert status_schema_in(document, KINDS[0]) == declares


@pytest.mark.parametrize(
    ("schema", "expected"),
    [
        ({"properties": {"status": {"type": "object"}}}, "nothing"),
        ({"properties": {"spec": {"type": "object"}}}, "nothing"),
        ({"properties": {"status": {"type": "object", "properties": {"a": {}}}}}, "named fields"),
        ({"properties": {"status": {"description": "may be null"}}}, "anything"),
        ({"type": "object"}, "anything"),
    ],
)
def test_a_status_schema_is_read_from_openapi_v2(schema, expected):
    named = [{"group": "example.com", "version": "v1", "kind": "Widget"}]
    document = {"definitions": {"a": schema | {"x-kubernetes-group-version-kind": named}}}
    assert status_schema_in(document, Kind("Widget", "example.com", "v1", "widgets")) == expected
