"""What ready means for each built-in kind."""

import base64

import pytest

from tests.support import manifests
from tests.support.api import eventually
from tests.support.cluster import unique
from tests.support.deploys import ONCE, V2, WAITING, blames, documents, name_of, remarks
from tests.support.manifests import conditions, daemon_set, deployment, job, resource, stateful_set

pytestmark = pytest.mark.full

ADDRESS = {"loadBalancer": {"ingress": [{"ip": "192.0.2.1"}]}}
ON_DELETE = {"updateStrategy": {"type": "OnDelete"}}
STORAGE = {"accessModes": ["ReadWriteOnce"]}


def passes_only_after(ciwait, target, step, *args):
    run = ciwait.start(target, *args)
    run.wait_for(WAITING)
    run.keeps_waiting(0.4)
    step()
    return run.finish(0)


def replication_controller(name, replicas):
    spec = {"replicas": replicas, "template": manifests.template({"app": name})}
    return resource("v1", "ReplicationController", name, spec=spec)


def claim(storage_class, **spec):
    spec |= STORAGE | {
        "storageClassName": storage_class,
        "resources": {"requests": {"storage": "1"}},
    }
    return resource("v1", "PersistentVolumeClaim", "data", spec=spec)


def volume(name):
    spec = STORAGE | {"storageClassName": name, "capacity": {"storage": "1"}}
    return resource("v1", "PersistentVolume", name, spec=spec | {"hostPath": {"path": "/data"}})


def service(**spec):
    return resource("v1", "Service", "web", spec={"ports": [{"port": 443}], **spec})


def ingress():
    backend = {"service": {"name": "web", "port": {"number": 443}}}
    return resource("networking.k8s.io/v1", "Ingress", "web", spec={"defaultBackend": backend})


def autoscaler():
    target = {"apiVersion": "apps/v1", "kind": "Deployment", "name": "web"}
    spec = {"scaleTargetRef": target, "maxReplicas": 3}
    return resource("autoscaling/v2", "HorizontalPodAutoscaler", "web", spec=spec)


