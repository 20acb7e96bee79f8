"""The search for a better rule, and the choice among a few.

The search goes in rounds. Each trial of a round changes a random few of the search parameters from
their best settings. A regression over all the trials so far (`effects`) gives each setting's gain,
with a standard error. Each parameter then moves to the setting whose gain over its start is surest,
and the next round tries the neighbours of that setting which could still be better.

A setting is known by its index in the parameter's `settings`. A *point* is an array with one such
index for each parameter, and d is a parameter's place in it.
"""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from assembly_sim.model.records import Array
from assembly_sim.policies.rules.effects import Effects, estimate_effects
from assembly_sim.policies.rules.rule import Rule
from assembly_sim.policies.rules.trials import Outcomes, Trials

MOST_ROUNDS = 8
GROUP_SIZE = 8
"""The number of the search's trials that meet the same random numbers."""
WEIGHT_DECAY = 0.85
"""The share of its weight that a trial keeps in each later round, as other parameters move on."""
CHANGE_CHANCE = 0.25
"""The least chance that a trial changes a parameter that has a setting left to try."""
FIELD_CHANGE_CHANCE = 0.3
"""The chance that a trial changes all the parameters of one field of the rule alike."""
LEAD_TO_MOVE = 1.0
"""The standard errors by which a setting must lead the start to be taken."""
LAG_TO_DROP = 1.5
"""The standard errors by which a setting may trail the best one and still be tried again."""
SHARED_EFFECT_SIZE = 0.5
"""The prior size of an effect that a field's parameters share, against that of a single one's."""
HEATS = 3
"""The most stages in which `best_of` tries its rules."""


class SearchParameter(NamedTuple):
    """A SearchParameter is a field of a rule, or one entry of it, with the values it may take."""

    field: str
    place: int | None
    """The entry's index in the field's tuple, or None if the field is a single value."""
    settings: tuple[Any, ...]
    start: int
    """The index of the setting that the rule has when the search begins."""
    is_ordered: bool = True
    """Whether the settings lie on a scale, along which the search goes a step at a time."""


class _Coding(NamedTuple):
    """A _Coding says how the settings of one search parameter enter the regression."""

    columns: Array
    """The numbers of the regression's effects that concern the parameter."""
    loadings: Array
    """How much of each of those effects each setting has, as [settings, columns]."""


