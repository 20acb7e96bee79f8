"""Condition readings become levels, their times and the sensor's noise."""

import numpy as np
import pytest
from inputs import OUTSIDE_DATA, needs_outside_data, refused, written
from runs import command, read_results

from assembly_sim.files.lines.line_file import load_line
from assembly_sim.files.logs.options import LogOptions
from assembly_sim.files.logs.readings import read_readings
from assembly_sim.fitting.wear_levels import fit_wear


def simulated(stays, noise, every, units, new, limit, seed=0):
    rng, rows = np.random.default_rng(seed), ["unit,time (h),thickness"]
    for unit in range(units):
        leaves = rng.exponential(stays).cumsum()
        times = np.arange(0, leaves[-1], every)
        levels = np.searchsorted(leaves, times) + noise * rng.normal(size=len(times))
        values = [*(new + (limit - new) * levels / len(stays)), limit]
        rows += map(f"U{unit},{{}},{{:.4f}}".format, [*times, times[-1] + every], values)
    return "\n".join(rows)


@pytest.mark.parametrize(
    ("stays", "noise", "new", "limit"), [([60, 30, 20, 12], 0.4, 8, 5), ([50, 15, 30], 0.15, -1, 2)]
)
def test_the_figures_of_simulated_readings_are_recovered(stays, noise, new, limit, tmp_path):
    path, run = (
        written(tmp_path, "r.csv", simulated(stays, noise, 4, 120, new, limit)),
        tmp_path / "run",
    )
    assert command("fit", f"readings={path}", f"limit={limit}", f"hydra.run.dir={run}") == 0
    results = read_results(run)
    assert results["life"] == pytest.approx(stays, rel=0.25)
    assert (results["noise"], results["new"], results["every"]) == pytest.approx(
        (noise, new, 4), rel=0.06
    )
    pasted = "".join(f"    {line}\n" for line in (run / "wear.yaml").read_text().splitlines())
    text = f"stations:\n  - time: 1\n    corrective: {{time: 1}}\n{pasted}"
    wear = load_line(written(tmp_path, "line.yaml", text)).stations[0].wear
    assert wear.life == pytest.approx(results["life"], rel=1e-3) and wear.is_hidden


@needs_outside_data
def test_growing_cracks_fail_about_as_the_specimens_did():
    readings = read_readings(OUTSIDE_DATA / "lifetimes/alloy_cracks.csv", LogOptions())
    lives = fit_wear(readings, 1.6, None, "").simulated(20_000)[:, -1]
    assert 0.4 < (lives <= 120_000).mean() < 0.75 and (lives <= 60_000).mean() < 0.03


@pytest.mark.parametrize(
    ("values", "limit", "cause"),
    [
        ("1 2 3 4 5 6 7 8", 0, "do not move towards 0"),
        ("1 2 3 4 5 6 7 8 9 1 2 3 4 5 6 7", 9, "A goes back at"),
        ("1 2 x 4 5 6 7", 9, "row 4: value: found 'x'"),
        ("1 2", 9, "under 5 repeated readings"),
    ],
)
def test_readings_that_allow_no_fit_are_refused_with_the_cause(values, limit, cause, tmp_path):
    rows = "".join(f"A,{time},{value}\n" for time, value in enumerate(values.split()))
    path = written(tmp_path, "r.csv", f"unit,time,value\n{rows}")
    assert cause in refused(lambda: fit_wear(read_readings(path, LogOptions()), limit, None, ""))
