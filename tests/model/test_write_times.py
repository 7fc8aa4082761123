"""The two times that are kept of `managedFields`."""

from ciwait.model.parse import parse_object
from tests.rules.custom.objects import at


def written(*entries):
    fields = [{"manager": name, "time": at(time), "fieldsV1": owns} for name, time, owns in entries]
    raw = {"apiVersion": "example.com/v1", "kind": "Widget", "metadata": {"managedFields": fields}}
    return parse_object(raw, whole=False).written


def test_an_empty_status_sent_with_the_spec_is_no_report():
    creator = ("client", 20, {"f:spec": {".": {}}, "f:status": {}})
    assert written(creator) is None
    assert written(creator, ("operator", 10, {"f:status": {".": {}}})) == (20, 10)


def test_a_kind_may_keep_its_settings_outside_spec():
    assert written(("a", 20, {"f:size": {}}), ("b", 10, {"f:status": {".": {}}})) == (20, 10)
