"""The key `release`."""

import pytest

from tests.config.planning import plan_of, problems_of


def test_each_release_is_a_wait_of_its_own():
    plan = plan_of("- release: db", "--release=shop", "--release=cache", "job/seed", "--revision=3")
    assert {wait.name: wait.revision for wait in plan.waits} == {
        "Job/seed": None,
        "Release/shop": "3",
        "Release/cache": "3",
        "Release/db": "3",
    }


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
