import pytest

from ciwait.rules.custom import Known, judge_general
from tests.rules.custom.objects import at, condition, having, make, outcome

THREE = {"replicas": 3}


def judge(status, spec=None, kind="Widget", **known):
    return judge_general(make(kind, status, spec), Known(**known))


def dated(text, seconds):
    return condition(text, lastTransitionTime=at(seconds))


@pytest.mark.parametrize(
    "status",
    [
        having("Ready"),
        having("ready=true"),
        having({"type": "Ready", "status": True}),
        having("Available", "Progressing=False", "Degraded=False"),
        having("Available", "Progressing=True:NewReplicaSetAvailable"),
        having("Ready", "BackupReady=False", "Active=False", "Upgradeable=False", "Warning"),
        having("acme.ResourceSynced", "acme.Terminal=False"),
        having("ProvisioningSucceeded", "NoErrors"),
        having("Accepted"),
        having("Running=True:Successful", "Successful", "Failure=False"),
        having("Degraded=False", "Reconciling=False", observedGeneration=2),
        having("Failed", "Starting", "Failed", "Ready"),
        having(dated("Ready", 9), dated("Error", 1), dated("Error", 5)),
        having(dated("Creating", 1), dated("Ready", 2)),
        having(condition("Ready", observedGeneration=2), condition("Init", observedGeneration=1)),
        {"conditions": [{"type": "Pending"}, {"type": "Deployed"}]},
        {"conditions": {"Ready": {"status": "True"}, "Degraded": False}},
        {"phase": "Running"},
        {"state": "HEALTHY"},
        {"status": "up-to-date"},
        {"overallStatus": "Succeeded", "lastError": "a timeout last week"},
        {"compliant": "Compliant"},
        {"health": {"status": "green"}},
        {"ready": True, "error": ""},
        {"ready": "3/3"},
        having("Ready", lastScan={"state": "Failed"}),
        {"desiredNumberScheduled": 4, "numberReady": 4, "updatedNumberScheduled": 4},
        {"zones": {"a": {"members": 3, "readyMembers": 3}}},
        {"ancestors": [having("Accepted")]},
        having("Ready", history=[{"status": "failed"}], atProvider={"state": "Suspended"}),
        having("Ready", available=3, total=256),
        having("Ready", "FaultTolerant=True:FaultTolerant"),
        having("Ready", "ErrorReportingEnabled", "DegradedModeAllowed", "TimeoutConfigured"),
        having("Ready", "OverlappingRanges", "SelfHealing", "PauseOnIdle=False", "RetryBudget"),
        having("Ready", phase="FaultTolerant"),
        having("Ready", phase="RunningNormally"),
        {"phase": "ReadyToUse"},
        {"phase": "SyncedToCluster"},
        {"state": "Cluster in healthy state"},
        {"status": "Running with 3 members"},
    ],
    ids=str,
)
def test_passes_what_says_that_it_works(status):
    assert outcome(judge(status)) == "ready"


