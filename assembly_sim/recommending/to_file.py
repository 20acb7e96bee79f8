"""From a simulated state to a state file's content: all that a policy looks at, and no more."""

from typing import Any

from assembly_sim.dynamics.activity import run_now
from assembly_sim.dynamics.state import ACTIVITIES, NONE, REPAIR, WAITING, State
from assembly_sim.dynamics.wear import weibull_age
from assembly_sim.dynamics.work import time_worked
from assembly_sim.files.states.state_file import StationNow
from assembly_sim.line.figures import LineArrays
from assembly_sim.line.graph import graph_of
from assembly_sim.line.records import to_plain
from assembly_sim.line.variants import BALANCE, VARIANTS
from assembly_sim.rules.policy import RulePolicy
from assembly_sim.training.trained import Trained

STATUSES = tuple("failed" if a == WAITING else name for a, name in enumerate(ACTIVITIES))


def describe(
    trained: Trained, line: LineArrays, batch: State, i: int, digits: int = 15
) -> dict[str, Any]:
    """Replication i of a snapshot, with times to so many significant digits."""
    state, spec = State(*(to_plain(array[i]) for array in batch)), trained.spec  # type: ignore[index]
    described: dict[str, Any] = {"stations": {}}
    for s, station in enumerate(spec.stations):
        counts, times = _station(line, state, s)
        _add_history(trained, line, state, s, counts, times)
        rounded = {key: float(f"{t * line.figures.quantum:.{digits}g}") for key, t in times.items()}
        given = counts | rounded
        ordered = {key: given[key] for key in StationNow.model_fields if key in given}
        described["stations"][station.name] = ordered
    if spec.campaigns:
        shares = (float(f"{share:.{digits}g}") for share in line.mixes[state.floor.mix])
        described["mix"] = dict(zip(spec.models, shares, strict=True))
    if line.figures.has_balance:
        described["plan"] = "balance" if state.floor.base == BALANCE else "home"
    on_home_plan = not state.floor.base and not any(one.variant for one in state.stations)
    if on_home_plan and (moved := _moved(trained, line, state)):
        described["moved"] = moved
    return described


def _station(line: LineArrays, state: State, s: int) -> tuple[dict[str, Any], dict[str, float]]:
    """Its words and counts, and its times in quanta."""
    figures, station, now = to_plain(line.stations[s]), state.stations[s], state.floor.now
    counts: dict[str, Any] = {"status": STATUSES[station.activity]}
    times = {}
    if figures.wears and station.activity not in (WAITING, REPAIR):
        if figures.weibull:
            times["age"] = weibull_age(station, run_now(figures, station, now))
        else:
            counts["level"] = station.level
    if s < len(state.stations) - 1:
        counts["buffer"] = station.queue
    if station.backlog:
        times["work_behind" if station.backlog > 0 else "work_ahead"] = abs(station.backlog)
    if station.variant:
        counts["plan"] = VARIANTS[station.variant].name
    if figures.aging > 1 or figures.overhaul.offered:
        counts["services"] = station.services
    if station.activity > WAITING:
        times["time_in_job"] = now - station.job_started
    holds = station.part != NONE
    if station.activity >= WAITING or (holds and counts["status"] not in ("working", "blocked")):
        counts["part"] = "finished" if station.finished else "unfinished" if holds else "none"
    if holds and not station.finished:
        times["time_on_part"] = time_worked(station, now)
    if station.changeover_owed:
        times["changeover_left"] = station.changeover_owed
    return counts, times


def _add_history(
    trained: Trained,
    line: LineArrays,
    state: State,
    s: int,
    counts: dict[str, Any],
    times: dict[str, float],
) -> None:
    """What only the textbook state, or a rule in charge of maintenance, looks at."""
    station, now, rule = state.stations[s], state.floor.now, trained.yardstick.best
    if trained.settings.learner.state == "textbook":
        counts["jobs"] = station.ledger.services + station.ledger.repairs + station.ledger.overhauls
    if "maintenance" in trained.weights:
        return
    if rule.ages:
        times["run_time"] = run_now(to_plain(line.stations[s]), station, now) - station.age_from
    if rule.intervals:
        times["since_job"] = now - state.reached[s][0]
    threshold = RulePolicy(line, rule).records["level"][s]
    if station.level >= threshold:
        times["waited"] = now - state.reached[s][threshold]


def _moved(trained: Trained, line: LineArrays, state: State) -> dict[str, dict[str, str]]:
    spec, moved = trained.spec, {}
    for m, model in enumerate(spec.models):
        away = {
            task: spec.stations[state.plan[m][t]].name
            for t, task in enumerate(graph_of(spec, model).names)
            if state.plan[m][t] != line.tasks[m, t]["home"]
        }
        if away:
            moved[model] = away
    return moved
