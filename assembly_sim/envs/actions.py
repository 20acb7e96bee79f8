"""Each role's numbered actions: their names, and what becomes of an illegal one."""

from typing import Any, Literal

import numpy as np

from assembly_sim.engines.views import JobView, PlanView, View
from assembly_sim.errors import InputError
from assembly_sim.line.figures import LineArrays
from assembly_sim.line.plans import VARIANTS
from assembly_sim.line.records import Table
from assembly_sim.line.spec import Line

Role = Literal["maintenance", "reassignment"]


def view_of(role: Role, line: LineArrays) -> View:
    """In both views a choice's number is the engine's action."""
    return JobView(line) if role == "maintenance" else PlanView(line)


def action_names(role: Role, spec: Line) -> tuple[str, ...]:
    """To maintain a station is to service it if it is up, and to repair it if it has failed."""
    if role == "maintenance":
        overhauls = any(station.wear and station.overhaul for station in spec.stations)
        shared, verbs = ["wait"], ["maintain", "overhaul"] if overhauls else ["maintain"]
    else:
        shared, verbs = ["keep", "home", "balance"], [one.name for one in VARIANTS.values()]
    return (*shared, *(f"{verb} {station.name}" for verb in verbs for station in spec.stations))


def made_legal(actions: Any, legal: Table) -> tuple[Table, Table]:
    """The actions to carry out, and which of those given were illegal.

    An illegal action does the least that is allowed: it keeps the plan, or waits, or, where a
    free crew may not wait, repairs the first failed station. That is the first legal action.
    """
    count, choices = legal.shape
    given = np.asarray(actions).reshape(-1)
    whole = len(given) == count and given.dtype.kind in "iu"
    if not whole or given.min() < 0 or given.max() >= choices:
        raise InputError(
            f"action: give {count} whole number{'s' * (count > 1)} from 0 to {choices - 1} "
            f"(found {actions!r:.60})"
        )
    allowed = legal[np.arange(count), given]
    return np.where(allowed, given.astype(np.int64), legal.argmax(axis=1)), ~allowed
