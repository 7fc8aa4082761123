"""Flux's kinds."""

from ciwait.model.assessment import Verdict, waiting
from ciwait.model.causes import Cause
from ciwait.model.objects import Obj
from ciwait.model.shapes import as_text, dig
from ciwait.rules.custom.general import judge_general, pause_signals
from ciwait.rules.custom.rule_builders import despite, static
from ciwait.rules.custom.signals import Known

# A request to force or reset a release counts only together with this one.
_REQUEST = "reconcile.fluxcd.io/requestedAt"
_HANDLED = "lastHandledReconcileAt"


def reconciled(obj: Obj, known: Known) -> Verdict:
    """A request changes no generation. The status repeats its token once it has been handled."""
    asked = obj.annotations.get(_REQUEST)
    unhandled = asked and obj.status and asked != as_text(obj.status.get(_HANDLED))
    if unhandled and known.check_generation and not pause_signals(obj):
        return waiting("Flux has not yet done the reconcile that was asked for", Cause.STALE_STATUS)
    return judge_general(obj, known)


def helm_release(obj: Obj, known: Known) -> Verdict:
    """Drift is work under way only where Flux has been told to correct it."""
    corrects = dig(obj.spec, "driftDetection", "mode") == "enabled"
    return (reconciled if corrects else despite("Drifted", rule=reconciled))(obj, known)


def image_policy(obj: Obj, known: Known) -> Verdict:
    """Older controllers never record a request."""
    return (reconciled if _HANDLED in obj.status else judge_general)(obj, known)


def helm_repository(obj: Obj, known: Known) -> Verdict:
    """Flux does not reconcile an OCI repository."""
    return (static if obj.spec.get("type") == "oci" else reconciled)(obj, known)


def notification(obj: Obj, known: Known) -> Verdict:
    """Alerts and providers lost their status in v1beta3."""
    has_status = as_text(obj.raw.get("apiVersion")).endswith(("/v1beta1", "/v1beta2"))
    return (judge_general if has_status else static)(obj, known)
