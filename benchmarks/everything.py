"""Measures the product on two cores, and rewrites the figures and pictures in the docs.

    python benchmarks/everything.py [--resume] [BENCHMARK ...]

A benchmark is a module with two functions. `measurements()` lists the calls that do its work, and
`figures()` returns the text of each block that it fills in the docs. A summary has only the second.
"""

import argparse
import json
import os
import shutil
import sys
import time
import traceback
from concurrent.futures import ProcessPoolExecutor
from importlib import import_module
from multiprocessing import get_context

from measuring import FOLDER, Measurement
from pages import hardware, publish

ALONE = ("simulators", "speed")
"""These go by the wall clock, so nothing else runs beside them."""
IN_PAIRS = ("learning", "tutorial", "peers", "schedule", "improve", "validation", "balancing")
IN_PAIRS += ("exports", "optima", "worlds", "trial")
"""Those with the longest measurements come first, so that both cores finish together."""
SUMMARIES = ("headlines", "pictures")
"""These use what the others have measured."""
BENCHMARKS = (*ALONE, *IN_PAIRS, *SUMMARIES)
MINUTES_FILE = FOLDER / "minutes.json"


def succeeds(name: str, measurement: Measurement) -> bool:
    """Make one measurement, and print how long it took or why it failed."""
    started = time.monotonic()
    try:
        measurement()
    except Exception:
        traceback.print_exc()
        return False
    arguments = " ".join(map(str, getattr(measurement, "args", ())))
    print(f"{time.monotonic() - started:5.0f} s  {name} {arguments}", flush=True)
    return True


def measure(names: list[str], cores: int) -> set[str]:
    """Make the measurements of these benchmarks, and return the names of those that failed."""
    with ProcessPoolExecutor(cores, get_context("spawn")) as pool:
        outcomes = [
            (name, pool.submit(succeeds, name, measurement))
            for name in names
            for measurement in import_module(name).measurements()
        ]
        return {name for name, outcome in outcomes if not outcome.result()}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("names", nargs="*", metavar="BENCHMARK", help=", ".join(BENCHMARKS))
    parser.add_argument("--resume", action="store_true", help="keep what is already measured")
    asked = parser.parse_args()
    if unknown := set(asked.names) - set(BENCHMARKS):
        parser.error(f"there is no {', '.join(unknown)}. Choose from {', '.join(BENCHMARKS)}.")
    names = [name for name in BENCHMARKS if name in (asked.names or BENCHMARKS)]
    is_whole_run = not asked.names and not asked.resume
    if is_whole_run:
        MINUTES_FILE.unlink(missing_ok=True)
    if not asked.resume:
        for name in (*names, "cache"):
            shutil.rmtree(FOLDER / name, ignore_errors=True)
    os.environ.update(OMP_NUM_THREADS="1", ASSEMBLY_SIM_CACHE=str(FOLDER / "cache"))

    started = time.monotonic()
    failed = measure([name for name in names if name in ALONE], cores=1)
    failed |= measure([name for name in names if name in IN_PAIRS], cores=2)
    if failed:
        sys.exit(f"Failed: {', '.join(sorted(failed))}. Mend that, and go on with --resume.")
    if is_whole_run:
        MINUTES_FILE.write_text(json.dumps((time.monotonic() - started) / 60))

    for name in names:
        for block, text in import_module(name).figures().items():
            publish(block, text)
    if not asked.names and MINUTES_FILE.exists():
        minutes = json.loads(MINUTES_FILE.read_bytes())
        publish("whole-run", f"The whole run took {minutes:.0f} minutes. Hardware: {hardware()}.")


if __name__ == "__main__":
    main()
