"""Deploys that work, some after a hiccup. A gate must pass them, and not before they work."""

from tests.e2e.scenario import (
    Earlier,
    Meanwhile,
    Scenario,
    applies,
    both,
    died,
    has_status,
    in_phase,
    none_running,
    serving,
)
from tests.e2e.workloads import (
    CRASH,
    FROM_SECRET,
    LAST_WORDS,
    LISTEN,
    NEXT_IMAGE,
    SERVE,
    agent,
    bare_pod,
    database,
    migration,
    probe,
    secret,
    sidecar,
    web,
)

TWO = {"replicas": 2}
ON_DELETE = TWO | {"updateStrategy": {"type": "OnDelete"}}
PARTITIONED = TWO | {"updateStrategy": {"rollingUpdate": {"partition": 1}}}
AFTER_V1 = (Earlier([web()], serving()),)
AFTER_CRASHING_V1 = (Earlier([web(CRASH)], died(4)),)
AFTER_LINGERING_V1 = (Earlier([web(LISTEN, pod={"terminationGracePeriodSeconds": 30})], serving()),)
NEEDS_SECRET = web(f'[ "$KEY" = right ] || {{ {CRASH}; }}; {SERVE}', envFrom=FROM_SECRET)
NEEDS_DATABASE = web(
    f"wget -qO- http://$DB:8080/healthz || exit 1; {SERVE}",
    envFrom=FROM_SECRET,
)
BESIDE_CACHE = {
    "podAffinity": {
        "requiredDuringSchedulingIgnoredDuringExecution": [
            {
                "labelSelector": {"matchLabels": {"app": "cache"}},
                "topologyKey": "kubernetes.io/hostname",
            }
        ]
    }
}
FOR_NEXT_IMAGE = {
    "gate": f"deployment/web --image {NEXT_IMAGE}",
    "kubectl": (
        "wait deployment/web --for=jsonpath={.spec.template.spec.containers[0].image}="
        + NEXT_IMAGE,
        "rollout status deployment/web",
    ),
    "helm": False,
}
FOR_ON_DELETE = {
    "gate": "statefulset/db",
    "earlier": (Earlier([database(spec=ON_DELETE)], serving("db", 2)),),
    # `rollout status` refuses this strategy.
    "kubectl": (
        "wait statefulset/db --for=jsonpath={.status.observedGeneration}=2",
        "wait statefulset/db --for=jsonpath={.status.updatedReplicas}=2",
        "wait statefulset/db --for=jsonpath={.status.readyReplicas}=2",
    ),
}


def publish_database_address(stage):
    """Stands in for cluster DNS, which not every test cluster has."""
    stage.apply([secret(DB=stage.pods("app=db")[0]["status"]["podIP"])])


def delete_database_pods(stage):
    for pod in stage.pods("app=db"):
        stage.cluster.delete(pod)


def scale_web_out(stage):
    scale = stage.cluster.path(web(), stage.namespace) + "/scale"
    stage.cluster.patch(scale, {"spec": TWO})


