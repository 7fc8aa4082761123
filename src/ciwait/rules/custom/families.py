"""The tables of kinds that the general rule would misjudge."""

from fnmatch import fnmatchcase
from functools import lru_cache

from ciwait.rules.custom import (
    addons,
    argo,
    data_systems,
    flagger,
    gitops_revisions,
    openshift,
    operators,
    strimzi,
)
from ciwait.rules.custom.general import judge_general
from ciwait.rules.custom.rule_builders import (
    IfReported,
    Rule,
    all_of,
    caught_up,
    conditions,
    despite,
    handled,
    no_condition,
    no_field,
    observed,
    reported,
    runs_once,
    scheduled,
    stamped,
    state,
    static,
)

# API group, then kinds; both take globs. The first line that matches decides.
Table = tuple[tuple[str, str, Rule], ...]

# Kinds that never pass without a status.
FAMILIES: Table = (
    ("flagger.app", "Canary", flagger.judge_canary),
    # Argo
    ("argoproj.io", "Application", argo.judge_application),
    (
        "argoproj.io",
        "ApplicationSet",
        all_of(
            judge_general,
            conditions("ResourcesUpToDate"),
            handled("argocd.argoproj.io/application-set-refresh"),
        ),
    ),
    ("argoproj.io", "Rollout", argo.judge_rollout),
    (
        "argoproj.io",
        "AnalysisRun Experiment",
        state("phase", "Successful", ends=["Failed", "Error", "Inconclusive"]),
    ),
    ("argoproj.io", "Workflow", state("phase", "Succeeded", ends=["Failed", "Error"])),
    # Flux
    ("helm.toolkit.fluxcd.io", "HelmRelease", gitops_revisions.helm_release),
    ("image.toolkit.fluxcd.io", "ImagePolicy", gitops_revisions.image_policy),
    (
        "*.toolkit.fluxcd.io",
        "Kustomization GitRepository OCIRepository Bucket HelmChart",
        gitops_revisions.reconciled,
    ),
    (
        "*.toolkit.fluxcd.io",
        "ImageRepository ImageUpdateAutomation Receiver",
        gitops_revisions.reconciled,
    ),
    # Tekton
    ("tekton.dev", "*Run", runs_once),
    # cert-manager
    ("cert-manager.io", "Certificate", conditions("Ready", unless=["Issuing"])),
    ("cert-manager.io", "CertificateRequest", operators.certificate_request),
    ("acme.cert-manager.io", "*", state("state", "valid", ends=["invalid", "expired", "errored"])),
    # Gateway API
    ("gateway.networking.k8s.io", "GatewayClass", conditions("Accepted")),
    (
        "gateway.networking.k8s.io",
        "Gateway ListenerSet",
        despite(
            "OverlappingTLSConfig",
            "InsecureFrontendValidationMode",
            rule=all_of(judge_general, conditions("Programmed")),
        ),
    ),
    ("gateway.networking.k8s.io", "*Route", addons.judge_route),
    # External Secrets
    ("external-secrets.io", "ExternalSecret", operators.external_secret),
    ("external-secrets.io", "PushSecret", operators.synced_secret),
    # Prometheus Operator
    (
        "monitoring.coreos.com",
        "Prometheus PrometheusAgent Alertmanager ThanosRuler",
        all_of(conditions("Available"), judge_general),
    ),
    # Crossplane. The general rule would wait for a Ready condition beside Synced.
    (
        "pkg.crossplane.io",
        "Provider Configuration Function",
        all_of(conditions("Installed", "Healthy"), caught_up("currentIdentifier", "package")),
    ),
    ("apiextensions.crossplane.io", "CompositeResourceDefinition", operators.composite_definition),
    ("ops.crossplane.io", "Operation", runs_once),
    ("ops.crossplane.io", "CronOperation", conditions("Synced", "Scheduling")),
    ("ops.crossplane.io", "WatchOperation", conditions("Synced", "Watching")),
    # KEDA
    ("keda.sh", "ScaledObject ScaledJob", addons.judge_scaler),
    # Knative
    ("serving.knative.dev", "Service Configuration", operators.knative_service),
    ("serving.knative.dev", "Route Revision", conditions("Ready")),
    # Cluster API
    ("cluster.x-k8s.io", "Cluster", all_of(operators.cluster_api_cluster, judge_general)),
    ("cluster.x-k8s.io", "Machine", all_of(state("phase", "Running"), judge_general)),
    ("cluster.x-k8s.io", "MachineHealthCheck", reported("expectedMachines")),
    (
        "controlplane.cluster.x-k8s.io",
        "KubeadmControlPlane",
        all_of(judge_general, caught_up("version", "version")),
    ),
    ("addons.cluster.x-k8s.io", "ClusterResourceSet", reported("observedGeneration")),
    # OLM
    ("operators.coreos.com", "Subscription", openshift.subscription),
    ("operators.coreos.com", "ClusterServiceVersion", state("phase", "Succeeded")),
    ("operators.coreos.com", "InstallPlan", state("phase", "Complete", ends=["Failed"])),
    ("operators.coreos.com", "CatalogSource", state("connectionState.lastObservedState", "READY")),
    # OpenShift
    ("apps.openshift.io", "DeploymentConfig", openshift.deployment_config),
    (
        "build.openshift.io",
        "Build",
        state("phase", "Complete", ends=["Failed", "Error", "Cancelled"]),
    ),
    # Strimzi
    ("kafka.strimzi.io", "KafkaNodePool", strimzi.node_pool),
    ("kafka.strimzi.io", "KafkaConnector", strimzi.connector),
    ("core.strimzi.io", "StrimziPodSet", strimzi.pod_set),
    # CloudNativePG
    ("postgresql.cnpg.io", "Cluster", data_systems.postgres_cluster),
    ("postgresql.cnpg.io", "Backup", state("phase", "completed", ends=["failed"])),
    ("postgresql.cnpg.io", "Pooler", data_systems.postgres_pooler),
    # Elastic
    (
        "elasticsearch.k8s.elastic.co",
        "Elasticsearch",
        all_of(data_systems.elastic, state("health", "green")),
    ),
    (
        "*.k8s.elastic.co",
        "Kibana ApmServer EnterpriseSearch ElasticMapsServer Beat Agent Logstash",
        data_systems.elastic,
    ),
    # Spark
    ("sparkoperator.k8s.io", "SparkApplication", data_systems.spark_application),
    # Flink
    ("flink.apache.org", "FlinkDeployment FlinkSessionJob", data_systems.flink),
    # Gloo Edge
    ("gateway.solo.io", "*", operators.gloo),
    ("gloo.solo.io", "*", operators.gloo),
    # Gatekeeper
    ("templates.gatekeeper.sh", "ConstraintTemplate", operators.gatekeeper_policy),
    ("constraints.gatekeeper.sh", "*", operators.gatekeeper_policy),
    ("mutations.gatekeeper.sh", "*", operators.gatekeeper_policy),
    # Kyverno
    (
        "policies.kyverno.io",
        "*ValidatingPolicy *MutatingPolicy *GeneratingPolicy",
        state("conditionStatus.ready", "True"),
    ),
    # Cilium keeps a pool's counts in conditions that are always Unknown.
    (
        "cilium.io",
        "CiliumLoadBalancerIPPool",
        all_of(stamped, no_condition("cilium.io/PoolConflict")),
    ),
    # It recommends nothing while its target has no pods, as a CronJob has none between runs.
    (
        "autoscaling.k8s.io",
        "VerticalPodAutoscaler",
        all_of(stamped, no_condition("ConfigUnsupported")),
    ),
    # A monitor's own state is that of the thing it watches.
    ("datadoghq.com", "DatadogMonitor", conditions("Active", unless=["Error"])),
    # An output is not `active` until a flow uses it.
    ("logging.banzaicloud.io", "*Output", reported("active", no_field("problems"))),
    (
        "minio.min.io",
        "Tenant",
        all_of(state("healthStatus", "green"), state("currentState", "Initialized")),
    ),
    ("redis.redis.opstreelabs.in", "RedisReplication", reported("masterNode")),
    ("helm.cattle.io", "HelmChart", addons.helm_chart),
    # This Build is a definition, which a BuildRun runs.
    ("shipwright.io", "Build", state("registered", "True")),
    # These can lack a status subresource, and would then pass if their controller were slow.
    ("velero.io", "Backup Restore BackupStorageLocation", judge_general),
    ("networking.gke.io", "ManagedCertificate", judge_general),
    # Configuration whose status may hold only a generation
    ("externaldns.k8s.io", "DNSEndpoint", observed("observedGeneration")),
    ("elbv2.k8s.aws", "TargetGroupBinding", observed("observedGeneration")),
    ("secrets.hashicorp.com", "VaultStaticSecret VaultDynamicSecret", observed("lastGeneration")),
)

