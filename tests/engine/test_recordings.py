"""What a real kubelet reported, replayed through whole runs."""

import pytest

from tests.support.virtual.recordings import CASES, replaying

END = 100

# recording: status, earliest and latest second, cause, and words that the diagnosis must hold
OUTCOMES = {
    "healthy": ("passed", 6, 7, None, ""),
    "statefulset-healthy": ("passed", 6, 7, None, ""),
    "job-retry-succeeds": ("passed", 13, 14, None, ""),
    "crash-once": ("passed", 6.5, 8.5, None, ""),
    "native-sidecar": ("passed", 11, 12.5, None, ""),
    "invalid-image-name": ("failed", 0, 1.5, "invalid-image-name", "${TAG}"),
    "job-fails-onfailure": ("failed", 3, 4, "job-failed", "exited 1"),
    "job-fails": ("failed", 13, 14, "job-failed", "exited 1"),
    "image-pull-not-found": ("failed", 12, 13, "image-not-found", "app:nope: not found"),
    "image-pull-unauthorized": ("failed", 11, 13, "image-unauthorized", "private/app:1"),
    "bad-command": ("failed", 0, 5, "command-not-found", "/no/such/binary"),
    # These logs say "cannot connect to database", which earns an attempt after 60 s.
    "crash-loop": ("failed", 85, 99, "crash-loop", "5 failures"),
    "init-failing": ("failed", 80, 99, "crash-loop", "init container init"),
    "native-sidecar-crashing": ("timed-out", END, END, "crash-loop", "sidecar proxy"),
    "oom-killed": ("failed", 12, 20, "oom-killed", "memory limit 32Mi"),
    "rolling-update-crash": ("failed", 60, 62, "progress-deadline", "2 old pods still ready"),
    "statefulset-crash": ("failed", 80, 99, "crash-loop", "web-0"),
    "readiness-failing": ("failed", 60, 62, "progress-deadline", "Readiness probe failed"),
    "missing-secret-env": ("failed", 60, 83, "missing-config", 'secret "db"'),
    "missing-configmap-volume": ("failed", 60, 83, "missing-config", 'configmap "settings"'),
    "quota-rejected": ("failed", 60, 83, "quota-exceeded", "exceeded quota: compute"),
    "image-pull-refused": ("timed-out", END, END, "registry-unreachable", "connection refused"),
    "unschedulable": ("failed", 60, 62, "unschedulable", "Insufficient cpu"),
    "liveness-failing": ("failed", 60, 61, "liveness-probe", "statuscode: 404"),
}


@pytest.fixture
def replay(ciwait):
    """Gives the wait's status, the recording's second at which the run ended, and the wait."""

    def run(case, *, joins_at=0.3, every=None, denied=(), annotations=None, **keys):
        cluster, target = replaying(case, annotations)
        for kind in denied:
            cluster.faults.deny(kind)
        cluster.sleep(joins_at)
        flags = [f"--{key.replace('_', '-')}={value}" for key, value in keys.items()]
        flags += ["--mode=poll", f"--poll-interval={every}s"] if every else []
        ciwait.cluster = cluster
        wait = ciwait(*target, f"--timeout={END - joins_at}s", *flags, within=END + 1).wait
        return wait.status, round(cluster.timeline.now, 1), wait  # a read takes milliseconds

    return run


def details(wait):
    return " ".join(" ".join((d.text, *d.quoted)) for d in wait.diagnoses[0].details)


def test_every_recording_has_an_outcome():
    assert sorted(OUTCOMES) == CASES


@pytest.mark.parametrize("case", OUTCOMES)
@pytest.mark.parametrize("every", [None, 1], ids=["watched", "polled"])
def test_a_recording_ends_rightly_and_in_time(replay, case, every):
    expected, earliest, latest, cause, words = OUTCOMES[case]
    status, at, wait = replay(case, every=every)
    assert status == expected
    assert earliest <= at <= latest + (every or 0)
    if cause:
        assert wait.diagnoses[0].cause == cause
        assert words in details(wait)


