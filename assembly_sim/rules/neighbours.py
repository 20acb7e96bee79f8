"""The directions in which the search for a rule may go, and the steps that it takes in each."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from typing import Any, get_args

import numpy as np

from assembly_sim.line.equipment import first_components
from assembly_sim.line.figures import LineArrays
from assembly_sim.rules.rule import Cover, Priority, Rule

Change = Callable[[Rule], Iterable[Rule]]
"""The neighbours of a rule in one direction of search."""
MOST_STATIONS_ALONE = 12
"""On a longer line one station's setting is lost in the noise, so they are tuned in groups."""


class Neighbours:
    """A group is a mask over the stations."""

    def __init__(self, line: LineArrays) -> None:
        self.line = line
        self.count = len(line.stations)
        components = first_components(line)
        self.top = components["levels"]
        self.lives = np.where(components["wears"], components["life"], 0) * line.figures.quantum
        wearing = np.flatnonzero(components["wears"])
        by_load = wearing[np.argsort((line.stations["home_load"] / components["life"])[wearing])]
        parts = len(wearing) if len(wearing) <= MOST_STATIONS_ALONE else 3
        self.groups = [np.isin(range(self.count), g) for g in np.array_split(by_load, parts or 1)]
        self.everyone = np.ones(self.count, bool)

    def step(self) -> Any:
        return np.maximum(1, self.top // 16)

    def levels(self, levels: Any) -> tuple[int, ...]:
        return tuple(np.clip(np.rint(levels), 1, self.top).astype(int).tolist())

    def times(self, times: Any) -> tuple[float, ...]:
        """Of three figures. A station that never wears gets a time that means nothing."""
        return tuple(float(f"{time:.3g}") or 1.0 for time in times)

    def cover_groups(self) -> list[Any]:
        """In flow order. Parts wait for the last station, so it always stands alone."""
        places = np.arange(self.count)
        parts = self.count - 1 if self.count <= MOST_STATIONS_ALONE else 3
        return [
            np.isin(places, group) for group in (*np.array_split(places[:-1], parts), places[-1])
        ]

    def shifts(self, group: Any, field: str) -> Change:
        def change(rule: Rule) -> Iterator[Rule]:
            for sign in (-1, 1):
                levels = np.array(getattr(rule, field)) + sign * self.step() * group
                yield with_field(rule, field, self.levels(levels))

        return change

    def stretches(self, group: Any, field: str) -> Change:
        def change(rule: Rule) -> Iterator[Rule]:
            for factor in (1 / 1.2, 1.2):
                yield with_field(rule, field, self.times(getattr(rule, field) * factor**group))

        return change

    def covers(self, group: Any, field: str) -> Change:
        def change(rule: Rule) -> Iterator[Rule]:
            for cover in get_args(Cover):
                if cover != "none" or not group.all():
                    covers = np.where(group, cover, getattr(rule, field)).tolist()
                    yield with_field(rule, field, tuple(covers))

        return change

    def priorities(self, rule: Rule) -> Iterator[Rule]:
        return (replace(rule, priority=priority) for priority in get_args(Priority))

    def overhauls(self, rule: Rule) -> Iterator[Rule]:
        for after in (0, 1, 2, 3, 5, 8, 13) if self.line.figures.has_overhaul else ():
            yield replace(rule, overhaul_after=(after,) * self.count)

    def opportunities(self, rule: Rule) -> Iterator[Rule]:
        yield from (replace(rule, full_after=full) for full in (2, 1, 0.8, 0.6, 0.4))
        yield from (replace(rule, empty_before=empty) for empty in (-1, 0, 0.2, 0.4))

    def greeds(self, rule: Rule) -> Iterator[Rule]:
        yield from (
            replace(rule, greedy_gain=gain) for gain in (0.0003, 0.001, 0.003, 0.008, 0.02, 0.06)
        )
        if len(self.line.models) > 1:
            yield from (replace(rule, greedy_by_model=weight) for weight in (0, 0.5, 1))
        yield replace(rule, greedy_heeds_wear=not rule.greedy_heeds_wear)


def with_field(rule: Rule, field: str, value: Any) -> Rule:
    return replace(rule, **{field: value})
