"""Both engines beside Simantha and SimPROCESD: docs/results.md."""

import math
import random
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
import simantha
from measuring import Measurement, kept
from pages import ROOT, table
from simprocesd.model import System
from simprocesd.model import factory_floor as floor
from timing import microseconds, run, seconds

from assembly_sim.balancing.plans import planned_arrays
from assembly_sim.io.lines.line_file import load_line, parse_line
from assembly_sim.model.parameters import LineArrays

SIMANTHA3 = ROOT / "tests" / "reference" / "simantha" / "simantha3.yaml"
HORIZON = 40_000
ROUNDS = 5
MACHINES, CV, PLACES = (1, 2, 3, 2, 1), 0.3, 5
"""Of the line with shifts. An operation takes a minute for each of its station's machines."""
HOUR, WEEK = 60, 7 * 24 * 60
Timer = Callable[[], float]
"""Simulates, and gives the microseconds that an operation took."""


def simantha_microseconds() -> float:
    """Per operation, on simantha3.yaml with thresholds of 5."""
    random.seed(0)
    steps = 0.99 * np.eye(6) + 0.01 * np.eye(6, k=1)
    steps[-1, -1] = 1
    machines = [
        simantha.Machine(
            f"M{s}",
            10,
            degradation_matrix=steps.tolist(),
            cbm_threshold=5,
            pm_distribution=20,
            cm_distribution=60,
        )
        for s in range(5)
    ]
    chain = [simantha.Source()]
    for machine in machines:
        chain += [machine, simantha.Buffer(capacity=5)]
    chain[-1] = simantha.Sink()
    for place, item in enumerate(chain):
        sides = {"upstream": chain[place - 1 : place], "downstream": chain[place + 1 : place + 2]}
        item.define_routing(**{side: items for side, items in sides.items() if items})
    system = simantha.System(chain, simantha.Maintainer(capacity=1))
    taken = seconds(lambda: system.simulate(0, HORIZON, verbose=False, collect_data=False), 1)
    return 1e6 * taken / sum(machine.parts_made for machine in machines)


def simprocesd_run(weeks: int) -> tuple[float, int]:
    """The seconds taken and the parts made, with no data collected."""
    chance, system = random.Random(0), System()
    system.env.add_datapoint = lambda *_: None
    day = [(16 * HOUR, True), (8 * HOUR, False)]
    shifts = floor.ActionScheduler([*day * 5, (48 * HOUR, False)])
    spread = math.sqrt(math.log1p(CV**2))

    def draw_time(mean: float, machine: Any, _: Any) -> None:
        machine.cycle_time = mean * chance.lognormvariate(-(spread**2) / 2, spread)

    def follow_shift(_: Any, machine: Any, time: float, is_open: bool) -> None:
        (machine.restore_functionality if is_open else machine.shutdown)()

    before = [floor.Source()]
    for place, count in enumerate(MACHINES):
        before = [floor.Buffer(upstream=before, capacity=PLACES)] if place else before
        before = [floor.PartProcessor(upstream=before) for _ in range(count)]
        for machine in before:
            machine.add_receive_part_callback(partial(draw_time, count))
            shifts.register_object(machine, follow_shift)
    sink = floor.Sink(upstream=before)
    taken = seconds(lambda: system.simulate(weeks * WEEK, print_summary=False), 1)
    return taken, sink.received_parts_count


def line_with_shifts() -> LineArrays:
    shared = {"buffer": PLACES, "task_time": {"dist": "lognormal", "cv": CV}}
    stations = [shared | {"time": count, "machines": count} for count in MACHINES]
    calendar = {"shifts": ["Mon-Fri 06:00-22:00"]}
    return planned_arrays(parse_line({"stations": stations, "calendar": calendar}))


def compared(peer: Timer, line: LineArrays, horizon: float) -> dict[str, float]:
    """Return each simulator's microseconds, and how many times as fast our engines are.

    The three take turns, and each figure is the median of the rounds.
    """
    timers = (
        peer,
        lambda: microseconds(line, 10, 50 * horizon),
        lambda: microseconds(line, 1, horizon, "simpy"),
    )
    microseconds(line, 1, horizon)  # compiles the simulator
    times = np.array([[timer() for timer in timers] for _ in range(ROUNDS)])
    theirs, fast, simpy = np.median(times, axis=0)
    _, fast_lead, simpy_lead = np.median(times[:, :1] / times, axis=0)
    leads = {"fast_lead": fast_lead, "simpy_lead": simpy_lead}
    return {"peer": theirs, "fast": fast, "simpy": simpy} | leads


@kept
def beside_simantha() -> dict[str, float]:
    return compared(simantha_microseconds, planned_arrays(load_line(SIMANTHA3)), HORIZON)


@kept
def beside_simprocesd() -> dict[str, float]:
    def simprocesd_microseconds() -> float:
        taken, parts = simprocesd_run(1)
        return 1e6 * taken / parts / len(MACHINES)

    line = line_with_shifts()
    theirs, ours = simprocesd_run(4)[1] / 4, run(line, 100, 4 * WEEK).line["good"].mean() / 4
    parts_a_week = {"their_parts": theirs, "our_parts": float(ours)}
    return compared(simprocesd_microseconds, line, WEEK) | parts_a_week


def row(name: str, times: dict[str, float]) -> list[str]:
    ours = [f"{times[one]:.3g} (**{times[one + '_lead']:.3g} times**)" for one in ("fast", "simpy")]
    return [name, f"{times['peer']:.3g}", *ours]


def measurements() -> list[Measurement]:
    return [beside_simantha, beside_simprocesd]


def figures() -> dict[str, str]:
    shifts = beside_simprocesd()
    rows = [
        row("Simantha 0.1.1, on `simantha3`", beside_simantha()),
        row("SimPROCESD 0.3.0, with shifts", shifts),
    ]
    times = table(["µs an operation", "the peer", "fast engine", "SimPy engine"], rows)
    parts = (
        f"Over four weeks SimPROCESD's line makes {shifts['their_parts']:,.0f} parts a week, "
        f"and ours {shifts['our_parts']:,.0f}."
    )
    return {"simulators": f"{times}\n\n{parts}"}
