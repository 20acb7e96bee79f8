"""Results restated as people read them: rates a week, and a timeline in hours."""

from typing import Any

from assembly_sim.io.runs.analysis import Analysis, Timelines
from assembly_sim.io.runs.results import Scores
from assembly_sim.model.real_calendar import working_year
from assembly_sim.model.spec import Line
from assembly_sim.model.units import conversion, unit_of

RATES = ("throughput", "profit", "learned", "rule", "over_practice")
"""With every key that ends in `_rate`, those whose figures are rates."""


def reads_by_the_week(results: Scores) -> bool:
    """Whether the line has long lives or closed hours, and a time unit that can be converted."""
    closed = next(iter(results["policies"].values()))["time"].get("closed")
    slow = results["eval"].get("less_luck") or (closed and closed["mean"])
    return bool(slow and unit_of(results["time_unit"]))


def results_to_read(spec: Line, results: Scores) -> Scores:
    """Return the results as the pages state them. Old ones gain their `working_year`."""
    results = results.copy()
    results["working_year"] = working_year(spec)
    if not reads_by_the_week(results):
        return results
    factor = conversion("week", results["time_unit"])
    restated: Any = {**results, "time_unit": "week"}
    restated["working_year"] /= factor
    for key in restated.keys() & {"policies", "validation"}:
        one = restated[key]
        restated[key] = (
            {n: _rates(v, factor) for n, v in one.items()}
            if key == "policies"
            else _rates(one, factor)
        )
    return restated


def analysis_to_read(results: Scores, analysis: Analysis) -> Analysis:
    """`results` are as stored."""
    if not reads_by_the_week(results):
        return analysis
    factor = conversion("week", results["time_unit"])
    restated: Any = {**analysis, "timeline": _in_hours(analysis["timeline"], results["time_unit"])}
    if "what_if" in analysis:
        restated["what_if"] = _rates(analysis["what_if"], factor)
    if short := analysis.get("short_rule"):
        restated["short_rule"] = {**short, "profit_rate": _times(short["profit_rate"], factor)}
    return restated


def _rates(node: Any, factor: float) -> Any:
    if isinstance(node, list):
        return [_rates(item, factor) for item in node]
    if not isinstance(node, dict):
        return node
    by_name = ("stations", "machines", "components", "spares")
    return {
        key: {name: _rates(one, factor) for name, one in value.items()}
        if key in by_name
        else (_times if key in RATES or key.endswith("_rate") else _rates)(value, factor)
        for key, value in node.items()
    }


def _times(node: Any, factor: float) -> Any:
    if isinstance(node, dict):
        return {key: _times(value, factor) for key, value in node.items()}
    if isinstance(node, list | tuple):
        return [_times(item, factor) for item in node]
    return node and node * factor


def _in_hours(timeline: Timelines, time_unit: str) -> dict[str, Any]:
    factor = conversion(time_unit, "h")
    policies = {
        name: one
        | {"stops": [[*stop[:2], *_times(stop[2:], factor)] for stop in one["stops"]]}
        | {"readings": [[c, at * factor, *rest] for c, at, *rest in one.get("readings", ())]}
        | {"plans": [plan | {"time": plan["time"] * factor} for plan in one["plans"]]}
        for name, one in timeline["policies"].items()
    }
    times = {
        key: _times(value, factor)
        for key, value in timeline.items()
        if key in ("until", "step", "hours")
    }
    return {**timeline, **times, "policies": policies, "unit": "h"}