@pytest.mark.parametrize(
    ("status", "says"),
    [
        (having("Ready=False:Failed"), "Ready=False: Failed"),
        (having("Ready=Unknown"), "Ready=Unknown"),
        (having({"type": "Ready", "status": ""}), "Ready=Unknown"),
        (having("NotReady"), "NotReady=True"),
        (having("Available=Degraded"), "Available=Degraded"),
        (having("Ready", "Synced=False"), "Synced=False"),
        (having("Ready", "LastReconcileSucceeded=False"), "LastReconcileSucceeded=False"),
        (having("Ready", "StorageDegraded"), "StorageDegraded=True"),
        (having("Ready", "RollingOut"), "RollingOut=True"),
        (having("Available", "Progressing=True:Running"), "Progressing=True"),
        (having("Available", "Progressing=False:ProgressDeadlineExceeded"), "Deadline"),
        (having(dated("Upgrading", 1), dated("Ready", 2)), "Upgrading=True"),
        (having("DatabaseReady", "CacheReady=False"), "CacheReady=False"),
        (having("CacheReady=False", phase="Running"), "CacheReady=False"),
        (having("Synced=True:ReconcileSuccess"), "no Ready condition"),
        (having(condition("Running=True:Running", message="Running reconciliation")), "Running"),
        (having("Ready", "Failed", "Ready", "Failed"), "Failed=True"),
        (having("Initialized", "Frobnicated"), "Initialized=True; Frobnicated=True"),
        (having("Degraded=False"), "Degraded=False"),
        (having("Ready", phase="Updating"), "phase is Updating"),
        (having("Ready", components=[{"name": "db", "state": "Error"}]), "components[db]"),
        (having("Frobnicated", shards=[{"phase": "Ready"}]), "nothing in its status"),
        ({"phase": "Failed", "message": "no quota"}, "phase is Failed: no quota"),
        ({"phase": "WaitingForReady"}, "WaitingForReady"),
        ({"phase": "UpgradeRunning"}, "UpgradeRunning"),
        ({"phase": "ReadyToStartWorkers"}, "ReadyToStartWorkers"),
        ({"phase": "RunningTests"}, "RunningTests"),
        ({"phase": "CompletedStepOne"}, "CompletedStepOne"),
        (having("ReadyForApproval"), "ReadyForApproval"),
        (having("FaultTolerant", phase="Running"), "FaultTolerant"),
        ({"phase": "AvailableForUpgrade"}, "AvailableForUpgrade"),
        ({"phase": "Running migrations"}, "Running migrations"),
        (having("Ready", "Resizing"), "Resizing"),
        (having("Ready", "NodesDeploying"), "NodesDeploying"),
        (having("Ready", "RollingUpdateStarted"), "RollingUpdateStarted"),
        (having("Ready", "FailedScale"), "FailedScale"),
        (having("Ready", "InvalidSpec"), "InvalidSpec"),
        (having("Ready", "ErrorOccurred"), "ErrorOccurred"),
        (having("Ready", "ErrorCreatingVolume"), "ErrorCreatingVolume"),
        (having("Ready", "NodeFailedToStart"), "NodeFailedToStart"),
        (having("Ready", "PendingRestart"), "PendingRestart"),
        (having("Ready", "UpgradingCluster"), "UpgradingCluster"),
        (having("Ready", "UpgradeRunning"), "UpgradeRunning"),
        (having("Ready", "FaultDomain=True:QuorumLost"), "QuorumLost"),
        (having("Ready", phase="CreatingVolumes"), "CreatingVolumes"),
        ({"phase": "Zorp"}, "phase is Zorp"),
        ({"state": "DEPLOYED_NOT_READY"}, "DEPLOYED_NOT_READY"),
        ({"state": "That name already exists"}, "already exists"),
        ({"phase": "Ready", "storage": {"health": "HEALTH_WARN"}}, "storage: health"),
        ({"phase": "Running", "errorMessage": "bad password"}, "bad password"),
        ({"phase": "Running", "currentVersion": "1", "targetVersion": "2"}, "not yet 2"),
        ({"phase": "Running", "ready": False}, "ready is false"),
        ({"phase": "Running", "ready": "2/3"}, "2/3"),
        ({"phase": "Running", "unavailableReplicas": 1}, "unavailableReplicas is 1"),
        ({"phase": "Running", "upgradeInProgress": "canary"}, "upgradeInProgress"),
        (having("Ready", failedNamespaces=[{"namespace": "a"}]), "failedNamespaces"),
        (having("NodesReady", lastOperation={"state": "Processing"}), "lastOperation"),
        ({"desiredState": "Running"}, "it has desiredState"),
        ({"observedGeneration": 2}, "it has observedGeneration"),
        ({"replicas": 0, "readyReplicas": 0}, "nothing in its status"),
        ({"parents": [having("Accepted"), having("Accepted=False")]}, "parents[1]"),
    ],
    ids=str,
)
def test_waits_and_says_what_it_saw_when_signals_are_absent_or_disagree(status, says):
    verdict = judge(status)
    assert outcome(verdict) == "waiting"
    assert says in verdict.message


