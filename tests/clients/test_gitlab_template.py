"""The GitLab template under `gitlab-ci-local`, with a shell in place of the image."""

import sys
from pathlib import Path

from junitparser import JUnitXml

from tests.clients.tools import GITLAB_CI_LOCAL, ROOT, search_path
from tests.support import binaries

PIPELINE = """
include: [{local: template.yml}]
good:
  extends: .ciwait
  variables: {KUBE_CONTEXT: test, CIWAIT_RESOURCES: namespace/default}
bad:
  extends: .ciwait
  variables: {CIWAIT_FILE: waits.yaml, CIWAIT_TIMEOUT: 1s}
deploy:
  extends: .ciwait-run
  stage: build
  variables:
    CIWAIT_TIMEOUT: 1s
    CIWAIT_RUN: |
      sleep 2
      kubectl create configmap "shipped" --from-literal='a=b c'
since:
  extends: .ciwait
  variables: {CIWAIT_SINCE: $CI_PIPELINE_CREATED_AT}
"""


def test_a_job_passes_or_fails_with_its_waits_and_keeps_its_report(run_client, cluster, tmp_path):
    files = {".gitlab-ci.yml": PIPELINE, "waits.yaml": "# Gate\n- resource: job/absent\n"}
    files["template.yml"] = (ROOT / "gitlab/ciwait.yml").read_text()
    command = [GITLAB_CI_LOCAL, "--force-shell-executor", "--shell-isolation"]
    command.append(f"--variable=KUBECONFIG={cluster.kubeconfig}")

    programs = Path(sys.executable).parent, binaries.find("kubectl").parent
    code, log = run_client(files, command, {"PATH": search_path(*programs)})
    assert code == 1
    assert "PASS  good" in log
    assert "FAIL  bad" in log
    for job in ("deploy", "since"):
        summary = tmp_path / f"shop/.gitlab-ci-local/artifacts/{job}/ciwait-summary.md"
        assert "ConfigMap/shipped (created)" in summary.read_text()
    assert "PASS  deploy" in log
    report = tmp_path / "shop/.gitlab-ci-local/artifacts/bad/ciwait-junit.xml"
    ((case,),) = JUnitXml.fromfile(str(report))
    assert (case.name, case.is_passed) == ("Job/absent", False)
    assert 'file="waits.yaml" line="2"' in report.read_text()
