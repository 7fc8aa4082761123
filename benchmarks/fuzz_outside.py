"""Fuzz targets for what apps, clusters and users' URLs hand to ciwait. See fuzz.py."""

import base64
import contextlib
import gzip
import io
import json
import re
import warnings
from urllib.parse import urlsplit

from ciwait.cli.arguments import parse_arguments
from ciwait.config.keys.resources import parse_url
from ciwait.config.plan import build_plan
from ciwait.expr.checks import parse_check
from ciwait.expr.patterns import matches, problem_with
from ciwait.expr.time_limit import TooSlow
from ciwait.kube.http.credentials import expiry_note
from ciwait.logs.excerpt.choice import chosen, differ, telling
from ciwait.logs.signatures import has_no_command, signature_of
from ciwait.masking.mask import Mask
from ciwait.masking.shapes import without_query_values
from ciwait.masking.values import secret_values
from ciwait.model.errors import BadValue, InputError
from ciwait.model.parse import parse_object
from ciwait.model.plan import HttpCheck
from ciwait.model.questions import Answer, Get, climbs
from ciwait.model.shapes import as_map
from ciwait.model.text import clip
from ciwait.probes.exchange import AppResponse, _redirect, path_and_query
from ciwait.probes.service_proxy import status_object
from ciwait.release.helm_record import UnreadableRecord, read_record
from ciwait.rules.app_checks.answers import exchange_of, judge_answer
from ciwait.rules.app_checks.requests import for_url
from ciwait.rules.diagnosis.template_diff import differences
from ciwait.rules.gitops.flux import _inventory
from ciwait.rules.kinds.simple import kinds_that_remain
from ciwait.rules.pods import messages
from ciwait.rules.pods.faults.pull_errors import classify_pull_error

SECRET = "s3cr3t-Value"


def logs(text):
    lines = text.split("\n")
    excerpt = chosen(lines)
    telling(excerpt)
    differ(excerpt, lines)
    signature_of(lines)
    assert len(clip(clip(text, 200), 100)) <= 100


def masking(text):
    mask = Mask()
    mask.hide(
        secret_values({"apiVersion": "v1", "kind": "Secret", "stringData": {"password": SECRET}})
    )
    assert SECRET not in mask.quotation(f"{text} {SECRET} {text}")


def urls(text):
    climbs(text)
    without_query_values(text)
    with contextlib.suppress(BadValue):
        url = parse_url(text)
        assert parse_url(url.address).address == url.address


def http(text):
    with contextlib.suppress(InputError):
        request = parse_arguments(["service/a", f"--http={text}"], {}).request
        build_plan(request, {}, io.BytesIO())


def helm(text):
    for data in (text.encode(), gzip.compress(text.encode(), 1)):
        stored = {"kind": "ConfigMap", "data": {"release": base64.b64encode(data).decode()}}
        with contextlib.suppress(UnreadableRecord):
            read_record(parse_object(stored))


def inventory(text):
    _inventory(parse_object({"status": {"inventory": {"entries": [{"id": text}]}}}))


def kubelet(text):
    image, _, message = text.partition("|")
    classify_pull_error(message or text, image)
    for read in (messages.gist, messages.closed_port, messages.what_is_missing, has_no_command):
        read(text)
    messages.without_pod_name(text)
    condition = {"type": "A", "status": "True", "message": text}
    kinds_that_remain(parse_object({"kind": "Namespace", "status": {"conditions": [condition]}}))


def tokens(text):
    for claims in (text, base64.urlsafe_b64encode(text.encode()).decode()):
        expiry_note(f"Bearer a.{claims}.c", None, 2e9)


def regexes(text):
    """As Python's `re` reads it, but for its rules on the Turkish i and on empty text."""
    pattern, _, line = text.partition("\t")
    if not line or len(pattern) > 40 or re.search("[\u0130\u0131]", text) or problem_with(pattern):
        return
    with contextlib.suppress(TooSlow), warnings.catch_warnings(action="ignore"):
        assert matches(pattern, line[:10]) == bool(re.search(pattern, line[:10]))


def answers(text):
    status_object(text.encode())
    check = HttpCheck(contains=("",), jsonpath=(parse_check("jsonpath", "{..a[*].b}=1"),))
    request = for_url(check, parse_url(f"http://user:{SECRET}@app.example/"))
    verdict = judge_answer(request, Answer(0, 200, text.replace("@", SECRET)))
    assert SECRET not in f"{verdict.message} {list(exchange_of(verdict))}"


def redirects(text):
    url = "http://app.example/a/b"
    if target := _redirect(Get(url), url, AppResponse(302, text, None)):
        assert urlsplit(target).hostname == "app.example"
        path_and_query(target)


def templates(text):
    try:
        old, new = (as_map(json.loads(half)) for half in text.split("|"))
    except (ValueError, RecursionError):
        return
    list(differences(old, new))
    assert not list(differences(new, new))


RECORD = {
    "version": 2,
    "info": {"status": "deployed", "description": "Rollback to 1"},
    "manifest": "---\n# Source: a.yaml\nkind: A\n",
    "hooks": [{"events": ["pre-rollback"], "last_run": {"phase": "Failed"}, "kind": "Job"}],
}
CONTAINER = {"name": "a", "image": "b:1", "args": ["--token", "1"], "env": [{"name": "A1"}]}
TEMPLATE = json.dumps({"metadata": {"labels": {"a": "1"}}, "spec": {"containers": [CONTAINER]}})
TARGETS = {
    "logs": (
        logs,
        [
            'Traceback (most recent call last):\n  File "a.py", line 1, in b\nKeyError: 1',
            '{"level":50,"time":1,"msg":"a\\nb","err":{"stack":"Error: x\\n    at b (c.js:1:2)"}}',
            "\x1b[31mpanic: x\x1b[0m\n\ngoroutine 1 [running]:\nmain.a()\n\t/a.go:1 +0x1\nUsage:",
        ],
    ),
    "masking": (
        masking,
        ['password="a" token: Ab3dEf6hIj9 db://a:b@c a:b@tcp(', "-----BEGIN PRIVATE KEY-----\nAb"],
    ),
    "urls": (urls, ["https://a:b%40@c.example:80/d/%2e./e?token=f&g#h", "http://[::1]/"]),
    "http": (
        http,
        [":80/a?b=c", "{path: /a, port: web, status: [200], headers: {A: b}, jsonpath: .a=1}"],
    ),
    "helm": (helm, [json.dumps(RECORD)]),
    "answers": (answers, ['{"a": [{"b": "@"}, {"b": 1e400}], "@": null}', '{"kind": "Status"}']),
    "redirects": (redirects, ["https://app.example:8/c?d#e", "//u@[::1]/", "../c"]),
    "templates": (templates, [f"{TEMPLATE}|{TEMPLATE.replace('1', '2')}"]),
    "inventory": (inventory, ["shop_web_apps_Deployment"]),
    "kubelet": (
        kubelet,
        ['a/b:1|Failed to pull image "a/b:1": rpc error: code = NotFound desc = 404 not found'],
    ),
    "tokens": (tokens, ['{"exp": 1700000000}', '{"exp": 1e400}']),
    "regexes": (regexes, [r"(?i)\b[\w-]{1,2}(?:a|\S)+$" + "\tm\xb2 a", "(?x)a{d} #[\n[]{]\ta{d}]"]),
}
