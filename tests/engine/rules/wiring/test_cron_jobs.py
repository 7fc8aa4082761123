"""A CronJob against what its pods will need."""

from tests.support.manifests import config_map, container, template
from tests.support.wiring import cron_job, warnings_of

APP = container(
    env=[{"name": "KEY", "valueFrom": {"secretKeyRef": {"name": "keys", "key": "key"}}}],
    envFrom=[
        {"configMapRef": {"name": "present"}},
        {"secretRef": {"name": "extra", "optional": True}},
    ],
    volumeMounts=[{"name": "files", "mountPath": "/etc/app"}],
)
VOLUME = {"name": "files", "projected": {"sources": [{"configMap": {"name": "files"}}]}}
REPORT = cron_job(template({}, containers=[APP], volumes=[VOLUME], serviceAccountName="reporter"))


def missing(run):
    return {text.split()[3].rstrip(",") for text in warnings_of(run.finish(0))}


def test_each_missing_thing_gets_a_warning(release):
    run = release(config_map("present"), REPORT)
    assert missing(run) == {"Secret/keys", "ConfigMap/files", "ServiceAccount/reporter"}


def test_secrets_that_may_not_be_read_go_unmentioned(release, cluster):
    cluster.faults.deny("Secret")
    run = release(config_map("present"), REPORT)
    assert missing(run) == {"ConfigMap/files", "ServiceAccount/reporter"}
