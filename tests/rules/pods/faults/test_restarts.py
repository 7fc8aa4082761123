"""Containers that exit."""

import pytest

from tests.support.statuses import (
    container,
    ended,
    event,
    job,
    pod,
    running,
    told,
    warned,
    watch,
)

PROBE = {"periodSeconds": 10}
CREATING = {"waiting": {"reason": "ContainerCreating"}}


@pytest.mark.parametrize(("since", "cause"), [(290, "crash-loop"), (200, "readiness-probe")])
def test_a_timeout_between_two_deaths_blames_the_crash(since, cause):
    last = ended(1, since - 22, since - 10)
    again = container(running(since), restarts=2, last=last, readinessProbe=PROBE)
    watcher = watch(pod(again), event("Unhealthy", "Readiness probe failed: 503", 299))
    assert f"[{cause}]" in told(watcher)


def test_a_failing_post_start_hook_is_blamed_with_its_output():
    def killed(reason, message=""):
        state = {"waiting": {"reason": reason, "message": message}}
        return pod(container(state, last=ended(0), lifecycle={"postStart": {"exec": {}}}))

    output = 'Exec lifecycle hook ([x]) failed - error: exited with 3: no registry, message: "x"'
    watcher = watch(killed("PostStartHookError", output))
    assert warned(watcher, 1) == ["post-start-hook"]
    watcher.world.put(killed("CrashLoopBackOff"), event("FailedPostStartHook", "failed"))
    assert "[post-start-hook]" in told(watcher)
    assert "exited with 3: no registry" in told(watcher)


@pytest.mark.parametrize(
    ("state", "spec", "said", "unsaid"),
    [
        (ended(9, message="licence expired"), {}, "licence expired", "SIG"),
        (
            ended(9, message="a log"),
            {"terminationMessagePolicy": "FallbackToLogsOnError"},
            "code 9",
            "a log",
        ),
        (ended(139), {}, "139 (SIGSEGV)", "staying up"),
        (ended(0), {}, "exited 0 instead of staying up", "SIG"),
        (ended(128, reason="StartError", message="error mounting /x"), {}, "mounting", "command"),
    ],
)
def test_an_exit_is_put_into_words(state, spec, said, unsaid):
    text = told(watch(pod(container(state, **spec))))
    assert said in text
    assert unsaid not in text


@pytest.mark.parametrize(("phase", "status"), [("Pending", "failed"), ("Running", "waiting")])
def test_a_sidecar_that_keeps_a_job_from_starting_fails_it(phase, status):
    proxy = container(ended(1, 44, 45), "proxy", restarts=3, restartPolicy="Always")
    app = container(CREATING if phase == "Pending" else running())
    watcher = job(app, init=[proxy], phase=phase)
    backs_off = event("BackOff", "Back-off restarting failed container proxy", 2)
    backs_off["involvedObject"]["fieldPath"] = "spec.initContainers{proxy}"
    watcher.world.put(backs_off)
    assert watcher.at(45) == status