class TestWorkloads:
    @pytest.mark.parametrize(
        "workload",
        [
            deployment("web", 2),
            manifests.workload("ReplicaSet", "web", spec={"replicas": 2}),
            replication_controller("web", 2),
            stateful_set("web", 2, spec={"podManagementPolicy": "Parallel"}),
        ],
        ids=lambda workload: workload["kind"],
    )
    def test_every_replica_must_be_available(self, ciwait, site, pods, workload):
        site.create(workload)
        first, second = site.running(count=2)
        pods.ready(first)
        passes_only_after(ciwait, f"{workload['kind']}/web", lambda: pods.ready(second))

    @pytest.mark.parametrize("build", [deployment, stateful_set, daemon_set])
    def test_ready_is_not_available_before_min_ready_seconds(self, ciwait, site, build):
        workload = site.create(build("web", play="ready", spec={"minReadySeconds": 500}))
        site.until(workload, **{"numberReady" if build is daemon_set else "readyReplicas": 1})
        assert "minReadySeconds" in ciwait(f"{workload['kind']}/web", ONCE).finish(3).junit

    @pytest.mark.parametrize("build", [deployment, stateful_set, daemon_set])
    def test_an_update_passes_on_its_own_pods(self, ciwait, site, build):
        kind = site.settled(build)["kind"]
        new = site.launch(build("web", image=V2))
        passes_only_after(ciwait, f"{kind}/web", lambda: site.pods.ready(new))

    @pytest.mark.parametrize(
        ("build", "spec"),
        [(deployment, {"strategy": {"type": "Recreate"}}), (stateful_set, {}), (daemon_set, {})],
    )
    def test_an_old_pod_that_holds_up_its_successor_is_named(self, ciwait, site, build, spec):
        kind = site.settled(build, spec=spec, linger=600)["kind"]
        (old,) = site.running()
        site.until(site.apply(build("web", image=V2, spec=spec)), observedGeneration=2)
        eventually(lambda: site.cluster.get(old)["metadata"].get("deletionTimestamp"))
        assert name_of(old) in ciwait(f"{kind}/web", ONCE).finish(3).junit

    def test_zero_replicas_pass_with_a_note(self, ciwait, site):
        site.create(deployment("web", 0))
        assert "zero" in remarks(ciwait("deploy/web").finish(0), "notes")

    def test_a_daemon_set_with_no_nodes_passes_with_a_warning(self, ciwait, site):
        site.create(daemon_set("web", nodeSelector={"gpu": "yes"}))
        assert "node" in remarks(ciwait("ds/web").finish(0), "warnings")

    @pytest.mark.parametrize("build", [stateful_set, daemon_set])
    def test_on_delete_names_the_pods_to_delete(self, ciwait, site, cluster, build):
        target = f"{site.settled(build, spec=ON_DELETE)['kind']}/web"
        (old,) = site.running()
        updated = site.apply(build("web", image=V2, play="ready", spec=ON_DELETE))
        site.until(updated, observedGeneration=2)
        blames(ciwait(target, ONCE), 3, "needs-pod-deletion", name_of(old))
        cluster.delete(old)
        ciwait(target).finish(0)

    @pytest.mark.parametrize("target", [["sts/web"], ["pods", "-lapp=web"]], ids=["set", "pods"])
    def test_a_partition_leaves_the_pods_below_it_alone(self, ciwait, site, target):
        site.settled(stateful_set, "web", 2)
        partition = {"updateStrategy": {"rollingUpdate": {"partition": 1}}}
        new = site.launch(stateful_set("web", 2, image=V2, spec=partition))
        passes_only_after(ciwait, target[0], lambda: site.pods.ready(new), *target[1:])

    def test_a_stateful_set_waits_for_its_surplus_pods(self, ciwait, site, cluster):
        site.settled(stateful_set, "web", 2, linger=600)
        site.apply(stateful_set("web", 1, play="settled", linger=600))
        surplus = f"/api/v1/namespaces/{site.namespace}/pods/web-1"
        passes_only_after(ciwait, "sts/web", lambda: cluster.delete(surplus, gracePeriodSeconds=0))

    def test_what_is_being_deleted_is_never_ready(self, ciwait, site, cluster):
        cluster.delete(site.settled(metadata={"finalizers": ["example.com/hold"]}))
        blames(ciwait("deploy/web", ONCE), 3, "being-deleted")
        cluster.patch(
            cluster.path(deployment("web"), site.namespace), {"metadata": {"finalizers": None}}
        )


class TestJobsAndPods:
    def test_a_job_needs_every_completion(self, ciwait, site, pods):
        site.create(job("web", spec={"completions": 2, "parallelism": 2}))
        first, second = site.running(count=2)
        pods.succeed(first)
        pods.settle(second)
        passes_only_after(ciwait, "job/web", lambda: pods.succeed(second))

    def test_a_suspended_job_waits_and_says_so(self, ciwait, site):
        site.create(job("web", spec={"suspend": True}))
        assert "suspended" in ciwait("job/web", ONCE).finish(3).junit

    def test_a_job_whose_pod_was_evicted_says_so(self, ciwait, site):
        site.evict(site.launch(job("web")))
        blames(ciwait("job/web"), 1, "job-failed", "low on memory")

    def test_a_doomed_job_fails_while_its_pods_still_terminate(self, ciwait, site):
        site.create(job("web", play="ready", linger=600, spec={"activeDeadlineSeconds": 1}))
        blames(ciwait("job/web"), 1, "job-failed", "deadline")

    @pytest.mark.parametrize(("play", "goal"), [("fail", "Complete"), ("succeed", "Failed")])
    def test_a_job_that_ended_the_other_way_fails_a_condition_at_once(
        self, ciwait, site, play, goal
    ):
        site.create(job("web", play=play))
        ciwait("job/web", f"--condition={goal}").finish(1)

    def test_a_pod_that_succeeded_passes_and_one_that_failed_fails(self, ciwait, pods):
        pods.succeed(pods.create("good", restartPolicy="Never"))
        pods.crash(pods.create("bad", restartPolicy="Never"), "no such file", code=2)
        ciwait("pod/good").finish(0)
        blames(ciwait("pod/bad"), 1, "pod-failed", "no such file")


