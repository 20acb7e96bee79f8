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
"""A threshold for each type of component: an age with Weibull wear, and otherwise a level, which is
the expected one if wear is hidden."""
OCCASIONS = ("due", "in_window", "in_break", "on_visit", "in_setup", "in_stop", "when_idle")
"""The fields of `Rule` that hold a planner's thresholds."""
THRESHOLDS = ("levels", "early_levels", "group_levels", "queue_levels", "ages", "intervals")
"""The fields of `Rule` that hold a threshold rule's thresholds."""
PRICE_ADJUSTMENTS = ("haste", "thrift", "curiosity")
"""The fields of `Rule` by which the search adjusts a priced rule's worths. At 1 they do nothing."""
SHARING = ("shared_tasks", "pass_below", "card_gaps", "paces", "move_rates")
"""The fields of `Rule` that say which tasks are shared, and how."""
OFF = 10**9
"""A level or count that is never reached."""
_STORED_PRICES = TypeAdapter(Prices)


@dataclass(frozen=True)
class Rule:
    """A Rule says when jobs start and where tasks go. `Rule()` runs to failure on the home plan.

    Jobs start by thresholds, by the practice, by a planner or by prices. None switches a part off.
    Covers have an entry for each station, and most other tuples one for each type of component.
    """

    # A threshold rule: a component asks for a crew as soon as any of these holds.
    levels: tuple[int, ...] | None = None
    """The level from which a component asks for a crew."""
    ages: tuple[float | None, ...] | None = None
    """The time on its wear clock since its last job from which a component asks for a crew."""
    intervals: tuple[float | None, ...] | None = None
    """The calendar time since its last job from which a component asks for a crew."""
    early_levels: tuple[int, ...] | None = None
    """The level from which a component asks, given an opportunity: `full_after`, `empty_before`."""
    full_after: float = 1.0
    """A station has an opportunity if the buffer after it is at least this full (1: blocked)."""
    empty_before: float = 0.0
    """A station has an opportunity if the buffer before it is at most this full. Below 0, the
    station must be starved."""
    group_levels: tuple[int, ...] | None = None
    """The level from which a component asks for a crew, to join a job that is under way."""
    group_reach: int | None = None
    """The most stations by which a job may lie away from one that joins it. None is no limit."""
    group_overlap: float = 0.75
    """To join a job, at least this share of the shorter must be expected to fall in the other."""
    queue_levels: tuple[int, ...] | None = None
    """The level from which a component asks, when more have reached theirs than crews are free."""
    overhaul_after: tuple[int, ...] | None = None
    """The number of services after which the next planned job is an overhaul."""
    priority: Priority = "oldest"

    practice: bool = False
    """Whether to follow the line's `practice`, in place of any thresholds."""
    stretch: tuple[float | None, ...] | None = None
    """A job of the practice comes after at most so many times today's interval, whatever else the
    rule says. At 1 the component keeps today's practice, and gets no other planned job."""

    # A planner, in place of the thresholds above: it has a threshold for each occasion.
    due: Readings = None
    """The reading from which a planner stops the machine for a job, with no other occasion."""
    in_window: Readings = None
    """The reading from which a planner starts a job in a window."""
    window_overlap: float = 1.0
    """The least share of a job that must fit in the window, for `in_window` to apply."""
    in_break: Readings = None
    """The reading from which a planner starts a job in a break."""
    on_visit: Readings = None
    """The reading from which a planner starts a job just after another on the same machine."""
    in_setup: Readings = None
    """The reading from which a planner starts a job while the machine is being set up."""
    in_stop: Readings = None
    """The reading from which a planner joins a job elsewhere: `group_reach`, `group_overlap`."""
    when_idle: Readings = None
    """The reading from which a planner starts a job if the machine can be spared, going by
    `full_after`, `empty_before` and `few_orders`."""
    few_orders: int | None = None
    """`when_idle` also applies while at most this many orders wait."""
    wait_within: float = 0.0
    """With less open time than this to go to a window, a planner's jobs wait for it."""
    keep_last_machine: bool = False
    """Whether, while the line is open, the last of a station's several machines is left running."""
    one_at_a_time: bool = False
    """Whether, while the line is open, no machine is stopped if another of its station is down."""

    prices: Prices | None = None
    """The prices, in place of all thresholds: a job starts when its worth exceeds its price."""
    haste: tuple[float, ...] | None = None
    """The factor by which the reading is multiplied before its worth is looked up."""
    thrift: tuple[float, ...] | None = None
    """The power to which a worth is raised, as a share of the job's usual price. Above 1 it makes
    less use of cheap occasions."""
    curiosity: tuple[float, ...] | None = None
    """The factor by which the worth of an inspection is multiplied."""

    inspect_every: tuple[float | None, ...] | None = None
    """The time on the wear clock since the last inspection or job that calls for an inspection."""
    inspect_doubt: tuple[float | None, ...] | None = None
    """The standard deviation of the believed level that calls for an inspection."""
    spares_kept: tuple[int, ...] | None = None
    """For each spare, how many a planned job must leave for failures."""

    balance: bool = False
    """Whether to run on the best balance instead of the home plan."""
    cover_repairs: tuple[Cover, ...] | None = None
    """How each station is covered while it is down with a failure."""
    cover_services: tuple[Cover, ...] | None = None
    """How each station is covered while it is down for a planned job."""
    relieve_levels: tuple[int, ...] | None = None
    """The level from which a component's station is relieved. The most worn station comes first."""
    relieve_by: Literal["relieve", "ease"] = "ease"
    """The variant of the plan that relieves a station."""
    bypass: int | None = None
    """A station that spoils parts, whose tasks the others do unless one of them is covered."""
    greedy_gain: float | None = None
    """Make the single move that evens out the loads most, if by more than this."""
    greedy_by_model: float = 0.5
    """The weight of a model's own loads, against the mean loads, in ranking single moves."""
    greedy_heeds_wear: bool = False
    """Whether the loads by which single moves are ranked take in the slowdown from wear."""

    # Shared tasks: a station and the next take turns at a task, by the parts that wait between.
    shared_tasks: tuple[int | None, ...] | None = None
    """The task that each station shares with the next, or None. All the stations' entries for the
    first model come first. A task goes by its place in its model's order of precedence."""
    pass_below: tuple[int, ...] | None = None
    """With fewer parts than this waiting after it, a station passes its shared task on."""
    card_gaps: tuple[int, ...] | None = None
    """How many parts more than `pass_below` must wait before the station takes the task back."""
    paces: tuple[float, ...] | None = None
    """The factor by which sharing changes each station's times, which the coarse line uses."""
    move_rates: tuple[float, ...] | None = None
    """The moves that sharing costs each station for each part, which the coarse line uses too."""

    @classmethod
    def from_dict(cls, fields: Mapping[str, Any]) -> "Rule":
        """Rebuild a rule from what `dataclasses.asdict` gave, even after a trip through JSON."""
        frozen: Any = {k: tuple(v) if isinstance(v, list) else v for k, v in fields.items()}
        if fields.get("prices"):
            frozen["prices"] = _STORED_PRICES.validate_python(fields["prices"])
        return cls(**frozen)

    @property
    def name(self) -> str:
        """The name that lists the rule's parts, such as `run_to_failure` or `threshold+cover`."""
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
        extras = (
            (self.levels and self.ages, "age"),
            (self.inspect_every or self.inspect_doubt, "inspect"),
            (self.balance, "balance"),
            (self.cover_services, "cover"),
            (self.cover_repairs and not self.cover_services, "cover_repairs"),
            (self.relieve_levels, "relieve"),
            (self.bypass is not None, "bypass"),
            (self.greedy_gain is not None, "greedy"),
            (self.shared_tasks, "share"),
        )
        family = next(word for used, word in maintenance if used)
        return "+".join([family, *(word for used, word in extras if used)])

    @property
    def moves_tasks(self) -> bool:
        """Whether the rule ever takes a task away from its home."""
        covers = self.cover_repairs or self.cover_services or self.bypass is not None
        shifts = self.balance or self.relieve_levels or self.shared_tasks
        return bool(covers or shifts or self.greedy_gain is not None)

    @property
    def decided_by(self) -> DecidedBy:
        """`prices` for a priced rule and `thresholds` for any other, as the cost model needs it."""
        return "prices" if self.prices else "thresholds"

    def keeps_practice(self, k: int) -> bool:
        """Return whether components of type k get the jobs of today's practice and no others."""
        return self.practice or bool(self.stretch and self.stretch[k] == AS_TODAY)

    def with_sharing_of(self, source: "Rule") -> "Rule":
        """Return the rule with the shared tasks and the cards of another."""
        return replace(self, **{field: getattr(source, field) for field in SHARING})

    def without_sharing(self) -> "Rule":
        """Return the rule with no shared task."""
        return self.with_sharing_of(Rule())

    def on_home_plan(self) -> "Rule":
        """Return the rule's maintenance half alone, which moves no task."""
        return replace(
            self.without_sharing(),
            balance=False,
            cover_repairs=None,
            cover_services=None,
            relieve_levels=None,
            bypass=None,
            greedy_gain=None,
        )

    def without_thresholds(self) -> "Rule":
        """Return the rule with no threshold for any job, not even an overhaul or an inspection.

        Its plans, its priority, its prices and their adjustments stay.
        """
        fields: Any = dict.fromkeys((*THRESHOLDS, *OCCASIONS))
        return replace(self, **fields, overhaul_after=None, inspect_every=None, inspect_doubt=None)
