"""Runs a kubeconfig's credential plugin.

The `kubernetes` package's runner has no timeout, and a failure there only gets logged, after
which the request goes out anonymously.
"""

import base64
import json
import os
import re
import shutil
import threading
import time
from collections.abc import Mapping
from contextlib import suppress

from ciwait.expr.duration import format_duration, parse_duration
from ciwait.kube.auth.kubeconfig import Entry, parse_document, shown_path
from ciwait.kube.auth.plugin_process import Child
from ciwait.kube.auth.stored import bearer
from ciwait.kube.http.credentials import Credential, CredentialSource
from ciwait.kube.http.failures import NO_PLUGIN, advice
from ciwait.masking.mask import Mask
from ciwait.masking.shapes import looks_random
from ciwait.masking.values import secrets_among
from ciwait.model.errors import BadValue, ClusterError, CredentialsError, Unreachable
from ciwait.model.shapes import Json, as_map, as_text, as_time

_GROUP = "client.authentication.k8s.io"
_VERSIONS = (f"{_GROUP}/v1", f"{_GROUP}/v1beta1")
_TIMEOUT = "20s"  # below the default --connect-timeout, so that a stuck plugin gets the blame
_SHOWN_LINES, _SHOWN_WIDTH = 20, 500
_FIRST_PAUSES = (0.5, 1.5)  # before the further tries of a first call
_FIRST_TRIES_WITHIN = 10  # seconds, so that a slow failure too comes before --connect-timeout
_RENEWAL_PAUSE = 3  # spares a token service that is in trouble


class RenewalFailed(Unreachable, CredentialsError):
    """It is retried as lost contact is. If it lasts, the credentials get the blame."""


class ExecPlugin(CredentialSource):
    _any_failure_may_pass = True  # an exit code does not tell an outage from a refusal

    def __init__(self, user: Entry, cluster: Entry, environ: Mapping[str, str], mask: Mask) -> None:
        spec = user.child("exec")
        self._user, self._mask = user, mask
        self._command, self._arguments = spec.text("command"), spec.texts("args")
        self._version, self._install_hint = spec.text("apiVersion"), spec.text("installHint")
        # Flags that were written into `command` by mistake may hold a secret.
        self._name = f"exec plugin {shown_path(self._command.partition(' -')[0])}"
        self.description = f"the credentials from the {self._name} of {user.place}"
        _check(spec)
        own = {item.text("name"): item.text("value") for item in spec.children("env")}
        request: Json = {"interactive": False}
        if spec.flag("provideClusterInfo"):
            request["cluster"] = _cluster_info(cluster)
        info = {"kind": "ExecCredential", "apiVersion": self._version, "spec": request}
        self._environ = {**environ, **own, "KUBERNETES_EXEC_INFO": json.dumps(info)}
        self._job_environ = environ  # its PATH counts, not the plugin's own
        self._timeout = _timeout(environ)
        self._secrets = secrets_among(self._arguments, {**environ, **own})
        self._passed_to_it = [v for v in (*own.values(), *self._arguments) if _may_be_a_token(v)]
        self._lock = threading.Lock()
        self._running: Child | None = None
        self._closed = threading.Event()
        self._has_worked = False
        self._first_pauses = iter(_FIRST_PAUSES)
        self._last_failure = ""  # empty once it works again
        self._rest_until = 0.0

    def fetch(self) -> Credential:
        began = time.monotonic()
        if began < self._rest_until:
            raise RenewalFailed(self._last_failure)
        while True:
            code, outcome = self._run()
            if isinstance(outcome, Credential):
                self._has_worked, self._last_failure = True, ""
                return outcome
            if not self._any_failure_may_pass:
                raise outcome
            self._last_failure = str(outcome)
            if self._has_worked:
                self._rest_until = time.monotonic() + _RENEWAL_PAUSE
                raise RenewalFailed(self._last_failure)
            is_in_time = time.monotonic() - began < _FIRST_TRIES_WITHIN
            pause = next(self._first_pauses, None) if code and is_in_time else None
            if pause is None or self._closed.wait(pause):
                self._last_failure = ""
                raise outcome

    def holdup(self) -> str:
        if self._last_failure:  # it says more than the next try, and a failed renewal was raised
            return "" if self._has_worked else self._last_failure
        child = self._running
        return f"the {self._name} has not finished{self._quote(child)}" if child else ""

    def close(self) -> None:
        with self._lock:
            self._closed.set()
            if child := self._running:
                child.kill()

    def _run(self) -> tuple[int | None, Credential | ClusterError]:
        """With its exit code, which is None if it timed out."""
        child = self._start()
        code = child.wait(self._timeout)
        self._running = None
        if code is None:
            limit = format_duration(self._timeout)
            problem = f"timed out after {limit} (CIWAIT_PLUGIN_TIMEOUT sets the limit)"
        elif code:
            problem = (
                f"failed with exit code {code}" if code > 0 else f"was ended by signal {-code}"
            )
        else:
            try:
                return code, self._credential(child.stdout)
            except BadValue as error:
                problem = str(error)
        return code, self._failure(code, problem, self._quote(child))

    def _command_line(self) -> list[str]:
        if not (program := find_program(self._command, self._job_environ)):
            raise self._not_found(self._name, advice(NO_PLUGIN, self._environ))
        return [program, *self._arguments]

    def _not_found(self, name: str, remedy: str) -> CredentialsError:
        hint = f"\n{self._install_hint.strip()}" if self._install_hint else ""
        return self._user.error(f"{name} was not found{remedy}{hint}")

    def _failure(self, code: int | None, problem: str, output: str) -> ClusterError:
        return self._user.error(f"{self._name} {problem}{output}")

    def _start(self) -> Child:
        command = self._command_line()
        with self._lock:
            if self._closed.is_set():
                raise self._user.error(f"{self._name} was not run, as the run is over")
            try:
                self._running = child = Child(command, self._environ)
            except (OSError, ValueError) as error:
                reason = getattr(error, "strerror", "its args or env are not valid")
                raise self._user.error(
                    f"{self._name} cannot be run: {reason}{advice(NO_PLUGIN, self._environ)}"
                ) from None
        return child

    def _credential(self, output: str) -> Credential:
        answer = _parse(output)
        if answer.get("kind") != "ExecCredential" and "status" not in answer:  # kind is optional
            raise BadValue("did not print an ExecCredential")
        if answer.get("apiVersion") != self._version:
            raise BadValue(f"did not answer in {self._version}, which the kubeconfig asks for")
        status = as_map(answer.get("status"))
        token, certificate, key = (
            as_text(status.get(name)).strip()
            for name in ("token", "clientCertificateData", "clientKeyData")
        )
        if bool(certificate) != bool(key) or not (token or key):
            raise BadValue("gave neither a token nor a certificate with its key")
        return Credential(
            bearer(token, self._user, f"the output of {self._name}") if token else "",
            certificate.encode(errors="replace"),
            key.encode(errors="replace"),
            as_time(status.get("expirationTimestamp")),
        )

    def _quote(self, child: Child) -> str:
        """Its stderr's last lines. They are cleaned first, as cutting could split a secret."""
        own = Mask(self._secrets)
        own.remember(*self._passed_to_it, *_printed_secrets(child.stdout))
        lines = self._mask.clean(own.clean(child.stderr)).strip().splitlines()[-_SHOWN_LINES:]
        return ":\n" + "\n".join(line[:_SHOWN_WIDTH] for line in lines) if lines else ""


