"""Which plugins ciwait can do without."""

from collections.abc import Sequence
from dataclasses import dataclass
from importlib.util import find_spec
from pathlib import PureWindowsPath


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
