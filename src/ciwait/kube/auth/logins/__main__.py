"""`python -m ciwait.kube.auth.logins EXTRA ARGUMENT...` prints an ExecCredential, like a plugin."""

import json
import logging
import os
import sys
import warnings
from collections.abc import Sequence
from datetime import UTC, datetime
from importlib import import_module

from ciwait.kube.auth.logins.protocol import TRY_AGAIN, PluginFlags, Token
from ciwait.model.errors import ClusterError, Unreachable

_EARLY = 60  # seconds before its expiry at which a token is renewed


def main(arguments: Sequence[str]) -> int:
    # A workflow sets a variable to nothing when its secret is missing. Libraries would use that.
    for name in [name for name, value in os.environ.items() if not value]:
        del os.environ[name]
    cloud = import_module(f"ciwait.kube.auth.logins.{arguments[0]}")
    try:
        token: Token = cloud.log_in(PluginFlags(arguments[1:]))
    except ClusterError as error:
        print(error, file=sys.stderr)
        return TRY_AGAIN if isinstance(error, Unreachable) else 1
    except Exception as error:  # its text could quote a credential
        kind = type(error).__name__
        print(f"its settings or the cloud's answer were not understood ({kind})", file=sys.stderr)
        return 1
    status = {"token": token.value}
    if token.expires:
        status["expirationTimestamp"] = datetime.fromtimestamp(
            token.expires - _EARLY, UTC
        ).strftime("%Y-%m-%dT%H:%M:%SZ")
    version = json.loads(os.environ["KUBERNETES_EXEC_INFO"])["apiVersion"]
    print(json.dumps({"kind": "ExecCredential", "apiVersion": version, "status": status}))
    return 0


if __name__ == "__main__":
    # The libraries' own remarks would be quoted as the reason for a failure.
    logging.disable()
    warnings.simplefilter("ignore")
    sys.exit(main(sys.argv[1:]))
