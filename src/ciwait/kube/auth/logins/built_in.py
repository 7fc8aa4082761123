"""Runs one of this package's logins where the kubeconfig's plugin would have run."""

import sys
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from importlib.util import find_spec
from pathlib import PureWindowsPath

from ciwait.kube.auth.exec_plugin import ExecPlugin
from ciwait.kube.auth.kubeconfig import Entry
from ciwait.kube.auth.logins.protocol import TRY_AGAIN
from ciwait.masking.mask import Mask
from ciwait.model.errors import ClusterError, Unreachable


@dataclass(frozen=True, slots=True)
class Cloud:
    extra: str  # also its module in this package
    service: str
    library: str

    @property
    def is_installed(self) -> bool:
        try:
            return find_spec(self.library) is not None
        except ModuleNotFoundError:
            return False


_AWS = Cloud("aws", "EKS", "botocore")
# A program, and the arguments that show that it is asked for its cloud's token.
_PLUGINS = {
    "aws": (_AWS, {"eks", "get-token"}),
    "aws-iam-authenticator": (_AWS, {"token"}),
    "gke-gcloud-auth-plugin": (Cloud("gcp", "GKE", "google.auth"), set[str]()),
    # Another project's kubelogin, for any OIDC issuer, has no --server-id.
    "kubelogin": (Cloud("azure", "AKS", "msal"), {"get-token", "--server-id"}),
}


def cloud_of(command: str, arguments: Sequence[str]) -> Cloud | None:
    program = PureWindowsPath(command).name.removesuffix(".exe")  # takes either separator
    if program not in _PLUGINS:
        return None
    cloud, signs = _PLUGINS[program]
    return cloud if signs <= {argument.partition("=")[0] for argument in arguments} else None


class BuiltInLogin(ExecPlugin):
    _any_failure_may_pass = False  # it says so itself, with TRY_AGAIN

    def __init__(
        self,
        cloud: Cloud,
        user: Entry,
        cluster: Entry,
        environ: Mapping[str, str],
        mask: Mask,
    ) -> None:
        super().__init__(user, cluster, environ, mask)
        self._cloud, self._plugin_name = cloud, self._name
        self._name = f"built-in {cloud.service} login"
        self.description = f"the token from the {self._name} for {user.place}"

    def _command_line(self) -> list[str]:
        extra = self._cloud.extra
        if not self._cloud.is_installed:
            raise self._not_found(
                self._plugin_name,
                f". Install it, or ciwait's {extra} extra, which logs in without it: "
                f"pip install 'ciwait[{extra}] @ git+https://github.com/OWNER/ciwait'",
            )
        # Either keeps the job's own files from being imported.
        isolation = "-I" if sys.flags.isolated else "-P"
        return [sys.executable, isolation, "-m", "ciwait.kube.auth.logins", extra, *self._arguments]

    def _failure(self, code: int | None, problem: str, output: str) -> ClusterError:
        output = output.replace("\n", " ")  # it is the reason, which belongs in the headline
        if code == TRY_AGAIN:
            return Unreachable(f"the {self._name} got no answer{output}")
        if code == 1:
            problem = "failed"
        return self._user.error(
            f"{self._plugin_name} was not found, and the {self._name} {problem}{output}"
        )
