"""Tuning when to inspect: at fixed intervals, or when the belief calls for it."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np

from assembly_sim.line.equipment import component_types
from assembly_sim.line.records import Array
from assembly_sim.line.wear_laws import stays_of
from assembly_sim.rules.climbing import Climber
from assembly_sim.rules.neighbours import Change
from assembly_sim.rules.rule import Rule

SHARES_OF_WARNING = (0.5, 1.0, 0.25, 2.0, 4.0, 0.1)
"""Intervals, against the mean time at the last level."""
DOUBTS = (0.2, 0.3, 0.4, 0.5, 0.65, 0.8, 1.2)
"""In levels."""


def tune_inspections(climber: Climber, rule: Rule) -> Rule:
    near, types = climber.near, component_types(climber.line)
    inspected = near.hidden & climber.line.jobs["offered"][types["inspection"]]
    groups = [
        group & inspected for group in (near.groups or [near.everyone]) if (group & inspected).any()
    ]
    if near.is_long and (rest := inspected & ~np.any(groups, axis=0)).any():
        groups.append(rest)
    warning = stays_of(types)[np.arange(len(types)), types["levels"] - 1] / types["stretch"]

    def tries(group: Array) -> Change:
        def change(rule: Rule) -> Iterator[Rule]:
            intervals = (
                share * warning * climber.line.figures.quantum for share in SHARES_OF_WARNING
            )
            pairs = [*((one, np.nan) for one in intervals), *((np.nan, one) for one in DOUBTS)]
            for every, doubt in [*pairs, (np.nan, np.nan)]:
                fields: Any = {}
                for field, new in (("inspect_every", every), ("inspect_doubt", doubt)):
                    times = near.times(np.where(group, new, np.array(getattr(rule, field), float)))
                    fields[field] = times if any(times) else None
                yield replace(rule, **fields)

        return change

    rule = climber.climb(rule, *map(tries, groups))
    used = [field for field in ("inspect_every", "inspect_doubt") if getattr(rule, field)]
    return climber.climb(
        rule, *(near.stretches(group, field) for group in groups for field in used)
    )
