"""Sends steady traffic to each URL that it is given, and asks for a missing page now and then."""

import contextlib
import random
import signal
import sys
import time
from urllib.request import urlopen

signal.signal(signal.SIGTERM, lambda *_: sys.exit(0))
while True:
    for url in sys.argv[1:]:
        page = random.choice(["/", "/", f"/orders/{random.randrange(9999)}", "/favicon.ico"])
        with contextlib.suppress(OSError):
            urlopen(url + page, timeout=1).close()
    time.sleep(0.3)
