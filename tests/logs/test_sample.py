"""How the samples of many busy logs share the run's budget."""

from datetime import UTC, datetime

from ciwait.kube.watch.client import Client
from ciwait.logs.sample import sample_errors
from ciwait.model.questions import ErrorSample

DEPLOYED = 1_900_000_000


class BusyLogs(Client):
    """Every log is longer than any sample. One line in ten of a new pod's is an error."""

    def __init__(self):
        super().__init__(None, lambda: 0)
        self.sent = 0

    def body(self, path, query, accept):
        is_new = "/new-" in path
        stamp = datetime.fromtimestamp(DEPLOYED + (9 if is_new else -9), UTC).isoformat()
        lines = [f"{stamp} {'x' * 2000}\n"] * 9
        lines.insert(0, f"{stamp} {'ERROR no stock' if is_new else 'INFO sold'}\n")
        text = "".join(lines) * (int(query["tailLines"]) // 10 + 1)
        body = text.encode()[: int(query["limitBytes"])]
        self.sent += len(body)
        return body


def read(client, pod, before=None, **fields):
    split_at = 0 if pod.startswith("new") else DEPLOYED
    sample = ErrorSample("shop", pod, pod, "app", 0, DEPLOYED - 999, split_at, **fields)
    return sample_errors(sample, before, client)


def test_each_of_40_busy_workloads_has_its_old_and_new_logs_read():
    client = BusyLogs()
    old = [read(client, f"old-{n}") for n in range(80)]
    for _ in range(200):  # a long rollout
        read(client, "old-0", old[0], is_spare=True)
    new = [read(client, f"new-{n}") for n in range(120)]
    assert not any(tally.problem for tally in old + new)
    assert all(tally.later for tally in new)


def test_all_samples_together_stay_within_the_limit():
    client = BusyLogs()
    tallies = [read(client, f"{age}-{n}") for age in ("old", "new") for n in range(500)]
    assert client.sent <= 48 << 20
    assert tallies[-1].problem == "the release logs more than ciwait reads"
