"""From today's state, or a maintenance export, to work orders."""

from datetime import datetime
from pathlib import Path
from typing import Annotated

from pydantic import Field

from assembly_sim.io.runs.folder import RunFolder
from assembly_sim.io.states.state_file import read_state
from assembly_sim.operations.advice.followed import PolicyChoice, followed
from assembly_sim.operations.advice.from_history import state_from_log
from assembly_sim.operations.advice.moments import time_problems
from assembly_sim.operations.work_orders.beginning import beginning
from assembly_sim.operations.work_orders.issuing import goes_by_prices, schedule_of
from assembly_sim.operations.work_orders.orders import Schedule
from assembly_sim.operations.work_orders.pins_file import read_pins
from assembly_sim.operations.work_orders.review import read_previous
from assembly_sim.operations.work_orders.today import Today, today_of
from assembly_sim.operations.work_orders.writing import write_schedule
from assembly_sim.support.errors import InputError
from assembly_sim.support.progress_bar import showing_progress
from assembly_sim.training.trained import Trained
from assembly_sim.workflows.answering import Asker, LogSettings, history_of


class ScheduleSettings(LogSettings):
    """ScheduleSettings holds the keys of conf/schedule.yaml."""

    run: str | None
    state: str | None
    from_: Annotated[str | None, Field(alias="from")]
    days: Annotated[float, Field(gt=0, le=366)]
    line_file: str | None
    pins: str | None
    previous: str | None
    policy: PolicyChoice
    futures: Annotated[int, Field(ge=10, le=10_000)] | None
    seed: Annotated[int, Field(ge=0, lt=2**63)]


def schedule(
    settings: ScheduleSettings, folder: RunFolder, ask: Asker | None, progress: bool
) -> tuple[Schedule, list[str]]:
    """Make the work orders and write their files. Return them, and any note of saved answers.

    Raises InputError unless the settings name a run, and just one of `state` and `log`.
    """
    if settings.run is None or bool(settings.state) == bool(settings.log):
        raise InputError(
            "name a run of train or evaluate, and today's state or else a maintenance export: "
            "run=DIR state=FILE, or run=DIR log=FILE from=DATE"
        )
    run = Path(settings.run)
    trained = followed(run, settings.policy, settings.line_file)
    spec = trained.spec
    named = [Path(name) for name in (settings.state, settings.pins, settings.line_file) if name]
    with folder.claimed("schedule", [*settings.log, *settings.planned, *named]):
        today, saved = _read_today(trained, settings, folder, ask)
        pins = []
        if settings.pins:
            options = settings.with_saved().in_zone_of(spec)
            path = Path(settings.pins).expanduser()
            pins = read_pins(path, spec, today.outset, today.date, settings.days, options)
        previous = None
        if settings.previous:
            previous = read_previous(Path(settings.previous).expanduser(), spec.name, today.date)
        with showing_progress(progress) as bar:
            by_prices = goes_by_prices(run, trained)
            days, scenarios, seed = settings.days, settings.futures, settings.seed
            orders = schedule_of(
                trained, by_prices, today, days, pins, previous, scenarios, seed, bar
            )
        write_schedule(folder, orders)
    return orders, saved


def _read_today(
    trained: Trained, settings: ScheduleSettings, folder: RunFolder, ask: Asker | None
) -> tuple[Today, list[str]]:
    """Read today's state from a state file or an export, with any note of saved answers.

    New answers on how to read the export are saved in `folder`. Raises InputError for a state that
    is impossible.
    """
    spec = trained.spec
    if settings.state:
        file = read_state(settings.state, spec, settings.with_saved())
        # A number, or no time where `from` gives none either, must fit the line by itself.
        is_dated = isinstance(file.now.time, datetime)
        stands_alone = not is_dated and (file.now.time or not settings.from_)
        if stands_alone and (problems := list(time_problems(spec, file.now))):
            raise file.refuse(problems)
        return today_of(trained, file, beginning(spec, file.now.time, settings.from_)), []
    begins = beginning(spec, None, settings.from_)
    history = history_of(settings, folder, ask, spec, list_from=begins.date)
    rule = trained.baselines.best
    state, uncertainties, notes = state_from_log(spec, trained.arrays(), history, begins.date, rule)
    file = read_state(state, spec)._replace(notes=notes)
    return today_of(trained, file, begins, history, uncertainties), []
