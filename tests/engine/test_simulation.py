"""Seeded releases, gates and faults together. `python -m benchmarks.simulation` runs more."""

import pytest

from tests.support.simulation.trial import Trial


@pytest.mark.parametrize("seed", range(1, 51))
def test_the_verdict_is_right_and_on_time_with_all_reports(seed, tmp_path):
    trial = Trial(seed, tmp_path)
    try:
        trial.carry_out()
    finally:
        print(trial)
