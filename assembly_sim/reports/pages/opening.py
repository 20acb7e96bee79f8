"""How the report and the terminal open: what to change, what it earns, and what to beware of."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from assembly_sim.io.runs.results import LEARNED, PRACTICE_RULE, Scores, recommended_of
from assembly_sim.model.spec import Line
from assembly_sim.policies.rules.rule import Rule
from assembly_sim.policies.rules.tuning import MOST_STRETCH
from assembly_sim.reports.pages.attribution import Worth
from assembly_sim.reports.pages.change_list import MOVED_TASKS, Change, ChangeList
from assembly_sim.reports.pages.trust import doubt_sentence, log_sentence, unlike_the_log
from assembly_sim.reports.pages.wording import NOTHING, percent, roughly, year_of
from assembly_sim.support.intervals import standing

MOST_NAMED = 5


class Opening(NamedTuple):
    headline: str
    standing: str
    """It is `ahead`, `behind` or `unclear`, and gives the answer its colour."""
    points: list[str]


def opening_of(spec: Line, results: Scores, changes: ChangeList) -> Opening | None:
    """Return None if the test compared nothing with what the plant does today."""
    unlike = unlike_the_log(results)
    if unlike and (changes.gain is None or len(results["policies"]) == 1):
        return Opening(unlike[0], "behind", [*_doubted(changes), *unlike[1:], *_dropped(changes)])
    if changes.gain is None or len(results["policies"]) == 1:
        return None
    points = [*_doubted(changes), *unlike[1:], *_dropped(changes)]
    if _is_as_today(results, changes):
        headline, colour = _keeping(spec, results, changes), "unclear"
    else:
        headline, colour = _changing(spec, results, changes)
        points += [*_split(results, changes.gain), _adviser(results), *_fitted(results, changes)]
    if not spec.practice:
        points.append("The line file has no `practice`, so today counts as running to failure.")
    points += filter(None, [doubt_sentence(results), log_sentence(results)])
    return Opening(headline, colour, points)


def change_rows(
    results: Scores, changes: ChangeList, most: int | None = None
) -> list[dict[str, str]]:
    """Return the table of changes, with the most valuable first. Its worths add up to the gain.

    Beyond the `most` jobs, those that matter least share a row.
    """
    jobs = [change for change in changes.jobs if change.today.is_done or change.advised.is_done]
    jobs.sort(key=lambda job: (job.mark != "dropped", job.mark == "kept", -abs(_total(job))))
    shown, left_out = jobs[:most], jobs[most or len(jobs) :]
    shown.sort(key=lambda job: (job.mark == "kept", -_total(job)))
    others = dict(changes.others)
    if left_out:
        worth = sum((change.worth or Worth() for change in left_out), Worth())
        others = {f"{len(left_out)} more in changes.csv": worth} | others
    rows = [
        (_name(job), job.today.words, job.advised.words, _mark(job), job.worth) for job in shown
    ]
    if not _is_as_today(results, changes) or left_out:
        rows += [(name, "", "", "", worth) for name, worth in others.items()]
    title = f"Worth {year_of(results)[1]}"
    return [
        {"Job": name, "Today": today, "Advice": advised, "Change": mark}
        | ({title: _money(worth)} if changes.gain else {})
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


def _keeping(spec: Line, results: Scores, changes: ChangeList) -> str:
    keep = "keep today's practice" if spec.practice else "go on repairing at failure"
    if results.get("rescored"):
        return f"The run's advice was to {keep}, so it gains nothing here."
    if changes.jobs and all(change.is_doubted for change in changes.jobs):
        return f"{keep.capitalize()}: the simulation disagrees with the log."
    return f"{keep.capitalize()}: no policy in this test is clearly better."


def _changing(spec: Line, results: Scores, changes: ChangeList) -> tuple[str, str]:
    """Return the headline of an advice that changes something, and its standing."""
    assert changes.gain
    length, stretch = year_of(results)
    usual = "today's practice" if spec.practice else "running to failure"
    lead = f"{roughly(changes.gain.total)} {stretch} over {usual}"
    gain = results.get("gain_over_practice")
    colour = standing(gain) if gain else "ahead" if changes.gain.total > 0 else "behind"
    if gain and gain["low"] is not None:
        money = results.get("money_a_year")
        profit = abs(results["policies"][PRACTICE_RULE]["profit_rate"]["mean"]) * length
        low, high = (
            roughly(money[end] if money else gain[end] * profit) for end in ("low", "high")
        )
        lead += f", or {percent(gain['mean'], True)} of profit (95% interval {low} to {high})"
    if results.get("rescored"):
        return f"On this line the run's advice, {_policy(results)}, earns {lead}.", colour
    count = len(changes.changed)
    steps = [f"change {count} job{'s' * (count > 1)}"] if count else []
    steps += ["move tasks"] if MOVED_TASKS in changes.others else []
    action = " and ".join(steps) or "keep the intervals, and time the jobs better"
    if not gain or gain["low"] is None or colour == "ahead":
        return f"{action.capitalize()}: {lead}.", colour
    if results.get("doubts"):
        caution = "The records are too few to be sure of a gain"
    else:
        caution = "Today's practice is about as good as any policy here"
    return f"{caution}. The best bet is to {action}: {lead}.", colour


def _policy(results: Scores) -> str:
    name = recommended_of(results)
    return "the agents" if name == LEARNED else f"the rule {name}"


def _adviser(results: Scores) -> str:
    if recommended_of(results) == LEARNED:
        return (
            "This is the advice of the agents. They go by the state of the line and not by the "
            "clock, so the table gives their mean intervals. `schedule` dates their jobs."
        )
    return f"This is the advice of {_policy(results)}, which maintenance_plan.csv spells out."


def _split(results: Scores, gain: Worth) -> Iterator[str]:
    sources = {"cash saved": gain.cash, "extra output": gain.output, "moved tasks": gain.moves}
    parts = [
        f"{roughly(money)} in {name}" for name, money in sources.items() if _counts(money, gain)
    ]
    if parts:
        yield f"The gain {year_of(results)[1]} is {_listed(parts)}."


def _counts(money: float, gain: Worth) -> bool:
    """Return whether a source of gain is more than an error of rounding."""
    return abs(money) > 1e-6 * abs(gain.total)


def _dropped(changes: ChangeList) -> Iterator[str]:
    """Warn of the jobs that are done less, since the simulation knows no law and no warranty."""
    said = [
        f"{verb} {_listed([_name(change) for change in marked])}"
        for mark, verb in (("dropped", "drops"), ("stretched", "stretches"))
        if (marked := [change for change in changes.jobs if change.mark == mark])
    ]
    if said:
        yield (
            f"The advice {'. It '.join(said)}. If law, safety or warranty demands such a job, give "
            "its entry in `practice` the key `required: true`, which keeps it, and run again."
        )


def _doubted(changes: ChangeList) -> Iterator[str]:
    names = dict.fromkeys(change.member.type_name for change in changes.jobs if change.is_doubted)
    if names:
        yield (
            f"Keep today's practice for {_listed(list(names))}, where the simulation is unlike "
            "the log."
        )


def _fitted(results: Scores, changes: ChangeList) -> Iterator[str]:
    """Say how far the records can be trusted. Rules that were stated, or are old, have no limit."""
    fitted = [change for change in changes.changed if change.member.spec.is_fitted]
    if not fitted:
        return
    rule = Rule.from_dict(results["rules"][results["best_rule"]])
    limit = "The records say nothing of ages that they never saw"
    if MOST_STRETCH in (rule.stretch or ()):
        limit += ", so no interval is stretched past twice today's"
    yield f"{limit}. Take this step, keep the log, and fit again before the next."


def _name(change: Change) -> str:
    return change.member.name + ("" if change.job == "service" else f" ({change.job})")


def _mark(change: Change) -> str:
    if change.is_doubted:
        return "kept: unlike the log"
    return change.mark + (": required" if change.is_required else "")


def _total(change: Change) -> float:
    return change.worth.total if change.worth else 0.0


def _money(worth: Worth | None) -> str:
    return roughly(worth.total) if worth and worth.total else NOTHING


def _listed(names: Sequence[str]) -> str:
    if len(names) > MOST_NAMED + 1:
        names = [*names[:MOST_NAMED], f"{len(names) - MOST_NAMED} more"]
    return " and ".join(filter(None, [", ".join(names[:-1]), names[-1]]))
