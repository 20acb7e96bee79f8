"""These types describe results.json, by command. docs/evaluate.md explains the metrics."""

from collections.abc import Sequence
from typing import Any, Literal, NamedTuple, NotRequired

from typing_extensions import TypedDict  # which pydantic needs on Python 3.11

from assembly_sim.support.intervals import Interval, standing

LEARNED = "learned"
"""The name of the agents among `policies`."""
SHORT_RULE = "short_rule"
"""The name, among `policies`, of the rule that is read off the agents' decisions."""
PRACTICE_RULE = "practice"
RuleFields = dict[str, Any]
"""A `Rule`, as plain data."""


DISAGREEMENT = "The two engines disagree on this line, so do not trust these figures."
OTHER_PARAMETERS = (
    "The agents were trained, and the rules tuned, for other figures than this line's. "
    "Training on this line may improve both."
)


OTHER_PARAMETERS_FOR_RULES = (
    "The rules were set for other figures than this line's. Tuning on this line may improve them."
)


class PolicySelection(NamedTuple):
    """A PolicySelection names a run's best rule, and the policy that the run recommends."""

    best_rule: str
    recommended: str


class StationKpis(TypedDict):
    """StationKpis holds the metrics of a station or a machine under one policy."""

    operation_rate: NotRequired[Interval]
    scrap_rate: Interval
    profit: dict[str, Interval]
    failure_rate: Interval
    service_rate: Interval
    overhaul_rate: Interval
    move_rate: NotRequired[Interval]
    mtbf: Interval
    mttr: Interval
    time: dict[str, Interval]
    oee: dict[str, Interval]
    stop_rate: NotRequired[Interval]
    inspection_rate: NotRequired[Interval]
    setup_rate: NotRequired[Interval]
    rework_rate: NotRequired[Interval]
    reject_rate: NotRequired[Interval]


class Kpis(StationKpis):
    """Kpis holds the metrics of the whole line under one policy, and those of its parts."""

    profit_rate: Interval
    throughput: Interval
    work_in_process: Interval
    lead_time: Interval
    crew_utilisation: Interval
    decision_rate: Interval
    stations: dict[str, StationKpis]
    machines: NotRequired[dict[str, StationKpis]]
    """Each machine's metrics. Earlier releases stored the optional keys on some lines only."""
    components: NotRequired[dict[str, dict[str, Any]]]
    spares: NotRequired[dict[str, dict[str, Interval]]]
    order_rate: NotRequired[Interval]
    lost_order_rate: NotRequired[Interval]


class ProtocolFields(TypedDict):
    """ProtocolFields holds a test `Protocol` as plain data."""

    warmup: float
    horizon: float
    replications: int
    start: NotRequired[Literal["new", "worn"]]
    less_luck: NotRequired[bool]


class Agreement(TypedDict):
    """An Agreement says whether both engines kept the same ledger over the start of the test."""

    agree: bool
    policies: list[str]
    time: float
    decisions: int


class Training(TypedDict):
    """Training says which agents were trained, for how many decisions, and on what device."""

    agents: list[str]
    decisions: int
    stopped_early: NotRequired[bool]
    deferring: NotRequired[list[str]]
    """The agents that always do as the best rule advises, since they found nothing better."""
    drops_cards: NotRequired[bool]
    """Whether the agents run without the best rule's shared tasks."""
    device: str
    torch_threads: int


class CurvePoint(TypedDict):
    """A CurvePoint holds the agents' profit rate after a number of decisions of training."""

    decisions: int
    profit_rate: Interval


class Validation(TypedDict):
    """A Validation holds the learning curve, and the point on it whose agents were kept."""

    profit_rate: float
    best_rule_profit_rate: float
    kept_decisions: int
    curve: list[CurvePoint]
    lot: NotRequired[int]
    """The lot size of the coarse line, if the validation ran on one."""


class Comparison(TypedDict):
    """A Comparison sets the plant's measured good parts an hour beside those simulated."""

    good_per_hour: float
    simulated: Interval
    policy: str


class JobCounts(TypedDict):
    """JobCounts sets the number of jobs a year in the log beside that in the simulation."""

    logged: float
    simulated: float
    agree: bool


class FailureTiming(JobCounts):
    """FailureTiming compares the share of early failures in the log and in the simulation.

    A failure is early if it comes within the first `part` of the time between services.
    """

    part: float


class LogCheck(TypedDict):
    """A LogCheck compares one component's failures and services in the log and the simulation."""

    component: str
    failures: JobCounts
    services: JobCounts
    timing: NotRequired[FailureTiming]


