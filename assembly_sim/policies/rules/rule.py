"""A rule: a maintenance rule and a reassignment rule, in the terms of the line file."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any, Literal, get_args

from pydantic import TypeAdapter

from assembly_sim.sim.core.decisions.deadlines import AS_TODAY
from assembly_sim.sim.core.rules.price_tables import Prices
from assembly_sim.sim.engines.budget import DecidedBy

Priority = Literal["oldest", "bottleneck", "worn", "soonest"]
PRIORITIES = get_args(Priority)
Cover = Literal["none", "cover", "quick cover", "cover upstream"]
Readings = tuple[float | None, ...] | None
"""For a component with Markov wear a level, expected if it is hidden; with Weibull wear an age."""
OCCASIONS = ("due", "in_window", "in_break", "on_visit", "in_setup", "in_stop", "when_idle")
THRESHOLDS = ("levels", "early_levels", "group_levels", "queue_levels", "ages", "intervals")
OFF = 10**9
"""A level or count that is never reached."""
_STORED_PRICES = TypeAdapter(Prices)


@dataclass(frozen=True)
class Rule:
    """None switches a part off, and `Rule()` runs to failure.

    Covers have an entry for each station, and other tuples one for each type of component.
    """

    levels: tuple[int, ...] | None = None
    """A component asks for a crew from this level on."""
    ages: tuple[float | None, ...] | None = None
    """... or from this time on its wear clock since its last job."""
    intervals: tuple[float | None, ...] | None = None
    """... or from this calendar time since its last job."""
    early_levels: tuple[int, ...] | None = None
    """... or from this level on, when it has an opportunity:"""
    full_after: float = 1.0
    """the buffer after it is at least this full (1: the station is blocked),"""
    empty_before: float = 0.0
    """or the buffer before it is at most this full (below 0: the station is starved)."""
    group_levels: tuple[int, ...] | None = None
    """... or from this level on, to join a job that is under way"""
    group_reach: int | None = None
    """at most so many stations away,"""
    group_overlap: float = 0.75
    """if at least this share of the shorter job is expected to fall within the other."""
    queue_levels: tuple[int, ...] | None = None
    """... or from this level on, when more components have reached theirs than crews are free."""
    overhaul_after: tuple[int, ...] | None = None
    """The number of services after which the next planned job is an overhaul."""
    priority: Priority = "oldest"

    practice: bool = False
    """Follow the line's `practice`, and none of the above."""
    stretch: tuple[float | None, ...] | None = None
    """A job of the practice comes after at most so many times today's interval, whatever else the
    rule says. At 1 the component keeps today's practice, and gets no other planned job."""

    due: Readings = None
    """The planner, in place of the thresholds above: stop the machine from this reading on."""
    in_window: Readings = None
    """... or from this one in a window,"""
    window_overlap: float = 1.0
    """if at least this share of the job fits;"""
    in_break: Readings = None
    """... in a break;"""
    on_visit: Readings = None
    """... after another job on the machine;"""
    in_setup: Readings = None
    """... while the machine is being set up;"""
    in_stop: Readings = None
    """... to join a job elsewhere, by `group_reach` and `group_overlap`;"""
    when_idle: Readings = None
    """... by `full_after` and `empty_before`, or while at most `few_orders` wait."""
    few_orders: int | None = None
    wait_within: float = 0.0
    """With less open time than this to go, all jobs wait for the window."""
    keep_last_machine: bool = False
    """While the line is open, never take the last of a station's machines;"""
    one_at_a_time: bool = False
    """or never a second."""

    prices: Prices | None = None
    """In place of all thresholds: a job starts when its worth exceeds its price."""
    haste: tuple[float, ...] | None = None
    """What the reading is multiplied by before its worth is looked up."""
    thrift: tuple[float, ...] | None = None
    """The power to which a worth is raised, as a share of the job's usual price. Above 1 it makes
    less use of cheap occasions."""
    curiosity: tuple[float, ...] | None = None
    """What the worth of an inspection is multiplied by."""

    inspect_every: tuple[float | None, ...] | None = None
    """Inspect after this time on the wear clock since the last inspection or job,"""
    inspect_doubt: tuple[float | None, ...] | None = None
    """or once the standard deviation of the believed level is this large."""
    spares_kept: tuple[int, ...] | None = None
    """For each spare, how many a planned job must leave for failures."""

    balance: bool = False
    """Run on the best balance instead of the home plan."""
    cover_repairs: tuple[Cover, ...] | None = None
    cover_services: tuple[Cover, ...] | None = None
    relieve_levels: tuple[int, ...] | None = None
    """Relieve the most worn station that has reached its level here."""
    relieve_by: Literal["relieve", "ease"] = "ease"
    greedy_gain: float | None = None
    """Make the single move that evens out the loads most, if by more than this."""
    greedy_by_model: float = 0.5
    greedy_heeds_wear: bool = False

    @classmethod
    def from_dict(cls, fields: Mapping[str, Any]) -> "Rule":
        """The inverse of `dataclasses.asdict`, after a trip through JSON."""
        frozen: Any = {k: tuple(v) if isinstance(v, list) else v for k, v in fields.items()}
        if fields.get("prices"):
            frozen["prices"] = _STORED_PRICES.validate_python(fields["prices"])
        return cls(**frozen)

    @property
    def name(self) -> str:
        """Such as `run_to_failure`, `age` or `threshold+cover`."""
        maintenance = (
            (self.practice, "practice"),
            (self.prices, "priced"),
            (self.due, "planner"),
            (self.queue_levels, "staggered"),
            (self.group_levels, "grouping"),
            (self.early_levels, "opportunistic"),
            (self.levels, "threshold"),
            (self.ages, "age"),
            (self.intervals, "interval"),
            (True, "run_to_failure"),
        )
        further = (
            (self.levels and self.ages, "age"),
            (self.inspect_every or self.inspect_doubt, "inspect"),
            (self.balance, "balance"),
            (self.cover_services, "cover"),
            (self.cover_repairs and not self.cover_services, "cover_repairs"),
            (self.relieve_levels, "relieve"),
            (self.greedy_gain is not None, "greedy"),
        )
        first = next(word for used, word in maintenance if used)
        return "+".join([first, *(word for used, word in further if used)])

    @property
    def moves_tasks(self) -> bool:
        covers = self.cover_repairs or self.cover_services
        return bool(self.balance or covers or self.relieve_levels or self.greedy_gain is not None)

    @property
    def decided_by(self) -> DecidedBy:
        """What starts its jobs, which sets the cost of simulating it."""
        return "prices" if self.prices else "thresholds"

    def keeps_practice(self, k: int) -> bool:
        """Return whether components of type k get the jobs of today's practice and no others."""
        return self.practice or bool(self.stretch and self.stretch[k] == AS_TODAY)

    def on_home_plan(self) -> "Rule":
        """The maintenance half alone."""
        return replace(
            self,
            balance=False,
            cover_repairs=None,
            cover_services=None,
            relieve_levels=None,
            greedy_gain=None,
        )

    def without_thresholds(self) -> "Rule":
        """With its plans, its priority and what it does to its prices."""
        fields: Any = dict.fromkeys((*THRESHOLDS, *OCCASIONS))
        return replace(self, **fields, overhaul_after=None, inspect_every=None, inspect_doubt=None)
