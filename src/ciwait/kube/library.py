"""Imports the parts of the `kubernetes` package that ciwait uses, and leaves the rest for later.

A plain `import kubernetes` also loads pydantic, requests, OAuth and websockets, for typed models
and logins that ciwait never calls. That alone takes longer than a whole passing run. Whatever
is put off here still loads when it is first used, so the package stays whole.
"""

import gc
import sys
from collections.abc import Callable, Iterator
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


def _on_call(module: str, name: str) -> Callable[..., Any]:
    return lambda *args, **keywords: getattr(import_module(module), name)(*args, **keywords)


@contextmanager
def _putting_off(**names: str) -> Iterator[None]:
    """Meanwhile, `from MODULE import NAME` gives a function that imports the class when called."""
    absent = {name: module for name, module in names.items() if module not in sys.modules}
    for name, module in absent.items():
        sys.modules[module] = ModuleType(module)
        setattr(sys.modules[module], name, _on_call(module, name))
    try:
        yield
    finally:
        for name, module in absent.items():
            del sys.modules[module]
            vars(sys.modules["kubernetes.client"]).pop(name, None)


@contextmanager
def _hiding(module: str) -> Iterator[None]:
    """Meanwhile, an optional import finds that the module is not installed."""
    if module in sys.modules:
        yield
        return
    sys.modules[module] = None  # type: ignore[assignment]
    try:
        yield
    finally:
        del sys.modules[module]


def _import_quickly() -> None:
    for package in ("kubernetes", "kubernetes.utils", "oauthlib", "oauthlib.oauth2"):
        _open_package(package)
    import_module("kubernetes.client")
    with (
        _putting_off(ApiClient="kubernetes.client.api_client", OAuth2Session="requests_oauthlib"),
        _hiding("google.auth"),  # for the gcp auth-provider, which kubectl no longer has
    ):
        import_module("kubernetes.config")
    import_module("kubernetes.client.rest")


def _import() -> None:
    """The shortcut knows what today's release imports. With any other, a plain import will do."""
    before = set(sys.modules)
    try:
        _import_quickly()
    except Exception:
        for name in set(sys.modules) - before:
            if name.partition(".")[0] in ("kubernetes", "oauthlib"):
                del sys.modules[name]
        import_module("kubernetes")


_collecting = gc.isenabled()
gc.disable()  # importing makes many objects and no garbage
try:
    _import()
finally:
    if _collecting:
        gc.enable()

from kubernetes.client.configuration import Configuration  # noqa: E402
from kubernetes.client.exceptions import ApiException  # noqa: E402
from kubernetes.client.rest import RESTClientObject  # noqa: E402
from kubernetes.config.config_exception import ConfigException  # noqa: E402
from kubernetes.config.incluster_config import InClusterConfigLoader  # noqa: E402
from kubernetes.config.kube_config import KubeConfigLoader  # noqa: E402
