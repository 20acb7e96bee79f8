"""Today as a list needs it, from a state file or a maintenance export."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from datetime import datetime, timedelta
from typing import NamedTuple

from assembly_sim.calibration.lives.on_line import LineLog
from assembly_sim.calibration.logs.history import History as Export
from assembly_sim.calibration.logs.history import Meaning
from assembly_sim.calibration.logs.members import Names
from assembly_sim.io.states.state_file import StateFile
from assembly_sim.io.tables.titles import words
from assembly_sim.model import limits
from assembly_sim.model.members import members_of
from assembly_sim.model.spec import Line
from assembly_sim.model.units import conversion
from assembly_sim.operations.advice.from_file import assumptions, engine_at
from assembly_sim.operations.work_orders.beginning import Beginning
from assembly_sim.operations.work_orders.orders import OpenOrder
from assembly_sim.operations.work_orders.review import History
from assembly_sim.operations.work_orders.wording import component_of
from assembly_sim.operations.work_orders.work_list import Outset
from assembly_sim.training.trained import Trained


class Today(NamedTuple):
    date: datetime
    outset: Outset
    dated: set[int]
    """The components whose last job has a known time."""
    history: History
    open_orders: list[OpenOrder]
    notes: list[str]


def today_of(
    trained: Trained,
    file: StateFile,
    begins: Beginning,
    export: Export | None = None,
    doubts: Mapping[int, Sequence[float]] | None = None,
) -> Today:
    """Raises InputError if the state is impossible."""
    file = file._replace(now=file.now.model_copy(update={"time": begins.time}))
    spec, first = trained.spec, begins.date
    engine = engine_at(replace(trained, spec=_with_surplus(spec, file)), file, first)
    minute, members = conversion("min", spec.time_unit), members_of(spec)
    into_day = 60 * first.hour + first.minute
    outset = Outset(engine.line, engine.known(), doubts or {}, into_day, begins.is_anchored)
    since = {c: file.now.of(one.name).since_job for c, one in enumerate(members)}
    last = {
        c: first - timedelta(minutes=round(time / minute))
        for c, time in since.items()
        if time is not None and time < 1e8 * minute
    }
    notes = [*file.notes, *begins.notes, *assumptions(engine.line, spec, file.now)]
    if export is None:
        history = History({members[c].name: [time] for c, time in last.items()}, None)
        return Today(first, outset, set(last), history, [], notes)
    orders = list(_open_orders(spec, export))
    history = _history(spec, export)
    logged = {*history.jobs, *(history.failures or ())}
    return Today(
        first, outset, {c for c in last if members[c].name in logged}, history, orders, notes
    )


def _with_surplus(spec: Line, file: StateFile) -> Line:
    """Spares above the usual stock are there to be used."""
    spares = dict(spec.spares)
    for name, given in (file.now.spares or {}).items():
        if name in spares and (given.on_hand or 0) > spares[name].stock:
            stock = (given.on_hand or 0) + max(given.on_order or 0, len(given.ordered))
            spares[name] = spares[name].model_copy(update={"stock": min(stock, limits.STOCK)})
    return spec.model_copy(update={"spares": spares})


def _history(spec: Line, export: Export) -> History:
    log = LineLog(export, spec)
    services, failures = (defaultdict[str, list[datetime]](list) for _ in range(2))
    for c, rows in log.jobs.items():
        for row in rows:
            if row.meaning is not Meaning.RUNNING:
                dates = services if row.is_service else failures
                dates[log.members[c].name].append(export.date(row.start))
    return History(services, failures)


def _open_orders(spec: Line, export: Export) -> Iterator[OpenOrder]:
    """Those of this line's machines."""
    names = Names(spec)
    for row in export.open_orders:
        own = names.called(row.machine)
        members = [names.members[c] for c in own]
        named = [one for one in members if words(row.component) == words(one.spec.name)]
        if members := named or members:
            first, is_one = members[0], len({one.machine for one in members}) == 1
            yield OpenOrder(
                machine=first.machine_name if is_one else row.machine,
                component=component_of(first) if len(members) == 1 else "",
                date=f"{export.date(row.due):%Y-%m-%d %H:%M}" if row.due else "",
                status=row.status,
                place=row.place,
            )
