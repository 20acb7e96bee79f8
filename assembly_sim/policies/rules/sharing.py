"""Finding the tasks that a rule should share, and the numbers on their cards.

The starts are the plans of `balancing.sharing`. The search then tries other tasks, other numbers
and no sharing at all, buffer by buffer. Sharing is kept only if it clearly pays.

Sharing acts within a few cycles. So where lives are long, it is tried in short runs of the real
line, which is held open, and not on the coarse line.
"""

from collections.abc import Iterator
from copy import deepcopy
from dataclasses import replace
from typing import Any

import numpy as np

from assembly_sim.balancing.sharing import Candidate, candidates_of, plan_of_shares
from assembly_sim.model.activities import REWORK, SETUP, STOPPED, WORKING
from assembly_sim.model.parameters import NEVER, LineArrays
from assembly_sim.model.records import Array, set_fields
from assembly_sim.model.timescales import has_long_lives, life_in_cycles
from assembly_sim.policies.prices.thresholds import as_planner
from assembly_sim.policies.rules.cards import shared_tasks_of
from assembly_sim.policies.rules.policy import base_plan_of
from assembly_sim.policies.rules.rule import Rule
from assembly_sim.policies.rules.search import SearchParameter, best_of, search
from assembly_sim.policies.rules.trials import Trials
from assembly_sim.sim.engines.rollout import Sample, batch_size_for

TOLLS = (0.02, 0.1, 0.4)
"""The charges on a shared task's length, from each of which comes a plan to start from."""
SECONDS_PER_BUFFER = 0.6
"""The budget of trials for each buffer across which a task could be shared."""
MOST_SECONDS = 8
LEAST_GAIN = 0.001
"""The least share of the profit that is worth a card. Short runs are precise enough to tell."""
ALTERNATIVES = 3
"""The number of a buffer's shortest candidates that the search tries, besides its start."""
MOST_CANDIDATES = 1000
"""With more candidates than this, the plans are picked from the shortest alone."""
MOST_SEARCHED = 100
"""With more buffers times models than this, the search changes the cards and keeps the tasks."""
CARD_STEPS = 10
"""The most steps in which a number on a card goes from an empty buffer to a full one."""


def has_two_time_scales(line: LineArrays) -> bool:
    """Return whether wear is so slow that sharing can be judged in runs far shorter than a life."""
    return has_long_lives(line) or not life_in_cycles(line)


def held_open(line: LineArrays) -> LineArrays:
    """Return a copy of the line that never closes, and has no practice, for short runs."""
    first_open = int(line.segments["open"].argmax())
    segments = line.segments[first_open : first_open + 1].copy()
    copy: Any = deepcopy(line)._replace(segments=segments, practice=line.practice[:0].copy())
    set_fields(segments, length=NEVER, goes_on=NEVER, to_window=NEVER, open_to_window=NEVER)
    set_fields(segments, window=False, crews=max(1, segments["crews"][0]))
    parameters = copy.parameters
    open_pace = max(parameters["cycle"], parameters["order_gap"]["mean"])
    set_fields(parameters, period=NEVER, pace=open_pace)
    return copy


def for_short_runs(rule: Rule) -> Rule:
    """Return the rule with thresholds for its prices, which belong to the line's calendar."""
    return replace(as_planner(rule), stretch=None)


def with_sharing(
    line: LineArrays, rule: Rule, effort: float, threads: int, searches: bool = True
) -> Rule:
    """Return the rule with the shared tasks that pay, or with none if none does.

    Unless it `searches`, it only chooses among the starts and any sharing that the rule has now.
    """
    candidates = _shortest(line, candidates_of(line, base_plan_of(line, rule)))
    if not candidates:
        return rule.without_sharing()
    is_short = has_two_time_scales(line)
    unshared = (for_short_runs(rule) if is_short else rule).without_sharing()
    buffers = len({candidate.station for candidate in candidates})
    seconds = effort * min(MOST_SECONDS, SECONDS_PER_BUFFER * buffers)
    trials = Trials(held_open(line) if is_short else line, unshared, seconds, threads, not is_short)

    starts = list(_starts(line, unshared, candidates))
    finalists = [best_of(trials, starts, trials.count(0.2, unshared))]
    if searches:
        search_space = list(_search_space(line, finalists[0], candidates))
        finalists.append(search(trials, finalists[0], search_space, trials.count(0.65, unshared)))
    favourite = unshared.with_sharing_of(rule)
    best = best_of(trials, [favourite, unshared, *finalists], trials.count(0.15, unshared), lead=2)
    if not list(shared_tasks_of(best)):
        return rule.without_sharing()
    if not is_short:
        return rule.with_sharing_of(best)
    before, after = _fresh_samples(trials, unshared, best)
    if (after.profit - before.profit).mean() < LEAST_GAIN * abs(before.profit.mean()):
        return rule.without_sharing()
    return rule.with_sharing_of(_with_paces(line, best, before, after))


