"""The directions in which the search for a rule may go, and the steps that it takes in each."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import replace
from typing import Any, get_args

import numpy as np

from assembly_sim.line.equipment import component_types
from assembly_sim.line.figures import LineArrays
from assembly_sim.line.records import Array
from assembly_sim.line.timescales import machine_loads
from assembly_sim.rules.rule import OCCASIONS, Cover, Priority, Rule

Change = Callable[[Rule], Iterable[Rule]]
"""The neighbours of a rule in one direction of search."""
MOST_STATIONS_ALONE = 12
"""On a longer line one station's setting is lost in the noise of a race, so alike stations race as
a group, and single ones are screened all at once."""
ALIKE = 0.15
"""The difference in the logarithm of two figures below which they count as the same."""


class Neighbours:
    """A group is a mask over the types of component or, for covers, over the stations."""

    def __init__(self, line: LineArrays) -> None:
        self.line = line
        self.count = len(line.stations)
        components = component_types(line)
        self.top, self.wears, self.aged = (
            components[key] for key in ("levels", "wears", "weibull")
        )
        self.hidden = components["hidden"]
        self.smooth = self.aged | self.hidden
        lives = np.where(self.wears, components["life"] / components["stretch"], 0)
        self.lives = lives * line.figures.quantum
        self.everyone, self.everywhere = np.ones(len(components), bool), np.ones(self.count, bool)
        self.is_long = self.wears.sum() > MOST_STATIONS_ALONE
        self.groups = alike_groups(line) if self.is_long else list(np.diag(self.wears)[self.wears])

    def step(self) -> Any:
        return np.maximum(1, self.top // 16)

    def levels(self, levels: Any) -> tuple[int, ...]:
        return tuple(np.clip(np.rint(levels), 1, self.top).astype(int).tolist())

    def times(self, times: Any) -> tuple[float | None, ...]:
        """Of three figures. NaN is no time; 0, of a station that never wears, means nothing."""
        return tuple(None if np.isnan(time) else float(f"{time:.3g}") or 1.0 for time in times)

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
                yield with_field(
                    rule, field, self.times(np.array(getattr(rule, field), float) * factor**group)
                )

        return change

    def readings(self, readings: Any) -> tuple[float | None, ...]:
        triples = zip(self.times(readings), self.levels(readings), self.smooth, strict=True)
        return tuple(age if aged else level for age, level, aged in triples)

    def with_readings(self, rule: Rule, readings: Mapping[str, Array]) -> Rule:
        """No cheaper occasion is left above `due`, where a step would change nothing."""
        held = {key: np.array(old, float) for key in OCCASIONS if (old := getattr(rule, key))}
        held |= readings
        rounded: Any = {
            key: self.readings(np.minimum(one, held["due"])) for key, one in held.items()
        }
        return replace(rule, **rounded)

    def stepped(self, readings: Any, group: Any, steps: int) -> Array:
        old = np.array(readings, float)
        return np.where(
            self.smooth, old * 1.17 ** (steps * group), old + steps * group * self.step()
        )

    def nudges(self, group: Any, *fields: str) -> Change:
        """Of the planner's readings, at all these occasions together."""

        def change(rule: Rule) -> Iterator[Rule]:
            for sign in (-1, 1):
                moved = {field: self.stepped(getattr(rule, field), group, sign) for field in fields}
                yield self.with_readings(rule, moved)

        return change

    def rescales(self, group: Any, *fields: str) -> Change:
        """Long steps in an expected level, which may matter while it is still very small."""

        def change(rule: Rule) -> Iterator[Rule]:
            for factor in (0.6, 0.3, 0.1, 1.5):
                moved = {key: np.array(getattr(rule, key)) * factor**group for key in fields}
                yield self.with_readings(rule, moved)

        return change

    def reserves(self, rule: Rule) -> Iterator[Rule]:
        """Of each spare, keeping the last for a failure, or no longer."""
        kept = rule.spares_kept or (0,) * len(self.line.spares)
        for k in range(len(kept)):
            yield replace(rule, spares_kept=(*kept[:k], 1 - kept[k], *kept[k + 1 :]))

    def deferrals(self, group: Any) -> Change:
        """Leave more of the work to the cheaper occasions."""

        def change(rule: Rule) -> Iterator[Rule]:
            for steps in (2, 1):
                yield self.with_readings(rule, {"due": self.stepped(rule.due, group, steps)})

        return change

    def covers(self, group: Any, field: str) -> Change:
        def change(rule: Rule) -> Iterator[Rule]:
            for cover in get_args(Cover):
                if cover != "none" or not group.all():
                    covers = np.where(group, cover, getattr(rule, field)).tolist()
                    yield with_field(rule, field, tuple(covers))

        return change

    def cover_or_not(self, rule: Rule) -> Iterator[Rule]:
        """Each station without its cover, or with the commonest one."""
        covers = rule.cover_services or ()
        usual = max(get_args(Cover)[1:], key=covers.count)
        flipped = tuple(usual if cover == "none" else "none" for cover in covers)
        yield with_field(rule, "cover_services", flipped)

    def joinings(self, rule: Rule) -> Iterator[Rule]:
        yield from (replace(rule, group_overlap=share) for share in (1, 0.75, 0.5, 0.25))
        reaches = [reach for reach in (1, 2, 4, 8) if reach < self.count - 1]
        yield from (replace(rule, group_reach=reach) for reach in (*reaches, None))

    def priorities(self, rule: Rule) -> Iterator[Rule]:
        return (replace(rule, priority=priority) for priority in get_args(Priority))

    def overhauls(self, rule: Rule) -> Iterator[Rule]:
        for after in (0, 1, 2, 3, 5, 8, 13) if self.line.figures.has_overhaul else ():
            yield replace(rule, overhaul_after=(after,) * len(self.top))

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


def alike_groups(line: LineArrays) -> list[Array]:
    """The largest groups of types whose loads, wear, job times and costs are about the same."""
    components = component_types(line)
    wear = (
        "levels",
        "life",
        "shape",
        "slowdown",
        "scrap",
        "shock",
        "restores",
        "aging",
        "calendar",
    )
    jobs = [line.jobs[components[kind]] for kind in ("service", "repair", "overhaul")]
    columns = [machine_loads(line)[components["station"]], *(components[name] for name in wear)]
    columns += [figure for job in jobs for figure in (job["cost"], job["time"]["mean"])]
    figures = np.log(np.nan_to_num(np.transpose(columns)) + 1e-300)
    groups, left = [], components["wears"].copy()
    while left.any():
        groups.append(left & (abs(figures - figures[left.argmax()]) < ALIKE).all(axis=1))
        left &= ~groups[-1]
    return sorted((g for g in groups if g.sum() > 1), key=np.sum, reverse=True)[
        :MOST_STATIONS_ALONE
    ]


def with_field(rule: Rule, field: str, value: Any) -> Rule:
    return replace(rule, **{field: value})
