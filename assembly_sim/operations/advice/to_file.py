"""From what is known to a state file's content: all that a policy looks at, and no more."""

from collections import defaultdict
from collections.abc import Sequence
from typing import Any, NamedTuple

from assembly_sim.io.states.spec import StationNow
from assembly_sim.io.states.table import TIMES
from assembly_sim.model.activities import (
    ACTIVITY_NAMES,
    BLOCKED,
    NO_SPARE,
    STOPPED,
    WAITING,
    WORKING,
    is_down,
)
from assembly_sim.model.graph import graph_of
from assembly_sim.model.members import Member, members_of
from assembly_sim.model.parameters import NEVER, LineArrays
from assembly_sim.model.records import Batch, plain_row
from assembly_sim.model.spec import Line
from assembly_sim.model.variants import BASES, VARIANT_NAMES
from assembly_sim.operations.advice.history import counts_from_service, history_keys, plants_faults
from assembly_sim.operations.advice.moments import moment_at, needs_time
from assembly_sim.operations.advice.readings import hidden_keys
from assembly_sim.operations.advice.stock import spare_keys
from assembly_sim.policies.rules.policy import component_rules
from assembly_sim.policies.rules.rule import Rule
from assembly_sim.sim.core.decisions.known import CONTENTS, NO_PART, UNFINISHED, KnownState

STATUSES = tuple(
    "failed" if a in (WAITING, NO_SPARE) else name for a, name in enumerate(ACTIVITY_NAMES)
)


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

    def written(time: float) -> float:
        return float(f"{time * line.parameters.quantum:.{digits}g}")

    described: dict[str, Any] = {}
    entries = defaultdict[str, dict[str, Any]](dict)
    if needs_time(spec):
        described["time"] = moment_at(
            spec, float(known.floor.now * line.parameters.quantum), digits >= 15
        )
    if spec.release and spec.release.every:
        described["orders"] = known.floor.orders
    if known.floor.hold_left:
        described["hold_left"] = written(known.floor.hold_left)
    for c, one in enumerate(members_of(spec)):
        entries[one.station_name] |= _station(known, one.station)
        entries[one.machine_name] |= _machine(line, known, c, one)
        entries[one.name] |= _wear(line, known, c, digits)
        entries[one.name] |= _history(spec, readers, line, known, c, one)
    described["stations"] = {
        name: {
            k: written(own[k]) if k in TIMES else own[k]
            for k in StationNow.model_fields
            if k in own
        }
        for name, own in entries.items()
        if own
    }
    if spec.spares:
        described["spares"] = {
            name: spare_keys(line, known, k, written) for k, name in enumerate(spec.spares)
        }
    if spec.campaigns:
        shares = (float(f"{share:.{digits}g}") for share in line.mixes[known.floor.mix])
        described["mix"] = dict(zip(spec.models, shares, strict=True))
    if line.parameters.has_balance:
        described["plan"] = BASES[known.floor.base]
    on_home_plan = not known.floor.base and not any(one.variant for one in known.stations)
    if on_home_plan and (moved := _moved(spec, line, known)):
        described["moved"] = moved
    return described


def _station(known: KnownState, s: int) -> dict[str, Any]:
    """With the next three, its keys, with times in quanta."""
    keys: dict[str, Any] = {"buffer": known.buffers[s].parts} if s < len(known.stations) - 1 else {}
    if backlog := known.buffers[s].backlog:
        keys["work_behind" if backlog > 0 else "work_ahead"] = abs(backlog)
    if variant := known.stations[s].variant:
        keys["plan"] = VARIANT_NAMES[variant]
    return keys


def _machine(line: LineArrays, known: KnownState, c: int, member: Member) -> dict[str, Any]:
    """A job that has lost its crew is written as under way: the calendar tells the rest."""
    machine, job = known.machines[member.machine], line.jobs[:][known.machines[member.machine].job]
    keys: dict[str, Any] = {"status": STATUSES[job["kind"] if job["stops"] else machine.activity]}
    if machine.job and not job["stops"]:
        keys["inspecting"] = True
    broken = known.components[c].level == line.components["levels"][c]
    if member.name != member.machine_name and (broken or (machine.job and job["component"] == c)):
        keys["component"] = member.spec.name
    if machine.job:
        keys["time_in_job"] = machine.time_in_job
    spared = (
        job["stops"] and machine.job_access < line.machines["access"]["mean"][member.machine] - 1
    )
    if machine.visited or spared:
        keys["visited"] = True
    implied = machine.content == NO_PART or machine.activity in (WORKING, BLOCKED)
    if is_down(machine.activity) or machine.activity == STOPPED or not implied:
        keys["part"] = CONTENTS[machine.content]
    if machine.content == UNFINISHED:
        keys["time_on_part"] = machine.time_on_part
    if machine.changeover_owed:
        keys["changeover_left"] = machine.changeover_owed
    if machine.setup_left:
        keys["setup_left"] = machine.setup_left
    return keys


def _wear(line: LineArrays, known: KnownState, c: int, digits: int) -> dict[str, Any]:
    parameters, component, keys = line.components[:][c], known.components[c], dict[str, Any]()
    if parameters["wears"] and component.level < parameters["levels"]:
        keys = (
            {"age": component.effective_age}
            if parameters["weibull"]
            else {"level": component.level}
        )
        keys = hidden_keys(line, known, c, digits) if parameters["hidden"] else keys
    elif parameters["wears"] and parameters["repair_restores"] < 1:
        age, level = component.effective_age, component.level_at_failure
        keys = {"age": age} if parameters["weibull"] else {"level": level}
    if parameters["aging"] > 1 or line.jobs["offered"][parameters["overhaul"]]:
        keys["services"] = component.services
    return keys


def _history(
    spec: Line, readers: Readers, line: LineArrays, known: KnownState, c: int, member: Member
) -> dict[str, Any]:
    """Return the keys about past jobs that the line or one of the readers needs."""
    component, reached, now = known.components[c], known.reached[c], known.floor.now

    def since(begun: float) -> float:
        """A job that has never been done counts from just before time 0."""
        return now - (begun if begun > -NEVER else -1)

    values = {
        "run_time": component.run_time,
        "run_since_service": component.run_since_service,
        "since_job": now - reached[0],
        "since_service": since(component.serviced),
        "since_overhaul": since(component.overhauled),
        "parts": component.parts,
        "since_inspection": since(component.inspected),
        "run_since_inspection": component.since_look,
        "parts_since_inspection": component.parts_since_look,
    }
    keys: dict[str, Any] = {"jobs": component.jobs} if readers.textbook else {}
    if counts_from_service(member.spec):
        keys |= {key: values[key] for key in ("run_time", "run_since_service")}
    if plants_faults(member.spec):
        kind = line.jobs["kind"][component.last_job]
        keys["last_job"] = ACTIVITY_NAMES[kind] if component.last_job else "none"
        keys["run_time"] = component.run_time
        if component.since_look != component.run_time:
            keys["run_since_inspection"] = component.since_look
    for rule in (*readers.rules, Rule(practice=True)):
        keys |= {key: values[key] for key in history_keys(spec, member, rule)}
        if component.level >= (threshold := component_rules(line, rule)["level"][c]):
            keys["waited"] = now - reached[threshold]
    return keys


def _moved(spec: Line, line: LineArrays, known: KnownState) -> dict[str, dict[str, str]]:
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
