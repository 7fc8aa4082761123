"""A Job and its attempts."""

from tests.support.statuses import failed_attempts, told


def test_a_failed_job_is_explained_by_its_last_attempt():
    watcher = failed_attempts(0, 30, 10, conditions=[{"type": "Failed", "status": "True"}])
    assert "logs try-30" in told(watcher)
