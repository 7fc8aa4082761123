"""The real Helm, against a real API server. tests/e2e/test_helm.py has it on real pods."""

import subprocess

import pytest

from tests.support import binaries
from tests.support.deploys import documents, everything, remarks, statuses
from tests.support.manifests import deployment, job, resource

PASSWORD = "correct-horse-battery"
HOOK = {"helm.sh/hook": "pre-upgrade", "helm.sh/hook-delete-policy": "hook-failed"}


@pytest.fixture
def chart(tmp_path):
    (templates := tmp_path / "shop/templates").mkdir(parents=True)
    (tmp_path / "shop/Chart.yaml").write_text("apiVersion: v2\nname: shop\nversion: 1.0.0\n")
    secret = resource("v1", "Secret", "db", stringData={"password": "{{ .Values.password }}"})
    migrate = job("migrate", play="fail", metadata={"annotations": HOOK})
    for obj in (deployment("web", play="settled"), secret, migrate):
        (templates / f"{obj['metadata']['name']}.yaml").write_text(documents(obj))
    return tmp_path / "shop"


@pytest.mark.parametrize(
    ("program", "rollback"), [("helm", "--rollback-on-failure"), ("helm3", "--atomic")]
)
def test_an_install_and_then_a_failed_hook(ciwait, cluster, namespace, chart, program, rollback):
    helm = [binaries.find(program), "upgrade", "--install", "shop", chart, "-n", namespace]
    helm += [f"--kubeconfig={cluster.write_kubeconfig()}", f"--set=password={PASSWORD}"]
    subprocess.run(helm, env={"HOME": chart.parent}, check=True, capture_output=True)
    installed = ciwait("--release=shop").finish(0)
    assert list(statuses(installed)) == ["Release/shop", "Secret/db", "Deployment/web"]
    assert installed.report["waits"][2]["file"] == "shop/templates/web.yaml"

    upgraded = ciwait(command=[*helm, rollback]).finish(1)
    assert statuses(upgraded).items() >= {"Job/migrate": "failed", "command": "failed"}.items()

    rolled_back = ciwait("--release=shop").finish(0)
    assert "revision 3 is a rollback to 1" in remarks(rolled_back, "warnings")
    insisted = ciwait("--release=shop", "--revision=2").finish(1)
    assert "in hook Job/migrate" in insisted.log
    assert PASSWORD not in "".join(map(everything, (installed, upgraded, rolled_back, insisted)))
