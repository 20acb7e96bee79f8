"""How the report and the terminal open: what to change, what it earns, and what to beware of."""

from collections.abc import Iterator
from typing import NamedTuple

from assembly_sim.io.runs.results import LEARNED, PRACTICE_RULE, Scores, recommended_of
from assembly_sim.model.spec import Line
from assembly_sim.policies.rules.rule import Rule
from assembly_sim.policies.rules.tuning import MOST_STRETCH
from assembly_sim.reports.pages.attribution import Worth
from assembly_sim.reports.pages.change_list import MOVED_TASKS, Change, ChangeList
from assembly_sim.reports.pages.trust import log_sentence, uncertainty_sentence, unlike_the_log
from assembly_sim.reports.pages.wording import NOTHING, listed, percent, signed_money, year_of
from assembly_sim.support.intervals import standing


class Opening(NamedTuple):
    """An Opening is the report's first statement: a headline, and the points under it."""

    headline: str
    standing: str
    """`ahead`, `behind` or `unclear`, which gives the answer its colour."""
    points: list[str]


def opening_of(spec: Line, results: Scores, changes: ChangeList) -> Opening | None:
    """Return the advice against what the plant does today, as a headline and points.

    If the test made no such comparison, the opening is the simulation's disagreement with the log,
    or None if there is none.
    """
    unlike = unlike_the_log(results)
    points = [*_unlike_log_points(changes), *unlike[1:], *_less_maintenance_points(changes)]
    if changes.gain is None or len(results["policies"]) == 1:
        return Opening(unlike[0], "behind", points) if unlike else None
    if _is_as_today(results, changes):
        headline = _headline_to_keep(spec, results, changes)
        colour = "unclear"
    else:
        headline, colour = _headline_to_change(spec, results, changes)
        points += _gain_source_points(results, changes.gain)
        points.append(_adviser_sentence(results))
        points += _extrapolation_points(results, changes)
    if not spec.practice:
        points.append("The line file has no `practice`, so today counts as running to failure.")
    points += filter(None, [uncertainty_sentence(results), log_sentence(results)])
    return Opening(headline, colour, points)


def change_rows(
    results: Scores, changes: ChangeList, most: int | None = None
) -> list[dict[str, str]]:
    """Return the table of changes, with the most valuable first. Its worths add up to the gain.

    Beyond the `most` jobs, those that matter least share a row.
    """
    jobs = [change for change in changes.jobs if change.today.is_done or change.advised.is_done]
    # Dropped jobs are the last to be left out, and unchanged ones the first.
    jobs.sort(key=lambda job: (job.mark != "dropped", job.mark == "kept", -abs(_total_worth(job))))
    shown, left_out = jobs[:most], jobs[most or len(jobs) :]
    shown.sort(key=lambda job: (job.mark == "kept", -_total_worth(job)))
    others = dict(changes.others)
    if left_out:
        worth = sum((change.worth or Worth() for change in left_out), Worth())
        others = {f"{len(left_out)} more in changes.csv": worth} | others
    rows = [
        (_job_name(job), job.today.words, job.advised.words, _mark_words(job), job.worth)
        for job in shown
    ]
    if not _is_as_today(results, changes) or left_out:
        rows += [(name, "", "", "", worth) for name, worth in others.items()]
    title = f"Worth {year_of(results)[1]}"
    return [
        {"Job": name, "Today": today, "Advice": advised, "Change": mark}
        | ({title: _worth_words(worth)} if changes.gain else {})
        for name, today, advised, mark, worth in rows
    ]


def _is_as_today(results: Scores, changes: ChangeList) -> bool:
    """Return whether the advice changes nothing that the plant does."""
    if recommended_of(results) == PRACTICE_RULE:
        return True
    if changes.changed or MOVED_TASKS in changes.others:
        return False
    gain = results.get("gain_over_practice")
    return standing(gain) != "ahead" if gain else not (changes.gain and changes.gain.total)


def _headline_to_keep(spec: Line, results: Scores, changes: ChangeList) -> str:
    """Return the headline of an advice that changes nothing."""
    keep = "keep today's practice" if spec.practice else "go on repairing at failure"
    if results.get("rescored"):
        return f"The run's advice was to {keep}, so it gains nothing here."
    if changes.jobs and all(change.is_unlike_log for change in changes.jobs):
        return f"{keep.capitalize()}: the simulation disagrees with the log."
    return f"{keep.capitalize()}: no policy in this test is clearly better."


