"""The key `release`."""

import pytest

from ciwait.release.helm_record import Rendered
from ciwait.release.member_waits import read_templates
from tests.config.planning import plan_of, problems_of, wait_of


def test_each_release_is_a_wait_of_its_own():
    plan = plan_of("- release: db", "--release=shop", "--release=cache", "job/seed", "--revision=3")
    assert {wait.name: wait.revision for wait in plan.waits} == {
        "Job/seed": None,
        "Release/shop": "3",
        "Release/cache": "3",
        "Release/db": "3",
    }


@pytest.mark.parametrize(
    "given",
    [
        (None, "--release=shop", "--fail-on=log-line=panic"),
        ("{release: shop, fail-on: log-line=panic}",),
    ],
    ids=["flag", "key"],
)
def test_a_failing_log_line_is_handed_on_to_what_has_logs(given):
    templates = [
        Rendered("a.yaml", f"{{apiVersion: v1, kind: {kind}, metadata: {{name: a}}}}")
        for kind in ("Pod", "ConfigMap")
    ]
    waits = read_templates(templates, wait_of(*given), ()).waits
    assert [wait.fail_on_log_line for wait in waits] == [("panic",), ()]


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ("{release: Shop!}", "not a valid name"),
        ("{release: shop, resource: job/a}", "two different values for resource"),
        ("{release: shop, revision: 9fceb02}", "not a Helm revision"),
        ("{release: shop, namespace: '*'}", "one namespace"),
        ("{release: shop, state: deleted}", "helm uninstall --wait"),
        ("{release: shop, selectors: app=api}", "cannot apply"),
        ("{defaults: {release: shop}, waits: [job/a]}", "not both"),
    ],
)
def test_what_cannot_go_with_a_release_is_refused(text, said):
    assert said in str(problems_of(text))
