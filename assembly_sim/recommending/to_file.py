"""From what is known to a state file's content: all that a policy looks at, and no more."""

from collections.abc import Sequence
from typing import Any, NamedTuple

from assembly_sim.decisions.known import CONTENTS, NO_PART, UNFINISHED, Known
from assembly_sim.files.states.spec import StationNow
from assembly_sim.line.activities import (
    ACTIVITY_NAMES,
    BLOCKED,
    WAITING,
    WORKING,
    has_crew,
    has_failed,
    is_down,
)
from assembly_sim.line.equipment import first_components
from assembly_sim.line.figures import LineArrays
from assembly_sim.line.graph import graph_of
from assembly_sim.line.records import Batch, plain_row
from assembly_sim.line.spec import Line
from assembly_sim.line.variants import BASES, VARIANT_NAMES
from assembly_sim.rules.policy import component_rules
from assembly_sim.rules.rule import Rule

STATUSES = tuple("failed" if a == WAITING else name for a, name in enumerate(ACTIVITY_NAMES))


class Readers(NamedTuple):
    """Who is to read a state, beyond the usual agents."""

    rules: Sequence[Rule] = ()
    """That may decide maintenance."""
    textbook: bool = False


def describe(
    spec: Line, line: LineArrays, knowns: Batch, i: int, readers: Readers, digits: int = 15
) -> dict[str, Any]:
    """Replication i, with times to so many significant digits."""
    known = plain_row(knowns, i)
    described: dict[str, Any] = {"stations": {}}
    for s, station in enumerate(spec.stations):
        counts, times = _station(line, known, s)
        _add_history(readers, line, known, s, counts, times)
        rounded = {key: float(f"{t * line.figures.quantum:.{digits}g}") for key, t in times.items()}
        given = counts | rounded
        ordered = {key: given[key] for key in StationNow.model_fields if key in given}
        described["stations"][station.name] = ordered
    if spec.campaigns:
        shares = (float(f"{share:.{digits}g}") for share in line.mixes[known.floor.mix])
        described["mix"] = dict(zip(spec.models, shares, strict=True))
    if line.figures.has_balance:
        described["plan"] = BASES[known.floor.base]
    on_home_plan = not known.floor.base and not any(one.variant for one in known.stations)
    if on_home_plan and (moved := _moved(spec, line, known)):
        described["moved"] = moved
    return described


def _station(line: LineArrays, known: Known, s: int) -> tuple[dict[str, Any], dict[str, float]]:
    """Its words and counts, and its times in quanta."""
    figures, c = first_components(line)[s], line.stations["first_component"][s]
    machine, component = known.machines[line.stations["first_machine"][s]], known.components[c]
    counts: dict[str, Any] = {"status": STATUSES[machine.activity]}
    times = {}
    if figures["wears"] and not has_failed(machine.activity):
        if figures["weibull"]:
            times["age"] = component.effective_age
        else:
            counts["level"] = component.level
    if s < len(known.stations) - 1:
        counts["buffer"] = known.buffers[s].parts
    if backlog := known.buffers[s].backlog:
        times["work_behind" if backlog > 0 else "work_ahead"] = abs(backlog)
    if variant := known.stations[s].variant:
        counts["plan"] = VARIANT_NAMES[variant]
    if figures["aging"] > 1 or line.jobs["offered"][figures["overhaul"]]:
        counts["services"] = component.services
    if has_crew(machine.activity):
        times["time_in_job"] = machine.time_in_job
    implied = machine.content == NO_PART or machine.activity in (WORKING, BLOCKED)
    if is_down(machine.activity) or not implied:
        counts["part"] = CONTENTS[machine.content]
    if machine.content == UNFINISHED:
        times["time_on_part"] = machine.time_on_part
    if machine.changeover_owed:
        times["changeover_left"] = machine.changeover_owed
    return counts, times


def _add_history(
    readers: Readers,
    line: LineArrays,
    known: Known,
    s: int,
    counts: dict[str, Any],
    times: dict[str, float],
) -> None:
    """What only the textbook known, or a rule in charge of maintenance, looks at."""
    c, now = line.stations["first_component"][s], known.floor.now
    component, reached = known.components[c], known.reached[c]
    if readers.textbook:
        counts["jobs"] = component.jobs
    for rule in readers.rules:
        if rule.ages:
            times["run_time"] = component.run_time
        if rule.intervals:
            times["since_job"] = now - reached[0]
        if component.level >= (threshold := component_rules(line, rule)["level"][c]):
            times["waited"] = now - reached[threshold]


def _moved(spec: Line, line: LineArrays, known: Known) -> dict[str, dict[str, str]]:
    moved = {}
    for m, model in enumerate(spec.models):
        away = {
            task: spec.stations[known.plan[m][t]].name
            for t, task in enumerate(graph_of(spec, model).names)
            if known.plan[m][t] != line.tasks["home"][m, t]
        }
        if away:
            moved[model] = away
    return moved
