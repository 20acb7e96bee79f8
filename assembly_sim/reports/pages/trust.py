"""How far to trust the advice: the log beside the simulation, thin data, wrong parameters."""

from collections.abc import Iterator
from typing import cast

from assembly_sim.io.runs.analysis import Analysis
from assembly_sim.io.runs.results import FailureTiming, JobCounts, Scores, disagreements
from assembly_sim.model.members import types_of
from assembly_sim.model.spec import Line
from assembly_sim.reports.pages.explanation import case_name
from assembly_sim.reports.pages.wording import NOTHING, number, signed_money, year_of
from assembly_sim.support.intervals import standing

MOST_NAMED = 3
"""How many disagreements with the log the headline spells out."""
LEAST_SHARE = 0.01
"""The smallest share of the uncertainty that earns a component a row."""
STANDINGS = {"ahead": "still ahead", "unclear": "too close to call", "behind": "practice ahead"}


def unlike_the_log(results: Scores) -> list[str]:
    """Return a headline and its remedy if the simulation clearly disagrees with the log."""
    if not (gaps := disagreements(results)):
        return []
    shown = [_disagreement_words(*disagreement) for disagreement in gaps[:MOST_NAMED]]
    more = f" There are {len(gaps) - MOST_NAMED} more such gaps." if len(gaps) > MOST_NAMED else ""
    return [
        f"The simulation disagrees with the log, so no gain is promised: {'; '.join(shown)}.{more}",
        "Check that `practice` is what the plant did, and that the export has all failures and "
        "services. Then fit again. If you changed the figures on purpose, remove `logged`.",
    ]


def _disagreement_words(name: str, kind: str, counts: JobCounts) -> str:
    """Say how a component's logged and simulated failures, services or timing differ."""
    if kind == "timing":
        return (
            f"{name} has {counts['logged']:.0%} of its logged failures in the first "
            f"{cast(FailureTiming, counts)['part']:.0%} of the time between services, and "
            f"{counts['simulated']:.0%} of those simulated"
        )
    return (
        f"{name} has {_count_words(counts['logged'])} {kind} a year in the log, and "
        f"{_count_words(counts['simulated'])} simulated"
    )


def log_sentence(results: Scores) -> str | None:
    """Say that the simulation agrees with the log, or return None unless that was shown."""
    if "log_check" not in results or disagreements(results):
        return None
    line_check = results["log_check"][-1]
    failures, services = (
        f"{_count_words(counts['simulated'])} {kind} (the log has {_count_words(counts['logged'])})"
        for kind, counts in (
            ("failures", line_check["failures"]),
            ("services", line_check["services"]),
        )
    )
    return (
        "Under today's practice the simulation agrees with the log: a year brings "
        f"{failures} and {services}."
    )


def uncertainty_sentence(results: Scores) -> str | None:
    """Name the component whose records make the gain most uncertain, if any do."""
    if not (shares := results.get("doubts")):
        return None
    name, share = next(iter(shares.items()))
    return (
        f"The interval allows for how little the records tell. Those of {name} matter most, with "
        f"about {share:.0%} of that uncertainty."
    )


def cases_sentence(analysis: Analysis) -> Iterator[str]:
    """Yield a sentence on the what-if cases in which the advice beats today's practice."""
    cases = [case for case in analysis.get("what_if", ()) if "over_practice" in case]
    groups = {
        key: [case_name(case).lower() for case in cases if standing(case["over_practice"]) == key]
        for key in STANDINGS
    }
    if not cases:
        return
    start = "If lives, job times or costs are off by 25%, the advice still beats today's practice"
    if len(groups["ahead"]) == len(cases):
        yield f"{start} in all {len(cases)} cases."
        return
    rest = (("It loses", groups["behind"]), ("It is too close to call", groups["unclear"]))
    ends = "".join(f" {text} with {', '.join(names)}." for text, names in rest if names)
    yield f"{start} in {len(groups['ahead'])} of {len(cases)} cases.{ends}"


def log_rows(results: Scores) -> list[dict[str, str]]:
    """Return each component's yearly failures and services, as logged and as simulated."""

    def verdict(component: str) -> str:
        kinds = [kind for name, kind, _ in disagreements(results) if name == component]
        named = ["times of failure" if kind == "timing" else kind for kind in kinds]
        return f"{' and '.join(named)} differ" if named else "agree"

    return [
        {
            "Component": check["component"],
            "Failures in the log": _count_words(check["failures"]["logged"]),
            "Failures simulated": _count_words(check["failures"]["simulated"]),
            "Services in the log": _count_words(check["services"]["logged"]),
            "Services simulated": _count_words(check["services"]["simulated"]),
            "Verdict": verdict(check["component"]),
        }
        for check in results.get("log_check", ())
    ]


def uncertainty_rows(spec: Line, results: Scores) -> list[dict[str, str]]:
    """Return each component's share in the gain's uncertainty, and its failures on record."""
    logs = {member.type_name: member.spec.logged for member in types_of(spec)}
    return [
        {
            "Component": name,
            "Share of the uncertainty": f"{share:.0%}",
            "Failures on record": f"{logged.failures:,}" if (logged := logs.get(name)) else NOTHING,
        }
        for name, share in results.get("doubts", {}).items()
        if share >= LEAST_SHARE
    ]


def case_rows(results: Scores, analysis: Analysis) -> list[dict[str, str]]:
    """Return the advice's yearly gain over today's practice in each what-if case."""
    length, stretch = year_of(results)
    rows = []
    for case in analysis.get("what_if", ()):
        if gain := case.get("over_practice"):
            ends = (signed_money(gain[end] * length) for end in ("low", "high"))
            row = {"Case": case_name(case), f"Gain {stretch}": signed_money(gain["mean"] * length)}
            row["95% interval"] = NOTHING if gain["low"] is None else " to ".join(ends)
            rows.append(row | {"Verdict": STANDINGS[standing(gain)]})
    return rows


def _count_words(jobs: float) -> str:
    return f"{jobs:.1f}" if jobs < 100 else number(jobs, 3)
