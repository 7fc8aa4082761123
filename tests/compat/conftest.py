import json

import pytest

from tests.support.runner import Runner


@pytest.fixture
def offline(tmp_path):
    """Runs ciwait with no kubeconfig."""
    runner = Runner(tmp_path, tmp_path / "no-kubeconfig")
    yield runner
    runner.close()


@pytest.fixture
def plan(offline):
    """The plan that `validate` prints for some arguments."""

    def validate(*arguments):
        variables = {"GIT_SHA": "9fceb02", "PR_NUMBER": "41"}
        run = offline("validate", "-o", "json", *arguments, env=variables)
        return json.loads(run.finish(0).stdout)

    return validate