class TestStorage:
    def test_a_claim_passes_when_bound_and_fails_when_lost(self, ciwait, site, cluster):
        disk = volume(unique("disk"))
        created = site.create(claim(name_of(disk), volumeName=name_of(disk)))

        def provide():
            cluster.create(disk)
            cluster.patch(created, {"metadata": {"labels": {"resync": "now"}}})

        passes_only_after(ciwait, "pvc/data", provide)
        ciwait(f"pv/{name_of(disk)}").finish(0)
        cluster.delete(disk)
        cluster.patch(disk, {"metadata": {"finalizers": None}})
        site.until(created, phase="Lost")
        blames(ciwait("pvc/data"), 1, "claim-lost")

    def test_only_a_manifests_unused_claim_need_not_be_bound(self, ciwait, site, cluster):
        late = {"provisioner": "example.com/disk", "volumeBindingMode": "WaitForFirstConsumer"}
        name = name_of(
            cluster.create(resource("storage.k8s.io/v1", "StorageClass", unique("late"), **late))
        )
        site.create(claim(name))
        piped = {"stdin": documents(claim(name))}
        assert remarks(ciwait("-f-", **piped).finish(0), "notes")
        ciwait("pvc/data", ONCE).finish(3)
        site.pods.create(
            "user", volumes=[{"name": "v", "persistentVolumeClaim": {"claimName": "data"}}]
        )
        ciwait("-f-", "--timeout=1s", **piped).finish(3)


class TestNetwork:
    @pytest.mark.parametrize(
        "obj", [service(type="LoadBalancer"), ingress()], ids=["Service", "Ingress"]
    )
    def test_an_address_is_needed_only_when_asked_for_by_name(self, ciwait, site, cluster, obj):
        if obj["kind"] == "Ingress":
            site.create(service())
        created, target = site.create(obj), f"{obj['kind']}/web"
        ciwait(target, "--state=exists").finish(0)
        assert "address" in remarks(ciwait("-f-", stdin=documents(obj)).finish(0), "warnings")
        passes_only_after(ciwait, target, lambda: cluster.patch_status(created, ADDRESS))

    @pytest.mark.parametrize("kind", ["Validating", "Mutating"])
    def test_a_webhook_needs_a_ca_bundle_and_a_ready_endpoint(self, ciwait, site, cluster, kind):
        client = {"service": {"namespace": site.namespace, "name": "web"}}
        hook = {"name": "a.example.com", "sideEffects": "None", "admissionReviewVersions": ["v1"]}
        api, kind = "admissionregistration.k8s.io/v1", f"{kind}WebhookConfiguration"
        config = resource(api, kind, unique("hook"), webhooks=[hook | {"clientConfig": client}])
        cluster.create(config)  # It has no rules, so it is never called.
        target = f"{kind}/{name_of(config)}"
        site.create(service())
        owner = {"kubernetes.io/service-name": "web"}
        endpoints = resource(
            "discovery.k8s.io/v1", "EndpointSlice", "web", labels=owner, addressType="IPv4"
        )

        def serve(ready):
            site.apply(
                endpoints
                | {"endpoints": [{"addresses": ["192.0.2.1"], "conditions": {"ready": ready}}]}
            )

        serve(True)
        assert "caBundle" in ciwait(target, ONCE).finish(3).junit
        serve(False)
        client["caBundle"] = base64.b64encode(cluster.ca_file.read_bytes()).decode()
        cluster.patch(config, {"webhooks": config["webhooks"]})
        passes_only_after(ciwait, target, lambda: serve(True))
        cluster.delete(config)


