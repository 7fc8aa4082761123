import pytest

from ciwait.release.command_lines import deploys_unrecorded, is_one_call


@pytest.mark.parametrize(
    ("script", "expected"),
    [
        ("helm upgrade --install shop ./chart -n shop\n", True),
        ('helm upgrade shop ./chart \\\n  --set "tag=$TAG"', True),
        ("/usr/bin/helm upgrade shop ./chart", False),
        ("helm template ./chart", False),
        ("kubectl apply -f a.yaml && terraform apply", False),
        ("kubectl apply -f a.yaml\nterraform apply", False),
        ("kubectl apply -f $(./deploy.sh)", False),
        ("kubectl apply -f 'unclosed", False),
        ("", False),
    ],
)
def test_a_script_of_one_call_is_one_call(script, expected):
    assert is_one_call(["bash", "-e", "-o", "pipefail", "-c", script]) is expected


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        ("/usr/bin/helm upgrade shop ./chart", True),
        ("helm3 upgrade shop ./chart", True),
        ("kubectl apply -v=8 -f a.yaml", True),
        ("werf converge", True),
        ("kubectl apply --vmodule=round_trippers=6 -f a.yaml", False),
        ("/usr/bin/kubectl get pods", False),
        ("werf build", False),
        ("helmfile apply", False),
    ],
)
def test_which_deploys_pass_the_record_by(line, expected):
    assert deploys_unrecorded(line.split()) is expected
