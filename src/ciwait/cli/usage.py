"""The text of `--help`."""

from ciwait.cli.flags import GROUPS, Flag

_COLUMN = 34
_USAGE = """\
Wait for Kubernetes resources, and say what broke.

Usage:
  ciwait run -- helm upgrade shop ./chart -n shop       deploy, and wait for what changed
  ciwait deployment/api job/migrate -n shop             wait until each is ready
  ciwait -f waits.yaml --junit junit.xml                read a wait file (default: ./ciwait.yaml)
  ciwait --release shop -n shop                         wait for a Helm release
  kustomize build prod | ciwait -n shop -f -            wait for everything in manifests
  ciwait --all -n shop                                  wait for every workload in a namespace
  ciwait wait --for=condition=Ready pods -l app=api     take kubectl wait's arguments
  ciwait validate -f waits.yaml                         check the input and print the plan
  ciwait judge -f objects.yaml                          say whether saved objects are ready
  ciwait schema                                         print the wait file's JSON Schema
"""
_EXIT_CODES = """
Exit codes: 0 passed, 1 failed, 2 bad input, 3 timed out, 4 cluster error, 130 or 143 cancelled.
"""

SHORT_HELP = _USAGE + "\nRun ciwait --help for every flag.\n"


def full_help() -> str:
    groups = (f"\n{title}:\n" + "".join(map(_line, flags)) for title, flags in GROUPS.items())
    return _USAGE + "".join(groups) + _EXIT_CODES


def _line(flag: Flag) -> str:
    short = f"-{flag.short}," if flag.short else ""
    left = f"  {short:3} --{flag.name} {flag.metavar}".rstrip()
    if len(left) >= _COLUMN:
        return f"{left}\n{'':{_COLUMN}} {flag.help}\n"
    return f"{left:{_COLUMN}} {flag.help}\n"
