"""Results restated as people read them: rates a week, and a timeline in hours."""

from typing import Any

from assembly_sim.io.runs.analysis import Analysis, Timelines
from assembly_sim.io.runs.results import Scores
from assembly_sim.model.real_calendar import working_year
from assembly_sim.model.spec import Line
from assembly_sim.model.units import conversion, unit_of

RATE_KEYS = ("throughput", "profit", "learned", "rule", "over_practice")
"""The keys that hold rates, besides those that end in `_rate`."""
NAMED_GROUPS = ("stations", "machines", "components", "spares")
"""The keys whose mappings are keyed by users' names, which must not be taken for keys of rates."""


def reads_by_the_week(results: Scores) -> bool:
    """Return whether rates are shown per week.

    They are if the line has long lives or closed hours, and a time unit that can be converted.
    """
    closed = next(iter(results["policies"].values()))["time"].get("closed")
    is_slow = results["eval"].get("less_luck") or (closed and closed["mean"])
    return bool(is_slow and unit_of(results["time_unit"]))


def results_for_display(spec: Line, results: Scores) -> Scores:
    """Return the results as the pages state them. Old ones gain their `working_year`."""
    results = results.copy()
    results["working_year"] = working_year(spec)
    if not reads_by_the_week(results):
        return results
    factor = conversion("week", results["time_unit"])
    restated: Any = {**results, "time_unit": "week"}
    restated["working_year"] /= factor
    restated["policies"] = _each_with_scaled_rates(restated["policies"], factor)
    for curve in restated.keys() & {"validation", "switch_validation"}:
        restated[curve] = _with_scaled_rates(restated[curve], factor)
    return restated


def analysis_for_display(results: Scores, analysis: Analysis) -> Analysis:
    """Return the analysis as the pages state it. `results` must be as stored, not restated."""
    if not reads_by_the_week(results):
        return analysis
    factor = conversion("week", results["time_unit"])
    restated: Any = {**analysis, "timeline": _in_hours(analysis["timeline"], results["time_unit"])}
    if "what_if" in analysis:
        restated["what_if"] = _with_scaled_rates(analysis["what_if"], factor)
    if short := analysis.get("short_rule"):
        restated["short_rule"] = {**short, "profit_rate": _scaled(short["profit_rate"], factor)}
    return restated


def _with_scaled_rates(node: Any, factor: float) -> Any:
    """Return a copy of nested dicts and lists, with every rate multiplied by `factor`."""
    if isinstance(node, list):
        return [_with_scaled_rates(item, factor) for item in node]
    if not isinstance(node, dict):
        return node
    copied = {}
    for key, value in node.items():
        if key in NAMED_GROUPS:
            copied[key] = _each_with_scaled_rates(value, factor)
        elif key in RATE_KEYS or key.endswith("_rate"):
            copied[key] = _scaled(value, factor)
        else:
            copied[key] = _with_scaled_rates(value, factor)
    return copied


def _each_with_scaled_rates(by_name: dict[str, Any], factor: float) -> dict[str, Any]:
    return {name: _with_scaled_rates(kpis, factor) for name, kpis in by_name.items()}


def _scaled(node: Any, factor: float) -> Any:
    """Return a copy of nested dicts and lists, with every number multiplied by `factor`."""
    if isinstance(node, dict):
        return {key: _scaled(value, factor) for key, value in node.items()}
    if isinstance(node, list | tuple):
        return [_scaled(item, factor) for item in node]
    return node and node * factor


def _in_hours(timeline: Timelines, time_unit: str) -> dict[str, Any]:
    """Return the timeline with all its times converted to hours."""
    factor = conversion(time_unit, "h")
    policies = {
        name: history
        | {
            "stops": [[*stop[:2], *_scaled(stop[2:], factor)] for stop in history["stops"]],
            "readings": [[c, at * factor, *rest] for c, at, *rest in history.get("readings", ())],
            "plans": [plan | {"time": plan["time"] * factor} for plan in history["plans"]],
        }
        for name, history in timeline["policies"].items()
    }
    times = {
        key: _scaled(value, factor)
        for key, value in timeline.items()
        if key in ("until", "step", "hours")
    }
    return {**timeline, **times, "policies": policies, "unit": "h"}
