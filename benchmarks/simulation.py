"""Run many seeds of the simulation of which `make test` runs a few. It needs no cluster."""

import argparse
import sys
import tempfile
import traceback
from collections import Counter

from tests.support.simulation.trial import Trial


def main():
    parser = argparse.ArgumentParser("python -m benchmarks.simulation", description=__doc__)
    parser.add_argument("--deploys", type=int, default=2000, help="how many (default: 2000)")
    parser.add_argument("--seed", type=int, default=1, help="the first one's; the rest count up")
    options, codes, wrong = parser.parse_args(), Counter(), []
    for seed in range(options.seed, options.seed + options.deploys):
        with tempfile.TemporaryDirectory(prefix="ciwait-simulation-") as folder:
            trial = Trial(seed, folder)
            try:
                trial.carry_out()
                codes[trial.run.code] += 1
            except Exception as error:
                wrong.append(seed)
                problem = error if isinstance(error, AssertionError) else traceback.format_exc()
                print(f"FAILED {problem}: {trial}", flush=True)
        if (done := seed - options.seed + 1) % 50 == 0:
            print(f"{done} of {options.deploys} done", flush=True)
    print(", ".join(f"{count} rightly exit {code}" for code, count in sorted(codes.items())))
    print(f"FAILED seeds {wrong}" if wrong else "no wrong verdict, hang or missing report")
    return bool(wrong)


if __name__ == "__main__":
    sys.exit(main())
