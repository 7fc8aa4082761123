#!/usr/bin/env bash
# Installs this checkout of ciwait in a virtual environment of its own, once for each job.
set -euo pipefail

cd "$GITHUB_ACTION_PATH/.."
# One job can use two versions of the action.
venv="$RUNNER_TEMP/ciwait-$(pwd | cksum | cut -d ' ' -f 1)"
python="$venv/bin/python"
if [ "$RUNNER_OS" = Windows ]; then
  python="$venv/Scripts/python.exe"
fi
# setup-python's Linux builds find libpython unaided only where GitHub's own runners keep it.
libraries=${LD_LIBRARY_PATH:-}
if [ "$RUNNER_OS" = Linux ] && [ -n "${FETCHED_PYTHON:-}" ]; then
  libraries="$(dirname "$FETCHED_PYTHON")/../lib${libraries:+:$libraries}"
  export LD_LIBRARY_PATH=$libraries
fi

if [ ! -e "$venv/installed" ]; then
  base=${FOUND_PYTHON:-$FETCHED_PYTHON}
  # Installing pip takes seconds, so the base's is used if it has one.
  if "$base" -I -c 'import pip' 2>/dev/null; then
    "$base" -I -m venv --without-pip "$venv"
    has_pip=$base
  else
    "$base" -I -m venv "$venv"
    has_pip=$python
  fi
  "$has_pip" -I runner/install_pins.py requirements/uv.txt requirements/runtime.txt "$python"
  # Building a wheel of ciwait would gain nothing: the checkout stays until the job ends.
  "$python" -I -c 'import pathlib, sysconfig
link = pathlib.Path(sysconfig.get_path("purelib"), "ciwait.pth")
link.write_text(str(pathlib.Path("src").resolve()), encoding="locale")'

  # A folder of its own, so that later steps keep their own `python`.
  mkdir -p "$venv/command"
  {
    echo '#!/usr/bin/env bash'
    if [ -n "$libraries" ]; then
      # shellcheck disable=SC2016
      printf 'export LD_LIBRARY_PATH="${LD_LIBRARY_PATH:+$LD_LIBRARY_PATH:}"%q\n' "$libraries"
    fi
    printf 'exec %q -I -X utf8 -m ciwait "$@"\n' "$python"
  } > "$venv/command/ciwait"
  chmod +x "$venv/command/ciwait"
  if [ "$RUNNER_OS" = Windows ]; then
    printf '%s\r\n' '@"%~dp0..\Scripts\python.exe" -I -X utf8 -m ciwait %*' > "$venv/command/ciwait.cmd"
  fi
  touch "$venv/installed"
fi

printf '%s\n' "$venv/command" >> "$GITHUB_PATH"
printf 'python=%s\nlibraries=%s\n' "$python" "$libraries" >> "$GITHUB_OUTPUT"