@pytest.mark.parametrize("case", OUTCOMES)
def test_joining_late_never_turns_a_verdict_round(replay, case):
    good = OUTCOMES[case][0] == "passed"
    for joins_at in (1.1, 2.5, 7, 16, 17.5, 31, 41, 47, 70):
        assert (replay(case, joins_at=joins_at)[0] == "passed") == good, joins_at


@pytest.mark.parametrize("case", OUTCOMES)
@pytest.mark.parametrize("denied", [("Event",), ("ReplicaSet",), ("Event", "ReplicaSet", "Pod")])
def test_a_narrow_role_never_turns_a_verdict_round(replay, case, denied):
    if case == "liveness-failing" and "Pod" in denied:
        assert replay(case, denied=denied)[0] == "passed"  # nothing tells, as the docs warn
    else:
        assert (replay(case, denied=denied)[0] == "passed") == (OUTCOMES[case][0] == "passed")


@pytest.mark.parametrize("case", ["image-pull-not-found", "missing-secret-env"])
def test_without_events_the_status_still_fails_a_fault_that_does_not_heal(replay, case):
    assert replay(case, denied=("Event",))[0] == "failed"


@pytest.mark.parametrize(
    "case", ["crash-loop", "init-failing", "native-sidecar-crashing", "rolling-update-crash"]
)
def test_without_its_log_a_crash_loop_fails_on_the_fourth_death(replay, case):
    status, at, wait = replay(case, denied=("logs",))
    assert (status, wait.diagnoses[0].cause) == ("failed", "crash-loop")
    assert 40 <= at <= 50
    assert "4 failures" in details(wait)


def test_a_restart_before_passing_is_reported(replay):
    [warning] = replay("crash-once")[2].warnings
    assert warning.partition(": ")[0] == "container app exited 1"


@pytest.mark.parametrize(
    ("case", "keys", "expected", "earliest", "latest"),
    [
        ("crash-loop", {"failures_allowed": 0}, "failed", 0, 2),
        ("crash-loop", {"failures_allowed": 2}, "failed", 15, 16),
        ("crash-loop", {"fail_mode": "ignore"}, "timed-out", END, END),
        ("invalid-image-name", {"fail_mode": "ignore"}, "timed-out", END, END),
        ("job-fails", {"fail_mode": "ignore"}, "failed", 13, 14),
        ("job-retry-succeeds", {"failures_allowed": 0}, "failed", 1, 2),
        ("job-retry-succeeds", {"failures_allowed": 1}, "passed", 13, 14),
        ("image-pull-not-found", {"grace": 30}, "failed", 42, 43),
        ("image-pull-refused", {"grace": 30}, "failed", 39, 40),
        ("missing-secret-env", {"grace": 20}, "failed", 25, 26),
        ("healthy", {"stable_for": 20}, "passed", 24, 25),
        ("oom-killed", {"stable_for": 0}, "passed", 0, 2),
        ("oom-killed", {"stable_for": 3}, "failed", 12, 20),
        ("rolling-update-crash", {"image": ":3"}, "timed-out", END, END),
        (
            "readiness-failing",
            {
                "annotations": {"werf.io/ignore-readiness-probe-fails-for-app": "5s"},
                "failures_allowed": 1,
            },
            "failed",
            20,
            22,
        ),
    ],
)
def test_a_key_moves_the_verdict(replay, case, keys, expected, earliest, latest):
    status, at, _ = replay(case, **keys)
    assert status == expected
    assert earliest <= at <= latest


def test_deaths_before_the_run_are_not_enough(replay):
    status, at, _ = replay("crash-loop", joins_at=50)
    assert status == "failed"
    assert at > 90  # its next attempt


def test_without_events_a_liveness_probe_gets_the_time_to_kill(replay):
    status, _, wait = replay("liveness-failing", denied=("Event",))
    assert status == "failed"
    assert "4 failures" in details(wait)


def test_a_run_as_long_as_the_liveness_probe_allows_holds_the_next_without_events(replay):
    status, _, wait = replay("liveness-failing", joins_at=17, denied=("Event",))
    assert status == "failed"
    assert "4 failures" in details(wait)
