"""`python -m tests.support.loopback_only COMMAND...` runs it with loopback as its only network.

Cloud libraries and `act` reach outward by default. Where no such network can be made, this
refuses.
"""

import os
import shutil
import socket
import struct
import subprocess
import sys

REFUSED = 77
_UNSHARE = ("unshare", "--map-root-user", "--net")
_GET_FLAGS, _SET_FLAGS, _UP = 0x8913, 0x8914, 1  # SIOCGIFFLAGS, SIOCSIFFLAGS and IFF_UP
_REQUEST = struct.Struct("16sH22x")


def is_loopback_only():
    return sys.platform == "linux" and _interfaces_up() == ["lo"]


def _interfaces_up():
    return [name for _, name in socket.if_nameindex() if _control(_GET_FLAGS, name) & _UP]


def _control(operation, interface, flags=0):
    import fcntl

    with socket.socket() as handle:
        answer = fcntl.ioctl(handle, operation, _REQUEST.pack(interface.encode(), flags))
    return _REQUEST.unpack(answer)[1]


def _can_unshare():
    if sys.platform != "linux" or not shutil.which("unshare"):
        return False
    return subprocess.run([*_UNSHARE, "true"], capture_output=True).returncode == 0


def main(command):
    if sys.platform == "linux" and not _interfaces_up():  # a namespace that was just made
        _control(_SET_FLAGS, "lo", _UP)
    if is_loopback_only():
        os.execvp(command[0], command)
    if not _can_unshare():
        needs = f"this needs Linux, and `{' '.join(_UNSHARE)} true` to work"
        print(f"Refusing to run with a network other than loopback: {needs}.", file=sys.stderr)
        sys.exit(REFUSED)
    os.execvp("unshare", [*_UNSHARE, sys.executable, "-m", __spec__.name, *command])


if __name__ == "__main__":
    main(sys.argv[1:])
