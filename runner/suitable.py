"""Prints this Python's path if it can install the pinned wheels, and fails otherwise."""

import ssl  # noqa: F401 - some builds lack it
import sys
import sysconfig
import venv  # noqa: F401
from importlib.util import find_spec

has_wheels = (
    sys.implementation.name == "cpython"
    and (3, 11) <= sys.version_info[:2] <= (3, 14)
    and sys.maxsize > 2**32
    and not sysconfig.get_config_var("Py_GIL_DISABLED")
    and not sysconfig.get_platform().startswith(("mingw", "msys", "cygwin"))
)
if not (has_wheels and (find_spec("pip") or find_spec("ensurepip"))):
    sys.exit(1)
sys.stdout.write(sys.executable)
