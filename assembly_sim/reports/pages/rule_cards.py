"""A rule as a table and a few sentences that a person could follow."""

import math
from collections.abc import Iterator
from itertools import groupby, product

from assembly_sim.model.members import Member, members_of, types_of
from assembly_sim.model.plant_spec import PracticeEntry
from assembly_sim.model.practice import PRACTISED, practised
from assembly_sim.model.spec import Line
from assembly_sim.model.station_spec import Component, Wear
from assembly_sim.model.topology import tree_of
from assembly_sim.policies.prices.thresholds import as_planner, table_of
from assembly_sim.policies.rules.rule import Rule
from assembly_sim.reports.pages.wording import NOTHING, duration, roughly

MOST_ALONE = 12
FAILURE_ONLY = "failure only"
PRIORITIES = {
    "oldest": "the one that has waited longest",
    "bottleneck": "the one with the heaviest load",
    "worn": "the most worn",
    "soonest": "the one with the least life left",
}
OCCASION_TITLES = {
    "in_window": "In a window from",
    "in_break": "In a break from",
    "on_visit": "On the same visit from",
    "in_setup": "In a set-up from",
    "in_stop": "Join a stop from",
    "when_idle": "When it can be spared from",
    "due": "Stop it from",
}


def age_at_level(wear: Wear | None, level: float) -> float | None:
    """Of a component without a sensor, whose level is read as an age."""
    if not (wear and wear.scale and wear.shape):
        return None
    return wear.scale * (-math.log1p(-level / wear.levels)) ** (1 / wear.shape)


def is_aged(component: Component) -> bool:
    return component.wear is not None and component.wear.model == "weibull"


def rule_rows(spec: Line, rule: Rule) -> list[dict[str, str]]:
    """A row for each type of component that wears. On a long line, alike neighbours share one."""
    if rule.practice:
        return [_habit_row(spec, habit) for habit in spec.practice]
    rows, types = [], types_of(spec)

    def treatment(one: Member) -> tuple[int, dict[str, str] | None]:
        row = rule_row(spec, rule, one) if one.spec.wear else None
        return 0 if len(types) > MOST_ALONE else one.type, row

    for (_, row), members in groupby(types, treatment):
        first, *rest = (one.type_name for one in members)
        rows += [{"Station": " to ".join([first, *rest[-1:]])} | row] if row else []
    return rows


def rule_sentences(spec: Line, rule: Rule) -> Iterator[str]:
    """What the rule does across the line."""
    if rule.prices:
        yield (
            "Repair failures first. Then start a job if its worth exceeds its price, and of "
            "several the one that gains most for each minute of a crew."
        )
        yield (
            "The table gives the wear from which a job pays at each occasion, and its typical "
            "price there: its cost and the output that it loses. An age is time on the wear clock."
        )
    elif rule.due:
        yield from _planner_sentences(spec, rule)
    elif rule.practice:
        yield "Failures are repaired first, the oldest first."
    elif sum(one.spec.wear is not None for one in members_of(spec)) > spec.crews:
        yield f"When several stations are due or have failed, take {PRIORITIES[rule.priority]}."
    repairs = (member.spec.corrective for member in types_of(spec) if member.spec.wear)
    if not (rule.practice or all(repair and repair.surely_renews for repair in repairs)):
        yield "Where a repair may not renew a component, its age counts from its last service."
    if rule.queue_levels:
        yield "A queue is ahead when more have reached its level than there are free crews."
    if rule.group_levels or rule.in_stop:
        near = f"up to {rule.group_reach} away" if rule.group_reach else "anywhere"
        yield (
            f"Join a job at a station {near} if at least {rule.group_overlap:.0%} of the shorter "
            "job is expected to fall within the other."
        )
    for name, kept in zip(spec.spares, rule.spares_kept or (), strict=False):
        yield from [f"Keep the last {name} in stock for a failure."] * bool(kept)
    if rule.balance:
        yield "Run on the best balance of tasks, not the home plan."
    if rule.cover_repairs or rule.cover_services:
        yield "End a cover as soon as its station is up again."
    if rule.greedy_gain is not None:
        yield "At each decision, move the one task that evens out the loads most, if any does."


