"""A disruption budget against the pods of its namespace."""

from tests.support.manifests import deployment
from tests.support.wiring import disruption_budget, warnings_of

SEEN = {"observedGeneration": 1, "expectedPods": 0}


def test_one_that_selects_nothing_gets_a_warning(release):
    run = release(deployment("web", play="settled"), disruption_budget("wbe", status=SEEN))
    (warning,) = warnings_of(run.finish(0))
    assert warning.startswith("protects no pod: it selects app=wbe")


def test_a_workload_scaled_to_zero_is_no_finding(release, site):
    site.apply(deployment("web", 0))
    assert warnings_of(release(disruption_budget("web", status=SEEN)).finish(0)) == []
