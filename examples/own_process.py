"""Add a SimPy process to a line: a station that jams now and then.

python examples/own_process.py
"""

import random
from collections.abc import Iterator

import simpy

import assembly_sim

WEEK = 7 * 24 * 60


def service_at_level_four(view: assembly_sim.LineView) -> str | None:
    wanted = (f"maintain {station.name}" for station in view.stations if station.level >= 4)
    return next((action for action in wanted if action in view.legal), None)


def jams(line: assembly_sim.Simulation, station: str) -> Iterator[simpy.Event]:
    """About once an hour, whatever the station is doing takes ten minutes longer."""
    chance = random.Random(0)
    while True:
        yield line.environment.timeout(chance.expovariate(1 / 60))
        line.delay(station, 10)


def main() -> None:
    for jamming in (False, True):
        line = assembly_sim.Simulation("gearmotor", maintenance=service_at_level_four, seed=0)
        if jamming:
            line.environment.process(jams(line, "gears"))
        line.environment.run(until=WEEK)
        print(f"{'With' if jamming else 'Without'} jams: {line.good_parts} good parts in a week")


if __name__ == "__main__":
    main()
