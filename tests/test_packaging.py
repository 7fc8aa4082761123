"""The wheel, the image's inputs, the GitLab template and the release's tags."""

import os
import re
import shutil
import subprocess
import sys
import tomllib
import zipfile
from importlib.metadata import packages_distributions
from pathlib import Path

import pytest
import yaml
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

from ciwait import __version__
from ciwait.cli.arguments import parse_arguments

ROOT = Path(__file__).parents[1]
JOB = yaml.safe_load((ROOT / "gitlab/ciwait.yml").read_text())[".ciwait"]


def run(*command, **options):
    return subprocess.run(command, capture_output=True, text=True, timeout=120, **options)


def test_a_wheel_built_from_the_images_files_runs_outside_the_checkout(tmp_path):
    context, site = tmp_path / "context", tmp_path / "site"
    allowed = re.findall(r"^!(.*)", (ROOT / ".dockerignore").read_text(), re.M)
    for name in allowed:
        (context / name).parent.mkdir(parents=True, exist_ok=True)
        (shutil.copytree if (ROOT / name).is_dir() else shutil.copy)(ROOT / name, context / name)
    copied = re.findall(r"^COPY (?!--from)(.*) \S+$", (ROOT / "Dockerfile").read_text(), re.M)
    assert sorted(" ".join(copied).split()) == sorted(allowed)

    run(sys.executable, "-m", "flit_core.wheel", "--outdir", tmp_path, cwd=context, check=True)
    with zipfile.ZipFile(next(tmp_path.glob("*.whl"))) as wheel:
        wheel.extractall(site)
    code = (
        "import sys; sys.path.insert(0, 'site'); from importlib.metadata import distribution; "
        "(script,) = distribution('ciwait').entry_points; main = script.load(); "
        "print(main.__code__.co_filename, flush=True); main()"
    )
    done = run(sys.executable, "-I", "-c", code, "validate", "deploy/api", cwd=tmp_path)
    assert done.returncode == 0, done.stderr
    assert done.stdout.startswith(str(site))
    assert "Deployment/api" in done.stdout


def pinned(name):
    text = (ROOT / f"requirements/{name}.txt").read_text()
    return dict(re.findall(r"^([\w-]+)==(\S+).*\\\n +--hash=", text, re.M))


@pytest.mark.parametrize(
    ("name", "extras"),
    [("runtime", ["cel"]), ("image", ["cel", "aws", "gcp", "azure"])],
)
def test_the_pins_satisfy_the_project_and_are_the_tested_ones(name, extras):
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
    optional = [each for extra in extras for each in project["optional-dependencies"][extra]]
    pins = pinned(name)
    for needed in map(Requirement, project["dependencies"] + optional):
        assert pins[needed.name] in needed.specifier
    assert pins.items() <= pinned("dev").items()


def test_the_runner_actions_uv_is_the_tested_one():
    assert pinned("uv") == {"uv": pinned("dev")["uv"]}


def test_a_run_needs_nothing_that_only_the_image_has():
    package = ROOT / "src/ciwait"
    in_own_process = ("__main__", "aws", "azure", "gcp", "web")
    modules = [
        ".".join(path.relative_to(package.parent).with_suffix("").parts).removesuffix(".__init__")
        for path in package.rglob("*.py")
        if path.stem not in in_own_process
    ]
    left_out = pinned("image").keys() - pinned("runtime").keys()
    blocked = [
        name
        for name, owners in packages_distributions().items()
        if left_out & set(map(canonicalize_name, owners))
    ]
    assert {"botocore", "google", "msal"} <= set(blocked)
    # `kubernetes` tries google.auth, and does without it.
    code = f"""
import sys
sys.modules.update(dict.fromkeys({blocked}))
for name in {modules}:
    __import__(name)
"""
    done = run(sys.executable, "-c", code)
    assert done.returncode == 0, done.stderr


def test_the_entry_point_with_arguments_is_the_command():
    done = run(sys.executable, ROOT / "entrypoint.py", "--version")
    assert (done.returncode, done.stdout) == (0, f"ciwait {__version__}\n")


