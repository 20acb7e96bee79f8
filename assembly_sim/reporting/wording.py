"""Numbers, policies and rules in the words of the report."""

import math
from collections.abc import Iterator
from itertools import groupby

from assembly_sim.files.units import SECONDS, unit_of
from assembly_sim.intervals import Interval
from assembly_sim.line.spec import Line, Station
from assembly_sim.rules.rule import Rule
from assembly_sim.runs.results import LEARNED

NOTHING = "\N{EN DASH}"
MOST_ALONE = 12
RULE_WORDS = {
    "run_to_failure": "only repairs, and never services",
    "threshold": "services a station at a set wear level",
    "opportunistic": "does so earlier when the buffers make a stop cheap",
    "grouping": "does so earlier to join a stop that is under way",
    "short_rule": "is read off the agents' decisions",
    "age": "services a station after a set running time",
    "interval": "services a station at a set calendar interval",
    "balance": "runs on the best balance of tasks",
    "cover": "hands a stopped station's tasks to the others",
    "cover_repairs": "does so only after a failure",
    "relieve": "takes some work off the most worn station",
    "greedy": "moves single tasks to even out the loads",
}
PRIORITIES = {
    "oldest": "the one that has waited longest",
    "bottleneck": "the one with the heaviest load",
    "worn": "the most worn",
}


def number(value: float | None, digits: int = 4, signed: bool = False) -> str:
    """So many significant digits, or the whole number if that has more; never an exponent."""
    if not value:
        return NOTHING if value is None else "0"
    places = min(12, max(0, digits - 1 - math.floor(math.log10(abs(value)))))
    return f"{value:{'+' if signed else ''},.{places}f}"


def roughly(value: float) -> str:
    """A signed sum of money, to three significant digits."""
    return number(float(f"{value:.3g}"), 3, signed=True)


def percent(share: float | None, signed: bool = False) -> str:
    return NOTHING if share is None else f"{share:{'+' if signed else ''}z.1%}"


def span(interval: Interval) -> str:
    if interval["low"] is None:
        return NOTHING
    return f"{number(interval['low'])} to {number(interval['high'])}"


def gain_span(gain: Interval) -> str:
    if gain["low"] is None:
        return NOTHING
    return f"{percent(gain['low'], True)} to {percent(gain['high'], True)}"


def policy_name(name: str) -> str:
    return "the agents" if name == LEARNED else name


def period(time_unit: str) -> tuple[float, str]:
    """A stretch of running that a plant can picture, in time units and in words."""
    if unit := unit_of(time_unit):
        return 1000 * SECONDS["h"] / SECONDS[unit], "1,000 hours"
    return 1000, f"1,000 time units ({time_unit})"


def wear_reading(station: Station, level: float) -> str:
    """A level as it is read on the floor: for a station without a sensor, as an age."""
    wear = station.wear
    if not (wear and wear.scale and wear.shape):
        return f"{level:g}"
    return number(wear.scale * (-math.log1p(-level / wear.levels)) ** (1 / wear.shape), 3)


def is_aged(station: Station) -> bool:
    return station.wear is not None and station.wear.model == "weibull"


def rule_rows(spec: Line, rule: Rule) -> list[dict[str, str]]:
    """A row for each station that wears. On a long line, neighbours that are alike share one."""
    rows, long = [], len(spec.stations) > MOST_ALONE

    def treatment(s: int) -> tuple[int, dict[str, str] | None]:
        return 0 if long else s, _rule_row(spec, rule, s) if spec.stations[s].wear else None

    for (_, row), numbers in groupby(range(len(spec.stations)), treatment):
        first, *rest = (spec.stations[s].name for s in numbers)
        rows += [{"Station": " to ".join([first, *rest[-1:]])} | row] if row else []
    return rows


def rule_sentences(spec: Line, rule: Rule) -> Iterator[str]:
    """What the rule does across the line."""
    if sum(station.wear is not None for station in spec.stations) > spec.crews:
        yield f"When several stations are due or have failed, take {PRIORITIES[rule.priority]}."
    if rule.group_levels:
        near = f"up to {rule.group_reach} away" if rule.group_reach else "anywhere"
        yield (
            f"Join a job at a station {near} if at least {rule.group_overlap:.0%} of the shorter "
            "job is expected to fall within the other."
        )
    if rule.balance:
        yield "Run on the best balance of tasks, not the home plan."
    if rule.cover_repairs or rule.cover_services:
        yield "End a cover as soon as its station is up again."
    if rule.greedy_gain is not None:
        yield "At each decision, move the one task that evens out the loads most, if any does."


def _rule_row(spec: Line, rule: Rule, s: int) -> dict[str, str]:
    station = spec.stations[s]
    row = {"Service from": _due(spec, rule, s)}
    if rule.early_levels:
        early = _from_level(spec, s, rule.early_levels[s])
        sooner = early and rule.levels and rule.early_levels[s] < rule.levels[s]
        chances = " or ".join(_opportunities(spec, rule, s))
        row["Or already from"] = f"{early}, if {chances}" if sooner and chances else NOTHING
    if rule.group_levels:
        sooner = rule.levels and rule.group_levels[s] < rule.levels[s]
        row["Join a stop from"] = (sooner and _from_level(spec, s, rule.group_levels[s])) or NOTHING
    if rule.overhaul_after:
        count = rule.overhaul_after[s]
        used = station.overhaul and count < 10**6
        when = f"after {count} service{'s' * (count != 1)}" if count else "always"
        row["Overhaul instead"] = when if used else NOTHING
    covers = {"During a service": rule.cover_services, "After a failure": rule.cover_repairs}
    row |= {when: plans[s].replace("none", "no cover") for when, plans in covers.items() if plans}
    if rule.relieve_levels:
        row["Relieve from"] = _from_level(spec, s, rule.relieve_levels[s]) or NOTHING
    return row


def _from_level(spec: Line, s: int, level: int) -> str | None:
    station = spec.stations[s]
    if station.wear is None or level >= station.wear.levels:
        return None
    if is_aged(station):
        return f"age {wear_reading(station, level)} {spec.time_unit}"
    return f"level {level} of {station.wear.levels}"


def _due(spec: Line, rule: Rule, s: int) -> str:
    station, unit = spec.stations[s], spec.time_unit
    reasons = (
        rule.levels and _from_level(spec, s, rule.levels[s]),
        rule.ages
        and rule.ages[s]
        and f"{number(rule.ages[s], 3)} {unit} of wear since its last job",
        rule.intervals and f"{number(rule.intervals[s], 3)} {unit} since its last job",
    )
    due = " or ".join(str(reason) for reason in reasons if reason)
    return due if due and (station.preventive or station.overhaul) else "failure only"


def _opportunities(spec: Line, rule: Rule, s: int) -> Iterator[str]:
    """The rule counts a finished part that cannot leave as one more in the buffer."""
    if s > 0:
        most = math.floor(rule.empty_before * (spec.stations[s - 1].buffer + 1) + 1e-9)
        few = f"at most {most} waiting before it" if most else "nothing waiting before it"
        yield "starved" if most < 0 else few
    if s < len(spec.stations) - 1 and rule.full_after <= 1:
        places = spec.stations[s].buffer
        fewest = math.ceil(rule.full_after * (places + 1) - 1e-9)
        yield "blocked" if fewest > places else f"at least {fewest} waiting after it"
