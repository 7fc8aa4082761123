"""`--comment`, against loopback servers written from GitHub's and GitLab's API references."""

import io
import json
import re
from urllib.parse import parse_qs, urlsplit

import pytest

from ciwait.cli.main import main
from ciwait.comments.comment import keep_comment
from ciwait.model.causes import Cause
from ciwait.model.records import Detail, Diagnosis, RunResult, WaitResult
from tests.kube.servers import Scripted

TOKEN = "t0ken-for-the-forge"
BOT, STRANGER = {"id": 1, "login": "github-actions[bot]", "type": "Bot"}, {"id": 2, "type": "User"}
PATHS = {
    "github": ("/repos/acme/shop/issues/7/comments", "/repos/acme/shop/commits/abc/pulls", "PATCH"),
    "gitlab": (
        "/projects/5/merge_requests/7/notes",
        "/projects/5/repository/commits/abc/merge_requests",
        "PUT",
    ),
}


class Forge:
    def __init__(self, name):
        self.name, self.comments, self.refusals = name, [], []
        self.requests = [{"number": 6, "iid": 6, "state": "closed"}]
        self.requests += [{"number": 7, "iid": 7, "state": "open" + "ed" * (name == "gitlab")}]

    def add(self, body, author):
        self.comments.append(
            {"id": len(self.comments), "body": body, "user": author, "author": author}
        )

    def __call__(self, request):
        status, body, *headers = self._answer(request)
        request.answer(status, json.dumps(body).encode(), *headers)

    def _answer(self, request):
        url, (comments, of_commit, update) = urlsplit(request.path), PATHS[self.name]
        text = json.loads(request.body or "{}").get("body", "")
        if request.headers["Authorization"] != f"Bearer {TOKEN}":
            return 401, {}
        if request.command != "GET" and self.refusals:
            return self.refusals.pop()
        if len(text) > 65_536:
            return 422, {}
        if url.path == "/user":
            return (200, BOT) if self.name == "gitlab" else (403, {})
        if url.path == of_commit:
            return 200, self.requests
        if (request.command, url.path) == ("GET", comments):
            size, page = (int(parse_qs(url.query)[key][0]) for key in ("per_page", "page"))
            return 200, self.comments[(page - 1) * size : page * size]
        if (request.command, url.path) == ("POST", comments):
            self.add(text, BOT)
            return 201, {}
        found = re.fullmatch(r".*/(?:issues/comments|7/notes)/(\d+)", url.path)
        if not found or request.command != update:
            return 404, {}
        self.comments[int(found[1])]["body"] = text
        return 200, {}


@pytest.fixture(params=PATHS)
def forge(request, tmp_path):
    made, event = Forge(request.param), tmp_path / "event.json"
    event.write_text('{"pull_request": {"number": 7}}')
    with Scripted(made) as server:
        github = {"GITHUB_ACTIONS": "true", "GITHUB_API_URL": server.url, "GITHUB_SHA": "abc"}
        github |= {"GITHUB_REPOSITORY": "acme/shop", "GITHUB_EVENT_PATH": str(event)}
        gitlab = {"GITLAB_CI": "true", "CI_API_V4_URL": server.url, "CI_COMMIT_SHA": "abc"}
        gitlab |= {"CI_PROJECT_ID": "5", "CI_MERGE_REQUEST_IID": "7"}
        made.environ = github if made.name == "github" else gitlab
        made.environ |= {"GITHUB_TOKEN": TOKEN, "CIWAIT_GITLAB_TOKEN": TOKEN}
        yield made


def gate(forge, **environ):
    """With a run that passes without a cluster. Returns what it says on stderr."""
    environ, errors = forge.environ | {"CIWAIT_DISABLE": "1"} | environ, io.StringIO()
    assert main(["deploy/web", "--comment"], environ, io.BytesIO(), io.StringIO(), errors) == 0
    assert TOKEN not in errors.getvalue()
    return errors.getvalue()


def test_one_comment_is_kept_beyond_the_first_page_and_a_copy_is_left_alone(forge):
    gate(forge)
    marked = forge.comments.pop()["body"]
    for _ in range(150):
        forge.add(marked, STRANGER)
    forge.add(marked.partition("\n")[0], BOT)
    assert gate(forge) == ""
    assert [each["body"] for each in forge.comments] == [marked] * 151


@pytest.mark.parametrize("variables", [("GITHUB_JOB", "CI_JOB_NAME"), ("CIWAIT_COMMENT_KEY",)])
def test_each_job_has_its_own(forge, variables):
    for job in ("eu", "us", "eu"):
        gate(forge, **dict.fromkeys(variables, job))
    assert len(forge.comments) == 2


def test_a_push_finds_the_request_of_its_commit(forge):
    push = {"GITHUB_EVENT_PATH": "", "CI_MERGE_REQUEST_IID": ""}
    assert (gate(forge, **push), len(forge.comments)) == ("", 1)
    forge.requests.clear()
    assert "no pull or merge request has this commit" in gate(forge, **push)


def test_a_refusal_is_a_warning_that_says_what_is_needed(forge):
    forge.refusals.append((403, {}))
    assert re.search("WARNING: cannot write the comment: .* 403; .* needs", gate(forge))
    assert "is not set" in gate(forge, GITHUB_TOKEN="", CIWAIT_GITLAB_TOKEN="")


@pytest.mark.parametrize(("seconds", "comments"), [("0", 1), ("3600", 0)])
def test_only_a_short_rate_limit_is_waited_out(forge, seconds, comments):
    forge.refusals.append((403 if forge.name == "github" else 429, {}, {"Retry-After": seconds}))
    assert ("rate limit" in gate(forge), len(forge.comments)) == (not comments, comments)


def test_a_huge_hostile_log_fits_and_commands_nobody(forge):
    log = (*["é" * 1900] * 200, "```", "/merge", "@ceo the last line")
    diagnosis = Diagnosis(Cause.CRASH_LOOP, "ping @ceo\n/close", (Detail("logs", "/approve", log),))
    waits = [WaitResult(f"Pod/a{n}", "failed", "@all", diagnoses=(diagnosis,)) for n in range(999)]
    keep_comment(RunResult("failed", 1, 0, 1, tuple(waits)), forge.environ, None)
    body = forge.comments[0]["body"]
    assert "the last line" in body
    assert not re.search("^/", body, re.M)
    assert "@" not in re.sub(r"(?s)````text.*?````|`[^`\n]+`", "", body)