_PROVIDER_SETTINGS = "ProviderConfig ClusterProviderConfig ProviderConfigUsage StoreConfig"

# Kinds that can be healthy with no status at all, always or in some forms.
CONFIGURATION: Table = (
    ("flagger.app", "MetricTemplate AlertProvider", static),
    ("argoproj.io", "*AnalysisTemplate *WorkflowTemplate AppProject WorkflowEventBinding", static),
    ("argoproj.io", "CronWorkflow", argo.judge_cron_workflow),
    ("source.toolkit.fluxcd.io", "HelmRepository", gitops_revisions.helm_repository),
    ("notification.toolkit.fluxcd.io", "Alert Provider", gitops_revisions.notification),
    ("tekton.dev", "*", static),
    ("triggers.tekton.dev", "Trigger* ClusterTriggerBinding *Interceptor", static),
    ("gateway.networking.k8s.io", "ReferenceGrant", static),
    ("generators.external-secrets.io", "*", static),
    ("monitoring.coreos.com", "*Monitor Probe PrometheusRule *Config", static),
    ("pkg.crossplane.io", "*Config", static),
    ("apiextensions.crossplane.io", "Composition EnvironmentConfig", static),
    ("apiextensions.crossplane.io", "CompositionRevision", operators.composition_revision),
    ("*.crossplane.io", _PROVIDER_SETTINGS, static),
    ("*.upbound.io", _PROVIDER_SETTINGS, static),
    ("keda.sh", "*TriggerAuthentication", static),
    ("*cluster.x-k8s.io", "*Template MachineDrainRule AzureClusterIdentity", static),
    ("operators.coreos.com", "OperatorGroup", openshift.operator_group),
    ("build.openshift.io", "BuildConfig", static),
    ("image.openshift.io", "ImageStream", openshift.image_stream),
    ("*snapshot.storage.k8s.io", "*Class", static),
    ("kafka.strimzi.io", "KafkaRebalance", strimzi.rebalance),
    ("postgresql.cnpg.io", "ScheduledBackup *ImageCatalog", static),
    (
        "sparkoperator.k8s.io",
        "ScheduledSparkApplication",
        scheduled(state("scheduleState", "Scheduled")),
    ),
    ("config.gatekeeper.sh", "Config", operators.gatekeeper_pods),
    ("expansion.gatekeeper.sh", "ExpansionTemplate", operators.gatekeeper_pods),
    ("metallb.io", "*Advertisement *AddressPool BGPPeer BFDProfile Community", static),
    ("networking.istio.io", "*", operators.istio),
    ("security.istio.io", "*", operators.istio),
    ("telemetry.istio.io", "*", operators.istio),
    ("extensions.istio.io", "*", operators.istio),
    ("configuration.konghq.com", "KongPlugin KongClusterPlugin TCPIngress UDPIngress", static),
    ("projectcontour.io", "TLSCertificateDelegation", static),
    ("getambassador.io", "Mapping", static),
    ("getambassador.io", "Host", IfReported(judge_general)),
    ("gateway.envoyproxy.io", "EnvoyProxy", IfReported(static)),
    ("cilium.io", "Cilium*NetworkPolicy", IfReported(static)),
    ("cilium.io", "CiliumBGPClusterConfig CiliumBGPPeerConfig", IfReported(static)),
    ("cilium.io", "CiliumL2AnnouncementPolicy", IfReported(no_condition("io.cilium/bad-*"))),
    (
        "operator.victoriametrics.com",
        "VM*Scrape VMScrapeConfig VMProbe VMRule VMAlertmanagerConfig",
        IfReported(static),
    ),
    ("opentelemetry.io", "OpenTelemetryCollector", addons.telemetry_collector),
    ("opentelemetry.io", "Instrumentation", static),
    ("logging.banzaicloud.io", "Logging", addons.logging),
    ("kyverno.io", "*CleanupPolicy", static),
    ("velero.io", "Schedule", scheduled(judge_general)),
    ("spv.no", "AzureKeyVaultSecret", addons.key_vault_secret),
    (
        "spire.spiffe.io",
        "ClusterSPIFFEID",
        IfReported(no_field("stats.podEntryRenderFailures", "stats.entryFailures")),
    ),
)


@lru_cache(maxsize=1024)
def rule_for(group: str, kind: str) -> Rule | None:
    for groups, kinds, rule in (*FAMILIES, *CONFIGURATION):
        if fnmatchcase(group, groups) and any(fnmatchcase(kind, glob) for glob in kinds.split()):
            return rule
    return None
