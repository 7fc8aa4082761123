"""What the end of a log says. In doubt, it says nothing."""

import pytest

from ciwait.logs.signatures import has_no_command, signature_of
from ciwait.model.pods import Signature

NO_MODULE = "ModuleNotFoundError: No module named 'flask'"
LOGS = {
    Signature.MISSING_CODE: [
        f'Traceback (most recent call last):\n  File "a.py", line 1, in <module>\n{NO_MODULE}',
        f"{NO_MODULE}\n[10:00] [7] [INFO] Worker exiting (pid: 7)",
        "Error: Cannot find module 'pg'\nRequire stack:\n- /a.js\n    at x {\n}\n\nNode.js v20.1.0",
        "Error: Could not find or load main class A\nCaused by: java.lang.ClassNotFoundException",
        "a.rb:1:in `require': cannot load such file -- pg (LoadError)\n\tfrom a.rb:1",
        "/app: error while loading shared libraries: libssl.so.3: cannot open shared object file",
    ],
    Signature.SYNTAX: [
        '  File "/a.py", line 3\n    def f(\n         ^\nSyntaxError: invalid syntax',
        "SyntaxError: Unexpected token '}'\n    at wrapSafe (node:internal/modules/cjs/loader)",
        'sh: syntax error: unexpected "fi"',
    ],
    Signature.ARCHITECTURE: ["exec /app: exec format error"],
    Signature.FLAG: [
        "flag provided but not defined: -prot\nUsage of /app:\n  -port int\n    \tthe port",
        "Error: unknown flag: --prot\nUsage:\n  app [flags]\n\nFlags:\n  -h\nunknown flag: --prot",
        "usage: app [-h]\napp: error: unrecognized arguments: --prot",
    ],
    Signature.UNREACHABLE: [
        "Error: connect ECONNREFUSED 10.0.0.1:6379",
        "java.net.UnknownHostException: db\n\tat java.base",
        "wget: server returned error: HTTP/1.1 503",
        "FATAL: the database system is starting up",
        "PSQLException: Connection to db:5432 refused. Check that the hostname is correct",
        "lookup db on 10.96.0.10:53: server misbehaving",
        "socket.timeout: timed out",
        'Get "https://vault": net/http: TLS handshake timeout',
        "wait-for-it.sh: timeout occurred after waiting 15 seconds for db:5432",
        "KnexTimeoutError: Knex: Timeout acquiring a connection.",
        "db:5432 - rejecting connections",
        "OperationalError: (2013, 'Lost connection to MySQL server during query')",
        "JDBCException: Unable to acquire JDBC Connection",
        f"pip: Temporary failure in name resolution\n{NO_MODULE}",
    ],
    Signature.SHELL_COMPLAINT: [
        "/start.sh: line 4: exec: gunicorn: not found\ncleaning up",
        "[FATAL tini (7)] exec serve failed: No such file or directory",
    ],
    Signature.UNKNOWN: [
        "internal error: entered unreachable code",
        "Error: Cannot find module '/etc/app/config.json'\n    at x",
        f"{NO_MODULE}\n  ERROR the lock is held",
        "ps: unrecognized option: p\nUsage: ps [-o COL]\nstarting\nthe lock is held\n\n",
        f"{NO_MODULE}\ngoing on without it\nthe lock is held",
        f"WARNING optional plugin: {NO_MODULE}",
        "SyntaxError: Unexpected token '<', is not valid JSON\n    at JSON.parse (<anonymous>)",
        '  File "<string>", line 1\nSyntaxError: invalid syntax',
        'ERROR: syntax error at or near "SELEC"',
        "Caused by: java.lang.NoClassDefFoundError: Could not initialize class A",
        "10:00:00.503 connection timeout: 30s\n  File \"a.py\", line 503\nKeyError: 'URL'",
    ],
}


@pytest.mark.parametrize(("expected", "log"), [(s, log) for s in LOGS for log in LOGS[s]])
def test_a_log_has_its_signature(expected, log):
    assert signature_of(log.splitlines()) is expected


@pytest.mark.parametrize(
    ("error", "expected"),
    [
        ('exec: "serve": executable file not found in $PATH', True),
        ('exec: "/serve": stat /serve: no such file or directory', True),
        ("executable file `serve` not found in $PATH: No such file or directory", True),
        ("fork/exec /usr/bin/containerd-shim: resource temporarily unavailable", False),
        ('error mounting "/x": no such file or directory', False),
    ],
)
def test_a_start_error_is_final_only_if_it_is_about_the_command(error, expected):
    assert has_no_command(error) == expected
