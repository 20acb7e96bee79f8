"""Turn a line's `practice` into a record for each job that it plans."""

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
PRACTICE_JOB_KEYS = {"overhaul": "overhaul", "service": "preventive", "inspect": "inspection"}
"""The component's key for the job that each key of a practice entry starts. Where several are due,
the first is done."""
REMINDERS = ("remind_after", "remind_parts", "look_after", "look_parts")
"""The parameters by which a component calls for a decision when its practice falls due."""


def practised(members: list[Member], names: Collection[str], key: str) -> list[int]:
    """Return the numbers of the components that `names` mean, that wear and have the job `key`."""
    everything = any(name.casefold() == ALL for name in names)
    chosen = []
    for c, member in enumerate(members):
        has_job = member.spec.wear and getattr(member.spec, key)
        if has_job and (everything or member.answers_to.intersection(names)):
            chosen.append(c)
    return chosen


def practice_of(line: Line, components: Array, quantum: float) -> Any:
    """Return the `PracticeParameters` of each planned job, and set the components' `REMINDERS`."""
    members = members_of(line)
    blocks = [blank(PracticeParameters, 0)]
    for (kind, key), entry in product(PRACTICE_JOB_KEYS.items(), line.practice):
        chosen = practised(members, getattr(entry, kind), key)
        inspects = kind == "inspect"
        after = np.rint((entry.after or NEVER) / quantum).clip(1)
        parts = entry.after_parts or NEVER
        block = blank(PracticeParameters, len(chosen))
        set_fields(
            block,
            job=components["inspection" if inspects else kind][chosen],
            every=np.rint((entry.every or NEVER) / quantum).clip(1),
            after=after,
            parts=parts,
            level=entry.level or limits.LEVELS + 1,
            in_window=bool(entry.in_),
            required=entry.required,
        )
        blocks.append(block)
        prefix = "look" if inspects else "remind"
        for field, value in ((f"{prefix}_after", after), (f"{prefix}_parts", parts)):
            components[field][chosen] = np.minimum(components[field][chosen], value)
    return np.concatenate(blocks).astype(blocks[0].dtype)


def without_practice(line: LineArrays) -> LineArrays:
    """Return the line with only those jobs of its practice that can bind another policy.

    They are the required jobs, and those on components whose lives come from records. Policies are
    found on this, since the other jobs' due dates would add decisions of their own.
    """
    components = line.jobs["component"][line.practice["job"]]
    binding = line.practice["required"] | line.components["is_fitted"][components]
    if binding.all():
        return line
    plain: Any = deepcopy(line)._replace(practice=line.practice[binding].copy())
    unbound = np.setdiff1d(components, components[binding])
    for reminder in REMINDERS:
        plain.components[reminder][unbound] = NEVER
    return plain  # type: ignore[no-any-return]
