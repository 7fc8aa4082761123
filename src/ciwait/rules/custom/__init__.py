"""Readiness of custom resources: a rule per family, and a general one for the rest."""

from ciwait.model.assessment import Verdict
from ciwait.model.objects import Obj
from ciwait.model.shapes import as_map, as_text
from ciwait.rules.custom import addons, argo, flagger, openshift, strimzi
from ciwait.rules.custom.families import rule_for
from ciwait.rules.custom.general import judge_general
from ciwait.rules.custom.gitops_revisions import applied_revision
from ciwait.rules.custom.operators import unfinished_kopf_handler
from ciwait.rules.custom.rule_builders import IfReported, Rule
from ciwait.rules.custom.signals import Known

__all__ = [
    "Known",
    "applied_revision",
    "judge_family",
    "judge_general",
    "related",
    "settles_at",
]

_REFERENCES: dict[Rule | None, str] = {
    flagger.judge_canary: "targetRef",
    argo.judge_rollout: "workloadRef",
}


def judge_family(obj: Obj, known: Known) -> Verdict | None:
    rule = rule_for(obj.group, obj.kind)
    return rule(obj, known) if rule else unfinished_kopf_handler(obj)


def related(obj: Obj) -> tuple[str, str] | None:
    """The kind and name of the workload, in the same namespace, that `Known.target` should be."""
    rule = rule_for(obj.group, obj.kind)
    if rule is addons.helm_chart and (job := as_text(obj.status.get("jobName"))):
        return "Job", job
    if rule is strimzi.node_pool and (pod_set := strimzi.pod_set_name(obj)):
        return "StrimziPodSet.core.strimzi.io", pod_set
    if rule is openshift.subscription and (csv := as_text(obj.status.get("installedCSV"))):
        return "ClusterServiceVersion.operators.coreos.com", csv
    key = _REFERENCES.get(rule)
    reference = as_map(obj.spec.get(key)) if key else {}
    name = as_text(reference.get("name"))
    return ("Deployment", name) if name and reference.get("kind") == "Deployment" else None


def settles_at(obj: Obj, known: Known) -> float | None:
    """The server time, still to come, at which the verdict changes though the object does not."""
    rule = rule_for(obj.group, obj.kind)
    if isinstance(rule, IfReported):
        return rule.settles_at(obj, known)
    if rule is strimzi.node_pool:
        return strimzi.settles_at(obj, known)
    return flagger.settles_at(obj, known) if rule is flagger.judge_canary else None
