"""The rule that a user asks `evaluate` for."""

from typing import Annotated, Any, Literal

from pydantic import Field

from assembly_sim.model.members import types_of
from assembly_sim.model.spec import Line
from assembly_sim.policies.rules.rule import THRESHOLDS, Priority, Rule
from assembly_sim.support.errors import InputError
from assembly_sim.support.settings import Settings

Level = Annotated[int, Field(ge=1, strict=True)]
Time = Annotated[float, Field(gt=0)]
Levels = tuple[Level, ...] | Level | None
Times = tuple[Time, ...] | Time | None

Family = Literal[
    "threshold", "opportunistic", "grouping", "staggered", "age", "interval", "planner", "priced"
]
"""The families of rules that can be tuned."""
SECOND_THRESHOLDS = {
    "opportunistic": "early_levels",
    "grouping": "group_levels",
    "staggered": "queue_levels",
}
"""For each family that has one, the key of the threshold that it needs beside `levels`."""
PLAIN_OPTIONS = {"priority", "full_after", "empty_before", "group_reach", "group_overlap"}
"""The keys that pass unchanged into the fields of `Rule` with the same names."""


class PolicySettings(Settings):
    """PolicySettings hold the `policy` keys of `evaluate`. `conf/policy/` says what each does."""

    name: Literal["best", "run_to_failure", Family, "practice", "optimal"]
    levels: Levels = None
    early_levels: Levels = None
    ages: Times = None
    intervals: Times = None
    group_levels: Levels = None
    queue_levels: Levels = None
    full_after: float | None = None
    empty_before: float | None = None
    group_reach: Level | None = None
    group_overlap: Annotated[float, Field(ge=0, le=1)] | None = None
    priority: Priority | None = None
    inspect_every: Times = None
    overhaul_after: Annotated[int, Field(ge=0)] | None = None
    cover: Literal["none", "repairs", "all"] | None = None

    @property
    def needs_tuning(self) -> bool:
        """Whether the family has thresholds to find, and the user has stated none."""
        stated = any(getattr(self, key) is not None for key in THRESHOLDS)
        return self.name not in ("run_to_failure", "practice") and not stated

    @property
    def moves_tasks(self) -> bool:
        return self.name == "best" or self.cover in ("repairs", "all")

    def stated_rule(self, spec: Line) -> Rule:
        """Return the rule just as stated, untuned. Raise InputError if it does not fit the line."""
        if self.name == "practice":
            if not spec.practice:
                raise InputError(f"policy: {spec.name} has no `practice`. Add it to the line file")
            return Rule(practice=True)
        second = SECOND_THRESHOLDS.get(self.name)
        if second and None in (self.levels, getattr(self, second)):
            raise InputError(f"policy: give both policy.levels and policy.{second}, or neither")
        parameters = {key: _per_type(key, getattr(self, key), spec) for key in THRESHOLDS}
        return Rule(**parameters, **self.fixed_fields(spec))

    def fixed_fields(self, spec: Line) -> dict[str, Any]:
        """Return the fields of `Rule` that the options settle, and that tuning leaves alone.

        Raise InputError if `inspect_every` has the wrong number of entries.
        """
        fields = self.model_dump(include=PLAIN_OPTIONS, exclude_none=True)
        if self.overhaul_after is not None:
            fields["overhaul_after"] = (self.overhaul_after,) * len(types_of(spec))
        if self.inspect_every:
            fields["inspect_every"] = _per_type("inspect_every", self.inspect_every, spec)
        if self.cover:
            covers = ("cover",) * len(spec.stations)
            fields["cover_repairs"] = None if self.cover == "none" else covers
            fields["cover_services"] = covers if self.cover == "all" else None
        return fields


def _per_type(key: str, value: Any, spec: Line) -> Any:
    """Return the value of `policy.<key>` with an entry for each type of component, or None.

    Raise InputError if it has the wrong number of entries, or a level beyond failure.
    """
    if value is None:
        return None
    types = types_of(spec)
    values = value if isinstance(value, tuple) else (value,) * len(types)
    if len(values) != len(types):
        word = "component" if any(station.components for station in spec.stations) else "station"
        raise InputError(
            f"policy.{key}: has {len(values)} entries for {len(types)} {word}s. "
            f"Give one for each {word}, or one number for all"
        )
    for member, level in zip(types, values, strict=True):
        if key.endswith("levels") and (wear := member.spec.wear) and level > wear.levels:
            raise InputError(
                f"policy.{key}: {level} is above the {wear.levels} levels of "
                f"{member.type_name!r}. Use {wear.levels} to run it to failure"
            )
    return values
