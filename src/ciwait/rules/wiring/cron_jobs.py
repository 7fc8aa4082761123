"""A CronJob and what its pods will need, which nothing else checks until its first run."""

from collections.abc import Iterator

from ciwait.model.assessment import Finding
from ciwait.model.kinds import SERVICE_ACCOUNT
from ciwait.model.shapes import as_map, as_text, dig
from ciwait.rules.scene import Scene
from ciwait.rules.wiring.config_references import config_references
from ciwait.rules.wiring.flaws import Flaw, Oddity, is_known_missing


def to_config(finding: Finding, scene: Scene) -> Iterator[Flaw]:
    cron_job = finding.obj
    spec = as_map(dig(cron_job.spec, "jobTemplate", "spec", "template", "spec"))
    needed = [(each.kind, each.name) for each in config_references(spec) if not each.optional]
    if (account := as_text(spec.get("serviceAccountName"))) not in ("", "default"):
        needed.append((SERVICE_ACCOUNT, account))
    for kind, name in dict.fromkeys(needed):
        if is_known_missing(kind, cron_job.namespace, name, scene):
            yield Oddity(f"its pods need {kind.name}/{name}, which does not exist")
