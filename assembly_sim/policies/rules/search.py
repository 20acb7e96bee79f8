"""The search for a better rule, and the choice among a few.

Every trial turns a random few of a rule's dials. A regression over all the trials so far gives each
setting's effect, the dials move to their best settings, and the next round tries the settings that
could still be better.
"""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from assembly_sim.model.records import Array
from assembly_sim.policies.rules.effects import effects_of
from assembly_sim.policies.rules.rule import Rule
from assembly_sim.policies.rules.trials import Outcomes, Trials

ROUNDS, TOGETHER = 8, 8
"""The trials that meet the same random numbers."""
MEMORY = 0.85
"""The weight that a trial keeps in each further round, since the other dials have moved on."""
TURNED, FAMILY_TURNED = 0.25, 0.3
"""The chance that a trial turns a dial, and that it turns all the dials of one field alike."""
CAUTION, HOPE = 1.0, 1.5
"""In standard errors: by how much a setting must lead to be taken, and may trail to be tried."""
SHARED = 0.5
"""The size of an effect that the dials of a field share, against that of one of their own."""
HEATS = 3


class SearchParameter(NamedTuple):
    """One entry of one field of a rule."""

    field: str
    place: int | None
    """In the field's tuple, if it is one."""
    settings: tuple[Any, ...]
    start: int
    """The number of the setting that the rule has."""
    is_ordered: bool = True


