"""What a dead run's last lines say about its chances: the words of runtimes and their libraries.

Taking a line for `UNREACHABLE` by mistake only delays a verdict, so that list is generous. The
others end a wait, so each is the runtime's own line, and nothing but its trace may follow it.
"""

import re
from collections.abc import Sequence
from typing import NamedTuple

from ciwait.model.pods import Signature
from ciwait.model.text import without_terminal_codes

_LONGEST_ENDING = 500  # characters of a line that the other rows look at
_LONGEST_LINE = 4000  # of which the start and the end are searched
_LAST_WORDS = 5  # lines; a script may say more on its way out


# In lower case.
_UNREACHABLE = (
    r"connection ?(was |to \S+ )?(refused|reset)|actively refused|\bdial (tcp|udp)",
    r"\be(connrefused|connreset|timedout|notfound|ai_again|hostunreach|netunreach)\b",
    r"(connect|connection|operation|read|request|download) timed out|i/o timeout|timeout expired",
    r"(connect|connection|socket|selection)timeout(error|exception)|deadline exceeded",
    r"connection timeout(?!\W{1,3}\d)|time(d )?out (while )?(connecting|waiting|expired)",
    r"timeout(error)?: timed out|(handshake|client\.) ?timeout(?!\W{1,3}\d)",
    r"timeout (occurred after|acquiring a connection|reached before)",
    r"server misbehaving|no address associated|unresolvedaddress|nodename nor servname",
    r"no such host|unknown ?host|host not found|bad address '|getaddrinfo|nxdomain",
    r"name or service not known|name resolution|does not resolve|failed to lookup address",
    r"no route to host|(network|host) is unreachable|(not |un)reachable(?! code)",
    r":\d+ - (no response|rejecting connections)|no healthy upstream|tns:no listener",
    r"server (has gone away|closed the connection)|lost connection|redis is loading",
    r"(cannot|can't|could not|couldn't|unable to|failed to|error) "
    r"(connect|reach|resolve host|translate host|establish|dial|(obtain|acquire) \w* ?connection)",
    r"connection (attempt |to \S+ )?(failed|failure|error)|connect(ion)?(error|exception)",
    r"communications link failure|server selection|no ?brokers ?available|available brokers",
    r"database system is (starting up|shutting down|not yet accepting|in recovery)",
    r"service ?(temporarily )?unavailable|bad gateway|gateway time-?out|code = unavailable",
    r"(status|code|http|http/[\d.]+|error|returned|response|got|with|answered)\W{1,3}50[234]\b",
)


class _Ending(NamedTuple):
    signature: Signature
    line: str
    elsewhere: str = ""  # some other line must match this


_JVM = r'(Caused by: |Exception in thread "main" )java\.lang\.'
_ENDINGS = (
    # Container runtimes, shells and dynamic linkers
    _Ending(Signature.ARCHITECTURE, r".*([Ee]xec format error|cannot execute binary file)\"?$"),
    _Ending(Signature.COMMAND, r"exec \S+: (no such file or directory|permission denied)$"),
    _Ending(Signature.COMMAND, r"standard_init_linux\.go:\d+: exec user process caused"),
    _Ending(Signature.MISSING_CODE, r"\S+: error while loading shared libraries: "),
    _Ending(Signature.MISSING_CODE, r"\S+: \S+: version `GLIBC\S+ not found"),
    _Ending(
        Signature.SYNTAX,
        r"\S+: (-c: )?((line )?\d+: )?[Ss]yntax error"
        r"( near unexpected token|: (unexpected|[Uu]nterminated|.{1,12} unexpected))",
    ),
    # Python. A syntax error in text that the program parses names no source file.
    _Ending(Signature.MISSING_CODE, r"(ModuleNotFoundError|ImportError): No module named"),
    _Ending(Signature.MISSING_CODE, r"ImportError: (cannot import name|\S+: cannot open shared)"),
    _Ending(Signature.MISSING_CODE, r"\S*python[\d.]*: (No module named|can't open file)"),
    _Ending(Signature.SYNTAX, r"(Syntax|Indentation|Tab)Error: ", r' +File ".+\.py", line \d+$'),
    # Node.js. JSON.parse throws a SyntaxError too, and a JSON file is usually mounted config.
    _Ending(
        Signature.MISSING_CODE, r"Error( \[\w+\])?: Cannot find (module|package) '(?!.*\.json')"
    ),
    _Ending(
        Signature.SYNTAX,
        r"SyntaxError: (?!.*JSON)",
        r" +at \S*(wrapSafe|[cC]ompileFunction|compileSourceTextModule|moduleStrategy)",
    ),
    # The JVM. "Could not initialize" follows an exception in a static initializer.
    _Ending(Signature.MISSING_CODE, r"Error: (Could not find or load main|Unable to access jar)"),
    _Ending(Signature.MISSING_CODE, rf"{_JVM}(ClassNotFoundException|UnsupportedClassVersion)"),
    _Ending(Signature.MISSING_CODE, rf"{_JVM}NoClassDefFoundError: (?!Could not initialize)"),
    _Ending(Signature.MISSING_CODE, r"no main manifest attribute, in "),
    # Ruby, Perl, PHP and .NET
    _Ending(Signature.MISSING_CODE, r".*cannot load such file -- \S+ \(LoadError\)$"),
    _Ending(Signature.SYNTAX, r".*\.rb:\d+: syntax error.*\(SyntaxError\)$"),
    _Ending(Signature.MISSING_CODE, r"Can't locate \S+\.pm in @INC"),
    _Ending(Signature.MISSING_CODE, r"(PHP )?Fatal error: +Uncaught Error: Class \S+ not found"),
    _Ending(Signature.SYNTAX, r"(PHP )?Parse error: +syntax error, .* in \S+\.php on line"),
    _Ending(Signature.MISSING_CODE, r"Unhandled exception\. \S+ Could not load file or assembly"),
    # Flag parsers: Go's, cobra, kingpin, argparse, click, getopt, commander, clap, the JVM's
    _Ending(Signature.FLAG, r"flag provided but not defined: -"),
    _Ending(Signature.FLAG, r"(\S+: )?([Ee]rror: )?unknown (shorthand |long |short )?flag\b"),
    _Ending(Signature.FLAG, r"\S+: error: unrecognized arguments: -|Error: [Nn]o such option"),
    _Ending(Signature.FLAG, r"\S+: (unrecognized|unknown|invalid|illegal|bad) option:? ['`]?-"),
    _Ending(Signature.FLAG, r"\S+: unrecognized option: \S+$"),
    _Ending(Signature.FLAG, r"error: (unexpected|Found) argument '-|Unrecognized (VM )?option"),
)

