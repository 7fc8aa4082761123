"""However many feeds there are, their threads are few."""

import queue
import threading

from ciwait.kube.watch.threads import Threads

PATIENCE = 30


def test_jobs_past_the_limits_take_turns():
    threads, answers, release = Threads(2, 3), queue.SimpleQueue(), threading.Event()

    def job():
        answers.put(stays := threads.stay())
        if stays:
            release.wait(PATIENCE)

    for _ in range(50):
        threads.submit(job)
    stayed = [answers.get(timeout=PATIENCE) for _ in range(50)]
    release.set()
    assert stayed.count(True) == 3


def test_a_job_waits_for_a_worker_and_the_one_that_works_knows():
    threads, steps, queued = Threads(1, 0), queue.SimpleQueue(), threading.Event()

    def first():
        queued.wait(PATIENCE)
        steps.put(("first", threads.keeps_others_waiting))

    threads.submit(first)
    threads.submit(lambda: steps.put(("second", threads.keeps_others_waiting)))
    queued.set()
    assert [steps.get(timeout=PATIENCE) for _ in range(2)] == [("first", True), ("second", False)]


def test_a_job_is_kept_until_the_system_has_a_thread(monkeypatch):
    start, refusals, done = threading.Thread.start, [RuntimeError()], threading.Event()

    def start_unless_refused(thread):
        if refusals:
            raise refusals.pop()
        start(thread)

    monkeypatch.setattr(threading.Thread, "start", start_unless_refused)
    Threads(1, 0).submit(done.set)
    assert done.wait(PATIENCE)


def test_polls_slow_down_as_they_grow_in_number():
    threads = Threads(1, 0)
    assert threads.pause(1) == 1
    for _ in range(500):
        threads.submit(lambda: None, 3600)
    assert threads.pause(1) == 10


def test_a_queued_job_is_tried_again_when_the_one_before_it_leaves_no_thread(monkeypatch):
    threads, may_end, done = Threads(most_working=1), threading.Event(), threading.Event()
    threads.submit(may_end.wait)
    threads.submit(done.set)
    start, refusals = threading.Thread.start, [RuntimeError("can't start new thread")]

    def start_unless_refused(thread):
        if refusals:
            raise refusals.pop()
        start(thread)

    monkeypatch.setattr(threading.Thread, "start", start_unless_refused)
    may_end.set()
    assert done.wait(30)
