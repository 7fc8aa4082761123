"""Hides credentials that can be told by their shape or their label."""

import re

HIDDEN = "[redacted]"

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
    | (?:k8s-aws-v1\.|ya29\.|sha256~)[\w.=-]{16,}                  # EKS, Google, OpenShift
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
_LABELLED = re.compile(
    r"""( (?:password|passwd|passphrase|[;_]pwd|_pass) (?: \\?["']\ ?(?:=>|[:=])\ ? | = )
        (?P<quote> \\?["'] ) )
      (?P<quoted> (?: (?!(?P=quote)) (?: \\. | [^\\\n] ) ){1,256} (?=\\?["']) )
    | ( (?:password|passwd|passphrase|;pwd|_pass)= ) (?P<plain> [^\s"'&;,)]+ )
    | ( (?: password | token | secret | (?:api|access|account|secret|private)[_-]?key | signature )
        \\?["']?\ ?[:=]\ ?\\?["']? | \bbearer\ | authorization\\?["']?:\ ?\\?["']?basic\ | [?&]sig=
        | hooks\.slack\.com/services/ )
      (?P<random> [\w.~+/=%!@#$^*-]{8,} )""",
    re.VERBOSE | re.IGNORECASE,
)
# What stands where a password would, and tells the reader what is wrong.
_PLACEHOLDER = re.compile(
    r"(?i:null|nil|none|undefined|true|false|yes|no)|\W+|\$[{(].*|\$[A-Z_]+|[<\[{].*|%\w"
)
_WORDS_OR_NAME = re.compile(
    r"[A-Z][A-Z\d]*(?:_[A-Z\d]+)+\.?|(?:[A-Z]?[a-z]{2,15}+)(?:[A-Z][a-z]{2,15}+){0,5}\.?|[A-Z]{1,15}|[a-z_]{1,24}"
    r"|\$\w+|/?[a-z]+\d?(?:[-./]+[a-z\d]{1,12})+\.?"
)
# Most lines have no label, and this finds that out much sooner.
_HINTS = re.compile(r"pass(?!ed)|pwd|token|secret|[ist][_-]?key|private|sig|bearer|basic|slack")
_LONG_WORD = re.compile(r"[\w.+/=-]{16}")  # every token and key has one


def without_credentials(text: str) -> str:
    if "PRIVATE KEY" in text:
        text = _PRIVATE_KEY.sub(rf"\1{HIDDEN}", text)
    if _LONG_WORD.search(text):
        text = _TOKEN.sub(HIDDEN, _KEY_LINE.sub(HIDDEN, text))
    if "@" in text:
        text = _IN_A_GO_DSN.sub(rf"\1{HIDDEN}", _IN_AN_ADDRESS.sub(rf"\1{HIDDEN}", text))
    return "\n".join(
        _LABELLED.sub(_hide_value, line) if _HINTS.search(line.lower()) else line
        for line in text.split("\n")
    )


def _hide_value(match: re.Match[str]) -> str:
    value = match["quoted"] or match["plain"] or match["random"]
    if _PLACEHOLDER.fullmatch(value) or (match["random"] and _is_words_or_name(value)):
        return match[0]
    return match[0].removesuffix(value) + HIDDEN


def _is_words_or_name(value: str) -> bool:
    """As in `secret: db-credentials`, or `invalid token: expired`."""
    return len(value) < 100 and _WORDS_OR_NAME.fullmatch(value) is not None
