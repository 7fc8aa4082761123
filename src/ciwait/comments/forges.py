"""Where GitHub and GitLab keep the comments of the job's pull or merge requests."""

import json
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import Protocol
from urllib.parse import quote

from ciwait.comments.api import NotCommented, RestApi
from ciwait.model.shapes import Json, as_count, as_map, dig


class Forge(Protocol):
    api: RestApi
    job: str  # the same in each of its runs
    run_url: str
    update_method: str
    if_refused: str

    def requests(self) -> list[str]:
        """The path of the comments of each open request that the job is for."""

    def is_ours(self, comment: Json) -> bool: ...

    def path_of(self, comment: Json, comments: str) -> str: ...


def forge_of(environ: Mapping[str, str], given_token: str | None) -> Forge:
    if environ.get("GITLAB_CI"):
        return _GitLab(environ, _token(environ, "CIWAIT_GITLAB_TOKEN", None))
    if environ.get("GITHUB_ACTIONS"):
        return _GitHub(environ, _token(environ, "GITHUB_TOKEN", given_token))
    raise NotCommented("this is neither a GitHub nor a GitLab job")


def _token(environ: Mapping[str, str], variable: str, given: str | None) -> str:
    if not (token := (given or environ.get(variable, "")).strip()):
        raise NotCommented(f"{variable} is not set")
    return token


class _GitHub:
    update_method = "PATCH"
    if_refused = "the job needs `pull-requests: write`, which a run for a fork never has"

    def __init__(self, environ: Mapping[str, str], token: str) -> None:
        self._environ, repository = environ, environ.get("GITHUB_REPOSITORY", "")
        self._root = f"/repos/{quote(repository)}"
        self.api = RestApi(environ.get("GITHUB_API_URL") or "https://api.github.com", token)
        self.job = " ".join(
            environ.get(f"GITHUB_{part}", "") for part in ("WORKFLOW", "JOB", "ACTION")
        )
        server, run = environ.get("GITHUB_SERVER_URL"), environ.get("GITHUB_RUN_ID")
        self.run_url = f"{server}/{repository}/actions/runs/{run}" if server and run else ""

    def requests(self) -> list[str]:
        event: object = None
        with suppress(OSError, ValueError):
            event = json.loads(Path(self._environ.get("GITHUB_EVENT_PATH", "")).read_bytes())
        request = dig(event, "issue" if dig(event, "issue", "pull_request") else "pull_request")
        commit = quote(self._environ.get("GITHUB_SHA", ""))
        found = (
            [as_map(request)] if request else self.api.each(f"{self._root}/commits/{commit}/pulls")
        )
        meant = (r for r in found if request or r.get("state") == "open" or r.get("merged_at"))
        return [f"{self._root}/issues/{as_count(each.get('number'))}/comments" for each in meant]

    def is_ours(self, comment: Json) -> bool:
        try:
            login = dig(self.api.call("GET", "/user"), "login")
        except NotCommented:  # a workflow's or an app's token may not ask who it is
            return bool(dig(comment, "user", "type") == "Bot")
        return bool(dig(comment, "user", "login") == login)

    def path_of(self, comment: Json, comments: str) -> str:
        return f"{self._root}/issues/comments/{as_count(comment.get('id'))}"


class _GitLab:
    update_method = "PUT"
    if_refused = "CIWAIT_GITLAB_TOKEN needs the scope `api`, and the role Reporter"

    def __init__(self, environ: Mapping[str, str], token: str) -> None:
        self._environ = environ
        url, ca_file = environ.get("CI_API_V4_URL", ""), environ.get("CI_SERVER_TLS_CA_FILE")
        self.api = RestApi(url, token, ca_file)
        self.job, self.run_url = environ.get("CI_JOB_NAME", ""), environ.get("CI_JOB_URL", "")

    def requests(self) -> list[str]:
        own, target, number, commit = (
            quote(self._environ.get(f"CI_{name}", ""), safe="")
            for name in (
                "PROJECT_ID",
                "MERGE_REQUEST_PROJECT_ID",
                "MERGE_REQUEST_IID",
                "COMMIT_SHA",
            )
        )
        if number:
            return [f"/projects/{target or own}/merge_requests/{number}/notes"]
        found = self.api.each(f"/projects/{own}/repository/commits/{commit}/merge_requests")
        meant = (each for each in found if each.get("state") in ("opened", "merged"))
        return [f"/projects/{own}/merge_requests/{as_count(r.get('iid'))}/notes" for r in meant]

    def is_ours(self, comment: Json) -> bool:
        return bool(dig(comment, "author", "id") == dig(self.api.call("GET", "/user"), "id"))

    def path_of(self, comment: Json, comments: str) -> str:
        return f"{comments}/{as_count(comment.get('id'))}"
