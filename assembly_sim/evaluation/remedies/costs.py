"""What the user says that remedies cost, and the user's own remedies."""

from pathlib import Path
from typing import Annotated, Any, NamedTuple, Self

from pydantic import Field, model_validator

from assembly_sim.evaluation.remedies.catalogue import OWN, Remedy, without_records
from assembly_sim.io.lines.line_file import load_line
from assembly_sim.io.yaml_file import read_yaml
from assembly_sim.model.changes import changed_line
from assembly_sim.model.members import members_of
from assembly_sim.model.practice import PRACTICE_JOB_KEYS, practised
from assembly_sim.model.spec import Line
from assembly_sim.model.values import LISTED, Amount, Name
from assembly_sim.support.errors import InputError
from assembly_sim.support.intervals import Interval
from assembly_sim.support.settings import Settings, dotted, refusal, validated

MOST_OWN = 20


class Cost(NamedTuple):
    once: float
    a_year: float

    def net(self, gain: Interval, years: float) -> Interval:
        """A year, with what is paid once spread evenly over so many."""
        paid = self.a_year + self.once / years
        return Interval(mean=gain["mean"] - paid, low=gain["low"] - paid, high=gain["high"] - paid)

    def payback(self, gain: Interval) -> float | None:
        """In years."""
        left = gain["mean"] - self.a_year
        return max(0.0, self.once) / left if left > 0 else None


def cost_of(once: float | None, a_year: float | None, units: float = 1) -> Cost | None:
    """None if the user has stated neither."""
    if once is None and a_year is None:
        return None
    return Cost(units * (once or 0), units * (a_year or 0))


class _OwnRemedy(Settings):
    name: Name
    change: dict[str, Any] = Field(default_factory=dict)
    line_file: str | None = None
    once: Amount | None = None
    a_year: Amount | None = None

    @model_validator(mode="after")
    def _changes_something(self) -> Self:
        if not (self.change or self.line_file):
            raise ValueError("changes nothing. Add `change` or `line_file`")
        return self


class _OwnRemedies(Settings):
    version: Annotated[int, Field(ge=1, le=1)] = 1
    remedies: Annotated[tuple[_OwnRemedy, ...], Field(max_length=MOST_OWN), LISTED]


def own_remedies(path: Path, spec: Line) -> list[tuple[Remedy, Cost | None]]:
    """Those in a file, which may be a bare list of them."""
    document = read_yaml(path)
    is_bare = not (isinstance(document.data, dict) and "remedies" in document.data)
    try:
        if document.problems:
            raise refusal(f"{dotted(at)}: {text}" for at, text in document.problems)
        listed = validated(_OwnRemedies, {"remedies": document.data} if is_bare else document.data)
    except InputError as error:
        raise InputError(f"{path}: {error}") from None
    if not listed.remedies:
        raise InputError(f"{path}: lists no remedy. Give each a name, and a change or a line_file")
    found = []
    for one in listed.remedies:
        try:
            line = (
                load_line(path.parent / Path(one.line_file).expanduser()) if one.line_file else spec
            )
            line = changed_line(without_records(line), one.change)
        except InputError as error:
            raise InputError(f"{path}: {one.name}: {error}") from None
        if line.time_unit != spec.time_unit:
            raise InputError(f"{path}: {one.name}: give its line the time_unit {spec.time_unit}")
        if dropped := sorted(_dropped_jobs(spec, line)):
            component, job = dropped[0]
            raise InputError(
                f"{path}: {one.name}: its line drops the required job `{job}: {component}`. Add "
                "that entry to its `practice`, with `required: true`"
            )
        found.append((Remedy(OWN, one.name, one.name, line), cost_of(one.once, one.a_year)))
    return found


def _dropped_jobs(spec: Line, remedied: Line) -> set[tuple[str, str]]:
    """Return the required jobs that a remedy loses, on the components that it still has."""
    kept = {member.type_name for member in members_of(remedied)}
    lost = _required_jobs(spec) - _required_jobs(remedied)
    return {(component, job) for component, job in lost if component in kept}


def _required_jobs(spec: Line) -> set[tuple[str, str]]:
    members = members_of(spec)
    return {
        (members[c].type_name, job)
        for habit in spec.practice
        for job, key in PRACTICE_JOB_KEYS.items()
        for c in practised(members, getattr(habit, job), key)
        if habit.required
    }
