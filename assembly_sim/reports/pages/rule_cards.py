"""A rule as a table and a few sentences that a person could follow."""

import math
from collections.abc import Iterator
from itertools import groupby, product

from assembly_sim.model.members import Member, members_of, types_of
from assembly_sim.model.plant_spec import PracticeEntry, headcount
from assembly_sim.model.practice import PRACTICE_JOB_KEYS, practised
from assembly_sim.model.spec import Line
from assembly_sim.model.station_spec import Component, Wear
from assembly_sim.model.topology import tree_of
from assembly_sim.policies.prices.thresholds import as_planner, worth_table_of
from assembly_sim.policies.rules.rule import Rule
from assembly_sim.reports.pages.wording import NOTHING, duration, signed_money

MOST_SEPARATE_ROWS = 12
"""With more types of component than this, neighbours that are treated alike share a row."""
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
    """Return the age at which a Weibull component reaches a level, or None for other wear.

    Such a component has no sensor, so its level is read as an age.
    """
    if not (wear and wear.scale and wear.shape):
        return None
    return wear.scale * (-math.log1p(-level / wear.levels)) ** (1 / wear.shape)


def is_aged(component: Component) -> bool:
    """Return whether the component's wear is a Weibull life, and so goes by age."""
    return component.wear is not None and component.wear.model == "weibull"


def rule_rows(spec: Line, rule: Rule) -> list[dict[str, str]]:
    """Return the rule's table, with a row for each type of component that wears.

    On a long line, alike neighbours share a row. Today's practice has a row for each entry.
    """
    if rule.practice:
        return [_practice_row(spec, entry) for entry in spec.practice]
    types = types_of(spec)

    def treatment(member: Member) -> tuple[int, dict[str, str] | None]:
        """Return a key that is equal for neighbours that share a row. It ends with that row."""
        row = rule_row(spec, rule, member) if member.spec.wear else None
        return 0 if len(types) > MOST_SEPARATE_ROWS else member.type, row

    rows = []
    for (_, row), members in groupby(types, treatment):
        if row:
            first, *rest = (member.type_name for member in members)
            rows.append({"Station": f"{first} to {rest[-1]}" if rest else first} | row)
    return rows


def rule_sentences(spec: Line, rule: Rule) -> Iterator[str]:
    """Yield sentences on what the rule does across the whole line."""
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
    elif sum(member.spec.wear is not None for member in members_of(spec)) > headcount(spec.crews):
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
    for name, reserve in zip(spec.spares, rule.spares_kept or (), strict=False):
        if reserve:
            yield f"Keep the last {name} in stock for a failure."
    if rule.balance:
        yield "Run on the best balance of tasks, not the home plan."
    if rule.cover_repairs or rule.cover_services:
        yield "End a cover as soon as its station is up again."
    if rule.bypass is not None:
        name = spec.stations[rule.bypass].name
        yield f"Hand all tasks of {name}, which spoils parts, to the others, unless one is covered."
    if rule.greedy_gain is not None:
        yield "At each decision, move the one task that evens out the loads most, if any does."


def _planner_sentences(spec: Line, rule: Rule) -> Iterator[str]:
    """Yield sentences on how a planner orders its jobs and uses windows."""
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


def _practice_row(spec: Line, entry: PracticeEntry) -> dict[str, str]:
    """Return the jobs of one practice entry, and when they fall due."""
    jobs = (
        f"{kind} {', '.join(names)}"
        for kind in PRACTICE_JOB_KEYS
        if (names := getattr(entry, kind))
    )
    return {"Job": "; ".join(jobs), "When": _due_words_of_entry(spec, entry, 1)}


def _due_words_of_entry(spec: Line, entry: PracticeEntry, stretch: float) -> str:
    """Say when a job of the practice falls due, at so many times its interval."""
    reasons = (
        entry.every and f"every {duration(entry.every * stretch, spec)}",
        entry.after and f"after {duration(entry.after * stretch, spec)} of wear",
        entry.after_parts and f"after {entry.after_parts * stretch:,.0f} parts",
        entry.level and f"at level {entry.level * stretch:.0f}",
    )
    words = [" or ".join(str(reason) for reason in reasons if reason)]
    if entry.in_:
        words.append("in a window")
    if entry.required:
        words.append("required")
    return ", ".join(words)


def _practice_limits(spec: Line, rule: Rule, member: Member) -> Iterator[str]:
    """Yield the jobs of the practice that bind the rule on this component."""
    stretch = rule.stretch[member.type] if rule.stretch else None
    for entry, (job, key) in product(spec.practice, PRACTICE_JOB_KEYS.items()):
        factor = 1 if entry.required else stretch
        if factor and practised([member], getattr(entry, job), key):
            yield f"{job} {_due_words_of_entry(spec, entry, factor)}"


def rule_row(spec: Line, rule: Rule, member: Member) -> dict[str, str]:
    """Return what the rule does to one type of component, as text under each column's title.

    A priced rule is described by the nearest planner: a rule with a threshold for each occasion.
    """
    price_table = worth_table_of(rule, member.type, "service", "overhaul")
    prices = price_table.occasions if price_table else {}
    rule = as_planner(rule)
    if rule.due:
        row = _planner_row(spec, rule, member, prices)
    else:
        row = _threshold_row(spec, rule, member)
    if rule.inspect_every or rule.inspect_doubt:
        row["Inspect"] = _inspection_words(spec, rule, member) or NOTHING
    if rule.overhaul_after:
        count = rule.overhaul_after[member.type]
        is_used = member.spec.overhaul and count < 10**6
        services = "service" if count == 1 else "services"
        when = f"after {count} {services}" if count else "always"
        row["Overhaul instead"] = when if is_used else NOTHING
    if rule.keeps_practice(member.type):
        row = dict.fromkeys(row, NOTHING)
    if rule.stretch or any(entry.required for entry in spec.practice):
        row["At the latest"] = "; ".join(_practice_limits(spec, rule, member)) or NOTHING
        if row["At the latest"] != NOTHING:
            row = {title: text.replace(FAILURE_ONLY, NOTHING) for title, text in row.items()}
    covers = {"During a service": rule.cover_services, "After a failure": rule.cover_repairs}
    for title, plans in covers.items():
        if plans:
            row[title] = plans[member.station].replace("none", "no cover")
    if rule.relieve_levels:
        level = rule.relieve_levels[member.type]
        row["Relieve from"] = _level_words(spec, member, level) or NOTHING
    return row


