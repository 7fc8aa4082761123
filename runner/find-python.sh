#!/usr/bin/env bash
# Sets the output `path` to a Python on the PATH that can install and run ciwait, if there is one.
set -euo pipefail

# Some builds lack ssl or venv.
print_if_suitable='
import ssl, sys, sysconfig, venv
from importlib.util import find_spec

has_wheels = (
    sys.implementation.name == "cpython"
    and (3, 11) <= sys.version_info[:2] <= (3, 14)
    and sys.maxsize > 2**32
    and not sysconfig.get_config_var("Py_GIL_DISABLED")
    and not sysconfig.get_platform().startswith(("mingw", "msys", "cygwin"))
)
if has_wheels and (find_spec("pip") or find_spec("ensurepip")):
    sys.stdout.write(sys.executable)
'

for name in python3 python python3.14 python3.13 python3.12 python3.11; do
  if path=$("$name" -I - <<< "$print_if_suitable" 2>/dev/null) && [ -n "$path" ]; then
    printf 'path=%s\n' "$path" >> "$GITHUB_OUTPUT"
    break
  fi
done
