"""What containerd, CRI-O and Docker say when a pull fails, with the registries' words inside."""

import re

from ciwait.model.causes import Cause

# Tried in order, on an error whose names and quotations have each become `_`.
_PHRASES = {
    Cause.REGISTRY_UNREACHABLE: (
        r"dial tcp|no such host|connection (refused|reset|timed out|lost)|broken pipe|\bEOF\b",
        r"time(d )?out|deadline exceeded|context cancel|no progress in|stream error|GOAWAY",
        r"\b(tls|x509):|HTTP response to HTTPS client",
        r"too ?many ?requests|qps exceeded|rate (limit|exceeded)",
        r"(status|code|HTTP)\D{0,30}\b(408|429|5\d\d)\b",
        r"internal server error|bad gateway|(service|registry( is)?) ?unavailable",
    ),
    Cause.IMAGE_STORAGE: (
        r"no space left|disk quota exceeded|read-only file system|too many open files",
        r"no such file or directory|executable file not found|cannot allocate memory",
        r"(?-i:permission denied)",  # a registry writes it with a capital
        r"failed to (extract|register) layer|\bsnapshot\b|content (store|digest)|\blease\b",
        r"layer not known|ApplyLayer|processing tar file",
    ),
    Cause.IMAGE_REJECTED: (
        r"signature ?validation ?failed|source image rejected|rejected by policy",
        r"short[- ]name (_ did not resolve|resolution enforced|mode is enforcing)",
        r"registry \S+ is blocked|is no longer supported|image format v1|unsupported manifest",
    ),
    Cause.IMAGE_UNAUTHORIZED: (
        r"unauthorized|not authorized|forbidden|\bdenied\b|insufficient_scope|no pull access",
        r"authentication (is )?required|authorization failed|no basic auth credentials",
        r"unable to retrieve auth token|bad credentials|token has expired",
        r"(status|code|HTTP)\D{0,30}\b40[13]\b|\btoken:\D*(status|code)\D{0,30}\b4\d\d\b",
    ),
    Cause.IMAGE_NOT_FOUND: (
        r"not ?found|does not exist|(manifest|name|blob) unknown|not known to registry",
        r"was deleted or has expired|(status|code|HTTP)\D{0,30}\b404\b",
        r"no match(ing manifest)? for|no image found in (manifest list|image index)",
    ),
}
# Where attempts disagree, one that may yet work decides. Then one that got past the login.
_AMONG_ATTEMPTS = (
    Cause.REGISTRY_UNREACHABLE,
    Cause.IMAGE_STORAGE,
    Cause.IMAGE_REJECTED,
    Cause.IMAGE_NOT_FOUND,
    Cause.IMAGE_UNAUTHORIZED,
)
# The kubelet lists an error for each credential. CRI-O adds one for pulling it as an artifact.
_NEXT_ATTEMPT = re.compile(
    r", (?=rpc error|failed to pull|initializing source|unable to pull|Error response)"
    r"|; artifact err: "
)
_MIRRORS = re.compile(r"\(Mirrors also failed: .*\]\)", re.S)
_NAMES = re.compile(
    r'"[^"]*"|(?<!\S)[^\s/]*/\S*'
    r"|reading (manifest|blob) \S+ in \S+|\[(manifests|blobs) \S+|\bTag \S+"
)
_LONGEST = 8000


def classify_pull_error(message: str, image: str, *, inspecting: bool = False) -> Cause:
    """What is not recognised gets the longest grace. Inspecting an image asks no registry."""
    message = message[:_LONGEST]
    causes = {_cause_of(text, image) for text in _NEXT_ATTEMPT.split(_MIRRORS.sub("", message))}
    if inspecting:
        return Cause.IMAGE_REJECTED if Cause.IMAGE_REJECTED in causes else Cause.IMAGE_STORAGE
    # A mirror's refusal says nothing of the source, but one that is down may have the image.
    if any(_cause_of(m, image) is Cause.REGISTRY_UNREACHABLE for m in _MIRRORS.findall(message)):
        return Cause.REGISTRY_UNREACHABLE
    return next((cause for cause in _AMONG_ATTEMPTS if cause in causes), Cause.REGISTRY_UNREACHABLE)


def _cause_of(error: str, image: str) -> Cause | None:
    # A repository may be called "forbidden", and a tag "503".
    text = _NAMES.sub("_", error)
    if image:
        repository = re.escape(image.partition(":")[0])
        text = re.sub(rf"\b(for|image|repository) {repository}\b\S*", r"\1 _", text)
    for cause, phrases in _PHRASES.items():
        if any(re.search(phrase, text, re.I) for phrase in phrases):
            return cause
    return None