def _headline_to_change(spec: Line, results: Scores, changes: ChangeList) -> tuple[str, str]:
    """Return the headline of an advice that changes something, and its `Opening.standing`."""
    assert changes.gain
    length, stretch = year_of(results)
    baseline = "today's practice" if spec.practice else "running to failure"
    money_words = " ".join(filter(None, (signed_money(changes.gain.total), spec.currency)))
    lead = f"{money_words} {stretch} over {baseline}"
    gain = results.get("gain_over_practice")
    sign_of_total = "ahead" if changes.gain.total > 0 else "behind"
    colour = standing(gain) if gain else sign_of_total
    if gain and gain["low"] is not None:
        money = results.get("money_a_year")
        profit = abs(results["policies"][PRACTICE_RULE]["profit_rate"]["mean"]) * length
        low, high = (
            signed_money(money[end] if money else gain[end] * profit) for end in ("low", "high")
        )
        lead += f", or {percent(gain['mean'], True)} of profit (95% interval {low} to {high})"
    if results.get("rescored"):
        return f"On this line the run's advice, {_adviser_name(results)}, earns {lead}.", colour
    count = len(changes.changed)
    steps = []
    if count:
        steps.append("change 1 job" if count == 1 else f"change {count} jobs")
    if MOVED_TASKS in changes.others:
        steps.append("move tasks")
    action = " and ".join(steps) or "keep the intervals, and time the jobs better"
    if not gain or gain["low"] is None or colour == "ahead":
        return f"{action.capitalize()}: {lead}.", colour
    if results.get("doubts"):
        warning = "The records are too few to be sure of a gain"
    else:
        warning = "Today's practice is about as good as any policy here"
    return f"{warning}. The best bet is to {action}: {lead}.", colour


def _adviser_name(results: Scores) -> str:
    name = recommended_of(results)
    return "the agents" if name == LEARNED else f"the rule {name}"


def _adviser_sentence(results: Scores) -> str:
    """Say which policy gives the advice, and where to find its details."""
    if recommended_of(results) == LEARNED:
        return (
            "This is the advice of the agents. They go by the state of the line and not by the "
            "clock, so the table gives their mean intervals. `recommend` says what they would do "
            "now, and `schedule` dates the jobs by the best rule's prices."
        )
    return f"This is the advice of {_adviser_name(results)}, which maintenance_plan.csv spells out."


def _gain_source_points(results: Scores, gain: Worth) -> Iterator[str]:
    """Yield a sentence that splits any gain into cash, output and moved tasks."""
    sources = {"cash saved": gain.cash, "extra output": gain.output, "moved tasks": gain.moves}
    parts = [
        f"{signed_money(money)} in {name}"
        for name, money in sources.items()
        if _is_significant(money, gain)
    ]
    if parts:
        yield f"The gain {year_of(results)[1]} is {listed(parts)}."


def _is_significant(money: float, gain: Worth) -> bool:
    """Return whether a source of gain is more than an error of rounding."""
    return abs(money) > 1e-6 * abs(gain.total)


def _less_maintenance_points(changes: ChangeList) -> Iterator[str]:
    """Warn of the jobs that are done less, since the simulation knows no law and no warranty."""
    clauses = []
    for mark, verb in (("dropped", "drops"), ("stretched", "stretches")):
        if names := [_job_name(change) for change in changes.jobs if change.mark == mark]:
            clauses.append(f"{verb} {listed(names)}")
    if clauses:
        yield (
            f"The advice {'. It '.join(clauses)}. If law, safety or warranty demands such a job, "
            "give its entry in `practice` the key `required: true`, which keeps it, and run again."
        )


def _unlike_log_points(changes: ChangeList) -> Iterator[str]:
    """Yield a sentence that names any components whose simulation is unlike their log."""
    names = dict.fromkeys(
        change.member.type_name for change in changes.jobs if change.is_unlike_log
    )
    if names:
        yield (
            f"Keep today's practice for {listed(list(names))}, where the simulation is unlike "
            "the log."
        )


def _extrapolation_points(results: Scores, changes: ChangeList) -> Iterator[str]:
    """Warn, if a changed component was fitted, that its records cover only some ages.

    The limit on stretching is mentioned only if the rule has it. Stated or old rules do not.
    """
    fitted = [change for change in changes.changed if change.member.spec.is_fitted]
    if not fitted:
        return
    rule = Rule.from_dict(results["rules"][results["best_rule"]])
    limit = "The records say nothing of ages that they never saw"
    if MOST_STRETCH in (rule.stretch or ()):
        limit += ", so no interval is stretched past twice today's"
    yield f"{limit}. Take this step, keep the log, and fit again before the next."


def _job_name(change: Change) -> str:
    """Return the component's name, with the kind of job unless that is a service."""
    return change.member.name + ("" if change.job == "service" else f" ({change.job})")


def _mark_words(change: Change) -> str:
    """Return the kind of change, with a note if the job is required or unlike its log."""
    if change.is_unlike_log:
        return "kept: unlike the log"
    return change.mark + (": required" if change.is_required else "")


def _total_worth(change: Change) -> float:
    return change.worth.total if change.worth else 0.0


def _worth_words(worth: Worth | None) -> str:
    return signed_money(worth.total) if worth and worth.total else NOTHING
