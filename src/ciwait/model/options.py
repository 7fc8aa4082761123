"""Run-wide settings."""

from dataclasses import field
from typing import Literal

from ciwait.model.immutable import immutable


@immutable
class Connection:
    """kubectl's connection flags. The context belongs to each wait."""

    kubeconfig: str | None = None
    kubeconfig_text: str | None = field(default=None, repr=False)  # the action's inline form
    server: str | None = field(default=None, repr=False)
    token: str | None = field(default=None, repr=False)
    github_oidc: str | None = None  # the audience
    certificate_authority: str | None = None
    client_certificate: str | None = None
    client_key: str | None = None
    tls_server_name: str | None = None
    insecure_skip_tls_verify: bool = False
    cluster: str | None = None
    user: str | None = None
    as_user: str | None = None
    as_groups: tuple[str, ...] = ()
    as_uid: str | None = None


@immutable
class RunOptions:
    keep_going: bool = False
    mode: Literal["auto", "watch", "poll"] = "auto"
    poll_interval: float = 1
    progress_interval: float = 30
    connect_timeout: float = 30
    connect_timeout_is_given: bool = False
    saves_evidence: bool = False


@immutable
class Outputs:
    junit: str | None = None
    summary: str | None = None
    report: str | None = None
    format: Literal["text", "json"] = "text"
    shared: bool = False  # a command writes to stdout too, so nothing there can be redrawn
    evidence: str | None = None  # a folder
