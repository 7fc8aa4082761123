"""Makes the pictures in docs/images from real upgrades.

    npm install --prefix /tmp/css github-markdown-css
    .venv/bin/python scripts/summary_picture.py --kubeconfig ~/.kube/config \
        --css /tmp/css/node_modules/github-markdown-css/github-markdown-light.css

Needs a disposable cluster that runs pods, kubectl, Chromium and an emoji font. It creates the
namespace `shop`, refusing one that exists, and deletes it afterwards.
"""

import argparse
import json
import os
import re
import subprocess
import sys
import tempfile
from pathlib import Path

import cmarkgfm
from cmarkgfm.cmark import Options

PICTURES = Path(__file__).parents[1] / "docs/images"
NAMESPACE = "shop"
WIDTH = 960
IMAGES = ("busybox:1.35", "busybox:1.36", "busybox:1.37")
SERVE = "echo ok > /tmp/index.html; exec httpd -f -p 8080 -h /tmp"
CRASH = "echo loading settings; echo \"KeyError: 'DATABASE_URL'\"; exit 1"
API = f'if [ -z "$DATABASE_URL" ]; then {CRASH}; fi; {SERVE}'


def workload(kind, name, image, script, variable="DATABASE_URL", **spec):
    container = {"name": name, "image": image, "command": ["sh", "-c", script]}
    container["env"] = [{"name": variable, "value": "postgres://db/shop"}]
    pod = {"containers": [container], "terminationGracePeriodSeconds": 1}
    if kind == "Job":
        pod["restartPolicy"] = "Never"
    else:
        container["readinessProbe"] = {"httpGet": {"port": 8080}, "periodSeconds": 2}
        spec["selector"] = {"matchLabels": {"app": name}}
    return {
        "apiVersion": "batch/v1" if kind == "Job" else "apps/v1",
        "kind": kind,
        "metadata": {"name": name},
        "spec": spec | {"template": {"metadata": {"labels": {"app": name}}, "spec": pod}},
    }


def release(image, variable, version):
    ports = {"ports": [{"port": 80, "targetPort": 8080}]}
    settings = {"kind": "ConfigMap", "metadata": {"name": "flags"}, "data": {"new": version}}
    services = (
        {"kind": "Service", "metadata": {"name": n}, "spec": {"selector": {"app": n}} | ports}
        for n in ("api", "web")
    )
    return [
        workload("Job", f"migrate-{version}", image, "true"),
        workload("Deployment", "web", image, SERVE, replicas=2),
        workload("Deployment", "api", image, API, variable, replicas=2),
        *({"apiVersion": "v1"} | each for each in (settings, *services)),
    ]


def summaries(kubeconfig, images, folder):
    environ = os.environ | {"KUBECONFIG": str(kubeconfig.resolve())}

    def deploy(objects, expected):
        command = [sys.executable, "-m", "ciwait", "run", "--summary=summary.md", "--"]
        command += ["kubectl", "apply", "-n", NAMESPACE, "-f-"]
        text = "\n".join(map(json.dumps, objects))
        code = subprocess.run(command, input=text, text=True, cwd=folder, env=environ).returncode
        if code != expected:
            sys.exit(f"ciwait exited {code}, not {expected}.")
        return (folder / "summary.md").read_text(encoding="utf-8")

    subprocess.run(["kubectl", "create", "namespace", NAMESPACE], env=environ, check=True)
    try:
        deploy(release(images[0], "DATABASE_URL", "1"), 0)
        passing = deploy(release(images[1], "DATABASE_URL", "2"), 0)
        return {"passing": passing, "failing": deploy(release(images[2], "DATABASE_ULR", "3"), 1)}
    finally:
        subprocess.run(["kubectl", "delete", "namespace", NAMESPACE, "--wait=false"], env=environ)


def photograph(markdown, css, browser, folder, picture):
    body = cmarkgfm.github_flavored_markdown_to_html(markdown, Options.CMARK_OPT_UNSAFE)
    page = folder / "summary.html"
    page.write_text(
        f"<!doctype html><meta charset=utf-8><style>{css.read_text()}</style>"
        f'<body class=markdown-body style="box-sizing: border-box; padding: 24px; font-size: 14px">'
        f"{body}<script>document.title = document.body.offsetHeight</script>",
        encoding="utf-8",
    )

    def chromium(height, *args):
        command = [browser, "--headless", "--hide-scrollbars", f"--window-size={WIDTH},{height}"]
        command += [f"--user-data-dir={folder / 'profile'}", *args, page.as_uri()]
        if os.geteuid() == 0:  # Chromium's sandbox does not start as root
            command.insert(1, "--no-sandbox")
        return subprocess.run(command, capture_output=True, text=True, check=True).stdout

    height = re.search(r"<title>(\d+)", chromium(600, "--dump-dom"))[1]
    chromium(height, "--force-device-scale-factor=2", f"--screenshot={picture}")


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--kubeconfig", type=Path, required=True)
    parser.add_argument("--css", type=Path, required=True, help="github-markdown-light.css")
    parser.add_argument("--images", nargs=3, default=IMAGES, help="with sh and httpd, oldest first")
    parser.add_argument("--browser", default="chromium")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as name:
        made = summaries(options.kubeconfig, options.images, Path(name))
        for which, markdown in made.items():
            picture = PICTURES / f"{which}-summary.png"
            photograph(markdown, options.css, options.browser, Path(name), picture)
            print(f"Wrote {picture}")


if __name__ == "__main__":
    main()
