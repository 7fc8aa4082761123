"""Where a deploy command says that it deploys to."""

import shlex

import pytest

from ciwait.cli.arguments import parse_arguments
from ciwait.config.command_target import Target, target_of
from ciwait.model.errors import InputError


@pytest.mark.parametrize(
    ("command", "target"),
    [
        ("helm upgrade shop . -n shop --kube-context prod", Target("shop", "prod")),
        ("/bin/kubectl apply -nshop --context=prod --kubeconfig k", Target("shop", "prod", "k")),
        ("kubectl --namespace=shop apply -f -", Target("shop")),
        ("bash -e -c 'helm upgrade shop . \\\n -n shop'", Target("shop")),
        ("sh -euc 'helm upgrade shop . -n shop'", Target("shop")),
        ("bash deploy.sh -n shop", Target()),
        ("bash -c 'helm upgrade shop . -n $NAMESPACE'", Target()),
        ("bash -c 'kubectl apply -n a -f a; kubectl apply -n b -f b'", Target()),
        ('bash -c "helm -n \'"', Target()),
        ("kubectl exec web -- head -n 5", Target()),
        ("helm upgrade --namespace= shop .", Target()),
        ("make -n deploy", Target()),
    ],
)
def test_only_a_known_tools_plain_flags_count(command, target):
    assert target_of(shlex.split(command)) == target


@pytest.mark.parametrize("line", ["run/a -- run/b", "wait run -- a", "-n run -- a/b"])
def test_without_a_command_run_and_two_dashes_mean_what_they_did(line):
    assert parse_arguments(line.split(), {}).request.command is None


@pytest.mark.parametrize(
    "line", ["run", "run --", "run helm upgrade --set pw=hunter2", "deploy/web --interrupt"]
)
def test_a_forgotten_separator_is_pointed_out(line):
    with pytest.raises(InputError, match=r"ciwait run .* -- COMMAND") as raised:
        parse_arguments(line.split(), {})
    assert "hunter2" not in str(raised.value)