def _planner_sentences(spec: Line, rule: Rule) -> Iterator[str]:
    yield (
        "Repair failures first. Then finish the machine at hand, and take the job that is furthest "
        "past its threshold. An age is time on the wear clock."
    )
    if rule.in_window:
        yield f"Begin a job in a window if at least {rule.window_overlap:.0%} of it fits."
    if rule.wait_within:
        yield f"Wait for a window that is under {duration(rule.wait_within, spec)} of work away."
    if rule.one_at_a_time:
        yield "During production, take a machine only while its station's others are up."
    elif rule.keep_last_machine:
        yield "During production, never take the last of a station's machines."
    if rule.when_idle and rule.few_orders is not None:
        yield f"Any machine can be spared while at most {rule.few_orders} orders wait."


def _habit_row(spec: Line, habit: PracticeEntry) -> dict[str, str]:
    jobs = (f"{kind} {', '.join(names)}" for kind in PRACTISED if (names := getattr(habit, kind)))
    return {"Job": "; ".join(jobs), "When": _when(spec, habit, 1)}


def _when(spec: Line, habit: PracticeEntry, stretch: float) -> str:
    """Say when a job of the practice falls due, at so many times its interval."""
    reasons = (
        habit.every and f"every {duration(habit.every * stretch, spec)}",
        habit.after and f"after {duration(habit.after * stretch, spec)} of wear",
        habit.after_parts and f"after {habit.after_parts * stretch:,.0f} parts",
        habit.level and f"at level {habit.level * stretch:.0f}",
    )
    words = [" or ".join(str(reason) for reason in reasons if reason)]
    words += ["in a window"] if habit.in_ else []
    words += ["required"] if habit.required else []
    return ", ".join(words)


def _limits(spec: Line, rule: Rule, member: Member) -> Iterator[str]:
    """Yield the jobs of the practice that bind the rule on this component."""
    stretch = rule.stretch[member.type] if rule.stretch else None
    for habit, (job, key) in product(spec.practice, PRACTISED.items()):
        factor = 1 if habit.required else stretch
        if factor and practised([member], getattr(habit, job), key):
            yield f"{job} {_when(spec, habit, factor)}"


def rule_row(spec: Line, rule: Rule, one: Member) -> dict[str, str]:
    priced, rule = table_of(rule, one.type, "service", "overhaul"), as_planner(rule)
    prices = priced.occasions if priced else {}
    row = _planner_row(spec, rule, one, prices) if rule.due else _threshold_row(spec, rule, one)
    if rule.inspect_every or rule.inspect_doubt:
        row["Inspect"] = _inspections(spec, rule, one) or NOTHING
    if rule.overhaul_after:
        count = rule.overhaul_after[one.type]
        used = one.spec.overhaul and count < 10**6
        when = f"after {count} service{'s' * (count != 1)}" if count else "always"
        row["Overhaul instead"] = when if used else NOTHING
    if rule.keeps_practice(one.type):
        row = dict.fromkeys(row, NOTHING)
    if rule.stretch or any(habit.required for habit in spec.practice):
        row["At the latest"] = "; ".join(_limits(spec, rule, one)) or NOTHING
        if row["At the latest"] != NOTHING:
            row = {title: text.replace(FAILURE_ONLY, NOTHING) for title, text in row.items()}
    covers = {"During a service": rule.cover_services, "After a failure": rule.cover_repairs}
    for when, plans in covers.items():
        row |= {when: plans[one.station].replace("none", "no cover")} if plans else {}
    if rule.relieve_levels:
        row["Relieve from"] = _from_level(spec, one, rule.relieve_levels[one.type]) or NOTHING
    return row


