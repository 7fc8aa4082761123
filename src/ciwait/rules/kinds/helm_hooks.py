"""The annotation by which a Job or a pod is one of Helm's hooks."""

from ciwait.model.objects import Obj

_HOOK = "helm.sh/hook"


def is_helm_hook(obj: Obj) -> bool:
    return _HOOK in obj.annotations


def hook_stages(obj: Obj) -> list[str]:
    """Such as `pre-upgrade` or `test`."""
    return [stage.strip() for stage in obj.annotations.get(_HOOK, "").split(",") if stage]
