"""What results.json holds. docs/schedule.md says what each key means."""

from typing import NotRequired, TypedDict


class Order(TypedDict):
    """A row of schedule.csv."""

    start: str | None
    end: str | None
    asset: str
    machine: str
    component: str
    job: str
    condition: str
    duration_minutes: int
    window: str | None
    spare: str
    done_share: float
    failure_chance: float
    deferral_cost: float | None
    id: str
    reason: str
    last_done: str | None
    pin_cost: float | None
    open_order: str
    required: bool
    due: str | None


class WindowHours(TypedDict):
    start: str
    end: str
    crew_hours_used: float
    crew_hours_available: float


class Assigned(TypedDict):
    """A task in the standing assignment."""

    task: str
    models: list[str]
    """Empty for all that have it."""
    station: str
    home: str


class Handover(TypedDict):
    task: str
    models: list[str]
    source: str
    target: str


class Card(TypedDict):
    station: str
    when: str
    moves: list[Handover]


class OpenOrder(TypedDict):
    machine: str
    component: str
    date: str
    status: str
    place: str


class Reviewed(TypedDict):
    """A job of the last list whose date has passed, or that was done."""

    id: str
    machine: str
    component: str
    job: str
    start: str
    outcome: str


class Failures(TypedDict):
    since: str
    logged: int
    expected: float


class Review(TypedDict):
    start: str
    jobs: list[Reviewed]
    failures: Failures | None
    """In the last list's time; and in that of all the lists before it as well."""
    all_failures: Failures | None
    fit_again: bool


class Dropped(TypedDict):
    id: str
    title: str
    start: str
    end: str


class Schedule(TypedDict):
    line: str
    policy: str
    by_prices: bool
    start: str
    end: str
    time_zone: str | None
    sequence: int
    futures: int
    jobs: list[Order]
    other_days: dict[str, dict[str, float | None]]
    """By a job's id and a date."""
    windows: list[WindowHours]
    closed: list[str]
    expected_failures: list[float]
    assignment: list[Assigned]
    cards: list[Card]
    open_orders: list[OpenOrder]
    cancelled: list[Dropped]
    review: NotRequired[Review]
    notes: list[str]


def name_of(order: Order | Reviewed | OpenOrder) -> str:
    return "/".join(filter(None, (order["machine"], order["component"])))
