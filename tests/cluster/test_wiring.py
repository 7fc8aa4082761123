"""Wiring under the manual's least Role, on a real API server."""

import re
from pathlib import Path

import yaml

from tests.support.deploys import blames
from tests.support.manifests import deployment
from tests.support.wiring import ingress, service

MANUAL = Path(__file__).parents[2] / "docs" / "permissions.md"


def test_the_least_role_catches_a_typo_and_is_told_of_no_other_right(ciwait, site, cluster):
    role = yaml.safe_load(re.search(r"```yaml\n(.*?)```", MANUAL.read_text("utf-8"), re.S)[1])
    kubeconfig = cluster.kubeconfig_for(site.namespace, role["rules"])
    site.settled()
    route = ingress(ingressClassName="nginx", tls=[{"secretName": "shop-tls"}])
    site.apply(route)

    def gate(web):
        site.apply(web)
        release = yaml.safe_dump_all([deployment("web"), web, route])
        return ciwait("-f-", stdin=release, kubeconfig=kubeconfig)

    typo = blames(gate(service("web", {"app": "wbe"})), 1, "selects-no-pod", "has app=web")
    assert "may not" not in typo.log + gate(service("web")).finish(0).log
