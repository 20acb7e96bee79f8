"""The top of the report: the answer, in plain words and money."""

from collections.abc import Iterator
from typing import Any

from assembly_sim.evaluation.verdict import verdict
from assembly_sim.reporting.wording import (
    gain_span,
    number,
    percent,
    period,
    policy_name,
    roughly,
    span,
    standing,
)
from assembly_sim.runs.analysis import Analysis
from assembly_sim.runs.results import LEARNED, Scores


def answer(results: Scores, analysis: Analysis) -> dict[str, Any]:
    if LEARNED not in results["policies"]:
        return _for_rules(results)
    return {
        "standing": standing(results["gain"]),
        "headline": verdict(results),
        "points": [_money(results), _short_rule(results, analysis), *_robustness(analysis)],
        "warnings": list(_warnings(results, analysis)),
    }


def compared(results: Scores) -> list[str]:
    """The policies that the page follows in detail: the agents, if any, and the best rule."""
    rule = results.get("best_rule") or next(iter(results["policies"]))
    return [LEARNED, rule] if LEARNED in results["policies"] else [rule]


def title_of(results: Scores, name: str) -> str:
    title = f"the best rule, {name}" if name == results.get("best_rule") else policy_name(name)
    return title[0].upper() + title[1:] if title != name else f"The rule {name}"


def _for_rules(results: Scores) -> dict[str, Any]:
    (name,) = compared(results)
    rate = results["policies"][name]["profit_rate"]
    interval = "one replication" if rate["low"] is None else f"95% interval {span(rate)}"
    length, stretch = period(results["time_unit"])
    title = title_of(results, name) + "," * ("best_rule" in results)
    earned = f"{number(rate['mean'])} per {results['time_unit']}"
    return {
        "standing": "unclear",
        "headline": f"{title} earns {earned} ({interval}).",
        "points": [
            f"That is {number(rate['mean'] * length)} in {stretch} of running, in the money of the "
            "line file."
        ],
        "warnings": [],
    }


def _money(results: Scores) -> str:
    agents, rule = (results["policies"][name]["profit_rate"]["mean"] for name in compared(results))
    (length, stretch), gain = period(results["time_unit"]), results["gain"]
    interval = ""
    if gain["low"] is not None:
        low, high = (roughly(gain[end] * abs(rule) * length) for end in ("low", "high"))
        interval = f" (95% interval {low} to {high})"
    return (
        f"Profit per {results['time_unit']} is {number(agents)} with the agents and {number(rule)} "
        f"with the rule. Over {stretch} of running, the agents make a difference of "
        f"{roughly((agents - rule) * length)}{interval}, in the money of the line file."
    )


def _short_rule(results: Scores, analysis: Analysis) -> str:
    short, start = analysis["short_rule"], "A short rule read off the agents' decisions"
    lead = short["against_rule"]
    sentence = f"{start} earns {number(short['profit_rate']['mean'])} per {results['time_unit']}"
    if results["policies"][LEARNED]["profit_rate"]["mean"] > 0:
        sentence += f": {percent(1 + short['against_agents']['mean'])} of their profit"
    if lead["low"] is None:
        return f"{sentence}."
    against = f"{percent(lead['mean'], True)} against the best rule"
    return f"{sentence}, and {against} (95% interval {gain_span(lead)})."


def _robustness(analysis: Analysis) -> Iterator[str]:
    standings = [standing(case["gain"]) for case in analysis["what_if"]]
    words = {
        "ahead": "the agents are clearly ahead",
        "behind": "the rule is clearly ahead",
        "unclear": "it is too close to call",
    }
    counts = [f"{text} in {n}" for key, text in words.items() if (n := standings.count(key))]
    if counts:
        cases = f"{len(standings)} cases in which lives, job times or costs are off by 25%"
        yield f"Of {cases}, {' and '.join(counts)}."


def _warnings(results: Scores, analysis: Analysis) -> Iterator[str]:
    if not results["engines"]["agree"]:
        yield "The two engines disagree on this line, so do not trust these figures."
    if analysis["other_line"]:
        yield (
            "The agents were trained, and the rules tuned, for other figures than this line's. "
            "Training on this line may improve both."
        )
