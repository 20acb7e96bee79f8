"""Shared tasks in words: the operators' cards, the room, and what the advice assumes."""

from collections.abc import Iterator
from typing import Any, NamedTuple

from assembly_sim.balancing.room import LEAST_ROOM
from assembly_sim.io.runs.results import LEARNED, Scores, best_rule_of, recommended_of
from assembly_sim.model.graph import graph_of
from assembly_sim.model.spec import Line
from assembly_sim.model.topology import tree_of
from assembly_sim.policies.rules.cards import shared_tasks_of
from assembly_sim.policies.rules.rule import Rule
from assembly_sim.reports.pages.change_list import MOVED_TASKS, ChangeList
from assembly_sim.reports.pages.wording import (
    gain_span,
    listed,
    number,
    percent,
    signed_money,
    year_of,
)
from assembly_sim.support.intervals import standing


class SharingCard(NamedTuple):
    """A SharingCard tells the operator of `station` when to leave a task to the next one."""

    station: str
    next_station: str
    task: str
    models: list[str]
    """The models whose parts the card is for. It is empty if it is for all that have the task."""
    pass_when: str
    """When to pass the task on, such as "fewer than 2 parts wait after you"; empty if never."""
    keep_when: str
    """When to do the task; empty if never."""
    has_gap: bool
    """Whether there are counts of parts at which neither holds."""

    @property
    def instruction(self) -> str:
        """Return the card's text."""
        task = f'"{self.task}"' + (f" of {listed(self.models)}" if self.models else "")
        if not self.keep_when:
            return f"Always pass {task} on to {self.next_station}."
        if not self.pass_when:
            return f"Always do {task} yourself."
        passing = f"If {self.pass_when}, pass {task} on to {self.next_station}."
        if not self.has_gap:
            return f"{passing} Otherwise do it yourself."
        return f"{passing} If {self.keep_when}, do it yourself. In between, do as you did last."

    def __str__(self) -> str:
        return f"Card for {self.station}: {self.instruction}"


def sharing_cards(spec: Line, rule: Rule) -> Iterator[SharingCard]:
    """Yield a card for each station and each task that it shares, in the order of flow."""
    if not (rule.pass_below and rule.card_gaps):
        return
    model_names = list(spec.models)
    task_names = [graph_of(spec, model).names for model in model_names]
    models_by_card: dict[tuple[int, str], list[str]] = {}
    for model, t, s in shared_tasks_of(rule):
        models_by_card.setdefault((s, task_names[model][t]), []).append(model_names[model])
    for (s, task), models in sorted(models_by_card.items()):
        station = spec.stations[s]
        pass_below, keep_from = rule.pass_below[s], rule.pass_below[s] + rule.card_gaps[s]
        can_keep = keep_from < station.buffer + station.machines
        is_for_all = len(models) == sum(task in names for names in task_names)
        yield SharingCard(
            station=station.name,
            next_station=spec.stations[tree_of(spec).next[s]].name,
            task=task,
            models=[] if is_for_all else models,
            pass_when=_fewer_than(pass_below) if pass_below else "",
            keep_when=f"{keep_from} or more wait" if can_keep else "",
            has_gap=keep_from > pass_below,
        )


def _fewer_than(count: int) -> str:
    if count == 1:
        return "no part waits after you"
    return f"fewer than {count} parts wait after you"


def sharing_points(spec: Line, results: Scores, changes: ChangeList) -> Iterator[str]:
    """Yield the answer's sentences on shared tasks, and on the tasks assumed to be movable."""
    if not (sharing := results.get("sharing")) or len(spec.stations) == 1:
        return
    if not sharing["can_share"]:
        yield "No task can be shared between neighbours on this line."
    elif not _best_rule(results).shared_tasks:
        yield (
            "Neighbours could share tasks on this line, but this rule shares none. The search for "
            "the best rule keeps sharing only where it clearly pays."
        )
    else:
        yield from _gain_sentences(spec, results)
    if sharing["assumed"]:
        yield _assumption_sentence(results, changes)