def search(
    trials: Trials, rule: Rule, search_space: Sequence[SearchParameter], count: float
) -> Rule:
    """Return `rule` with the best settings that about `count` trials find in the search space.

    With fewer than `2 * GROUP_SIZE` trials, or nothing to vary, the rule is returned untried.
    """
    search_space = [parameter for parameter in search_space if len(parameter.settings) > 1]
    rounds = int(min(MOST_ROUNDS, count // (2 * GROUP_SIZE)))
    if not search_space or not rounds:
        return rule
    generator = np.random.default_rng(trials.keys_used)
    round_size = round(count / rounds / GROUP_SIZE) * GROUP_SIZE
    best = np.array([parameter.start for parameter in search_space])
    candidates = _first_candidates(search_space)
    tried = np.zeros((0, len(search_space)), int)
    outcomes: Outcomes | None = None
    for _ in range(rounds):
        variations = _random_variations(search_space, best, candidates, round_size - 1, generator)
        points = np.array([best, *variations])
        latest = trials.run([_rule_at(rule, search_space, p) for p in points], GROUP_SIZE, True)
        tried = np.vstack([tried, points])
        outcomes = outcomes.followed_by(latest) if outcomes else latest
        rounds_ago = (len(tried) - 1 - np.arange(len(tried))) // round_size
        weights = WEIGHT_DECAY**rounds_ago
        best, candidates = _best_and_candidates(search_space, best, tried, outcomes, weights)
    return _rule_at(rule, search_space, best)


def best_of(trials: Trials, rules: Sequence[Rule], count: float, lead: float = 1) -> Rule:
    """Return the best of the rules, by about `count` trials in up to `HEATS` stages.

    Rules that trail by two standard errors drop out after each stage. The first rule wins unless
    another leads it by `lead` standard errors. It wins untried if `count` is less than two a rule.
    """
    rules = list(dict.fromkeys(rules))
    remaining = np.arange(len(rules))
    tried = np.zeros(0, int)  # the number of each trial's rule
    outcomes: Outcomes | None = None
    winner = 0
    for _ in range(HEATS):
        if len(remaining) == 1 or count < 2 * len(rules):
            break
        heat = np.tile(remaining, max(3, round(count / HEATS / len(remaining))))
        latest = trials.run([rules[number] for number in heat], len(remaining), False)
        tried = np.append(tried, heat)
        outcomes = outcomes.followed_by(latest) if outcomes else latest

        effects = _effects_of_rules(trials, remaining, tried, outcomes)
        means = effects.means
        top = means.argmax()
        identity = np.eye(len(remaining))
        errors = _standard_errors(identity - identity[top], effects.covariance)
        favourite_stands = means[0] + lead * errors[0] >= means[top]
        winner = remaining[0 if favourite_stands else top]
        remaining = remaining[means + 2 * errors >= means[top]]
    return rules[winner]


def _effects_of_rules(
    trials: Trials, remaining: Array, tried: Array, outcomes: Outcomes
) -> Effects:
    """Return how much each remaining rule earns beside the others, from their trials alone."""
    counted = np.isin(tried, remaining)  # a rule that is far behind would only add noise
    adjusted = trials.subtract_controls(Outcomes(*(array[counted] for array in outcomes)))
    indicators = (tried[counted, None] == remaining).astype(float)
    kinds = np.zeros_like(remaining)
    return estimate_effects(indicators, kinds, adjusted, np.ones(len(indicators)))


def _rule_at(rule: Rule, search_space: Sequence[SearchParameter], point: Array) -> Rule:
    """Return `rule` with each search parameter at the setting that `point` gives it."""
    fields: dict[str, Any] = {}
    for parameter, index in zip(search_space, point.tolist(), strict=True):
        if parameter.place is None:
            fields[parameter.field] = parameter.settings[index]
        else:
            entries = fields.setdefault(parameter.field, list(getattr(rule, parameter.field)))
            entries[parameter.place] = parameter.settings[index]
    frozen: Any = {k: tuple(v) if isinstance(v, list) else v for k, v in fields.items()}
    return replace(rule, **frozen)


def _neighbours(parameter: SearchParameter, index: int) -> list[int]:
    """Return the settings next to this one, or all the others if the parameter has no order."""
    count = len(parameter.settings)
    near = (index - 1, index + 1) if parameter.is_ordered else range(count)
    return [n for n in near if n != index and 0 <= n < count]


def _first_candidates(search_space: Sequence[SearchParameter]) -> list[list[int]]:
    """Return each parameter's settings to try while nothing is known: its start's neighbours."""
    return [_neighbours(parameter, parameter.start) for parameter in search_space]


def _random_variations(
    search_space: Sequence[SearchParameter],
    best: Array,
    candidates: list[list[int]],
    count: int,
    generator: np.random.Generator,
) -> list[Array]:
    """Return `count` copies of the point `best`, each with a random few parameters changed.

    A changed parameter takes one of its `candidates`.
    """
    size = len(search_space)
    candidate_counts = np.array([len(indices) for indices in candidates])
    can_change = candidate_counts > 0
    width = candidate_counts.max(initial=1) + 1
    padded = np.array([np.resize(indices or [0], width) for indices in candidates])
    # Where few parameters are still open, each changes more often, so that few trials change none.
    change_chance = max(CHANGE_CHANCE, min(0.5, 1 / max(1, int(can_change.sum()))))
    points = []
    for _ in range(count):
        picks = padded[np.arange(size), (generator.random(size) * candidate_counts).astype(int)]
        is_changed = (generator.random(size) < change_chance) & can_change
        point = np.where(is_changed, picks, best)
        if generator.random() < FIELD_CHANGE_CHANCE:
            d = int(generator.integers(size))
            if can_change[d]:
                _change_whole_field(point, search_space, best, candidates, d, picks[d])
        points.append(point)
    return points


def _change_whole_field(
    point: Array,
    search_space: Sequence[SearchParameter],
    best: Array,
    candidates: list[list[int]],
    leader: int,
    pick: int,
) -> None:
    """In `point`, give parameter `leader` the setting `pick`, and let the rest of its field follow.

    Ordered parameters take the same step from `best`, and the others the same value. A parameter
    follows only if that setting is among its candidates.
    """
    step = pick - best[leader]
    value = search_space[leader].settings[pick]
    for d, parameter in enumerate(search_space):
        if parameter.field != search_space[leader].field:
            continue
        if parameter.is_ordered:
            matches = [n for n in candidates[d] if n == best[d] + step]
        else:
            matches = [n for n in candidates[d] if parameter.settings[n] == value]
        if matches:
            point[d] = matches[0]


def _best_and_candidates(
    search_space: Sequence[SearchParameter],
    best: Array,
    tried: Array,
    outcomes: Outcomes,
    weights: Array,
) -> tuple[Array, list[list[int]]]:
    """Return the new best point, and for each parameter the settings to try in the next round.

    `tried` has the point of each trial so far, as [trials, parameters].
    """
    codings, kinds = _code_settings(search_space, tried)
    if not len(kinds):  # no trial has changed anything
        return best, _first_candidates(search_space)
    changes = np.zeros((len(tried), len(kinds)))
    for d, coding in enumerate(codings):
        changes[:, coding.columns] += coding.loadings[tried[:, d]]
    effects = estimate_effects(changes, kinds, outcomes, weights)

    best = best.copy()
    candidates = []
    for d, (parameter, coding) in enumerate(zip(search_space, codings, strict=True)):
        best[d], worth_trying = _judge_settings(parameter, coding, effects, np.unique(tried[:, d]))
        candidates.append(worth_trying)
    return best, candidates


def _judge_settings(
    parameter: SearchParameter, coding: _Coding, effects: Effects, tried: Array
) -> tuple[int, list[int]]:
    """Return a parameter's best setting, and those neighbours of it that could still be better.

    The best is the `tried` setting whose gain has the highest lower bound, or the start if no such
    bound is above 0. A neighbour stays if it is untried, or its upper bound reaches the best.
    """
    columns, loadings = coding
    covariance = effects.covariance[np.ix_(columns, columns)]
    gains = loadings @ effects.means[columns]
    errors_from_start = _standard_errors(loadings - loadings[parameter.start], covariance)
    lower_bounds = (gains - LEAD_TO_MOVE * errors_from_start)[tried]
    best = tried[lower_bounds.argmax()] if lower_bounds.max() > 0 else parameter.start
    errors_from_best = _standard_errors(loadings - loadings[best], covariance)
    upper_bounds = gains - gains[best] + LAG_TO_DROP * errors_from_best
    return best, [n for n in _neighbours(parameter, best) if n not in tried or upper_bounds[n] >= 0]


def _code_settings(
    search_space: Sequence[SearchParameter], tried: Array
) -> tuple[list[_Coding], Array]:
    """Return each parameter's coding in the regression, and each effect's kind, which is its field.

    Every tried setting but the start brings two effects: one for its parameter alone, and one that
    all the field's parameters share when they make the same change. On an ordered parameter the
    effects are those of a step, so a setting has those of all steps from the start up to it.
    """
    fields = [parameter.field for parameter in search_space]
    column_of: dict[Any, int] = {}
    codings = []
    for d, parameter in enumerate(search_space):
        # The more entries a field has, the less each is expected to matter.
        size = fields.count(parameter.field) ** -0.5
        indices = np.arange(len(parameter.settings))
        columns, loadings = [], []
        for n in set(tried[:, d].tolist()) - {parameter.start}:
            if parameter.is_ordered:
                change = n - parameter.start
                has_effect = (indices - n) * change >= 0  # setting n, and all that lie beyond it
            else:
                change = parameter.settings[n]
                has_effect = indices == n
            columns.append(column_of.setdefault((parameter.field, d, n), len(column_of)))
            loadings.append(size * has_effect)
            columns.append(column_of.setdefault((parameter.field, change), len(column_of)))
            loadings.append(size * SHARED_EFFECT_SIZE * has_effect)
        codings.append(_Coding(np.array(columns, int), np.reshape(loadings, (-1, len(indices))).T))
    kinds = np.unique([key[0] for key in column_of], return_inverse=True)[1]
    return codings, kinds


def _standard_errors(contrasts: Array, covariance: Array) -> Array:
    """Return the standard error of each row of `contrasts`, a weighted sum of the effects."""
    return np.sqrt(((contrasts @ covariance) * contrasts).sum(axis=1).clip(0))
