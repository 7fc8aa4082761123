"""The arguments of `ciwait run` and `--since`."""

import pytest

from ciwait.cli.arguments import parse_arguments
from ciwait.model.errors import InputError


@pytest.mark.parametrize("line", ["run/a -- run/b", "wait run -- a", "-n run -- a/b"])
def test_without_a_command_run_and_two_dashes_mean_what_they_did(line):
    assert parse_arguments(line.split(), {}).request.command is None


@pytest.mark.parametrize(
    "line", ["run", "run --", "run helm upgrade --set pw=hunter2", "deploy/web --interrupt"]
)
def test_a_forgotten_separator_is_pointed_out(line):
    with pytest.raises(InputError, match=r"ciwait run .* -- COMMAND") as raised:
        parse_arguments(line.split(), {})
    assert "hunter2" not in str(raised.value)


@pytest.mark.parametrize(
    ("text", "before"),
    [
        ("10m", 600),
        ("2026-01-01T00:00:00Z", 100),
        ("2026-01-01 01:00:00+01:00", 100),
        ("1767225600", 100),
    ],
)
def test_since_takes_a_duration_or_a_time(text, before):
    since = parse_arguments(["--since", text], {}).request.since
    assert since.seconds_after(1767225700) == -before


@pytest.mark.parametrize(
    "line", ["--since=", "--since=soon", "run --since=1m -- x", "--only-named a/b"]
)
def test_what_makes_no_sense_is_refused(line):
    with pytest.raises(InputError, match=r"--since|--only-named"):
        parse_arguments(line.split(), {})
