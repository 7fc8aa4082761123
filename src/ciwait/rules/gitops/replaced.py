"""A wanted revision that has been and gone. A deployer does not go back by itself."""

from ciwait.model.objects import Obj
from ciwait.model.plan import Wait
from ciwait.rules.custom.gitops_revisions import applied_revision, has_moved_on, was_applied
from ciwait.rules.scene import Scene


class _SeenApplied:
    """The deployer had the wanted revision earlier in the run."""


def why_replaced(deployer: Obj, wait: Wait, scene: Scene) -> str | None:
    wanted = wait.revision
    if not wanted or not (applied := applied_revision(deployer, wanted)):
        return None
    arrived, current = applied
    if arrived:
        scene.remember(_SeenApplied(), deployer.uid)
        return None
    seen = scene.recall(_SeenApplied, deployer.uid) is not None
    if not (seen or was_applied(deployer, wanted)) or not has_moved_on(deployer, wanted):
        return None
    when = "was replaced during the run" if seen else "was synced, and has since been replaced"
    return f"revision {wanted} {when}; it now has {current}"
