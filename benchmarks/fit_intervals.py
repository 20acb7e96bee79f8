"""How often `fit`'s 95% interval of the scale holds the truth, on logs with no `end` rows.

python benchmarks/fit_intervals.py
"""

import tempfile
from datetime import datetime, timedelta
from pathlib import Path

import numpy as np

from assembly_sim.calibration.lives.records import LifeData, records_of
from assembly_sim.calibration.logs.options import LogOptions
from assembly_sim.calibration.logs.reader import read_history
from assembly_sim.calibration.weibull import fit_weibull

START, SCALE, LOGS = datetime(2027, 1, 4), 365, 300
CASES = ((3, 3650, 2.5), (10, 730, 2.5), (10, 730, 1.0), (60, 240, 2.5), (200, 120, 2.5))
"""The machines, the days of the log, and the shape. The scale is in days."""


def log_of(rng: np.random.Generator, machines: int, days: int, shape: float) -> str:
    """Each machine is serviced on the first day, and then runs to failure."""
    rows = ["machine,date,event"]
    for machine in range(machines):
        time, event = 0.0, "service"
        while time < days:
            rows.append(f"M{machine},{START + timedelta(time):%F %R},{event}")
            time, event = time + SCALE * rng.weibull(shape), "failure"
    return "\n".join(rows)


def main() -> None:
    rng = np.random.default_rng(0)
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "log.csv"
        for machines, days, shape in CASES:
            scales = []
            for _ in range(LOGS):
                path.write_text(log_of(rng, machines, days, shape))
                records = records_of(read_history([path], LogOptions(time_unit="d")))
                fit = fit_weibull(LifeData.pooled(records.owners.values()).lives)
                scales += [fit.scale] if fit else []
            held = sum(one.low <= SCALE <= one.high for one in scales) / len(scales)
            print(
                f"{machines} machines, {days} days, shape {shape}: {held:.0%} of {len(scales)} fits"
            )


if __name__ == "__main__":
    main()
