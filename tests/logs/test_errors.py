"""What counts as an error, in the formats of the usual loggers."""

import pytest

from ciwait.logs.errors import errors_in

# Each is formatted with two different numbers, and must then be the same error.
ERRORS = {
    "python": 'ERROR:root:order {n} failed\nTraceback (most recent call last):\n  File "/app/a.py", line {n}, in get\n    db.connect()\nsocket.gaierror: [Errno -2] Name not known',
    "bare traceback": 'Traceback (most recent call last):\n  File "a.py", line 1, in <module>\n    x[{n}]\nKeyError: {n}',
    "python json": '{{"asctime":"2026-01-0{n}","levelname":"ERROR","message":"order {n} failed"}}',
    "logback": "2026-01-01 09:30:0{n}.123 ERROR 1 --- [exec-{n}] c.e.Shop : failed\njava.lang.IllegalStateException: no stock for {n}\n\tat c.e.Shop.buy(Shop.java:{n})\nCaused by: java.io.IOException: closed\n\t... {n} more",
    "zap": '{{"level":"error","ts":17672256{n}.5,"msg":"query failed","error":"dial tcp 10.0.0.{n}:5432: refused"}}',
    "slog": 'time=2026-01-01T09:30:0{n}Z level=ERROR msg="query failed" id=a{n}f3-77',
    "klog": 'E0101 09:30:0{n}.000000 1 sync.go:{n}] "failed to sync" pod="web-{n}"',
    "go panic": "2026/01/01 09:30:0{n} http: panic serving 10.0.0.{n}:80: nil map\ngoroutine {n} [running]:\nmain.get(0x{n})\n\t/app/main.go:12 +0x1d",
    "pino": '{{"level":50,"time":1767225600{n},"pid":{n},"msg":"payment failed"}}',
    "node": "TypeError: Cannot read properties of undefined\n    at get (/app/a.js:{n}:3)",
    "winston": "2026-01-01T09:30:0{n}Z error: payment {n} failed",
    "dotnet": "fail: Shop.Orders[{n}]\n      Order {n} failed\n      System.InvalidOperationException: no\n         at Shop.Orders.Get() in /src/A.cs:line {n}",
    "serilog": "[09:30:0{n} ERR] Order {n} failed",
    "nginx": "2026/01/01 09:30:0{n} [error] 7#7: *{n} connect() failed (111: Connection refused), client: 10.0.0.{n}",
    "access": '10.0.0.{n} - - [01/Jan/2026:09:30:0{n} +0000] "GET /api/v1/orders/{n} HTTP/1.1" 502 157',
    "json access": '{{"level":"info","msg":"request","path":"/orders/{n}","status":500}}',
    "postgres": '2026-01-01 09:30:0{n}.000 UTC [{n}] FATAL:  password authentication failed for user "shop"',
}
ROUTINE = [
    "INFO retrying after error: timeout",
    "WARN slow query; ERROR budget at 3%",
    'level=warn msg="Error: flaky"',
    '{"level":"info","msg":"0 errors","error":null}',
    '10.0.0.1 - - [01/Jan/2026:09:30:00 +0000] "GET /error HTTP/1.1" 200 503',
    "2026/01/01 09:30:00 [notice] 1#1: start worker process 500",
    "info: Microsoft.Hosting[0]\n      Error pages are off",
    "loaded ErrorHandler and 3 plugins",
    '2026/01/01 09:30:00 [error] 7#7: open() "/srv/ciwait" failed',
]


def errors(text):
    return list(errors_in([(0, line) for line in text.split("\n")]))


@pytest.mark.parametrize("name", ERRORS)
def test_an_error_is_whole_and_the_same_each_time(name):
    first, second = (ERRORS[name].format(n=n) for n in (1, 2))
    found = errors(f"INFO started\n{first}\n{second}\nINFO done")
    assert [each.shape for each in found] == [found[0].shape] * 2
    assert len(found[0].lines) == len(first.split("\n"))


@pytest.mark.parametrize("text", ROUTINE)
def test_a_line_that_only_speaks_of_errors_is_none(text):
    assert errors(text) == []
