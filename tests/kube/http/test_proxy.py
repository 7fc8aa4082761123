import pytest

from ciwait.kube.http.proxy import choose_proxy, parse_address
from tests.kube.kubeconfigs import NOWHERE, SECRET, refusal


@pytest.mark.parametrize("start", ["http://ann:12/", "http://ann:/", "ann:12#", "http://ann:12?"])
def test_a_password_that_is_not_encoded_is_not_taken_for_a_port_and_a_path(start):
    environ = {"HTTPS_PROXY": f"{start}{SECRET}@proxy.invalid:3128"}
    with refusal("percent-encode"):
        choose_proxy(parse_address(NOWHERE, "https"), "", environ)
