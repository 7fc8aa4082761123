import pytest

from ciwait.kube.auth.logins.protocol import PluginFlags


@pytest.mark.parametrize("role", [["-r", "deployer"], ["-r=deployer"], ["--role", "deployer"]])
def test_a_switch_does_not_take_the_next_flag_as_its_value(role):
    flags = PluginFlags(["token", "--cache", *role])
    assert flags.is_on("--cache")
    assert flags.get("--role", "-r") == "deployer"


def test_a_value_may_start_with_a_dash():
    assert PluginFlags(["--client-secret", "-x7Kq"]).get("--client-secret") == "-x7Kq"
