"""From today's state, or a maintenance export, to work orders."""

from datetime import datetime
from pathlib import Path
from typing import Annotated

from pydantic import Field

from assembly_sim.calibration.logs.answers import with_keys
from assembly_sim.calibration.logs.exports import read_exports
from assembly_sim.calibration.logs.options import LogOptions, Paths
from assembly_sim.calibration.logs.reader import Purpose
from assembly_sim.calibration.logs.row import Export
from assembly_sim.io.runs.folder import RunFolder
from assembly_sim.io.states.state_file import read_state
from assembly_sim.io.tables.roles import NO_COLUMN
from assembly_sim.operations.advice.followed import Asked, followed
from assembly_sim.operations.advice.moments import time_problems
from assembly_sim.operations.work_orders.beginning import beginning
from assembly_sim.operations.work_orders.from_log import state_from_log, without_jams
from assembly_sim.operations.work_orders.issuing import goes_by_prices, schedule_of
from assembly_sim.operations.work_orders.orders import Schedule
from assembly_sim.operations.work_orders.pins_file import read_pins
from assembly_sim.operations.work_orders.review import read_previous
from assembly_sim.operations.work_orders.today import Today, today_of
from assembly_sim.operations.work_orders.writing import write_schedule
from assembly_sim.support.errors import InputError
from assembly_sim.support.progress_bar import watching
from assembly_sim.training.trained import Trained
from assembly_sim.workflows.answering import Asker, LogSettings, answered


class ScheduleSettings(LogSettings):
    """The keys of conf/schedule.yaml."""

    run: str | None
    state: str | None
    log: Paths
    planned: Paths
    from_: Annotated[str | None, Field(alias="from")]
    days: Annotated[float, Field(gt=0, le=366)]
    line_file: str | None
    pins: str | None
    previous: str | None
    policy: Asked
    futures: Annotated[int, Field(ge=10, le=10_000)] | None
    seed: Annotated[int, Field(ge=0, lt=2**63)]


def schedule(
    settings: ScheduleSettings, folder: RunFolder, ask: Asker | None, progress: bool
) -> tuple[Schedule, list[str]]:
    """Writes the files. Returns the list, and a note of where any answers are saved."""
    if settings.run is None or bool(settings.state) == bool(settings.log):
        raise InputError(
            "name a run of train or evaluate, and today's state or else a maintenance export: "
            "run=DIR state=FILE, or run=DIR log=FILE from=DATE"
        )
    trained = followed(run := Path(settings.run), settings.policy, settings.line_file)
    spec, days, pins, last = trained.spec, settings.days, [], None
    named = (Path(one) for one in (settings.state, settings.pins, settings.line_file) if one)
    with folder.claimed("schedule", [*settings.log, *settings.planned, *named]):
        today, saved = _today(trained, settings, folder, ask)
        if settings.pins:
            style = settings.with_saved().in_zone_of(spec)
            path = Path(settings.pins).expanduser()
            pins = read_pins(path, spec, today.outset, today.date, days, style)
        if settings.previous:
            last = read_previous(Path(settings.previous).expanduser(), spec.name, today.date)
        with watching(progress) as bar:
            asked = today, days, pins, last, settings.futures, settings.seed
            orders = schedule_of(trained, goes_by_prices(run, trained), *asked, bar)
        write_schedule(folder, orders)
    return orders, saved


def _today(
    trained: Trained, settings: ScheduleSettings, folder: RunFolder, ask: Asker | None
) -> tuple[Today, list[str]]:
    """With a note of where any answers are saved."""
    spec = trained.spec
    if settings.state:
        file = read_state(settings.state, spec, settings.with_saved())
        is_own = not isinstance(file.now.time, datetime) and (file.now.time or not settings.from_)
        if is_own and (late := [*time_problems(spec, file.now)]):
            raise file.refuse(late)
        return today_of(trained, file, beginning(spec, file.now.time, settings.from_)), []
    begins = beginning(spec, None, settings.from_)

    def read(options: LogOptions) -> Export:
        options = with_keys(options, {"kind": "log", "columns.cost": NO_COLUMN}).in_zone_of(spec)
        purpose = Purpose("min", local=True, dated=True)
        return read_exports(settings.log, options, settings.planned, purpose)

    export, saved = answered(read, settings, folder, ask)
    export = without_jams(spec, export)
    rule = trained.baselines.best
    state, doubts, notes = state_from_log(spec, trained.arrays(), export, begins.date, rule)
    file = read_state(state, spec)._replace(notes=notes)
    return today_of(trained, file, begins, export, doubts), saved
