"""`install_pins.py UV_PINS PINS PYTHON`: pip installs uv, and uv installs PINS for PYTHON.

uv does not read pip's configuration, so this hands it what says where packages come from.
"""

import ast
import os
import re
import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

PIP = (sys.executable, "-I", "-m", "pip")
PINNED = ("--quiet", "--require-hashes", "--no-deps", "--only-binary=:all:", "--requirement")
# Whatever a job has set for its own packages, uv goes to a folder, and `config list` prints all.
PIP_OVERRIDES = {
    "PIP_DISABLE_PIP_VERSION_CHECK": "1",
    "PIP_QUIET": "0",
    "PIP_REQUIRE_VIRTUALENV": "0",
    "PIP_ROOT_USER_ACTION": "ignore",
    "PIP_USER": "0",
}
# Variables, because a command line would show an index's password to other users.
UV_VARIABLES = {
    "index-url": ("UV_DEFAULT_INDEX",),
    "extra-index-url": ("UV_INDEX",),
    "find-links": ("UV_FIND_LINKS",),
    "trusted-host": ("UV_INSECURE_HOST",),
    "cert": ("SSL_CERT_FILE",),
    "client-cert": ("SSL_CLIENT_CERT",),
    "proxy": ("HTTP_PROXY", "HTTPS_PROXY"),
    "timeout": ("UV_HTTP_TIMEOUT",),
}


def pip_settings() -> dict[str, str]:
    """From pip's files and variables, with pip's precedence."""
    listing = subprocess.check_output([*PIP, "config", "list"], env=os.environ | PIP_OVERRIDES)
    lines = re.findall(r"^(\S+?)\.([\w-]+)=(['\"].*)", os.fsdecode(listing), re.MULTILINE)
    return {
        name.removeprefix("default-"): value
        for wanted in ("global", "install", "download", ":env:")
        for section, name, literal in lines
        if section == wanted and (value := ast.literal_eval(literal.strip()))
    }


def uv_environment(settings: dict[str, str]) -> dict[str, str]:
    """A job's own `UV_` variables are for its own packages, so they are left out."""
    bundle = os.environ.get("REQUESTS_CA_BUNDLE") or os.environ.get("CURL_CA_BUNDLE", "")
    links = map(os.path.expanduser, settings.get("find-links", "").split())
    values = settings | {
        "extra-index-url": " ".join(settings.get("extra-index-url", "").split()),
        # pip passes over a folder that is missing, and uv would fail.
        "find-links": ",".join(link for link in links if "://" in link or Path(link).exists()),
        "trusted-host": " ".join(settings.get("trusted-host", "").split()),
        "cert": os.path.expanduser(settings.get("cert", bundle)),  # noqa: PTH111 - keeps "" empty
        "timeout": settings.get("timeout", "").partition(".")[0],
    }
    inherited = {name: value for name, value in os.environ.items() if not name.startswith("UV_")}
    return inherited | {
        variable: values[name]
        for name, variables in UV_VARIABLES.items()
        for variable in variables
        if values.get(name)
    }


def uv_options(settings: dict[str, str]) -> list[str]:
    # Like pip, look in every index. The hashes make that safe.
    options = ["--no-config", "--system-certs", "--index-strategy=unsafe-first-match"]
    if settings.get("no-index", "").lower() in ("1", "y", "yes", "t", "true", "on"):
        options.append("--no-index")
    if settings.get("keyring-provider") != "disabled":
        options.append("--keyring-provider=subprocess")
    return options


def install(uv_pins: str, pins: str, python: str) -> None:
    settings = pip_settings()
    # On the environment's file system, so that uv can link files instead of copying them.
    with TemporaryDirectory(dir=Path(python).parents[1], ignore_cleanup_errors=True) as scratch:
        into_scratch = ("--no-cache-dir", "--target", scratch, "--prefix=")
        subprocess.check_call(
            [*PIP, "install", *into_scratch, *PINNED, uv_pins], env=os.environ | PIP_OVERRIDES
        )
        # pip's name for the folder of programs differs between systems.
        (uv,) = Path(scratch).glob("*/uv.exe" if os.name == "nt" else "bin/uv")
        places = ("--python", python, "--cache-dir", f"{scratch}/cache")
        subprocess.check_call(
            [uv, "pip", "install", *places, *uv_options(settings), *PINNED, pins],
            env=uv_environment(settings),
        )


if __name__ == "__main__":
    try:
        install(*sys.argv[1:])
    except subprocess.CalledProcessError as error:
        sys.exit(error.returncode)  # pip or uv has said why
