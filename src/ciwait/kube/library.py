"""Imports the parts of the `kubernetes` package that ciwait uses, and leaves the rest for later.

A plain `import kubernetes` also loads pydantic, requests, OAuth and websockets, for typed models
and logins that ciwait never calls. That alone takes longer than a whole passing run. Whatever
is put off here still loads when it is first used, so the package stays whole.
"""

import sys
import typing
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from importlib import import_module
from importlib.util import find_spec, module_from_spec
from types import ModuleType
from typing import Any

__all__ = [
    "ApiException",
    "ConfigException",
    "Configuration",
    "InClusterConfigLoader",
    "KubeConfigLoader",
    "RESTClientObject",
]


def _open_package(name: str) -> None:
    """Make a package's modules importable. Its `__init__` runs once a name is missed."""
    spec = None if name in sys.modules else find_spec(name)
    if spec is None or spec.loader is None:
        return
    package, loader = module_from_spec(spec), spec.loader

    def finish(attribute: str) -> Any:
        del vars(package)["__getattr__"]
        loader.exec_module(package)
        return getattr(package, attribute)

    vars(package)["__getattr__"] = finish
    sys.modules[name] = package
    parent, _, child = name.rpartition(".")
    if parent:
        setattr(sys.modules[parent], child, package)


def _late(name: str, *callables: str) -> ModuleType:
    """Stands in for a module, which is imported when one of its `callables` is first called."""
    stand_in = ModuleType(name)

    def look_up(attribute: str) -> Any:
        if sys.modules.get(name) is stand_in:
            raise AttributeError(attribute)
        return getattr(import_module(name), attribute)

    def on_call(attribute: str) -> Callable[..., Any]:
        return lambda *args, **keywords: look_up(attribute)(*args, **keywords)

    vars(stand_in).update({each: on_call(each) for each in callables}, __getattr__=look_up)
    return stand_in


@contextmanager
def _replacing(stand_ins: Mapping[str, ModuleType | None]) -> Iterator[None]:
    """Meanwhile, imports get these. With None, a module seems not to be installed."""
    absent = {name: module for name, module in stand_ins.items() if name not in sys.modules}
    sys.modules.update(absent)  # type: ignore[arg-type]
    try:
        yield
    finally:
        for name in absent:
            del sys.modules[name]


def _import_quickly() -> None:
    for package in ("kubernetes", "kubernetes.utils", "oauthlib", "oauthlib.oauth2"):
        _open_package(package)
    client = import_module("kubernetes.client")
    late = (
        _late("kubernetes.client.api_client", "ApiClient"),
        _late("requests_oauthlib", "OAuth2Session"),
        _late("importlib.metadata", "version"),
        _late("urllib.request", "getproxies"),
        *map(_late, ("multiprocessing", "subprocess", "tempfile")),
    )
    stand_ins: dict[str, ModuleType | None] = {module.__name__: module for module in late}
    stand_ins["typing_extensions"] = typing
    stand_ins["google.auth"] = None  # for the gcp auth-provider, which kubectl no longer has
    with _replacing(stand_ins):
        import_module("kubernetes.config")
        import_module("kubernetes.client.rest")
    vars(client).pop("ApiClient", None)


def _import() -> None:
    """The shortcut knows what today's release imports. With any other, a plain import will do."""
    before = set(sys.modules)
    try:
        _import_quickly()
    except Exception:
        for name in set(sys.modules) - before:
            if name.partition(".")[0] in ("kubernetes", "oauthlib", "urllib3"):
                del sys.modules[name]
        import_module("kubernetes")


_import()

from kubernetes.client.configuration import Configuration  # noqa: E402
from kubernetes.client.exceptions import ApiException  # noqa: E402
from kubernetes.client.rest import RESTClientObject  # noqa: E402
from kubernetes.config.config_exception import ConfigException  # noqa: E402
from kubernetes.config.incluster_config import InClusterConfigLoader  # noqa: E402
from kubernetes.config.kube_config import KubeConfigLoader  # noqa: E402