def _inspections(spec: Line, rule: Rule, one: Member) -> str:
    every, doubt = (all_ and all_[one.type] for all_ in (rule.inspect_every, rule.inspect_doubt))
    reasons = (
        every and f"every {duration(every, spec)} of wear",
        doubt and f"when its level is in doubt by {doubt:g}",
    )
    return " or ".join(str(reason) for reason in reasons if reason and one.spec.inspection)


def _planner_row(spec: Line, rule: Rule, one: Member, prices: dict[str, float]) -> dict[str, str]:
    row, planned = {}, one.spec.preventive or one.spec.overhaul
    readings = {key: all_[one.type] for key in OCCASION_TITLES if (all_ := getattr(rule, key))}
    for key, reading in readings.items():
        text = reading and (
            f"age {duration(reading, spec)}"
            if is_aged(one.spec)
            else _from_level(spec, one, reading, "expected level")
        )
        if text and key in prices:
            text += f", at a price of {roughly(prices[key]).lstrip('+')}"
        elif (
            key == "when_idle"
            and text
            and (chances := " or ".join(_opportunities(spec, rule, one.station)))
        ):
            text += f": {chances}"
        matters = planned and text and (key == "due" or reading < (readings["due"] or math.inf))
        row[OCCASION_TITLES[key]] = (matters and text) or (
            FAILURE_ONLY if key == "due" else NOTHING
        )
    return row


def _threshold_row(spec: Line, rule: Rule, one: Member) -> dict[str, str]:
    row, k = {"Service from": _due(spec, rule, one)}, one.type
    if rule.early_levels:
        early = _from_level(spec, one, rule.early_levels[k])
        sooner = early and rule.levels and rule.early_levels[k] < rule.levels[k]
        chances = " or ".join(_opportunities(spec, rule, one.station))
        row["Or already from"] = f"{early}, if {chances}" if sooner and chances else NOTHING
    if rule.group_levels:
        sooner = rule.levels and rule.group_levels[k] < rule.levels[k]
        row["Join a stop from"] = (
            sooner and _from_level(spec, one, rule.group_levels[k])
        ) or NOTHING
    if rule.queue_levels:
        sooner = rule.levels and rule.queue_levels[k] < rule.levels[k]
        row["With a queue ahead, from"] = (
            sooner and _from_level(spec, one, rule.queue_levels[k])
        ) or NOTHING
    return row


def _from_level(spec: Line, one: Member, level: float, hidden: str = "a reading of") -> str | None:
    if (wear := one.spec.wear) is None or level >= wear.levels:
        return None
    age = age_at_level(wear, level)
    if wear.is_hidden:
        return f"{hidden} {level:g}"
    return f"level {level} of {wear.levels}" if age is None else f"age {duration(age, spec)}"


def _due(spec: Line, rule: Rule, one: Member) -> str:
    k, repair = one.type, one.spec.corrective
    last = "job" if repair and repair.surely_renews else "service"
    reasons = (
        rule.levels and _from_level(spec, one, rule.levels[k]),
        rule.ages
        and (age := rule.ages[k])
        and f"{duration(age, spec)} of wear since its last {last}",
        rule.intervals
        and (gap := rule.intervals[k])
        and f"{duration(gap, spec)} since its last {last}",
    )
    due = " or ".join(str(reason) for reason in reasons if reason)
    return due if due and (one.spec.preventive or one.spec.overhaul) else FAILURE_ONLY


def _opportunities(spec: Line, rule: Rule, s: int) -> Iterator[str]:
    """The rule counts a finished part that cannot leave as one more in the buffer."""
    if inputs := [spec.stations[b] for b in tree_of(spec).inputs(s)]:
        most = min(math.floor(rule.empty_before * (b.buffer + b.machines) + 1e-9) for b in inputs)
        few = f"at most {most} waiting before it" if most else "nothing waiting before it"
        yield "starved" if most < 0 else few
    if s < len(spec.stations) - 1 and rule.full_after <= 1:
        places = spec.stations[s].buffer
        fewest = math.ceil(rule.full_after * (places + spec.stations[s].machines) - 1e-9)
        yield "blocked" if fewest > places else f"at least {fewest} waiting after it"