def search(
    trials: Trials, rule: Rule, search_space: Sequence[SearchParameter], count: float
) -> Rule:
    """With about `count` trials."""
    search_space = [parameter for parameter in search_space if len(parameter.settings) > 1]
    rounds = int(min(ROUNDS, count // (2 * TOGETHER)))
    if not search_space or not rounds:
        return rule
    chance, size = np.random.default_rng(trials.keys_used), round(count / rounds / TOGETHER)
    best = np.array([parameter.start for parameter in search_space])
    hopeful = [_neighbours(parameter, parameter.start) for parameter in search_space]
    tried, outcomes = np.zeros((0, len(search_space)), int), None
    for _ in range(rounds):
        turned = np.array(
            [best, *_turned(search_space, best, hopeful, size * TOGETHER - 1, chance)]
        )
        new = trials.run([turned_to(rule, search_space, row) for row in turned], TOGETHER, True)
        tried, outcomes = np.vstack([tried, turned]), outcomes.then(new) if outcomes else new
        ages = (len(tried) - 1 - np.arange(len(tried))) // len(turned)
        best, hopeful = _judged(search_space, best, tried, outcomes, MEMORY**ages)
    return turned_to(rule, search_space, best)


def turned_to(rule: Rule, search_space: Sequence[SearchParameter], numbers: Array) -> Rule:
    fields: dict[str, Any] = {}
    for parameter, number in zip(search_space, numbers.tolist(), strict=True):
        if parameter.place is None:
            fields[parameter.field] = parameter.settings[number]
        else:
            entries = fields.setdefault(parameter.field, list(getattr(rule, parameter.field)))
            entries[parameter.place] = parameter.settings[number]
    frozen: Any = {k: tuple(v) if isinstance(v, list) else v for k, v in fields.items()}
    return replace(rule, **frozen)


def best_of(trials: Trials, rules: Sequence[Rule], count: float, lead: float = 1) -> Rule:
    """With about `count` trials, in heats after which those that clearly trail drop out.

    The first is the likeliest, and stands unless another has a `lead` of so many standard errors.
    """
    rules = list(dict.fromkeys(rules))
    left, picks, outcomes = np.arange(len(rules)), np.zeros(0, int), None
    leader = 0
    for _ in range(HEATS):
        if len(left) == 1 or count < 2 * len(rules):
            break
        heat = np.tile(left, max(3, round(count / HEATS / len(left))))
        new = trials.run([rules[number] for number in heat], len(left), False)
        picks, outcomes = np.append(picks, heat), outcomes.then(new) if outcomes else new
        counted = np.isin(picks, left)  # one that is far behind would only add noise
        own, changes = Outcomes(*(one[counted] for one in outcomes)), picks[counted, None] == left
        found = effects_of(
            1.0 * changes, 0 * left, trials.subtract_controls(own), np.ones(len(changes))
        )
        top = found.means.argmax()
        errors = _errors(np.eye(len(left)) - np.eye(len(left))[top], found.covariance)
        leader = left[0 if found.means[0] + lead * errors[0] >= found.means[top] else top]
        left = left[found.means + 2 * errors >= found.means[top]]
    return rules[leader]


def _neighbours(parameter: SearchParameter, number: int) -> list[int]:
    others = (number - 1, number + 1) if parameter.is_ordered else range(len(parameter.settings))
    return [other for other in others if other != number and 0 <= other < len(parameter.settings)]


def _turned(
    search_space: Sequence[SearchParameter],
    best: Array,
    hopeful: list[list[int]],
    count: int,
    chance: np.random.Generator,
) -> Iterator[Array]:
    fields = np.array([parameter.field for parameter in search_space])
    sizes = np.array([len(own) for own in hopeful])
    choices = np.array([np.resize(own or [0], sizes.max(initial=1) + 1) for own in hopeful])
    share = max(TURNED, min(0.5, 1 / max(1, int((sizes > 0).sum()))))
    for _ in range(count):
        picks = choices[
            np.arange(len(search_space)), (chance.random(len(search_space)) * sizes).astype(int)
        ]
        row = np.where((chance.random(len(search_space)) < share) & (sizes > 0), picks, best)
        if (
            chance.random() < FAMILY_TURNED
            and sizes[first := int(chance.integers(len(search_space)))]
        ):
            step, setting = picks[first] - best[first], search_space[first].settings[picks[first]]
            for d in np.flatnonzero(fields == fields[first]).tolist():
                same = [n for n in hopeful[d] if search_space[d].settings[n] == setting]
                wanted = [best[d] + step] if search_space[d].is_ordered else same
                row[d] = next((n for n in wanted if n in hopeful[d]), row[d])
        yield row


def _judged(
    search_space: Sequence[SearchParameter],
    best: Array,
    tried: Array,
    outcomes: Outcomes,
    weights: Array,
) -> tuple[Array, list[list[int]]]:
    """The best setting of each dial, and those near it that could be better."""
    terms, kinds = _terms(search_space, tried)
    if not len(kinds):
        return best, [_neighbours(parameter, parameter.start) for parameter in search_space]
    changes = np.zeros((len(tried), len(kinds)))
    for d, (used, own) in enumerate(terms):
        changes[:, used] += own[tried[:, d]]
    found = effects_of(changes, kinds, outcomes, weights)
    best, hopeful = best.copy(), []
    for d, (parameter, (used, own)) in enumerate(zip(search_space, terms, strict=True)):
        met, covariance = np.unique(tried[:, d]), found.covariance[np.ix_(used, used)]
        gains = own @ found.means[used]
        sure = gains - CAUTION * _errors(own - own[parameter.start], covariance)
        best[d] = met[sure[met].argmax()] if sure[met].max() > 0 else parameter.start
        hopes = gains - gains[best[d]] + HOPE * _errors(own - own[best[d]], covariance)
        hopeful.append(
            [n for n in _neighbours(parameter, best[d]) if n not in met or hopes[n] >= 0]
        )
    return best, hopeful


def _terms(
    search_space: Sequence[SearchParameter], tried: Array
) -> tuple[list[tuple[Array, Array]], Array]:
    """For each dial, the effects that concern it and [settings, those] which each setting has; and
    the kind of each effect.

    Each step from the start has an effect of its own, and one that the field's dials share.
    """
    fields = [parameter.field for parameter in search_space]
    columns: dict[Any, int] = {}
    terms = []
    for d, parameter in enumerate(search_space):
        size, used, entries = fields.count(parameter.field) ** -0.5, [], []
        for n in set(tried[:, d].tolist()) - {parameter.start}:
            way = np.arange(len(parameter.settings)) - n
            reached = way * (n - parameter.start) >= 0 if parameter.is_ordered else way == 0
            step = n - parameter.start if parameter.is_ordered else parameter.settings[n]
            for key, weight in (
                ((parameter.field, d, n), size),
                ((parameter.field, step), size * SHARED),
            ):
                used.append(columns.setdefault(key, len(columns)))
                entries.append(weight * reached)
        terms.append((np.array(used, int), np.reshape(entries, (-1, len(parameter.settings))).T))
    return terms, np.unique([key[0] for key in columns], return_inverse=True)[1]


def _errors(contrasts: Array, covariance: Array) -> Array:
    return np.sqrt(((contrasts @ covariance) * contrasts).sum(axis=1).clip(0))
