"""ciwait, with its default settings, on every scenario."""

import re

import pytest

from tests.e2e.bad import BAD
from tests.e2e.good import GOOD
from tests.e2e.patience import CURED, INCURABLE
from tests.e2e.subtle import SUBTLE
from tests.e2e.unproven import BAD_ONCE_READY, GOOD_ONCE_PROVEN


def name(scenario):
    return scenario.name


@pytest.mark.parametrize("scenario", CURED + GOOD + GOOD_ONCE_PROVEN, ids=name)
def test_a_good_deploy_passes_once_it_works(played, scenario):
    run, worked = played[scenario.name].result()
    run.finish(0)
    assert worked, "passed too early"
    assert set(run.outcomes.values()) == {"passed"}
    for pattern in scenario.evidence:
        assert re.search(pattern, run.log), f"the log lacks {pattern!r}"
    for pattern in scenario.never:
        assert not re.search(pattern, run.log), f"the log has {pattern!r}"


@pytest.mark.parametrize("scenario", INCURABLE + BAD + SUBTLE + BAD_ONCE_READY, ids=name)
def test_a_bad_deploy_is_red_with_its_cause_in_every_report(played, scenario):
    run, _ = played[scenario.name].result()
    run.finish(3 if scenario.times_out else 1)
    (wait,), (case,) = run.report["waits"], run.cases.values()
    assert wait["cause"] == scenario.cause
    assert scenario.times_out or run.report["duration"] < 290, "sat out the default timeout"
    reports = {
        "the log's diagnosis": run.log[run.log.index("error[") :],
        "the JUnit failure": case.result[0].text,
        "the summary": run.summary.replace("\\", ""),
    }
    for where, text in reports.items():
        for pattern in (scenario.cause, *scenario.evidence):
            assert re.search(pattern, text), f"{where} lacks {pattern!r}"
