"""Whether the run's workloads have rolled out, for the checks that count only after that."""

from ciwait.engine.tracker import Tracker
from ciwait.model.kinds import JOB, POD, WORKLOADS, built_in
from ciwait.model.plan import NO_CLUSTER

_RUN_PODS = WORKLOADS | {(JOB.group, JOB.name), (POD.group, POD.name)}


class Rollouts:
    def __init__(self) -> None:
        self.done_at: float | None = 0
        # By namespace and `Kind/name`: what the user has said need not have all its pods.
        self.excused: set[tuple[str, str]] = set()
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
        has_ended_badly = tracker in self._under_way and not tracker.life.is_open
        is_newly_excused = self._excuse(tracker)
        has_changed = bool(self._under_way) != (self.done_at is None)
        if has_changed:
            self.done_at = None if self._under_way else now
        if has_changed or has_ended_badly or is_newly_excused:
            for asker in self._askers:
                asker.touch()

    def is_waiting_in_vain(self, tracker: Tracker) -> bool:
        """It waits for the rollouts, and all that is left of them has ended badly."""
        if tracker not in self._askers or not self._under_way:
            return False
        return not any(other.life.is_open for other in self._under_way)

    def _excuse(self, tracker: Tracker) -> bool:
        wait, resource = tracker.wait, tracker.wait.resource
        if not (wait.skip or wait.min_ready or not wait.blocking):
            return False
        key = (wait.namespace or tracker.cluster.namespace, f"{resource.kind}/{resource.name}")
        is_news = key not in self.excused
        self.excused.add(key)
        return is_news


def _is_rolling_out(tracker: Tracker) -> bool:
    wait = tracker.wait
    if not wait.blocking or wait.goal == "deleted" or tracker.latest.awaits_rollout:
        return False
    if wait.context == NO_CLUSTER:
        return False
    kind = built_in(wait.resource.kind, wait.resource.group)
    may_run_pods = kind is None or (kind.group, kind.name) in _RUN_PODS
    return may_run_pods and tracker.life.status not in ("passed", "skipped")