def _inspection_words(spec: Line, rule: Rule, member: Member) -> str:
    """Say when the rule inspects the component. The text is empty if it never does."""
    if not member.spec.inspection:
        return ""
    reasons = []
    if rule.inspect_every and (every := rule.inspect_every[member.type]):
        reasons.append(f"every {duration(every, spec)} of wear")
    if rule.inspect_doubt and (deviation := rule.inspect_doubt[member.type]):
        reasons.append(f"when its level is in doubt by {deviation:g}")
    return " or ".join(reasons)


def _planner_row(
    spec: Line, rule: Rule, member: Member, prices: dict[str, float]
) -> dict[str, str]:
    """Return, for each of a planner's occasions, the wear from which it starts the job then.

    A planner is a rule with a threshold for each occasion, such as a window or a break.
    """
    has_planned_job = member.spec.preventive or member.spec.overhaul
    readings = {
        occasion: by_type[member.type]
        for occasion in OCCASION_TITLES
        if (by_type := getattr(rule, occasion))
    }
    row = {}
    for occasion, reading in readings.items():
        title = OCCASION_TITLES[occasion]
        row[title] = FAILURE_ONLY if occasion == "due" else NOTHING
        if not (has_planned_job and reading):
            continue
        if is_aged(member.spec):
            text: str | None = f"age {duration(reading, spec)}"
        else:
            text = _level_words(spec, member, reading, "expected level")
        # An occasion matters only if it comes before the job is due anyway.
        if not (text and (occasion == "due" or reading < (readings["due"] or math.inf))):
            continue
        if occasion in prices:
            text += f", at a price of {signed_money(prices[occasion]).lstrip('+')}"
        elif occasion == "when_idle" and (chances := _idle_words(spec, rule, member.station)):
            text += f": {chances}"
        row[title] = text
    return row


def _threshold_row(spec: Line, rule: Rule, member: Member) -> dict[str, str]:
    """Return the wear from which a threshold rule services the component, and when it is sooner."""
    k = member.type

    def if_sooner(levels: tuple[int, ...]) -> str | None:
        """Describe the component's entry in `levels`, if that is below its ordinary threshold."""
        is_sooner = rule.levels and levels[k] < rule.levels[k]
        return _level_words(spec, member, levels[k]) if is_sooner else None

    row = {"Service from": _threshold_words(spec, rule, member)}
    if rule.early_levels:
        early = if_sooner(rule.early_levels)
        chances = _idle_words(spec, rule, member.station)
        row["Or already from"] = f"{early}, if {chances}" if early and chances else NOTHING
    if rule.group_levels:
        row["Join a stop from"] = if_sooner(rule.group_levels) or NOTHING
    if rule.queue_levels:
        row["With a queue ahead, from"] = if_sooner(rule.queue_levels) or NOTHING
    return row


def _level_words(
    spec: Line, member: Member, level: float, hidden_prefix: str = "a reading of"
) -> str | None:
    """Describe a threshold as a level, a reading or an age; None if it is never reached.

    `hidden_prefix` goes before the level if the wear is hidden.
    """
    if (wear := member.spec.wear) is None or level >= wear.levels:
        return None
    age = age_at_level(wear, level)
    if wear.is_hidden:
        return f"{hidden_prefix} {level:g}"
    return f"level {level} of {wear.levels}" if age is None else f"age {duration(age, spec)}"


def _threshold_words(spec: Line, rule: Rule, member: Member) -> str:
    """Say at which level, age or interval a threshold rule services the component."""
    k = member.type
    repair = member.spec.corrective
    last = "job" if repair and repair.surely_renews else "service"
    reasons = []
    if rule.levels and (level := _level_words(spec, member, rule.levels[k])):
        reasons.append(level)
    if rule.ages and (age := rule.ages[k]):
        reasons.append(f"{duration(age, spec)} of wear since its last {last}")
    if rule.intervals and (interval := rule.intervals[k]):
        reasons.append(f"{duration(interval, spec)} since its last {last}")
    has_planned_job = member.spec.preventive or member.spec.overhaul
    return " or ".join(reasons) if reasons and has_planned_job else FAILURE_ONLY


def _idle_words(spec: Line, rule: Rule, s: int) -> str:
    """Say at which buffer contents the rule takes station `s` to be idle enough for a job.

    The rule counts a finished part that cannot leave as one more in the buffer.
    """
    conditions = []
    if inputs := [spec.stations[b] for b in tree_of(spec).inputs(s)]:
        capacities = (station.buffer + station.machines for station in inputs)
        most = min(math.floor(rule.empty_before * capacity + 1e-9) for capacity in capacities)
        few = f"at most {most} waiting before it" if most else "nothing waiting before it"
        conditions.append("starved" if most < 0 else few)
    if s < len(spec.stations) - 1 and rule.full_after <= 1:
        places = spec.stations[s].buffer
        fewest = math.ceil(rule.full_after * (places + spec.stations[s].machines) - 1e-9)
        conditions.append("blocked" if fewest > places else f"at least {fewest} waiting after it")
    return " or ".join(conditions)
