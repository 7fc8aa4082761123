"""`logs: follow`: the output of a wait's containers, as it comes."""

from ciwait.engine.explaining.faults import why_unread
from ciwait.engine.progress import ProgressLog
from ciwait.engine.tracker import Tracker
from ciwait.kube.watch.updates import Printed, Refused, Update
from ciwait.logs.follow import LINES_A_SECOND, Follower
from ciwait.model.errors import status_of
from ciwait.model.plan import Logs
from ciwait.model.pods import Container, Pod
from ciwait.model.questions import LogRequest
from ciwait.model.records import LogLines
from ciwait.model.text import counted

MOST_STREAMS = 20

_ContainerKey = tuple[str, str]  # the pod's uid, and the container's name


class _Followed:
    def __init__(
        self, owner: "FollowedLogs", key: _ContainerKey, tracker: Tracker, request: LogRequest
    ) -> None:
        self.key, self.tracker, self.request = key, tracker, request
        self.ended = False
        self.follower = Follower(request, tracker.server_time(0))
        self._owner = owner
        self.reading = tracker.cluster.start(self.follower, self)

    def receive(self, update: Update) -> None:
        self._owner.on_update(self, update)


class FollowedLogs:
    def __init__(self, progress: ProgressLog) -> None:
        self._progress = progress
        self._streams: dict[_ContainerKey, _Followed] = {}
        self._done: set[_ContainerKey] = set()
        self._unfollowed: dict[Tracker, set[_ContainerKey]] = {}

    @property
    def catching_up(self) -> bool:
        """A container has ended, and the end of its output is still on its way."""
        return any(stream.ended for stream in self._streams.values())

    def follow(self, tracker: Tracker) -> None:
        wanted = {
            (pod.uid, container.spec.name): (pod, container, finding.wait.logs)
            for finding in (tracker.assessment.findings if tracker.assessment else ())
            if finding.wait.logs.mode == "follow"
            for pod in sorted(finding.pods, key=_creation)[: finding.wait.logs.replicas]
            for container in pod.containers
            if (container.state != "waiting" or container.exit)
            and finding.wait.logs.shows(container.spec.name)
        }
        for key, stream in self._streams.items():
            if stream.tracker is tracker and key not in wanted:
                stream.follower.finished = True
        for key, (pod, container, options) in wanted.items():
            if key not in self._streams and key not in self._done:
                self._open(tracker, pod, container.spec.name, options)
            if current := self._streams.get(key):
                current.follower.restarts = container.restarts
                current.follower.running = container.state == "running"
                current.follower.finished = current.ended = _has_ended(pod, container)

    def on_update(self, stream: _Followed, update: Update) -> None:
        if isinstance(update, Printed):
            self._print(stream, update.lines)
        elif stream.key in self._streams:
            if isinstance(update, Refused):
                why = why_unread(update.error, stream.tracker, stream.request.namespace)
                if status_of(update.error) != 403:  # the whole run has had that warning
                    self._warn_of_unread(stream, why)
            self._close(stream)
            for other in self._unfollowed:
                other.touch()

    def close(self) -> None:
        for stream in list(self._streams.values()):
            if stream.ended and not stream.follower.failure:
                self._warn_of_unread(stream, "the run ended first")
            self._close(stream)
        for tracker, keys in self._unfollowed.items():
            if keys:
                unshown = f"the logs of {counted(len(keys), 'container')} were not followed"
                self._progress.warn(tracker, f"{unshown}: at most {MOST_STREAMS} are at a time")

    def _open(self, tracker: Tracker, pod: Pod, container: str, options: Logs) -> None:
        key = (pod.uid, container)
        unfollowed = self._unfollowed.setdefault(tracker, set())
        if len(self._streams) >= MOST_STREAMS:
            unfollowed.add(key)
            self._progress.say_once(tracker, "note", f"following only {MOST_STREAMS} containers")
            return
        unfollowed.discard(key)
        regex, skip = options.regex_for(container) or "", options.skip_regex_for(container) or ""
        request = LogRequest(pod.namespace, pod.name, container, regex=regex, skip_regex=skip)
        self._streams[key] = _Followed(self, key, tracker, request)
        tracker.cluster.log_readers.add(self._streams[key].reading)

    def _print(self, stream: _Followed, lines: tuple[str, ...]) -> None:
        at, name = stream.tracker.cluster.clock.now(), stream.tracker.wait.name
        self._progress.emit(LogLines(at, name, stream.request.pod, stream.request.container, lines))

    def _warn_of_unread(self, stream: _Followed, why: str) -> None:
        lacking = f"some log lines could not be read: {why}"
        self._progress.warn(stream.tracker, lacking, "unread log lines")

    def _close(self, stream: _Followed) -> None:
        del self._streams[stream.key]
        self._done.add(stream.key)
        stream.reading.stop()
        stream.tracker.cluster.log_readers.discard(stream.reading)
        if failure := stream.follower.failure:
            self._warn_of_unread(stream, str(failure))
        if rest := stream.follower.throttle.rest():
            self._print(stream, rest)
        if dropped := stream.follower.throttle.dropped:
            label = f"{stream.request.pod}/{stream.request.container}"
            flood = f"dropped at least {counted(dropped, 'log line')} of {label}"
            self._progress.warn(stream.tracker, f"{flood}, over {LINES_A_SECOND} a second")


def _creation(pod: Pod) -> tuple[float, str]:
    return pod.created or 0, pod.name


def _has_ended(pod: Pod, container: Container) -> bool:
    succeeded = container.state == "terminated" and container.exit and container.exit.code == 0
    runs_once = container.spec.role == "init" or pod.restart_policy != "Always"
    return pod.finished or bool(succeeded and runs_once)