def sharing_section(spec: Line, results: Scores) -> dict[str, Any] | None:
    """Return the template's values for the report's section, or None if it has nothing to say."""
    sharing = results.get("sharing")
    if not sharing or not (sharing["can_share"] or sharing["assumed"]):
        return None
    cycle, shortest = sharing["cycle"], sharing["shortest_cycle"]
    room = f"With every task fixed to a station, the cycle is {number(cycle)} {spec.time_unit}. "
    if cycle / shortest - 1 < LEAST_ROOM:
        room += "Sharing cannot shorten that, though it may absorb the scatter of times."
    else:
        room += (
            f"Sharing could bring it down to {number(shortest)} {spec.time_unit}, for at most "
            f"{percent(cycle / shortest - 1)} more output."
        )
    cards = sharing_cards(spec, _best_rule(results))
    worths = [
        {
            "Task": task,
            "Stations for it": "assumed" if task in sharing["assumed"] else "stated",
            f"Worth {year_of(results)[1]}": _yearly_worth(results, task),
            "Share of profit": percent(worth["mean"], True),
            "95% interval": gain_span(worth),
        }
        for task, worth in sharing["worths"].items()
    ]
    return {
        "room": room,
        "cards": [{"Station": card.station, "Card": card.instruction} for card in cards],
        "worths": worths,
        "assumed": sharing["assumed"],
    }


def _best_rule(results: Scores) -> Rule:
    return Rule.from_dict(results["rules"][best_rule_of(results)])


def _yearly_profit(results: Scores, policy: str) -> float:
    return float(results["policies"][policy]["profit_rate"]["mean"] * year_of(results)[0])


def _yearly_worth(results: Scores, task: str) -> str:
    """Format what sharing a task adds to the best rule's profit in a year."""
    gain = results["sharing"]["worths"][task]["mean"] or 0
    profit = abs(_yearly_profit(results, best_rule_of(results)))
    return signed_money(profit * gain / (1 + gain))


def _gain_sentences(spec: Line, results: Scores) -> Iterator[str]:
    """Say what the cards earn over the best rule without them, and beside the agents' gain."""
    cards = list(sharing_cards(spec, _best_rule(results)))
    with_turns = [card for card in cards if card.pass_when and card.keep_when]
    tasks = dict.fromkeys(card.task for card in with_turns or cards)
    taking_turns = f"neighbours take turns at {listed(list(tasks))}, by the cards in the report."
    opening = f"Let {taking_turns}"
    are_agents_advised = recommended_of(results) == LEARNED
    if are_agents_advised and "training" in results and results["training"].get("drops_cards"):
        opening = f"If you follow the rule and not the agents, let {taking_turns}"
    unshared = [name for name, rule in results["rules"].items() if not rule.get("shared_tasks")]
    if not unshared:
        yield opening
        return
    without = max(_yearly_profit(results, name) for name in unshared)
    by_cards = _yearly_profit(results, best_rule_of(results)) - without
    stretch = year_of(results)[1]
    if by_cards < 0:  # an earlier run's rule may be scored on a changed line
        yield (
            f"The rule shares {listed(list(tasks))}, but here it earns "
            f"{signed_money(-by_cards).lstrip('+')} {stretch} less than the best without cards."
        )
        return
    yield f"{opening} They earn {signed_money(by_cards)} {stretch} over the best rule without them."
    if are_agents_advised and by_cards > 0:
        by_agents = _yearly_profit(results, LEARNED) - without
        yield (
            f"The agents earn {signed_money(by_agents)} over that rule, so the rule with its cards "
            f"keeps {by_cards / by_agents:.0%} of their gain."
        )


def _assumption_sentence(results: Scores, changes: ChangeList) -> str:
    """Name the tasks that the advice moves although the line file does not say that they can."""
    sharing = results["sharing"]
    stretch = year_of(results)[1]
    shared = [task for task in sharing["assumed"] if task in sharing["worths"]]
    others = [task for task in sharing["assumed"] if task not in shared]

    def with_worth(task: str) -> str:
        is_clear = standing(sharing["worths"][task]) == "ahead"
        worth = f"{_yearly_worth(results, task).lstrip('+')} {stretch}" if is_clear else "little"
        return f"{task} ({worth} at stake)"

    names = [*map(with_worth, shared), *others]
    sentence = f"The advice assumes that other stations can do {listed(names, len(shared))}."
    if moved := changes.others.get(MOVED_TASKS):
        sentence += f" All its moved tasks together earn {signed_money(moved.total)} {stretch}."
    return f"{sentence} If a task needs its station's equipment, give it `eligible` and run again."