def gitlab_job(shell, folder, **variables):
    """Runs the template's script with a `ciwait` that prints its arguments and exits 3."""
    (folder / "ciwait").write_text("#!/bin/sh\nprintf '%s\\n' \"$@\"\nexit 3\n")
    (folder / "ciwait").chmod(0o755)
    environ = {"PATH": f"{folder}:{os.environ['PATH']}", **variables}
    done = run(shell, "-eu", "-c", "\n".join(JOB["script"]), cwd=folder, env=environ)
    assert done.returncode == 3, done.stderr
    return done.stdout.splitlines()


@pytest.mark.parametrize("shell", ["sh", "bash"])
def test_the_gitlab_template_passes_variables_as_arguments_only(shell, tmp_path):
    arguments = gitlab_job(
        shell,
        tmp_path,
        KUBE_CONTEXT="group/project:agent",
        KUBE_NAMESPACE="shop",
        CIWAIT_TIMEOUT="2m",
        CIWAIT_RELEASE="shop",
        CIWAIT_FILE="my waits.yaml\n  $(id)\nFILES\n*\n",
        CIWAIT_RESOURCES="job/a\njob/b",
        CIWAIT_ARGS="--skip * --name `id`;",
    )
    request = parse_arguments(arguments, {}).request
    assert request.files == ("my waits.yaml", "$(id)", "FILES", "*")
    assert (request.resources, request.skips) == (("job/a", "job/b"), ("*",))
    assert [release["release"].value for release in request.releases] == ["shop"]
    # No --context: as a flag, KUBE_CONTEXT would override a wait file's `defaults`.
    assert {name: setting.value for name, setting in request.flags.items()} == {
        "namespace": "shop",
        "timeout": 120,
        "name": "`id`;",
    }


def test_the_gitlab_template_keeps_the_reports_that_it_writes(tmp_path):
    outputs = parse_arguments(gitlab_job("sh", tmp_path, CIWAIT_EVIDENCE="true"), {}).outputs
    assert JOB["artifacts"] == {
        "when": "always",
        "paths": [outputs.junit, outputs.summary, outputs.report, outputs.evidence],
        "reports": {"junit": outputs.junit},
    }


def test_a_release_points_its_tags_at_the_image_and_leaves_the_branch_alone(tmp_path):
    origin, clone = tmp_path / "origin", tmp_path / "clone"
    environ = {"PATH": os.environ["PATH"], "HOME": str(tmp_path), "EMAIL": "ci@example.com"}
    environ |= {"GIT_AUTHOR_NAME": "CI", "GIT_COMMITTER_NAME": "CI"}

    def git(folder, *args):
        return run("git", "-C", folder, *args, env=environ, check=True).stdout

    def release(version):
        git(clone, "switch", "main")
        script = ROOT / "scripts/tag-release.sh"
        return run("bash", script, version, f"example/ciwait:{version}", cwd=clone, env=environ)

    def show(revision, path):
        return yaml.safe_load(git(origin, "show", f"{revision}:{path}"))

    shutil.copytree(ROOT / "gitlab", clone / "gitlab")
    shutil.copy(ROOT / "action.yml", clone)
    git(tmp_path, "init", "--bare", origin)
    git(clone, "init", "--initial-branch=main")
    git(clone, "add", ".")
    git(clone, "commit", "-m", "Start")
    git(clone, "remote", "add", "origin", origin)
    git(clone, "push", "origin", "main")

    assert [release(version).returncode == 0 for version in ("1.0.0", "1.1.0", "1.0.0")] == [
        True,
        True,
        False,
    ]
    images = [show(name, "action.yml")["runs"]["image"] for name in ("main", "v1.0.0", "v1")]
    assert images == [
        "Dockerfile",
        "docker://example/ciwait:1.0.0",
        "docker://example/ciwait:1.1.0",
    ]
    job = show("v1", "gitlab/ciwait.yml")[".ciwait"]
    assert job["variables"]["CIWAIT_IMAGE"] == "example/ciwait:1.1.0"