class TestOthers:
    def test_a_definition_is_established_or_fails_on_a_name_conflict(self, ciwait, cluster):
        first = cluster.install_crd(manifests.crd())
        ciwait(f"crd/{name_of(first)}").finish(0)
        second = manifests.crd("Gadget", first["spec"]["group"])
        second["spec"]["names"]["singular"] = "widget"
        cluster.create(second)
        blames(ciwait(f"crd/{name_of(second)}"), 1, "name-conflict", "widget")
        cluster.delete(second)

    def test_an_api_service_must_be_available(self, ciwait, cluster, namespace):
        group = f"{unique('g')}.example.com"
        spec = {"group": group, "version": "v1", "groupPriorityMinimum": 1, "versionPriority": 1}
        spec["service"] = {"namespace": namespace, "name": "absent"}
        broken = cluster.create(
            resource("apiregistration.k8s.io/v1", "APIService", f"v1.{group}", spec=spec)
        )
        try:
            eventually(lambda: cluster.get(broken)["status"].get("conditions"))
            run = ciwait("apiservice/v1.apps", f"apiservice/v1.{group}", ONCE).finish(3)
        finally:
            cluster.delete(broken)
        assert list(run.outcomes.values()) == ["passed", "failure"]
        assert "absent" in run.junit

    def test_a_namespace_that_will_not_go_says_what_remains(self, ciwait, site, cluster):
        held = site.create(manifests.config_map("web", metadata={"finalizers": ["a.example/hold"]}))
        doomed = cluster.delete(f"/api/v1/namespaces/{site.namespace}")
        site.until_reason(doomed, "SomeFinalizersRemain")
        run = ciwait(f"ns/{site.namespace}", "--state=deleted", ONCE)
        cluster.patch(held, {"metadata": {"finalizers": None}})
        blames(run, 3, "not-deleted", "a.example/hold")

    def test_a_node_must_be_ready(self, ciwait, cluster):
        spec = {"taints": [{"key": "reserved", "effect": "NoSchedule"}]}  # keeps DaemonSets off it
        node = cluster.create(
            resource("v1", "Node", unique("n"), spec=spec, status=conditions(Ready=False))
        )
        passes_only_after(
            ciwait,
            f"node/{name_of(node)}",
            lambda: cluster.patch_status(node, conditions(Ready=True)),
        )
        cluster.delete(node)

    def test_an_autoscaler_must_be_active_or_disabled_unless_from_a_manifest(self, ciwait, site):
        site.settled()
        site.create(autoscaler())
        ciwait("hpa/web", ONCE).finish(3)
        ciwait("-f-", stdin=documents(autoscaler())).finish(0)
        site.apply(deployment("web", 0))
        site.cluster.delete(site.cluster.path(autoscaler(), site.namespace))
        site.create(autoscaler())
        ciwait("hpa/web").finish(0)

    def test_kinds_with_nothing_to_wait_for_pass_once_there(self, ciwait, site):
        budget = {"minAvailable": 1, "selector": {"matchLabels": {"app": "none"}}}
        schedule = {"schedule": "0 0 1 1 *", "jobTemplate": {"spec": job("web")["spec"]}}
        objects = [
            service(),
            manifests.config_map("web"),
            resource("v1", "ResourceQuota", "web"),
            resource("policy/v1", "PodDisruptionBudget", "web", spec=budget),
            resource("batch/v1", "CronJob", "web", spec=schedule),
            resource("networking.k8s.io/v1", "NetworkPolicy", "web", spec={"podSelector": {}}),
        ]
        targets = [f"{site.create(obj)['kind']}/web" for obj in objects]
        ciwait(*targets, f"ns/{site.namespace}", "sa/default").finish(0)
