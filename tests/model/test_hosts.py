"""Which words of a container's command and env are hosts."""

import pytest

from ciwait.model.parse import hosts_of


@pytest.mark.parametrize(
    ("script", "env", "expected"),
    [
        ("until nc -z -w 2 db 5432; do echo waiting for cache; done", {}, {"db"}),
        ("nslookup db.$(cat /ns).svc.cluster.local", {}, {"db"}),
        ("pg_isready -h db -U web -d api", {}, {"db"}),
        ("wait-for db:5432", {}, {"db"}),
        ("wait", {"DB_HOST": "db", "DB_NAME": "web", "PASSWORD": "hunter2"}, {"db"}),
        ("wait", {"URL": "postgres://web:12345@db/api"}, {"db"}),
        ("flask db upgrade; rake db:migrate; chown -R web:1000x /data/db", {}, set()),
    ],
)
def test_only_hosts_are_kept(script, env, expected):
    variables = [{"name": name, "value": value} for name, value in env.items()]
    assert hosts_of({"command": ["sh", "-c", script], "env": variables}) == expected
