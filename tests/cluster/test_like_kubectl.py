"""`ciwait wait` beside the real `kubectl wait`, with the same arguments."""

import shlex

import pytest

from tests.support import manifests
from tests.support.cluster import unique
from tests.support.deploys import WAITING, Site, documents
from tests.support.manifests import deployment

READY = "--for=condition=Ready"
SAME = [
    (f"{READY} pod/up", True),
    (f"{READY} pod/down", False),
    ("--for condition=ready=TRUE po up", True),
    (f"{READY}=false pod/down", True),
    (f"{READY} pod up down", False),
    (f"pod/up {READY} pod/also", True),
    (f"{READY} pods -l app=up", True),
    (f"{READY} pods --selector 'app in (up,down)'", False),
    (f"{READY} pods --field-selector metadata.name!=down", True),
    (f"{READY} pods --all", False),
    (f"{READY} pods -A -l run={{run}}", True),
    (f"{READY} pod/up --namespace default", False),
    (f"{READY} pods -l app=none", False),
    (f"{READY} -f {{up}}", True),
    (f"{READY} -f {{up}} -f {{down}}", False),
    ("--for=condition=Available deployments.v1.apps/web", True),
    ("--for=condition=Available deploy --all", True),
    ("--for=condition=complete job/seed", True),
    ("--for=condition=failed job/seed", False),
    ("--for=jsonpath={{.status.phase}}=Running pod/up", True),
    ("--for=jsonpath={{.status.phase}}=running pod/up", False),
    ("--for=jsonpath=.status.phase=Running pod/up", True),
    ("--for=jsonpath={{.status.readyReplicas}}=1 deploy/web", True),
    ("--for=jsonpath={{.status.startTime}} pod/up", True),
    ("--for=jsonpath={{.status.podIP}} pod/up", False),
    ("""'--for=jsonpath={{.status.conditions[?(@.type=="Ready")].status}}=True' pod/up""", True),
    ("--for=jsonpath={{.metadata.name}}=web deploy,cm -l app=web", True),
    (f"{READY} pods,nodes -l app=up", True),
    (f"{READY} pods,nodes -l app=none", False),
    ("--for=create pod/down", True),
    ("--for=create pod/absent", False),
    ("--for=create --for=condition=Ready pod/up", True),
    ("--for=delete pod/absent", True),
    ("--for=delete pods -l app=none", True),
    ("--for=delete pod/up", False),
    ("--for=delete -f {up}", False),
    ("--for=nonsense pod/up", False),
    (f"{READY} pod/up --timeout=-1s", True),
    (f"{READY} pod/up --timeout=0", True),
    (f"{READY} pod/down --timeout=0", False),
    (f"{READY} pod/up --as=nobody", False),
    (f"{READY} pod/up --context=absent", False),
]
DIFFERENT = [  # arguments, whether kubectl passes, ciwait's exit code
    ("pod/up", False, 0),
    (f"{READY} --for=condition=Initialized pod/down", True, 3),
    (f"{READY} pods -l app=down -l app=up", True, 3),
    ("--for=condition=Initialized pods -l ''  --all", True, 2),
    ("--for=condition=Available deploy", False, 0),
    (f"{READY} pod/{{run}} -A", False, 0),
    (f"{READY} -f {{up}} -f {{settings}}", False, 0),
    (f"{READY} -f {{placed}} -n default", False, 0),
    (f"{READY} pod/up --timeout=30", False, 0),
    (f"{READY} pod/up -o jsonpath={{{{.metadata.name}}}}", True, 2),
    (f"{READY} pod/up -o name --request-timeout=5s", True, 0),
]


@pytest.fixture(scope="module")
def namespace(cluster):
    return cluster.create_namespace()


@pytest.fixture(scope="module")
def places(cluster, namespace, tmp_path_factory):
    """Fill the namespace, and return what the arguments refer to."""
    site, run = Site(cluster, namespace), unique("run")
    for name in ("up", "also"):
        site.pods.settle(site.pods.create(name))
    site.pods.settle(site.pods.create(run, labels={"run": run}))
    site.pods.start(site.pods.create("down"))
    site.settled(deployment)
    elsewhere = {"labels": {"app": "web"}}
    files = {
        "up": manifests.pod("up"),
        "down": manifests.pod("down"),
        "placed": manifests.pod("up", metadata={"namespace": namespace}),
        "settings": site.create(manifests.config_map("web", **elsewhere)),
    }
    seed = site.create(manifests.job("seed", play="succeed"))
    site.until_reason(seed, "CompletionsReached")
    cluster.delete(site.running(labels={"app": "seed"})[0])
    folder = tmp_path_factory.mktemp("manifests")
    for name, obj in files.items():
        (folder / name).write_text(documents(obj))
    return {name: shlex.quote(str(folder / name)) for name in files} | {"run": run}


@pytest.fixture
def both(ciwait, cluster, namespace, places):
    """Whether kubectl passes, and ciwait's exit code."""

    def run(line, *, timeout="0", kubeconfig=None):
        args = ["wait", f"--timeout={timeout}", *shlex.split(line.format(**places))]
        kubeconfig = kubeconfig or cluster.write_kubeconfig(namespace=namespace)
        ours = ciwait.start(*args, kubeconfig=kubeconfig)
        theirs = cluster.kubectl(*args, check=False, kubeconfig=kubeconfig)
        print(theirs.stdout, theirs.stderr)
        return theirs.returncode == 0, ours.finish().code

    return run


@pytest.mark.parametrize(("line", "passes"), SAME)
def test_the_same_arguments_give_the_same_answer(both, line, passes):
    # kubectl cannot check once for a creation, nor for a deletion in a file.
    timeout = ("20s" if passes else "500ms") if "create" in line or "delete" in line else "0"
    theirs, ours = both(line, timeout=timeout)
    assert (theirs, ours == 0) == (passes, passes)


@pytest.mark.parametrize(("line", "theirs", "ours"), DIFFERENT)
def test_the_documented_differences(both, line, theirs, ours):
    assert both(line) == (theirs, ours)


@pytest.mark.parametrize(
    ("trust", "passes"),
    [("--certificate-authority={}", True), ("--insecure-skip-tls-verify", True), ("", False)],
)
def test_flags_alone_make_a_connection(both, cluster, namespace, tmp_path, trust, passes):
    (tmp_path / "empty").touch()
    flags = f"--server={cluster.server} --token={cluster.token} {trust.format(cluster.ca_file)}"
    outcome = both(f"{READY} pod/up -n {namespace} {flags}", kubeconfig=tmp_path / "empty")
    assert outcome == (passes, 0 if passes else 4)


def test_a_missing_object_is_an_error_to_kubectl_and_awaited_by_ciwait(ciwait, site, cluster):
    args = "wait", "--for=jsonpath={.data.a}=1", "cm/late", "-n", site.namespace
    run = ciwait.start(*args)
    assert "not found" in cluster.kubectl(*args, check=False).stderr
    run.wait_for(WAITING)
    site.create(manifests.config_map("late", data={"a": "1"}))
    run.finish(0)