@pytest.mark.parametrize(
    ("status", "spec", "expected"),
    [
        ({"replicas": 3, "readyReplicas": 3, "updatedReplicas": 3}, THREE, "ready"),
        ({"replicas": 2, "readyReplicas": 2}, THREE, "waiting"),
        ({"replicas": 4, "readyReplicas": 4, "updatedReplicas": 3}, THREE, "waiting"),
        ({"replicas": 3, "updatedReplicas": 3}, THREE, "waiting"),
        (having("Available", readyReplicas=2), THREE, "waiting"),
        ({"ready": ["a", "b", "c"]}, THREE, "ready"),
        ({"ready": ["a"]}, THREE, "waiting"),
        ({"readyInstances": 1}, {"instances": 2}, "waiting"),
        ({"readyReplicas": 0}, {"replicas": 0}, "ready"),
        (having("Accepted"), THREE, "waiting"),
        ({"phase": "Created"}, THREE, "waiting"),
    ],
    ids=str,
)
def test_counts_replicas_against_the_spec(status, spec, expected):
    assert outcome(judge(status, spec)) == expected


@pytest.mark.parametrize(
    ("partition", "expected"), [(2, "ready"), ("50%", "ready"), (1, "waiting"), (0, "waiting")]
)
def test_a_partition_excuses_only_the_replicas_that_it_keeps_back(partition, expected):
    status = {
        "readyReplicas": 3,
        "updatedReplicas": 1,
        "currentRevision": "a",
        "updateRevision": "b",
    }
    spec = {**THREE, "updateStrategy": {"rollingUpdate": {"partition": partition}}}
    assert outcome(judge(status, spec)) == expected


@pytest.mark.parametrize(
    "status",
    [
        having(condition("Ready", observedGeneration=1)),
        having("Ready", condition("Synced", observedGeneration=1)),
        having(condition("Ready", observedGeneration=1), condition("Valid", observedGeneration=2)),
        {"phase": "Ready", "lastReconciledGeneration": 1},
        {"parents": [having(condition("Accepted", observedGeneration=1))]},
    ],
    ids=str,
)
def test_a_stale_status_holds_unless_the_check_is_off(status):
    assert outcome(judge(status)) == "stale-status"
    assert outcome(judge(status, check_generation=False)) == "ready"


@pytest.mark.parametrize(
    ("status", "spec"),
    [
        (having("Ready"), {"suspend": True}),
        (having("Ready", "ReconciliationPaused"), None),
        (having("Ready", "Synced=False:ReconcilePaused"), None),
        ({"phase": "Hibernated"}, None),
    ],
    ids=str,
)
def test_a_paused_object_waits_and_says_so(status, spec):
    assert outcome(judge(status, spec)) == "paused"


def test_stalled_fails_only_for_the_current_generation():
    assert outcome(judge(having(condition("Stalled", observedGeneration=2)))) == "stalled"
    assert judge(having(condition("Stalled", observedGeneration=1))).state == "waiting"


@pytest.mark.parametrize(
    ("kind", "status", "expected"),
    [
        ("TrainingJob", {"phase": "Running"}, "waiting"),
        ("TrainingJob", having("Created", "Running"), "waiting"),
        ("TrainingJob", having("Created", "Running=False", "Succeeded"), "done"),
        ("TrainingJob", having("Failed", completionTime=at(1)), "failed"),
        ("BuildRun", having("Succeeded=False", completionTime=at(1)), "failed"),
        ("Restore", {"phase": "Completed"}, "done"),
        ("Restore", {"phase": "PartiallyFailed", "completionTimestamp": at(1)}, "failed"),
        ("Restore", {"phase": "Failed"}, "waiting"),
        ("Database", {"phase": "Failed", "completionTime": at(1)}, "waiting"),
        ("Database", {"phase": "Completed"}, "ready"),
        ("SessionJob", {"phase": "Running"}, "ready"),
        ("ScheduledBackup", {"phase": "Failed", "completionTime": at(1)}, "waiting"),
        ("ScheduledBackup", {"lastScheduleTime": at(1)}, "ready"),
    ],
    ids=str,
)
def test_only_a_kind_that_runs_to_completion_ends(kind, status, expected):
    assert outcome(judge(status, kind=kind)) == expected


def test_a_message_stays_short_however_much_is_wrong():
    parts = [{"state": "Error", "message": "x" * 10_000} for _ in range(500)]
    message = judge({"nodes": parts}).message
    assert len(message) < 1500
    assert message.endswith("and 497 more")
