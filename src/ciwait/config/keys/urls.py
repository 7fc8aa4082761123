"""A URL as a resource. No error quotes one, since it may hold a password."""

import re
from urllib.parse import unquote, urlsplit

from ciwait.model.errors import BadValue
from ciwait.model.plan import Url
from ciwait.model.questions import without_private_parameters

_USAGE = "write https://HOST/PATH, and percent-encode spaces and a password's punctuation"


def is_url(text: str) -> bool:
    """Also one that lacks its scheme but has a password, which must not be quoted as a name."""
    return "://" in text or bool(re.match(r"[^/@:]*:[^@]*@", text))


def parse_url(text: str) -> Url:
    if not re.match(r"https?://", text, re.IGNORECASE):
        raise BadValue("a URL must start with http:// or https://", _USAGE)
    if "${" in text:
        raise BadValue("the URL holds an unexpanded variable", "only a wait file expands ${NAME}")
    try:
        parts = urlsplit(text)
        host, port = (parts.hostname or "").encode("idna").decode(), parts.port
    except ValueError:
        host, port = "", None
    if not re.fullmatch(r"[\w:-]+(\.[\w-]+)*\.?", host) or port == 0 or re.search(r"\s", text):
        raise BadValue("the URL has a space, or no valid host and port", _USAGE)
    if "@" in parts.fragment:  # what precedes it is then the start of a password
        raise BadValue("the URL has a # before an @", _USAGE)
    place = parts.netloc.rpartition("@")[2]
    address = parts._replace(netloc=place, fragment="").geturl()
    login = (unquote(parts.username or ""), unquote(parts.password or ""))
    return Url(
        name=without_private_parameters(address),
        address=address,
        login=login if any(login) else None,
    )