def find_program(command: str, environ: Mapping[str, str]) -> str | None:
    """A file that cannot be run is found too, so that the error says why it cannot."""
    program = shutil.which(command, path=environ.get("PATH", os.defpath))
    if program or not ("/" in command or os.sep in command):  # a bare name is only on the PATH
        return program
    return command if os.path.isfile(command) else None  # noqa: PTH113 - never raises


def _check(spec: Entry) -> None:
    if not spec.has("command"):
        raise spec.error("exec needs a command")
    if spec.text("apiVersion") not in _VERSIONS:
        raise spec.error(f"exec needs an apiVersion of {' or '.join(_VERSIONS)}")
    if spec.text("interactiveMode") == "Always":
        raise spec.error("exec has interactiveMode: Always, but ciwait gives plugins no terminal")


def _timeout(environ: Mapping[str, str]) -> float:
    with suppress(BadValue):
        if (seconds := parse_duration(environ.get("CIWAIT_PLUGIN_TIMEOUT") or _TIMEOUT)) > 0:
            return min(seconds, threading.TIMEOUT_MAX)
    raise CredentialsError("CIWAIT_PLUGIN_TIMEOUT must be a positive duration, such as 90s")


def _cluster_info(cluster: Entry) -> Json:
    info: Json = {key: cluster.text(key) for key in ("server", "tls-server-name", "proxy-url")}
    info |= {key: cluster.flag(key) for key in ("insecure-skip-tls-verify", "disable-compression")}
    authority = cluster.content("certificate-authority")
    info["certificate-authority-data"] = base64.b64encode(authority).decode()
    info = {key: value for key, value in info.items() if value} | {"config": None}
    for extension in cluster.children("extensions"):
        if extension.text("name") == f"{_GROUP}/exec":
            info["config"] = extension.plain("extension")
    return info


def _parse(output: str) -> Json:
    """kubectl takes YAML too, though plugins are meant to print JSON."""
    with suppress(BadValue):
        return as_map(parse_document(output))
    return {}


def _may_be_a_token(value: str) -> bool:
    return looks_random(value) and not value.startswith(("-", "/"))


def _printed_secrets(output: str) -> list[str]:
    """Output that was not understood may hold a credential anywhere."""
    if status := as_map(_parse(output).get("status")):
        return [as_text(value) for value in status.values()]
    words = re.findall(r"[\w.~+/=-]+", output)
    return [word for word in words if len(word) >= 12 or len(words) == 1]
