"""Programs from conda-forge, installed on first use in a cache folder.

`python -m tests.support.binaries` installs the cluster's; with a program's name, it runs that.
"""

import asyncio
import functools
import hashlib
import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

OWN_CLUSTER = "TEST_KUBECONFIG"
SERVER = ("kubernetes-server 1.34.*", "etcd")
LINTERS = ("actionlint", "shellcheck")
CI_CLIENTS = ("act", "nodejs", "rsync")
TOFU = ("opentofu", "terraform-provider-kubernetes 3.*", "terraform-provider-helm 3.*")
PACKAGES = {
    "etcd": SERVER,
    "kube-apiserver": SERVER,
    "kube-controller-manager": SERVER,
    "kubectl": ("kubernetes-client 1.34.*",),
    "helm": ("kubernetes-helm 4.*",),
    "helm3": ("kubernetes-helm 3.*",),
    "helmfile": ("helmfile",),
    "tofu": TOFU,
    "act": CI_CLIENTS,
    "npm": CI_CLIENTS,
    "aws": ("awscli 2.*",),
    "actionlint": LINTERS,
    "shellcheck": LINTERS,
}
_FILES = {"helm3": "helm"}
USE_OWN_CLUSTER = f"""\
Use a disposable cluster of your own instead, such as kind:
    kind create cluster --kubeconfig ~/kind.yaml
    {OWN_CLUSTER}=~/kind.yaml make demo test"""


class Unavailable(Exception):
    """A program cannot be installed. The message says what to do about it."""


@functools.cache
def find(program):
    """The path of `program`, installed first if need be. Failing that, a client on PATH will do."""
    specs = PACKAGES[program]
    digest = hashlib.sha256(repr(specs).encode()).hexdigest()[:8]
    prefix = cache_folder() / f"{specs[0].split()[0]}-{digest}"
    if not prefix.exists():
        try:
            _install(specs, prefix)
        except Unavailable:
            if specs is SERVER or not (on_path := shutil.which(program)):
                raise
            return Path(on_path)
    return prefix / "bin" / _FILES.get(program, program)


@functools.cache
def python_with(*requirements):
    """The bin folder of a virtual environment for a tool from PyPI."""
    folder = cache_folder() / f"venv-{requirements[0].partition('=')[0]}"
    if not (folder / "complete").exists():
        uv = [sys.executable, "-m", "uv", "--quiet"]
        subprocess.run([*uv, "venv", "--clear", "--python", sys.executable, folder], check=True)
        subprocess.run([*uv, "pip", "install", "--python", folder, *requirements], check=True)
        (folder / "complete").touch()
    return folder / "bin"


def cache_folder():
    return Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "ciwait-dev"


def own_kubeconfig():
    """The developer's own cluster, if they named one."""
    path = os.environ.get(OWN_CLUSTER)
    if path and not Path(path).is_file():
        raise Unavailable(f"{OWN_CLUSTER} names {path}, which is not a file.")
    return Path(path).resolve() if path else None


def _install(specs, prefix):
    # Renaming a finished folder into place keeps concurrent and interrupted installs harmless.
    prefix.parent.mkdir(parents=True, exist_ok=True)
    staging = Path(tempfile.mkdtemp(dir=prefix.parent, prefix="installing-"))
    print(f"Installing {', '.join(specs)} from conda-forge in {prefix.parent}", file=sys.stderr)
    try:
        asyncio.run(_download(specs, staging))
        try:
            staging.rename(prefix)
        except OSError:
            if not prefix.exists():
                raise
    finally:
        shutil.rmtree(staging, ignore_errors=True)


async def _download(specs, target):
    import rattler
    from rattler.exceptions import GatewayError, InstallerError, SolverError

    names, advice = " and ".join(specs), f"\n{USE_OWN_CLUSTER}" if specs is SERVER else ""
    platform = rattler.Subdir.current()
    try:
        records = await rattler.solve(
            ["conda-forge"],
            specs,
            gateway=rattler.Gateway(cache_dir=cache_folder() / "repodata"),
            platforms=[platform, "noarch"],
            virtual_packages=rattler.VirtualPackage.detect(),
        )
        packages = cache_folder() / "packages"
        await rattler.install(records, target, cache_dir=packages, show_progress=False)
    except SolverError:
        raise Unavailable(f"conda-forge has no build of {names} for {platform}.{advice}") from None
    except (GatewayError, InstallerError) as error:
        raise Unavailable(f"Could not install {names} from conda-forge: {error}{advice}") from None


def main(argv):
    try:
        if argv:
            program = find(argv[0])
            path = f"{program.parent}{os.pathsep}{os.environ['PATH']}"
            os.execve(program, argv, os.environ | {"PATH": path})
        if not own_kubeconfig():
            find("kube-apiserver")
        find("kubectl")
    except Unavailable as error:
        sys.exit(str(error))


if __name__ == "__main__":
    main(sys.argv[1:])
    os._exit(0)  # rattler's threads can crash Python's own shutdown just after an install
