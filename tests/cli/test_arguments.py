import shlex

import pytest

from ciwait import __version__
from ciwait.cli.arguments import find_outputs, parse_arguments
from ciwait.config.keys.table import KEYS
from ciwait.model.errors import InputError
from ciwait.model.plan import Connection, MinReady, Outputs, RunOptions
from tests.config.planning import plan_of, printed, problems_of, texts, wait_of


def parse(line):
    return parse_arguments(shlex.split(line), {})


def plan(line):
    return plan_of(None, *shlex.split(line))


@pytest.mark.parametrize(
    "line",
    [
        "wait --for condition=Ready pods --selector=app=x --namespace shop",
        "-nshop wait -lapp=x po --for=condition=Ready=true",
        "-n=shop -l=app=x --for=Condition=Ready wait -R -- pod",
        "pods -Rn shop --selectors 'app: x' --condition Ready --all=true --all-namespaces=false",
        "-n other --resource pods -n shop -l app=x --condition Ready -o name --request-timeout 5s",
    ],
)
def test_kubectls_habits_give_the_same_plan(line):
    assert printed(plan(line)) == printed(plan("wait --for=condition=Ready pods -l app=x -n shop"))


@pytest.mark.parametrize(
    ("line", "names"),
    [
        ("deploy/a -n x job/b deploy/a", ["Deployment/a", "Job/b"]),
        ("pods a -n x b", ["Pod/a", "Pod/b"]),
        ("deploy,sts a", ["Deployment/a", "StatefulSet/a"]),
        ("deploy,sts -l a=b -l c", ["Deployment[a=b,c]", "StatefulSet[a=b,c]"]),
        ("pods --all -A", ["Pod/*"]),
        ("wait schemas", ["schemas/*"]),
        ("configmap/app.yaml", ["ConfigMap/app.yaml"]),
    ],
)
def test_resources_are_taken_as_kubectl_takes_them(line, names):
    assert [wait.name for wait in plan(line).waits] == names


def test_for_repeats():
    path = """{.status.conditions[?(@.type=="Ready")].status}=True"""
    wait = wait_of(None, "pod/a", "--for=create", "--for=condition=A", f"--for=jsonpath={path}")
    assert (wait.state, texts(wait.checks)) == ("exists", ["A=True", path])
    assert {wait.goal for wait in plan("--for=delete all -l a=b").waits} == {"deleted"}


@pytest.mark.parametrize(("text", "seconds"), [("0", 0), ("90", 90), ("-1s", 7 * 24 * 3600)])
def test_a_timeout_may_be_zero_or_negative(text, seconds):
    assert wait_of(None, "job/a", "--timeout", text).timeout == seconds


@pytest.mark.parametrize("line", ["--blocking=false", "--blocking false", "--no-blocking"])
def test_a_switch_can_be_turned_off(line):
    (wait,) = plan(f"{line} job/a").waits
    assert not wait.blocking


def test_all_without_a_kind_sweeps_the_namespace():
    found = plan("--all -n shop -l a=b --min-ready 2 --skip job/seed-*,ds")
    assert (found.waits, found.skips) == ((), ("job/seed-*", "ds"))
    assert (found.sweep.origin, found.sweep.selectors) == ("all", ("a=b",))
    assert (found.sweep.namespace, found.sweep.min_ready) == ("shop", MinReady(2))


def test_a_flag_goes_to_the_resources_that_it_fits():
    assert [wait.image for wait in plan("deploy/a cert/b --image a:2").waits] == ["a:2", None]
    assert plan("widget/a --image a:2").waits[0].image == "a:2"
    assert "applies to no wait" in plan("cm/a --drain").warnings[0]


@pytest.mark.parametrize(
    ("line", "complaint"),
    [
        ("job/a --time 5m", "did you mean --timeout?"),
        ("job/a -namespace x", "two dashes"),
        ("job/a -z", "unknown flag '-z'"),
        ("job/a -n --timeout=5m", "--namespace: needs a value"),
        ("job/a --timeout", "needs a value"),
        ("pods -l ''", "has no value"),
        ("job/a --for=done", "unknown goal"),
        ("job/a --for=create --for=delete", "two different states"),
        ("job/a --for=delete --for=condition=Complete", "for deletion"),
        ("job/a -l a=b", "already names one object"),
        ("job/a --all", "cannot be used with a name"),
        ("cm/a --image a", "runs no containers"),
        ("deploy/a web", "'web' has no kind"),
        ("waits.yaml", "put -f before"),
        ("all", "use --all"),
        ("--all --for=delete", "needs a kind"),
        ("--all --count 3", "needs a kind"),
        ("valdate", "did you mean validate?"),
        ("job/a -o jsonpath={.a}", "kubectl get"),
        ("job/a --mode push", "auto, watch, poll"),
        ("job/a --poll-interval 0", "more than zero"),
        ("job/a --junit x --report x", "same path"),
        ("job/a --local", "ciwait judge"),
        ("--all --skip a/b/c", "not KIND or KIND/NAME"),
        ("judge -f x --timeout 5", "judge does not take --timeout"),
        ("-f https://example.com/a.yaml", "not fetched"),
    ],
)
def test_bad_arguments_are_explained(line, complaint):
    (problem,) = problems_of(None, *shlex.split(line))
    assert complaint in str(problem)


def test_every_bad_flag_is_listed():
    assert len(problems_of(None, "job/a", "--nope", "--timeout=x", "--count=0", "--mode=y")) == 4


@pytest.mark.parametrize(
    "line",
    [
        "--token hunter2 --nope",
        "--tokn=hunter2",
        "--tokn hunter2",
        "--tokenhunter2",
        "'--token hunter2'",
        "-token=hunter2",
        "--token= hunter2",
        "--token Bearer hunter2",
        "--timeout --token=hunter2",
        "--password=hunter2",
        "-- --token=hunter2 --nope",
        "'pods --token=hunter2'",
    ],
)
def test_no_error_repeats_a_token(line):
    for prefix in ("", "job/a "):
        with pytest.raises(InputError) as caught:
            plan(prefix + line)
        assert "hunter2" not in str(caught.value)


def test_run_wide_flags_are_read():
    invocation = parse(
        "--kubeconfig k validate -s https://a --token t --as me --as-group a --as-group b "
        "--insecure-skip-tls-verify --client-key c --keep-going --mode poll --poll-interval 200ms "
        "--junit j --summary s --report r -ojson"
    )
    assert invocation.command == "validate"
    assert invocation.connection == Connection(
        kubeconfig="k",
        server="https://a",
        token="t",
        client_key="c",
        insecure_skip_tls_verify=True,
        as_user="me",
        as_groups=("a", "b"),
    )
    assert invocation.options == RunOptions(True, "poll", 0.2)
    assert invocation.outputs == Outputs("j", "s", "r", "json")


def test_reports_are_found_among_bad_flags():
    argv = ["--nope", "--timeout", "--junit", "j.xml", "-z", "--summary=s.md", "--report"]
    assert find_outputs(argv) == Outputs("j.xml", "s.md")


def test_help_and_version_print_and_exit_zero(capsys):
    for line in ("wait --nope -h", "--version"):
        with pytest.raises(SystemExit, match="0"):
            parse(line)
    out = capsys.readouterr().out
    assert all(f"--{name} " in out for name in KEYS)
    assert out.endswith(f"ciwait {__version__}\n")
