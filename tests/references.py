"""Lines with known answers. The tests and `benchmarks/validation.py` share them."""

import csv
from pathlib import Path

import numpy as np

from assembly_sim.balancing.plans import planned_arrays
from assembly_sim.io.lines.line_file import load_line, parse_line
from assembly_sim.model.timescales import cycle_time, whole_rounds
from assembly_sim.policies.rules.policy import RulePolicy
from assembly_sim.policies.rules.rule import Rule
from assembly_sim.sim.engines import make_engine
from assembly_sim.sim.engines.rollout import roll_out
from assembly_sim.sim.engines.seeds import Use, keys_for

REFERENCE = Path(__file__).parent / "reference"
BEST_AGE, BEST_AGE_COST, RUN_TO_FAILURE_COST = 493.05, 0.0034620, 0.0056353


def reference_rows(name):
    return list(csv.DictReader((REFERENCE / name).read_text().splitlines()))


def exponential_line(service_rates, buffer_slots="", failure_rates="", repair_rates="", **_):
    """From space-separated figures. Each station has its own crew."""
    stations = [
        {"name": f"M{s}", "time": 1 / float(rate), "task_time": {"dist": "exponential"}}
        for s, rate in enumerate(service_rates.split())
    ]
    for station, slots in zip(stations, buffer_slots.split(), strict=False):
        station["buffer"] = int(slots)
    for station, fails, mends in zip(
        stations, failure_rates.split(), repair_rates.split(), strict=False
    ):
        station["wear"] = {"levels": 1, "life": 1 / float(fails)}
        station["corrective"] = {"time": {"dist": "exponential", "mean": 1 / float(mends)}}
    return parse_line({"stations": stations, "crews": len(stations), "review_interval": 100})


def weibull_line(cycle=100):
    """Age replacement with no downtime. Its profit rate is minus the cost rate."""
    station = {
        "name": "M",
        "time": cycle,
        "wear": {"model": "weibull", "shape": 2.5, "scale": 1000, "levels": 1},
        "preventive": {"time": 0, "cost": 1},
        "corrective": {"time": 0, "cost": 5},
    }
    return parse_line({"stations": [station], "part_value": 0, "review_interval": BEST_AGE / 2})


def simulate(spec, rule, count, warmup, horizon, engine="fast", seed=0):
    line, keys = planned_arrays(spec), keys_for(seed, Use.TEST, range(count))
    return roll_out(
        make_engine(engine, line, count), RulePolicy(line, rule or Rule()), keys, warmup, horizon
    )


def plant_rows():
    """Those that need no search for the best policy."""
    rows = reference_rows("plant/answers.csv")
    return [row for row in rows if row["policy"] != "best"]


def plant_figures(row, share=1.0, seed=0):
    """The row's figure in each of 20 replications, of a `share` of 20,000 cycles."""
    spec = load_line(REFERENCE / "plant" / row["line"])
    line, rule = planned_arrays(spec), Rule(practice=row["policy"] == "practice")
    warmup, horizon = (whole_rounds(line, n * cycle_time(line)) for n in (100, share * 20_000))
    count = 20 if horizon < 40_000 * share * cycle_time(line) else 6  # a week is many cycles
    sample = simulate(spec, rule, count, warmup, horizon, seed=seed)
    return sample.profit_rate if row["figure"] == "profit_rate" else sample.line["good"] / horizon


def mean_and_error(values):
    return np.mean(values), np.std(values, ddof=1) / np.sqrt(len(values))
