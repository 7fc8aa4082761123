#!/usr/bin/env bash
# Sets the output `path` to a Python on the PATH that can install and run ciwait, if there is one.
set -euo pipefail

for name in python3 python python3.14 python3.13 python3.12 python3.11; do
  if path=$("$name" -I "$GITHUB_ACTION_PATH/suitable.py" 2>/dev/null) && [ -n "$path" ]; then
    printf 'path=%s\n' "$path" >> "$GITHUB_OUTPUT"
    break
  fi
done
