"""Writes the summary into the job's own comment, or into a new one."""

import re
from collections.abc import Mapping
from hashlib import sha256
from urllib.parse import quote

from ciwait.comments.api import NotCommented
from ciwait.comments.forges import Forge, forge_of
from ciwait.model.records import RunResult
from ciwait.model.shapes import as_text
from ciwait.report import summary

_MOST_BYTES = 60_000  # GitHub takes 65,536 characters
_QUICK_ACTION = re.compile(r"^(?=/)", re.MULTILINE)  # GitLab runs a line such as /merge


def keep_comment(run: RunResult, environ: Mapping[str, str], token: str | None) -> None:
    """`run` is masked already. Raises `NotCommented`."""
    forge = forge_of(environ, token)
    marker = f"<!-- ciwait {_key(run, forge, environ)} -->"
    link = forge.run_url and f"\n[The job's log]({quote(forge.run_url, safe=':/%')})\n"
    text = _QUICK_ACTION.sub(" ", summary.render(run, _MOST_BYTES))
    try:
        if not (found := forge.requests()):
            raise NotCommented("no pull or merge request has this commit")
        _put(forge, found[0], marker, f"{marker}\n{text}{link}")
    except NotCommented as error:
        if error.status not in (401, 403, 404):
            raise
        raise NotCommented(f"{error.strerror}; {forge.if_refused}") from None


def _key(run: RunResult, forge: Forge, environ: Mapping[str, str]) -> str:
    """GitHub gives the jobs of a matrix one name, so by default their targets tell them apart."""
    places = sorted({(wait.context or "", wait.namespace or "") for wait in run.waits})
    leg = environ.get("CIWAIT_COMMENT_KEY") or ("" if environ.get("GITLAB_CI") else str(places))
    return sha256(f"{forge.job}\n{leg}".encode(errors="replace")).hexdigest()[:16]


def _put(forge: Forge, comments: str, marker: str, body: str) -> None:
    for comment in forge.api.each(comments):
        if as_text(comment.get("body")).startswith(marker) and forge.is_ours(comment):
            forge.api.call(forge.update_method, forge.path_of(comment, comments), {"body": body})
            return
    forge.api.call("POST", comments, {"body": body})
