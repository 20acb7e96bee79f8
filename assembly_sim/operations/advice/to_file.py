"""From the known state to a state file's content: all that a policy looks at, and no more."""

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
from assembly_sim.operations.advice.readings import EXACT_DIGITS, hidden_keys
from assembly_sim.operations.advice.stock import spare_keys
from assembly_sim.policies.rules.policy import component_rules
from assembly_sim.policies.rules.rule import Rule
from assembly_sim.sim.core.decisions.known import CONTENTS, NO_PART, UNFINISHED, KnownState

STATUSES = tuple(
    "failed" if a in (WAITING, NO_SPARE) else name for a, name in enumerate(ACTIVITY_NAMES)
)
"""A state file's `status` for each activity."""


class Readers(NamedTuple):
    """Readers says which policies are to read a state, beyond the usual agents."""

    rules: Sequence[Rule] = ()
    """The rules that may decide maintenance."""
    textbook: bool = False
    """Whether agents with the textbook state read it, which counts each component's jobs."""


def describe_state(
    spec: Line,
    line: LineArrays,
    knowns: Batch,
    i: int,
    readers: Readers,
    digits: int = EXACT_DIGITS,
) -> dict[str, Any]:
    """Return replication `i` as a state file's content, with times rounded to `digits` digits."""
    known = plain_row(knowns, i)

    def written(time: float) -> float:
        return float(f"{time * line.parameters.quantum:.{digits}g}")

    described: dict[str, Any] = {}
    entries = defaultdict[str, dict[str, Any]](dict)
    if needs_time(spec):
        time = float(known.floor.now * line.parameters.quantum)
        described["time"] = moment_at(spec, time, exact=digits >= EXACT_DIGITS)
    if spec.release and spec.release.every:
        described["orders"] = known.floor.orders
    if known.floor.hold_left:
        described["hold_left"] = written(known.floor.hold_left)
    for c, member in enumerate(members_of(spec)):
        entries[member.station_name] |= _station_keys(known, member.station)
        entries[member.machine_name] |= _machine_keys(line, known, c, member)
        entries[member.name] |= _wear_keys(line, known, c, digits)
        entries[member.name] |= _past_job_keys(spec, readers, line, known, c, member)
    described["stations"] = {
        name: {
            key: written(entry[key]) if key in TIMES else entry[key]
            for key in StationNow.model_fields
            if key in entry
        }
        for name, entry in entries.items()
        if entry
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
    on_home_plan = not known.floor.base and not any(station.variant for station in known.stations)
    if on_home_plan and (moved := _moved_tasks(spec, line, known)):
        described["moved"] = moved
    return described


def _station_keys(known: KnownState, s: int) -> dict[str, Any]:
    """Return the state keys of a station's buffer and plan, with times in quanta."""
    keys: dict[str, Any] = {"buffer": known.buffers[s].parts} if s < len(known.stations) - 1 else {}
    if backlog := known.buffers[s].backlog:
        keys["work_behind" if backlog > 0 else "work_ahead"] = abs(backlog)
    if variant := known.stations[s].variant:
        keys["plan"] = VARIANT_NAMES[variant]
    return keys


def _machine_keys(line: LineArrays, known: KnownState, c: int, member: Member) -> dict[str, Any]:
    """Return what a state file says of the machine of component `c`, which is `member`.

    That is its status, its part, its job and any set-up, with times in quanta.
    A job that has lost its crew is written as under way: the calendar tells the rest.
    """
    machine = known.machines[member.machine]
    job = line.jobs[:][machine.job]
    keys: dict[str, Any] = {"status": STATUSES[job["kind"] if job["stops"] else machine.activity]}
    if machine.job and not job["stops"]:
        keys["inspecting"] = True
    broken = known.components[c].level == line.components["levels"][c]
    if member.name != member.machine_name and (broken or (machine.job and job["component"] == c)):
        keys["component"] = member.spec.name
    if machine.job:
        keys["time_in_job"] = machine.time_in_job
    access = line.machines["access"]["mean"][member.machine]
    was_spared_access = job["stops"] and machine.job_access < access - 1
    if machine.visited or was_spared_access:
        keys["visited"] = True
    part_is_implied = machine.content == NO_PART or machine.activity in (WORKING, BLOCKED)
    if is_down(machine.activity) or machine.activity == STOPPED or not part_is_implied:
        keys["part"] = CONTENTS[machine.content]
    if machine.content == UNFINISHED:
        keys["time_on_part"] = machine.time_on_part
    if machine.changeover_owed:
        keys["changeover_left"] = machine.changeover_owed
    if machine.setup_left:
        keys["setup_left"] = machine.setup_left
    return keys


def _wear_keys(line: LineArrays, known: KnownState, c: int, digits: int) -> dict[str, Any]:
    """Return the state keys of a component's wear and its count of services, in quanta."""
    parameters, component = line.components[:][c], known.components[c]
    keys: dict[str, Any] = {}
    if parameters["wears"] and component.level < parameters["levels"]:
        if parameters["hidden"]:
            keys = hidden_keys(line, known, c, digits)
        elif parameters["weibull"]:
            keys = {"age": component.effective_age}
        else:
            keys = {"level": component.level}
    elif parameters["wears"] and parameters["repair_restores"] < 1:
        age, level = component.effective_age, component.level_at_failure
        keys = {"age": age} if parameters["weibull"] else {"level": level}
    if parameters["aging"] > 1 or line.jobs["offered"][parameters["overhaul"]]:
        keys["services"] = component.services
    return keys


def _past_job_keys(
    spec: Line, readers: Readers, line: LineArrays, known: KnownState, c: int, member: Member
) -> dict[str, Any]:
    """Return the keys about a component's past jobs that the line or a reader needs, in quanta."""
    component, reached = known.components[c], known.reached[c]
    now = known.floor.now

    def since(begun: float) -> float:
        """Return the time since a job began. One never done counts from just before time 0."""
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


def _moved_tasks(spec: Line, line: LineArrays, known: KnownState) -> dict[str, dict[str, str]]:
    """Return the station of each task that is away from its home, by model and task."""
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
