"""What a rule may know besides the object itself."""

from ciwait.model.immutable import immutable
from ciwait.model.objects import Obj


@immutable
class Known:
    """Times are the API server's, in Unix seconds, and None offline."""

    check_generation: bool = True
    run_started: float | None = None
    now: float | None = None
    first_seen: Obj | None = None  # this object as first read in the run
    names_revision: bool = False  # the wait has `revision`
    target: Obj | None = None  # the workload that `related` names, where it can be read
    target_readable: bool = False  # so no `target` means that there is none
    informational: frozenset[str] = frozenset()  # condition types that hold nothing
