"""The work of `schedule` leads from today's state, or a maintenance export, to work orders."""

from datetime import datetime
from pathlib import Path
from typing import Annotated

from pydantic import Field

from assembly_sim.io.runs.folder import RunFolder
from assembly_sim.io.states.state_file import read_state
from assembly_sim.model.units import conversion
from assembly_sim.operations.advice.followed import PolicyChoice, followed
from assembly_sim.operations.advice.from_history import state_from_log
from assembly_sim.operations.advice.moments import time_problems
from assembly_sim.operations.work_orders.files import next_sequence, write_schedule
from assembly_sim.operations.work_orders.orders import NOT_IN_TIME, OrderWriter, Schedule
from assembly_sim.operations.work_orders.pins import read_pins
from assembly_sim.operations.work_orders.policy import ListPolicy
from assembly_sim.operations.work_orders.review import Previous, follow_on, read_previous
from assembly_sim.operations.work_orders.scheduler import solve_list
from assembly_sim.operations.work_orders.simulation import risks_of, scenario_count
from assembly_sim.operations.work_orders.task_cards import assignment, cards, shared_task_cards
from assembly_sim.operations.work_orders.today import (
    Today,
    beginning,
    check_is_current,
    read_moment,
    today_of,
)
from assembly_sim.support.errors import InputError
from assembly_sim.support.progress_bar import showing_progress
from assembly_sim.training.trained import Trained
from assembly_sim.workflows.answering import Asker, LogSettings, history_of

GREEDY = (
    "The policy also moves single tasks as loads change, which no card can hold: ask `recommend`."
)


class ScheduleSettings(LogSettings):
    """ScheduleSettings holds the keys of conf/schedule.yaml."""

    run: str | None
    state: str | None
    from_: Annotated[str | None, Field(alias="from")] = None
    until: str | None
    days: Annotated[float, Field(gt=0, le=366)]
    line_file: str | None
    pins: str | None
    previous: str | None
    policy: PolicyChoice
    futures: Annotated[int, Field(ge=10, le=10_000)] | None
    seed: Annotated[int, Field(ge=0, lt=2**63)]


def schedule(
    settings: ScheduleSettings, folder: RunFolder, ask: Asker | None, progress: bool
) -> Schedule:
    """Make the work orders, write their files into `folder`, and return them.

    Raise InputError for bad input, for a pin that cannot be met, or if the list would take long.
    """
    if settings.run is None or bool(settings.state) == bool(settings.log):
        raise InputError(
            "name a run of train or evaluate, and today's state or else a maintenance export: "
            "run=DIR state=FILE, or run=DIR log=FILE from=DATE"
        )
    run = Path(settings.run)
    trained = followed(run, settings.policy, settings.line_file)
    spec, line, days = trained.spec, trained.arrays(), settings.days
    named = [Path(name) for name in (settings.state, settings.pins, settings.line_file) if name]
    with folder.claimed("schedule", [*settings.log, *settings.planned, *named]):
        today, previous = _read_today(trained, settings, folder, ask)
        pins = []
        if settings.pins:
            style = settings.with_saved().in_zone_of(spec)
            pins = read_pins(Path(settings.pins).expanduser(), spec, today.initial, days, style)
        scenarios = scenario_count(line, conversion("min", spec.time_unit), days, settings.futures)

        with showing_progress(progress) as bar:
            bar.begin("Pricing the jobs")
            policy = ListPolicy(spec, line, trained.baselines.best, goes_by_prices(run, trained))
            solution = solve_list(policy, today.initial, days, pins, bar)
            risks = risks_of(policy, solution, scenarios, settings.seed, bar)
        writer = OrderWriter(policy, solution.calendar, risks, today)
        orders = _schedule_of(writer, trained.name, previous)
        write_schedule(folder, orders)
    return orders


def goes_by_prices(run: Path, trained: Trained) -> bool:
    """Return whether the list takes the cheapest dates.

    It does unless the policy is today's practice, plans nothing, or is a rule that the user named.
    """
    rule, folder = trained.baselines.best, RunFolder(run.parent if run.is_file() else run)
    if "maintenance" in trained.weights or rule.prices:
        return True
    was_found = not folder.is_finished or "best_rule" in folder.read_scores()
    return was_found and not rule.name.startswith(("practice", "run_to_failure"))


def _read_today(
    trained: Trained, settings: ScheduleSettings, folder: RunFolder, ask: Asker | None
) -> tuple[Today, Previous | None]:
    """Return today from a state file or an export, and the previous list if one is named.

    An export's history, and any new answers on how to read it, are saved in `folder`.
    """
    spec = trained.spec
    file = read_state(settings.state, spec, settings.with_saved()) if settings.state else None
    if file and not isinstance(file.now.time, datetime):
        # A number, or no time where `from` gives none either, must fit the line by itself.
        stands_alone = file.now.time or not settings.from_
        if stands_alone and (problems := list(time_problems(spec, file.now))):
            raise file.refuse(problems)
    begins = beginning(spec, file.now.time if file else None, settings.from_)
    previous, last_planned = None, {}
    if settings.previous:
        previous = read_previous(Path(settings.previous).expanduser(), spec.name, begins.date)
        last_planned = previous.last_routines(begins.date)
    if file:
        return today_of(trained, file, begins, last_planned), previous

    until = read_moment("until", settings.until) if settings.until else None
    history = history_of(settings, folder, ask, spec, list_from=begins.date)
    check_is_current(spec, history, begins.date, until)
    logged = state_from_log(spec, trained.arrays(), history, begins.date, trained.baselines.best)
    file = read_state(logged.state, spec)._replace(notes=logged.notes)
    return today_of(trained, file, begins, last_planned, history, logged.doubts), previous


def _schedule_of(writer: OrderWriter, policy_name: str, previous: Previous | None) -> Schedule:
    """Return all that results.json holds of a list, with the review of the previous one."""
    spec, line, rule = writer.spec, writer.policy.line, writer.policy.rule
    notes = [*writer.today.notes, *writer.warnings()]
    if rule.greedy_gain is not None:
        notes.append(GREEDY)
    orders = Schedule(
        line=spec.name,
        policy=policy_name,
        by_prices=writer.policy.by_prices,
        currency=spec.currency,
        start=writer.date(0),
        end=writer.date(writer.calendar.length),
        time_zone=writer.time_zone,
        sequence=next_sequence(previous.sequence if previous else 0),
        futures=writer.risks.scenarios.size,
        jobs=writer.orders(),
        other_days={},
        windows=list(writer.windows()),
        crew_hours=list(writer.crew_hours()),
        closed=writer.closed(),
        expected_failures=writer.risks.failures.round(4).tolist(),
        assignment=assignment(spec, line, rule),
        cards=list(cards(spec, line, rule)),
        shared_tasks=shared_task_cards(spec, rule),
        routines=list(writer.routines()),
        open_orders=list(writer.listed_open_orders()),
        cancelled=[],
        left_alone=[],
        notes=sorted(notes, key=lambda note: not note.startswith(NOT_IN_TIME)),
    )
    follow_on(orders, [row.is_condition for row in writer.rows], previous, writer.today)
    for order, row in zip(orders["jobs"], writer.rows, strict=True):
        if row.other_days:
            orders["other_days"][order["id"]] = writer.other_days(row)
    return orders
