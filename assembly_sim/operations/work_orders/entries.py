"""A row of the list, before it is put into names and dates."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from assembly_sim.operations.work_orders.deadlines import Deadline
from assembly_sim.operations.work_orders.limits import Limit
from assembly_sim.operations.work_orders.pinning import Pin
from assembly_sim.operations.work_orders.standing import Standing


@dataclass(frozen=True)
class Entry:
    """Times are in minutes from now."""

    job: int
    duration: int
    start: int | None = None
    end: int | None = None
    standing: Standing | None = None
    """Of its component today, or after its job before."""
    age: float = 0.0
    """Then, in the line's time unit."""
    limits: tuple[Limit, ...] = ()
    """The one that made it due or, without a start, its conditions."""
    waits_for: str = ""
    """Of a job that is due but has no start: a `spare`, a `crew`, a `pin` or a cheaper `slot`;"""
    until: int | None = None
    """and its start after the list, if it has one."""
    every: float | None = None
    """The mean time between the jobs of a routine."""
    pin: Pin | None = None
    pin_cost: float | None = None
    done_share: float = 0.0
    failure_chance: float | None = None
    deferral_cost: float | None = None
    other_days: Mapping[int, float | None] = field(default_factory=dict)
    """By day of the list, what its cheapest free place costs more."""
    deadline: Deadline | None = None
    """That this job meets or misses. Of several, a required one that it misses comes first."""
    is_bound: bool = False
    """Whether a deadline set its date, and not the policy."""
    is_required: bool = False
    """Whether the practice requires this kind of job of its component."""

    def is_late(self, length: int) -> bool:
        """Return whether it misses a deadline that falls within a list of so many minutes."""
        start = length if self.start is None else self.start
        return bool(self.deadline and self.deadline.minute < start)