class Sharing(TypedDict):
    """Sharing says what room a line has for shared tasks, and what the best rule's moves assume."""

    can_share: bool
    """Whether eligibility and precedence let any two neighbours take turns at a task."""
    cycle: float
    """The heaviest mean load on a machine under the best fixed balance, in the line's time unit."""
    shortest_cycle: float
    """The shortest mean cycle that any sharing could reach."""
    worths: dict[str, Interval]
    """What each shared task adds to the best rule's profit, as a share of that profit."""
    assumed: list[str]
    """The tasks that the best rule does away from home, although they state no `eligible`."""


class Scores(TypedDict):
    """Scores holds the results of `train` or `evaluate`. The first policy is the one asked for.

    Release 1 wrote no `saving`, `recommended` or `warnings`.
    """

    line: str
    time_unit: str
    engine: str
    seed: int
    eval: ProtocolFields
    best_rule: NotRequired[str]
    gain: NotRequired[Interval]
    saving: NotRequired[Interval]
    recommended: NotRequired[str]
    gain_over_practice: NotRequired[Interval]
    working_year: NotRequired[float]
    """The simulated time that stands for a year, less its shutdowns and holidays. Earlier releases
    stored it only beside `money_a_year`."""
    money_a_year: NotRequired[Interval]
    moves_output: NotRequired[float]
    """What moved tasks add to the best rule's profit rate, before what the moves cost."""
    sharing: NotRequired[Sharing]
    doubts: NotRequired[dict[str, float]]
    """Each component's share in the uncertainty of `money_a_year`, the largest first."""
    log_check: NotRequired[list[LogCheck]]
    rescored: NotRequired[bool]
    """Whether the policies, and the choice among them, are from a run on other parameters."""
    measured: NotRequired[Comparison]
    warnings: NotRequired[list[str]]
    policies: dict[str, Kpis]
    engines: NotRequired[Agreement]
    rules: dict[str, RuleFields]
    training: NotRequired[Training]
    validation: NotRequired[Validation]
    switch_validation: NotRequired[Validation]
    """The learning curve of the agent that works the shared tasks, on the line held open."""
    optimum: NotRequired[float]
    versions: NotRequired[dict[str, str]]
    cpu_seconds: NotRequired[float]
    """The processor time from when the run began, or was last resumed, to the end of the test."""


def best_rule_of(results: Scores) -> str:
    """Return the name of the best rule. In results that name none, it is the first policy."""
    return results.get("best_rule") or next(iter(results["policies"]))


def has_agents(results: Scores) -> bool:
    """Tell whether the results include trained agents.

    Where there was nothing to decide, `learned` is only the best rule again.
    """
    untrained = "training" in results and not results["training"]["agents"]
    return LEARNED in results["policies"] and not untrained


def recommended_of(results: Scores) -> str:
    """Return the name of the recommended policy.

    Unless the results name one, it is the agents if the whole interval of their gain is above zero,
    and else the best rule.
    """
    if "recommended" in results:
        return results["recommended"]
    ahead = "gain" in results and standing(results["gain"]) == "ahead"
    return LEARNED if ahead else best_rule_of(results)


def selection_of(results: Scores) -> PolicySelection:
    return PolicySelection(best_rule_of(results), recommended_of(results))


def disagreements(results: Scores) -> list[tuple[str, str, JobCounts]]:
    """Return the component, kind and counts of each check in which log and simulation differ."""
    return [
        (check["component"], kind, counts)
        for check in results.get("log_check", ())
        for kind, counts in (
            ("failures", check["failures"]),
            ("services", check["services"]),
            ("timing", check.get("timing")),
        )
        if counts and not counts["agree"]
    ]


class Optimum(TypedDict):
    """An Optimum holds the results of `solve`."""

    line: str
    time_unit: str
    optimum: float
    run_to_failure: float
    states: int


class ModelBalance(TypedDict):
    """A ModelBalance holds one model's assignment of tasks, and the stations' loads under it."""

    cycle_time: float
    proven: bool
    shared_cycle_time: NotRequired[float]
    """The shortest cycle that neighbours could reach by taking turns at tasks."""
    loads: dict[str, float]
    assignment: dict[str, str]


class LineBalance(TypedDict):
    """A LineBalance holds the results of `balance`."""

    line: str
    stations: int
    cycle_time: float
    proven: bool
    models: dict[str, ModelBalance]


class FittedParameters(TypedDict):
    """FittedParameters holds a fitted life distribution, and the times of repairs and services."""

    shape: float | None
    scale: float | None
    shape_interval: tuple[float, ...] | None
    scale_interval: tuple[float, ...] | None
    mean_life: float | None
    lives: int
    failures: int
    repair: dict[str, float] | None
    service: dict[str, float] | None


class Fitted(FittedParameters):
    """Fitted holds the results of `fit`."""

    kind: str
    time_unit: str | None
    stations: dict[str, FittedParameters]
    components: dict[str, FittedParameters]
    """The fit of each component over all stations, and as `station/component` on each station."""
    stops: dict[str, dict[str, float | None]]
    notes: Sequence[str]
    warnings: Sequence[str]
