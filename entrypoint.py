#!/usr/bin/env python3
"""The image's entry point: the `ciwait` command when given arguments, else the GitHub action."""

import os
import sys

from ciwait.cli.process import run

# With `uses: docker://`, the input `args` is also the command line, without the other inputs.
run(as_action=len(sys.argv) == 1 or bool(os.environ.get("INPUT_ARGS")))
