"""Ends a wait: says how, has a bad end explained, and closes a pass that cannot turn back."""

from ciwait.engine.explaining.diagnoses import Explainer
from ciwait.engine.explaining.faults import FaultWarnings
from ciwait.engine.goals.goal import refusal
from ciwait.engine.judge import Judge
from ciwait.engine.other_waits import OtherWaits
from ciwait.engine.phase import Phase
from ciwait.engine.progress import ProgressLog
from ciwait.engine.tracker import Tracker
from ciwait.model.assessment import IT_EXISTS, Assessment, merge
from ciwait.model.causes import Cause
from ciwait.model.errors import rejects_credentials, status_of
from ciwait.model.records import Explained
from ciwait.rules.policy.deadlines import Ending


class WaitEnd:
    def __init__(
        self,
        judge: Judge,
        waits: OtherWaits,
        progress: ProgressLog,
        fault_logs: FaultWarnings,
        *,
        saves_evidence: bool,
    ) -> None:
        self.explaining: set[Tracker] = set()
        self._judge, self._waits, self._progress = judge, waits, progress
        self._fault_logs = fault_logs
        self._explainer = Explainer(fault_logs, saves_evidence=saves_evidence)
        self._passed_explicitly: set[Tracker] = set()

    def end(self, tracker: Tracker, ending: Ending, now: float) -> None:
        tracker.life.end(ending, now)
        self._passed_explicitly.discard(tracker)
        self._waits.update(tracker, now)
        self._fault_logs.gather(tracker, now)
        if tracker.life.phase is Phase.EXPLAINING:
            self._end_badly(tracker, ending, now)
        elif tracker.goal.is_quiet and ending.status == "passed":
            if tracker.outlook.message:
                tracker.cluster.say_once("note", tracker.outlook.message)
        elif ending.status == "passed" and self._waits.deploy.is_under_way:
            if (message := tracker.outlook.message) != IT_EXISTS:
                self._progress.say(tracker, "waiting", f"{message}; the command is still running")
        else:
            assessment = tracker.assessment
            message = "; ".join(
                (tracker.outlook.message, *(assessment.notes if assessment else ()))
            )
            self._progress.say(tracker, ending.status, message, self._waits.left)
            if assessment and tracker.life.phase is Phase.PASSED:
                self.close_if_for_good(tracker, assessment)

    def skip(self, tracker: Tracker, why: str, now: float) -> None:
        tracker.outlook.message = why
        self.end(tracker, Ending("skipped"), now)

    def give_up(self, tracker: Tracker, now: float) -> None:
        rejections = filter(None, (read.rejection for read in tracker.latest.subscriptions))
        error = next(rejections, tracker.cluster.contact.last_error)
        holdup = tracker.cluster.api.holdup()
        if error and rejects_credentials(error) and not holdup:
            tracker.outlook.message, cause = refusal(error, "").message, Cause.CREDENTIALS
        else:
            if not tracker.cluster.out_of_reach and status_of(error) != 404:
                error = None  # that trouble is over
            tracker.outlook.message = (
                f"the cluster is out of reach: {holdup or error or 'no answer'}"
            )
            cause = Cause.CLUSTER_UNREACHABLE
        self.end(tracker, Ending("error", cause=cause), now)

    def explain(self, tracker: Tracker, now: float) -> bool:
        """False while its diagnosis is still being gathered."""
        if not self._explainer.explain(tracker, self._judge.look(tracker, now)):
            return False
        tracker.life.close()
        self.explaining.remove(tracker)
        if self._waits.deploy.is_under_way and tracker.wait.blocking:
            self._progress.emit(Explained(now, tracker.wait.name, tracker.diagnoses[0]))
        return True

    def take_back(self, tracker: Tracker) -> None:
        """It is open again."""
        tracker.diagnoses, tracker.evidence = (), ()
        self.explaining.discard(tracker)
        self._passed_explicitly.discard(tracker)

    def close_if_for_good(self, tracker: Tracker, assessment: Assessment) -> None:
        if tracker.goal.only_adds_waits or self._waits.deploy.is_under_way:
            return
        if tracker.wait.goal == "deleted" or assessment.final:
            tracker.life.close()
            self._passed_explicitly.discard(tracker)
        elif tracker.wait.goal == "exists":
            self._passed_explicitly.add(tracker)

    def close_explicit_waits(self) -> None:
        """After a whole turn, when every wait on an object has seen the same change."""
        passed = self._passed_explicitly
        if not passed or any(tracker.loading for tracker in passed):
            return  # a pass that is being read again is about an older state of the object
        if any(t.assessment is None and t.wait.checks for t in self._waits.open):
            return
        for tracker in [t for t in passed if not self._waits.shares_an_unmet_object(t)]:
            tracker.life.close()
            passed.remove(tracker)

    def _end_badly(self, tracker: Tracker, ending: Ending, now: float) -> None:
        assessment, outlook = tracker.assessment, tracker.outlook
        if (
            ending.status in ("failed", "unfinished")
            and assessment
            and assessment.state != "failed"
            and assessment.faults
        ):
            outlook.message = merge(fault for _, fault in assessment.faults)[0][0].cause.label
        outlook.message, *outlook.output = outlook.message.splitlines() or [""]
        if tracker.wait.blocking:
            self._waits.fail(tracker, now)
        else:
            self._progress.warn(tracker, "not blocking, so the run goes on")
        self._progress.say(tracker, ending.status, outlook.message)
        self.explaining.add(tracker)
        self.explain(tracker, now)
