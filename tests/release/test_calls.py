"""What a call deployed, going by requests that kubectl 1.34 and Helm 3 and 4 really made."""

import pytest

from ciwait.release.calls import ApiRequest, Call, hidden_setback, members_of
from ciwait.release.members import merged
from ciwait.release.recorder import changes_the_cluster

SERVER = "https://rancher.example/k8s/clusters/c-1"
APPS, CORE = "/apis/apps/v1/namespaces/shop", "/api/v1/namespaces/shop"
JOBS = "/apis/batch/v1/namespaces/shop/jobs"
WEB = f"{APPS}/deployments/web"
HISTORY = f"GET {CORE}/secrets?labelSelector=name%3Dshop%2Cowner%3Dhelm 200"


def call(line, *requests, code=0, **output):
    tool, *arguments = line.split()
    parts = (request.split() for request in requests)
    made = [ApiRequest(verb, SERVER + path, int(status), 0) for verb, path, status in parts]
    return Call(tool, arguments, requests=made, exit_code=code, **output)


def deployed(*calls):
    members = merged(member for each in calls for member in members_of(each)).values()
    return {
        f"{m.path.plural}/{m.path.name}{'?' * bool(m.only_if_of)}": m.effect.name.lower()
        for m in members
    }


def test_apply_names_what_it_created_changed_and_left_as_it_was():
    applied = call(
        "kubectl apply -f k8s",
        "GET /openapi/v3/apis/apps/v1?hash=1 200",
        f"GET {CORE}/configmaps/new 404",
        f"GET {CORE} 200",
        f"POST {CORE}/configmaps?fieldManager=kubectl-client-side-apply 201",
        f"GET {CORE}/services/same 200",
        f"GET {WEB} 200",
        f"PATCH {WEB} 200",
        f"GET {CORE}/pods?labelSelector=app%3Dweb 200",
        f"DELETE {CORE}/pods/pruned 200",
    )
    assert deployed(applied) == {
        "configmaps/new": "written",
        "services/same": "unchanged",
        "deployments/web": "written",
        "pods/pruned": "deleted",
    }


@pytest.mark.parametrize(("output", "name"), [("service/web exposed\n", "web"), ("kind: X\n", "")])
def test_what_is_created_is_named_by_the_output_and_its_source_is_no_member(output, name):
    exposed = call(
        "kubectl expose deploy/web", f"GET {WEB} 200", f"POST {CORE}/services 201", output=output
    )
    assert deployed(exposed) == {f"services/{name}": "written"}


def test_the_last_thing_done_to_an_object_counts():
    scaled = call("kubectl scale", f"PATCH {WEB}/scale 200")
    read = call("kubectl set image", f"GET {WEB} 200")
    deleted = call("kubectl delete", f"DELETE {WEB} 200", f"GET {WEB} 200")
    assert deployed(scaled, read) == {"deployments/web": "written"}
    assert deployed(scaled, deleted) == {"deployments/web": "deleted"}


def test_what_helm_only_asked_about_must_show_that_it_belongs():
    upgrade = call(
        "helm upgrade",
        HISTORY,
        f"GET {APPS}/deployments/looked-up 200",
        f"POST {CORE}/secrets 201",
        f"POST {JOBS} 201",
        f"GET {JOBS}?fieldSelector=metadata.name%3Dmigrate-x1&watch=true 200",
        f"GET {CORE}/services/new 404",
        f"POST {CORE}/services 201",
        f"PATCH {WEB} 200",
        f"PUT {CORE}/secrets/sh.helm.release.v1.shop.v2 200",
    )
    assert deployed(upgrade) == {
        "deployments/looked-up?": "unchanged",
        "jobs/migrate-x1?": "written",
        "services/new?": "written",
        "deployments/web": "written",
    }


REFUSED = call("kubectl apply -f web.yaml", f"GET {WEB} 200", f"PATCH {WEB} 422", code=1)
APPLIED = call("kubectl apply -f other.yaml", f"GET {WEB} 200", f"PATCH {WEB} 200")
UNRELATED = call("kubectl apply -f -", f"PATCH {CORE}/configmaps/a 200")
UPGRADE_FAILED = call("helm upgrade", HISTORY, code=1)


@pytest.mark.parametrize(
    ("calls", "is_red"),
    [
        ([REFUSED], True),
        ([REFUSED, UNRELATED], True),
        ([REFUSED, APPLIED], False),
        ([call("kubectl apply -f -", code=1, errors="error parsing STDIN"), UNRELATED], True),
        ([call("kubectl apply -f -", code=1, errors="no matches for kind"), UNRELATED], False),
        ([call("kubectl apply -f a", code=1), call("kubectl apply -f a", f"GET {WEB} 200")], False),
        (
            [call("kubectl apply -f a", f"GET {WEB} 404", f"POST {APPS}/deployments 404", code=1)],
            True,
        ),
        ([call("kubectl create ns shop", "POST /api/v1/namespaces 409", code=1)], False),
        ([call("kubectl create ns shop", "POST /api/v1/namespaces 403", code=1)], False),
        ([call("kubectl create -f a", f"POST {APPS}/deployments 422", code=1)], True),
        ([call("kubectl patch deploy/web", f"GET {WEB} 404", f"GET {CORE} 200", code=1)], False),
        ([UPGRADE_FAILED, call("helm install", HISTORY)], False),
        ([UPGRADE_FAILED, call("helm rollback", HISTORY)], True),
        ([APPLIED, call("kubectl rollout undo deploy/web", f"PATCH {WEB} 200")], True),
        ([call("kubectl rollout undo deploy/web", f"PATCH {WEB} 200")], False),
    ],
)
def test_a_script_cannot_hide_that_nothing_shipped(calls, is_red):
    assert bool(hidden_setback(calls)) is is_red


@pytest.mark.parametrize(
    ("line", "changes"),
    [
        ("kubectl -n apply get pods", False),
        ("kubectl --insecure-skip-tls-verify -n shop apply -f a", True),
        ("helm --kube-context prod --debug upgrade shop .", True),
        ("helm upgrade -i shop .", True),
        ("helm diff upgrade shop .", False),
        ("kubectl apply --dry-run=client -f a", False),
        ("kubectl apply --dry-run=none -f a", True),
        ("kubectl rollout status deploy/web", False),
        ("kubectl run -it debug --image=busybox", False),
        ("kubectl run debug --image=busybox -- sh -i --dry-run", True),
        ("kubectl exec web -- kubectl apply", False),
    ],
)
def test_only_a_real_change_is_recorded(line, changes):
    tool, *arguments = line.split()
    assert changes_the_cluster(tool, arguments) is changes
