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
from assembly_sim.reports.pages.sharing import sharing_points
from assembly_sim.reports.pages.trust import cases_sentence
from assembly_sim.reports.pages.wording import (
    gain_span,
    number,
    percent,
    period,
    period_phrase,
    signed_money,
    span,
)
from assembly_sim.support.intervals import standing


def answer(spec: Line, results: Scores, analysis: Analysis, changes: ChangeList) -> dict[str, Any]:
    """Return the headline, the table of changes, the points under it, and the warnings."""
    top = (
        _answer_for_agents(results, analysis) if "roles" in analysis else _answer_for_rules(results)
    )
    sharing = list(sharing_points(spec, results, changes))
    if opening := opening_of(spec, results, changes):
        points = [*opening.points, *sharing, *cases_sentence(analysis)]
        points += [top["headline"], *top["points"]]
        top |= {"headline": opening.headline, "standing": opening.standing, "points": points}
    else:
        top["points"] += sharing
    top["points"] += filter(None, [measured_sentence(results)])
    rows = change_rows(results, changes) if opening else []
    return top | {"changes": rows, "warnings": list(_warnings(results, analysis))}


def measured_sentence(results: Scores) -> str | None:
    """Compare the simulated output with the real line's, if the results have that."""
    if (measured := results.get("measured")) is None:
        return None
    return (
        f"Under {measured['policy']} the model makes {number(measured['simulated']['mean'])} good "
        f"parts in an hour of shift, and the real line {number(measured['good_per_hour'])}."
    )


def _answer_for_agents(results: Scores, analysis: Analysis) -> dict[str, Any]:
    """Return the headline and points that compare the agents with the best rule."""
    short = _short_rule_sentence(results, analysis)
    return {
        "standing": standing(results["gain"]),
        "headline": verdict(results),
        "points": [_money_sentence(results), short, *_robustness_sentences(analysis)],
        "short_rule": short,
    }


def compared_policies(results: Scores) -> list[str]:
    """Return the policies shown in detail: the agents, if any, then the best rule."""
    rule = best_rule_of(results)
    return [LEARNED, rule] if has_agents(results) else [rule]


def title_of(results: Scores, name: str) -> str:
    """Return a policy's name as a heading, such as "The agents" or "The best rule, priced"."""
    if name == results.get("best_rule"):
        return f"The best rule, {name}"
    return "The agents" if name == LEARNED else f"The rule {name}"


def _answer_for_rules(results: Scores) -> dict[str, Any]:
    """Return the headline and points of a run without agents: the best rule's profit."""
    name = best_rule_of(results)
    rate = results["policies"][name]["profit_rate"]
    interval = "one replication" if rate["low"] is None else f"95% interval {span(rate)}"
    length, stretch = period(results)
    title = title_of(results, name)
    if "best_rule" in results:
        title += ","
    earned = f"{number(rate['mean'])} per {results['time_unit']}"
    return {
        "standing": "unclear",
        "headline": f"{title} earns {earned} ({interval}).",
        "points": [
            f"That is {number(rate['mean'] * length)} in {period_phrase(stretch)}, "
            "in the money of the line file."
        ],
    }


def _money_sentence(results: Scores) -> str:
    """State the profit of the agents and of the best rule, and their difference."""
    rates = (results["policies"][name]["profit_rate"] for name in compared_policies(results))
    agents, rule = (rate["mean"] for rate in rates)
    length, stretch = period(results)
    gain = results["gain"]
    interval = ""
    if gain["low"] is not None:
        low, high = (signed_money(gain[end] * abs(rule) * length) for end in ("low", "high"))
        interval = f" (95% interval {low} to {high})"
    return (
        f"Profit per {results['time_unit']} is {number(agents)} with the agents and {number(rule)} "
        f"with the rule. Over {period_phrase(stretch)}, the agents make a difference of "
        f"{signed_money((agents - rule) * length)}{interval}, in the money of the line file. "
        f"{saving_sentence(results) or ''}"
    ).strip()


def _short_rule_sentence(results: Scores, analysis: Analysis) -> str:
    """Compare the rule distilled from the agents with them and with the best rule."""
    short = analysis["short_rule"]
    start = "A short rule read off the agents' decisions"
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


def _robustness_sentences(analysis: Analysis) -> Iterator[str]:
    """Yield a sentence on who leads in how many what-if cases, if there are any."""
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
    """Yield the run's warnings. Release 1 stored none, so two are inferred from its results."""
    yield from results.get("warnings", ())
    if "warnings" not in results and "engines" in results:
        if not results["engines"]["agree"]:
            yield DISAGREEMENT
        if analysis["other_line"]:
            yield OTHER_PARAMETERS
