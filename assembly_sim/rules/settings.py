"""The rule that a user asks `evaluate` for."""

from dataclasses import replace
from typing import Annotated, Any, Literal

from pydantic import Field

from assembly_sim.errors import InputError
from assembly_sim.line.spec import Line
from assembly_sim.rules.rule import Priority, Rule
from assembly_sim.settings import Settings

Level = Annotated[int, Field(ge=1, strict=True)]
Time = Annotated[float, Field(gt=0)]
Levels = tuple[Level, ...] | Level | None
Times = tuple[Time, ...] | Time | None


class PolicySettings(Settings):
    """`conf/policy/` says what each key does."""

    name: Literal["best", "run_to_failure", "threshold", "opportunistic", "age", "interval"]
    levels: Levels = None
    early_levels: Levels = None
    ages: Times = None
    intervals: Times = None
    full_after: float = 1.0
    empty_before: float = 0.0
    priority: Priority | None = None
    overhaul_after: Annotated[int, Field(ge=0)] | None = None
    cover: Literal["none", "repairs", "all"] | None = None

    @property
    def needs_tuning(self) -> bool:
        given = (self.levels, self.early_levels, self.ages, self.intervals)
        return self.name != "run_to_failure" and all(value is None for value in given)

    def stated_rule(self, spec: Line) -> Rule:
        """The rule of these very figures. Raises InputError if they do not fit the line."""
        if self.name == "opportunistic" and None in (self.levels, self.early_levels):
            raise InputError("policy: give both policy.levels and policy.early_levels, or neither")
        figures = {
            key: _per_station(key, getattr(self, key), spec)
            for key in ("levels", "early_levels", "ages", "intervals")
        }
        return Rule(**figures, full_after=self.full_after, empty_before=self.empty_before)

    def adjust(self, rule: Rule, spec: Line) -> Rule:
        """Apply the options that every rule has."""
        count = len(spec.stations)
        if self.priority:
            rule = replace(rule, priority=self.priority)
        if self.overhaul_after is not None:
            rule = replace(rule, overhaul_after=(self.overhaul_after,) * count)
        if self.cover:
            covers: Any = ("cover",) * count
            rule = replace(rule, cover_repairs=None if self.cover == "none" else covers)
            rule = replace(rule, cover_services=covers if self.cover == "all" else None)
        return rule


def _per_station(key: str, value: Any, spec: Line) -> Any:
    count = len(spec.stations)
    if value is None:
        return None
    values = value if isinstance(value, tuple) else (value,) * count
    if len(values) != count:
        raise InputError(
            f"policy.{key}: has {len(values)} entries for {count} stations. "
            "Give one for each station, or one number for all"
        )
    for station, level in zip(spec.stations, values, strict=True):
        if key.endswith("levels") and station.wear and level > station.wear.levels:
            raise InputError(
                f"policy.{key}: {level} is above the {station.wear.levels} levels of "
                f"{station.name!r}. Use {station.wear.levels} to run it to failure"
            )
    return values
