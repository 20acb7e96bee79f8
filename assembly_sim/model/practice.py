"""From a line's `practice` to a record for each job that it plans."""

from collections.abc import Collection
from copy import deepcopy
from itertools import product
from typing import Any

import numpy as np

from assembly_sim.model import limits
from assembly_sim.model.members import Member, members_of
from assembly_sim.model.parameters import NEVER, LineArrays, PracticeParameters
from assembly_sim.model.records import Array, blank, set_fields
from assembly_sim.model.spec import Line

ALL = "all"
PRACTISED = {"overhaul": "overhaul", "service": "preventive", "inspect": "inspection"}
"""A key of a practice, and that of the job it starts. Where both are due, the first is done."""
REMINDERS = ("remind_after", "remind_parts", "look_after", "look_parts")
"""The figures by which a component calls for a decision when its practice falls due."""


def practised(members: list[Member], names: Collection[str], key: str) -> list[int]:
    """The components that these names mean, and that have the job of this key."""
    everything = any(name.casefold() == ALL for name in names)
    return [
        c
        for c, one in enumerate(members)
        if one.spec.wear and getattr(one.spec, key) and (everything or one.answers_to & {*names})
    ]


def practice_of(line: Line, components: Array, quantum: float) -> Any:
    """`PracticeParameters`. Tells `components` when their practice falls due."""
    members, blocks = members_of(line), [blank(PracticeParameters, 0)]
    for (kind, key), habit in product(PRACTISED.items(), line.practice):
        chosen = practised(members, getattr(habit, kind), key)
        every, after = (np.rint((t or NEVER) / quantum).clip(1) for t in (habit.every, habit.after))
        parts, looks = habit.after_parts or NEVER, kind == "inspect"
        blocks.append(block := blank(PracticeParameters, len(chosen)))
        set_fields(
            block,
            job=components["inspection" if looks else kind][chosen],
            every=every,
            after=after,
            parts=parts,
        )
        set_fields(block, level=habit.level or limits.LEVELS + 1, in_window=bool(habit.in_))
        set_fields(block, required=habit.required)
        for name, value in (("after", after), ("parts", parts)):
            field = f"{'look' if looks else 'remind'}_{name}"
            components[field][chosen] = np.minimum(components[field][chosen], value)
    return np.concatenate(blocks).astype(blocks[0].dtype)


def without_practice(line: LineArrays) -> LineArrays:
    """Return the line with only those jobs of its practice that can bind another policy.

    Policies are found on this, since the other jobs' due dates would add decisions of their own.
    """
    components = line.jobs["component"][line.practice["job"]]
    binding = line.practice["required"] | line.components["is_fitted"][components]
    if binding.all():
        return line
    plain: Any = deepcopy(line)._replace(practice=line.practice[binding].copy())
    for reminder in REMINDERS:
        plain.components[reminder][np.setdiff1d(components, components[binding])] = NEVER
    return plain  # type: ignore[no-any-return]
