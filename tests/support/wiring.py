"""Builders of the objects that connect to workloads."""

from tests.support.manifests import resource


def service(name="web", selector=None, *, ports=None, metadata=None, **spec):
    selector = {"app": name} if selector is None else selector
    spec = {"selector": selector or None, "ports": ports or [{"port": 8080}], **spec}
    spec = {key: value for key, value in spec.items() if value}
    return resource("v1", "Service", name, metadata=metadata, spec=spec)


def ingress(backend="web", port=8080, *, name="shop", annotations=None, **spec):
    port = {"name" if isinstance(port, str) else "number": port}
    backend = {"service": {"name": backend, "port": port}}
    rules = [{"http": {"paths": [{"path": "/", "pathType": "Prefix", "backend": backend}]}}]
    metadata, spec = {"annotations": annotations or {}}, {"rules": rules, **spec}
    return resource("networking.k8s.io/v1", "Ingress", name, metadata=metadata, spec=spec)


def http_route(backend="web", port=8080, **reference):
    """With the status of one that its Gateway has accepted."""
    parent = {"name": "edge"}
    rules = [{"backendRefs": [{"name": backend, "port": port, **reference}]}]
    accepted = {"parentRef": parent, "conditions": [{"type": "Accepted", "status": "True"}]}
    spec, status = {"parentRefs": [parent], "rules": rules}, {"parents": [accepted]}
    return resource("gateway.networking.k8s.io/v1", "HTTPRoute", "shop", spec=spec, status=status)


def autoscaler(target="web", minimum=1, *, kind="Deployment", api_version="apps/v1"):
    reference = {"apiVersion": api_version, "kind": kind, "name": target}
    spec = {"scaleTargetRef": reference, "minReplicas": minimum, "maxReplicas": 5}
    return resource("autoscaling/v2", "HorizontalPodAutoscaler", "web", spec=spec)


def disruption_budget(app="web", **fields):
    spec = {"maxUnavailable": 1, "selector": {"matchLabels": {"app": app}}}
    return resource("policy/v1", "PodDisruptionBudget", "web", spec=spec, **fields)


def cron_job(template, name="report"):
    spec = {"schedule": "0 0 1 1 *", "jobTemplate": {"spec": {"template": template}}}
    return resource("batch/v1", "CronJob", name, spec=spec)


def warnings_of(run):
    return [*run.result.warnings, *(text for wait in run.waits.values() for text in wait.warnings)]


def queries_of(run, kind=None):
    queries = (getattr(made.read, "query", None) for made in run.reads)
    return {query for query in queries if query and kind in (None, query.kind.name)}