# What runtimes and their launchers print after the error.
_AFTERMATH = (
    r"\s(?!\W*(ERROR|FATAL|CRITICAL|WARN|WARNING|INFO)\b)|$|[}\]]$|[A-Z][\w ]{0,30}:$",
    r"- /|Node\.js v\d|npm (ERR!|error|notice)|error Command failed|info Visit",
    r"#\d+ |BEGIN failed--|Compilation failed in|File name: '|exit status \d+$",
    r"Error: (Could not create the Java Virtual|A fatal exception has occurred)",
    r".*\] (Worker (exiting|\(pid:)|Shutting down: Master|Reason: Worker failed to boot)",
    r"(Try|Run|Use|See) .*help|For more information|BusyBox v",
)
# What a shell, an init or a linker says before it exits 126 or 127.
_CANNOT_RUN = (
    r"(?i)not found$|no such file or directory|permission denied|is a directory"
    r"|can(not|'t) (execute|open)|symbol lookup error"
)
_USAGE = r"(?i)usage\b"
_ANOTHER_ERROR = r"(?i)(?!\s).*(error|exception|fatal|panic)"

# Why a runtime could not start a command, where another try would find the same.
_NO_COMMAND = (
    r"executable file (\S+ )?not found"
    r'|exec:? "?[^"\s]+"?: (stat \S+ )?(no such file|permission denied|is a directory|exec format)'
)


def signature_of(log: Sequence[str]) -> Signature:
    lines = [without_terminal_codes(_both_ends(line)).rstrip() for line in log]
    text = "\n".join(lines).lower()
    if not text.strip():
        return Signature.SILENT
    if any(re.search(pattern, text) for pattern in _UNREACHABLE):
        return Signature.UNREACHABLE
    last = _last_message([line[:_LONGEST_ENDING] for line in lines])
    for ending in _ENDINGS:
        if re.match(ending.line, last) and any(re.match(ending.elsewhere, each) for each in lines):
            return ending.signature
    could_not_run = any(re.search(_CANNOT_RUN, line) for line in lines[-_LAST_WORDS:])
    return Signature.SHELL_COMPLAINT if could_not_run else Signature.UNKNOWN


def has_no_command(start_error: str) -> bool:
    return bool(re.search(_NO_COMMAND, start_error.replace('\\"', '"')))


def _both_ends(line: str) -> str:
    half = _LONGEST_LINE // 2
    return line if len(line) <= _LONGEST_LINE else f"{line[:half]} {line[-half:]}"


def _last_message(lines: list[str]) -> str:
    """The last line that is not part of a trace or a usage text."""
    lines = [line for line in lines if line]
    usage = next((at for at, line in enumerate(lines) if re.match(_USAGE, line)), None)
    if (
        usage is not None
        and _is_aftermath(lines[-1])
        and not any(re.match(_ANOTHER_ERROR, line) for line in lines[usage:])
    ):
        lines = lines[:usage]
    return next((line for line in reversed(lines) if not _is_aftermath(line)), "")


def _is_aftermath(line: str) -> bool:
    return any(re.match(pattern, line) for pattern in _AFTERMATH)
