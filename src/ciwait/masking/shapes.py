"""Hides credentials that can be told by their shape or their label."""

import re

HIDDEN = "[redacted]"
# Of a variable, a flag or a key. What only names or locates a secret is none.
SECRET_NAME = re.compile(
    r"(?:pass(?:w(?:or)?d|phrase)?|(?<=[a-z_.-])pwd|^pw|secret|token|credentials?|key|auth|salt"
    r"|signature|dsn|cookie|licen[cs]e|\bsig)s?(?:[_.-]?(?:base|data|value|string|hash)|_\d+)?$",
    re.IGNORECASE,
)

_PRIVATE_KEY = re.compile(
    r"(-----BEGIN[ A-Z]{0,20} PRIVATE KEY[ A-Z]{0,6}-----)"
    r"(?:(?:\s|\\[rn])*+(?:[A-Za-z0-9+/=]{16,}+|[\w-]{4,12}: [\w,-]+|[\w+/=]+(?=\s*-|\\n-)))+"
)
# An excerpt, or a batch of followed lines, can begin in the middle of a key.
_KEY_LINE = re.compile(
    r"^(?=.*[a-z])(?=.*[A-Z])(?=.*\d)[A-Za-z0-9+/]{64}(?:\w{6})?(?=\r?$)", re.MULTILINE
)
_TOKEN = re.compile(
    r"""(?<![A-Za-z0-9])(?:
      (?<![_-])eyJ[\w-]{8,}+\.[\w.-]{8,}                           # a JWT
    | (?:k8s-aws-v1\.|ya29\.|sha256~)[\w.=-]{8,}                   # EKS, Google, OpenShift
    | (?:AKIA|ASIA)[A-Z0-9]{16}\b | AIza[\w-]{35}                  # AWS and Google keys
    | (?:gh[pousr]|npm|hf|whsec|[sr]k_(?:live|test))_[A-Za-z0-9]{20,}
    | (?:github_pat_|gl(?:pat|rt|dt|cbt)-|xox[abeprs]-|hv[sb]\.|SG\.|sk-|pypi-|dckr_pat_)
      (?=[\w.-]{0,80}[A-Z])(?=[\w.-]{0,80}\d)[\w.-]{20,}           # no object's name has capitals
    )""",
    re.VERBOSE,
)
# In each, the first group stays and the rest of the match is hidden.
_IN_AN_ADDRESS = re.compile(
    r"""( ://[^\s/:@"']{0,256}: (?!\d+[/?,]|\[redacted) ) [^\s"@]{1,256} (?=@)
    (?: @[^\s"?,=@]{0,64} (?=@) )*  # a password with an unescaped @
    """,
    re.VERBOSE,
)
_IN_A_GO_DSN = re.compile(r"(\w:)[^\s:\"']{1,256}(?=@(?:tcp|unix)\()")
_AS_THE_USER = re.compile(r"(\bhttps?://)(?:[^\s/:@\"'\[]{1,512}(?=:?@)|[\w-]{20,512}(?=:\S*@))")
_QUERY = re.compile(r"(?<=[\w/.-])\?[\w%][^\s\"'<>#]*")
_COOKIES = re.compile(
    r"(\b(?:set-)?cookie\\?[\"']?\ ?[:=]\ ?\[?\\?[\"']?)([^\n\"'\\]*=[^\n\"'\\]*)", re.I
)
_LABELLED = re.compile(
    r"""(?= [-;_.] | pass | token | secret | key | sig | cred | salt | lic | bearer | auth | hooks )
    (?: ( (?:password|passwd|passphrase|[;_]pwd|_pass) (?: \\?["']\ ?(?:=>|[:=])\ ? | = )
        (?P<quote> \\?["'] ) )
      (?P<quoted> (?: (?!(?P=quote)) (?: \\. | [^\\\n] ) ){1,256} (?=\\?["']) )
    | ( (?:password|passwd|passphrase|;pwd|[_.-]pass)=
      | (?-i: _(?:PASS|PASSWORD|PWD) (?:=|:\ ) | _(?:KEY|KEY_BASE|SECRET|TOKEN|SALT)= ) )
      (?P<plain> [^\s"'&;,)]+ )
    | ( (?: pass(?:word|wd|phrase)? | token | secret | (?<=[\w.-])key(?:_base|data)? | signature
          | credentials? | salt | licen[cs]e )
        \\?["']?\ ?(?:=>|[:=])\ ?\\?["']?
      | --[\w.-]{0,40}?(?:pass|password|token|secret|key)\ (?!-)
      | \bbearer\ | authorization\\?["']?:\ ?\\?["']?(?:basic|token)\ (?!\ )
      | hooks\.slack\.com/services/ )
      (?P<random> [\w.~+/=%!@\#$^*-]{6,} ) )""",
    re.VERBOSE | re.IGNORECASE,
)
# What stands where a password would, and tells the reader what is wrong.
_PLACEHOLDER = re.compile(
    r"(?i:null|nil|none|undefined|true|false|yes|no)|\W+|\$[{(].*|\$[A-Z_]+|%\w"
    r"|[<\[{](?:[\w .-]*(?:[>\]}].*)?|\{.*)"
)
_WORDS_OR_NAME = re.compile(
    r"[A-Z][A-Z\d]*(?:_[A-Z\d]+)+\.?|(?:[A-Z]?[a-z]{2,15}+)(?:[A-Z][a-z]{2,15}+){0,5}\.?|[A-Z]{1,15}|[a-z_]{1,24}"
    r"|\$\w+|/?[a-z]+\d?(?:[-./]+[a-z\d]{1,12})+\.?"
)
# A port, a count, a quantity, a duration or a switch.
_PLAIN_VALUE = re.compile(
    r"(?:(?:0\.0\.0\.0|127\.0\.0\.1|localhost)?:)?\d{1,5}(?:\.\d{1,3})?(?:[kKMGT]i?|[mnu]?s|[mh%])?"
    r"|(?i:true|false|yes|no|on|off)|0\.0\.0\.0|127\.0\.0\.1"
)
# Most lines have no label, and this finds that out much sooner.
_HINTS = re.compile(
    r"pass(?!ed)|pwd|token|secret|key|signature|bearer|basic|slack|cookie|credential|salt|licen"
)
_LONG_WORD = re.compile(r"[\w.+/=-]{16}")  # every token and key has one
_SHORTEST_RANDOM = 6