def _shortest(line: LineArrays, candidates: list[Candidate]) -> list[Candidate]:
    """Return the candidates or, on a very large line, each model's shortest across each buffer."""
    if len(candidates) <= MOST_CANDIDATES:
        return candidates
    longest_first = sorted(candidates, key=lambda candidate: -_length(line, candidate))
    by_way = {(c.model, c.source, c.target): c for c in longest_first}
    return sorted(by_way.values())


def _starts(line: LineArrays, rule: Rule, candidates: list[Candidate]) -> Iterator[Rule]:
    """Yield the rule with each plan of shared tasks, as it is and with every other buffer added.

    Sharing also pays where the loads are even, since it absorbs the scatter of times. The cards
    change sides when a buffer is about half full, at once or with a gap that saves moves.
    """
    places = _most_waiting(line)
    gaps = np.maximum(1, np.rint(0.25 * places)).astype(int)
    longest_first = sorted(candidates, key=lambda candidate: -_length(line, candidate))
    for toll in TOLLS:
        plan = plan_of_shares(line, base_plan_of(line, rule), candidates, toll)
        for chosen in (plan, longest_first + plan):
            tasks = np.full((len(line.models), len(line.stations)), None)
            for candidate in chosen:  # a later candidate replaces an earlier one
                tasks[candidate.model, candidate.station] = candidate.task
            for gap in (0 * gaps, gaps):
                yield replace(
                    rule,
                    shared_tasks=tuple(tasks.ravel().tolist()),
                    pass_below=tuple(((places + 2 - gap) // 2).tolist()),
                    card_gaps=tuple(gap.tolist()),
                )


def _search_space(
    line: LineArrays, rule: Rule, candidates: list[Candidate]
) -> Iterator[SearchParameter]:
    """Yield a search parameter for each buffer's shared task, by model, and for its card."""
    assert rule.shared_tasks and rule.pass_below and rule.card_gaps
    by_place: dict[int, list[int]] = {}
    for candidate in sorted(candidates, key=lambda candidate: _length(line, candidate)):
        place = candidate.model * len(line.stations) + candidate.station
        by_place.setdefault(place, []).append(candidate.task)
    for place, tasks in sorted(by_place.items()) if len(by_place) <= MOST_SEARCHED else ():
        settings = tuple(dict.fromkeys([rule.shared_tasks[place], None, *tasks[:ALTERNATIVES]]))
        yield SearchParameter("shared_tasks", place, settings, 0, is_ordered=False)
    most_waiting = _most_waiting(line)
    for s in sorted({candidate.station for candidate in candidates}):
        counts = np.linspace(0, most_waiting[s] + 1, CARD_STEPS + 1).round().astype(int).tolist()
        for field, current in (
            ("pass_below", rule.pass_below[s]),
            ("card_gaps", rule.card_gaps[s]),
        ):
            numbers = sorted({current, *counts})
            yield SearchParameter(field, s, tuple(numbers), numbers.index(current))


def _most_waiting(line: LineArrays) -> Array:
    """Return the most parts that can wait after each station, as one of its machines starts."""
    return line.buffers["places"] + line.stations["machines"] - 1


def _length(line: LineArrays, candidate: Candidate) -> float:
    return float(line.tasks["time"][candidate.model, candidate.task])


def _fresh_samples(trials: Trials, *rules: Rule) -> list[Sample]:
    """Simulate the rules on common random numbers that no trial has met."""
    count = max(2, round(trials.count(0.1, rules[0])))
    numbers = trials.keys_used + np.arange(min(count, batch_size_for(trials.line)))
    return [trials.simulate([rule] * len(numbers), numbers) for rule in rules]


def _with_paces(line: LineArrays, shared: Rule, before: Sample, after: Sample) -> Rule:
    """Return the rule with the paces and the moves under which lots earn what sharing earns.

    `before` is a sample without sharing, and `after` one with it. Each station's pace follows the
    change in its load. All are then scaled alike, so that the slowest speeds up as the output did.
    """

    def parts(sample: Sample) -> int:
        return max(1, int(sample.line["launched"].sum()))

    def loads(sample: Sample) -> Array:
        busy = sample.machines["time_in"][..., [WORKING, STOPPED, SETUP, REWORK]].sum(axis=(0, 2))
        by_station = np.bincount(line.machines["station"], busy) / line.stations["machines"]
        return np.maximum(1, by_station / parts(sample))

    slowest_pace = parts(before) / parts(after)
    scale = slowest_pace * loads(before).max() / loads(after).max()
    paces = scale * loads(after) / loads(before)
    added_moves = (after.stations["moves"] - before.stations["moves"]).sum(axis=0).clip(0)
    return replace(
        shared,
        paces=tuple(paces.round(4).tolist()),
        move_rates=tuple((added_moves / parts(after)).round(4).tolist()),
    )
