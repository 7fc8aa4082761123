"""The recipe in docs/gitops.md for a Rollout with a manual step."""

import re
from pathlib import Path

import pytest

from tests.support.deploys import vendor_kind
from tests.support.manifests import custom, template

PAGE = Path(__file__).parents[4] / "docs" / "gitops.md"


@pytest.mark.parametrize(
    ("tag", "observed", "phase", "step", "code"),
    [
        ("new", "1", "Paused", 1, 0),
        ("new", "1", "Healthy", 3, 0),
        ("new", "1", "Progressing", 0, 3),
        ("new", "1", "Degraded", 0, 1),
        ("new", "0", "Healthy", 3, 3),
        ("old", "1", "Paused", 1, 3),
    ],
)
def test_it_passes_once_the_canary_is_parked(
    ciwait, cluster, tmp_path, tag, observed, phase, step, code
):
    rollouts = vendor_kind(cluster, "Rollout", "argoproj.io")
    spec = {"template": template({"app": "api"}, image=f"shop/api:{tag}")}
    status = {"observedGeneration": observed, "phase": phase, "currentStepIndex": step}
    cluster.put(custom(rollouts, "api", metadata={"generation": 1}, spec=spec, status=status))
    (recipe,) = re.findall(r"```yaml\n(.*?)```", PAGE.read_text(), re.S)
    (waits := tmp_path / "waits.yaml").write_text(recipe.replace("${GIT_SHA}", "new"))
    ciwait("-f", str(waits), "--timeout=10s").finish(code)
