"""Whether the run's workloads have rolled out, for the checks that count only after that."""

from ciwait.engine.tracker import Tracker
from ciwait.model.kinds import JOB, POD, WORKLOADS, built_in

_RUN_PODS = WORKLOADS | {(JOB.group, JOB.name), (POD.group, POD.name)}


class Rollouts:
    def __init__(self) -> None:
        self.done_at: float | None = 0
        self._under_way: set[Tracker] = set()
        self._askers: set[Tracker] = set()

    def update(self, tracker: Tracker, now: float) -> None:
        if tracker.latest.awaits_rollout:
            self._askers.add(tracker)
        else:
            self._askers.discard(tracker)
        if _is_rolling_out(tracker):
            self._under_way.add(tracker)
        else:
            self._under_way.discard(tracker)
        if bool(self._under_way) != (self.done_at is None):
            self.done_at = None if self._under_way else now
            for asker in self._askers:
                asker.touch()


def _is_rolling_out(tracker: Tracker) -> bool:
    wait = tracker.wait
    if not wait.blocking or wait.goal == "deleted" or tracker.latest.awaits_rollout:
        return False
    kind = built_in(wait.resource.kind, wait.resource.group)
    may_run_pods = kind is None or (kind.group, kind.name) in _RUN_PODS
    return may_run_pods and tracker.life.status not in ("passed", "skipped")