def without_credentials(text: str) -> str:
    if "PRIVATE KEY" in text:
        text = _PRIVATE_KEY.sub(rf"\1{HIDDEN}", text)
    if _LONG_WORD.search(text):
        text = _TOKEN.sub(HIDDEN, _KEY_LINE.sub(HIDDEN, text))
    if "@" in text:
        text = _IN_A_GO_DSN.sub(rf"\1{HIDDEN}", _IN_AN_ADDRESS.sub(rf"\1{HIDDEN}", text))
        text = _AS_THE_USER.sub(rf"\1{HIDDEN}", text)
    if "?" in text:
        text = _QUERY.sub(_hide_query, text)
    lines = text.split("\n")
    return "\n".join(
        _without_labelled(line) if _HINTS.search(line.lower()) else line for line in lines
    )


def without_query_values(address: str) -> str:
    path, mark, query = address.partition("?")
    return path + mark + "&".join(map(_shown_parameter, query.split("&")))


def private_parameters(address: str) -> list[str]:
    """The values to hide wherever an app repeats them."""
    pairs = (each.partition("=") for each in address.partition("?")[2].split("&"))
    return [value for name, _, value in pairs if SECRET_NAME.search(name) or looks_random(value)]


def is_plain_value(text: str) -> bool:
    return _PLAIN_VALUE.fullmatch(text) is not None


def is_placeholder(text: str) -> bool:
    return _PLACEHOLDER.fullmatch(text) is not None


def looks_random(text: str) -> bool:
    """Unlike a word, a name or a number."""
    is_ordinary = len(text) < 100 and (_WORDS_OR_NAME.fullmatch(text) or is_plain_value(text))
    return len(text) >= _SHORTEST_RANDOM and not is_ordinary and " " not in text


def _hide_query(match: re.Match[str]) -> str:
    return without_query_values(match[0]) if "=" in match[0] else match[0]


def _shown_parameter(parameter: str) -> str:
    name, equals, value = parameter.partition("=")
    if not equals:
        return HIDDEN if looks_random(name) else name
    is_plain = is_plain_value(value) and not SECRET_NAME.search(name)
    return parameter if is_plain or not value or value.startswith(HIDDEN) else f"{name}={HIDDEN}"


def _without_labelled(line: str) -> str:
    if "cookie" in line.lower():
        line = _COOKIES.sub(rf"\1{HIDDEN}", line)
    return _LABELLED.sub(_hide_value, line)


def _hide_value(match: re.Match[str]) -> str:
    value = match["quoted"] or match["plain"] or match["random"]
    # As in `secret: db-credentials`, or `invalid token: expired`.
    if is_placeholder(value) or (match["random"] and not looks_random(value)):
        return match[0]
    return match[0].removesuffix(value) + HIDDEN
