"""What the user says that remedies cost, and the user's own remedies."""

from pathlib import Path
from typing import Annotated, Any, NamedTuple, Self

from pydantic import Field, model_validator

from assembly_sim.evaluation.remedies.catalogue import USER_KIND, Remedy, without_records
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

MOST_USER_REMEDIES = 20


class Cost(NamedTuple):
    """A Cost holds what is paid for a remedy once, and what is paid every year."""

    once: float
    a_year: float

    def net(self, gain: Interval, years: float) -> Interval:
        """Return a yearly gain less this cost, with what is paid once spread over `years`."""
        paid = self.a_year + self.once / years
        return Interval(mean=gain["mean"] - paid, low=gain["low"] - paid, high=gain["high"] - paid)

    def payback(self, gain: Interval) -> float | None:
        """Return the years until a yearly gain has repaid this cost, or None if it never does."""
        surplus = gain["mean"] - self.a_year
        return max(0.0, self.once) / surplus if surplus > 0 else None


def cost_of(once: float | None, a_year: float | None, units: float = 1) -> Cost | None:
    """Return the cost of so many units, or None if the user has stated neither amount."""
    if once is None and a_year is None:
        return None
    return Cost(units * (once or 0), units * (a_year or 0))


class _OwnRemedy(Settings):
    """An _OwnRemedy is an entry in the user's file of remedies: a changed line, and its cost."""

    name: Name
    change: dict[str, Any] = Field(default_factory=dict)
    line_file: str | None = None
    once: Amount | None = None
    a_year: Amount | None = None

    @model_validator(mode="after")
    def _changes_something(self) -> Self:
        """Refuse a remedy that has neither `change` nor `line_file`."""
        if not (self.change or self.line_file):
            raise ValueError("changes nothing. Add `change` or `line_file`")
        return self


class _OwnRemedies(Settings):
    """_OwnRemedies is the content of the user's file of remedies."""

    version: Annotated[int, Field(ge=1, le=1)] = 1
    remedies: Annotated[tuple[_OwnRemedy, ...], Field(max_length=MOST_USER_REMEDIES), LISTED]


def read_user_remedies(path: Path, spec: Line) -> list[tuple[Remedy, Cost | None]]:
    """Read the user's remedies for the line `spec`, each with its cost if one is stated.

    The file may be a bare list of them. Raises InputError if it, or a remedy in it, is unfit.
    """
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

    remedies = []
    for entry in listed.remedies:
        try:
            line = _remedied_line(entry, spec, path.parent)
        except InputError as error:
            raise InputError(f"{path}: {entry.name}: {error}") from None
        remedy = Remedy(USER_KIND, entry.name, entry.name, line)
        remedies.append((remedy, cost_of(entry.once, entry.a_year)))
    return remedies


def _remedied_line(entry: _OwnRemedy, spec: Line, folder: Path) -> Line:
    """Return the line that a user's remedy makes of `spec`. Its `line_file` is read from `folder`.

    Raises InputError if that line has another time unit, or drops a required job.
    """
    line = load_line(folder / Path(entry.line_file).expanduser()) if entry.line_file else spec
    line = changed_line(without_records(line), entry.change)
    if line.time_unit != spec.time_unit:
        raise InputError(f"give its line the time_unit {spec.time_unit}")
    if dropped := _dropped_jobs(spec, line):
        component, job = min(dropped)
        raise InputError(
            f"its line drops the required job `{job}: {component}`. Add "
            "that entry to its `practice`, with `required: true`"
        )
    return line


def _dropped_jobs(spec: Line, remedied: Line) -> set[tuple[str, str]]:
    """Return the required jobs that a remedy loses, on the components that it still has."""
    remaining = {member.type_name for member in members_of(remedied)}
    lost = _required_jobs(spec) - _required_jobs(remedied)
    return {(component, job) for component, job in lost if component in remaining}


def _required_jobs(spec: Line) -> set[tuple[str, str]]:
    """Return the type of component and the kind of each job that the practice requires."""
    members = members_of(spec)
    return {
        (members[c].type_name, job)
        for entry in spec.practice
        for job, key in PRACTICE_JOB_KEYS.items()
        for c in practised(members, getattr(entry, job), key)
        if entry.required
    }