GOOD = [
    Scenario("healthy", [web(spec=TWO)], works=serving(count=2), never=("warning",)),
    Scenario("no-probe", [web(probed=False)], works=serving()),
    Scenario(
        "slow-start",
        [web(f"sleep 25; {SERVE}")],
        works=serving(),
        evidence=("port 8080 not open",),
        seconds=30,
    ),
    Scenario("sidecar", [web("sleep 3600", probed=False, pod=sidecar(SERVE))], works=serving()),
    Scenario(
        "crash-once",
        [web(f"[ -e /scratch/ran ] || {{ touch /scratch/ran; {CRASH}; }}; {SERVE}")],
        works=serving(),
        evidence=(f"warning .*{LAST_WORDS}",),
    ),
    Scenario(
        "late-secret",
        [web(envFrom=FROM_SECRET)],
        meanwhile=(
            Meanwhile(applies(secret(KEY="right")), 25, has_status("v1", "Pod", "api-keys")),
        ),
        works=serving(),
        evidence=("warning .*api-keys",),
        seconds=40,
    ),
    Scenario(
        "slow-database",
        [secret(DB="127.0.0.1"), database(f"sleep 60; {SERVE}"), NEEDS_DATABASE],
        gate="deployment/web statefulset/db",
        meanwhile=(Meanwhile(publish_database_address, when=in_phase("Running", "db")),),
        works=both(serving(), serving("db")),
        evidence=("warning .*wget: can't connect", "could not reach something"),
        seconds=110,
    ),
    Scenario(
        "late-room",
        [web(pod={"affinity": BESIDE_CACHE})],
        meanwhile=(Meanwhile(applies(bare_pod("cache")), delay=20),),
        works=serving(),
        evidence=("affinity",),
        seconds=30,
    ),
    Scenario(
        "late-object",
        [],
        meanwhile=(Meanwhile(applies(web()), delay=10),),
        works=serving(),
        kubectl=("wait deployment/web --for=create", "rollout status deployment/web"),
        helm=False,
    ),
    Scenario(
        "fix-over-crash-loop",
        [web(f"sleep 10; {SERVE}", version="2")],
        earlier=AFTER_CRASHING_V1,
        works=serving(version="2"),
        never=(LAST_WORDS,),
        seconds=70,
    ),
    Scenario(
        "mended-secret",
        [secret(KEY="right"), NEEDS_SECRET],
        earlier=(Earlier([secret(KEY="wrong"), NEEDS_SECRET], died(4)),),
        works=serving(),
        seconds=110,
    ),
    Scenario(
        "rollback",
        [web(f"sleep 5; {SERVE}", spec={"strategy": {"type": "Recreate"}})],
        earlier=(
            Earlier([web(f"sleep 5; {SERVE}", spec={"strategy": {"type": "Recreate"}})], serving()),
            Earlier([web(CRASH, version="2", spec={"strategy": {"type": "Recreate"}})], died(4)),
        ),
        works=serving(),
        never=(LAST_WORDS,),
        seconds=80,
    ),
    Scenario(
        "old-progress-deadline",
        [web(f"sleep 5; {SERVE}", version="2")],
        earlier=(
            Earlier(
                [web(readinessProbe=probe("/absent"), spec={"progressDeadlineSeconds": 5})],
                has_status("apps/v1", "Deployment", "ProgressDeadlineExceeded"),
            ),
        ),
        works=serving(version="2"),
        seconds=25,
    ),
    Scenario(
        "gitops-late-image",
        [],
        earlier=AFTER_V1,
        meanwhile=(Meanwhile(applies(web(version="2", image=NEXT_IMAGE)), delay=30),),
        works=serving(version="2"),
        seconds=45,
        **FOR_NEXT_IMAGE,
    ),
    Scenario(
        "gitops-late-fix",
        [],
        earlier=(Earlier([web(CRASH)], died(3)),),
        meanwhile=(Meanwhile(applies(web(version="2", image=NEXT_IMAGE)), delay=45),),
        works=serving(version="2"),
        seconds=75,
        **FOR_NEXT_IMAGE,
    ),
    Scenario(
        "old-pod-lingers",
        [web(version="2")],
        earlier=AFTER_LINGERING_V1,
        works=serving(version="2"),
        evidence=("passed .*old pod.* terminating",),
    ),
    Scenario(
        "drain",
        [web(version="2")],
        gate="deployment/web --drain",
        earlier=AFTER_LINGERING_V1,
        works=both(serving(version="2"), none_running("version=1")),
        seconds=45,
        kubectl=("rollout status deployment/web", "wait pods -l version=1 --for=delete"),
        helm=False,
    ),
    Scenario(
        "selector-mid-rollout",
        [web(f"sleep 4; {SERVE}", version="2", spec={"replicas": 3})],
        gate="pods -l app=web",
        earlier=(Earlier([web(spec={"replicas": 3})], serving(count=3)),),
        works=serving(count=3, version="2"),
        seconds=35,
    ),
    Scenario(
        "crashing-neighbour",
        [web(f"sleep 60; {SERVE}")],
        earlier=(Earlier([bare_pod("web", CRASH, name="debug")], died(2)),),
        works=serving(),
        never=(LAST_WORDS,),
        seconds=70,
        helm=False,
    ),
    Scenario(
        "scaled-after-passing",
        [web(f"sleep 20; {SERVE}"), migration("sleep 45")],
        gate="deployment/web job/migrate",
        meanwhile=(Meanwhile(scale_web_out, delay=10, when=serving()),),
        works=both(serving(), in_phase("Succeeded")),
        never=(r"passed +Deployment/web(.|\n)*waiting +Deployment/web",),
        seconds=50,
    ),
    Scenario(
        "job-logs-followed",
        [migration("for n in 1 2 3; do sleep 3; echo applied step $n; done; sleep 1")],
        gate="job/migrate --logs follow",
        works=in_phase("Succeeded"),
        evidence=(r"applied step 1\n(.|\n)*applied step 2\n(.|\n)*applied step 3\n",),
        never=(r"(applied step \d)(.|\n)*\1",),
    ),
    Scenario(
        "job-retry",
        [
            secret(KEY="wrong"),
            migration(
                f'[ "$KEY" = right ] || {{ {CRASH}; }}',
                envFrom=FROM_SECRET,
                spec={"backoffLimit": 2},
            ),
        ],
        gate="job/migrate",
        meanwhile=(Meanwhile(applies(secret(KEY="right")), when=in_phase("Failed")),),
        works=in_phase("Succeeded"),
        evidence=(f"warning .*{LAST_WORDS}",),
        seconds=25,
    ),
    Scenario(
        "job-ttl-zero",
        [migration("sleep 10", spec={"ttlSecondsAfterFinished": 0})],
        gate="job/migrate",
        works=none_running("app=migrate"),
        # The Job would be gone before a second command began.
        kubectl=("wait job/migrate --for=condition=Complete",),
    ),
    Scenario(
        "statefulset-partition",
        [database(f"sleep 5; {SERVE}", version="2", spec=PARTITIONED)],
        gate="statefulset/db",
        earlier=(Earlier([database(spec=TWO)], serving("db", 2)),),
        works=both(serving("db"), serving("db", version="2")),
        seconds=25,
    ),
    Scenario(
        "statefulset-on-delete",
        [database(version="2", spec=ON_DELETE)],
        meanwhile=(Meanwhile(delete_database_pods, delay=15),),
        works=serving("db", 2, "2"),
        seconds=35,
        **FOR_ON_DELETE,
    ),
    Scenario(
        "daemonset-update",
        [agent(f"sleep 5; {SERVE}", version="2")],
        gate="daemonset/agent",
        earlier=(Earlier([agent()], serving("agent")),),
        works=serving("agent", version="2"),
    ),
]
