"""A quick check that a change has cost the agents no profit and no time: `make check`.

It trains on a few small lines with default settings and seed 0, two at a time, and prints each run
beside the best that has been published for its line. Seeds differ by about 0.2%.
"""

import os
import shutil
from concurrent.futures import ThreadPoolExecutor
from typing import NamedTuple

from learning import profit, train
from measuring import FOLDER
from pages import table

from assembly_sim.support.intervals import half_width

CHECKS = FOLDER.with_name("check")


class Best(NamedTuple):
    """The most profit and the fewest CPU seconds in any release's docs/results.md."""

    profit_rate: float
    seconds: int


BEST = {
    "gearmotor": Best(6.367, 235),
    "flow_even": Best(0.3777, 89),
    "flow_uneven": Best(0.1773, 95),
    "two_shifts": Best(8.415, 125),
}


def row(case: str) -> list[str]:
    run, best = train(case, 0, CHECKS), BEST[case]
    margin = half_width(run["policies"]["learned"]["profit_rate"]) / best.profit_rate
    change = f"{profit(run) / best.profit_rate - 1:+.2%} ± {margin:.2%}"
    profits = (f"{rate:.4g}" for rate in (profit(run), best.profit_rate))
    return [case, *profits, change, f"{run['cpu']:.0f}", str(best.seconds)]


if __name__ == "__main__":
    shutil.rmtree(CHECKS, ignore_errors=True)
    os.environ["ASSEMBLY_SIM_CACHE"] = str(CHECKS / "cache")  # so that each time includes tuning
    with ThreadPoolExecutor(2) as pool:
        rows = list(pool.map(row, BEST))
    print(table(["line", "agents", "best so far", "change", "CPU s", "fewest so far"], rows))
