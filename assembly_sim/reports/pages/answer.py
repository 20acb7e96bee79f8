"""The top of the report: the answer, in plain words and money."""

from collections.abc import Iterator
from typing import Any

from assembly_sim.evaluation.verdict import saving_sentence, verdict
from assembly_sim.io.runs.analysis import Analysis
from assembly_sim.io.runs.results import (
    DISAGREEMENT,
    LEARNED,
    OTHER_PARAMETERS,
    SHORT_RULE,
    Scores,
    best_rule_of,
    has_agents,
)
from assembly_sim.model.spec import Line
from assembly_sim.reports.pages.change_list import ChangeList
from assembly_sim.reports.pages.opening import change_rows, opening_of
from assembly_sim.reports.pages.trust import cases_sentence
from assembly_sim.reports.pages.wording import (
    gain_span,
    number,
    percent,
    period,
    policy_name,
    roughly,
    running,
    span,
)
from assembly_sim.support.intervals import standing


def answer(spec: Line, results: Scores, analysis: Analysis, changes: ChangeList) -> dict[str, Any]:
    """Return the headline, the table of changes, the points under it, and the warnings."""
    top = _for_agents(results, analysis) if "roles" in analysis else _for_rules(results)
    if opening := opening_of(spec, results, changes):
        points = [*opening.points, *cases_sentence(analysis), top["headline"], *top["points"]]
        top |= {"headline": opening.headline, "standing": opening.standing, "points": points}
    top["points"] += filter(None, [measured_sentence(results)])
    rows = change_rows(results, changes) if opening else []
    return top | {"changes": rows, "warnings": list(_warnings(results, analysis))}


def measured_sentence(results: Scores) -> str | None:
    if (measured := results.get("measured")) is None:
        return None
    return (
        f"Under {measured['policy']} the model makes {number(measured['simulated']['mean'])} good "
        f"parts in an hour of shift, and the real line {number(measured['good_per_hour'])}."
    )


def _for_agents(results: Scores, analysis: Analysis) -> dict[str, Any]:
    short = _short_rule(results, analysis)
    return {
        "standing": standing(results["gain"]),
        "headline": verdict(results),
        "points": [_money(results), short, *_robustness(analysis)],
        "short_rule": short,
    }


def compared(results: Scores) -> list[str]:
    """The policies that the page follows in detail: the agents, if any, and the best rule."""
    rule = best_rule_of(results)
    return [LEARNED, rule] if has_agents(results) else [rule]


def title_of(results: Scores, name: str) -> str:
    title = f"the best rule, {name}" if name == results.get("best_rule") else policy_name(name)
    return title[0].upper() + title[1:] if title != name else f"The rule {name}"


def _for_rules(results: Scores) -> dict[str, Any]:
    name = best_rule_of(results)
    rate = results["policies"][name]["profit_rate"]
    interval = "one replication" if rate["low"] is None else f"95% interval {span(rate)}"
    length, stretch = period(results)
    title = title_of(results, name) + "," * ("best_rule" in results)
    earned = f"{number(rate['mean'])} per {results['time_unit']}"
    return {
        "standing": "unclear",
        "headline": f"{title} earns {earned} ({interval}).",
        "points": [
            f"That is {number(rate['mean'] * length)} in {running(stretch)}, in the money of the "
            "line file."
        ],
    }


def _money(results: Scores) -> str:
    agents, rule = (results["policies"][name]["profit_rate"]["mean"] for name in compared(results))
    (length, stretch), gain = period(results), results["gain"]
    interval = ""
    if gain["low"] is not None:
        low, high = (roughly(gain[end] * abs(rule) * length) for end in ("low", "high"))
        interval = f" (95% interval {low} to {high})"
    return (
        f"Profit per {results['time_unit']} is {number(agents)} with the agents and {number(rule)} "
        f"with the rule. Over {running(stretch)}, the agents make a difference of "
        f"{roughly((agents - rule) * length)}{interval}, in the money of the line file. "
        f"{saving_sentence(results) or ''}"
    ).strip()


def _short_rule(results: Scores, analysis: Analysis) -> str:
    short, start = analysis["short_rule"], "A short rule read off the agents' decisions"
    lead = short["against_rule"]
    sentence = f"{start} earns {number(short['profit_rate']['mean'])} per {results['time_unit']}"
    if results["policies"][LEARNED]["profit_rate"]["mean"] > 0:
        sentence += f": {percent(1 + short['against_agents']['mean'])} of their profit"
    if results["best_rule"] == SHORT_RULE:
        return f"{sentence}. It beats the tuned rules, so it is the best rule."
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
    """Release 1 stored none, but two can be told from what it did store."""
    yield from results.get("warnings", ())
    if "warnings" not in results and "engines" in results:
        yield from [DISAGREEMENT] * (not results["engines"]["agree"])
        yield from [OTHER_PARAMETERS] * analysis["other_line"]
