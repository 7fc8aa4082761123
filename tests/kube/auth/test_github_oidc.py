import time

import pytest

from ciwait.cli.arguments import parse_arguments
from ciwait.model.errors import InputError, Unreachable
from tests.kube.kubeconfigs import MARKER, NOWHERE, open_transport, refusal
from tests.support.servers.clouds import Clouds

AUDIENCE = "https://shop.example/?a=b&c"


@pytest.fixture
def clouds(authority, tmp_path):
    with Clouds(authority, tmp_path) as started:
        yield started


@pytest.fixture
def ask(clouds, serve):
    """Sends a request, and gives whom the server took it to be from."""

    def check(request):
        holder = clouds.holder(request.headers["Authorization"].removeprefix("Bearer "))
        request.answer(200 if holder else 401, str(holder).encode())

    user = {"token": "the-kubeconfigs-own"}
    transport = open_transport(serve(check).entry, user, clouds.github, github_oidc=AUDIENCE)
    return lambda: transport.get("/", timeout=30).body.decode()


def test_the_token_replaces_the_users_and_is_renewed_before_it_expires(ask, clouds, monkeypatch):
    assert ask() == ask() == f"github:{AUDIENCE}"
    assert len(clouds.issued) == 1
    nearly_expired = time.time() + clouds.lifetime - 50
    monkeypatch.setattr(time, "time", lambda: nearly_expired)
    assert ask() == f"github:{AUDIENCE}"
    assert len(clouds.issued) == 2


def test_an_outage_is_worth_another_try(ask, clouds):
    clouds.outages = 1
    with refusal("GitHub's token service answered 503", Unreachable):
        ask()
    assert ask() == f"github:{AUDIENCE}"


def test_a_refusal_is_named_without_the_request_token(clouds):
    environ = clouds.github | {"ACTIONS_ID_TOKEN_REQUEST_TOKEN": f"{MARKER}-old"}
    with refusal("GitHub's token service: it gave no token (401, no)"):
        open_transport({"server": NOWHERE}, {}, environ, github_oidc="shop").get("/", timeout=30)


def test_without_the_permission_the_error_names_it():
    with refusal("`permissions: {id-token: write}`"):
        open_transport({"server": NOWHERE}, {}, github_oidc="shop")


@pytest.mark.parametrize("flags", [["--github-oidc="], ["--github-oidc=shop", "--token=t"]])
def test_no_audience_or_a_second_login_is_bad_input(flags):
    with pytest.raises(InputError, match="--github-oidc: "):
        parse_arguments(["job/a", *flags], {})
