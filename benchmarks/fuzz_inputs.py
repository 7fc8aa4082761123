"""Fuzz targets for files, charts and command lines. See fuzz.py."""

import contextlib
import io

from ciwait.cli.arguments import parse_arguments
from ciwait.config.plan import build_plan
from ciwait.config.sources import is_content, is_content_in_words
from ciwait.model.errors import InputError
from ciwait.release.helm_record import Rendered
from ciwait.release.member_waits import read_templates
from ciwait.release.recorder import subcommand_of

FROM_STDIN = parse_arguments(["-f", "-"], {}).request
[RELEASE] = build_plan(parse_arguments(["--release=shop"], {}).request, {}, io.BytesIO()).waits


def files(text):
    with contextlib.suppress(InputError):
        assert build_plan(FROM_STDIN, {}, io.BytesIO(text.encode())).waits


def charts(text):
    with contextlib.suppress(InputError):
        read_templates([Rendered("a.yaml", text)], RELEASE, ())


def commands(text):
    subcommand_of(text.split("\t"))
    is_content(text)
    is_content_in_words(text.split())


MANIFEST = """\
apiVersion: v1
kind: Pod
metadata:
  name: a
  annotations: {ciwait/fail-on: log-line=a, pulumi.com/skipAwait: "true", helm.sh/hook: pre-install}
spec: {containers: [{name: a, image: "b:1"}]}
---
{"apiVersion": "v1", "kind": "Secret", "metadata": {"name": "a"}, "data": {"a": "YTovL2I6Y0Bk"}}
"""
WAITS = """\
- {release: shop, revision: 2, fail-on: [log-line=a, {condition: B}]}
- {resource: "http://a.example/", http: {status: [200], contains: a}}
- {resource: job/a, log-line: '(?<a>[[:alpha:]])\\z'}
"""
TARGETS = {
    "files": (files, [MANIFEST, WAITS]),
    "charts": (charts, [MANIFEST, "kind: List\nitems:\n- {kind: Job, apiVersion: batch/v1}"]),
    "commands": (
        commands,
        ["sh\t-ec\thelm up -n a \\\n--kube-context='b'", "kubectl\t-na\t--", '{"apiVersion": 1}'],
    ),
}
