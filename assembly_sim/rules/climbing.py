"""Hill climbing: following changes to a rule for as long as they win their races."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from functools import cached_property
from itertools import count
from typing import Any

from assembly_sim.line.figures import LineArrays
from assembly_sim.progress import Progress
from assembly_sim.rules.economics import Thresholds, economic_starts
from assembly_sim.rules.neighbours import Change, Neighbours
from assembly_sim.rules.race import Race
from assembly_sim.rules.rule import OCCASIONS, Rule
from assembly_sim.rules.screening import screened

CLIMBS, SCREENS = 6, 2
POLISHED = ("levels", "early_levels", "group_levels", "due", "in_window", "in_stop")
POLISH_EFFORT = 2.5


class Climber:
    """Every rule that it tries has the `fixed` fields."""

    def __init__(
        self, line: LineArrays, race: Race, fixed: Mapping[str, Any], progress: Progress
    ) -> None:
        self.line, self.race, self.near = line, race, Neighbours(line)
        self.fixed, self.progress, self.screens = dict(fixed), progress, count()

    @cached_property
    def starts(self) -> list[Thresholds]:
        return economic_starts(self.line)

    def climb(self, rule: Rule, *changes: Change) -> Rule:
        """Follow each change in turn for as long as it pays."""
        rule = replace(rule, **self.fixed)
        for change in changes:
            for _ in range(CLIMBS):
                tried = (replace(other, **self.fixed) for other in change(rule))
                better = (
                    other for other in tried if other != rule and self.race.beats(other, rule)
                )
                if (found := next(better, None)) is None:
                    break
                rule = found
        return rule

    def screen(self, rule: Rule, field: str, change: Change, rounds: int = SCREENS) -> Rule:
        """On a long line, let each station follow a change for as long as that pays."""
        for _ in range(rounds if self.near.is_long else 0):
            found = screened(self.race, rule, field, list(change(rule)), next(self.screens))
            if found == rule or not self.race.beats(found, rule):
                break
            rule = found
        return rule

    def polish(self, rule: Rule) -> Rule:
        """On a long line, one thorough screen of each kind of level. Every part of a rule moves
        the best levels of the others, so most of the effort is kept for the finished rule.
        """
        near = self.near
        for field in POLISHED if near.is_long else ():
            if getattr(rule, field):
                others = list(self.steps_for(field)(near.everyone, field)(rule))
                found = screened(self.race, rule, field, others, next(self.screens), POLISH_EFFORT)
                rule = found if self.race.beats(found, rule) else rule
        return rule

    def by_station(self, rule: Rule, *fields: str, rounds: int = SCREENS) -> Rule:
        """Tune the stations' levels or times apart."""
        near = self.near
        steps = {field: self.steps_for(field) for field in fields}
        rule = self.climb(
            rule, *(step(g, field) for g in near.groups for field, step in steps.items())
        )
        for field, step in steps.items():
            rule = self.screen(rule, field, step(near.everyone, field), rounds)
        return rule

    def steps_for(self, field: str) -> Callable[[Any, str], Change]:
        if field in OCCASIONS:
            return self.near.nudges
        return self.near.shifts if "levels" in field else self.near.stretches
