"""Numbers, policies and rules in the words of the report."""

import math
from collections.abc import Sequence

from assembly_sim.io.runs.results import LEARNED, Scores
from assembly_sim.model.real_calendar import year_words
from assembly_sim.model.spec import Line
from assembly_sim.model.units import SECONDS, conversion, unit_of
from assembly_sim.support.intervals import Interval

MOST_NAMED = 5
NOTHING = "\N{EN DASH}"
RULE_WORDS = {
    "run_to_failure": "only repairs, and never services",
    "threshold": "services a station at a set wear level",
    "opportunistic": "does so earlier when the buffers make a stop cheap",
    "grouping": "does so earlier to join a stop that is under way",
    "staggered": "does so earlier when several are nearly due",
    "planner": "services at the first occasion that is cheap enough for the wear",
    "priced": "starts a job when what it saves exceeds what it costs at that moment",
    "practice": "is what the plant does today",
    "optimal": "is the exact solver's policy",
    "short_rule": "is read off the agents' decisions",
    "age": "services a station after a set running time",
    "interval": "services a station at a set calendar interval",
    "inspect": "sends a crew to read hidden wear",
    "balance": "runs on the best balance of tasks",
    "cover": "hands a stopped station's tasks to the others",
    "cover_repairs": "does so only after a failure",
    "relieve": "takes some work off the most worn station",
    "bypass": "leaves out a station that spoils parts",
    "share": "lets neighbours take turns at a task",
    "greedy": "moves single tasks to even out the loads",
}


def number(value: float | None, digits: int = 4, signed: bool = False) -> str:
    """Format a number to so many significant digits, and never with an exponent.

    A whole part that has more digits is shown in full. None becomes a dash.
    """
    if not value:
        return NOTHING if value is None else "0"
    places = min(12, max(0, digits - 1 - math.floor(math.log10(abs(value)))))
    return f"{value:{'+' if signed else ''},.{places}f}"


def signed_money(value: float) -> str:
    """Format a sum of money with its sign, to three significant digits."""
    return number(float(f"{value:.3g}"), 3, signed=True)


def percent(share: float | None, signed: bool = False) -> str:
    """Format a share as a percentage. A signed one under 0.2% gets a second decimal."""
    if share is None:
        return NOTHING
    if not signed:
        return f"{share:z.1%}"
    places = 2 if 0 < abs(share) < 0.002 else 1
    return f"{share:+z.{places}%}"


def span(interval: Interval) -> str:
    """Format an interval as "low to high", or as a dash if it has no ends."""
    if interval["low"] is None:
        return NOTHING
    return f"{number(interval['low'])} to {number(interval['high'])}"


def gain_span(gain: Interval) -> str:
    """Format an interval as "low to high" in signed percentages, or as a dash if it has no ends."""
    if gain["low"] is None:
        return NOTHING
    return f"{percent(gain['low'], True)} to {percent(gain['high'], True)}"


def policy_name(name: str) -> str:
    return "the agents" if name == LEARNED else name


def year_of(results: Scores) -> tuple[float, str]:
    """Return the stretch for which money is stated, in time units and in words."""
    return results["working_year"], year_words(results["time_unit"])


def period(results: Scores) -> tuple[float, str]:
    """Return a stretch of running that a plant can picture, in time units and in words.

    That is a working year if the results are per week, and else 1,000 hours or time units.
    """
    if unit_of(time_unit := results["time_unit"]) == "week":
        return results["working_year"], "year"
    if unit := unit_of(time_unit):
        return 1000 * SECONDS["h"] / SECONDS[unit], "1,000 hours"
    return 1000, f"1,000 time units ({time_unit})"


def period_phrase(stretch: str) -> str:
    """Return the words of a `period` as they stand in a sentence, such as "a year"."""
    return "a year" if stretch == "year" else f"{stretch} of running"


def duration(time: float, spec: Line) -> str:
    """Format a time with its unit: in hours if it is two or more and the line's unit is shorter."""
    hours = time * conversion(spec.time_unit, "h")
    if unit_of(spec.time_unit) and 2 <= hours < time:
        return f"{number(hours, 3)} h"
    return f"{number(time, 3)} {spec.time_unit}"


def listed(names: Sequence[str], always_named: int = 0) -> str:
    """Join names as "a, b and c". A long list ends with the number of those left out."""
    named = max(MOST_NAMED, always_named)
    if len(names) > named + 1:
        names = [*names[:named], f"{len(names) - named} more"]
    return " and ".join(filter(None, [", ".join(names[:-1]), names[-1]]))
